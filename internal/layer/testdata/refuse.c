// A layer that stands for a driver which refuses kernels. REFUSE=create and REFUSE=enqueue do so for those that fusec has
// generated, and REFUSE=all refuses to run any.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *next;

static bool refuses(const char *when, const char *kernel) {
    const char *asked = getenv("REFUSE");
    return asked && strcmp(asked, when) == 0 && strncmp(kernel, "fusec_", 6) == 0 && strcmp(kernel, "fusec_probe") != 0;
}

static cl_kernel CL_API_CALL create(cl_program program, const char *name, cl_int *status) {
    return next->clCreateKernel(program, refuses("create", name) ? "no_such_kernel" : name, status);
}

static cl_int CL_API_CALL enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset, const size_t *global,
                                  const size_t *local, cl_uint count, const cl_event *events, cl_event *event) {
    char name[256] = "";
    next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    if (refuses("enqueue", name) || refuses("all", "fusec_")) {
        return CL_OUT_OF_RESOURCES;
    }
    return next->clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, count, events, event);
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value, size_t *param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret) {
        *param_value_size_ret = sizeof version;
    }
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof version) {
        return CL_INVALID_VALUE;
    }
    memcpy(param_value, &version, sizeof version);
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                               const cl_icd_dispatch **layer_dispatch_ret) {
    const cl_uint known = sizeof own / sizeof(void *);
    next = target_dispatch;
    own.clCreateKernel = create;
    own.clEnqueueNDRangeKernel = enqueue;
    *num_entries_ret = num_entries < known ? num_entries : known;
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
