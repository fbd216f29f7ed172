// The functions that add commands to a graph. What they do not check, the driver refuses when the graph is enqueued.
#include "graph.h"
#include "transfer.h"

#include <string.h>

#define SYNC cl_uint count, const cl_uint *points, cl_uint *point, struct node **handle
#define HEAD struct graph *g, cl_command_queue queue, const cl_ulong *properties
#define REQUEST(...) &(struct request){g, queue, properties, count, points, point, handle, {.graph = g, __VA_ARGS__}}

struct request {
    struct graph *graph;
    cl_command_queue queue;
    const cl_ulong *properties;
    cl_uint count;
    const cl_uint *points;
    cl_uint *point;
    struct node **handle;
    struct node node;
};

static cl_int check_common(const struct request *r) {
    const struct graph *g = r->graph;
    bool known = (r->count == 0) == (r->points == NULL);
    for (cl_uint i = 0; known && i < r->count; i++) {
        known = r->points[i] > 0 && r->points[i] <= g->sync_points;
    }
    bool is_launch = r->node.type == CL_COMMAND_NDRANGE_KERNEL;
    return r->queue                                                           ? CL_INVALID_COMMAND_QUEUE
           : g->finalized                                                     ? CL_INVALID_OPERATION
           : !is_launch && (r->handle || (r->properties && r->properties[0])) ? CL_INVALID_VALUE
           : !known                                                           ? INVALID_SYNC_POINTS
                                                                              : CL_SUCCESS;
}

// A check finds a command's faults, and completes its node.
typedef cl_int (*check_function)(const struct request *r, struct node *n, const void *details);

static cl_int record(struct request *r, check_function check, const void *details) {
    struct graph *g = r->graph;
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    struct node *n = duplicate(&r->node, sizeof r->node);
    cl_int status = check_common(r);
    status = status || !check ? status : check(r, n, details);
    if (status == CL_SUCCESS && r->point) {
        *r->point = ++g->sync_points;
    }
    if (status != CL_SUCCESS || n->type == CL_COMMAND_BARRIER) {
        node_free(n);
        return graph_leave(status);
    }
    node_retain(n);
    bytes_append(&g->nodes, (const void *)&n, sizeof(struct node *));
    if (r->handle) {
        node_publish(n);
        *r->handle = n;
    }
    return graph_leave(CL_SUCCESS);
}

// check_memory checks a buffer or an image, and some bytes from a place in it.
static cl_int check_memory(const struct graph *g, struct place p, size_t size) {
    cl_context context = NULL;
    size_t whole = 0;
    if (!p.handle || below(p.handle)->clGetMemObjectInfo(p.handle, CL_MEM_CONTEXT, sizeof(cl_context), (void *)&context, NULL) != CL_SUCCESS) {
        return CL_INVALID_MEM_OBJECT;
    }
    below(p.handle)->clGetMemObjectInfo(p.handle, CL_MEM_SIZE, sizeof whole, &whole, NULL);
    return context != g->context ? CL_INVALID_CONTEXT : p.at > whole || size > whole - p.at ? CL_INVALID_VALUE : CL_SUCCESS;
}

static cl_int check_copy(const struct request *r, struct node *n, const void *details) {
    (void)details;
    if (n->type == CL_COMMAND_SVM_MEMCPY) {
        return !n->to.address || !n->from.address ? CL_INVALID_VALUE : transfer_overlaps((uintptr_t)n->to.address, (uintptr_t)n->from.address, n->size) ? CL_MEM_COPY_OVERLAP : CL_SUCCESS;
    }
    cl_int status = check_memory(r->graph, n->from, n->size);
    status = status ? status : check_memory(r->graph, n->to, n->size);
    return status ? status : n->to.handle == n->from.handle && transfer_overlaps(n->to.at, n->from.at, n->size) ? CL_MEM_COPY_OVERLAP : CL_SUCCESS;
}

struct pattern {
    const void *data;
    size_t size;
};

static cl_int check_fill(const struct request *r, struct node *n, const void *details) {
    const struct pattern *p = details;
    cl_int status = n->type == CL_COMMAND_FILL_BUFFER ? check_memory(r->graph, n->to, n->size) : n->to.address ? CL_SUCCESS : CL_INVALID_VALUE;
    if (status != CL_SUCCESS || !transfer_takes_pattern(p->data, p->size, n->to.at + (uintptr_t)n->to.address, n->size)) {
        return status ? status : CL_INVALID_VALUE;
    }
    bytes_append(&n->pattern, p->data, p->size);
    return CL_SUCCESS;
}

