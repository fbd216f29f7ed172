// The program's cl_kernels, and the arguments that the driver has accepted for them.
#pragma once

#include "bytes.h"
#include "driver.h"

// A setting is an argument as it was given. One that is memory is known by its handle, and has that object's serial.
struct setting {
    enum { SETTING_NONE, SETTING_VALUE, SETTING_MEMORY, SETTING_SIZE, SETTING_SVM } kind;
    size_t size;
    struct bytes value;
    cl_mem memory;
    uint64_t serial;
};

// OpenCL has the program keep its own threads from using one kernel at once, so only references needs a lock.
struct kernel {
    struct code *code;
    unsigned references;
    bool roams; // it has been told of memory that is not among its arguments
    struct setting settings[];
};

// kernel_find returns the record of a handle, or NULL if the layer does not know its program.
struct kernel *kernel_find(cl_kernel handle);
