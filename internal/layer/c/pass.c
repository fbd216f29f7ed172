#include "pass.h"

#include "debt.h"
#include "lock.h"
#include "mark.h"
#include "pointer.h"
#include "queue.h"
#include "settings.h"

// can_overtake reports whether nothing but time would tell that a write went ahead of a window. Its end tells the program
// that all before it has ended too: the queue notes that, and its events then wait before they answer.
static bool can_overtake(const struct queue *q, const struct passage *p) {
    const struct window *w = &q->window;
    bool can = p->may_overtake && window_length(w) > 0 && !pointers_exist() && queue_alone(q);
    for (size_t i = 0; can && i < window_roots(w); i++) {
        can = !memory_shared(window_root(w, i));
    }
    return can;
}

static void overtake(struct queue *q) {
    q->overtaken = true;
    q->grew = true; // the write may take a while, and the window is not idle for that
    for (size_t i = 0; i < window_length(&q->window); i++) {
        if (window_command(&q->window, i)->event) {
            event_presume(window_command(&q->window, i)->event);
        }
    }
}

// clear_use sends and pays all that bears on some memory, and reports whether the use is allowed.
static bool clear_use(struct queue *q, const struct use *u, enum tally why) {
    struct place place = u->place;
    struct memory *m = place_hold(&place);
    if (!m || !m->plain || m->root->host) { // another object may have the same bytes
        queue_send_others(NULL, why);
    } else if (m->root->holder) {
        queue_send(m->root->holder, m->root->holder == q ? why : TALLY_OTHER_QUEUE);
    }
    if (q && m && m->plain) {
        debts_guard(q, m->root, u->writes);
    } else if (q) {
        debts_pay(q);
    }
    bool allowed = !m || u->writes || mark_readable(m->root);
    if (u->writes && (m || !(place.handle || place.address))) {
        mark_written(m ? m->root : NULL);
    }
    if (m) {
        memory_use(m->root);
        memory_drop(m);
    }
    return allowed;
}

cl_int pass_begin(const struct passage *p, struct waits *w, cl_uint count, const cl_event *events) {
    cl_int failure = CL_SUCCESS;
    waits_translate(w, count, events);
    order_lock();
    struct queue *q = queue_use(p->queue);
    if (q && queue_rehearses(q)) {
        queue_send(q, p->why);
        order_unlock();
        return CL_INVALID_OPERATION;
    }
    if (q && can_overtake(q, p)) {
        overtake(q);
    } else if (q && (p->why != TALLY_NONE || window_length(&q->window) > 0) && !(p->may_overtake && q->passing > 0)) {
        queue_send(q, p->why);
    }
    for (size_t i = 0; i < p->use_count && !failure; i++) {
        failure = clear_use(q, &p->uses[i], p->why) ? CL_SUCCESS : CL_INVALID_OPERATION;
    }
    if (q && !failure) {
        failure = q->failure;
        q->failure = CL_SUCCESS;
    }
    order_unlock();
    return failure;
}

cl_int pass_count(cl_int status, enum tally why) {
    if (status == CL_SUCCESS) {
        tally_add(TALLY_COMMANDS, 1);
        tally_add(TALLY_LAUNCHES, 1);
        tally_add(why, 1);
    }
    return status;
}

#define PASS(passage, function, ...) PASS_TO(passage, below(queue)->function, __VA_ARGS__)

#define MAPPING(flags, ...) TRANSFER({{__VA_ARGS__}, !((flags)&CL_MAP_READ)}, {{__VA_ARGS__}, (flags) != CL_MAP_READ})

// MAP is the like of PASS for a function that returns a pointer, and ends with a place for its status.
#define MAP(memory, flags, function, ...)                                                                                   \
    struct waits w;                                                                                                         \
    cl_int failure = pass_begin(&MAPPING(flags, .handle = (memory)), &w, count, events);                                    \
    memory_expose(memory);                                                                                                  \
    void *mapped = failure ? NULL : below(queue)->function(queue, __VA_ARGS__, count, w.events, event, status);             \
    waits_free(&w);                                                                                                         \
    if (failure && status) {                                                                                                \
        *status = failure;                                                                                                  \
    }

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem from, cl_bool block, size_t at, size_t size, void *to, WAITS) {
    PASS(TRANSFER(READS(from)), clEnqueueReadBuffer, from, block, at, size, to);
    return status;
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem to, cl_bool block, size_t at, size_t size, const void *from, WAITS) {
    struct passage passage = TRANSFER(WRITES(to));
    passage.may_overtake = size <= SMALL_WRITE_BYTES;
    PASS(passage, clEnqueueWriteBuffer, to, block, at, size, from);
    return status;
}

#define PITCHES size_t row, size_t slice, size_t other_row, size_t other_slice

static cl_int CL_API_CALL read_rectangle(cl_command_queue queue, cl_mem from, cl_bool block, const size_t *at, const size_t *host_at,
                                         const size_t *region, PITCHES, void *to, WAITS) {
    PASS(TRANSFER(READS(from)), clEnqueueReadBufferRect, from, block, at, host_at, region, row, slice, other_row, other_slice, to);
    return status;
}

static cl_int CL_API_CALL write_rectangle(cl_command_queue queue, cl_mem to, cl_bool block, const size_t *at, const size_t *host_at,
                                          const size_t *region, PITCHES, const void *from, WAITS) {
    PASS(TRANSFER(WRITES(to)), clEnqueueWriteBufferRect, to, block, at, host_at, region, row, slice, other_row, other_slice, from);
    return status;
}

