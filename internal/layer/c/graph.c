// A graph's life, and what can be asked of it.
#include "graph.h"

#include "lock.h"
#include "mark.h"
#include "table.h"

#include <stdlib.h>

enum { INFO_QUEUES = 0x1294, INFO_NUM_QUEUES, INFO_REFERENCE_COUNT, INFO_STATE, INFO_PROPERTIES, INFO_CONTEXT };
// The third state means that a run is pending before revision 0.9.8, and from then on that arguments are missing.
enum { STATE_RECORDING, STATE_EXECUTABLE, STATE_NOT_READY };
enum { FLAG_DEVICE_SIDE_SYNC = 4 };

static struct table graphs;
static uint64_t changes;

bool graph_enter(const struct graph *g) {
    order_begin_batch();
    bool valid = g && table_get(&graphs, g);
    if (!valid) {
        order_end_batch();
    }
    return valid;
}

cl_int graph_leave(cl_int status) {
    order_end_batch();
    return status;
}

void graphs_changed(void) { changes++; }

static struct claim *claim_of(const struct bytes *claims, uint64_t serial) {
    for (size_t i = 0; i < COUNT(struct claim, *claims); i++) {
        if (ITEMS(struct claim, *claims)[i].serial == serial) {
            return &ITEMS(struct claim, *claims)[i];
        }
    }
    return NULL;
}

// add_claims has each claim span all kernels too, since one may find an address in memory.
static void add_claims(struct bytes *claims, const struct graph *g) {
    size_t first_kernel = SIZE_MAX, last_kernel = 0;
    for (size_t i = 0; i < graph_length(g); i++) {
        if (graph_node(g, i)->launch.kernel) {
            first_kernel = first_kernel < i ? first_kernel : i;
            last_kernel = i;
        }
    }
    for (size_t i = 0; i < graph_length(g); i++) {
        struct bytes named = node_memory(graph_node(g, i));
        for (size_t j = 0; j < COUNT(struct memory *, named); j++) {
            struct memory *m = ITEMS(struct memory *, named)[j];
            struct claim *c = claim_of(claims, m->root->serial);
            uint64_t scope = mark_has(m->root, g->scope) ? g->scope : 0;
            if (!c && mark_has(m->root, scope)) {
                c = bytes_extend(claims, sizeof *c);
                *c = (struct claim){.serial = m->root->serial, .scope = scope, .first = first_kernel < i ? first_kernel : i};
            }
            if (c) {
                c->last = last_kernel > i ? last_kernel : i;
            }
            memory_drop(m);
        }
        bytes_free(&named);
    }
}

// yield_claims gives up the claims of a graph that another has too.
static void yield_claims(struct graph *g, const struct graph *other) {
    struct bytes theirs = {0};
    add_claims(&theirs, other);
    for (size_t i = 0; i < COUNT(struct claim, theirs); i++) {
        struct claim *own = claim_of(&g->claims, ITEMS(struct claim, theirs)[i].serial);
        if (own && (own->scope == 0 || own->scope == other->scope)) {
            g->claims.size -= sizeof *own;
            *own = ITEMS(struct claim, g->claims)[COUNT(struct claim, g->claims)];
            tally_note("shared-mark", "marked memory is stored all the same, since several command buffers use it: they may be one graph that "
                                      "host tasks divide. If they are not, mark it for each with fusec_mark_graph_internal");
        }
    }
    bytes_free(&theirs);
}

void graph_claim(struct graph *g) {
    if (marks_made() == 0 || g->claimed_at == changes + marks_made()) {
        return;
    }
    g->claimed_at = changes + marks_made();
    g->claims.size = 0;
    add_claims(&g->claims, g);
    for (size_t i = 0; i < graphs.room && g->claims.size > 0; i++) {
        const struct graph *other = graphs.slots[i].value;
        if (other && other != g && other->finalized) {
            yield_claims(g, other);
        }
    }
}

