// A window's shape is all of it but its handles and its values. Plans are kept by shape. The order is locked.
#pragma once

#include "queue.h"

struct verdict {
    enum tally result; // TALLY_FUSED, or why not
    struct plan *plan; // if the compiler has answered for such a window, even with no gain
    uint64_t hash;     // of the shape
};

// shape_judge finds the plan for a queue's window. If there is none, it may ask the compiler.
struct verdict shape_judge(struct queue *q);
// shapes_forget drops the plans for a context.
void shapes_forget(cl_context context);
// shapes_abandon drops all in the child of a fork, with no call of the driver.
void shapes_abandon(void);
