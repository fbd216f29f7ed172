// cl_intel_unified_shared_memory, and the other functions of Intel's that SYCL programs take.
#pragma once

#include "pass.h"

enum { USM_COMMAND_FILL = 0x4204, USM_COMMAND_COPY = 0x4205 };

typedef cl_int (*usm_copy_function)(cl_command_queue, cl_bool, void *, const void *, size_t, WAITS);
typedef cl_int (*usm_fill_function)(cl_command_queue, void *, const void *, size_t, size_t, WAITS);
typedef void *(*usm_allocate_function)(cl_context, cl_device_id, const cl_ulong *, size_t, cl_uint, cl_int *);
typedef cl_int (*usm_variable_function)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t, void *, WAITS);

// The functions of one driver.
struct usm {
    const void *table; // that its objects start with
    void *(*allocate_host)(cl_context, const cl_ulong *, size_t, cl_uint, cl_int *);
    usm_allocate_function allocate_device, allocate_shared;
    cl_int (*get_info)(cl_context, const void *, cl_uint, size_t, void *, size_t *);
    cl_int (*free)(cl_context, void *), (*wait_and_free)(cl_context, void *);
    cl_int (*set_argument)(cl_kernel, cl_uint, const void *);
    usm_copy_function copy;
    usm_fill_function fill;
    cl_int (*set)(cl_command_queue, void *, cl_int, size_t, WAITS);
    cl_int (*migrate)(cl_command_queue, const void *, size_t, cl_mem_migration_flags, WAITS);
    cl_int (*advise)(cl_command_queue, const void *, size_t, cl_uint, WAITS);
    cl_mem (*create_buffer)(cl_context, const cl_ulong *, cl_mem_flags, size_t, void *, cl_int *);
    usm_variable_function read_variable, write_variable;
};

// With usm as NULL, these return the driver's functions for shared virtual memory.
static inline usm_copy_function usm_copier(const struct usm *usm, cl_command_queue queue) { return usm ? usm->copy : below(queue)->clEnqueueSVMMemcpy; }
static inline usm_fill_function usm_filler(const struct usm *usm, cl_command_queue queue) { return usm ? usm->fill : below(queue)->clEnqueueSVMMemFill; }

// usm_function returns what the program gets in place of a function that a platform has, or NULL if it is not one of these.
void *usm_function(cl_platform_id platform, const char *name);
// usm_set_argument is clSetKernelArgMemPointerINTEL.
cl_int CL_API_CALL usm_set_argument(cl_kernel kernel, cl_uint index, const void *address);
