// graphs SCENE buffer|svm|usm [NUMBER] uses command buffers on a kind of memory, and fails unless the results are those of the same
// commands on the host. It goes by the revision that the device states. With $MODULE, its kernels come from that file of SPIR-V,
// and the number is a specialization constant.
#include "host.h"

#include "../../../include/fusec.h"

enum { ITEMS = 1 << 18, BYTES = ITEMS * sizeof(cl_uint), MOST_STEPS = 64, ARRAYS = 6 };
enum { FLAGS = 0x1293, SIMULTANEOUS_AND_MUTABLE = 3, FIRST_WITH_PROPERTIES = 9 << 12 | 5 };

static const char *const more_source = "KERNEL(inner) { if (I > 0 && I + 1 < get_global_size(0)) out[I] = a[I - 1] + a[I + 1] + k; }\n"
                                       "KERNEL(follow) { out[I] = ((global const uint *)((global const ulong *)a)[0])[I]; }\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static const char *kind;
static unsigned long number;
static cl_uint revision;
static const size_t items = ITEMS;

// CALL calls an extension's function, whose parameters have the types that come before its arguments.
#define CALL(result, name, ...) ((result(*)(__VA_ARGS__))clGetExtensionFunctionAddressForPlatform(platform, name))
#define SYNC cl_uint, const cl_uint *, cl_uint *, void **
#define ALL(...) __VA_ARGS__
#define RECORD(name, g, types, ...)                                                                                         \
    CHECK(revision < FIRST_WITH_PROPERTIES                                                                                  \
              ? CALL(cl_int, name, void *, void *, ALL types, SYNC)((g)->handle, NULL, __VA_ARGS__, AFTER_LAST(g), NULL)    \
              : CALL(cl_int, name, void *, void *, void *, ALL types, SYNC)((g)->handle, NULL, NULL, __VA_ARGS__, AFTER_LAST(g), NULL))
#define AFTER_LAST(g) (g)->length > 1, (g)->length > 1 ? &(g)->steps[(g)->length - 2].point : NULL, &(g)->steps[(g)->length - 1].point

struct array {
    cl_mem buffer;
    cl_uint *address;
    cl_uint model[ITEMS];
};

static struct array arrays[ARRAYS], *const x = arrays, *const y = arrays + 1, *const t = arrays + 2, *const u = arrays + 3;

struct step {
    const char *name; // of a kernel, or "copy", "fill" or "rectangle"
    struct array *out, *a;
    cl_uint k, point;
    void *handle;
};

struct graph {
    void *handle;
    struct step steps[MOST_STEPS];
    size_t length;
};

static bool is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static cl_int copy_bytes(cl_bool block, void *to, const void *from) {
    return is(kind, "svm") ? clEnqueueSVMMemcpy(queue, block, to, from, BYTES, 0, NULL, NULL)
                           : CALL(cl_int, "clEnqueueMemcpyINTEL", cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint, void *,
                                  void *)(queue, block, to, from, BYTES, 0, NULL, NULL);
}

static void store(struct array *a) {
    CHECK(a->buffer ? clEnqueueWriteBuffer(queue, a->buffer, CL_TRUE, 0, BYTES, a->model, 0, NULL, NULL) : copy_bytes(CL_TRUE, a->address, a->model));
}

static cl_int fetch(const struct array *a, cl_uint *to) {
    CHECK(clFinish(queue));
    return a->buffer ? clEnqueueReadBuffer(queue, a->buffer, CL_TRUE, 0, BYTES, to, 0, NULL, NULL) : copy_bytes(CL_TRUE, to, a->address);
}

static void compare(const struct array *a) {
    static cl_uint data[ITEMS];
    CHECK(fetch(a, data));
    CHECK(memcmp(data, a->model, BYTES));
}

static void create(struct array *a, cl_uint step) {
    a->buffer = is(kind, "buffer") ? clCreateBuffer(context, 0, BYTES, NULL, NULL) : NULL;
    a->address = is(kind, "svm")   ? clSVMAlloc(context, 0, BYTES, 0)
                 : is(kind, "usm") ? CALL(void *, "clDeviceMemAllocINTEL", cl_context, cl_device_id, void *, size_t, cl_uint, void *)(context, device, NULL, BYTES, 4, NULL)
                                   : NULL;
    for (cl_uint i = 0; i < ITEMS; i++) {
        a->model[i] = i * step;
    }
    store(a);
}

