// What a program has marked as internal with fusec.h. The order is locked.
//
// The promise is about a graph's whole run, and the layer sees only pieces: DPC++ makes several command buffers of a graph with
// host tasks, and a command buffer may be several windows. So a mark counts only where one window has all that may need the memory.
#pragma once

#include "memory.h"
#include "queue.h"

// A claim is a mark that a command buffer has to itself, and the numbers of its first and last commands that may need the memory.
struct claim {
    uint64_t serial, scope;
    size_t first, last;
};

// mark_scope returns what stands for the graph that this thread is marking memory for, or 0.
uint64_t mark_scope(void);
// mark_has reports whether a root is marked in a scope or, with 0, for good.
bool mark_has(const struct memory *root, uint64_t scope);
size_t marks_made(void);
// mark_holds reports whether a queue's window may leave a root unwritten.
bool mark_holds(const struct queue *q, const struct memory *root);

// mark_lose notes that a plan may have done so. That lasts until mark_written, for which NULL is any memory.
void mark_lose(struct memory *root);
void mark_written(struct memory *root);
bool mark_lost(const struct memory *root);
// mark_readable is false, and says why, if a root's contents are lost.
bool mark_readable(const struct memory *root);
