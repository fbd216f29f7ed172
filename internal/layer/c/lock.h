// The layer's two locks.
//
// The state lock guards the tables of handles and the counts of references. It is never held over a call of the driver,
// so a callback on one of the driver's threads can always retain, release and ask.
//
// The order lock guards windows, plans and the layer's own kernels, and is held while commands go to the driver. It is
// taken first. Nothing waits for the device under it, and what may run the program's callbacks is put off until after it.
#pragma once

#include <stdbool.h>

void state_lock(void);
void state_unlock(void);

void order_lock(void);
void order_unlock(void);
// Between order_begin_batch and order_end_batch the order stays locked, and the layer's own functions can be called as the
// program calls them.
void order_begin_batch(void);
void order_end_batch(void);
// order_nested reports whether the driver has called the program back while this thread was sending a window. Such a
// call cannot wait for the window, and goes straight to the driver.
bool order_nested(void);
// order_after calls a function once this thread does not hold the order lock, which may be at once.
void order_after(void (*run)(void *), void *argument);
// order_forget frees the lock in the child of a fork, where the thread that held it does not exist.
void order_forget(void);
