#include "kernel.h"

#include "lock.h"
#include "memory.h"
#include "program.h"
#include "substitute.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

static struct table kernels;

struct kernel *kernel_find(cl_kernel handle) {
    state_lock();
    struct kernel *k = table_get(&kernels, handle);
    state_unlock();
    return k;
}

static struct kernel *add(cl_kernel handle, struct code *code) {
    struct kernel *k = allocate(sizeof *k + code->parameters * sizeof(struct setting));
    k->code = code;
    k->references = 1;
    state_lock();
    code->program->holds++;
    code->program->kernels++;
    table_put(&kernels, handle, k);
    state_unlock();
    return k;
}

static cl_kernel CL_API_CALL create(cl_program program, const char *name, cl_int *status) {
    struct program *p = program_hold(program);
    cl_kernel handle = p && substitute_ready(p) ? substitute_kernel(p, name, status) : below(program)->clCreateKernel(program, name, status);
    if (p && handle) {
        add(handle, program_code(p, name, handle));
    }
    if (p) {
        program_drop(p);
    }
    return handle;
}

static cl_int CL_API_CALL create_all(cl_program program, cl_uint room, cl_kernel *handles, cl_uint *count) {
    const cl_icd_dispatch *driver = below(program);
    struct program *p = program_hold(program);
    if (!p) {
        return driver->clCreateKernelsInProgram(program, room, handles, count);
    }
    cl_uint made = 0;
    cl_int status = substitute_ready(p) ? driver->clCreateKernelsInProgram(substitute_whole(p), room, handles, &made) : CL_INVALID_PROGRAM_EXECUTABLE;
    for (cl_uint i = 0; status == CL_SUCCESS && handles && i < made; i++) {
        size_t size = 0;
        driver->clGetKernelInfo(handles[i], CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
        char *name = allocate(size + 1);
        driver->clGetKernelInfo(handles[i], CL_KERNEL_FUNCTION_NAME, size, name, NULL);
        cl_kernel better = p->substitute && !p->foreign ? substitute_kernel(p, name, NULL) : NULL;
        if (better) {
            driver->clReleaseKernel(handles[i]);
            handles[i] = better;
        }
        add(handles[i], program_code(p, name, handles[i]));
        free(name);
    }
    if (count && status == CL_SUCCESS) {
        *count = made;
    }
    program_drop(p);
    return status;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel source, cl_int *status) {
    cl_kernel handle = below(source)->clCloneKernel(source, status);
    const struct kernel *from = handle ? kernel_find(source) : NULL;
    if (!from) {
        return handle;
    }
    struct kernel *k = add(handle, from->code);
    k->reach = from->reach;
    k->roams = from->roams;
    for (cl_uint i = 0; i < k->code->parameters; i++) {
        k->settings[i] = from->settings[i];
        k->settings[i].value = (struct bytes){0};
        bytes_append(&k->settings[i].value, from->settings[i].value.data, from->settings[i].value.size);
    }
    return handle;
}

// setting_of returns the place of an argument, now unset: what a call that fails leaves in the driver is not known.
static struct setting *setting_of(cl_kernel handle, cl_uint index) {
    struct kernel *k = kernel_find(handle);
    if (!k || index >= k->code->parameters) {
        return NULL;
    }
    k->settings[index].kind = SETTING_NONE;
    return &k->settings[index];
}

// set_argument takes a value for memory if it is the handle of some. The compiler knows the parameter, and checks that.
static cl_int CL_API_CALL set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
    cl_int status = below(handle)->clSetKernelArg(handle, index, size, value);
    struct setting *s = setting_of(handle, index);
    if (!s || status != CL_SUCCESS) {
        return status;
    }
    s->kind = value ? SETTING_VALUE : SETTING_SIZE;
    s->given = true;
    s->size = size;
    s->value.size = 0;
    bytes_append(&s->value, value, value ? size : 0);
    if (value && size == sizeof(cl_mem)) {
        memcpy(&s->memory, value, size);
        state_lock();
        const struct memory *m = memory_find(s->memory);
        if (m) {
            s->kind = SETTING_MEMORY;
            s->serial = m->serial;
        }
        state_unlock();
    }
    return status;
}

cl_int kernel_point(cl_kernel handle, cl_uint index, const void *address, cl_int status) {
    struct setting *s = setting_of(handle, index);
    if (s && status == CL_SUCCESS) {
        s->kind = SETTING_POINTER;
        s->given = true;
        s->address = address;
    }
    return status;
}

static cl_int CL_API_CALL set_pointer(cl_kernel handle, cl_uint index, const void *address) {
    return kernel_point(handle, index, address, below(handle)->clSetKernelArgSVMPointer(handle, index, address));
}

static cl_int CL_API_CALL set_execution_info(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value) {
    cl_int status = below(handle)->clSetKernelExecInfo(handle, name, size, value);
    struct kernel *k = kernel_find(handle);
    if (k && status == CL_SUCCESS && name - REACH_FIRST < REACHES) {
        k->reach |= 1U << (name - REACH_FIRST); // more than it needs does no harm
    } else if (k) {
        k->roams = true;
    }
    return status;
}

static cl_int CL_API_CALL get_info(cl_kernel handle, cl_kernel_info name, size_t room, void *into, size_t *size) {
    const struct kernel *k = name == CL_KERNEL_PROGRAM ? kernel_find(handle) : NULL;
    if (k) {
        return driver_answer(&k->code->program->handle, sizeof(cl_program), room, into, size);
    }
    return below(handle)->clGetKernelInfo(handle, name, room, into, size);
}

static cl_int CL_API_CALL retain(cl_kernel handle) {
    state_lock();
    struct kernel *k = table_get(&kernels, handle);
    if (k) {
        k->references++;
    }
    state_unlock();
    return below(handle)->clRetainKernel(handle);
}

static cl_int CL_API_CALL release(cl_kernel handle) {
    state_lock();
    struct kernel *k = table_get(&kernels, handle);
    bool last = k && --k->references == 0;
    if (last) {
        table_remove(&kernels, handle);
        k->code->program->kernels--;
    }
    state_unlock();
    cl_int status = below(handle)->clReleaseKernel(handle);
    if (last) {
        for (cl_uint i = 0; i < k->code->parameters; i++) {
            bytes_free(&k->settings[i].value);
        }
        program_drop(k->code->program);
        free(k);
    }
    return status;
}

void kernel_intercept(cl_icd_dispatch *table) {
    table->clCreateKernel = create;
    table->clCreateKernelsInProgram = create_all;
    table->clCloneKernel = clone_kernel;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_pointer;
    table->clSetKernelExecInfo = set_execution_info;
    table->clGetKernelInfo = get_info;
    table->clRetainKernel = retain;
    table->clReleaseKernel = release;
}
