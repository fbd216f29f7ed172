#include "mark.h"

#include "lock.h"
#include "place.h"
#include "settings.h"

#include <stdio.h>

// What fusec.h asks for.
enum { OF_BUFFER = 1, FOR_ONE_GRAPH = 2, END_GRAPH = 4 };

static _Thread_local uint64_t own_scope;
static size_t made;
static uint64_t era = 1; // ends with each command that may write anywhere

uint64_t mark_scope(void) { return own_scope; }

size_t marks_made(void) { return made; }

bool mark_has(const struct memory *root, uint64_t scope) {
    for (size_t i = COUNT(uint64_t, root->marks); i-- > 0;) {
        if (ITEMS(uint64_t, root->marks)[i] == scope) {
            return true;
        }
    }
    return false;
}

bool mark_holds(const struct queue *q, const struct memory *root) {
    for (size_t i = 0; q->replay && i < COUNT(struct claim, *q->replay->claims); i++) {
        const struct claim *c = &ITEMS(struct claim, *q->replay->claims)[i];
        if (c->serial == root->serial) {
            return c->first + q->window.launches >= q->replay->next && c->last < q->replay->next;
        }
    }
    return false;
}

void mark_lose(struct memory *root) { root->lost_in = era; }

void mark_written(struct memory *root) {
    if (root) {
        root->lost_in = 0;
    } else {
        era++;
    }
}

bool mark_lost(const struct memory *root) { return root->lost_in == era; }

bool mark_readable(const struct memory *root) {
    if (!mark_lost(root)) {
        return true;
    }
    char message[256];
    (void)snprintf(message, sizeof message, "the program reads %s of %zu bytes that it has marked as internal, so its contents are not defined after a run",
                   root->handle ? "a buffer" : "an allocation", root->size);
    (void)fprintf(stderr, "fusec: %s\n", message);
    tally_note("read-internal", "%s", message);
    return false;
}

static void mark(struct place place, bool for_one_graph) {
    struct memory *m = place_hold(&place);
    if (m && m->root == m && m->size > 0 && place.at == 0) {
        made++;
        own_scope = own_scope == 0 && for_one_graph ? made : own_scope;
        if (!mark_has(m, for_one_graph ? own_scope : 0)) {
            put_number(&m->marks, for_one_graph ? own_scope : 0);
        }
    } else {
        tally_note("bad-mark", "a mark is ignored: it is not of the start of a USM or SVM allocation, nor of a whole buffer");
    }
    if (m) {
        memory_drop(m);
    }
}

EXPORT void fusec_mark(int what, const void *subject) {
    if (what == END_GRAPH) {
        own_scope = 0;
    } else if (what < END_GRAPH && settings.mode && !settings.off) {
        order_lock();
        mark(what & OF_BUFFER ? (struct place){.handle = (cl_mem)subject} : (struct place){.address = subject}, what & FOR_ONE_GRAPH);
        order_unlock();
    }
}
