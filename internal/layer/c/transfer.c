#include "transfer.h"

#include "hold.h"
#include "mark.h"
#include "usm.h"

enum { MAX_PATTERN_BYTES = 128 };

// A transfer is a copy from some memory, or a fill from a pattern.
struct transfer {
    struct place to, from;
    const void *pattern;
    size_t pattern_size;
};

// hold_span returns where in its memory a place is, or one with no memory. It also refuses memory with a flag that forbids a
// kernel the access, since the transfer may become part of one.
static struct argument hold_span(struct window *into, const struct queue *q, struct place place, size_t size, cl_mem_flags forbidding) {
    const struct argument *a = hold_memory(into, q, place);
    const struct memory *m = a ? a->memory : NULL;
    return m && m->usm == place.usm && size > 0 && a->at <= m->size && size <= m->size - a->at && !(m->flags & forbidding) ? *a : (struct argument){0};
}

static enum tally describe_copy(const struct offer *o, const struct queue *q, struct window *into) {
    const struct transfer *t = o->details;
    const size_t size = o->command.size;
    const struct argument to = hold_span(into, q, t->to, size, CL_MEM_READ_ONLY), from = hold_span(into, q, t->from, size, CL_MEM_WRITE_ONLY);
    if (!to.memory || !from.memory || (mark_lost(from.memory->root) && from.memory->root->holder != q)) {
        return TALLY_UNUSUAL;
    }
    size_t a = to.memory->origin + to.at, b = from.memory->origin + from.at;
    return to.memory->root == from.memory->root && (to.memory != from.memory || transfer_overlaps(a, b, size)) ? TALLY_UNUSUAL : TALLY_NONE;
}

bool transfer_takes_pattern(const void *pattern, size_t pattern_size, size_t at, size_t size) {
    return pattern && pattern_size > 0 && MAX_PATTERN_BYTES % pattern_size == 0 && at % pattern_size == 0 && size % pattern_size == 0;
}

static enum tally describe_fill(const struct offer *o, const struct queue *q, struct window *into) {
    const struct transfer *t = o->details;
    const struct argument to = hold_span(into, q, t->to, o->command.size, CL_MEM_READ_ONLY);
    if (!to.memory || !transfer_takes_pattern(t->pattern, t->pattern_size, to.at, o->command.size)) {
        return TALLY_UNUSUAL;
    }
    hold_value(into, t->pattern, t->pattern_size);
    return TALLY_NONE;
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size, WAITS) {
    const struct transfer t = {.to = {.handle = to, .at = to_at}, .from = {.handle = from, .at = from_at}};
    struct offer o = OFFER(CL_COMMAND_COPY_BUFFER, .describe = describe_copy, .details = &t, .command = {.kind = COMMAND_COPY, .size = size});
    if (hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = hold_pass(&o, &w, (const struct use[]){{t.from, false}, {t.to, true}}, 2);
    status = status ? status : place_copy(queue, t.to, t.from, size, count, w.events, event);
    waits_free(&w);
    return pass_count(status, o.why);
}

static bool allocated(struct place place) {
    struct memory *m = place_hold(&place);
    if (m) {
        memory_drop(m);
    }
    return m;
}

// transfer_copy takes a copy from or to the host's own memory for a write or a read, which the report does not count.
cl_int transfer_copy(const struct usm *usm, cl_command_queue queue, cl_bool block, void *to, const void *from, size_t size, WAITS) {
    const struct transfer t = {.to = {.address = to, .usm = usm}, .from = {.address = from, .usm = usm}};
    struct offer o = OFFER(usm ? USM_COMMAND_COPY : CL_COMMAND_SVM_MEMCPY, .describe = describe_copy, .details = &t,
                           .command = {.kind = COMMAND_COPY, .size = size}, .ending = TALLY_TRANSFER);
    bool is_command = !block && allocated(t.to) && allocated(t.from);
    if (is_command && hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = hold_pass(&o, &w, (const struct use[]){{t.from, false}, {t.to, true}}, 2);
    status = status ? status : usm_copier(usm, queue)(queue, block, to, from, size, count, w.events, event);
    waits_free(&w);
    return is_command ? pass_count(status, o.why) : status;
}

static cl_int CL_API_CALL copy_svm(cl_command_queue queue, cl_bool block, void *to, const void *from, size_t size, WAITS) {
    return transfer_copy(NULL, queue, block, to, from, size, count, events, event);
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t pattern_size, size_t at, size_t size, WAITS) {
    const struct transfer t = {.to = {.handle = to, .at = at}, .pattern = pattern, .pattern_size = pattern_size};
    struct offer o = OFFER(CL_COMMAND_FILL_BUFFER, .describe = describe_fill, .details = &t, .command = {.kind = COMMAND_FILL, .size = size});
    if (hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = hold_pass(&o, &w, &(struct use){t.to, true}, 1);
    status = status ? status : place_fill(queue, t.to, pattern, pattern_size, size, count, w.events, event);
    waits_free(&w);
    return pass_count(status, o.why);
}

cl_int transfer_fill(const struct usm *usm, cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size, WAITS) {
    const struct transfer t = {.to = {.address = to, .usm = usm}, .pattern = pattern, .pattern_size = pattern_size};
    struct offer o = OFFER(usm ? USM_COMMAND_FILL : CL_COMMAND_SVM_MEMFILL, .describe = describe_fill, .details = &t,
                           .command = {.kind = COMMAND_FILL, .size = size});
    if (hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = hold_pass(&o, &w, &(struct use){t.to, true}, 1);
    status = status ? status : usm_filler(usm, queue)(queue, to, pattern, pattern_size, size, count, w.events, event);
    waits_free(&w);
    return pass_count(status, o.why);
}

static cl_int CL_API_CALL fill_svm(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size, WAITS) {
    return transfer_fill(NULL, queue, to, pattern, pattern_size, size, count, events, event);
}

void transfer_intercept(cl_icd_dispatch *table) {
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueSVMMemcpy = copy_svm;
    table->clEnqueueSVMMemFill = fill_svm;
}
