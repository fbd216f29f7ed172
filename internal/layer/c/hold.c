#include "hold.h"

#include "lock.h"
#include "memory.h"
#include "pointer.h"
#include "process.h"
#include "settings.h"

#include <string.h>

static bool usable(const struct memory *m, const struct queue *q) { return m->plain && m->context == q->context; }

const struct argument *hold_memory(struct window *into, const struct queue *q, struct place place) {
    struct memory *m = place_hold(&place);
    if (!m) {
        return NULL;
    }
    struct argument *a = bytes_extend(&into->arguments, sizeof *a);
    *a = (struct argument){.kind = ARGUMENT_MEMORY, .at = place.at, .memory = m};
    return usable(m, q) ? a : NULL;
}

void hold_value(struct window *into, const void *value, size_t size) {
    const struct argument a = {.kind = value ? ARGUMENT_VALUE : ARGUMENT_SIZE, .size = size, .at = into->values.size};
    bytes_append(&into->arguments, &a, sizeof a);
    bytes_pad(&into->values, value, value ? size : 0);
}

bool hold_captures(struct window *into, const struct queue *q) {
    bool all = true;
    for (size_t i = 0, own = pointers_exist() ? COUNT(struct argument, into->arguments) : 0; i < own; i++) {
        const struct argument a = ITEMS(struct argument, into->arguments)[i];
        for (size_t at = 0; a.kind == ARGUMENT_VALUE && at + sizeof(void *) <= a.size; at += sizeof(void *)) {
            struct place place = {0};
            memcpy((void *)&place.address, into->values.data + a.at + at, sizeof(void *));
            struct memory *m = place_hold(&place);
            if (m) {
                bytes_append(&into->arguments, &(struct argument){ARGUMENT_CAPTURE, at, place.at, m, i}, sizeof a);
                all &= usable(m, q);
            }
        }
    }
    return all;
}

cl_int hold_pass(const struct offer *o, struct waits *w, const struct use *uses, size_t count) {
    return pass_begin(&(struct passage){.queue = o->queue, .why = o->ending, .uses = uses, .use_count = count}, w, o->count, o->events);
}

static struct memory *root_at(const struct window *w, size_t argument) {
    const struct memory *m = ITEMS(struct argument, w->arguments)[argument].memory;
    return m ? m->root : NULL;
}

// aliases reports whether a window has another buffer over the same memory of the host as one of a command's.
static bool aliases(const struct window *command, const struct window *w) {
    for (size_t i = 0; i < COUNT(struct argument, command->arguments); i++) {
        const struct memory *a = root_at(command, i);
        for (size_t j = 0; a && a->host && j < (w == command ? i : window_roots(w)); j++) {
            const struct memory *b = w == command ? root_at(w, j) : window_root(w, j);
            if (b && b != a && b->host && a->host < b->host + b->size && b->host < a->host + a->size) {
                return true;
            }
        }
    }
    return false;
}

