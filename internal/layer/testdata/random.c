// random SEED STEPS ROUNDS runs a random host program with no race in it, and prints a digest of all that it sees.
// Each round draws the same steps, on new handles and with other scalars. An odd seed runs two such programs in two threads.
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>

enum { ITEMS = 512, HALF = ITEMS / 2, GROUP = 32, BUFFERS = 6, QUEUES = 3, KERNELS = 6, BYTES = ITEMS * sizeof(cl_uint), MAX_EVENTS = 4096 };

// Each use of a buffer is ordered after the one before it.
struct buffer {
    cl_mem whole;
    cl_uint *host;
    bool defined;
    cl_command_queue last_queue;
    cl_event last;
};

struct host {
    uint64_t seed, state, hash;
    unsigned steps, rounds, round;
    cl_context context;
    cl_program program;
    cl_command_queue queues[QUEUES], queue;
    unsigned queue_count;
    cl_kernel kernels[KERNELS];
    struct buffer buffers[BUFFERS];
    cl_event events[MAX_EVENTS], waits[4], gate;
    cl_uint event_count, wait_count;
    atomic_uint callbacks;
};

static cl_device_id device;

static unsigned draw(struct host *h, unsigned limit) {
    h->state = h->state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(h->state >> 33U) % limit;
}

static bool in_order(const struct host *h) { return h->queue != h->queues[2]; }

static void after(struct host *h, const struct buffer *b) {
    if (b->last && (b->last_queue != h->queue || !in_order(h) || draw(h, 4) == 0)) {
        if (b->last_queue != h->queue && draw(h, 2) == 0) {
            CHECK(clFlush(b->last_queue));
        }
        h->waits[h->wait_count++] = b->last;
    }
}

#define ORDER(h) (h)->wait_count, (h)->wait_count ? (h)->waits : NULL, &(h)->events[(h)->event_count]

// note takes the event of the command that has just been enqueued.
static cl_event note(struct host *h, struct buffer *a, struct buffer *b, struct buffer *c) {
    struct buffer *used[] = {a, b, c};
    cl_event event = h->events[h->event_count++];
    for (size_t i = 0; i < 3; i++) {
        if (used[i]) {
            used[i]->last = event;
            used[i]->last_queue = h->queue;
        }
    }
    h->wait_count = 0;
    return event;
}

static void open_gate(struct host *h) {
    if (h->gate) {
        CHECK(clSetUserEventStatus(h->gate, CL_COMPLETE));
        CHECK(clReleaseEvent(h->gate));
        h->gate = NULL;
    }
}

static void CL_CALLBACK free_host(cl_mem memory, void *host) {
    (void)memory;
    free(host);
}

static void create(struct host *h, struct buffer *b, bool filled) {
    cl_uint *host = aligned_alloc(BYTES, BYTES);
    for (size_t i = 0; i < ITEMS; i++) {
        host[i] = (cl_uint)(i * 2654435761U) + h->round + draw(h, 100);
    }
    bool borrowed = filled && draw(h, 8) == 0;
    cl_mem_flags flags = borrowed ? CL_MEM_USE_HOST_PTR : filled ? CL_MEM_COPY_HOST_PTR : 0;
    *b = (struct buffer){.whole = clCreateBuffer(h->context, flags, BYTES, filled ? host : NULL, NULL), .defined = filled};
    if (borrowed) {
        CHECK(clSetMemObjectDestructorCallback(b->whole, free_host, host));
    } else {
        free(host);
    }
}

static struct buffer *any_defined(struct host *h, const struct buffer *but) {
    for (;;) {
        struct buffer *b = &h->buffers[draw(h, BUFFERS)];
        if (b->defined && b != but) {
            return b;
        }
    }
}

struct late_release {
    struct host *host;
    cl_mem memory;
};

static void CL_CALLBACK release_late(cl_event event, cl_int status, void *data) {
    (void)event;
    struct late_release *r = data;
    CHECK(status);
    CHECK(clReleaseMemObject(r->memory));
    r->host->callbacks--;
    free(r);
}

// renew releases a buffer, now or when its last use has ended, and makes one with no contents in its place.
static void renew(struct host *h, struct buffer *b) {
    if (b->last && draw(h, 3) == 0) {
        struct late_release *r = malloc(sizeof *r);
        *r = (struct late_release){h, b->whole};
        h->callbacks++;
        CHECK(clSetEventCallback(b->last, CL_COMPLETE, release_late, r));
    } else {
        CHECK(clReleaseMemObject(b->whole));
    }
    create(h, b, false);
}