static cl_uint model_at(const struct step *s, size_t i) {
    const cl_uint *a = s->a->model, old = s->out->model[i];
    return is(s->name, "scale")    ? a[i] * 3 + s->k
           : is(s->name, "bump")   ? old + a[i] + s->k
           : is(s->name, "smooth") ? a[i > 0 ? i - 1 : 0] + a[i + 1 < ITEMS ? i + 1 : i] + s->k
           : is(s->name, "turn")   ? a[(i + s->k % 5) % ITEMS]
           : is(s->name, "inner")  ? (i > 0 && i + 1 < ITEMS ? a[i - 1] + a[i + 1] + s->k : old)
           : is(s->name, "fill")   ? s->k
                                   : a[i];
}

static void model(const struct step *s) {
    for (size_t i = 0; i < ITEMS; i++) {
        s->out->model[i] = model_at(s, i);
    }
}

static void point(cl_kernel kernel, cl_uint index, const struct array *a) {
    CHECK(a->buffer         ? clSetKernelArg(kernel, index, sizeof(cl_mem), &a->buffer)
          : is(kind, "svm") ? clSetKernelArgSVMPointer(kernel, index, a->address)
                            : CALL(cl_int, "clSetKernelArgMemPointerINTEL", cl_kernel, cl_uint, void *)(kernel, index, a->address));
}

static void add_launch(struct graph *g, struct step *s) {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, s->name, &status);
    CHECK(status);
    point(kernel, 0, s->out);
    point(kernel, 1, s->a);
    point(kernel, 2, s->a);
    CHECK(clSetKernelArg(kernel, 3, sizeof s->k, &s->k));
    CHECK(CALL(cl_int, "clCommandNDRangeKernelKHR", void *, void *, void *, cl_kernel, cl_uint, void *, const size_t *, void *,
               SYNC)(g->handle, NULL, NULL, kernel, 1, NULL, &items, NULL, AFTER_LAST(g), &s->handle));
    CHECK(clReleaseKernel(kernel));
}

static void add_transfer(struct graph *g, const struct step *s) {
    const struct array *to = s->out, *from = s->a;
    const size_t origin[3] = {0}, region[] = {BYTES / 4, 4, 1};
    if (is(s->name, "rectangle")) {
        RECORD("clCommandCopyBufferRectKHR", g, (cl_mem, cl_mem, const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t),
               from->buffer, to->buffer, origin, origin, region, 0, 0, 0, 0);
    } else if (is(s->name, "copy") && to->buffer) {
        RECORD("clCommandCopyBufferKHR", g, (cl_mem, cl_mem, size_t, size_t, size_t), from->buffer, to->buffer, 0, 0, BYTES);
    } else if (is(s->name, "copy")) {
        RECORD("clCommandSVMMemcpyKHR", g, (void *, void *, size_t), to->address, from->address, BYTES);
    } else if (to->buffer) {
        RECORD("clCommandFillBufferKHR", g, (cl_mem, const void *, size_t, size_t, size_t), to->buffer, &s->k, sizeof s->k, 0, BYTES);
    } else {
        RECORD("clCommandSVMMemFillKHR", g, (void *, const void *, size_t, size_t), to->address, &s->k, sizeof s->k, BYTES);
    }
}

static struct step *add(struct graph *g, const char *name, struct array *out, struct array *a, cl_uint k) {
    struct step *s = &g->steps[g->length++];
    *s = (struct step){.name = name, .out = out, .a = a, .k = k};
    (is(name, "copy") || is(name, "fill") || is(name, "rectangle")) ? add_transfer(g, s) : add_launch(g, s);
    return s;
}

static struct graph begin(void) {
    const cl_ulong properties[] = {FLAGS, SIMULTANEOUS_AND_MUTABLE, 0};
    cl_int status = CL_SUCCESS;
    struct graph g = {.handle = CALL(void *, "clCreateCommandBufferKHR", cl_uint, cl_command_queue *, const cl_ulong *, cl_int *)(1, &queue, properties, &status)};
    CHECK(status);
    return g;
}

static void finalize(const struct graph *g) { CHECK(CALL(cl_int, "clFinalizeCommandBufferKHR", void *)(g->handle)); }

static void release(const struct graph *g) { CHECK(CALL(cl_int, "clReleaseCommandBufferKHR", void *)(g->handle)); }

static void run(const struct graph *g) {
    cl_event event = NULL;
    cl_command_type type = 0;
    CHECK(CALL(cl_int, "clEnqueueCommandBufferKHR", cl_uint, void *, void *, cl_uint, void *, cl_event *)(0, NULL, g->handle, 0, NULL, &event));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL) || type != 0x12a8);
    CHECK(clReleaseEvent(event));
    for (size_t i = 0; i < g->length; i++) {
        model(&g->steps[i]);
    }
}