// take_wait sends the command of an event if another queue holds it, and reports whether the event is valid. It adds the
// event to a list, unless the queue's own order makes that needless.
static bool take_wait(struct queue *q, cl_event handle, struct bytes *list) {
    struct queue *holder = handle ? event_holder(handle) : NULL;
    bool own = holder == q;
    if (holder && !own) {
        queue_send(holder, TALLY_OTHER_QUEUE);
    }
    if (!own) {
        const cl_icd_dispatch *driver = below(q->handle);
        cl_event real = handle ? event_real(handle) : NULL;
        cl_context context = NULL;
        cl_command_queue queue = NULL;
        cl_int status = -1;
        if (!real || driver->clGetEventInfo(real, CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL) || context != q->context ||
            driver->clGetEventInfo(real, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) || status < 0) {
            return false;
        }
        driver->clGetEventInfo(real, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
        own = queue == q->handle;
    }
    if (!own || q->out_of_order) {
        bytes_append(list, &handle, sizeof(cl_event));
    }
    return true;
}

// is_full cuts a long loop where it starts over, so that its windows repeat. It also bounds the memory that waits to be
// allocated all at once.
static bool is_full(const struct queue *q, const struct command *next) {
    const struct window *w = &q->window;
    size_t length = window_length(w);
    if (q->replay) {
        return length >= REPLAY_COMMANDS;
    }
    return length >= WINDOW_COMMANDS || (length >= WINDOW_COMMANDS / 2 && next->code == window_command(w, 0)->code) ||
           w->fresh_bytes > q->memory_bytes / 4;
}

// make_way ends the windows that a command cannot join or overtake.
static void make_way(struct queue *q, const struct window *draft, const struct command *c) {
    if (is_full(q, c) || aliases(draft, &q->window)) {
        queue_send(q, TALLY_INTERRUPTED);
    }
    for (size_t i = 0; i < c->arguments; i++) {
        const struct memory *root = root_at(draft, i);
        if (root && root->holder && root->holder != q) {
            queue_send(root->holder, TALLY_OTHER_QUEUE);
        }
    }
}

static bool append(struct queue *q, const struct window *draft, const struct offer *o) {
    struct window *w = &q->window;
    struct stand_in *event = o->event ? event_new(q, o->type, o->event) : NULL;
    if (o->event && !event) {
        return false;
    }
    struct command *c = window_add(w, draft, &o->command);
    c->event = event;
    c->waits = COUNT(cl_event, draft->waits);
    bytes_append(&w->waits, draft->waits.data, draft->waits.size);
    for (size_t i = 0; i < c->waits; i++) {
        event_hold(ITEMS(cl_event, draft->waits)[i]);
    }
    for (size_t i = 0; i < c->arguments; i++) {
        struct memory *root = root_at(draft, i);
        if (root && !root->holder) {
            root->holder = q;
            root->number = window_roots(w);
            bytes_append(&w->roots, &root, sizeof(struct memory *));
            w->fresh_bytes += memory_used(root) ? 0 : root->size;
        }
    }
    q->grew = true;
    tally_add(TALLY_COMMANDS, c->kind < COMMAND_MARKER && !queue_rehearses(q));
    return true;
}

// take returns why a command was not held, or TALLY_NONE.
static enum tally take(struct queue *q, struct window *draft, struct offer *o) {
    enum tally why = o->describe ? o->describe(o, q, draft) : TALLY_NONE;
    o->command.arguments = COUNT(struct argument, draft->arguments);
    if (why != TALLY_NONE) {
        return why;
    }
    if (aliases(draft, draft) || (o->count == 0) != (o->events == NULL) || !process_wake()) {
        return TALLY_UNUSUAL;
    }
    make_way(q, draft, &o->command);
    for (cl_uint i = 0; i < o->count; i++) {
        if (!take_wait(q, o->events[i], &draft->waits)) {
            return TALLY_UNUSUAL;
        }
    }
    bool needless = o->command.kind >= COMMAND_MARKER && window_length(&q->window) == 0;
    return !needless && append(q, draft, o) ? TALLY_NONE : TALLY_UNUSUAL;
}

bool hold(struct offer *o) {
    static struct window draft;
    order_lock();
    struct queue *q = queue_use(o->queue);
    o->ending = TALLY_INTERRUPTED;
    o->why = queue_refusal(q);
    if (o->why == TALLY_NONE && queue_skips(q, o->command.code)) {
        o->why = TALLY_SKIPPED;
        o->ending = TALLY_NONE;
    } else if (o->why == TALLY_NONE) {
        o->why = take(q, &draft, o);
        for (size_t i = 0; i < COUNT(struct argument, draft.arguments); i++) {
            if (root_at(&draft, i)) {
                memory_drop(ITEMS(struct argument, draft.arguments)[i].memory);
            }
        }
        draft.arguments.size = draft.values.size = draft.waits.size = 0;
    }
    order_unlock();
    return o->why == TALLY_NONE;
}
