/* Graphs, and the capture of streams into them. A node keeps the request that would have queued its work, and
 * a launch serves that request again. The host owns every graph, and destroyed ones keep only their number.
 */
#pragma once

#include "host/state.h"

/* Shared between the copies of a graph, as a GRcBox. */
typedef struct {
    Request request;
    Handler *handle;
    HostSite site;
    const char *name;
    uint8_t bytes[];
} NodeWork;

typedef struct {
    uint32_t from, to;
} Edge;

struct WorkGraph {
    uint64_t handle;
    GPtrArray *nodes; /* of NodeWork, or NULL for an empty node; itself NULL once destroyed */
    GArray *edges;

    /* While it is being captured. */
    Stream *origin;
    const Thread *capturer;
    bool is_relaxed;

    /* If it is executable. Its edges are then sorted by `to`. */
    GArray *order;       /* of nodes, each after all that it follows */
    GPtrArray *branches; /* the streams that its work runs in, besides the one that it is launched in */
    Work *last_launch;
};

/* graph.c */
WorkGraph *work_graph_new(Host *host);
void work_graph_free(WorkGraph *graph);
/* Ends the run if there have been too many nodes and edges. */
void graph_count_parts(Host *host, uint64_t parts);
/* The live graph that a handle of its own, or of one of its nodes, belongs to. NULL, as a misuse, if none. */
WorkGraph *graph_of(const Message *message, uint64_t handle);
/* Likewise, and the handle must be a node's. */
WorkGraph *graph_of_node(const Message *message, uint64_t handle, uint32_t *node);
/* The index of the first edge to `node`, or past it, in an executable graph. */
guint graph_first_edge_to(const WorkGraph *graph, uint32_t node);
Handler on_graph_create, on_graph_update, on_graph_destroy, on_graph_grow, on_graph_edge;

/* graph_launch.c */
Handler on_graph_launch;

/* capture.c */
bool frontier_is_live(const Frontier *frontier);
void frontier_clear(Frontier *frontier);
/* Where a request names its stream, or NULL. */
uint64_t *stream_field(Request *request);
/* Whether work for this stream, which exists, would go into a graph. */
bool goes_into_graph(const Message *message, uint64_t stream);
/* For a checked request to queue work: true if it went into a graph instead. */
bool capture_takes(const Message *message, Handler *handle);
/* Serves or refuses a call that a capture bears on, and returns true; or else does nothing. */
bool capture_intercepts(Message *message, int *status);
Handler on_capture_begin, on_capture_end;
