// Debts: temporaries that the program releases only after their window, as OpenCV does from its callbacks.
//
// Such a buffer is not dead when the window is sent, but it probably will be. So a plan may leave it unwritten, as a ghost,
// and the layer keeps the commands that would write it. They run after all if anything names a ghost, or may write one of
// the sources that they read. Once all the ghosts are dead, the debt is void. A wrong forecast costs time, never a result.
//
// Only a queue that is alone has debts, so that paying one is ordered before whatever needs it. The order is locked.
#pragma once

#include "window.h"

// What a plan does with a root of its window. plan.go has the same.
enum role { ROLE_WRITTEN = 1, ROLE_GHOST = 2, ROLE_SOURCE = 4 };

// debt_open keeps some commands of a queue's window, given the role of each root.
void debt_open(struct queue *q, const unsigned char *roles, const size_t *commands, size_t count);
// debts_guard pays the debts that stand in the way of a use of a root.
void debts_guard(struct queue *q, const struct memory *root, bool writes);
void debts_pay(struct queue *q);
// debts_cancel ends those that are void.
void debts_cancel(struct queue *q);
