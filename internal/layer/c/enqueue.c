// Launches, markers and barriers, each with the checks that a driver makes of it.
#include "hold.h"
#include "kernel.h"
#include "lock.h"
#include "memory.h"
#include "program.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_ARGUMENTS = 32 };

static size_t group_of(const struct range *r) {
    size_t group = 1;
    for (cl_uint d = 0; d < r->dims; d++) {
        group *= r->local[d];
    }
    return group;
}

static bool range_fits(const struct range *r, const struct code *c, const struct queue *q) {
    bool fits = r->dims > 0 && group_of(r) <= c->max_group;
    for (cl_uint d = 0; d < 3; d++) {
        size_t local = d < r->dims ? r->local[d] : 1;
        fits &= c->required[0] == 0 || c->required[d] == local;
        fits &= d >= r->dims || (r->global[d] > 0 && r->global[d] <= INT32_MAX && r->offset[d] <= INT32_MAX);
        fits &= d >= r->dims || local == 0 || (local <= q->max_local[d] && r->global[d] % local == 0);
    }
    return fits;
}

// extend_reach tells a kernel's twin of all that the kernel may reach, and reports whether it could.
static bool extend_reach(const struct kernel *k) {
    const cl_bool yes = CL_TRUE;
    struct code *c = k->code;
    for (unsigned i = 0; i < REACHES; i++) {
        if (k->reach & ~c->reach & 1U << i && below(c->twin)->clSetKernelExecInfo(c->twin, REACH_FIRST + i, sizeof yes, &yes) != CL_SUCCESS) {
            return false;
        }
    }
    c->reach |= k->reach;
    return true;
}

static enum tally describe_launch(const struct offer *o, const struct queue *q, struct window *into) {
    const struct kernel *k = o->details;
    const struct program *p = k ? k->code->program : NULL;
    if (!k || p->recipe.size == 0 || (settings.strict && !p->substitute)) {
        return TALLY_NO_SOURCE;
    }
    if (p->context != q->context || !code_ready(k->code, q->device) || !range_fits(&o->command.range, k->code, q) || !extend_reach(k)) {
        return TALLY_UNUSUAL;
    }
    cl_ulong local_room = q->local_bytes;
    for (cl_uint i = 0; i < k->code->parameters; i++) {
        const struct setting *s = &k->settings[i];
        if (s->kind == SETTING_MEMORY) {
            const struct argument *a = hold_memory(into, q, (struct place){.handle = s->memory});
            if (!a || a->memory->serial != s->serial) {
                return TALLY_IMAGE;
            }
        } else if (s->kind == SETTING_POINTER && !s->address) {
            hold_value(into, NULL, sizeof(cl_mem));
        } else if (s->kind == SETTING_POINTER) {
            if (!hold_memory(into, q, (struct place){.address = s->address})) {
                return TALLY_SVM;
            }
        } else if (s->kind == SETTING_VALUE && s->size > 0) {
            hold_value(into, s->value.data, s->size);
        } else if (s->kind == SETTING_SIZE && s->size <= local_room) {
            hold_value(into, NULL, s->size);
            local_room -= s->size;
        } else {
            return TALLY_UNUSUAL;
        }
    }
    return k->roams || !hold_captures(into, q) ? TALLY_SVM : k->code->local_bytes > local_room ? TALLY_UNUSUAL : TALLY_NONE;
}

// pass_launch clears the way for a launch that is not held.
static cl_int pass_launch(const struct offer *o, struct waits *w) {
    const struct kernel *k = o->details;
    size_t parameters = k ? k->code->parameters : 0, used = 0;
    struct use few[FEW_ARGUMENTS], *uses = parameters < FEW_ARGUMENTS ? few : allocate((parameters + 1) * sizeof *uses);
    bool roams = !k || k->roams || k->reach || o->why == TALLY_NO_SOURCE;
    for (size_t i = 0; i < parameters; i++) {
        roams |= k->settings[i].kind == SETTING_POINTER || k->settings[i].kind == SETTING_NONE;
        if (k->settings[i].kind == SETTING_MEMORY) {
            uses[used++] = (struct use){{.handle = k->settings[i].memory}, true};
        }
    }
    if (roams) {
        uses[used++] = (struct use){.writes = true};
    }
    cl_int failure = hold_pass(o, w, uses, used);
    if (uses != few) {
        free(uses);
    }
    return failure;
}

