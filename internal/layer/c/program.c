#include "program.h"

#include "compiler.h"
#include "lock.h"
#include "queue.h"
#include "substitute.h"
#include "table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef void(CL_CALLBACK *notify_function)(cl_program, void *);

static struct table programs;

struct program *program_hold(cl_program handle) {
    state_lock();
    struct program *p = table_get(&programs, handle);
    if (p) {
        p->holds++;
    }
    state_unlock();
    return p;
}

void program_keep(struct program *p) {
    state_lock();
    p->holds++;
    state_unlock();
}

// unbuild ends what the layer has made of a program that no kernel and no command uses.
static void unbuild(struct program *p) {
    const cl_icd_dispatch *driver = below(p->handle);
    while (p->codes) {
        struct code *c = p->codes;
        p->codes = c->next;
        if (c->twin) {
            driver->clReleaseKernel(c->twin);
        }
        free(c->name);
        free(c);
    }
    if (p->substitute) {
        driver->clReleaseProgram(p->substitute);
    }
    p->substitute = NULL;
    p->substitute_tried = false;
    bytes_free(&p->log);
    bytes_free(&p->recipe);
}

static void destroy(void *record) {
    struct program *p = record;
    unbuild(p);
    below(p->handle)->clReleaseProgram(p->handle);
    bytes_free(&p->origin);
    bytes_free(&p->devices);
    bytes_free(&p->constants);
    free(p);
}

static void unlock_and_collect(struct program *p) {
    bool unused = p->references == 0 && p->holds == 0;
    if (unused) {
        table_remove(&programs, p->handle);
    }
    state_unlock();
    if (unused) {
        order_after(destroy, p);
    }
}

void program_drop(struct program *p) {
    state_lock();
    p->holds--;
    unlock_and_collect(p);
}

struct code *program_code(struct program *p, const char *name, cl_kernel kernel) {
    static uint64_t serial;
    cl_uint parameters = 0;
    below(kernel)->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    state_lock();
    struct code *c = p->codes;
    while (c && strcmp(c->name, name) != 0) {
        c = c->next;
    }
    if (!c) {
        c = allocate(sizeof *c);
        *c = (struct code){.program = p, .name = duplicate(name, strlen(name) + 1), .serial = ++serial, .parameters = parameters, .next = p->codes};
        p->codes = c;
    }
    state_unlock();
    return c;
}

bool code_ready(struct code *c, cl_device_id device) {
    const struct program *p = c->program;
    const cl_icd_dispatch *driver = below(p->handle);
    if (c->device == device) {
        return true;
    }
    if (!c->twin) {
        c->twin = substitute_kernel(p, c->name, NULL);
    }
    cl_build_status status = CL_BUILD_NONE;
    driver->clGetProgramBuildInfo(p->handle, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    bool known = c->twin && status == CL_BUILD_SUCCESS &&
                 !driver->clGetKernelWorkGroupInfo(c->twin, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof c->max_group, &c->max_group, NULL) &&
                 !driver->clGetKernelWorkGroupInfo(c->twin, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof c->required, c->required, NULL) &&
                 !driver->clGetKernelWorkGroupInfo(c->twin, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof c->local_bytes, &c->local_bytes, NULL);
    c->device = known ? device : NULL;
    return known;
}

cl_program program_add(struct program described) {
    if (!described.handle) {
        bytes_free(&described.origin);
        bytes_free(&described.recipe);
        bytes_free(&described.devices);
        return NULL;
    }
    described.references = 1;
    state_lock();
    table_put(&programs, described.handle, duplicate(&described, sizeof described));
    state_unlock();
    return described.handle;
}

static cl_program CL_API_CALL create_with_source(cl_context context, cl_uint count, const char **strings, const size_t *lengths, cl_int *status) {
    struct program p = {.handle = below(context)->clCreateProgramWithSource(context, count, strings, lengths, status), .context = context};
    struct bytes text = {0};
    for (cl_uint i = 0; p.handle && i < count; i++) {
        bytes_append(&text, strings[i], lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    }
    put_number(&p.origin, PART_SOURCE);
    put_string(&p.origin, text.data, text.size);
    bytes_free(&text);
    return program_add(p);
}

static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
                                                 const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    struct program p = {.context = context};
    p.handle = below(context)->clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status);
    bool alike = p.handle != NULL;
    for (cl_uint i = 1; alike && i < count; i++) {
        alike = lengths[i] == lengths[0] && memcmp(binaries[i], binaries[0], lengths[0]) == 0;
    }
    if (alike) {
        put_number(&p.origin, PART_BINARY);
        put_string(&p.origin, binaries[0], lengths[0]);
    }
    return program_add(p);
}

