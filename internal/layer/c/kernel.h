// The program's cl_kernels, and the arguments that the driver has accepted for them.
#pragma once

#include "bytes.h"
#include "driver.h"

// A setting is an argument as it was given. One that is memory is known by its handle, and has that object's serial.
struct setting {
    enum { SETTING_NONE, SETTING_VALUE, SETTING_MEMORY, SETTING_SIZE, SETTING_POINTER } kind;
    bool given; // at some time
    size_t size;
    struct bytes value;
    cl_mem memory;
    uint64_t serial;
    const void *address;
};

// A kernel can be told that it may reach any host, device or shared allocation of cl_intel_unified_shared_memory. These
// are the names for that, in turn, and a reach has a bit for each.
enum { REACH_FIRST = 0x4200, REACHES = 3 };

// OpenCL has the program keep its own threads from using one kernel at once, so only references needs a lock.
struct kernel {
    struct code *code;
    unsigned references;
    unsigned reach;
    bool roams; // it has been told in some other way of memory that is not among its arguments
    struct setting settings[];
};

// kernel_find returns the record of a handle, or NULL if the layer does not know its program.
struct kernel *kernel_find(cl_kernel handle);
// kernel_point notes the driver's answer to an address as an argument, and returns it.
cl_int kernel_point(cl_kernel handle, cl_uint index, const void *address, cl_int status);
