#include "plan.h"

#include "debt.h"
#include "event.h"
#include "exchange.h"
#include "mark.h"
#include "place.h"

#include <stdlib.h>
#include <string.h>

// The kinds have the numbers that plan.go gives them.
enum step_kind { STEP_GIVEN, STEP_KERNEL, STEP_COPY, STEP_FILL, STEP_KINDS };
enum operand_kind { OPERAND_ROOT, OPERAND_POOL, OPERAND_CONSTANT, OPERAND_VALUE, OPERAND_SIZE, OPERAND_KINDS };

// An operand is byte `at` of the root or the pool with a number, or `size` bytes from `at` in the plan's constants or the
// window's values, or a size with no value.
struct operand {
    enum operand_kind kind;
    size_t number, at, size;
};

// A guard holds if two operands have the same bytes.
struct guard {
    struct operand first, second;
};

struct step {
    enum step_kind kind;
    size_t command, size;
    cl_kernel kernel;
    struct range range;
    size_t first_operand, operands;
};

struct plan {
    bool gains;
    struct bytes constants, guards, roles, owed, pools, steps, operands;
};

struct reading {
    struct reader *r;
    struct plan *p;
    const struct plan_bounds *bounds;
    struct bytes programs;
};

static struct operand read_operand(struct reading *in) {
    struct operand o = {.kind = (enum operand_kind)get_below(in->r, OPERAND_KINDS)};
    if (o.kind == OPERAND_ROOT || o.kind == OPERAND_POOL) {
        o.number = get_below(in->r, o.kind == OPERAND_ROOT ? in->bounds->roots : COUNT(uint64_t, in->p->pools));
        o.at = get_number(in->r);
        o.size = sizeof(cl_mem);
    } else if (o.kind == OPERAND_CONSTANT) {
        struct string constant = get_string(in->r);
        o.at = in->p->constants.size;
        o.size = constant.size;
        bytes_pad(&in->p->constants, constant.data, constant.size);
    } else if (o.kind == OPERAND_VALUE) {
        o.at = get_below(in->r, in->bounds->value_bytes);
        o.size = get_below(in->r, in->bounds->value_bytes - o.at + 1);
    } else {
        o.size = get_number(in->r);
    }
    return o;
}

static bool has_bytes(const struct operand *o) { return (o->kind == OPERAND_CONSTANT || o->kind == OPERAND_VALUE) && o->size > 0; }

static void read_guard(struct reading *in) {
    struct guard g;
    g.first = read_operand(in);
    g.second = read_operand(in);
    in->r->bad |= !has_bytes(&g.first) || !has_bytes(&g.second) || g.first.size != g.second.size;
    bytes_append(&in->p->guards, &g, sizeof g);
}

static void read_kernel(struct reading *in, struct step *s) {
    size_t number = get_below(in->r, COUNT(cl_program, in->programs));
    const char *name = get_text(in->r);
    cl_program program = in->r->bad || !in->programs.data ? NULL : ITEMS(cl_program, in->programs)[number];
    s->kernel = program ? below(program)->clCreateKernel(program, name, NULL) : NULL;
    in->p->gains &= s->kernel != NULL;
    s->range.dims = (cl_uint)get_below(in->r, 4);
    for (cl_uint d = 0; d < s->range.dims; d++) {
        s->range.global[d] = get_number(in->r);
        s->range.local[d] = get_number(in->r);
        s->range.offset[d] = get_number(in->r);
    }
}

static void read_step(struct reading *in) {
    struct step s = {.kind = (enum step_kind)get_below(in->r, STEP_KINDS), .first_operand = COUNT(struct operand, in->p->operands)};
    if (s.kind == STEP_GIVEN) {
        s.command = get_below(in->r, in->bounds->commands);
    } else if (s.kind == STEP_KERNEL) {
        read_kernel(in, &s);
    } else {
        s.size = get_number(in->r);
    }
    s.operands = get_count(in->r);
    in->r->bad |= s.kind >= STEP_COPY && s.operands != 2;
    for (size_t i = 0; i < s.operands; i++) {
        struct operand o = read_operand(in);
        bytes_append(&in->p->operands, &o, sizeof o);
    }
    bytes_append(&in->p->steps, &s, sizeof s);
}

static void read_work(struct reading *in, cl_context context, cl_device_id device) {
    for (size_t left = get_count(in->r); left > 0; left--) {
        *(size_t *)bytes_extend(&in->p->owed, sizeof(size_t)) = get_below(in->r, in->bounds->commands);
    }
    for (size_t left = get_count(in->r); left > 0; left--) {
        put_number(&in->p->pools, get_number(in->r));
    }
    for (size_t left = get_count(in->r); left > 0; left--) {
        *(cl_program *)bytes_extend(&in->programs, sizeof(cl_program)) = get_program(in->r, context, 1, &device);
    }
    for (size_t left = get_count(in->r); left > 0; left--) {
        read_step(in);
    }
    for (size_t i = 0; i < COUNT(cl_program, in->programs); i++) {
        if (ITEMS(cl_program, in->programs)[i]) {
            below(context)->clReleaseProgram(ITEMS(cl_program, in->programs)[i]); // its kernels keep it
        }
    }
    bytes_free(&in->programs);
    if (!in->p->gains) {
        tally_note("plan-failed", "the driver did not build a fused kernel in the program's process: its window runs unfused");
    }
}