struct argument {
    cl_uint index;
    size_t size;
    const void *value;
};

// update gives a launch another output and another k. The second is of some size, which may be wrong.
static cl_int update(const struct graph *g, struct step *s, struct array *out, cl_uint k, size_t size) {
    const struct argument values[] = {{0, sizeof(cl_mem), &out->buffer}, {3, size, &k}}, address = {0, 0, out->address};
    const struct {
        void *command;
        cl_uint counts[4];
        const struct argument *values, *addresses;
        const void *rest[4];
    } config = {s->handle, {out->buffer ? 2 : 1, !out->buffer}, values + !out->buffer, out->buffer ? NULL : &address, {0}};
    cl_int status = CALL(cl_int, "clUpdateMutableCommandsKHR", void *, cl_uint, cl_uint *, const void **)(g->handle, 1, &(cl_uint){0}, (const void *[]){&config});
    if (status == CL_SUCCESS) {
        s->out = out;
        s->k = k;
    }
    return status;
}

static void mark(const struct array *a) { a->buffer ? fusec_mark_internal_mem(a->buffer) : fusec_mark_internal(a->address); }

static struct graph through_t(const char *first, const char *second) {
    struct graph g = begin();
    add(&g, first, t, x, 1);
    add(&g, second, y, t, 2);
    finalize(&g);
    return g;
}

static void updates(void) {
    struct graph g = begin();
    add(&g, "fill", u, u, 9);
    add(&g, "bump", u, x, 1);
    add(&g, "copy", t, u, 0);
    struct step *last = add(&g, "scale", y, t, 2);
    finalize(&g);
    for (cl_uint round = 0; round < 4; round++) {
        run(&g);
        compare(last->out);
        CHECK(update(&g, last, arrays + 4 + round % 2, round, sizeof round));
        CHECK(update(&g, last, y, 77, 2) != CL_INVALID_ARG_SIZE);
    }
    compare(y);
    release(&g);
}

static void marked(void) {
    static cl_uint data[ITEMS];
    mark(t);
    compare(t);
    const struct graph g = through_t("scale", "bump");
    run(&g);
    compare(y);
    CHECK(fetch(t, data) != CL_INVALID_OPERATION);
    store(t);
    compare(t);
}

// scoped marks t for two graphs, and needs it from a third.
static void scoped(void) {
    struct graph graphs[3];
    for (size_t i = 0; i < 3; i++) {
        if (i != 1) {
            t->buffer ? fusec_mark_graph_internal_mem(t->buffer) : fusec_mark_graph_internal(t->address);
        }
        graphs[i] = through_t("scale", i == 0 ? "scale" : "bump");
        fusec_end_graph();
    }
    run(&graphs[0]);
    run(&graphs[2]);
    run(&graphs[1]);
    compare(t);
    compare(y);
}

// divided is one graph as DPC++ hands it over if it has a host task in the middle.
static void divided(void) {
    mark(t);
    const struct graph first = through_t("scale", "bump");
    struct graph second = begin();
    add(&second, "scale", u, t, 3);
    add(&second, "bump", y, u, 4);
    finalize(&second);
    run(&first);
    run(&second);
    compare(y);
}

// interrupted has a command that is not held between the uses of marked memory.
static void interrupted(void) {
    mark(t);
    struct graph g = begin();
    add(&g, "scale", t, x, 1);
    add(&g, "bump", y, t, 2);
    add(&g, "rectangle", u, y, 0);
    add(&g, "bump", u, t, 3);
    add(&g, "bump", y, u, 4);
    finalize(&g);
    run(&g);
    compare(y);
}

// followed has a kernel that finds the address of marked memory in a table.
static void followed(void) {
    mark(t);
    memcpy(u->model, (const void *)&t->address, sizeof(void *));
    store(u);
    struct graph g = begin();
    add(&g, "scale", t, x, 1);
    add(&g, "bump", y, t, 2);
    add(&g, "follow", x, u, 0)->a = t;
    finalize(&g);
    run(&g);
    compare(x);
}

static void bad_mark(void) {
    fusec_mark_internal(t->address + 64);
    const struct graph g = through_t("scale", "bump");
    run(&g);
    compare(t);
}

// in_place overwrites what its stencil reads, so that a plan needs scratch memory. With a number, a second queue is in use.
static void in_place(void) {
    if (number) {
        CHECK(clEnqueueMarkerWithWaitList(clCreateCommandQueue(context, device, 0, NULL), 0, NULL, NULL));
    }
    mark(t);
    struct graph g = begin();
    for (size_t trip = 0; trip < 5; trip++) {
        add(&g, "scale", t, x, 1);
        add(&g, "inner", x, t, 2);
    }
    finalize(&g);
    run(&g);
    run(&g);
    compare(x);
}

