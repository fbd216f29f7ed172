// scenes NAME [ARGUMENT] uses one of OpenCL's rules, and prints what it sees.
#include "host.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { ITEMS = 4096, BYTES = ITEMS * sizeof(cl_uint), ROUNDS = 4, PATIENCE_MS = 60000 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem x, y;
static const char *argument = "";
static const size_t items = ITEMS;

static cl_mem fresh(void) { return clCreateBuffer(context, 0, BYTES, NULL, NULL); }

static cl_mem filled(cl_uint step) {
    static cl_uint data[ITEMS];
    for (cl_uint i = 0; i < ITEMS; i++) {
        data[i] = i * step;
    }
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, data, NULL);
}

static void launch(const char *name, cl_mem out, cl_mem a, cl_uint k, cl_event *event) {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    set_arguments(kernel, out, a, a, k);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event));
    CHECK(clReleaseKernel(kernel));
}

static void show_on(cl_command_queue on, cl_mem buffer) {
    static cl_uint data[ITEMS];
    CHECK(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, BYTES, data, 0, NULL, NULL));
    printf("%016llx\n", (unsigned long long)digest(0, data, ITEMS));
}

static void show(cl_mem buffer) { show_on(queue, buffer); }

// three enqueues three launches from x to y, and releases what is between them.
static void three(cl_uint k) {
    cl_mem s = fresh(), t = fresh();
    launch("scale", s, x, k, NULL);
    launch("blend", t, s, 1, NULL);
    launch("scale", y, t, 2, NULL);
    CHECK(clReleaseMemObject(s));
    CHECK(clReleaseMemObject(t));
}

static void chain(void) {
    three(7);
    show(y);
}

static void scalars(void) {
    for (cl_uint round = 0; round < 20; round++) {
        three(round);
        show(y);
    }
}

// background goes on until the file that the test names has appeared, or for long enough to compile.
static void background(void) {
    for (int ms = 0; ms < PATIENCE_MS && access(argument, F_OK) != 0; ms += 10) {
        three(7);
        CHECK(clFinish(queue));
        usleep(10000);
    }
    for (int round = 0; round < 20; round++) {
        three(7);
        CHECK(clFinish(queue));
        usleep(10000);
    }
    show(y);
}

static void waits(void) {
    for (cl_uint i = 0; i < 50; i++) {
        launch("bump", y, x, i, NULL);
        CHECK(clFinish(queue));
    }
    show(y);
}

static void loop(void) {
    for (cl_uint i = 0; i < 600; i++) {
        launch("bump", y, x, 3, NULL);
    }
    show(y);
}

static void errors(void) {
    cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_event none = NULL;
    const size_t odd = 7, huge = 1U << 20U, sizes[] = {4, 4, 4, 4};
    three(1);
    printf("%d", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    printf(" %d", clSetKernelArg(kernel, 9, sizeof odd, &odd));
    printf(" %d", clSetKernelArg(kernel, 3, sizeof odd, &odd));
    set_arguments(kernel, y, x, x, 1);
    printf(" %d", clEnqueueNDRangeKernel(queue, kernel, 0, NULL, sizes, NULL, 0, NULL, NULL));
    printf(" %d", clEnqueueNDRangeKernel(queue, kernel, 4, NULL, sizes, NULL, 0, NULL, NULL));
    printf(" %d", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &odd, 0, NULL, NULL));
    printf(" %d", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &huge, &huge, 0, NULL, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, y, 4, 0, BYTES, 0, NULL, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, x, 0, 4, 64, 0, NULL, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, NULL, 0, 0, 64, 0, NULL, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, clCreateBuffer(other, 0, BYTES, NULL, NULL), 0, 0, 64, 0, NULL, NULL));
    printf(" %d", clEnqueueFillBuffer(queue, y, sizes, 3, 0, 12, 0, NULL, NULL));
    printf(" %d", clEnqueueFillBuffer(queue, y, sizes, 4, 2, 12, 0, NULL, NULL));
    printf(" %d", clEnqueueFillBuffer(queue, y, NULL, 4, 0, 12, 0, NULL, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, y, 0, 0, 64, 1, NULL, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, y, 0, 0, 64, 0, &none, NULL));
    printf(" %d", clEnqueueCopyBuffer(queue, x, y, 0, 0, 64, 1, &none, NULL));
    printf(" %d\n", clBuildProgram(program, 0, NULL, "", NULL, NULL));
    show(y);
}

