// A plan is the compiler's answer for the windows of one shape whose values meet its guards. plan.go writes it.
#pragma once

#include "queue.h"

struct plan;

// The numbers in a plan are checked against the shape.
struct plan_bounds {
    size_t roots, commands, value_bytes;
};

// plan_read has the driver build a plan's kernels. It returns NULL for a reply that makes no sense.
struct plan *plan_read(struct reader *reply, cl_context context, cl_device_id device, const struct plan_bounds *bounds);
void plan_free(struct plan *p);

bool plan_admits(const struct plan *p, const struct window *w);
// plan_gains is false if the window is to run as it was given.
bool plan_gains(const struct plan *p);
// plan_writes reports whether the window's commands may write one of its roots.
bool plan_writes(const struct plan *p, size_t root);
// plan_run gives the driver the plan in place of a queue's window, and empties that; or it does nothing, and reports false.
bool plan_run(struct plan *p, struct queue *q);
