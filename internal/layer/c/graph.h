// cl_khr_command_buffer and its mutable dispatch, which the layer provides in place of the driver. Here a command buffer is a graph.
//
// A graph is a list of commands. To run it is to enqueue them in that order, which keeps all its sync points, through the layer's
// own functions and as windows of their own. The compiler finds what is independent from the memory that they use.
// All is under the order lock, as a batch.
#pragma once

#include "pass.h"
#include "window.h"

// The extensions' numbers. Khronos's headers have them under longer names, and differ from one revision to the next.
enum {
    INVALID_MUTABLE_COMMAND = -1141, INVALID_SYNC_POINTS = -1139, INVALID_GRAPH = -1138,
    GRAPH_FLAGS = 0x1293, GRAPH_ASSERTS = 0x12b7, UPDATABLE_FIELDS = 0x12b1, COMMAND_ASSERTS = 0x12b8,
    FLAG_SIMULTANEOUS = 1, FLAG_MUTABLE = 2, ASSERT_NO_MORE_GROUPS = 1,
    FIELD_OFFSET = 1, FIELD_GLOBAL = 2, FIELD_LOCAL = 4, FIELD_ARGUMENTS = 8, FIELD_EXECUTION = 16, ALL_FIELDS = 31,
};

#define REVISION(patch) (9U << 12U | (patch)) // 0.9.patch

// The revisions of the two extensions that a platform has through the layer; zeros if it is left to the driver.
struct revisions {
    cl_uint base, updates;
};

struct revisions revisions_of(cl_platform_id platform);

// A launch is what an update can change. Its kernel is a clone that nothing else has.
struct launch {
    cl_kernel kernel;
    struct range range;
};

struct node {
    struct graph *graph;
    cl_command_type type;
    struct bytes retained; // the cl_mems that it names

    struct launch launch;
    cl_kernel original;
    cl_ulong fields;
    struct bytes properties;

    struct place to, from;
    size_t size, to_origin[3], from_origin[3], region[3], pitches[4];
    struct bytes pattern;
};

struct graph {
    unsigned references;
    cl_command_queue queue;
    cl_context context;
    cl_device_id device;
    cl_uint revision;
    struct bytes properties;
    cl_ulong flags, asserts;

    struct bytes nodes; // pointers
    cl_uint sync_points;
    bool finalized;
    cl_event last_run; // in the revisions that have a pending state

    uint64_t scope;
    struct bytes claims;
    uint64_t claimed_at;
};

static inline size_t graph_length(const struct graph *g) { return COUNT(struct node *, g->nodes); }
static inline struct node *graph_node(const struct graph *g, size_t i) { return ITEMS(struct node *, g->nodes)[i]; }

// graph_enter begins a batch and returns true, if a handle is that of a graph. graph_leave ends it, and returns a status.
bool graph_enter(const struct graph *g);
cl_int graph_leave(cl_int status);
// graphs_changed notes that some graph names other memory now.
void graphs_changed(void);
// graph_claim brings a graph's claims up to date.
void graph_claim(struct graph *g);
bool graph_pending(const struct graph *g);
// graph_complete reports whether all of a graph's kernels have their arguments.
bool graph_complete(const struct graph *g);
// graph_rehearse has the compiler make a graph's plans, and waits for them.
void graph_rehearse(struct graph *g);

// properties_read copies a list that may have two names, each once, and gives their values. It reports whether the list is valid.
bool properties_read(const cl_ulong *list, const cl_ulong names[2], cl_ulong *const values[2], struct bytes *copy);

// node_retain has a node keep the buffers and images that it names now, and no others.
void node_retain(struct node *n);
// node_memory returns the records of the memory that a node names, each held.
struct bytes node_memory(const struct node *n);
void node_free(struct node *n);
// node_find returns whether a handle is that of a launch.
bool node_find(const struct node *n);
void node_publish(struct node *n);
// launch_check returns the error that a driver would have for a range.
cl_int launch_check(const struct launch *l, cl_device_id device);
bool launch_complete(const struct launch *l);

// A named function is one of an extension. Each file that has some returns the one with a name, or NULL.
struct named_function {
    const char *name;
    void *function;
};

void *function_named(const struct named_function *list, const char *name);
void *graph_function(const char *name);
void *recording_function(const char *name, struct revisions r);
void *replay_function(const char *name);
void *update_function(const char *name, struct revisions r);
