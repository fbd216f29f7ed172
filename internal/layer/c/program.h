// The program's cl_programs: how each was made, so that the compiler can make it again.
#pragma once

#include "bytes.h"
#include "driver.h"

// A code is a kernel function of a program that has been built. All cl_kernels of that name share it.
struct code {
    struct program *program;
    char *name;
    uint64_t serial;
    cl_uint parameters;
    struct code *next;

    // Under the order lock.
    cl_kernel twin;      // the layer's own kernel, which takes the arguments of held launches
    unsigned reach;      // what the twin has been told that it may reach; see kernel.h
    cl_device_id device; // that the limits are for
    size_t max_group, required[3];
    cl_ulong local_bytes;
    int doubt; // that a window which starts with it will gain; see queue.c
};

struct program {
    cl_program handle;
    cl_context context;
    struct bytes origin; // what it was created from, as the start of a part of a recipe
    // The recipe is a list of parts, which recipe.go reads. It is empty unless the program is built, in a known way.
    struct bytes recipe;
    struct bytes devices; // that it was built for; none means all
    struct bytes constants; // the specialization constants that are set: each a number and a string
    bool built;
    bool foreign; // it is SPIR-V, which the driver does not take: its handle is that of a placeholder

    // Under the state lock. The program's last reference goes to the driver only when there are no holds either.
    unsigned references, holds, kernels;
    struct code *codes;

    // Under the order lock; see substitute.h.
    cl_program substitute;
    bool substitute_tried;
    struct bytes log; // of making it
};

// The kinds have the numbers that recipe.go gives them.
enum part { PART_SOURCE, PART_BINARY, PART_LINK, PART_MODULE };

// program_add records a new program, if the driver has made one.
cl_program program_add(struct program described);
// program_hold returns the record of a handle, or NULL, and keeps the program until program_drop.
struct program *program_hold(cl_program handle);
void program_keep(struct program *p);
void program_drop(struct program *p);
// program_code returns the code of a kernel that the driver has made.
struct code *program_code(struct program *p, const char *name, cl_kernel kernel);
// code_ready gives a code its twin and its limits on a device, and reports whether it could. The order is locked.
bool code_ready(struct code *c, cl_device_id device);
