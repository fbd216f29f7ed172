// A place is a byte of a buffer, or one that is known by its address. The driver has other functions for each.
#pragma once

#include "memory.h"

struct place {
    cl_mem handle;
    size_t at;
    const void *address;
    const struct usm *usm; // whose functions take the address; NULL for those of shared virtual memory
};

static inline struct place place_in(const struct memory *m, size_t at) {
    return (struct place){.handle = m->handle, .at = at, .address = m->handle ? NULL : m->host + at, .usm = m->usm};
}

// place_hold returns the memory that a place is in, or NULL, and keeps it until memory_drop. It sets `at` for an address.
struct memory *place_hold(struct place *p);

cl_int place_set(cl_kernel kernel, cl_uint index, struct place p);
// place_copy takes two buffers, or two addresses of one kind.
cl_int place_copy(cl_command_queue queue, struct place to, struct place from, size_t size, cl_uint count, const cl_event *waits, cl_event *event);
cl_int place_fill(cl_command_queue queue, struct place to, const void *pattern, size_t pattern_size, size_t size, cl_uint count, const cl_event *waits,
                  cl_event *event);
// place_read returns once the host has the bytes.
cl_int place_read(cl_command_queue queue, void *to, struct place from, size_t size);