// A box is the part of an image or a buffer that a command is about. It has an origin of zeros where the command takes none.
struct box {
    const size_t *to, *from, *region;
    const void *colour;
};

static const size_t no_origin[3];

static cl_int check_box(const struct request *r, struct node *n, const void *details) {
    const struct box *b = details;
    const bool fills = n->type == CL_COMMAND_FILL_IMAGE;
    cl_int status = fills ? CL_SUCCESS : check_memory(r->graph, n->from, 0);
    status = status ? status : check_memory(r->graph, n->to, 0);
    if (status != CL_SUCCESS || !b->to || !b->from || !b->region || !b->region[0] || !b->region[1] || !b->region[2] || (fills && !b->colour)) {
        return status ? status : CL_INVALID_VALUE;
    }
    memcpy(n->to_origin, b->to, sizeof n->to_origin);
    memcpy(n->from_origin, b->from, sizeof n->from_origin);
    memcpy(n->region, b->region, sizeof n->region);
    if (fills) {
        cl_uint format[2] = {0}; // its order comes first
        below(n->to.handle)->clGetImageInfo(n->to.handle, CL_IMAGE_FORMAT, sizeof format, format, NULL);
        bytes_append(&n->pattern, b->colour, (format[0] == CL_DEPTH ? 1 : 4) * sizeof(float));
    }
    return CL_SUCCESS;
}

struct dispatch {
    cl_kernel kernel;
    cl_uint dims;
    const size_t *offset, *global, *local;
};

static cl_int check_launch(const struct request *r, struct node *n, const void *details) {
    const struct dispatch *d = details;
    const struct graph *g = r->graph;
    cl_context context = NULL;
    cl_ulong asserts = 0;
    n->fields = ALL_FIELDS;
    if (!properties_read(r->properties, (const cl_ulong[]){UPDATABLE_FIELDS, COMMAND_ASSERTS}, (cl_ulong *const[]){&n->fields, &asserts}, &n->properties) ||
        n->fields > ALL_FIELDS || asserts > ASSERT_NO_MORE_GROUPS || ((asserts | g->asserts) && !d->local)) {
        return CL_INVALID_VALUE;
    }
    if (!d->kernel || below(d->kernel)->clGetKernelInfo(d->kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), (void *)&context, NULL) != CL_SUCCESS) {
        return CL_INVALID_KERNEL;
    }
    n->launch.range = range_of(d->dims, d->offset, d->global, d->local);
    cl_int status = context != g->context          ? CL_INVALID_CONTEXT
                    : d->dims == 0 || d->dims > 3 ? CL_INVALID_WORK_DIMENSION
                    : !d->global                  ? CL_INVALID_GLOBAL_WORK_SIZE
                    : n->launch.range.dims == 0   ? CL_INVALID_WORK_GROUP_SIZE
                                                  : CL_SUCCESS;
    n->launch.kernel = status ? NULL : layer()->clCloneKernel(d->kernel, &status);
    status = status ? status : launch_check(&n->launch, g->device);
    if (status != CL_SUCCESS) {
        return status;
    }
    layer()->clRetainKernel(d->kernel);
    n->original = d->kernel;
    bool may_wait = g->flags & FLAG_MUTABLE && n->fields & FIELD_ARGUMENTS;
    return may_wait || launch_complete(&n->launch) ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS;
}

static cl_int CL_API_CALL launch(HEAD, cl_kernel kernel, cl_uint dims, const size_t *offset, const size_t *global, const size_t *local, SYNC) {
    return record(REQUEST(.type = CL_COMMAND_NDRANGE_KERNEL), check_launch, &(struct dispatch){kernel, dims, offset, global, local});
}

// Before revision 0.9.5, only a launch has properties. COMMAND defines a function both ways, from its other parameters and a body.
#define ALL(...) __VA_ARGS__
#define COMMAND(name, parameters, ...)                                                                                      \
    static cl_int CL_API_CALL name(HEAD, ALL parameters) { return __VA_ARGS__; }                                            \
    static cl_int CL_API_CALL old_##name(struct graph *g, cl_command_queue queue, ALL parameters) {                         \
        const cl_ulong *properties = NULL;                                                                                  \
        return __VA_ARGS__;                                                                                                 \
    }

