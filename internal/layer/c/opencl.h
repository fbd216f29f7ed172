// As much of OpenCL's binary interface as the layer uses, so that building it needs no package of headers. A test builds
// the layer with Khronos's headers too, and wants the same bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CL_API_CALL
#define CL_CALLBACK

typedef int32_t cl_build_status, cl_int;
typedef uint32_t cl_bool, cl_buffer_create_type, cl_command_queue_info, cl_command_type, cl_device_info, cl_event_info, cl_kernel_exec_info,
    cl_kernel_info, cl_kernel_work_group_info, cl_platform_info, cl_profiling_info, cl_program_build_info, cl_program_info, cl_uint;
typedef uint64_t cl_command_queue_properties, cl_map_flags, cl_mem_flags, cl_mem_migration_flags, cl_mem_properties, cl_queue_properties,
    cl_svm_mem_flags, cl_ulong;

typedef struct command_queue_object *cl_command_queue;
typedef struct context_object *cl_context;
typedef struct device_id_object *cl_device_id;
typedef struct event_object *cl_event;
typedef struct kernel_object *cl_kernel;
typedef struct mem_object *cl_mem;
typedef struct platform_id_object *cl_platform_id;
typedef struct program_object *cl_program;
typedef struct sampler_object *cl_sampler;
typedef struct image_format cl_image_format;

typedef struct {
    size_t origin, size;
} cl_buffer_region;

typedef struct {
    cl_uint type;
    size_t sizes[4], pitches[2];
    cl_uint levels, samples;
    cl_mem buffer;
} cl_image_desc;

enum { // statuses
    CL_PLATFORM_NOT_FOUND_KHR = -1001, CL_INVALID_PROPERTY = -64, CL_INVALID_GLOBAL_WORK_SIZE = -63, CL_INVALID_OPERATION = -59,
    CL_INVALID_EVENT = -58, CL_INVALID_EVENT_WAIT_LIST = -57, CL_INVALID_WORK_ITEM_SIZE = -55, CL_INVALID_WORK_GROUP_SIZE = -54,
    CL_INVALID_WORK_DIMENSION = -53, CL_INVALID_KERNEL_ARGS = -52, CL_INVALID_KERNEL = -48, CL_INVALID_PROGRAM_EXECUTABLE = -45,
    CL_INVALID_PROGRAM = -44, CL_INVALID_MEM_OBJECT = -38, CL_INVALID_COMMAND_QUEUE = -36, CL_INVALID_CONTEXT = -34,
    CL_INVALID_DEVICE = -33, CL_INVALID_PLATFORM = -32, CL_INVALID_VALUE = -30, CL_BUILD_PROGRAM_FAILURE = -11, CL_MEM_COPY_OVERLAP = -8,
    CL_OUT_OF_HOST_MEMORY = -6, CL_OUT_OF_RESOURCES = -5, CL_MEM_OBJECT_ALLOCATION_FAILURE = -4, CL_BUILD_ERROR = -2, CL_BUILD_NONE = -1,
    CL_BUILD_SUCCESS = 0, CL_COMPLETE = 0, CL_FALSE = 0, CL_SUCCESS = 0, CL_TRUE = 1, CL_SUBMITTED = 2,
};
enum { // names
    CL_PLATFORM_VERSION = 0x901, CL_PLATFORM_NAME = 0x902, CL_PLATFORM_EXTENSIONS = 0x904, CL_PLATFORM_EXTENSIONS_WITH_VERSION = 0x907,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004, CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005, CL_DEVICE_GLOBAL_MEM_SIZE = 0x101f,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES = 0x102a, CL_DEVICE_NAME = 0x102b, CL_DRIVER_VERSION = 0x102d,
    CL_DEVICE_EXTENSIONS = 0x1030, CL_DEVICE_PLATFORM = 0x1031, CL_DEVICE_IL_VERSION = 0x105b, CL_DEVICE_EXTENSIONS_WITH_VERSION = 0x1060,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT = 0x1065, CL_CONTEXT_DEVICES = 0x1081, CL_QUEUE_PROPERTIES = 0x1093, CL_DEPTH = 0x10bd,
    CL_MEM_SIZE = 0x1102, CL_MEM_CONTEXT = 0x1106, CL_IMAGE_FORMAT = 0x1110, CL_PROGRAM_NUM_DEVICES = 0x1162, CL_PROGRAM_DEVICES = 0x1163,
    CL_PROGRAM_BINARY_SIZES = 0x1165, CL_PROGRAM_BINARIES = 0x1166, CL_PROGRAM_NUM_KERNELS = 0x1167, CL_PROGRAM_KERNEL_NAMES = 0x1168,
    CL_PROGRAM_IL = 0x1169, CL_PROGRAM_BUILD_STATUS = 0x1181, CL_PROGRAM_BUILD_LOG = 0x1183, CL_KERNEL_FUNCTION_NAME = 0x1190,
    CL_KERNEL_NUM_ARGS = 0x1191, CL_KERNEL_CONTEXT = 0x1193, CL_KERNEL_PROGRAM = 0x1194, CL_KERNEL_WORK_GROUP_SIZE = 0x11b0,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11b1, CL_KERNEL_LOCAL_MEM_SIZE = 0x11b2, CL_EVENT_COMMAND_QUEUE = 0x11d0,
    CL_EVENT_COMMAND_TYPE = 0x11d1, CL_EVENT_REFERENCE_COUNT = 0x11d2, CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11d3,
    CL_EVENT_CONTEXT = 0x11d4, CL_COMMAND_NDRANGE_KERNEL = 0x11f0, CL_COMMAND_TASK = 0x11f1, CL_COMMAND_COPY_BUFFER = 0x11f5,
    CL_COMMAND_COPY_IMAGE = 0x11f8, CL_COMMAND_COPY_IMAGE_TO_BUFFER = 0x11f9, CL_COMMAND_COPY_BUFFER_TO_IMAGE = 0x11fa,
    CL_COMMAND_MARKER = 0x11fe, CL_COMMAND_COPY_BUFFER_RECT = 0x1203, CL_COMMAND_BARRIER = 0x1205, CL_COMMAND_FILL_BUFFER = 0x1207,
    CL_COMMAND_FILL_IMAGE = 0x1208, CL_COMMAND_SVM_MEMCPY = 0x120a, CL_COMMAND_SVM_MEMFILL = 0x120b, CL_BUFFER_CREATE_TYPE_REGION = 0x1220,
    CL_PROFILING_COMMAND_START = 0x1282, CL_PROFILING_COMMAND_END = 0x1283, CL_PROFILING_COMMAND_COMPLETE = 0x1284,
};
enum { // flags
    CL_MAP_READ = 0x1, CL_MEM_READ_WRITE = 0x1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 0x1, CL_MEM_WRITE_ONLY = 0x2,
    CL_QUEUE_PROFILING_ENABLE = 0x2, CL_MEM_READ_ONLY = 0x4, CL_QUEUE_ON_DEVICE = 0x4, CL_MEM_USE_HOST_PTR = 0x8,
    CL_MEM_ALLOC_HOST_PTR = 0x10, CL_MEM_COPY_HOST_PTR = 0x20, CL_MEM_HOST_WRITE_ONLY = 0x80, CL_MEM_HOST_READ_ONLY = 0x100,
    CL_MEM_HOST_NO_ACCESS = 0x200, CL_MEM_SVM_FINE_GRAIN_BUFFER = 0x400, CL_MEM_SVM_ATOMICS = 0x800,
};
#define CL_DEVICE_TYPE_ALL 0xFFFFFFFF