static cl_int CL_API_CALL copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at,
                                         const size_t *region, PITCHES, WAITS) {
    PASS(TRANSFER(READS(from), WRITES(to)), clEnqueueCopyBufferRect, from, to, from_at, to_at, region, row, slice, other_row, other_slice);
    return pass_count(status, TALLY_UNUSUAL);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool block, cl_map_flags flags, size_t at, size_t size, WAITS,
                                    cl_int *status) {
    MAP(buffer, flags, clEnqueueMapBuffer, buffer, block, flags, at, size)
    return mapped;
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool block, cl_map_flags flags, const size_t *at, const size_t *region,
                                   size_t *row, size_t *slice, WAITS, cl_int *status) {
    MAP(image, flags, clEnqueueMapImage, image, block, flags, at, region, row, slice)
    return mapped;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *mapped, WAITS) {
    PASS(TRANSFER(READS(memory)), clEnqueueUnmapMemObject, memory, mapped); // a map for writing has counted as the write
    return status;
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint length, const cl_mem *list, cl_mem_migration_flags flags, WAITS) {
    for (cl_uint i = 0; list && i < length; i++) {
        order_lock();
        clear_use(queue_find(queue), &(struct use)WRITES(list[i]), TALLY_TRANSFER);
        order_unlock();
    }
    PASS(((struct passage){.queue = queue, .why = TALLY_TRANSFER}), clEnqueueMigrateMemObjects, length, list, flags);
    return status;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem from, cl_bool block, const size_t *at, const size_t *region, size_t row,
                                     size_t slice, void *to, WAITS) {
    PASS(TRANSFER(READS(from)), clEnqueueReadImage, from, block, at, region, row, slice, to);
    return status;
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem to, cl_bool block, const size_t *at, const size_t *region, size_t row,
                                      size_t slice, const void *from, WAITS) {
    PASS(TRANSFER(WRITES(to)), clEnqueueWriteImage, to, block, at, region, row, slice, from);
    return status;
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem to, const void *colour, const size_t at[3], const size_t region[3], WAITS) {
    PASS(ANYTHING, clEnqueueFillImage, to, colour, at, region);
    return pass_count(status, TALLY_IMAGE);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at,
                                     const size_t *region, WAITS) {
    PASS(ANYTHING, clEnqueueCopyImage, from, to, from_at, to_at, region);
    return pass_count(status, TALLY_IMAGE);
}

static cl_int CL_API_CALL image_to_buffer(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_at, const size_t *region,
                                          size_t to_at, WAITS) {
    PASS(TRANSFER(READS(from), WRITES(to)), clEnqueueCopyImageToBuffer, from, to, from_at, region, to_at);
    return pass_count(status, TALLY_IMAGE);
}

static cl_int CL_API_CALL buffer_to_image(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at, const size_t *to_at,
                                          const size_t *region, WAITS) {
    PASS(TRANSFER(READS(from), WRITES(to)), clEnqueueCopyBufferToImage, from, to, from_at, to_at, region);
    return pass_count(status, TALLY_IMAGE);
}

static cl_int CL_API_CALL native_kernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *), void *arguments, size_t size, cl_uint length,
                                        const cl_mem *list, const void **places, WAITS) {
    for (cl_uint i = 0; list && i < length; i++) {
        memory_expose(list[i]);
    }
    PASS(ANYTHING, clEnqueueNativeKernel, function, arguments, size, length, list, places);
    return pass_count(status, TALLY_UNUSUAL);
}

// INTEROP defines a function that hands objects to another API, or takes them from it.
#define INTEROP(name, function)                                                                                             \
    static cl_int CL_API_CALL name(cl_command_queue queue, cl_uint length, const cl_mem *list, WAITS) {                     \
        PASS(ANYTHING, function, length, list);                                                                             \
        return status;                                                                                                      \
    }

INTEROP(acquire_gl, clEnqueueAcquireGLObjects)
INTEROP(release_gl, clEnqueueReleaseGLObjects)
INTEROP(acquire_egl, clEnqueueAcquireEGLObjectsKHR)
INTEROP(release_egl, clEnqueueReleaseEGLObjectsKHR)

static cl_int CL_API_CALL svm_map(cl_command_queue queue, cl_bool block, cl_map_flags flags, void *pointer, size_t size, WAITS) {
    PASS(MAPPING(flags, .address = pointer), clEnqueueSVMMap, block, flags, pointer, size);
    return status;
}

static cl_int CL_API_CALL svm_unmap(cl_command_queue queue, void *pointer, WAITS) {
    PASS(TRANSFER({{.address = pointer}, true}), clEnqueueSVMUnmap, pointer);
    return status;
}

static cl_int CL_API_CALL svm_migrate(cl_command_queue queue, cl_uint length, const void **list, const size_t *sizes, cl_mem_migration_flags flags,
                                      WAITS) {
    PASS(ANYTHING, clEnqueueSVMMigrateMem, length, list, sizes, flags);
    return status;
}

void pass_intercept(cl_icd_dispatch *table) {
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueReadBufferRect = read_rectangle;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueCopyBufferRect = copy_rectangle;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
    table->clEnqueueMigrateMemObjects = migrate;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueFillImage = fill_image;
    table->clEnqueueCopyImage = copy_image;
    table->clEnqueueCopyImageToBuffer = image_to_buffer;
    table->clEnqueueCopyBufferToImage = buffer_to_image;
    table->clEnqueueNativeKernel = native_kernel;
    table->clEnqueueAcquireGLObjects = acquire_gl;
    table->clEnqueueReleaseGLObjects = release_gl;
    table->clEnqueueAcquireEGLObjectsKHR = acquire_egl;
    table->clEnqueueReleaseEGLObjectsKHR = release_egl;
    table->clEnqueueSVMMap = svm_map;
    table->clEnqueueSVMUnmap = svm_unmap;
    table->clEnqueueSVMMigrateMem = svm_migrate;
}
