// Allocations, which are memory that is known by its address: OpenCL's shared virtual memory, and Intel's unified shared memory.
#pragma once

#include "memory.h"

// pointer_alignment returns what to ask the driver for in place of the program's alignment: fused code counts on a buffer's.
cl_uint pointer_alignment(cl_uint asked);
// pointer_margin returns how many more bytes to ask for, if the driver has them, so that the end of one allocation is never
// the start of another: a pointer to that would be taken for the wrong one.
size_t pointer_margin(size_t size);
// pointer_add records an allocation, if the driver has made one, and returns its address.
void *pointer_add(struct memory described);
// pointer_forget comes before the driver is told to free an allocation. It sends all windows, since any kernel may reach that.
void pointer_forget(const void *address);
// pointer_hold returns the allocation that an address is in, or just past the end of, or NULL. It keeps that until memory_drop.
struct memory *pointer_hold(const void *address);
// pointer_usm returns whose functions are for an address, or NULL for those of shared virtual memory. DPC++ gives a command
// buffer its own allocations as if they were that.
const struct usm *pointer_usm(const void *address);
// pointers_exist reports whether there has ever been an allocation. If so, the host may see what any kernel does.
bool pointers_exist(void);
