// The program's memory objects and allocations: what they overlap, and whether the program can still name them.
#pragma once

#include "bytes.h"
#include "driver.h"

struct memory {
    cl_mem handle; // NULL for an allocation, which is known by its address; see pointer.h
    cl_context context;
    uint64_t serial;     // tells it from a later object with the same handle
    bool plain;          // a buffer that only OpenCL's commands reach; not an image, nor shared with another API
    struct memory *root; // itself, or the buffer that it is a part of
    size_t origin, size;
    cl_mem_flags flags;
    char *host;            // of an allocation, and of a root that uses the program's own memory
    const struct usm *usm; // of an allocation that is not OpenCL's own shared virtual memory
    bool host_may_write;   // at any time

    // Under the state lock. The program's last reference goes to the driver only when there are no holds either.
    unsigned references, holds;
    unsigned named;      // of a root: how many of it and its parts have references
    bool visible;        // of a root: the host or an image may see its bytes with no command that names it
    bool has_destructor; // of a root
    bool used;           // of a root: it was given contents, or the driver has had a command that names it
    struct fate *fate;   // of a root: where to note whether it dies with no further use

    // Under the order lock, of a root.
    struct queue *holder; // whose window uses it
    size_t number;        // among that window's buffers
    struct bytes marks;   // the scopes in which it is marked as internal; see mark.h
    uint64_t lost_in;     // see mark.c
};

// memory_new returns a record with one reference.
struct memory *memory_new(struct memory described);
// memory_disown ends the reference to an allocation.
void memory_disown(struct memory *m);
// memory_add_buffer records a buffer, if the driver has made one, and returns it.
cl_mem memory_add_buffer(cl_mem handle, cl_context context, bool has_properties, cl_mem_flags flags, size_t size, void *host);
// memory_find returns the record of a handle, or NULL. The state is locked.
struct memory *memory_find(cl_mem handle);
// memory_hold returns the record of a handle, or NULL, and keeps the object until memory_drop.
struct memory *memory_hold(cl_mem handle);
void memory_keep(struct memory *m);
void memory_drop(struct memory *m);
// memory_expose notes that an object's bytes can from now on be seen with no command that names it.
void memory_expose(cl_mem handle);
// memory_dead reports whether nothing but the commands that are held can ever see a root's bytes.
bool memory_dead(const struct memory *root);
// memory_shared reports whether a root matters to the program in any way but through commands.
bool memory_shared(const struct memory *root);
bool memory_used(const struct memory *root);
// memory_use notes that a root's contents may be needed now.
void memory_use(struct memory *root);
// memory_watch is memory_use for a root's first window. The key stands for its place in all windows like that one, and
// memory_doomed reports whether roots with the key have lately died with no other use. That is a forecast, and no proof.
void memory_watch(struct memory *root, uint64_t key);
bool memory_doomed(uint64_t key);