struct plan *plan_read(struct reader *reply, cl_context context, cl_device_id device, const struct plan_bounds *bounds) {
    struct plan *p = allocate(sizeof *p);
    struct reading in = {.r = reply, .p = p, .bounds = bounds};
    for (size_t left = get_count(reply); left > 0; left--) {
        read_guard(&in);
    }
    struct string roles = get_string(reply);
    bytes_append(&p->roles, roles.data, roles.size);
    p->gains = get_number(reply);
    if (p->gains) {
        read_work(&in, context, device);
    }
    if (reply->bad || roles.size != bounds->roots) {
        tally_note("plan-failed", "the compiler's plan makes no sense to the layer: its window runs unfused");
        plan_free(p);
        return NULL;
    }
    return p;
}

void plan_free(struct plan *p) {
    for (size_t i = 0; i < COUNT(struct step, p->steps); i++) {
        cl_kernel kernel = ITEMS(struct step, p->steps)[i].kernel;
        if (kernel) {
            below(kernel)->clReleaseKernel(kernel);
        }
    }
    struct bytes *parts[] = {&p->constants, &p->guards, &p->roles, &p->owed, &p->pools, &p->steps, &p->operands};
    for (size_t i = 0; i < sizeof parts / sizeof(struct bytes *); i++) {
        bytes_free(parts[i]);
    }
    free(p);
}

static const void *bytes_of(const struct plan *p, const struct window *w, const struct operand *o) {
    return (o->kind == OPERAND_CONSTANT ? p->constants.data : w->values.data) + o->at;
}

bool plan_admits(const struct plan *p, const struct window *w) {
    for (size_t i = 0; i < COUNT(struct guard, p->guards); i++) {
        const struct guard *g = &ITEMS(struct guard, p->guards)[i];
        if (memcmp(bytes_of(p, w, &g->first), bytes_of(p, w, &g->second), g->first.size) != 0) {
            return false;
        }
    }
    return true;
}

bool plan_gains(const struct plan *p) { return p->gains; }

bool plan_writes(const struct plan *p, size_t root) { return (unsigned char)p->roles.data[root] & ROLE_WRITTEN; }

// reserve gives a queue the pools of a plan. A driver may allocate only on first use, which must not be halfway through.
static cl_int reserve(const struct plan *p, struct queue *q) {
    const cl_icd_dispatch *driver = below(q->handle);
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; status == CL_SUCCESS && i < COUNT(uint64_t, p->pools); i++) {
        if (i == COUNT(struct pool, q->pools)) {
            bytes_append(&q->pools, &(struct pool){0}, sizeof(struct pool));
        }
        struct pool *pool = &ITEMS(struct pool, q->pools)[i];
        size_t size = ITEMS(uint64_t, p->pools)[i];
        if (pool->size >= size) {
            continue;
        }
        if (pool->handle) {
            driver->clReleaseMemObject(pool->handle);
        }
        *pool = (struct pool){driver->clCreateBuffer(q->context, CL_MEM_READ_WRITE, size, NULL, &status), size};
        status = status ? status : driver->clEnqueueFillBuffer(q->handle, pool->handle, "", 1, 0, 1, 0, NULL, NULL);
    }
    if (status != CL_SUCCESS) {
        queue_free_pools(q);
    }
    return status;
}

static struct place place_of(const struct queue *q, const struct operand *o) {
    if (o->kind == OPERAND_ROOT) {
        return place_in(window_root(&q->window, o->number), o->at);
    }
    return (struct place){.handle = o->kind == OPERAND_POOL ? ITEMS(struct pool, q->pools)[o->number].handle : NULL, .at = o->at};
}

static const struct operand *operand_of(const struct plan *p, const struct step *s, size_t i) {
    return &ITEMS(struct operand, p->operands)[s->first_operand + i];
}

// bind sets the arguments of all the plan's own kernels, so that a refusal comes before anything has run.
static cl_int bind(const struct plan *p, const struct queue *q) {
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < COUNT(struct step, p->steps); i++) {
        const struct step *s = &ITEMS(struct step, p->steps)[i];
        for (size_t j = 0; status == CL_SUCCESS && s->kernel && j < s->operands; j++) {
            const struct operand *o = operand_of(p, s, j);
            status = o->kind <= OPERAND_POOL ? place_set(s->kernel, (cl_uint)j, place_of(q, o))
                                             : below(s->kernel)->clSetKernelArg(s->kernel, (cl_uint)j, o->size, has_bytes(o) ? bytes_of(p, &q->window, o) : NULL);
        }
    }
    return status;
}

