// Commands that go straight to the driver, once it has all that they may depend on.
#pragma once

#include "event.h"
#include "tally.h"

// A use is memory that a command names. A handle that is NULL, or not of a plain buffer, stands for any memory.
struct use {
    cl_mem handle;
    bool writes;
};

struct passage {
    cl_command_queue queue;
    enum tally why; // the queue's window ends; TALLY_NONE if it has none, and is skipping one
    const struct use *uses;
    size_t use_count;
    bool may_overtake; // the window, if it has none of the memory
};

// pass_begin clears the way for a command, and makes its wait list. It returns the failure of an earlier one, if the
// program has not been told of that.
cl_int pass_begin(const struct passage *p, struct waits *w, cl_uint count, const cl_event *events);
// pass_count adds a command that the driver has taken to the report, and returns the driver's status.
cl_int pass_count(cl_int status, enum tally why);