// put_build ends a part with what its meaning depends on: the options, where and when included files were read, and the constants.
static void put_build(struct bytes *recipe, const char *options, const struct bytes *constants, cl_uint headers) {
    char folder[PATH_MAX];
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    put_text(recipe, options ? options : "");
    put_text(recipe, getcwd(folder, sizeof folder) ? folder : "");
    put_number(recipe, (uint64_t)now.tv_sec);
    put_number(recipe, (uint64_t)now.tv_nsec);
    put_string(recipe, constants->data, constants->size);
    put_number(recipe, headers);
}

// append_from adds another program's origin or recipe to a program's recipe, and reports whether it has one.
static bool append_from(struct program *p, cl_program handle, bool origin) {
    struct program *other = program_hold(handle);
    if (!other) {
        return false;
    }
    const struct bytes *from = origin ? &other->origin : &other->recipe;
    bool known = from->size > 0;
    bytes_append(&p->recipe, from->data, from->size);
    p->foreign |= other->foreign;
    program_drop(other);
    return known;
}

// A build is a call of clBuildProgram, or one of clCompileProgram, which may have headers.
struct build {
    cl_uint count;
    const cl_device_id *devices;
    const char *options;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
};

// rebuild gives a program its new recipe before the driver is called, since that may call back a function that makes kernels.
static void rebuild(struct program *p, const struct build *b) {
    if (p->codes) {
        queues_catch_up();
    }
    unbuild(p);
    size_t listed = b->devices ? b->count * sizeof(cl_device_id) : 0;
    // Devices that this build leaves out would keep the code of an earlier one.
    bool known = p->origin.size > 0 && (!p->built || listed == 0 || (listed == p->devices.size && memcmp(b->devices, p->devices.data, listed) == 0));
    if (known) {
        p->devices.size = 0;
        bytes_append(&p->devices, b->devices, listed);
    }
    p->built = true;
    bytes_append(&p->recipe, p->origin.data, p->origin.size);
    put_build(&p->recipe, b->options, &p->constants, b->header_count);
    for (cl_uint i = 0; known && i < b->header_count; i++) {
        known = b->headers && b->header_names && b->header_names[i];
        if (known) {
            put_text(&p->recipe, b->header_names[i]);
            known = append_from(p, b->headers[i], true);
        }
    }
    if (!known) {
        bytes_free(&p->recipe);
        bytes_free(&p->origin);
    }
}

static cl_int run_build(cl_program handle, const struct build *b, bool compile, notify_function notify, void *data) {
    struct program *p = program_hold(handle);
    state_lock();
    bool attached = p && p->kernels > 0;
    state_unlock();
    if (attached) { // the driver does not know of kernels that are the strict program's
        program_drop(p);
        return CL_INVALID_OPERATION;
    }
    if (p) {
        rebuild(p, b);
    }
    const cl_icd_dispatch *driver = below(handle);
    cl_int status = compile ? driver->clCompileProgram(handle, b->count, b->devices, b->options, b->header_count, b->headers, b->header_names, notify, data)
                            : driver->clBuildProgram(handle, b->count, b->devices, b->options, notify, data);
    if (p && status != CL_SUCCESS) {
        bytes_free(&p->recipe);
    } else if (p && !compile && !substitute_ready(p)) {
        status = CL_BUILD_PROGRAM_FAILURE;
    }
    if (p) {
        program_drop(p);
    }
    return status;
}

static cl_int CL_API_CALL build(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options, notify_function notify, void *data) {
    return run_build(handle, &(struct build){.count = count, .devices = devices, .options = options}, false, notify, data);
}

