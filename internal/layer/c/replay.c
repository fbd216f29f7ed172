// Running a graph.
#include "graph.h"
#include "pointer.h"
#include "queue.h"
#include "transfer.h"

enum { COMMAND_GRAPH = 0x12a8 };

static cl_int enqueue_launch(const struct node *n, cl_command_queue queue, WAITS) {
    const struct range *r = &n->launch.range;
    size_t required[3] = {0};
    if (!r->local[0]) { // only here may a kernel that requires a size be given none
        below(queue)->clGetKernelWorkGroupInfo(n->launch.kernel, n->graph->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
    }
    const size_t *local = r->local[0] ? r->local : required[0] ? required : NULL;
    return layer()->clEnqueueNDRangeKernel(queue, n->launch.kernel, r->dims, r->offset, r->global, local, count, events, event);
}

static cl_int enqueue_node(const struct node *n, cl_command_queue queue, WAITS) {
    const cl_icd_dispatch *own = layer();
    cl_mem to = n->to.handle, from = n->from.handle;
    switch (n->type) {
    case CL_COMMAND_COPY_BUFFER:
        return own->clEnqueueCopyBuffer(queue, from, to, n->from.at, n->to.at, n->size, count, events, event);
    case CL_COMMAND_FILL_BUFFER:
        return own->clEnqueueFillBuffer(queue, to, n->pattern.data, n->pattern.size, n->to.at, n->size, count, events, event);
    case CL_COMMAND_SVM_MEMCPY: {
        const struct usm *usm = pointer_usm(n->to.address);
        return transfer_copy(usm ? usm : pointer_usm(n->from.address), queue, CL_FALSE, (void *)n->to.address, n->from.address, n->size, count, events, event);
    }
    case CL_COMMAND_SVM_MEMFILL:
        return transfer_fill(pointer_usm(n->to.address), queue, (void *)n->to.address, n->pattern.data, n->pattern.size, n->size, count, events, event);
    case CL_COMMAND_COPY_BUFFER_RECT:
        return own->clEnqueueCopyBufferRect(queue, from, to, n->from_origin, n->to_origin, n->region, n->pitches[0], n->pitches[1], n->pitches[2],
                                            n->pitches[3], count, events, event);
    case CL_COMMAND_COPY_IMAGE:
        return own->clEnqueueCopyImage(queue, from, to, n->from_origin, n->to_origin, n->region, count, events, event);
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
        return own->clEnqueueCopyBufferToImage(queue, from, to, n->from.at, n->to_origin, n->region, count, events, event);
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
        return own->clEnqueueCopyImageToBuffer(queue, from, to, n->from_origin, n->region, n->to.at, count, events, event);
    case CL_COMMAND_FILL_IMAGE:
        return own->clEnqueueFillImage(queue, to, n->pattern.data, n->to_origin, n->region, count, events, event);
    default:
        return enqueue_launch(n, queue, count, events, event);
    }
}

static void begin(struct graph *g, struct queue *q, struct replay *r) {
    graph_claim(g);
    queue_send(q, TALLY_INTERRUPTED);
    r->claims = &g->claims;
    r->updatable = g->flags & FLAG_MUTABLE;
    q->replay = r;
}

static void end(struct queue *q) {
    queue_send(q, TALLY_REPLAY);
    q->replay = NULL;
}

void graph_rehearse(struct graph *g) {
    struct queue *q = queue_find(g->queue);
    if (!q || q->replay) {
        return;
    }
    struct replay r = {.rehearsal = true};
    for (begin(g, q, &r); r.next < graph_length(g); r.next++) {
        enqueue_node(graph_node(g, r.next), g->queue, 0, NULL, NULL);
    }
    end(q);
}

static void let_go(cl_event event) {
    if (event) {
        layer()->clReleaseEvent(event);
    }
}

// run has each command wait for the one before it. Barriers would also hold up an out-of-order queue's other commands.
static cl_int run(struct graph *g, struct queue *q, WAITS) {
    const size_t length = graph_length(g);
    cl_event first = NULL, last = NULL;
    cl_int status = length == 0 ? layer()->clEnqueueMarkerWithWaitList(q->handle, count, events, &last) : CL_SUCCESS;
    struct replay r = {0};
    for (begin(g, q, &r); status == CL_SUCCESS && r.next < length; r.next += status == CL_SUCCESS) {
        const bool starts = r.next == 0, wanted = q->out_of_order || (event && (r.next + 1 == length || (starts && q->profiled)));
        cl_event made = NULL;
        status = enqueue_node(graph_node(g, r.next), q->handle, starts ? count : q->out_of_order, starts ? events : q->out_of_order ? &last : NULL,
                              wanted ? &made : NULL);
        let_go(last);
        last = status == CL_SUCCESS ? made : NULL;
        if (starts && last && q->profiled) {
            first = last;
            layer()->clRetainEvent(first);
        }
    }
    end(q);
    if (status == CL_SUCCESS && event) {
        *event = event_span(q, COMMAND_GRAPH, first ? first : last, last);
        status = *event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    let_go(first);
    let_go(last);
    return status;
}

// check_waits comes first, since not every driver looks at the events of a command that has no work.
static cl_int check_waits(const struct graph *g, cl_uint count, const cl_event *events) {
    if ((count == 0) != (events == NULL)) {
        return CL_INVALID_EVENT_WAIT_LIST;
    }
    for (cl_uint i = 0; i < count; i++) {
        cl_context context = NULL;
        if (!events[i] || below(events[i])->clGetEventInfo(events[i], CL_EVENT_CONTEXT, sizeof(cl_context), (void *)&context, NULL) != CL_SUCCESS) {
            return CL_INVALID_EVENT_WAIT_LIST;
        }
        if (context != g->context) {
            return CL_INVALID_CONTEXT;
        }
    }
    return CL_SUCCESS;
}

static cl_int check(const struct graph *g, const struct queue *q) {
    bool ready = g->finalized && graph_complete(g) && (g->flags & FLAG_SIMULTANEOUS || !graph_pending(g));
    return !q                         ? CL_INVALID_COMMAND_QUEUE
           : q->context != g->context ? CL_INVALID_CONTEXT
           : q->device != g->device   ? CL_INVALID_DEVICE
           : !ready || q->replay      ? CL_INVALID_OPERATION
                                      : CL_SUCCESS;
}

static cl_int CL_API_CALL enqueue(cl_uint queue_count, const cl_command_queue *queues, struct graph *g, WAITS) {
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    if (queue_count != (queues != NULL)) {
        return graph_leave(CL_INVALID_VALUE);
    }
    struct queue *q = queue_find(queues ? queues[0] : g->queue);
    const bool tracked = g->revision < REVISION(8);
    cl_event made = NULL;
    cl_int status = check(g, q);
    status = status ? status : check_waits(g, count, events);
    status = status ? status : run(g, q, count, events, event || tracked ? &made : NULL);
    if (status == CL_SUCCESS && tracked) {
        let_go(g->last_run);
        g->last_run = made;
    }
    if (status == CL_SUCCESS && event) {
        *event = made;
        status = tracked ? layer()->clRetainEvent(made) : CL_SUCCESS;
    }
    return graph_leave(status);
}

void *replay_function(const char *name) {
    return function_named((const struct named_function[]){{"clEnqueueCommandBufferKHR", (void *)enqueue}, {0}}, name);
}
