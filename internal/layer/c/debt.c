#include "debt.h"

#include "lock.h"
#include "memory.h"
#include "queue.h"
#include "settings.h"

#include <string.h>

// The commands of a debt hold its ghosts and its sources.
struct debt {
    struct window commands;
    struct bytes ghosts, sources;
};

static size_t debts(const struct queue *q) { return order_nested() ? 0 : COUNT(struct debt, q->debts); }

static struct debt *debt_at(const struct queue *q, size_t i) { return &ITEMS(struct debt, q->debts)[i]; }

static bool listed(const struct bytes *roots, const struct memory *root) {
    for (size_t i = 0; i < COUNT(struct memory *, *roots); i++) {
        if (ITEMS(struct memory *, *roots)[i] == root) {
            return true;
        }
    }
    return false;
}

// is_void is false for a ghost that is dead, but that a held command still names.
static bool is_void(const struct debt *d) {
    for (size_t i = 0; i < COUNT(struct memory *, d->ghosts); i++) {
        const struct memory *ghost = ITEMS(struct memory *, d->ghosts)[i];
        if (ghost->holder || !memory_dead(ghost)) {
            return false;
        }
    }
    return true;
}

static void settle(struct queue *q, size_t number) {
    struct debt d = *debt_at(q, number);
    memmove(debt_at(q, number), debt_at(q, number + 1), (debts(q) - number - 1) * sizeof d);
    q->debts.size -= sizeof d;
    if (is_void(&d)) {
        window_clear(&d.commands);
    } else {
        for (size_t i = 0; i < COUNT(struct memory *, d.ghosts); i++) {
            memory_use(ITEMS(struct memory *, d.ghosts)[i]);
        }
        window_send(&d.commands, q);
        q->overtaken = true;
    }
    window_free(&d.commands);
    bytes_free(&d.ghosts);
    bytes_free(&d.sources);
}

void debt_open(struct queue *q, const unsigned char *roles, const size_t *commands, size_t count) {
    const struct window *w = &q->window;
    debts_cancel(q);
    if (debts(q) == DEBTS_PER_QUEUE) {
        settle(q, 0);
    }
    struct debt d = {0};
    for (size_t i = 0; i < count; i++) {
        window_add(&d.commands, w, window_command(w, commands[i]));
    }
    for (size_t i = 0; i < window_roots(w); i++) {
        struct memory *root = window_root(w, i);
        if (roles[i] & (ROLE_GHOST | ROLE_SOURCE)) {
            bytes_append(roles[i] & ROLE_GHOST ? &d.ghosts : &d.sources, &root, sizeof(struct memory *));
        }
    }
    bytes_append(&q->debts, &d, sizeof d);
}

void debts_guard(struct queue *q, const struct memory *root, bool writes) {
    for (size_t i = debts(q); i-- > 0;) {
        if (listed(&debt_at(q, i)->ghosts, root) || (writes && listed(&debt_at(q, i)->sources, root))) {
            settle(q, i);
        }
    }
}

void debts_pay(struct queue *q) {
    while (debts(q) > 0) {
        settle(q, 0);
    }
}

void debts_cancel(struct queue *q) {
    for (size_t i = debts(q); i-- > 0;) {
        if (is_void(debt_at(q, i))) {
            settle(q, i);
        }
    }
}
