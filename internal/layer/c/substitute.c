#include "substitute.h"

#include "compiler.h"
#include "exchange.h"
#include "lock.h"
#include "settings.h"
#include "tally.h"

#include <stdlib.h>
#include <string.h>

static void take(void *subject, struct reader *reply) {
    struct program *p = subject;
    if (reply) {
        get_notes(reply);
    }
    const char *log = reply ? get_text(reply) : "fusec's compiler did not answer";
    bytes_append(&p->log, log, strlen(log) + 1);
    if (reply && get_number(reply)) {
        p->substitute = get_program(reply, p->context, (cl_uint)COUNT(cl_device_id, p->devices), p->devices.size ? ITEMS(cl_device_id, p->devices) : NULL);
    }
}

// first_device returns one of the devices that a program is built for, or NULL.
static cl_device_id first_device(const struct program *p) {
    if (p->devices.size > 0) {
        return ITEMS(cl_device_id, p->devices)[0];
    }
    size_t size = 0;
    below(p->handle)->clGetProgramInfo(p->handle, CL_PROGRAM_DEVICES, 0, NULL, &size);
    cl_device_id *all = allocate(size + sizeof(cl_device_id));
    below(p->handle)->clGetProgramInfo(p->handle, CL_PROGRAM_DEVICES, size, all, NULL);
    cl_device_id first = all[0];
    free(all);
    return first;
}

// executable reports whether kernels can be made of a program. If not, it is for the driver to say so.
static bool executable(const struct program *p) {
    size_t kernels = 0;
    return below(p->handle)->clGetProgramInfo(p->handle, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels, NULL) == CL_SUCCESS && kernels > 0;
}

static void make(struct program *p) {
    cl_device_id device = first_device(p);
    p->substitute_tried = true;
    if (device && p->recipe.size > 0) {
        struct bytes question = {0};
        put_setting(&question, device);
        put_string(&question, p->recipe.data, p->recipe.size);
        compiler_ask(ASK_SUBSTITUTE, &question, take, p, true);
        bytes_free(&question);
    }
    if (!p->substitute && !p->foreign) {
        tally_note("not-strict", "a program could not be built again with strict rounding: it runs unfused, as the driver built it");
    }
}

bool substitute_ready(struct program *p) {
    if (!settings.strict && !p->foreign) {
        return true;
    }
    order_lock();
    if (!p->substitute_tried && !order_nested() && executable(p)) {
        make(p);
    }
    bool ready = p->substitute || !p->foreign;
    order_unlock();
    return ready;
}

cl_kernel substitute_kernel(const struct program *p, const char *name, cl_int *status) {
    const cl_icd_dispatch *driver = below(p->handle);
    cl_kernel kernel = p->substitute ? driver->clCreateKernel(p->substitute, name, status) : NULL;
    return kernel || (p->foreign && p->substitute) ? kernel : driver->clCreateKernel(p->handle, name, status);
}

// get_build_info tells of a foreign program's substitute, and not of its placeholder.
static cl_int CL_API_CALL get_build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t room, void *into, size_t *size) {
    const cl_build_status failed = CL_BUILD_ERROR;
    struct program *p = program_hold(handle);
    bool own = p && p->foreign && p->substitute_tried;
    cl_int status = CL_SUCCESS;
    if (own && name == CL_PROGRAM_BUILD_LOG && p->log.size > 0) {
        status = driver_answer(p->log.data, p->log.size, room, into, size);
    } else if (own && name == CL_PROGRAM_BUILD_STATUS && !p->substitute) {
        status = driver_answer(&failed, sizeof failed, room, into, size);
    } else {
        status = below(handle)->clGetProgramBuildInfo(handle, device, name, room, into, size);
    }
    if (p) {
        program_drop(p);
    }
    return status;
}

void substitute_intercept(cl_icd_dispatch *table) { table->clGetProgramBuildInfo = get_build_info; }