bool graph_pending(const struct graph *g) {
    cl_int status = CL_COMPLETE;
    if (g->last_run) {
        below(g->last_run)->clGetEventInfo(event_real(g->last_run), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    }
    return status > CL_COMPLETE;
}

bool graph_complete(const struct graph *g) {
    for (size_t i = 0; g->flags & FLAG_MUTABLE && i < graph_length(g); i++) {
        if (!launch_complete(&graph_node(g, i)->launch)) {
            return false;
        }
    }
    return true;
}

bool properties_read(const cl_ulong *list, const cl_ulong names[2], cl_ulong *const values[2], struct bytes *copy) {
    bool seen[2] = {false, false};
    size_t length = 0;
    for (; list && list[length]; length += 2) {
        size_t which = list[length] == names[1];
        if (list[length] != names[which] || seen[which]) {
            return false;
        }
        seen[which] = true;
        *values[which] = list[length + 1];
    }
    bytes_append(copy, list, list ? (length + 1) * sizeof *list : 0);
    return true;
}

static cl_int describe(struct graph *g, cl_uint count, const cl_command_queue *queues, const cl_ulong *properties) {
    if (count != 1 || !queues) {
        return CL_INVALID_VALUE;
    }
    const struct queue *q = queue_find(queues[0]);
    if (!q) {
        return CL_INVALID_COMMAND_QUEUE;
    }
    *g = (struct graph){.references = 1, .queue = q->handle, .context = q->context, .device = q->device, .revision = revisions_of(platform_of(q->device)).base};
    if (!properties_read(properties, (const cl_ulong[]){GRAPH_FLAGS, GRAPH_ASSERTS}, (cl_ulong *const[]){&g->flags, &g->asserts}, &g->properties) ||
        g->flags >= (cl_ulong)2 * FLAG_DEVICE_SIDE_SYNC || g->asserts > ASSERT_NO_MORE_GROUPS) {
        return CL_INVALID_VALUE;
    }
    return g->flags & FLAG_DEVICE_SIDE_SYNC ? CL_INVALID_PROPERTY : CL_SUCCESS;
}

static struct graph *CL_API_CALL create(cl_uint count, const cl_command_queue *queues, const cl_ulong *properties, cl_int *status) {
    struct graph described = {0}, *g = NULL;
    order_begin_batch();
    cl_int result = describe(&described, count, queues, properties);
    if (result == CL_SUCCESS) {
        g = duplicate(&described, sizeof described);
        layer()->clRetainCommandQueue(g->queue);
        table_put(&graphs, g, g);
    } else {
        bytes_free(&described.properties);
    }
    order_end_batch();
    if (status) {
        *status = result;
    }
    return g;
}

static cl_int CL_API_CALL finalize(struct graph *g) {
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    if (g->finalized) {
        return graph_leave(CL_INVALID_OPERATION);
    }
    g->finalized = true;
    g->scope = mark_scope();
    graphs_changed();
    for (size_t i = 0; i < graphs.room; i++) { // another may lose a claim to this one
        struct graph *each = graphs.slots[i].value;
        size_t claims = each ? each->claims.size : 0;
        if (claims > 0) {
            graph_claim(each);
        }
        if (each && (each == g || each->claims.size != claims) && graph_complete(each)) {
            graph_rehearse(each);
        }
    }
    return graph_leave(CL_SUCCESS);
}

static cl_int CL_API_CALL retain(struct graph *g) {
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    g->references++;
    return graph_leave(CL_SUCCESS);
}

// destroy need not wait for runs: the driver keeps what those use.
static void destroy(void *record) {
    struct graph *g = record;
    for (size_t i = 0; i < graph_length(g); i++) {
        node_free(graph_node(g, i));
    }
    if (g->last_run) {
        layer()->clReleaseEvent(g->last_run);
    }
    layer()->clReleaseCommandQueue(g->queue);
    bytes_free(&g->nodes);
    bytes_free(&g->properties);
    bytes_free(&g->claims);
    free(g);
}

static cl_int CL_API_CALL release(struct graph *g) {
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    if (--g->references == 0) {
        table_remove(&graphs, g);
        graphs_changed();
        order_after(destroy, g);
    }
    return graph_leave(CL_SUCCESS);
}

static cl_uint state_of(const struct graph *g) {
    return !g->finalized ? STATE_RECORDING : graph_pending(g) || (g->revision >= REVISION(8) && !graph_complete(g)) ? STATE_NOT_READY : STATE_EXECUTABLE;
}

static cl_int answer(const struct graph *g, cl_uint name, size_t room, void *into, size_t *size) {
    switch (name) {
    case INFO_QUEUES:
        return driver_answer((const void *)&g->queue, sizeof(cl_command_queue), room, into, size);
    case INFO_NUM_QUEUES:
        return driver_answer(&(cl_uint){1}, sizeof(cl_uint), room, into, size);
    case INFO_REFERENCE_COUNT:
        return driver_answer(&(cl_uint){g->references}, sizeof(cl_uint), room, into, size);
    case INFO_STATE:
        return driver_answer(&(cl_uint){state_of(g)}, sizeof(cl_uint), room, into, size);
    case INFO_PROPERTIES:
        return driver_answer(g->properties.data, g->properties.size, room, into, size);
    case INFO_CONTEXT:
        return driver_answer((const void *)&g->context, sizeof(cl_context), room, into, size);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int CL_API_CALL get_info(struct graph *g, cl_uint name, size_t room, void *into, size_t *size) {
    return graph_enter(g) ? graph_leave(answer(g, name, room, into, size)) : INVALID_GRAPH;
}

void *graph_function(const char *name) {
    return function_named((const struct named_function[]){{"clCreateCommandBufferKHR", (void *)create},
                                                          {"clFinalizeCommandBufferKHR", (void *)finalize},
                                                          {"clRetainCommandBufferKHR", (void *)retain},
                                                          {"clReleaseCommandBufferKHR", (void *)release},
                                                          {"clGetCommandBufferInfoKHR", (void *)get_info},
                                                          {0}},
                          name);
}