#define CL_WAITS cl_uint, const cl_event *, cl_event *
#define CL_ANSWER size_t, void *, size_t *

// The table that each of a driver's objects starts with a pointer to.
typedef struct {
    void *unused0;
    cl_int (*clGetPlatformInfo)(cl_platform_id, cl_platform_info, CL_ANSWER);
    cl_int (*clGetDeviceIDs)(cl_platform_id, cl_ulong, cl_uint, cl_device_id *, cl_uint *);
    cl_int (*clGetDeviceInfo)(cl_device_id, cl_device_info, CL_ANSWER);
    void *unused4[3];
    cl_int (*clReleaseContext)(cl_context);
    cl_int (*clGetContextInfo)(cl_context, cl_uint, CL_ANSWER);
    cl_command_queue (*clCreateCommandQueue)(cl_context, cl_device_id, cl_command_queue_properties, cl_int *);
    cl_int (*clRetainCommandQueue)(cl_command_queue);
    cl_int (*clReleaseCommandQueue)(cl_command_queue);
    cl_int (*clGetCommandQueueInfo)(cl_command_queue, cl_command_queue_info, CL_ANSWER);
    cl_int (*clSetCommandQueueProperty)(cl_command_queue, cl_command_queue_properties, cl_bool, cl_command_queue_properties *);
    cl_mem (*clCreateBuffer)(cl_context, cl_mem_flags, size_t, void *, cl_int *);
    cl_mem (*clCreateImage2D)(cl_context, cl_mem_flags, const cl_image_format *, size_t, size_t, size_t, void *, cl_int *);
    cl_mem (*clCreateImage3D)(cl_context, cl_mem_flags, const cl_image_format *, size_t, size_t, size_t, size_t, size_t, void *, cl_int *);
    cl_int (*clRetainMemObject)(cl_mem);
    cl_int (*clReleaseMemObject)(cl_mem);
    void *unused19;
    cl_int (*clGetMemObjectInfo)(cl_mem, cl_uint, CL_ANSWER);
    cl_int (*clGetImageInfo)(cl_mem, cl_uint, CL_ANSWER);
    void *unused22[2];
    cl_int (*clReleaseSampler)(cl_sampler);
    void *unused25;
    cl_program (*clCreateProgramWithSource)(cl_context, cl_uint, const char **, const size_t *, cl_int *);
    cl_program (*clCreateProgramWithBinary)(cl_context, cl_uint, const cl_device_id *, const size_t *, const unsigned char **, cl_int *,
        cl_int *);
    cl_int (*clRetainProgram)(cl_program);
    cl_int (*clReleaseProgram)(cl_program);
    cl_int (*clBuildProgram)(cl_program, cl_uint, const cl_device_id *, const char *, void (*)(cl_program, void *), void *);
    void *unused31;
    cl_int (*clGetProgramInfo)(cl_program, cl_program_info, CL_ANSWER);
    cl_int (*clGetProgramBuildInfo)(cl_program, cl_device_id, cl_program_build_info, CL_ANSWER);
    cl_kernel (*clCreateKernel)(cl_program, const char *, cl_int *);
    cl_int (*clCreateKernelsInProgram)(cl_program, cl_uint, cl_kernel *, cl_uint *);
    cl_int (*clRetainKernel)(cl_kernel);
    cl_int (*clReleaseKernel)(cl_kernel);
    cl_int (*clSetKernelArg)(cl_kernel, cl_uint, size_t, const void *);
    cl_int (*clGetKernelInfo)(cl_kernel, cl_kernel_info, CL_ANSWER);
    cl_int (*clGetKernelWorkGroupInfo)(cl_kernel, cl_device_id, cl_kernel_work_group_info, CL_ANSWER);
    cl_int (*clWaitForEvents)(cl_uint, const cl_event *);
    cl_int (*clGetEventInfo)(cl_event, cl_event_info, CL_ANSWER);
    cl_int (*clRetainEvent)(cl_event);
    cl_int (*clReleaseEvent)(cl_event);
    cl_int (*clGetEventProfilingInfo)(cl_event, cl_profiling_info, CL_ANSWER);
    cl_int (*clFlush)(cl_command_queue);
    cl_int (*clFinish)(cl_command_queue);
    cl_int (*clEnqueueReadBuffer)(cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *, CL_WAITS);
    cl_int (*clEnqueueWriteBuffer)(cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void *, CL_WAITS);
    cl_int (*clEnqueueCopyBuffer)(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, CL_WAITS);
    cl_int (*clEnqueueReadImage)(cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, size_t, size_t, void *, CL_WAITS);
    cl_int (*clEnqueueWriteImage)(cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, size_t, size_t, const void *,
        CL_WAITS);
    cl_int (*clEnqueueCopyImage)(cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *, const size_t *, CL_WAITS);
    cl_int (*clEnqueueCopyImageToBuffer)(cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *, size_t, CL_WAITS);
    cl_int (*clEnqueueCopyBufferToImage)(cl_command_queue, cl_mem, cl_mem, size_t, const size_t *, const size_t *, CL_WAITS);
    void *(*clEnqueueMapBuffer)(cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t, CL_WAITS, cl_int *);
    void *(*clEnqueueMapImage)(cl_command_queue, cl_mem, cl_bool, cl_map_flags, const size_t *, const size_t *, size_t *, size_t *,
        CL_WAITS, cl_int *);
    cl_int (*clEnqueueUnmapMemObject)(cl_command_queue, cl_mem, void *, CL_WAITS);
    cl_int (*clEnqueueNDRangeKernel)(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *, CL_WAITS);
    cl_int (*clEnqueueTask)(cl_command_queue, cl_kernel, CL_WAITS);
    cl_int (*clEnqueueNativeKernel)(cl_command_queue, void (*)(void *), void *, size_t, cl_uint, const cl_mem *, const void **, CL_WAITS);
    cl_int (*clEnqueueMarker)(cl_command_queue, cl_event *);
    cl_int (*clEnqueueWaitForEvents)(cl_command_queue, cl_uint, const cl_event *);
    cl_int (*clEnqueueBarrier)(cl_command_queue);
    void *(*clGetExtensionFunctionAddress)(const char *);
    void *unused66[6];
    cl_int (*clEnqueueAcquireGLObjects)(cl_command_queue, cl_uint, const cl_mem *, CL_WAITS);
    cl_int (*clEnqueueReleaseGLObjects)(cl_command_queue, cl_uint, const cl_mem *, CL_WAITS);
    void *unused74[7];
    cl_int (*clSetEventCallback)(cl_event, cl_int, void (*)(cl_event, cl_int, void *), void *);
    cl_mem (*clCreateSubBuffer)(cl_mem, cl_mem_flags, cl_buffer_create_type, const void *, cl_int *);
    cl_int (*clSetMemObjectDestructorCallback)(cl_mem, void (*)(cl_mem, void *), void *);
    cl_event (*clCreateUserEvent)(cl_context, cl_int *);
    cl_int (*clSetUserEventStatus)(cl_event, cl_int);
    cl_int (*clEnqueueReadBufferRect)(cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, const size_t *, size_t, size_t,
        size_t, size_t, void *, CL_WAITS);
    cl_int (*clEnqueueWriteBufferRect)(cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, const size_t *, size_t, size_t,
        size_t, size_t, const void *, CL_WAITS);
    cl_int (*clEnqueueCopyBufferRect)(cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *, const size_t *, size_t, size_t,
        size_t, size_t, CL_WAITS);
    void *unused89[7];
    cl_mem (*clCreateImage)(cl_context, cl_mem_flags, const cl_image_format *, const cl_image_desc *, void *, cl_int *);
    void *unused97;
    cl_int (*clCompileProgram)(cl_program, cl_uint, const cl_device_id *, const char *, cl_uint, const cl_program *, const char **, void
        (*)(cl_program, void *), void *);
    cl_program (*clLinkProgram)(cl_context, cl_uint, const cl_device_id *, const char *, cl_uint, const cl_program *, void (*)(cl_program,
        void *), void *, cl_int *);
    cl_int (*clUnloadPlatformCompiler)(cl_platform_id);
    void *unused101;
    cl_int (*clEnqueueFillBuffer)(cl_command_queue, cl_mem, const void *, size_t, size_t, size_t, CL_WAITS);
    cl_int (*clEnqueueFillImage)(cl_command_queue, cl_mem, const void *, const size_t *, const size_t *, CL_WAITS);
    cl_int (*clEnqueueMigrateMemObjects)(cl_command_queue, cl_uint, const cl_mem *, cl_mem_migration_flags, CL_WAITS);
    cl_int (*clEnqueueMarkerWithWaitList)(cl_command_queue, CL_WAITS);
    cl_int (*clEnqueueBarrierWithWaitList)(cl_command_queue, CL_WAITS);
    void *(*clGetExtensionFunctionAddressForPlatform)(cl_platform_id, const char *);
    void *clCreateFromGLTexture;
    void *unused109[11];
    cl_int (*clEnqueueAcquireEGLObjectsKHR)(cl_command_queue, cl_uint, const cl_mem *, CL_WAITS);
    cl_int (*clEnqueueReleaseEGLObjectsKHR)(cl_command_queue, cl_uint, const cl_mem *, CL_WAITS);
    void *unused122;
    cl_command_queue (*clCreateCommandQueueWithProperties)(cl_context, cl_device_id, const cl_queue_properties *, cl_int *);
    void *unused124[2];
    void *(*clSVMAlloc)(cl_context, cl_svm_mem_flags, size_t, unsigned);
    void (*clSVMFree)(cl_context, void *);
    cl_int (*clEnqueueSVMFree)(cl_command_queue, cl_uint, void **, void (*)(cl_command_queue, cl_uint, void **, void *), void *, CL_WAITS);
    cl_int (*clEnqueueSVMMemcpy)(cl_command_queue, cl_bool, void *, const void *, size_t, CL_WAITS);
    cl_int (*clEnqueueSVMMemFill)(cl_command_queue, void *, const void *, size_t, size_t, CL_WAITS);
    cl_int (*clEnqueueSVMMap)(cl_command_queue, cl_bool, cl_map_flags, void *, size_t, CL_WAITS);
    cl_int (*clEnqueueSVMUnmap)(cl_command_queue, void *, CL_WAITS);
    void *unused133;
    cl_int (*clSetKernelArgSVMPointer)(cl_kernel, cl_uint, const void *);
    cl_int (*clSetKernelExecInfo)(cl_kernel, cl_kernel_exec_info, size_t, const void *);
    void *clGetKernelSubGroupInfoKHR;
    cl_kernel (*clCloneKernel)(cl_kernel, cl_int *);
    cl_program (*clCreateProgramWithIL)(cl_context, const void *, size_t, cl_int *);
    cl_int (*clEnqueueSVMMigrateMem)(cl_command_queue, cl_uint, const void **, const size_t *, cl_mem_migration_flags, CL_WAITS);
    void *unused140[4];
    void *clSetProgramReleaseCallback;
    cl_int (*clSetProgramSpecializationConstant)(cl_program, cl_uint, size_t, const void *);
    cl_mem (*clCreateBufferWithProperties)(cl_context, const cl_mem_properties *, cl_mem_flags, size_t, void *, cl_int *);
    cl_mem (*clCreateImageWithProperties)(cl_context, const cl_mem_properties *, cl_mem_flags, const cl_image_format *, const cl_image_desc
        *, void *, cl_int *);
    void *clSetContextDestructorCallback;
} cl_icd_dispatch;
