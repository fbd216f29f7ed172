#include "shape.h"

#include "compiler.h"
#include "exchange.h"
#include "mark.h"
#include "place.h"
#include "plan.h"
#include "program.h"
#include "settings.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

// What the key says of a root. window.go has the same.
enum { ROOT_DEAD = 1, ROOT_FRESH = 2, ROOT_SHARED = 4, ROOT_CONCURRENT = 8, ROOT_MARKED = 16, ROOT_SVM = 32, ROOT_USM = 64 };
// What a question asks for, beside a plan if that is worth making.
enum { WISH_NOW = 1, WISH_RECORD = 2 };
// The compiler hears of each of the first windows that have no plan, and then of ever fewer.
enum { EAGER_QUESTIONS = 16 };

struct shape {
    cl_context context;
    cl_device_id device;
    struct bytes key;
    uint64_t hash, last_use;
    struct plan *plans[PLANS_PER_SHAPE];
    size_t plan_count, roots, commands, value_bytes;
    size_t misses, questions;
    bool asking, hopeless, dropped;
};

static struct table shapes;

static const void *slot_of(uint64_t hash) { return (const void *)(uintptr_t)(hash | 1); } // NOLINT(performance-no-int-to-ptr): never followed

static void put_command(struct bytes *key, const struct window *w, const struct command *c) {
    put_number(key, c->kind);
    put_number(key, c->code ? c->code->serial : c->size);
    put_number(key, c->range.dims);
    for (cl_uint d = 0; d < c->range.dims; d++) {
        put_number(key, c->range.global[d]);
        put_number(key, c->range.local[d]);
        put_number(key, c->range.offset[d]);
    }
    put_number(key, c->arguments);
    for (size_t i = 0; i < c->arguments; i++) {
        const struct argument *a = window_argument(w, c, i);
        put_number(key, a->kind);
        if (a->kind == ARGUMENT_CAPTURE) {
            put_number(key, a->parameter);
        }
        if (a->kind != ARGUMENT_MEMORY) {
            put_number(key, a->size);
        }
        if (a->memory) {
            put_number(key, a->memory->root->number);
            put_number(key, a->memory->origin + a->at);
        }
    }
}

static unsigned flags_of(const struct queue *q, const struct memory *root) {
    bool dead = memory_dead(root), fresh = !q->replay && !memory_used(root), concurrent = !dead && (q->accompanied || root->host_may_write);
    return (dead ? ROOT_DEAD : 0) | (fresh ? ROOT_FRESH : 0) | (memory_shared(root) ? ROOT_SHARED : 0) | (concurrent ? ROOT_CONCURRENT : 0) |
           (mark_holds(q, root) ? ROOT_MARKED : 0) | (root->handle ? 0 : root->usm ? ROOT_USM : ROOT_SVM);
}

static void put_key(struct bytes *key, const struct queue *q) {
    const struct window *w = &q->window;
    put_number(key, q->replay && q->replay->updatable);
    put_number(key, window_roots(w));
    for (size_t i = 0; i < window_roots(w); i++) {
        put_number(key, window_root(w, i)->size);
        put_number(key, flags_of(q, window_root(w, i)));
    }
    put_number(key, window_length(w));
    for (size_t i = 0; i < window_length(w); i++) {
        put_command(key, w, window_command(w, i));
    }
}