// note_group raises a kernel's limit to a work-group that the driver has taken: NVIDIA's states one that is too low.
static void note_group(const struct offer *o) {
    order_lock();
    const struct queue *q = queue_find(o->queue);
    struct code *c = o->command.code;
    if (q && c && c->device == q->device && c->max_group < group_of(&o->command.range)) {
        c->max_group = group_of(&o->command.range);
    }
    order_unlock();
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset, const size_t *global,
                                 const size_t *local, WAITS) {
    const struct kernel *k = kernel_find(kernel);
    struct offer o = OFFER(CL_COMMAND_NDRANGE_KERNEL, .describe = describe_launch, .details = k,
                           .command = {.kind = COMMAND_KERNEL, .code = k ? k->code : NULL, .range = range_of(dims, offset, global, local)});
    if (hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = pass_launch(&o, &w);
    status = status ? status : below(queue)->clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, count, w.events, event);
    waits_free(&w);
    if (status == CL_SUCCESS && o.why == TALLY_UNUSUAL) {
        note_group(&o);
    }
    return pass_count(status, o.why);
}

// task is not held, since drivers differ in the type of command that its event has.
static cl_int CL_API_CALL task(cl_command_queue queue, cl_kernel kernel, WAITS) {
    struct offer o = OFFER(CL_COMMAND_TASK, .details = kernel_find(kernel), .why = TALLY_UNUSUAL, .ending = TALLY_INTERRUPTED);
    struct waits w;
    cl_int status = pass_launch(&o, &w);
    status = status ? status : below(queue)->clEnqueueTask(queue, kernel, count, w.events, event);
    waits_free(&w);
    return pass_count(status, o.why);
}

static cl_int mark(cl_command_queue queue, bool barrier, WAITS) {
    struct offer o = OFFER(barrier ? CL_COMMAND_BARRIER : CL_COMMAND_MARKER, .command = {.kind = barrier ? COMMAND_BARRIER : COMMAND_MARKER});
    if (hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = hold_pass(&o, &w, NULL, 0);
    status = status    ? status
             : barrier ? below(queue)->clEnqueueBarrierWithWaitList(queue, count, w.events, event)
                       : below(queue)->clEnqueueMarkerWithWaitList(queue, count, w.events, event);
    waits_free(&w);
    return status;
}

static cl_int CL_API_CALL marker(cl_command_queue queue, WAITS) { return mark(queue, false, count, events, event); }

static cl_int CL_API_CALL barrier(cl_command_queue queue, WAITS) { return mark(queue, true, count, events, event); }

static cl_int CL_API_CALL old_marker(cl_command_queue queue, cl_event *event) {
    return event ? mark(queue, false, 0, NULL, event) : below(queue)->clEnqueueMarker(queue, NULL);
}

static cl_int CL_API_CALL old_barrier(cl_command_queue queue) { return mark(queue, true, 0, NULL, NULL); }

static cl_int CL_API_CALL old_wait(cl_command_queue queue, cl_uint count, const cl_event *events) {
    cl_event *event = NULL;
    struct offer o = OFFER(CL_COMMAND_BARRIER, .command = {.kind = COMMAND_BARRIER}, .ending = TALLY_INTERRUPTED);
    if (count > 0 && hold(&o)) {
        return CL_SUCCESS;
    }
    struct waits w;
    cl_int status = hold_pass(&o, &w, NULL, 0);
    status = status ? status : below(queue)->clEnqueueWaitForEvents(queue, count, w.events);
    waits_free(&w);
    return status;
}

void enqueue_intercept(cl_icd_dispatch *table) {
    table->clEnqueueNDRangeKernel = launch;
    table->clEnqueueTask = task;
    table->clEnqueueMarkerWithWaitList = marker;
    table->clEnqueueBarrierWithWaitList = barrier;
    table->clEnqueueMarker = old_marker;
    table->clEnqueueBarrier = old_barrier;
    table->clEnqueueWaitForEvents = old_wait;
}
