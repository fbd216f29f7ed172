#include "exchange.h"

#include "settings.h"
#include "tally.h"

enum { NAME_BYTES = 1024 };

void put_setting(struct bytes *b, cl_device_id device) {
    const cl_icd_dispatch *driver = below(device);
    cl_platform_id platform = platform_of(device);
    char names[3][NAME_BYTES] = {""};
    driver->clGetPlatformInfo(platform, CL_PLATFORM_NAME, NAME_BYTES - 1, names[0], NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_NAME, NAME_BYTES - 1, names[1], NULL);
    driver->clGetDeviceInfo(device, CL_DRIVER_VERSION, NAME_BYTES - 1, names[2], NULL);
    for (size_t i = 0; i < 3; i++) {
        put_text(b, names[i]);
    }
    put_text(b, settings.mode);
    put_number(b, settings.strict);
}

void get_notes(struct reader *r) {
    for (size_t left = get_count(r); left > 0; left--) {
        const char *code = get_text(r), *message = get_text(r);
        if (!r->bad) {
            tally_note(code, "%s", message);
        }
    }
}

// kept returns a program if a step of making it went well, and else releases it.
static cl_program kept(cl_program program, cl_int status) {
    if (program && status != CL_SUCCESS) {
        below(program)->clReleaseProgram(program);
        return NULL;
    }
    return program;
}

// get_unit builds one source, or compiles it to be linked, unless it is only to be skipped.
static cl_program get_unit(struct reader *r, cl_context context, cl_uint count, const cl_device_id *devices, bool linked, bool skip) {
    const cl_icd_dispatch *driver = below(context);
    const char *source = get_text(r), *options = get_text(r);
    cl_program unit = skip || r->bad ? NULL : driver->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (!unit) {
        return NULL;
    }
    return kept(unit, linked ? driver->clCompileProgram(unit, count, devices, options, 0, NULL, NULL, NULL, NULL)
                             : driver->clBuildProgram(unit, count, devices, options, NULL, NULL));
}

static cl_program get_binary(struct reader *r, cl_context context, cl_uint count, const cl_device_id *devices) {
    const cl_icd_dispatch *driver = below(context);
    struct string binary = get_string(r);
    const char *options = get_text(r);
    if (r->bad || binary.size == 0 || count != 1) {
        return NULL;
    }
    const unsigned char *data = (const unsigned char *)binary.data;
    cl_program program = driver->clCreateProgramWithBinary(context, 1, devices, &binary.size, &data, NULL, NULL);
    return program ? kept(program, driver->clBuildProgram(program, 1, devices, options, NULL, NULL)) : NULL;
}

cl_program get_program(struct reader *r, cl_context context, cl_uint count, const cl_device_id *devices) {
    cl_program program = get_binary(r, context, count, devices);
    if (!get_number(r)) {
        cl_program whole = get_unit(r, context, count, devices, false, program != NULL);
        return program ? program : whole;
    }
    struct bytes units = {0};
    size_t wanted = get_count(r);
    for (size_t i = 0; i < wanted; i++) {
        cl_program unit = get_unit(r, context, count, devices, true, program != NULL);
        if (unit) {
            bytes_append(&units, &unit, sizeof(cl_program));
        }
    }
    if (!program && wanted > 0 && COUNT(cl_program, units) == wanted) {
        cl_int status = CL_SUCCESS;
        program = below(context)->clLinkProgram(context, count, devices, "", (cl_uint)wanted, ITEMS(cl_program, units), NULL, NULL, &status);
        program = kept(program, status);
    }
    for (size_t i = 0; i < COUNT(cl_program, units); i++) {
        below(context)->clReleaseProgram(ITEMS(cl_program, units)[i]);
    }
    bytes_free(&units);
    return program;
}
