// Open addressing with linear probing. Removal moves later keys back, so that a million short-lived events leave no trace.
#include "table.h"

#include "bytes.h"

#include <stdlib.h>

static size_t home(const struct table *t, const void *key) { return (size_t)((uintptr_t)key * 0x9e3779b97f4a7c15U >> 32) & (t->room - 1); }

// place returns the slot that has a key, or else the empty one that would take it.
static size_t place(const struct table *t, const void *key) {
    size_t i = home(t, key);
    while (t->slots[i].key && t->slots[i].key != key) {
        i = (i + 1) & (t->room - 1);
    }
    return i;
}

void *table_get(const struct table *t, const void *key) { return t->count ? t->slots[place(t, key)].value : NULL; }

static void grow(struct table *t) {
    struct table old = *t;
    t->room = old.room ? 2 * old.room : 64;
    t->slots = allocate(t->room * sizeof *t->slots);
    for (size_t i = 0; i < old.room; i++) {
        if (old.slots[i].key) {
            t->slots[place(t, old.slots[i].key)] = old.slots[i];
        }
    }
    free(old.slots);
}

void table_put(struct table *t, const void *key, void *value) {
    if (2 * t->count >= t->room) {
        grow(t);
    }
    struct slot *slot = &t->slots[place(t, key)];
    t->count += !slot->key;
    *slot = (struct slot){key, value};
}

void table_remove(struct table *t, const void *key) {
    if (!table_get(t, key)) {
        return;
    }
    size_t mask = t->room - 1, gap = place(t, key);
    for (size_t i = (gap + 1) & mask; t->slots[i].key; i = (i + 1) & mask) {
        if (((i - home(t, t->slots[i].key)) & mask) >= ((i - gap) & mask)) {
            t->slots[gap] = t->slots[i];
            gap = i;
        }
    }
    t->slots[gap] = (struct slot){0};
    t->count--;
}
