/* Making graphs, and changing their nodes and edges. */
#include "host/graph.h"

enum {
    GRAPH_PARTS = 1 << 22, /* nodes and edges, in a whole run, with each copy counted */
    PARTS_OF_A_GRAPH = 4,  /* about what it costs when it is empty */
};

void graph_set_work(GraphNode *node, NodeWork *work) {
    if (node->work) g_rc_box_release(node->work);
    node->work = work;
}

static void clear_node(void *node) {
    graph_set_work(node, NULL);
}

WorkGraph *work_graph_new(Host *host) {
    WorkGraph *graph = g_new(WorkGraph, 1);
    *graph = (WorkGraph){.handle = (host->graphs->len + 1) * PROTOCOL_GRAPH_UNIT,
                         .nodes = g_array_new(false, true, sizeof(GraphNode)),
                         .edges = g_array_new(false, false, sizeof(Edge))};
    g_array_set_clear_func(graph->nodes, clear_node);
    g_ptr_array_add(host->graphs, graph);
    graph_count_parts(host, PARTS_OF_A_GRAPH);
    return graph;
}

static void empty(WorkGraph *graph) {
    g_clear_pointer(&graph->nodes, g_array_unref);
    g_clear_pointer(&graph->edges, g_array_unref);
    g_clear_pointer(&graph->loose_ends, g_hash_table_unref);
    g_clear_pointer(&graph->order, g_array_unref);
    g_clear_pointer(&graph->branches, g_ptr_array_unref);
}

void work_graph_free(WorkGraph *graph) {
    empty(graph);
    g_free(graph);
}

void graph_count_parts(Host *host, uint64_t parts) {
    host->graph_parts += parts;
    if (host->graph_parts > GRAPH_PARTS)
        host_stop(host, HOST_UNSUPPORTED, "the program's graphs have more than %d nodes and edges",
                  GRAPH_PARTS);
}

WorkGraph *graph_of(const Message *message, uint64_t handle) {
    const GPtrArray *graphs = message->host->graphs;
    uint64_t id = handle / PROTOCOL_GRAPH_UNIT - 1;
    WorkGraph *graph = id < graphs->len ? graphs->pdata[id] : NULL;
    if (graph && graph->nodes) return graph;
    misuse(message, CUDA_INVALID_VALUE, "the graph %s", graph ? "has been destroyed" : "was never created");
    return NULL;
}

WorkGraph *graph_of_node(const Message *message, uint64_t handle, uint32_t *node) {
    WorkGraph *graph = graph_of(message, handle);
    *node = (uint32_t)handle - 1;
    if (!graph || (*node < graph->nodes->len && !graph_node(graph, *node)->is_removed)) return graph;
    misuse(message, CUDA_INVALID_VALUE, "the graph has no such node");
    return NULL;
}

uint32_t graph_add_node(WorkGraph *graph) {
    return g_array_set_size(graph->nodes, graph->nodes->len + 1)->len - 1;
}

WorkGraph *graph_inner(const Host *host, const NodeWork *work, uint32_t index) {
    const Request *request = work ? &work->request : &(Request){0};
    uint64_t first = request->call == CALL_CONDITION ? request->condition.bodies : request->graph.from;
    uint32_t count =
        request->call == CALL_CONDITION ? request->condition.count : request->call == CALL_GRAPH_LAUNCH;
    return index < count ? host->graphs->pdata[first / PROTOCOL_GRAPH_UNIT - 1 + index] : NULL;
}

guint graph_first_edge_to(const WorkGraph *graph, uint32_t node) {
    guint low = 0;
    for (guint high = graph->edges->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(graph->edges, Edge, middle).to < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Inner graphs are never emptied, for a launch that is under way may still come to them. */
int on_graph_destroy(Message *message) {
    WorkGraph *graph = graph_of(message, message->request->graph.from);
    if (!graph) return CUDA_INVALID_VALUE;
    if (graph->depth) return misuse(message, CUDA_INVALID_VALUE, "the graph belongs to a node of another");
    if (graph->origin) return misuse(message, CUDA_ILLEGAL_STATE, "the graph is still being captured");
    empty(graph);
    return CUDA_SUCCESS;
}

int on_graph_grow(Message *message) {
    WorkGraph *graph = graph_of(message, message->request->graph.from);
    if (!graph) return CUDA_INVALID_VALUE;
    if (message->request->graph.grows && graph->order) return garbled(message);
    if (message->request->graph.grows) graph_add_node(graph);
    message->thread->reply.values[0] = graph->nodes->len;
    return CUDA_SUCCESS;
}

/* Removes the edge or, if both its ends are one node, all of that node's. Returns how many went. */
static guint remove_edges(Host *host, WorkGraph *graph, Edge gone) {
    guint kept = 0, all = graph->edges->len;
    for (guint i = 0; i < all; i++) {
        Edge edge = g_array_index(graph->edges, Edge, i);
        int shared_ends = (edge.from == gone.from) + (edge.to == gone.to);
        if (shared_ends < (gone.from == gone.to ? 1 : 2)) g_array_index(graph->edges, Edge, kept++) = edge;
    }
    g_array_set_size(graph->edges, kept);
    host->spent += all;
    return all - kept;
}

static int change_edge(const Message *message, WorkGraph *graph, Edge edge) {
    const WorkGraph *other = graph_of_node(message, message->request->graph.to, &edge.to);
    if (!other) return CUDA_INVALID_VALUE;
    if (other != graph || graph->order || edge.from == edge.to)
        return misuse(message, CUDA_INVALID_VALUE, "a node can depend only on other nodes of its own graph");
    if (message->request->graph.which == ADD_EDGE)
        g_array_append_val(graph->edges, edge);
    else if (!remove_edges(message->host, graph, edge))
        return misuse(message, CUDA_INVALID_VALUE, "the graph has no such dependency");
    return CUDA_SUCCESS;
}

static int remove_node(const Message *message, WorkGraph *graph, uint32_t node) {
    if (graph->order) return garbled(message);
    remove_edges(message->host, graph, (Edge){node, node});
    graph_set_work(graph_node(graph, node), NULL);
    graph_node(graph, node)->is_removed = true;
    return CUDA_SUCCESS;
}

static int switch_node(const Message *message, GraphNode *node) {
    const Request *work = node->work ? &node->work->request : &(Request){0};
    bool is_staged_copy = work->call == CALL_GRAPH_LAUNCH && work->size;
    if (work->call != CALL_LAUNCH && work->call != CALL_COPY && work->call != CALL_FILL && !is_staged_copy)
        return misuse(message, CUDA_INVALID_VALUE, "only kernels, copies and fills can be disabled");
    node->is_disabled = message->request->graph.which == DISABLE_NODE;
    return CUDA_SUCCESS;
}

int on_graph_change(Message *message) {
    uint32_t node = 0;
    WorkGraph *graph = graph_of_node(message, message->request->graph.from, &node);
    if (!graph) return CUDA_INVALID_VALUE;
    switch (message->request->graph.which) {
    case ADD_EDGE:
    case REMOVE_EDGE: return change_edge(message, graph, (Edge){.from = node});
    case REMOVE_NODE: return remove_node(message, graph, node);
    case ENABLE_NODE:
    case DISABLE_NODE: return switch_node(message, graph_node(graph, node));
    default: return garbled(message);
    }
}