static cl_mem view(struct host *h, const struct buffer *b, bool half) {
    cl_int status = CL_SUCCESS;
    const cl_buffer_region region = {(size_t)draw(h, 2) * BYTES / 2, BYTES / 2};
    cl_mem made = half ? clCreateSubBuffer(b->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status) : b->whole;
    CHECK(half ? status : clRetainMemObject(made));
    return made;
}

static void launch(struct host *h) {
    struct buffer *out = &h->buffers[draw(h, BUFFERS)], *a = any_defined(h, out), *b = any_defined(h, out);
    if (draw(h, 2) == 0) {
        renew(h, out);
    }
    unsigned which = draw(h, KERNELS);
    cl_kernel kernel = h->kernels[which == 2 && !out->defined ? 0 : which];
    bool half = out->defined && draw(h, 4) == 0;
    cl_mem views[3];
    views[0] = view(h, out, half);
    views[1] = view(h, a, half);
    views[2] = view(h, b, false);
    cl_uint k = draw(h, 9);
    set_arguments(kernel, views[0], views[1], views[2], k + (which != 4 && draw(h, 3) == 0 ? h->round : 0));
    after(h, out);
    after(h, a);
    after(h, b);
    const size_t global = half ? HALF : ITEMS, local = GROUP;
    CHECK(clEnqueueNDRangeKernel(h->queue, kernel, 1, NULL, &global, which == 5 || draw(h, 2) ? &local : NULL, ORDER(h)));
    note(h, out, a, b);
    out->defined = true;
    for (size_t i = 0; i < 3; i++) {
        CHECK(clReleaseMemObject(views[i]));
    }
}

static void transfer(struct host *h) {
    struct buffer *to = any_defined(h, NULL), *from = any_defined(h, to);
    size_t at = draw(h, 2) * sizeof(cl_uint) * draw(h, HALF), size = draw(h, 2) ? BYTES - at : sizeof(cl_uint) * (1 + draw(h, HALF));
    const cl_uint pattern = draw(h, 1000);
    const size_t origin[] = {16, 1, 0}, region[] = {32, 4, 1};
    unsigned kind = draw(h, 8);
    after(h, to);
    after(h, from);
    if (kind < 4) {
        CHECK(clEnqueueCopyBuffer(h->queue, from->whole, to->whole, kind % 2 * at, at, size, ORDER(h)));
    } else if (kind < 7) {
        CHECK(clEnqueueFillBuffer(h->queue, to->whole, &pattern, sizeof pattern, at, size, ORDER(h)));
    } else {
        CHECK(clEnqueueCopyBufferRect(h->queue, from->whole, to->whole, origin, origin, region, 128, 0, 64, 0, ORDER(h)));
    }
    note(h, to, from, NULL);
}

// look has the host read or write a buffer, in one of the ways that it can know when to.
static void look(struct host *h, struct buffer *b, unsigned how) {
    cl_uint data[ITEMS] = {h->round, how};
    open_gate(h);
    after(h, b);
    if (how == 0) {
        CHECK(clEnqueueWriteBuffer(h->queue, b->whole, CL_TRUE, 64, 64, data, ORDER(h)));
    } else if (how == 1) {
        cl_uint *mapped = clEnqueueMapBuffer(h->queue, b->whole, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, ORDER(h), NULL);
        note(h, b, NULL, NULL);
        memcpy(data, mapped, BYTES);
        mapped[7]++;
        CHECK(clEnqueueUnmapMemObject(h->queue, b->whole, mapped, ORDER(h)));
    } else {
        CHECK(clEnqueueReadBuffer(h->queue, b->whole, how == 2, 0, BYTES, data, ORDER(h)));
    }
    cl_event event = note(h, b, NULL, NULL);
    if (how == 3) {
        CHECK(clWaitForEvents(1, &event));
    } else if (how == 4) {
        CHECK(clFlush(h->queue));
        while (status_of(event) != CL_COMPLETE) {
            usleep(50);
        }
    }
    h->hash = digest(h->hash, data, ITEMS);
}

