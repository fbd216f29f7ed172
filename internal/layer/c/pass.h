// Commands that go straight to the driver, once it has all that they may depend on.
#pragma once

#include "event.h"
#include "place.h"
#include "tally.h"

// A use is memory that a command names. A place that is not in a plain buffer stands for any memory.
struct use {
    struct place place;
    bool writes;
};

struct passage {
    cl_command_queue queue;
    enum tally why; // the queue's window ends; TALLY_NONE if it has none, and is skipping one
    const struct use *uses;
    size_t use_count;
    bool may_overtake; // the window, if it has none of the memory
};

// pass_begin clears the way for a command, and makes its wait list. It returns why the driver is not to get it: the
// failure of an earlier one that the program has not been told of, or that it reads internal memory, or a rehearsal.
cl_int pass_begin(const struct passage *p, struct waits *w, cl_uint count, const cl_event *events);
// pass_count adds a command that the driver has taken to the report, and returns the driver's status.
cl_int pass_count(cl_int status, enum tally why);

#define WAITS cl_uint count, const cl_event *events, cl_event *event
#define READS(memory) {{.handle = (memory)}, false}
#define WRITES(memory) {{.handle = (memory)}, true}
#define USES(...) .uses = (const struct use[]){__VA_ARGS__}, .use_count = sizeof((const struct use[]){__VA_ARGS__}) / sizeof(struct use)
#define TRANSFER(...) ((struct passage){.queue = queue, .why = TALLY_TRANSFER, USES(__VA_ARGS__)})
#define ANYTHING ((struct passage){.queue = queue, .why = TALLY_INTERRUPTED, USES(WRITES(NULL))})

// PASS_TO is the body of a function whose parameters are a queue, some more, and WAITS. It leaves the driver's answer in status.
#define PASS_TO(passage, function, ...)                                                                                     \
    struct waits w;                                                                                                         \
    cl_int status = pass_begin(&(passage), &w, count, events);                                                              \
    status = status ? status : (function)(queue, __VA_ARGS__, count, w.events, event);                                      \
    waits_free(&w)
