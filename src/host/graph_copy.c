/* Clones and executable graphs. Each is a copy of a graph with all the graphs inside it. */
#include "host/graph.h"

enum { DEEPEST_CHILD = 64 };

typedef struct {
    const Message *message;
    bool is_executable;
    bool is_body; /* or lies within one */
} Copying;

static int by_target(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    return a->to != b->to ? (a->to > b->to) - (a->to < b->to) : (a->from > b->from) - (a->from < b->from);
}

/* Works back from the nodes that none follows. False if the edges form a cycle. */
static bool put_in_order(WorkGraph *graph) {
    guint count = graph->nodes->len, placed = count;
    const Edge *edges = (const Edge *)graph->edges->data;
    g_autofree uint32_t *followers = g_new0(uint32_t, count);
    for (guint i = 0; i < graph->edges->len; i++) followers[edges[i].from]++;
    g_autoptr(GArray) sorted = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), count);
    uint32_t *order = (uint32_t *)sorted->data;
    for (uint32_t node = count; node-- > 0;)
        if (!followers[node]) order[--placed] = node;
    for (guint next = count; next-- > placed;)
        for (guint i = graph_first_edge_to(graph, order[next]);
             i < graph->edges->len && edges[i].to == order[next]; i++)
            if (--followers[edges[i].from] == 0) order[--placed] = edges[i].from;
    if (placed == 0) graph->order = g_steal_pointer(&sorted);
    return placed == 0;
}

static int copy_graph(Copying copying, WorkGraph *to, const WorkGraph *from);

/* The bodies of one node have handles in a row, so all are made before any is filled. */
static int copy_inner_graphs(Copying copying, NodeWork *from, GraphNode *to, uint32_t depth) {
    Host *host = copying.message->host;
    NodeWork *work = g_rc_box_dup(sizeof *from + from->request.size + 1, from);
    bool is_condition = work->request.call == CALL_CONDITION;
    *(is_condition ? &work->request.condition.bodies : &work->request.graph.from) =
        (host->graphs->len + 1) * PROTOCOL_GRAPH_UNIT;
    for (uint32_t i = 0; graph_inner(host, from, i); i++) work_graph_new(host)->depth = depth + 1;
    copying.is_body |= is_condition;
    int status = CUDA_SUCCESS;
    for (uint32_t i = 0; graph_inner(host, from, i) && status == CUDA_SUCCESS; i++)
        status = copy_graph(copying, graph_inner(host, work, i), graph_inner(host, from, i));
    if (status == CUDA_SUCCESS) graph_set_work(to, g_rc_box_acquire(work));
    g_rc_box_release(work);
    return status;
}

static bool may_be_in_a_body(const Request *work) {
    return work->call == CALL_LAUNCH || work->call == CALL_COPY || work->call == CALL_FILL ||
           work->call == CALL_GRAPH_LAUNCH || work->call == CALL_CONDITION;
}

static int copy_work(Copying copying, NodeWork *from, GraphNode *to, uint32_t depth) {
    if (from && copying.is_body && !may_be_in_a_body(&from->request))
        return misuse(copying.message, CUDA_INVALID_VALUE,
                      "the body of a conditional node may hold only kernels, fills, and copies of device or "
                      "pinned memory, and this one has %s",
                      from->name);
    if (from && graph_inner(copying.message->host, from, 0))
        return copy_inner_graphs(copying, from, to, depth);
    graph_set_work(to, from ? g_rc_box_acquire(from) : NULL);
    return CUDA_SUCCESS;
}

/* `to` has as many nodes as `from`, and may be the same graph. */
static int take_work(Copying copying, WorkGraph *to, const WorkGraph *from) {
    Host *host = copying.message->host;
    graph_count_parts(host, (uint64_t)from->nodes->len + from->edges->len);
    if (to->depth > DEEPEST_CHILD)
        host_stop(host, HOST_UNSUPPORTED, "graphs are nested more than %d deep", DEEPEST_CHILD);
    int status = host->end ? CUDA_NOT_SUPPORTED : CUDA_SUCCESS;
    for (guint i = 0; i < from->nodes->len && status == CUDA_SUCCESS; i++)
        status = copy_work(copying, graph_node(from, i)->work, graph_node(to, i), to->depth);
    return status;
}

