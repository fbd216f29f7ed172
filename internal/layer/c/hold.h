// Taking a command into its queue's window.
#pragma once

#include "pass.h"
#include "queue.h"

// An offer is a command that the program enqueues. It is held only if the driver would certainly take it: anything in
// doubt goes to the driver at once, which then gives its own error.
struct offer {
    cl_command_queue queue;
    cl_command_type type;
    struct command command;
    // describe adds the command's arguments to an empty window, and returns why it cannot be held, or TALLY_NONE.
    enum tally (*describe)(const struct offer *o, const struct queue *q, struct window *into);
    const void *details;
    cl_uint count;
    const cl_event *events;
    cl_event *event;
    // If the command is not held: why, and whether that ends a window.
    enum tally why, ending;
};

bool hold(struct offer *o);
// hold_pass is pass_begin for an offer that was not held.
cl_int hold_pass(const struct offer *o, struct waits *w, const struct use *uses, size_t count);

// hold_memory adds an argument to a window, if a place is in plain memory of a queue's context, and returns that until the next.
const struct argument *hold_memory(struct window *into, const struct queue *q, struct place place);
void hold_value(struct window *into, const void *value, size_t size);
// hold_captures adds those of the values that a window has, and reports whether all are of plain memory of a queue's context.
bool hold_captures(struct window *into, const struct queue *q);

#define OFFER(command_type, ...) \
    { .queue = queue, .type = (command_type), .count = count, .events = events, .event = event, __VA_ARGS__ }
