#include "memory.h"

#include "bytes.h"
#include "lock.h"
#include "queue.h"
#include "table.h"

#include <stdlib.h>

enum { FATES = 1 << 16, DEATHS_AFTER_A_USE = 100 };

static struct table objects;
static struct fate {
    signed char deaths;
} fates[FATES];

struct memory *memory_find(cl_mem handle) { return table_get(&objects, handle); }

struct memory *memory_hold(cl_mem handle) {
    state_lock();
    struct memory *m = memory_find(handle);
    if (m) {
        m->holds++;
    }
    state_unlock();
    return m;
}

void memory_keep(struct memory *m) {
    state_lock();
    m->holds++;
    state_unlock();
}

static void destroy(void *record) {
    struct memory *m = record;
    if (m->handle) {
        below(m->handle)->clReleaseMemObject(m->handle);
    }
    if (m->root != m) {
        memory_drop(m->root);
    }
    bytes_free(&m->marks);
    free(m);
}

// unlock_and_collect unlocks the state, and ends an object that nothing needs.
static void unlock_and_collect(struct memory *m) {
    bool unused = m->references == 0 && m->holds == 0, calls_back = m->root->has_destructor;
    if (unused && m->handle) {
        table_remove(&objects, m->handle);
    }
    state_unlock();
    if (unused && calls_back) {
        order_after(destroy, m);
    } else if (unused) {
        destroy(m);
    }
}

void memory_drop(struct memory *m) {
    state_lock();
    m->holds--;
    unlock_and_collect(m);
}

void memory_disown(struct memory *m) {
    state_lock();
    m->references = 0;
    unlock_and_collect(m);
}

void memory_expose(cl_mem handle) {
    state_lock();
    struct memory *m = memory_find(handle);
    if (m) {
        m->root->visible = true;
    }
    state_unlock();
}

bool memory_dead(const struct memory *root) {
    state_lock();
    bool dead = root->named == 0 && !root->visible;
    state_unlock();
    return dead;
}

bool memory_shared(const struct memory *root) {
    state_lock();
    bool shared = root->visible || root->has_destructor;
    state_unlock();
    return shared;
}

bool memory_used(const struct memory *root) {
    state_lock();
    bool used = root->used;
    state_unlock();
    return used;
}

void memory_use(struct memory *root) {
    state_lock();
    if (root->fate) {
        root->fate->deaths = -DEATHS_AFTER_A_USE;
    }
    root->fate = NULL;
    root->used = true;
    state_unlock();
}

void memory_watch(struct memory *root, uint64_t key) {
    state_lock();
    root->fate = &fates[key % FATES];
    root->used = true;
    state_unlock();
}

bool memory_doomed(uint64_t key) {
    state_lock();
    bool doomed = fates[key % FATES].deaths > 0;
    state_unlock();
    return doomed;
}

struct memory *memory_new(struct memory described) {
    static uint64_t serial;
    struct memory *m = duplicate(&described, sizeof described);
    m->root = m->root ? m->root : m;
    m->references = 1;
    state_lock();
    m->serial = ++serial;
    m->root->named++;
    if (m->handle) {
        table_put(&objects, m->handle, m);
    }
    state_unlock();
    return m;
}

// add records a new object, if the driver has made one.
static cl_mem add(struct memory described) { return described.handle ? memory_new(described)->handle : NULL; }

