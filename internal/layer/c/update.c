// Mutable dispatch: changing a graph's launches, and asking about them.
#include "graph.h"
#include "lock.h"
#include "pointer.h"
#include "usm.h"

enum {
    INFO_QUEUE = 0x12a0, INFO_GRAPH, INFO_PROPERTIES, INFO_KERNEL, INFO_DIMENSIONS, INFO_OFFSET, INFO_GLOBAL, INFO_LOCAL, INFO_TYPE = 0x12ad,
};

// The extension's structs. An item is an argument with its index, or some execution info with its name.
struct item {
    cl_uint which;
    size_t size;
    const void *value;
};

struct config {
    struct node *node;
    cl_uint argument_count, pointer_count, info_count, dims;
    const struct item *arguments, *pointers, *infos;
    const size_t *offset, *global, *local;
};

// Before revision 0.9.2 of mutable dispatch, configs come in one of these.
struct old_configs {
    cl_uint type;
    const void *next;
    cl_uint count;
    const struct old_config {
        cl_uint type;
        const void *next;
        struct config config;
    } *list;
};

// A change is a launch as it was, in case a later config has a fault.
struct change {
    struct node *node;
    struct launch before;
};

static cl_int check(const struct graph *g, const struct config *c) {
    if (!node_find(c->node) || c->node->graph != g) {
        return INVALID_MUTABLE_COMMAND;
    }
    if (!c->argument_count != !c->arguments || !c->pointer_count != !c->pointers || !c->info_count != !c->infos) {
        return CL_INVALID_VALUE;
    }
    cl_ulong fields = (c->offset ? FIELD_OFFSET : 0) | (c->global ? FIELD_GLOBAL : 0) | (c->local ? FIELD_LOCAL : 0) |
                      (c->arguments || c->pointers ? FIELD_ARGUMENTS : 0) | (c->infos ? FIELD_EXECUTION : 0);
    return fields & ~c->node->fields || (c->dims != 0 && c->dims != c->node->launch.range.dims) ? CL_INVALID_OPERATION : CL_SUCCESS;
}

static cl_int set_pointer(cl_kernel kernel, const struct item *item) {
    return (pointer_usm(item->value) ? usm_set_argument : layer()->clSetKernelArgSVMPointer)(kernel, item->which, item->value);
}

static cl_int apply(struct launch *l, const struct config *c) {
    const struct range *r = &l->range;
    l->range = range_of(r->dims, c->offset ? c->offset : r->offset, c->global ? c->global : r->global, c->local ? c->local : r->local[0] ? r->local : NULL);
    cl_int status = r->dims == 0 ? CL_INVALID_WORK_GROUP_SIZE : c->global || c->local ? launch_check(l, c->node->graph->device) : CL_SUCCESS;
    for (cl_uint i = 0; status == CL_SUCCESS && i < c->argument_count; i++) {
        status = layer()->clSetKernelArg(l->kernel, c->arguments[i].which, c->arguments[i].size, c->arguments[i].value);
    }
    for (cl_uint i = 0; status == CL_SUCCESS && i < c->pointer_count; i++) {
        status = set_pointer(l->kernel, &c->pointers[i]);
    }
    for (cl_uint i = 0; status == CL_SUCCESS && i < c->info_count; i++) {
        status = layer()->clSetKernelExecInfo(l->kernel, c->infos[i].which, c->infos[i].size, c->infos[i].value);
    }
    return status;
}

static cl_int change(const struct graph *g, const struct config *c, struct bytes *changes) {
    cl_int status = c ? check(g, c) : CL_INVALID_VALUE;
    cl_kernel clone = status ? NULL : layer()->clCloneKernel(c->node->launch.kernel, &status);
    if (status != CL_SUCCESS) {
        return status;
    }
    bytes_append(changes, &(struct change){c->node, c->node->launch}, sizeof(struct change));
    c->node->launch.kernel = clone;
    return apply(&c->node->launch, c);
}

// conclude keeps all changes, or none.
static cl_int conclude(struct bytes *changes, cl_int status) {
    for (size_t i = COUNT(struct change, *changes); i-- > 0;) {
        const struct change *c = &ITEMS(struct change, *changes)[i];
        layer()->clReleaseKernel(status == CL_SUCCESS ? c->before.kernel : c->node->launch.kernel);
        if (status == CL_SUCCESS) {
            node_retain(c->node);
        } else {
            c->node->launch = c->before;
        }
    }
    bytes_free(changes);
    graphs_changed();
    return graph_leave(status);
}

static cl_int check_graph(const struct graph *g) { return g->finalized && g->flags & FLAG_MUTABLE ? CL_SUCCESS : CL_INVALID_OPERATION; }

static cl_int CL_API_CALL update(struct graph *g, cl_uint count, const cl_uint *types, const struct config *const *configs) {
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    struct bytes changes = {0};
    cl_int status = !count != !types || !count != !configs ? CL_INVALID_VALUE : check_graph(g);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
        status = types[i] == 0 ? change(g, configs[i], &changes) : CL_INVALID_VALUE;
    }
    return conclude(&changes, status);
}

static cl_int CL_API_CALL old_update(struct graph *g, const struct old_configs *configs) {
    if (!graph_enter(g)) {
        return INVALID_GRAPH;
    }
    struct bytes changes = {0};
    cl_int status = !configs || configs->type != 0 || configs->next || !configs->list ? CL_INVALID_VALUE : check_graph(g);
    for (cl_uint i = 0; status == CL_SUCCESS && i < configs->count; i++) {
        status = change(g, &configs->list[i].config, &changes);
    }
    return conclude(&changes, status);
}

static cl_int answer(const struct node *n, cl_uint name, size_t room, void *into, size_t *size) {
    const struct range *r = &n->launch.range;
    switch (name) {
    case INFO_QUEUE:
        return driver_answer((const void *)&n->graph->queue, sizeof(cl_command_queue), room, into, size);
    case INFO_GRAPH:
        return driver_answer((const void *)&n->graph, sizeof(struct graph *), room, into, size);
    case INFO_TYPE:
        return driver_answer(&n->type, sizeof n->type, room, into, size);
    case INFO_PROPERTIES:
        return driver_answer(n->properties.data, n->properties.size, room, into, size);
    case INFO_KERNEL:
        return driver_answer((const void *)&n->original, sizeof(cl_kernel), room, into, size);
    case INFO_DIMENSIONS:
        return driver_answer(&r->dims, sizeof r->dims, room, into, size);
    case INFO_OFFSET:
    case INFO_GLOBAL:
    case INFO_LOCAL:
        return driver_answer(name == INFO_OFFSET ? r->offset : name == INFO_GLOBAL ? r->global : r->local, r->dims * sizeof(size_t), room, into, size);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int CL_API_CALL get_info(struct node *n, cl_uint name, size_t room, void *into, size_t *size) {
    order_lock();
    cl_int status = node_find(n) ? answer(n, name, room, into, size) : INVALID_MUTABLE_COMMAND;
    order_unlock();
    return status;
}

void *update_function(const char *name, struct revisions r) {
    return function_named((const struct named_function[]){{"clUpdateMutableCommandsKHR", r.updates < REVISION(2) ? (void *)old_update : (void *)update},
                                                          {"clGetMutableCommandInfoKHR", (void *)get_info},
                                                          {0}},
                          name);
}
