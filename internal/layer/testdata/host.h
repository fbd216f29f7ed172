// What the test programs share. They are ordinary users of OpenCL, and know nothing of fusec.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(call) check(call, #call, __LINE__)
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline void check(cl_int status, const char *what, int line) {
    if (status != CL_SUCCESS) {
        (void)fprintf(stderr, "line %d: %s gave %d\n", line, what, status);
        _exit(1);
    }
}

// All kernels take the same arguments. The arithmetic is on integers, so there is one right result.
static const char *const source =
    "#define KERNEL(name) kernel void name(global uint *out, global const uint *a, global const uint *b, uint k)\n"
    "#define I get_global_id(0)\n"
    "KERNEL(scale) { out[I] = a[I] * 3 + k; }\n"
    "KERNEL(blend) { out[I] = a[I] ^ (b[I] >> 1) ^ k; }\n"
    "KERNEL(bump) { out[I] += a[I] + k; }\n"
    "KERNEL(smooth) { size_t n = get_global_size(0); out[I] = a[I > 0 ? I - 1 : 0] + a[I + 1 < n ? I + 1 : I] + k; }\n"
    "KERNEL(turn) { out[I] = a[(I + k % 5) % get_global_size(0)]; }\n"
    "KERNEL(mirror) {\n"
    "  local uint t[32]; size_t l = get_local_id(0);\n"
    "  t[l] = a[I] + k; barrier(CLK_LOCAL_MEM_FENCE); out[I] = t[31 - l];\n"
    "}\n"
    "KERNEL(groups) { out[I] = a[I] + get_local_size(0); }\n";

// pick_device returns the first device whose name or platform has $HOST_DEVICE in it.
static inline cl_device_id pick_device(void) {
    const char *wanted = getenv("HOST_DEVICE");
    cl_platform_id platforms[16];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(LENGTH(platforms), platforms, &count));
    for (cl_uint i = 0; i < count; i++) {
        char name[256] = "";
        cl_device_id device = NULL;
        CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strstr(name, wanted ? wanted : "") && clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS) {
            return device;
        }
    }
    CHECK(CL_DEVICE_NOT_FOUND);
    return NULL;
}

static inline cl_program build_text(cl_context context, const char *text, const char *options) {
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static inline void set_arguments(cl_kernel kernel, cl_mem out, cl_mem a, cl_mem b, cl_uint k) {
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &a));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), &b));
    CHECK(clSetKernelArg(kernel, 3, sizeof k, &k));
}

static inline uint64_t digest(uint64_t hash, const cl_uint *data, size_t count) {
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ data[i]) * 0x100000001b3U + 1;
    }
    return hash;
}

static inline cl_int status_of(cl_event event) {
    cl_int status = -1;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}