COMMAND(barrier, (SYNC), record(REQUEST(.type = CL_COMMAND_BARRIER), NULL, NULL))

COMMAND(copy_buffer, (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size, SYNC),
        record(REQUEST(.type = CL_COMMAND_COPY_BUFFER, .to = {.handle = to, .at = to_at}, .from = {.handle = from, .at = from_at}, .size = size), check_copy, NULL))

COMMAND(copy_svm, (void *to, const void *from, size_t size, SYNC),
        record(REQUEST(.type = CL_COMMAND_SVM_MEMCPY, .to.address = to, .from.address = from, .size = size), check_copy, NULL))

COMMAND(fill_buffer, (cl_mem to, const void *pattern, size_t pattern_size, size_t at, size_t size, SYNC),
        record(REQUEST(.type = CL_COMMAND_FILL_BUFFER, .to = {.handle = to, .at = at}, .size = size), check_fill, &(struct pattern){pattern, pattern_size}))

COMMAND(fill_svm, (void *to, const void *pattern, size_t pattern_size, size_t size, SYNC),
        record(REQUEST(.type = CL_COMMAND_SVM_MEMFILL, .to.address = to, .size = size), check_fill, &(struct pattern){pattern, pattern_size}))

COMMAND(copy_rectangle,
        (cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at, const size_t *region, size_t row, size_t slice, size_t to_row, size_t to_slice, SYNC),
        record(REQUEST(.type = CL_COMMAND_COPY_BUFFER_RECT, .to.handle = to, .from.handle = from, .pitches = {row, slice, to_row, to_slice}), check_box,
               &(struct box){to_at, from_at, region, NULL}))

COMMAND(copy_image, (cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at, const size_t *region, SYNC),
        record(REQUEST(.type = CL_COMMAND_COPY_IMAGE, .to.handle = to, .from.handle = from), check_box, &(struct box){to_at, from_at, region, NULL}))

COMMAND(buffer_to_image, (cl_mem from, cl_mem to, size_t from_at, const size_t *to_at, const size_t *region, SYNC),
        record(REQUEST(.type = CL_COMMAND_COPY_BUFFER_TO_IMAGE, .to.handle = to, .from = {.handle = from, .at = from_at}), check_box,
               &(struct box){to_at, no_origin, region, NULL}))

COMMAND(image_to_buffer, (cl_mem from, cl_mem to, const size_t *from_at, const size_t *region, size_t to_at, SYNC),
        record(REQUEST(.type = CL_COMMAND_COPY_IMAGE_TO_BUFFER, .to = {.handle = to, .at = to_at}, .from.handle = from), check_box,
               &(struct box){no_origin, from_at, region, NULL}))

COMMAND(fill_image, (cl_mem to, const void *colour, const size_t *at, const size_t *region, SYNC),
        record(REQUEST(.type = CL_COMMAND_FILL_IMAGE, .to.handle = to), check_box, &(struct box){at, no_origin, region, colour}))

void *recording_function(const char *name, struct revisions r) {
#define EITHER(function) (r.base < REVISION(5) ? (void *)old_##function : (void *)(function))
    return function_named((const struct named_function[]){{"clCommandNDRangeKernelKHR", (void *)launch},
                                                          {"clCommandBarrierWithWaitListKHR", EITHER(barrier)},
                                                          {"clCommandCopyBufferKHR", EITHER(copy_buffer)},
                                                          {"clCommandSVMMemcpyKHR", EITHER(copy_svm)},
                                                          {"clCommandFillBufferKHR", EITHER(fill_buffer)},
                                                          {"clCommandSVMMemFillKHR", EITHER(fill_svm)},
                                                          {"clCommandCopyBufferRectKHR", EITHER(copy_rectangle)},
                                                          {"clCommandCopyImageKHR", EITHER(copy_image)},
                                                          {"clCommandCopyBufferToImageKHR", EITHER(buffer_to_image)},
                                                          {"clCommandCopyImageToBufferKHR", EITHER(image_to_buffer)},
                                                          {"clCommandFillImageKHR", EITHER(fill_image)},
                                                          {0}},
                          name);
}