// lambda runs the kernel of devicetest.Lambdas, whose constant is 5.
static void lambda(struct array *to, const struct array *from, cl_uint add) {
    static cl_uint padding;
    const struct {
        cl_uint *to, add, padding, *from;
    } captures = {to->address, add << 30U, padding++, from->address};
    cl_kernel kernel = clCreateKernel(program, "rounded", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof items, &items));
    CHECK(clSetKernelArg(kernel, 1, sizeof captures, &captures));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    for (size_t i = 0; i < ITEMS; i++) {
        float value = 0;
        memcpy(&value, &from->model[i], sizeof value);
        memcpy(&to->model[i], &(float){value * 5 + (float)add}, sizeof value);
    }
}

// lambdas has pointers in a struct, other arrays in each round, and no command buffer.
static void lambdas(void) {
    for (cl_uint round = 0; round < 12; round++) {
        struct array *from = arrays + 3 + round % 3;
        for (size_t i = 0; i < ITEMS; i++) {
            memcpy(&from->model[i], &(float){(float)(i + round)}, sizeof(float));
        }
        store(from);
        lambda(t, from, round % 4);
        lambda(y, t, 2);
        compare(y);
    }
}

static size_t draw(size_t limit) {
    number = number * 6364136223846793005U + 1442695040888963407U;
    return (number >> 33U) % limit;
}

static void random_graphs(void) {
    const char *const names[] = {"scale", "bump", "smooth", "turn", "inner", "copy", "fill", x->buffer ? "rectangle" : "scale"};
    if (draw(2)) {
        queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, NULL);
    }
    mark(t);
    for (size_t left = 3; left > 0; left--) {
        struct graph g = begin();
        struct step *first = add(&g, "scale", t, x, 1);
        for (size_t steps = 2 + draw(10); steps > 0; steps--) {
            size_t out = draw(ARRAYS), a = (out + 1 + draw(ARRAYS - 1)) % ARRAYS, name = draw(LENGTH(names));
            add(&g, names[name], arrays + out, arrays + a, (cl_uint)draw(9));
        }
        finalize(&g);
        run(&g);
        CHECK(update(&g, first, t, 5, sizeof(cl_uint)));
        run(&g);
        for (size_t i = 0; i < ARRAYS; i++) {
            compare(arrays + i == t ? x : arrays + i);
        }
        release(&g);
    }
}

static cl_program build(void) {
    char text[4096], module[1 << 16];
    (void)snprintf(text, sizeof text, "%s%s", source, more_source);
    FILE *file = getenv("MODULE") ? fopen(getenv("MODULE"), "rb") : NULL;
    if (is(kind, "")) {
        _exit(fputs(text, stdout) < 0 || fflush(stdout));
    }
    if (!file) {
        return build_text(context, text, "-cl-std=CL1.2");
    }
    cl_int status = CL_SUCCESS;
    cl_program made = clCreateProgramWithIL(context, module, fread(module, 1, sizeof module, file), &status);
    CHECK(status || fclose(file));
    CHECK(number ? clSetProgramSpecializationConstant(made, 7, sizeof(cl_uint), &(cl_uint){(cl_uint)number}) : CL_SUCCESS);
    status = clBuildProgram(made, 0, NULL, "", NULL, NULL);
    if (status != CL_SUCCESS) {
        CHECK(clGetProgramBuildInfo(made, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
        printf("%d %s\n", status, text);
        _exit(fflush(stdout));
    }
    return made;
}

static void find_revision(void) {
    cl_name_version all[256] = {0};
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all, NULL));
    for (size_t i = 0; i < LENGTH(all); i++) {
        revision = is(all[i].name, "cl_khr_command_buffer") ? all[i].version : revision;
    }
}

static void show_revision(void) { printf("%x\n", revision); }

#define SCENE(name) {#name, name}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(updates),  SCENE(marked),   SCENE(scoped),  SCENE(divided),       SCENE(interrupted),
    SCENE(bad_mark), SCENE(in_place), SCENE(lambdas), SCENE(random_graphs), SCENE(show_revision),
    SCENE(followed),
};

// With no arguments, main prints the source.
int main(int argc, char **argv) {
    kind = argc > 2 ? argv[2] : "";
    number = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    device = pick_device();
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = build();
    find_revision();
    for (cl_uint i = 0; i < ARRAYS; i++) {
        create(&arrays[i], 2 * i + 3);
    }
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        if (is(argv[1], scenes[i].name)) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