static cl_int CL_API_CALL compile(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options, cl_uint header_count,
                                  const cl_program *headers, const char **header_names, notify_function notify, void *data) {
    return run_build(handle, &(struct build){count, devices, options, header_count, headers, header_names}, true, notify, data);
}

static cl_program CL_API_CALL link_programs(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                                            cl_uint input_count, const cl_program *inputs, notify_function notify, void *data, cl_int *status) {
    struct program p = {.context = context, .built = true};
    p.handle = below(context)->clLinkProgram(context, count, devices, options, input_count, inputs, notify, data, status);
    bool known = p.handle != NULL;
    for (cl_uint i = 0; known && i < input_count; i++) {
        known = append_from(&p, inputs[i], false);
    }
    put_number(&p.recipe, PART_LINK);
    put_text(&p.recipe, "");
    put_build(&p.recipe, options, &p.constants, 0);
    if (!known) {
        bytes_free(&p.recipe);
    } else if (devices) {
        bytes_append(&p.devices, devices, count * sizeof(cl_device_id));
    }
    return program_add(p);
}

// tell_source has the compiler remember what some binaries were made of, for when a later run loads them.
static void tell_source(const struct program *p, cl_program asked, unsigned char *const *binaries, size_t count) {
    size_t *sizes = allocate((count + 1) * sizeof *sizes);
    below(p->handle)->clGetProgramInfo(asked, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    order_lock();
    for (size_t i = 0; i < count && !order_nested(); i++) {
        if (binaries[i] && sizes[i] > 0) {
            struct bytes message = {0};
            put_string(&message, binaries[i], sizes[i]);
            put_string(&message, p->recipe.data, p->recipe.size);
            compiler_ask(TELL_SOURCE, &message, NULL, NULL, false);
            bytes_free(&message);
        }
    }
    order_unlock();
    free(sizes);
}

static cl_int answer(struct program *p, cl_program_info name, size_t room, void *into, size_t *size) {
    if (p->foreign && name == CL_PROGRAM_IL) {
        struct reader origin = reader_of(&p->origin);
        get_number(&origin);
        struct string module = get_string(&origin);
        return driver_answer(module.data ? module.data : "", module.size, room, into, size);
    }
    bool of_code = name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES || name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES;
    cl_program asked = of_code ? substitute_whole(p) : p->handle;
    cl_int status = below(asked)->clGetProgramInfo(asked, name, room, into, size);
    if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && into && p->recipe.size > 0) {
        cl_uint devices = 0;
        below(asked)->clGetProgramInfo(asked, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL);
        tell_source(p, asked, into, devices <= room / sizeof(void *) ? devices : 0);
    }
    return status;
}

static cl_int CL_API_CALL get_info(cl_program handle, cl_program_info name, size_t room, void *into, size_t *size) {
    struct program *p = program_hold(handle);
    if (!p) {
        return below(handle)->clGetProgramInfo(handle, name, room, into, size);
    }
    cl_int status = answer(p, name, room, into, size);
    program_drop(p);
    return status;
}

static cl_int CL_API_CALL retain(cl_program handle) {
    state_lock();
    struct program *p = table_get(&programs, handle);
    bool revived = p && p->references++ == 0; // a kernel can be asked for its program
    state_unlock();
    return revived ? CL_SUCCESS : below(handle)->clRetainProgram(handle);
}

static cl_int CL_API_CALL release(cl_program handle) {
    state_lock();
    struct program *p = table_get(&programs, handle);
    if (p && p->references == 0) {
        state_unlock();
        return CL_INVALID_PROGRAM;
    }
    if (p && --p->references == 0) {
        unlock_and_collect(p);
        return CL_SUCCESS;
    }
    state_unlock();
    return below(handle)->clReleaseProgram(handle);
}

void program_intercept(cl_icd_dispatch *table) {
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithBinary = create_with_binary;
    table->clBuildProgram = build;
    table->clCompileProgram = compile;
    table->clLinkProgram = link_programs;
    table->clGetProgramInfo = get_info;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
}