static int copy_graph(Copying copying, WorkGraph *to, const WorkGraph *from) {
    if (copying.is_executable && from->unused_conditions)
        return misuse(copying.message, CUDA_INVALID_VALUE,
                      "the graph has a conditional handle that no node uses");
    to->original = from->order ? from->original : from->handle;
    for (guint i = 0; i < from->nodes->len; i++) {
        GraphNode *node = graph_node(to, graph_add_node(to));
        *node = *graph_node(from, i);
        node->work = NULL;
    }
    g_array_append_vals(to->edges, from->edges->data, from->edges->len);
    g_array_sort(to->edges, by_target);
    int status = take_work(copying, to, from);
    if (status != CUDA_SUCCESS || !copying.is_executable || put_in_order(to)) return status;
    return misuse(copying.message, CUDA_INVALID_VALUE, "the graph's dependencies form a cycle");
}

static int refuse_conditions(const Message *message, const char *what) {
    return misuse(message, CUDA_NOT_SUPPORTED, "a graph with conditional nodes cannot %s", what);
}

int graph_copy_child(const Message *message, const WorkGraph *parent, uint64_t *child) {
    const WorkGraph *from = graph_of(message, message->request->graph.from);
    if (!from) return CUDA_INVALID_VALUE;
    if (graph_has_conditions(from)) return refuse_conditions(message, "be the child of another");
    WorkGraph *copy = work_graph_new(message->host);
    copy->depth = parent->depth + 1;
    *child = copy->handle;
    return copy_graph((Copying){message, parent->order != NULL, false}, copy, from);
}

static int check_original(const Message *message, const WorkGraph *from) {
    bool is_conditional = graph_has_conditions(from);
    if (!message->request->graph.executable)
        return is_conditional ? refuse_conditions(message, "be cloned") : 0;
    if (from->origin) return misuse(message, CUDA_CAPTURE_UNSUPPORTED, "the graph is still being captured");
    if (from->depth) return misuse(message, CUDA_NOT_SUPPORTED, "the graph belongs to a node of another");
    if (is_conditional && from->instance && from->instance->nodes)
        return refuse_conditions(message, "have two instances at once");
    return CUDA_SUCCESS;
}

int on_graph_create(Message *message) {
    const Request *request = message->request;
    bool is_executable = request->graph.executable, copies = request->graph.from || is_executable;
    WorkGraph *from = copies ? graph_of(message, request->graph.from) : NULL;
    int status = !copies ? CUDA_SUCCESS : from ? check_original(message, from) : CUDA_INVALID_VALUE;
    if (status != CUDA_SUCCESS) return status;
    WorkGraph *graph = work_graph_new(message->host);
    if (from) status = copy_graph((Copying){message, is_executable, false}, graph, from);
    if (status != CUDA_SUCCESS) return status;
    if (from && is_executable) from->instance = graph;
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
    if (!to || !to->order || to->depth || from->order) return CUDA_INVALID_VALUE;
    if (!is_same_shape(to, from)) return CUDA_UPDATE_FAILURE;
    return take_work((Copying){message, true, false}, to, from);
}

static const WorkGraph *copy_within(Host *host, const WorkGraph *graph, uint64_t original) {
    const WorkGraph *found = graph->original == original ? graph : NULL, *inner = NULL;
    for (guint node = 0; node < graph->nodes->len && !found; node++, host->spent++)
        for (uint32_t i = 0; !found && (inner = graph_inner(host, graph_node(graph, node)->work, i)); i++)
            found = copy_within(host, inner, original);
    return found;
}

/* The node is asked for to be changed, so launches that are under way keep the bodies that they had. One that
 * is in no original is taken to be of a graph that this was updated from. */
int on_graph_find(Message *message) {
    uint64_t index = message->request->graph.from % PROTOCOL_GRAPH_UNIT;
    uint64_t original = message->request->graph.from - index;
    WorkGraph *copy = graph_of(message, message->request->graph.to);
    if (!copy) return CUDA_INVALID_VALUE;
    if (!copy->order && copy->original != original)
        return misuse(message, CUDA_INVALID_VALUE, "the graph is not a clone of the node's own");
    bool is_busy = copy->last_launch && copy->last_launch->state != WORK_DONE;
    bool renews = copy->original != original && is_busy && graph_has_conditions(copy);
    int status = renews ? take_work((Copying){message, true, false}, copy, copy) : CUDA_SUCCESS;
    const WorkGraph *found = copy_within(message->host, copy, original);
    message->thread->reply.values[0] = (found ? found : copy)->handle + index;
    return status;
}
