// The way to the driver: the next layer's functions, or those that a driver's table had before it was patched.
#pragma once

#ifdef FUSEC_KHRONOS_HEADERS
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#else
#include "opencl.h"
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// below returns the functions that serve an OpenCL object.
const cl_icd_dispatch *below(const void *handle);

// layer returns the functions that the program calls. Those that the layer does not take over are NULL.
const cl_icd_dispatch *layer(void);

// driver_answer gives a value as the clGet...Info functions do.
cl_int driver_answer(const void *value, size_t size, size_t room, void *into, size_t *size_out);

static inline cl_platform_id platform_of(cl_device_id device) {
    cl_platform_id platform = NULL;
    below(device)->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void *)&platform, NULL);
    return platform;
}

static inline bool driver_lacks_memory(cl_int status) {
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
}

// Each file that takes over some of OpenCL's functions puts them in a table.
void device_intercept(cl_icd_dispatch *table);
void event_intercept(cl_icd_dispatch *table);
void extension_intercept(cl_icd_dispatch *table);
void enqueue_intercept(cl_icd_dispatch *table);
void kernel_intercept(cl_icd_dispatch *table);
void memory_intercept(cl_icd_dispatch *table);
void module_intercept(cl_icd_dispatch *table);
void pass_intercept(cl_icd_dispatch *table);
void pointer_intercept(cl_icd_dispatch *table);
void program_intercept(cl_icd_dispatch *table);
void queue_intercept(cl_icd_dispatch *table);
void substitute_intercept(cl_icd_dispatch *table);
void transfer_intercept(cl_icd_dispatch *table);

#define EXPORT __attribute__((visibility("default")))
