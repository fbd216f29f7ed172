#include "usm.h"

#include "kernel.h"
#include "lock.h"
#include "pointer.h"
#include "transfer.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_DRIVERS = 16, INFO_SIZE = 0x419c };

// A driver's entry is whole before it is counted, and does not change.
static struct usm drivers[MAX_DRIVERS];
static atomic_size_t known;

// usm_of leaves an object that is none of theirs to the first driver to refuse.
static const struct usm *usm_of(const void *handle) {
    for (size_t i = 1; handle && i < known; i++) {
        if (*(const void *const *)handle == drivers[i].table) {
            return &drivers[i];
        }
    }
    return drivers;
}

// add allocates with a function of the driver's, which takes no device if it is for the host.
static void *add(usm_allocate_function make, cl_context context, cl_device_id device, const cl_ulong *properties, size_t size, cl_uint alignment,
                 cl_int *status) {
    const struct usm *usm = usm_of(context);
    void *address = make(context, device, properties, size + pointer_margin(size), pointer_alignment(alignment), status);
    address = address ? address : make(context, device, properties, size, pointer_alignment(alignment), status);
    return pointer_add((struct memory){.host = address, .context = context, .size = size, .usm = usm, .plain = true,
                                       .host_may_write = make != usm->allocate_device});
}

static void *on_host(cl_context context, cl_device_id device, const cl_ulong *properties, size_t size, cl_uint alignment, cl_int *status) {
    (void)device;
    return usm_of(context)->allocate_host(context, properties, size, alignment, status);
}

static void *CL_API_CALL allocate_host(cl_context context, const cl_ulong *properties, size_t size, cl_uint alignment, cl_int *status) {
    return add(on_host, context, NULL, properties, size, alignment, status);
}

static void *CL_API_CALL allocate_device(cl_context context, cl_device_id device, const cl_ulong *properties, size_t size, cl_uint alignment,
                                         cl_int *status) {
    return add(usm_of(context)->allocate_device, context, device, properties, size, alignment, status);
}

static void *CL_API_CALL allocate_shared(cl_context context, cl_device_id device, const cl_ulong *properties, size_t size, cl_uint alignment,
                                         cl_int *status) {
    return add(usm_of(context)->allocate_shared, context, device, properties, size, alignment, status);
}

// get_info leaves the margin out of a size.
static cl_int CL_API_CALL get_info(cl_context context, const void *address, cl_uint name, size_t room, void *into, size_t *size) {
    cl_int status = usm_of(context)->get_info(context, address, name, room, into, size);
    struct memory *m = status == CL_SUCCESS && name == INFO_SIZE ? pointer_hold(address) : NULL;
    if (m) {
        status = driver_answer(&m->size, sizeof m->size, room, into, size);
        memory_drop(m);
    }
    return status;
}

static cl_int CL_API_CALL free_now(cl_context context, void *address) {
    pointer_forget(address);
    return usm_of(context)->free(context, address);
}

static cl_int CL_API_CALL wait_and_free(cl_context context, void *address) {
    pointer_forget(address);
    return usm_of(context)->wait_and_free(context, address);
}

cl_int CL_API_CALL usm_set_argument(cl_kernel kernel, cl_uint index, const void *address) {
    return kernel_point(kernel, index, address, usm_of(kernel)->set_argument(kernel, index, address));
}

static cl_int CL_API_CALL copy(cl_command_queue queue, cl_bool block, void *to, const void *from, size_t size, WAITS) {
    return transfer_copy(usm_of(queue), queue, block, to, from, size, count, events, event);
}

static cl_int CL_API_CALL fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size, WAITS) {
    return transfer_fill(usm_of(queue), queue, to, pattern, pattern_size, size, count, events, event);
}

static cl_int CL_API_CALL set(cl_command_queue queue, void *to, cl_int value, size_t size, WAITS) {
    return fill(queue, to, &(unsigned char){(unsigned char)value}, 1, size, count, events, event);
}

