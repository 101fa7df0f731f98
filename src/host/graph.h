/* Graphs, and the capture of streams into them. A node keeps the request that would have queued its work, and
 * a launch serves that request again. The host owns every graph, and destroyed ones keep only their number.
 */
#pragma once

#include "host/state.h"

/* Shared between the copies of a graph, as a GRcBox, unless it has graphs of its own. */
typedef struct {
    Request request;
    Handler *handle;
    HostSite site;
    const char *name;
    uint8_t bytes[];
} NodeWork;

typedef struct {
    NodeWork *work; /* NULL if it is empty */
    bool is_removed, is_disabled;
} GraphNode;

typedef struct {
    uint32_t from, to;
} Edge;

/* What a conditional node tests: a word of device memory. */
typedef struct {
    WorkGraph *graph; /* that it was made for */
    uint32_t initial;
    bool is_reset, is_used;
} Condition;

struct WorkGraph {
    uint64_t handle;
    uint64_t original; /* that it is a copy of */
    GArray *nodes;     /* NULL once destroyed */
    GArray *edges;
    uint32_t depth; /* above 0 for a child, or the body of a conditional node */
    uint32_t unused_conditions;
    const WorkGraph *instance; /* the latest */

    /* While it is being captured. */
    Stream *origin;
    const Thread *capturer;
    uint32_t capture;
    CaptureMode mode;
    GHashTable *loose_ends; /* captured nodes that nothing follows yet */

    /* If it is executable. Its edges are then sorted by `to`. */
    GArray *order;       /* of nodes, each after all that it follows */
    GPtrArray *branches; /* the streams that its work runs in, besides the one that it is launched in */
    Stream *home;        /* that it is launched in, if it is a body */
    Work *last_launch;
};

static inline GraphNode *graph_node(const WorkGraph *graph, uint32_t node) {
    return &g_array_index(graph->nodes, GraphNode, node);
}

static inline uint64_t graph_node_handle(const WorkGraph *graph, uint32_t node) {
    return graph->handle + 1 + node;
}

/* graph.c */
WorkGraph *work_graph_new(Host *host);
void work_graph_free(WorkGraph *graph);
/* Ends the run if there have been too many nodes and edges. */
void graph_count_parts(Host *host, uint64_t parts);
/* The live graph that a handle of its own, or of one of its nodes, belongs to. NULL, as a misuse, if none. */
WorkGraph *graph_of(const Message *message, uint64_t handle);
/* Likewise, and the handle must be a node's. */
WorkGraph *graph_of_node(const Message *message, uint64_t handle, uint32_t *node);
/* Returns the index of a new, empty node. */
uint32_t graph_add_node(WorkGraph *graph);
/* Takes `work`, which may be NULL. */
void graph_set_work(GraphNode *node, NodeWork *work);
/* A node's own graphs, one by one; NULL past the last. */
WorkGraph *graph_inner(const Host *host, const NodeWork *work, uint32_t index);
/* The index of the first edge to `node`, or past it, in an executable graph. */
guint graph_first_edge_to(const WorkGraph *graph, uint32_t node);
Handler on_graph_destroy, on_graph_grow, on_graph_change;

/* graph_copy.c */
/* A copy of the child graph that a request names, for a node of `parent`. */
int graph_copy_child(const Message *message, const WorkGraph *parent, uint64_t *child);
Handler on_graph_create, on_graph_update, on_graph_find;

/* graph_query.c */
Handler on_graph_list, on_graph_node;

/* graph_launch.c */
/* Queues the work of an executable graph. */
int graph_queue(const Message *message, WorkGraph *graph, Stream *stream);
Handler on_graph_launch;

/* graph_condition.c */
bool graph_has_conditions(const WorkGraph *graph);
/* Queues the fills that give conditions their defaults, in a graph and all its bodies. */
void conditions_reset(const Message *message, const WorkGraph *graph, const Stream *stream);
/* For a conditional node whose turn has come. If true, it comes again when that body has run. */
bool condition_queues_a_body(Host *host, Work *work);
Handler on_condition_create, on_condition;

/* capture.c */
bool frontier_is_live(const Frontier *frontier);
void frontier_clear(Frontier *frontier);
void frontier_join(Host *host, Frontier *frontier, const Frontier *other);
/* Where a request names its stream, or NULL. */
uint64_t *stream_field(Request *request);
uint64_t stream_named(const Message *message); /* 0 if it names none */
/* Whether work for this stream, which exists, would go into a graph. */
bool goes_into_graph(const Message *message, uint64_t stream);
/* For a checked request to queue work: true if it went into a graph instead. */
bool capture_takes(const Message *message, Handler *handle);
Handler on_capture_begin, on_capture_end, on_capture_follow, on_capture_mode;

/* capture_rules.c: serves or refuses a call that a capture bears on, and returns true; or else does nothing.
 */
bool capture_intercepts(Message *message, int *status);