static void events(void) {
    cl_event all[3];
    CHECK(clReleaseCommandQueue(queue));
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    launch("scale", y, x, 1, &all[0]);
    launch("bump", y, x, 2, &all[1]);
    CHECK(clEnqueueCopyBuffer(queue, y, x, 0, 0, BYTES, 1, all, &all[2]));
    for (size_t i = 0; i < 3; i++) {
        cl_command_type type = 0;
        cl_command_queue its_queue = NULL;
        cl_context its_context = NULL;
        CHECK(clGetEventInfo(all[i], CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
        CHECK(clGetEventInfo(all[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &its_queue, NULL));
        CHECK(clGetEventInfo(all[i], CL_EVENT_CONTEXT, sizeof(cl_context), &its_context, NULL));
        printf("%x %d %d %d\n", type, its_queue == queue, its_context == context, clSetUserEventStatus(all[i], CL_COMPLETE));
    }
    CHECK(clFlush(queue));
    while (status_of(all[2]) != CL_COMPLETE) {
        usleep(100);
    }
    cl_ulong before = 0;
    for (size_t i = 0; i < 3; i++) {
        cl_ulong times[4];
        for (cl_uint j = 0; j < 4; j++) {
            CHECK(clGetEventProfilingInfo(all[i], CL_PROFILING_COMMAND_QUEUED + j, sizeof(cl_ulong), &times[j], NULL));
        }
        printf("%d %d\n", status_of(all[i]), times[0] <= times[1] && times[1] <= times[2] && times[2] <= times[3] && before <= times[2]);
        before = times[3];
        CHECK(clReleaseEvent(all[i]));
    }
    show(x);
}

static atomic_int called;

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *memory) {
    (void)event;
    CHECK(status);
    if (memory) {
        CHECK(clReleaseMemObject(memory));
    }
    called++;
}

static void wait_for_calls(int count) {
    for (int ms = 0; called < count; ms++) {
        CHECK(ms > PATIENCE_MS);
        usleep(1000);
    }
}

static void never_flush(void) {
    cl_event last = NULL;
    three(1);
    launch("bump", y, x, 2, &last);
    CHECK(clSetEventCallback(last, CL_COMPLETE, count_call, NULL));
    wait_for_calls(1);
    show(y);
}

// late releases a temporary from a callback. The last round keeps it, and does what the argument says before it reads it.
static void late(void) {
    for (int round = 0; round <= ROUNDS; round++) {
        cl_mem t = fresh();
        cl_event last = NULL;
        launch("scale", t, x, 1, NULL);
        launch("blend", y, t, 2, &last);
        CHECK(clSetEventCallback(last, CL_COMPLETE, count_call, round < ROUNDS ? t : NULL));
        CHECK(clFinish(queue));
        CHECK(clReleaseEvent(last));
        wait_for_calls(round + 1);
        if (round < ROUNDS) {
            continue;
        }
        if (strcmp(argument, "write") == 0) {
            CHECK(clEnqueueWriteBuffer(queue, x, CL_TRUE, 0, sizeof items, &items, 0, NULL, NULL));
        } else if (strcmp(argument, "launch") == 0) {
            launch("bump", x, y, 1, NULL);
            launch("bump", x, y, 2, NULL);
            CHECK(clFinish(queue));
        } else if (strcmp(argument, "use") == 0) {
            launch("bump", y, t, 1, NULL);
            CHECK(clReleaseMemObject(t));
            usleep(200000);
            t = y;
        }
        show_on(strcmp(argument, "queue") == 0 ? clCreateCommandQueue(context, device, 0, NULL) : queue, t);
    }
    show(y);
}

// overtake writes between launches. A write that has blocked has told the program that all before it is done.
static void overtake(void) {
    cl_mem small = filled(1);
    cl_event first = NULL;
    launch("scale", y, x, 1, &first);
    CHECK(clEnqueueWriteBuffer(queue, small, CL_TRUE, 0, sizeof items, &items, 0, NULL, NULL));
    launch("bump", y, small, 1, NULL);
    CHECK(clEnqueueWriteBuffer(queue, fresh(), CL_TRUE, 0, sizeof items, &items, 0, NULL, NULL));
    if (*argument) {
        show_on(clCreateCommandQueue(context, device, 0, NULL), y);
    }
    printf("%d\n", status_of(first));
    show(y);
}

// gate has a command wait for a user event that is set only once a later one, on the same queue, has ended.
static void gate(void) {
    queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event user = clCreateUserEvent(context, NULL), later = NULL;
    cl_mem z = fresh();
    CHECK(clEnqueueCopyBuffer(queue, x, y, 0, 0, BYTES, 1, &user, NULL));
    launch("scale", z, x, 1, &later);
    CHECK(clWaitForEvents(1, &later));
    CHECK(clSetUserEventStatus(user, CL_COMPLETE));
    CHECK(clFinish(queue));
    show(y);
    show(z);
}

static void aliases(void) {
    // A driver that works on a copy need not write it back, and then the host sees these zeros.
    cl_uint *host = memset(aligned_alloc(BYTES, BYTES), 0, BYTES);
    cl_mem first = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL);
    launch("scale", first, x, 1, NULL);
    launch("bump", y, first, 1, NULL);
    CHECK(clReleaseMemObject(first));
    CHECK(clFinish(queue));
    printf("%u\n", host[5]);
    show(y);
}

static void unsized(void) {
    launch("groups", y, x, 0, NULL);
    launch("bump", y, x, 1, NULL);
    launch("bump", y, x, 2, NULL);
    show(y);
}

static void variables(void) {
    program = build_text(context,
                         "global uint total;\n"
                         "kernel void add(global uint *o, global uint *a, global uint *b, uint k) { if (get_global_id(0) == 0) total += k; }\n"
                         "kernel void get(global uint *o, global uint *a, global uint *b, uint k) { o[get_global_id(0)] = total; }",
                         "-cl-std=CL2.0");
    launch("add", NULL, NULL, 3, NULL);
    launch("get", y, NULL, 0, NULL);
    launch("add", NULL, NULL, 4, NULL);
    launch("get", x, NULL, 0, NULL);
    show(x);
    show(y);
}

static void images(void) {
    const cl_image_format format = {CL_R, CL_UNSIGNED_INT32};
    const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = ITEMS / 64};
    const size_t origin[3] = {0}, region[] = {64, ITEMS / 64, 1};
    cl_mem image = clCreateImage(context, 0, &format, &description, NULL, NULL);
    three(1);
    CHECK(clEnqueueCopyBufferToImage(queue, y, image, 0, origin, region, 0, NULL, NULL));
    CHECK(clEnqueueCopyImageToBuffer(queue, image, x, origin, region, 0, 0, NULL, NULL));
    chain();
}