#define HINT ((struct passage){.queue = queue, .why = TALLY_TRANSFER})

static cl_int CL_API_CALL migrate(cl_command_queue queue, const void *address, size_t size, cl_mem_migration_flags flags, WAITS) {
    PASS_TO(HINT, usm_of(queue)->migrate, address, size, flags);
    return status;
}

static cl_int CL_API_CALL advise(cl_command_queue queue, const void *address, size_t size, cl_uint advice, WAITS) {
    PASS_TO(HINT, usm_of(queue)->advise, address, size, advice);
    return status;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, const cl_ulong *properties, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    cl_mem handle = usm_of(context)->create_buffer(context, properties, flags, size, host, status);
    return memory_add_buffer(handle, context, properties && *properties, flags, size, host);
}

static cl_int CL_API_CALL read_variable(cl_command_queue queue, cl_program program, const char *name, cl_bool block, size_t size, size_t at, void *to,
                                        WAITS) {
    PASS_TO(ANYTHING, usm_of(queue)->read_variable, program, name, block, size, at, to);
    return status;
}

static cl_int CL_API_CALL write_variable(cl_command_queue queue, cl_program program, const char *name, cl_bool block, size_t size, size_t at,
                                         void *from, WAITS) {
    PASS_TO(ANYTHING, usm_of(queue)->write_variable, program, name, block, size, at, from);
    return status;
}

#define FUNCTION(name, member, own) {name, offsetof(struct usm, member), (void *)(own)}

static const struct function {
    const char *name;
    size_t member;
    void *own;
} functions[] = {
    FUNCTION("clHostMemAllocINTEL", allocate_host, allocate_host),
    FUNCTION("clDeviceMemAllocINTEL", allocate_device, allocate_device),
    FUNCTION("clSharedMemAllocINTEL", allocate_shared, allocate_shared),
    FUNCTION("clGetMemAllocInfoINTEL", get_info, get_info),
    FUNCTION("clMemFreeINTEL", free, free_now),
    FUNCTION("clMemBlockingFreeINTEL", wait_and_free, wait_and_free),
    FUNCTION("clSetKernelArgMemPointerINTEL", set_argument, usm_set_argument),
    FUNCTION("clEnqueueMemcpyINTEL", copy, copy),
    FUNCTION("clEnqueueMemFillINTEL", fill, fill),
    FUNCTION("clEnqueueMemsetINTEL", set, set),
    FUNCTION("clEnqueueMigrateMemINTEL", migrate, migrate),
    FUNCTION("clEnqueueMemAdviseINTEL", advise, advise),
    FUNCTION("clCreateBufferWithPropertiesINTEL", create_buffer, create_buffer),
    FUNCTION("clEnqueueReadGlobalVariableINTEL", read_variable, read_variable),
    FUNCTION("clEnqueueWriteGlobalVariableINTEL", write_variable, write_variable),
};

enum { FUNCTIONS = sizeof functions / sizeof *functions };

// learn gives a platform's driver its entry, and reports whether it has one.
static bool learn(cl_platform_id platform) {
    struct usm usm = {.table = *(const void *const *)platform};
    for (size_t i = 0; i < FUNCTIONS; i++) {
        void *function = below(platform)->clGetExtensionFunctionAddressForPlatform(platform, functions[i].name);
        memcpy((char *)&usm + functions[i].member, (void *)&function, sizeof function);
    }
    state_lock();
    if (usm_of(platform)->table != usm.table && known < MAX_DRIVERS) {
        drivers[known] = usm;
        known++;
    }
    bool has = usm_of(platform)->table == usm.table;
    state_unlock();
    return has;
}

void *usm_function(cl_platform_id platform, const char *name) {
    for (size_t i = 0; platform && i < FUNCTIONS; i++) {
        if (strcmp(name, functions[i].name) == 0) {
            return learn(platform) ? functions[i].own : NULL;
        }
    }
    return NULL;
}
