// An OpenCL program that knows nothing of fusec. It evaluates a polynomial with one launch for each coefficient.
//
//     cc polynomial.c -o polynomial -lOpenCL
//     fusec exec --sync -- ./polynomial
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 1 << 20, DEGREE = 8 };

static const char *source = "kernel void horner(global float *next, global const float *sum, global const float *x, float c) {\n"
                            "  size_t i = get_global_id(0);\n"
                            "  next[i] = sum[i] * x[i] + c;\n"
                            "}";

static void check(cl_int status) {
    if (status != CL_SUCCESS) {
        (void)fprintf(stderr, "OpenCL's error %d\n", status);
        exit(1);
    }
}

int main(void) {
    static float values[ITEMS];
    const size_t items = ITEMS;
    for (size_t i = 0; i < ITEMS; i++) {
        values[i] = (float)(i % 3);
    }
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel horner = clCreateKernel(program, "horner", NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL), sum = x;
    check(clRetainMemObject(sum));

    for (int step = 1; step < DEGREE; step++) {
        const float coefficient = 1;
        cl_mem next = clCreateBuffer(context, 0, sizeof values, NULL, NULL);
        check(clSetKernelArg(horner, 0, sizeof(cl_mem), &next));
        check(clSetKernelArg(horner, 1, sizeof(cl_mem), &sum));
        check(clSetKernelArg(horner, 2, sizeof(cl_mem), &x));
        check(clSetKernelArg(horner, 3, sizeof coefficient, &coefficient));
        check(clEnqueueNDRangeKernel(queue, horner, 1, NULL, &items, NULL, 0, NULL, NULL));
        check(clReleaseMemObject(sum)); // released before anything waits, so fusec never stores it
        sum = next;
    }
    check(clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    printf("%g %g %g\n", values[0], values[1], values[2]);
    return 0;
}
