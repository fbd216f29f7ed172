// The layer's life in the process: its thread, which sends windows that have gone idle, and fork and exit.
#pragma once

#include <stdbool.h>

void process_watch(void);
// process_wake has the thread tick, and reports whether there is one. The order is locked, as for process_exiting.
bool process_wake(void);
bool process_exiting(void);