// await orders a plan after all that any of the window's commands had to wait for outside it.
static cl_int await(const struct queue *q) {
    const cl_icd_dispatch *driver = below(q->handle);
    struct bytes outside = {0};
    for (size_t i = 0; i < COUNT(cl_event, q->window.waits); i++) {
        cl_event handle = ITEMS(cl_event, q->window.waits)[i];
        if (!event_holder(handle)) {
            *(cl_event *)bytes_extend(&outside, sizeof(cl_event)) = event_real(handle);
        }
    }
    cl_int status = CL_SUCCESS;
    if (outside.size > 0) {
        status = driver->clEnqueueBarrierWithWaitList(q->handle, (cl_uint)COUNT(cl_event, outside), ITEMS(cl_event, outside), NULL);
    }
    bytes_free(&outside);
    return status;
}

// in_turn makes an out-of-order queue run the next command after all before it.
static cl_int in_turn(const struct queue *q) {
    return q->out_of_order ? below(q->handle)->clEnqueueBarrierWithWaitList(q->handle, 0, NULL, NULL) : CL_SUCCESS;
}

static cl_int enqueue(const struct plan *p, const struct step *s, const struct queue *q, cl_event *event) {
    if (s->kind == STEP_GIVEN) {
        return window_enqueue(&q->window, window_command(&q->window, s->command), q->handle, &(struct bytes){0}, event);
    }
    if (s->kind == STEP_KERNEL) {
        return range_enqueue(&s->range, q->handle, s->kernel, 0, NULL, event);
    }
    const struct operand *to = operand_of(p, s, 0), *from = operand_of(p, s, 1);
    if (s->kind == STEP_COPY) {
        return place_copy(q->handle, place_of(q, to), place_of(q, from), s->size, 0, NULL, event);
    }
    return place_fill(q->handle, place_of(q, to), bytes_of(p, &q->window, from), from->size, s->size, 0, NULL, event);
}

static bool any_event_wanted(const struct window *w) {
    for (size_t i = 0; i < window_length(w); i++) {
        if (window_command(w, i)->event && event_wanted(window_command(w, i)->event)) {
            return true;
        }
    }
    return false;
}

// enqueue_all returns how many steps the driver took. If that is all, the outcome has the events that are wanted.
static size_t enqueue_all(const struct plan *p, const struct queue *q, struct outcome *o) {
    const size_t steps = COUNT(struct step, p->steps);
    const bool wanted = any_event_wanted(&q->window);
    size_t sent = 0;
    o->failure = in_turn(q);
    while (!o->failure && sent < steps) {
        cl_event *event = !wanted ? NULL : sent + 1 == steps ? &o->last : sent == 0 && q->profiled ? &o->first : NULL;
        o->failure = enqueue(p, &ITEMS(struct step, p->steps)[sent], q, event);
        if (!o->failure) {
            sent++;
            o->failure = in_turn(q);
        }
    }
    if (!o->failure && wanted && steps == 0) {
        o->failure = below(q->handle)->clEnqueueMarkerWithWaitList(q->handle, 0, NULL, &o->last);
    }
    return sent;
}

static void tell_events(const struct window *w, struct outcome made) {
    struct outcome told = {.count = window_length(w), .failure = made.failure};
    if (!made.failure) {
        told.first = made.first ? made.first : made.last;
        told.last = made.last;
    }
    for (; told.place < told.count; told.place++) {
        if (window_command(w, told.place)->event) {
            event_sent(window_command(w, told.place)->event, told);
        }
    }
    if (made.first) {
        below(made.first)->clReleaseEvent(made.first);
    }
    if (made.last) {
        below(made.last)->clReleaseEvent(made.last);
    }
}

bool plan_run(struct plan *p, struct queue *q) {
    struct outcome o = {.failure = reserve(p, q)};
    o.failure = o.failure ? o.failure : bind(p, q);
    o.failure = o.failure ? o.failure : await(q);
    size_t sent = o.failure ? 0 : enqueue_all(p, q, &o);
    tally_add(TALLY_LAUNCHES, sent);
    p->gains = !o.failure;
    if (o.failure && sent == 0) {
        tally_note("plan-failed", "the driver refused a fused kernel or its scratch memory, with error %d: its window runs unfused", o.failure);
        return false;
    }
    if (o.failure) {
        queue_fail(q, o.failure, "a step of a fused window");
    } else if (p->owed.size > 0) {
        debt_open(q, (const unsigned char *)p->roles.data, ITEMS(size_t, p->owed), COUNT(size_t, p->owed));
    }
    for (size_t i = 0; i < window_roots(&q->window); i++) {
        if (plan_writes(p, i) && mark_holds(q, window_root(&q->window, i))) {
            mark_lose(window_root(&q->window, i));
        }
    }
    q->ran_a_plan = true;
    tell_events(&q->window, o);
    window_clear(&q->window);
    return true;
}
