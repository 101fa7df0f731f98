/* Making, copying and changing graphs. */
#include "host/graph.h"

/* Nodes and edges, in a whole run, with each copy counted. */
enum { GRAPH_PARTS = 1 << 22 };

static void release(void *work) {
    if (work) g_rc_box_release(work);
}

WorkGraph *work_graph_new(Host *host) {
    WorkGraph *graph = g_new(WorkGraph, 1);
    *graph = (WorkGraph){.handle = (host->graphs->len + 1) * PROTOCOL_GRAPH_UNIT,
                         .nodes = g_ptr_array_new_with_free_func(release),
                         .edges = g_array_new(false, false, sizeof(Edge))};
    g_ptr_array_add(host->graphs, graph);
    return graph;
}

static void empty(WorkGraph *graph) {
    g_clear_pointer(&graph->nodes, g_ptr_array_unref);
    g_clear_pointer(&graph->edges, g_array_unref);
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
    if (graph && graph->nodes && !graph->origin) return graph;
    misuse(message, CUDA_INVALID_VALUE, "the graph %s", graph ? "has been destroyed" : "was never created");
    return NULL;
}

WorkGraph *graph_of_node(const Message *message, uint64_t handle, uint32_t *node) {
    WorkGraph *graph = graph_of(message, handle);
    *node = (uint32_t)handle - 1;
    if (!graph || *node < graph->nodes->len) return graph;
    misuse(message, CUDA_INVALID_VALUE, "the graph has no such node");
    return NULL;
}

static int by_target(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    return a->to != b->to ? (a->to > b->to) - (a->to < b->to) : (a->from > b->from) - (a->from < b->from);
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

/* Works back from the nodes that none follows. False if the edges form a cycle. */
static bool put_in_order(WorkGraph *graph) {
    guint count = graph->nodes->len, placed = count;
    const Edge *edges = (const Edge *)graph->edges->data;
    g_autofree uint32_t *followers = g_new0(uint32_t, count);
    for (guint i = 0; i < graph->edges->len; i++) followers[edges[i].from]++;
    graph->order = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), count);
    uint32_t *order = (uint32_t *)graph->order->data;
    for (uint32_t node = count; node-- > 0;)
        if (!followers[node]) order[--placed] = node;
    for (guint next = count; next-- > placed;)
        for (guint i = graph_first_edge_to(graph, order[next]);
             i < graph->edges->len && edges[i].to == order[next]; i++)
            if (--followers[edges[i].from] == 0) order[--placed] = edges[i].from;
    return placed == 0;
}

static void take_work(Host *host, WorkGraph *graph, const WorkGraph *from) {
    graph_count_parts(host, (uint64_t)from->nodes->len + from->edges->len);
    g_ptr_array_set_size(graph->nodes, 0);
    for (guint i = 0; i < from->nodes->len; i++)
        g_ptr_array_add(graph->nodes, from->nodes->pdata[i] ? g_rc_box_acquire(from->nodes->pdata[i]) : NULL);
}

int on_graph_create(Message *message) {
    const Request *request = message->request;
    bool copies = request->graph.from || request->graph.executable;
    const WorkGraph *from = copies ? graph_of(message, request->graph.from) : NULL;
    if (copies && !from) return CUDA_INVALID_VALUE;
    WorkGraph *graph = work_graph_new(message->host);
    if (from) {
        take_work(message->host, graph, from);
        g_array_append_vals(graph->edges, from->edges->data, from->edges->len);
        g_array_sort(graph->edges, by_target);
    }
    if (request->graph.executable && !put_in_order(graph)) {
        empty(graph);
        return misuse(message, CUDA_INVALID_VALUE, "the graph's dependencies form a cycle");
    }
    message->thread->reply.values[0] = graph->handle;
    return CUDA_SUCCESS;
}

static bool is_same_shape(const WorkGraph *executable, WorkGraph *graph) {
    g_array_sort(graph->edges, by_target);
    return executable->nodes->len == graph->nodes->len && executable->edges->len == graph->edges->len &&
           (!graph->edges->len ||
            memcmp(executable->edges->data, graph->edges->data, graph->edges->len * sizeof(Edge)) == 0);
}

/* A failure is no misuse: programs try this, and instantiate afresh if it fails. */
int on_graph_update(Message *message) {
    WorkGraph *from = graph_of(message, message->request->graph.from);
    WorkGraph *to = from ? graph_of(message, message->request->graph.to) : NULL;
    if (!to || to == from) return CUDA_INVALID_VALUE;
    if (!is_same_shape(to, from)) return CUDA_UPDATE_FAILURE;
    take_work(message->host, to, from);
    return CUDA_SUCCESS;
}

int on_graph_destroy(Message *message) {
    WorkGraph *graph = graph_of(message, message->request->graph.from);
    if (graph) empty(graph);
    return graph ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

int on_graph_grow(Message *message) {
    WorkGraph *graph = graph_of(message, message->request->graph.from);
    if (!graph) return CUDA_INVALID_VALUE;
    if (message->request->graph.grows && graph->order) return garbled(message);
    if (message->request->graph.grows) g_ptr_array_add(graph->nodes, NULL);
    message->thread->reply.values[0] = graph->nodes->len;
    return CUDA_SUCCESS;
}

int on_graph_edge(Message *message) {
    Edge edge;
    WorkGraph *graph = graph_of_node(message, message->request->graph.from, &edge.from);
    const WorkGraph *other = graph ? graph_of_node(message, message->request->graph.to, &edge.to) : NULL;
    if (!other) return CUDA_INVALID_VALUE;
    if (other != graph || graph->order)
        return misuse(message, CUDA_INVALID_VALUE, "a node can depend only on nodes of its own graph");
    g_array_append_val(graph->edges, edge);
    return CUDA_SUCCESS;
}