static uint64_t hash_of(const struct queue *q, const struct bytes *key) {
    uint64_t hash = (uintptr_t)q->context ^ (uintptr_t)q->device << 1U;
    for (size_t i = 0; i < COUNT(uint64_t, *key); i++) {
        hash = (hash ^ ITEMS(uint64_t, *key)[i]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29U;
    }
    return hash | 2U; // 0 is for no shape
}

static void destroy(struct shape *s) {
    for (size_t i = 0; i < s->plan_count; i++) {
        plan_free(s->plans[i]);
    }
    bytes_free(&s->key);
    free(s);
}

static void drop(struct shape *s) {
    table_remove(&shapes, slot_of(s->hash));
    s->dropped = true;
    if (!s->asking) {
        destroy(s);
    }
}

// least_needed returns the shape that has gone unused for longest. One with plans counts as much younger.
static struct shape *least_needed(uint64_t now) {
    struct shape *found = NULL;
    uint64_t oldest = 0;
    for (size_t i = 0; i < shapes.room; i++) {
        struct shape *s = shapes.slots[i].value;
        uint64_t age = s ? (now - s->last_use) * (s->plan_count > 0 ? 1 : KEPT_SHAPES) : 0;
        if (s && age >= oldest) {
            found = s;
            oldest = age;
        }
    }
    return found;
}

static struct shape *shape_of(const struct queue *q) {
    static struct bytes key;
    static uint64_t now;
    key.size = 0;
    put_key(&key, q);
    uint64_t hash = hash_of(q, &key);
    struct shape *s = table_get(&shapes, slot_of(hash));
    if (!s || s->context != q->context || s->device != q->device || s->key.size != key.size || memcmp(s->key.data, key.data, key.size) != 0) {
        if (s || shapes.count == KEPT_SHAPES) {
            drop(s ? s : least_needed(now));
        }
        s = allocate(sizeof *s);
        *s = (struct shape){.context = q->context, .device = q->device, .hash = hash, .roots = window_roots(&q->window),
                            .commands = window_length(&q->window)};
        bytes_append(&s->key, key.data, key.size);
        table_put(&shapes, slot_of(hash), s);
    }
    s->last_use = ++now;
    return s;
}

void shapes_forget(cl_context context) {
    for (size_t i = 0; i < shapes.room;) {
        struct shape *s = shapes.slots[i].value;
        if (s && s->context == context) {
            drop(s);
            i = 0; // the others may have moved
        } else {
            i++;
        }
    }
}

void shapes_abandon(void) { shapes = (struct table){0}; }

static void take_answer(void *subject, struct reader *reply) {
    struct shape *s = subject;
    s->asking = false;
    if (s->dropped) {
        destroy(s);
        return;
    }
    if (!reply) {
        s->hopeless = true;
        return;
    }
    get_notes(reply);
    if (get_number(reply)) {
        struct plan *p = plan_read(reply, s->context, s->device, &(struct plan_bounds){s->roots, s->commands, s->value_bytes});
        s->hopeless = !p;
        if (p) {
            s->plans[s->plan_count++] = p;
        }
    }
}

// put_codes lists the kernels of a window, each after its program if that has not yet been.
static void put_codes(struct bytes *b, const struct window *w) {
    struct table seen = {0};
    for (size_t i = 0; i < window_length(w); i++) {
        struct code *c = window_command(w, i)->code;
        if (!c || table_get(&seen, c)) {
            continue;
        }
        const struct code *first = table_get(&seen, c->program);
        put_number(b, c->serial);
        put_text(b, c->name);
        put_number(b, first ? first->serial : 0);
        if (!first) {
            put_string(b, c->program->recipe.data, c->program->recipe.size);
            table_put(&seen, c->program, c);
        }
        table_put(&seen, c, c);
    }
    put_number(b, 0);
    free(seen.slots);
}

// put_contents adds what the roots hold before the window runs. Its waits are for commands that need nothing more of the program.
static void put_contents(struct bytes *b, struct queue *q) {
    const struct window *w = &q->window;
    size_t room = RECORDED_BYTES;
    below(q->handle)->clFinish(q->handle);
    for (size_t i = 0; i < window_roots(w); i++) {
        const struct memory *root = window_root(w, i);
        size_t size = memory_used(root) && root->size <= room ? root->size : 0;
        void *data = allocate(size + 1);
        if (size > 0 && place_read(q->handle, data, place_in(root, 0), size) != CL_SUCCESS) {
            size = 0;
        }
        put_string(b, data, size);
        room -= size;
        free(data);
    }
}

static void ask(struct shape *s, struct queue *q) {
    const struct window *w = &q->window;
    bool record = *settings.record && s->questions == 0, now = settings.sync || queue_rehearses(q);
    struct bytes question = {0};
    put_setting(&question, q->device);
    put_number(&question, (now ? WISH_NOW : 0) | (record ? WISH_RECORD : 0));
    put_codes(&question, w);
    bytes_append(&question, s->key.data, s->key.size);
    put_string(&question, w->values.data, w->values.size);
    if (record) {
        put_text(&question, settings.record);
        put_contents(&question, q);
    }
    s->value_bytes = w->values.size;
    s->questions++;
    s->asking = true;
    compiler_ask(ASK_PLAN, &question, take_answer, s, now || record);
    bytes_free(&question);
}

static struct plan *plan_for(const struct shape *s, const struct window *w) {
    for (size_t i = s->plan_count; i-- > 0;) {
        if (plan_admits(s->plans[i], w)) {
            return s->plans[i];
        }
    }
    return NULL;
}

struct verdict shape_judge(struct queue *q) {
    struct window *w = &q->window;
    compiler_poll();
    struct shape *s = shape_of(q);
    // The forecast for each root is one more value, which plans may rest on.
    bool alone = queue_alone(q);
    for (size_t i = 0; i < s->roots; i++) {
        put_number(&w->values, alone && memory_doomed(s->hash + i));
    }
    struct plan *p = plan_for(s, w);
    bool open = !s->hopeless && s->plan_count < PLANS_PER_SHAPE;
    s->misses += !p;
    if (!p && open && !s->asking && !compiler_busy() && (s->questions < EAGER_QUESTIONS || s->misses > s->questions * s->questions)) {
        ask(s, q);
        p = plan_for(s, w);
    }
    enum tally result = TALLY_NO_GAIN;
    if (p && plan_gains(p)) {
        result = TALLY_FUSED;
    } else if (!p && open) {
        result = s->asking && s->misses > 1 ? TALLY_COMPILING : TALLY_NEW;
    }
    return (struct verdict){result, p, s->hash};
}
