// A window is a list of commands that the driver does not have yet. It holds all that they name. The order is locked.
#pragma once

#include "bytes.h"
#include "driver.h"

struct queue;

// The kinds have the numbers that window.go gives them.
enum command_kind { COMMAND_KERNEL, COMMAND_COPY, COMMAND_FILL, COMMAND_MARKER, COMMAND_BARRIER };
enum argument_kind { ARGUMENT_MEMORY, ARGUMENT_VALUE, ARGUMENT_SIZE, ARGUMENT_CAPTURE };

struct range {
    cl_uint dims;
    size_t global[3], local[3], offset[3]; // local is zero where the driver chooses
};

// An argument is byte `at` of some memory, or `size` bytes from `at` in the window's values, or a size with no value.
// After a kernel's own come its captures: each says that the word at byte `size` of a parameter's value is the address of
// byte `at` of some memory. The compiler knows whether that word is a pointer.
struct argument {
    enum argument_kind kind;
    size_t size, at;
    struct memory *memory;
    size_t parameter;
};

// A copy's arguments are where to and where from, and a fill's where to and the pattern.
struct command {
    enum command_kind kind;
    struct code *code;
    struct range range;
    size_t size;
    size_t first_argument, arguments, first_wait, waits;
    struct stand_in *event;
};

struct window {
    struct bytes commands, arguments, values, waits;
    struct bytes roots; // in the order of their first use; only the window of a queue lists them
    size_t launches;    // the commands that are work for the device
    size_t fresh_bytes; // of the roots that nothing has used before
};

static inline struct command *window_command(const struct window *w, size_t i) { return &ITEMS(struct command, w->commands)[i]; }
static inline size_t window_length(const struct window *w) { return COUNT(struct command, w->commands); }
static inline struct argument *window_argument(const struct window *w, const struct command *c, size_t i) {
    return &ITEMS(struct argument, w->arguments)[c->first_argument + i];
}
static inline size_t window_roots(const struct window *w) { return COUNT(struct memory *, w->roots); }
static inline struct memory *window_root(const struct window *w, size_t i) { return ITEMS(struct memory *, w->roots)[i]; }

// window_add appends a command of another window, without its waits and its event.
struct command *window_add(struct window *w, const struct window *from, const struct command *c);
// window_enqueue gives the driver one command as it was given, with a wait list.
cl_int window_enqueue(const struct window *w, const struct command *c, cl_command_queue queue, const struct bytes *waits, cl_event *event);
// window_send gives the driver all the commands as they were given, and empties the window.
void window_send(struct window *w, struct queue *q);
// window_clear empties a window whose commands need not be sent, and whose events have their outcomes.
void window_clear(struct window *w);
void window_free(struct window *w);

// range_of returns a range with no dimensions for one that is not valid.
struct range range_of(cl_uint dims, const size_t *offset, const size_t *global, const size_t *local);
cl_int range_enqueue(const struct range *r, cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits, cl_event *event);