static void synchronize(struct host *h) {
    struct buffer *b = any_defined(h, NULL);
    unsigned how = draw(h, 8);
    if (how < 4) {
        after(h, b);
        CHECK(how < 2 ? clEnqueueMarkerWithWaitList(h->queue, ORDER(h)) : clEnqueueBarrierWithWaitList(h->queue, ORDER(h)));
        note(h, b, NULL, NULL);
    } else if (how == 4 && !h->gate) {
        h->gate = h->waits[h->wait_count++] = clCreateUserEvent(h->context, NULL);
        transfer(h);
    } else if (how == 5 && b->last) { // the next use then needs no event
        open_gate(h);
        CHECK(draw(h, 2) ? clWaitForEvents(1, &b->last) : clFinish(b->last_queue));
        b->last = NULL;
    } else {
        open_gate(h);
    }
}

static void end_round(struct host *h) {
    struct buffer *kept = any_defined(h, NULL);
    for (size_t i = 0; i < BUFFERS; i++) {
        if (&h->buffers[i] != kept && draw(h, 2)) {
            renew(h, &h->buffers[i]);
        }
    }
    look(h, kept, 2);
    for (size_t i = 0; i < BUFFERS; i++) { // what the earlier rounds have released unread, the last one reads
        if (h->buffers[i].defined && h->round + 1 == h->rounds) {
            look(h, &h->buffers[i], 2);
        }
        CHECK(clReleaseMemObject(h->buffers[i].whole));
    }
    CHECK(clWaitForEvents(h->event_count, h->events));
    while (h->callbacks > 0) {
        usleep(50);
    }
    while (h->event_count > 0) {
        CHECK(clReleaseEvent(h->events[--h->event_count]));
    }
}

static void run_round(struct host *h) {
    h->state = h->seed;
    h->queue = h->queues[0];
    for (size_t i = 0; i < BUFFERS; i++) {
        create(h, &h->buffers[i], true);
    }
    for (unsigned step = 0; step < h->steps; step++) {
        unsigned kind = draw(h, 20);
        if (kind < 12) {
            launch(h);
        } else if (kind < 14) {
            transfer(h);
        } else if (kind < 16) {
            synchronize(h);
        } else if (kind < 18) {
            struct buffer *b = any_defined(h, NULL);
            look(h, b, draw(h, 7) % 5);
        } else {
            h->queue = h->queues[draw(h, h->queue_count)];
        }
    }
    end_round(h);
}

static void *run(void *host) {
    static const char *const names[KERNELS] = {"scale", "blend", "bump", "smooth", "turn", "mirror"};
    struct host *h = host;
    h->queue_count = h->seed / 2 % 2 ? QUEUES : 1;
    for (unsigned i = 0; i < h->queue_count; i++) {
        cl_int status = CL_SUCCESS;
        h->queues[i] = clCreateCommandQueue(h->context, device, i == 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : i * CL_QUEUE_PROFILING_ENABLE, &status);
        CHECK(status);
    }
    for (size_t i = 0; i < KERNELS; i++) {
        h->kernels[i] = clCreateKernel(h->program, names[i], NULL);
    }
    for (h->round = 0; h->round < h->rounds; h->round++) {
        run_round(h);
    }
    for (size_t i = 0; i < KERNELS; i++) {
        CHECK(clReleaseKernel(h->kernels[i]));
    }
    for (unsigned i = 0; i < h->queue_count; i++) {
        CHECK(clReleaseCommandQueue(h->queues[i]));
    }
    return NULL;
}

int main(int argc, char **argv) {
    static struct host hosts[2];
    if (argc != 4) {
        return 2;
    }
    const uint64_t seed = strtoull(argv[1], NULL, 0);
    const size_t count = 1 + seed % 2;
    pthread_t threads[2];
    device = pick_device();
    for (size_t i = 0; i < count; i++) {
        struct host *h = &hosts[i];
        h->seed = seed + i * 1000004;
        h->steps = (unsigned)strtoul(argv[2], NULL, 0) % (MAX_EVENTS / 4);
        h->rounds = (unsigned)strtoul(argv[3], NULL, 0);
        bool own_context = i == 0 || seed / 4 % 2;
        h->context = own_context ? clCreateContext(NULL, 1, &device, NULL, NULL, NULL) : hosts[0].context;
        h->program = own_context ? build_text(h->context, source, "") : hosts[0].program;
    }
    for (size_t i = 0; i < count; i++) {
        CHECK(pthread_create(&threads[i], NULL, run, &hosts[i]));
    }
    for (size_t i = 0; i < count; i++) {
        CHECK(pthread_join(threads[i], NULL));
        printf("%016llx\n", (unsigned long long)hosts[i].hash);
    }
    return 0;
}
