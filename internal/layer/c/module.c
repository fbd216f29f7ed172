// Programs that are made of SPIR-V.
#include "program.h"

#include <stdlib.h>
#include <string.h>

enum { MAGIC = 0x07230203, HEADER_BYTES = 20 };

// takes_modules goes by a context's first device. What cannot be asked is left to the driver to refuse.
static bool takes_modules(cl_context context) {
    const cl_icd_dispatch *driver = below(context);
    size_t size = 0;
    if (!context || driver->clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) != CL_SUCCESS || size == 0) {
        return true;
    }
    cl_device_id *devices = allocate(size);
    char versions[1024] = "";
    driver->clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL);
    driver->clGetDeviceInfo(devices[0], CL_DEVICE_IL_VERSION, sizeof versions - 1, versions, NULL);
    free(devices);
    return strstr(versions, "SPIR-V");
}

static bool is_module(const void *code, size_t size) { return code && size >= HEADER_BYTES && memcmp(code, &(uint32_t){MAGIC}, sizeof(uint32_t)) == 0; }

static cl_program CL_API_CALL create(cl_context context, const void *code, size_t size, cl_int *status) {
    const char *placeholder = "kernel void fusec_placeholder(void) {}";
    struct program p = {.context = context, .foreign = is_module(code, size) && !takes_modules(context)};
    p.handle = p.foreign ? below(context)->clCreateProgramWithSource(context, 1, &placeholder, NULL, status)
                         : below(context)->clCreateProgramWithIL(context, code, size, status);
    if (p.handle && is_module(code, size)) {
        put_number(&p.origin, PART_MODULE);
        put_string(&p.origin, code, size);
    }
    return program_add(p);
}

// set_constant leaves it to the build of a foreign program to find a number or a size wrong.
static cl_int CL_API_CALL set_constant(cl_program handle, cl_uint number, size_t size, const void *value) {
    struct program *p = program_hold(handle);
    cl_int status = !p || !p->foreign                            ? below(handle)->clSetProgramSpecializationConstant(handle, number, size, value)
                    : value && size > 0 && size <= sizeof(uint64_t) ? CL_SUCCESS
                                                                    : CL_INVALID_VALUE;
    if (p && status == CL_SUCCESS) {
        put_number(&p->constants, number);
        put_string(&p->constants, value, size);
    }
    if (p) {
        program_drop(p);
    }
    return status;
}

void module_intercept(cl_icd_dispatch *table) {
    table->clCreateProgramWithIL = create;
    table->clSetProgramSpecializationConstant = set_constant;
}
