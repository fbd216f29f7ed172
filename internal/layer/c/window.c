#include "window.h"

#include "event.h"
#include "memory.h"
#include "place.h"
#include "program.h"
#include "queue.h"
#include "tally.h"

struct command *window_add(struct window *w, const struct window *from, const struct command *c) {
    struct command *added = bytes_extend(&w->commands, sizeof *added);
    *added = *c;
    added->first_argument = COUNT(struct argument, w->arguments);
    added->first_wait = COUNT(cl_event, w->waits);
    added->waits = 0;
    added->event = NULL;
    for (size_t i = 0; i < c->arguments; i++) {
        struct argument a = *window_argument(from, c, i);
        if (a.memory) {
            memory_keep(a.memory);
        } else if (a.kind == ARGUMENT_VALUE) {
            const char *value = from->values.data + a.at;
            a.at = w->values.size;
            bytes_pad(&w->values, value, a.size);
        }
        bytes_append(&w->arguments, &a, sizeof a);
    }
    if (c->code) {
        program_keep(c->code->program);
    }
    w->launches += c->kind < COMMAND_MARKER;
    return added;
}

struct range range_of(cl_uint dims, const size_t *offset, const size_t *global, const size_t *local) {
    struct range r = {.dims = global && dims <= 3 ? dims : 0};
    for (cl_uint d = 0; d < r.dims; d++) {
        if (local && local[d] == 0) {
            return (struct range){0};
        }
        r.global[d] = global[d];
        r.local[d] = local ? local[d] : 0;
        r.offset[d] = offset ? offset[d] : 0;
    }
    return r;
}

cl_int range_enqueue(const struct range *r, cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits, cl_event *event) {
    const size_t *offset = r->offset[0] || r->offset[1] || r->offset[2] ? r->offset : NULL;
    return below(queue)->clEnqueueNDRangeKernel(queue, kernel, r->dims, offset, r->global, r->local[0] ? r->local : NULL, count, waits, event);
}

static cl_int set_arguments(const struct window *w, const struct command *c) {
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; status == CL_SUCCESS && i < c->code->parameters; i++) {
        const struct argument *a = window_argument(w, c, i);
        const void *value = a->kind == ARGUMENT_VALUE ? w->values.data + a->at : NULL;
        status = a->memory ? place_set(c->code->twin, (cl_uint)i, place_in(a->memory, a->at))
                           : below(c->code->twin)->clSetKernelArg(c->code->twin, (cl_uint)i, a->size, value);
    }
    return status;
}

cl_int window_enqueue(const struct window *w, const struct command *c, cl_command_queue queue, const struct bytes *waits, cl_event *event) {
    const cl_icd_dispatch *driver = below(queue);
    cl_uint count = (cl_uint)COUNT(cl_event, *waits);
    const cl_event *list = count ? ITEMS(cl_event, *waits) : NULL;
    if (c->kind == COMMAND_MARKER) {
        return driver->clEnqueueMarkerWithWaitList(queue, count, list, event);
    }
    if (c->kind == COMMAND_BARRIER) {
        return driver->clEnqueueBarrierWithWaitList(queue, count, list, event);
    }
    if (c->kind == COMMAND_KERNEL) {
        cl_int status = set_arguments(w, c);
        return status ? status : range_enqueue(&c->range, queue, c->code->twin, count, list, event);
    }
    const struct argument *to = window_argument(w, c, 0), *from = window_argument(w, c, 1);
    if (c->kind == COMMAND_COPY) {
        return place_copy(queue, place_in(to->memory, to->at), place_in(from->memory, from->at), c->size, count, list, event);
    }
    return place_fill(queue, place_in(to->memory, to->at), w->values.data + from->at, from->size, c->size, count, list, event);
}

static void drop_command(const struct window *w, const struct command *c) {
    for (size_t i = 0; i < c->arguments; i++) {
        if (window_argument(w, c, i)->memory) {
            memory_drop(window_argument(w, c, i)->memory);
        }
    }
    for (size_t i = 0; i < c->waits; i++) {
        event_drop(ITEMS(cl_event, w->waits)[c->first_wait + i]);
    }
    if (c->code) {
        program_drop(c->code->program);
    }
}

static void empty(struct window *w) {
    w->commands.size = w->arguments.size = w->values.size = w->waits.size = w->roots.size = 0;
    w->launches = w->fresh_bytes = 0;
}

// window_send lets go of each command as it is sent, so that memory is freed as early as it would be with no layer.
void window_send(struct window *w, struct queue *q) {
    struct bytes waits = {0};
    for (size_t i = 0; i < window_length(w); i++) {
        const struct command *c = window_command(w, i);
        waits.size = 0;
        for (size_t j = 0; j < c->waits; j++) {
            *(cl_event *)bytes_extend(&waits, sizeof(cl_event)) = event_real(ITEMS(cl_event, w->waits)[c->first_wait + j]);
        }
        cl_event made = NULL, *wanted = c->event && event_wanted(c->event) ? &made : NULL;
        cl_int status = window_enqueue(w, c, q->handle, &waits, wanted);
        if (driver_lacks_memory(status) && queue_free_pools(q)) {
            status = window_enqueue(w, c, q->handle, &waits, wanted);
        }
        if (status != CL_SUCCESS) {
            made = NULL;
            queue_fail(q, status, c->code ? c->code->name : "a copy, fill or marker");
        }
        if (c->event) {
            event_sent(c->event, (struct outcome){.first = made, .last = made, .count = 1, .failure = status});
        }
        if (made) {
            below(made)->clReleaseEvent(made);
        }
        drop_command(w, c);
    }
    tally_add(TALLY_LAUNCHES, w->launches);
    bytes_free(&waits);
    empty(w);
}

void window_clear(struct window *w) {
    for (size_t i = 0; i < window_length(w); i++) {
        drop_command(w, window_command(w, i));
    }
    empty(w);
}

void window_free(struct window *w) {
    bytes_free(&w->commands);
    bytes_free(&w->arguments);
    bytes_free(&w->values);
    bytes_free(&w->waits);
    bytes_free(&w->roots);
}