cl_mem memory_add_buffer(cl_mem handle, cl_context context, bool has_properties, cl_mem_flags flags, size_t size, void *host) {
    const cl_mem_flags usual = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR |
                               CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    bool borrowed = flags & CL_MEM_USE_HOST_PTR;
    return add((struct memory){.handle = handle, .context = context, .plain = !has_properties && !(flags & ~usual), .size = size,
                               .flags = flags, .host = borrowed ? host : NULL, .visible = borrowed, .used = host != NULL});
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    cl_int result = CL_SUCCESS;
    cl_mem handle = below(context)->clCreateBuffer(context, flags, size, host, &result);
    if (driver_lacks_memory(result)) {
        queues_make_room();
        handle = below(context)->clCreateBuffer(context, flags, size, host, &result);
    }
    if (status) {
        *status = result;
    }
    return memory_add_buffer(handle, context, false, flags, size, host);
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                                        size_t size, void *host, cl_int *status) {
    cl_mem handle = below(context)->clCreateBufferWithProperties(context, properties, flags, size, host, status);
    return memory_add_buffer(handle, context, properties && *properties, flags, size, host);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *info, cl_int *status) {
    cl_mem handle = below(buffer)->clCreateSubBuffer(buffer, flags, type, info, status);
    struct memory *parent = handle ? memory_hold(buffer) : NULL; // the part keeps this hold
    if (parent && parent->root == parent && type == CL_BUFFER_CREATE_TYPE_REGION) {
        const cl_buffer_region *region = info;
        return add((struct memory){.handle = handle, .context = parent->context, .plain = parent->plain, .root = parent,
                                   .origin = region->origin, .size = region->size, .flags = flags | parent->flags});
    }
    if (parent) {
        queues_stand_aside("the program makes a kind of sub-buffer that OpenCL does not define");
        memory_drop(parent);
    }
    return handle;
}

static cl_mem add_image(cl_mem handle, const cl_image_desc *description) {
    if (handle && description) {
        memory_expose(description->buffer);
    }
    return add((struct memory){.handle = handle});
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *description, void *host, cl_int *status) {
    return add_image(below(context)->clCreateImage(context, flags, format, description, host, status), description);
}

static cl_mem CL_API_CALL create_image_with_properties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                                       const cl_image_format *format, const cl_image_desc *description, void *host,
                                                       cl_int *status) {
    return add_image(below(context)->clCreateImageWithProperties(context, properties, flags, format, description, host, status), description);
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                                          size_t height, size_t row, void *host, cl_int *status) {
    return add_image(below(context)->clCreateImage2D(context, flags, format, width, height, row, host, status), NULL);
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row, size_t slice, void *host, cl_int *status) {
    return add_image(below(context)->clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, status), NULL);
}

static cl_int CL_API_CALL retain(cl_mem handle) {
    state_lock();
    struct memory *m = memory_find(handle);
    // A program can ask a sub-buffer for a parent that it has released. The driver still has that last reference.
    bool revived = m && m->references == 0;
    if (m) {
        m->references++;
        m->root->named += revived;
    }
    state_unlock();
    return revived ? CL_SUCCESS : below(handle)->clRetainMemObject(handle);
}

static cl_int CL_API_CALL release(cl_mem handle) {
    state_lock();
    struct memory *m = memory_find(handle);
    if (m && m->references == 0) {
        state_unlock();
        return CL_INVALID_MEM_OBJECT;
    }
    if (m && m->references == 1) {
        m->references = 0;
        if (--m->root->named == 0 && m->root->fate && m->root->fate->deaths <= 0) {
            m->root->fate->deaths++;
        }
        unlock_and_collect(m);
        return CL_SUCCESS;
    }
    if (m) {
        m->references--;
    }
    state_unlock();
    if (!m) { // a held launch would have taken its handle for a scalar
        queues_send_all();
    }
    return below(handle)->clReleaseMemObject(handle);
}

static cl_int CL_API_CALL release_sampler(cl_sampler sampler) {
    queues_send_all(); // as for memory that is not known
    return below(sampler)->clReleaseSampler(sampler);
}

static cl_int CL_API_CALL set_destructor(cl_mem handle, void(CL_CALLBACK *notify)(cl_mem, void *), void *data) {
    state_lock();
    struct memory *m = memory_find(handle);
    if (m) {
        m->root->has_destructor = true;
    }
    state_unlock();
    return below(handle)->clSetMemObjectDestructorCallback(handle, notify, data);
}

void memory_intercept(cl_icd_dispatch *table) {
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with_properties;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateImage = create_image;
    table->clCreateImageWithProperties = create_image_with_properties;
    table->clCreateImage2D = create_image_2d;
    table->clCreateImage3D = create_image_3d;
    table->clRetainMemObject = retain;
    table->clReleaseMemObject = release;
    table->clReleaseSampler = release_sampler;
    table->clSetMemObjectDestructorCallback = set_destructor;
}