static void svm(void) {
    cl_uint *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    three(1);
    set_arguments(kernel, y, y, y, 5);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    three(2);
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, BYTES, 0, NULL, NULL));
    printf("%016llx\n", (unsigned long long)digest(0, shared, ITEMS));
    show(y);
}

// binary keeps a cache of one program in the file that the argument names.
static void binary(void) {
    static unsigned char data[1 << 22];
    unsigned char *list = data;
    size_t size = 0;
    FILE *file = fopen(argument, "rb");
    if (file) {
        size = fread(data, 1, sizeof data, file);
        program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&list, NULL, NULL);
        CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    } else {
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        CHECK(size > sizeof data ? CL_INVALID_VALUE : clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof list, &list, NULL));
        file = fopen(argument, "wb");
        CHECK(!file || fwrite(data, 1, size, file) != size);
    }
    CHECK(fclose(file));
    chain();
}

#define USES_F "kernel void scale(global uint *o, global uint *a, global uint *b, uint k) { o[get_global_id(0)] = f(a[get_global_id(0)]); }"

static void twice(void) {
    launch("scale", y, x, 0, NULL);
    launch("scale", x, y, 0, NULL);
    show(x);
}

static void linked(void) {
    const char *texts[] = {"uint f(uint v);\n", ("#include \"f.h\"\n" USES_F), "uint f(uint v) { return v * FACTOR + 1; }"}, *name = "f.h";
    cl_program parts[3];
    for (size_t i = 0; i < 3; i++) {
        const size_t with_nul = strlen(texts[i]) + (i == 2);
        parts[i] = clCreateProgramWithSource(context, 1, &texts[i], &with_nul, NULL);
    }
    CHECK(clCompileProgram(parts[1], 0, NULL, "", 1, parts, &name, NULL, NULL));
    CHECK(clCompileProgram(parts[2], 0, NULL, "-DFACTOR=5", 0, NULL, NULL, NULL, NULL));
    program = clLinkProgram(context, 0, NULL, "", 2, parts + 1, NULL, NULL, NULL);
    for (size_t i = 0; i < 3; i++) {
        CHECK(clReleaseProgram(parts[i]));
    }
    twice();
}

static void write_header(int factor) {
    FILE *file = fopen("f.h", "w");
    CHECK(!file || fprintf(file, "uint f(uint v) { return v * %d; }\n", factor) < 0 || fclose(file));
}

