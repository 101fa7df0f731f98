/* What a program may read back from a graph. */
#include "host/graph.h"

static void add_nodes(GArray *list, const WorkGraph *graph, bool only_roots) {
    g_autofree bool *follows = g_new0(bool, graph->nodes->len);
    for (guint i = 0; only_roots && i < graph->edges->len; i++)
        follows[g_array_index(graph->edges, Edge, i).to] = true;
    for (uint32_t node = 0; node < graph->nodes->len; node++)
        if (!follows[node] && !graph_node(graph, node)->is_removed)
            g_array_append_vals(list, &(uint64_t){graph_node_handle(graph, node)}, 1);
}

static void add_ends(GArray *list, const WorkGraph *graph, GraphList which, uint32_t node) {
    for (guint i = 0; i < graph->edges->len; i++) {
        Edge edge = g_array_index(graph->edges, Edge, i);
        if ((which == NODES_BEFORE && edge.to != node) || (which == NODES_AFTER && edge.from != node))
            continue;
        uint32_t end = which == EDGE_STARTS || which == NODES_BEFORE ? edge.from : edge.to;
        g_array_append_vals(list, &(uint64_t){graph_node_handle(graph, end)}, 1);
    }
}

static bool add_frontier(GArray *list, const Stream *stream) {
    if (!stream || !frontier_is_live(&stream->frontier)) return stream != NULL;
    GHashTableIter each;
    void *node = NULL;
    for (g_hash_table_iter_init(&each, stream->frontier.nodes); g_hash_table_iter_next(&each, &node, NULL);)
        g_array_append_vals(
            list, &(uint64_t){graph_node_handle(stream->frontier.graph, GPOINTER_TO_UINT(node))}, 1);
    return true;
}

static bool add_listed(const Message *message, GArray *list) {
    uint64_t handle = message->request->graph.from;
    GraphList which = message->request->graph.which;
    if (which >= LAST_CAPTURED) return add_frontier(list, stream_of(message, handle));
    uint32_t node = 0;
    const WorkGraph *graph =
        which >= NODES_BEFORE ? graph_of_node(message, handle, &node) : graph_of(message, handle);
    if (!graph) return false;
    message->host->spent += (uint64_t)graph->nodes->len + graph->edges->len;
    if (which <= ROOT_NODES)
        add_nodes(list, graph, which == ROOT_NODES);
    else
        add_ends(list, graph, which, node);
    return true;
}

int on_graph_list(Message *message) {
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint64_t));
    if (!add_listed(message, list)) return CUDA_INVALID_VALUE;
    give_result(message->thread, list->data, MIN(list->len, message->request->graph.to) * sizeof(uint64_t));
    message->thread->reply.values[0] = list->len;
    return CUDA_SUCCESS;
}

/* An empty node has no request. */
int on_graph_node(Message *message) {
    uint32_t index = 0;
    const WorkGraph *graph = graph_of_node(message, message->request->graph.from, &index);
    if (!graph) return CUDA_INVALID_VALUE;
    const GraphNode *node = graph_node(graph, index);
    message->thread->reply.values[0] = node->is_disabled;
    if (node->work && message->request->graph.grows)
        give_result(message->thread, node->work->bytes, node->work->request.size);
    else if (node->work)
        give_result(message->thread, &node->work->request, sizeof(Request));
    return CUDA_SUCCESS;
}