// included builds from a header in the working folder, which with an argument it then changes.
static void included(void) {
    write_header(3);
    usleep(20000);
    program = build_text(context, "#include \"f.h\"\n" USES_F, "-I .");
    if (*argument) {
        write_header(5);
    }
    twice();
}

static void rebuilt(void) {
    program = build_text(context, "#define f(v) (v * FACTOR)\n" USES_F, "-DFACTOR=3");
    launch("scale", y, x, 0, NULL);
    launch("scale", x, y, 0, NULL);
    CHECK(clFinish(queue));
    CHECK(clBuildProgram(program, 0, NULL, "-DFACTOR=7", NULL, NULL));
    twice();
}

// forked has a child come and go while commands are held, and then waits for all its children.
static void forked(void) {
    chain();
    launch("bump", y, x, 1, NULL);
    launch("bump", y, x, 2, NULL);
    CHECK(fflush(stdout));
    if (fork() == 0) {
        _exit(0);
    }
    int children = 0;
    while (wait(NULL) > 0) {
        children++;
    }
    printf("%d\n", children);
    show(y);
}

static void show_y(void) { show(y); }

static void at_exit(void) {
    chain(); // so that the driver has compiled all that it will need while it is being torn down
    CHECK(atexit(show_y));
    three(7);
}

static bool finishes_late;

// after_the_driver is registered first, so it runs as a static destructor does: once the driver has been torn down.
static void after_the_driver(void) {
    if (finishes_late) {
        clFinish(queue);
        clReleaseCommandQueue(queue);
    }
}

static void unawaited(void) {
    chain();
    finishes_late = *argument != 0;
    three(7);
}

static void contracted(void) {
    program = build_text(context,
                         "kernel void residue(global float *o, global uint *a, global uint *b, uint k) {\n"
                         "  float v = 1 + a[get_global_id(0)] * 0x1p-20f, square = v * v; o[get_global_id(0)] = v * v - square;\n"
                         "}",
                         "");
    static cl_uint data[ITEMS];
    size_t nonzero = 0;
    launch("residue", y, x, 0, NULL);
    CHECK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES, data, 0, NULL, NULL));
    for (size_t i = 0; i < ITEMS; i++) {
        nonzero += data[i] != 0;
    }
    printf("%s\n", nonzero ? "contracted" : "rounded");
}

static double microseconds(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now));
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// timed enqueues tiny launches, and prints the µs for each of the last nine tenths, and the KiB by which its memory grew in
// those. The argument is "COUNT PERIOD KERNEL": it waits after each period of launches.
static void timed(void) {
    char *rest = NULL;
    const long count = strtol(argument, &rest, 0), period = strtol(rest, &rest, 0), warming = count / 10;
    const size_t few = 64;
    cl_kernel kernel = clCreateKernel(program, rest + 1, NULL);
    struct rusage before = {0}, after = {0};
    double start = 0;
    for (long i = 0; i < count; i++) {
        if (i == warming) {
            CHECK(getrusage(RUSAGE_SELF, &before));
            start = microseconds();
        }
        cl_event event = NULL;
        set_arguments(kernel, i % 2 ? x : y, i % 2 ? y : x, NULL, (cl_uint)i);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &few, NULL, 0, NULL, &event));
        CHECK(clReleaseEvent(event));
        CHECK((i + 1) % period == 0 || i + 1 == count ? clFinish(queue) : CL_SUCCESS);
    }
    CHECK(getrusage(RUSAGE_SELF, &after));
    printf("%.3f %ld\n", (microseconds() - start) / (double)(count - warming), after.ru_maxrss - before.ru_maxrss);
}

#define SCENE(name) {#name, name}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(chain),  SCENE(scalars),  SCENE(background), SCENE(waits),   SCENE(loop),    SCENE(errors),    SCENE(events),     SCENE(never_flush),
    SCENE(late),   SCENE(overtake), SCENE(gate),       SCENE(aliases), SCENE(unsized), SCENE(variables), SCENE(images),     SCENE(svm),
    SCENE(binary), SCENE(linked),   SCENE(included),   SCENE(rebuilt), SCENE(forked),  SCENE(at_exit),   SCENE(contracted), SCENE(timed),
    SCENE(unawaited),
};

int main(int argc, char **argv) {
    argument = argc > 2 ? argv[2] : "";
    CHECK(atexit(after_the_driver));
    device = pick_device();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = build_text(context, source, "");
    x = filled(3);
    y = filled(5);
    for (size_t i = 0; argc > 1 && i < LENGTH(scenes); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
