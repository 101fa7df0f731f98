/* Launching a graph. Each chain of nodes is queued in a stream, and other edges become waits between those.
 */
#include "host/graph.h"

typedef struct {
    const Message *message;
    WorkGraph *graph;
    Work *start;
    Work **ends; /* for each node that is queued, the work after which it is done */
    guint branches;
} GraphLaunch;

static Stream *next_branch(GraphLaunch *launch) {
    GPtrArray *branches = launch->graph->branches;
    if (launch->branches == branches->len)
        g_ptr_array_add(branches,
                        stream_new(launch->message->host, STREAM_NON_BLOCKING, "a branch of a graph"));
    return branches->pdata[launch->branches++];
}

/* A node goes on in the stream of one that it follows, if nothing has been queued there since. */
static Stream *place(GraphLaunch *launch, uint32_t node) {
    const WorkGraph *graph = launch->graph;
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    for (guint i = graph_first_edge_to(graph, node), end = graph_first_edge_to(graph, node + 1); i < end; i++)
        g_ptr_array_add(earlier, launch->ends[g_array_index(graph->edges, Edge, i).from]);
    if (!earlier->len) g_ptr_array_add(earlier, launch->start);
    Stream *stream = NULL;
    for (guint i = 0; i < earlier->len && !stream; i++) {
        const Work *work = earlier->pdata[i];
        if (work->stream->last == work) stream = work->stream;
    }
    if (!stream) stream = next_branch(launch);
    for (guint i = 0; i < earlier->len; i++)
        if (((Work *)earlier->pdata[i])->stream != stream)
            stream_wait_for(launch->message, stream, earlier->pdata[i]);
    return stream;
}

static int serve_again(const Message *launching, const NodeWork *work, const Stream *stream) {
    Request request = work->request;
    *stream_field(&request) = stream_handle(stream);
    Message message = {launching->host, launching->thread, &request, g_memdup2(work->bytes, request.size + 1),
                       work->site,      work->name,        true};
    int status = work->handle(&message);
    g_free(message.bytes);
    return status;
}

static int queue_nodes(GraphLaunch *launch) {
    const WorkGraph *graph = launch->graph;
    int status = CUDA_SUCCESS;
    for (guint i = 0; i < graph->order->len && status == CUDA_SUCCESS && !launch->message->host->end; i++) {
        uint32_t index = g_array_index(graph->order, uint32_t, i);
        const GraphNode *node = graph_node(graph, index);
        const Stream *stream = place(launch, index);
        if (node->work && !node->is_disabled) status = serve_again(launch->message, node->work, stream);
        launch->ends[index] = stream->last;
    }
    return status;
}

/* Launches of one graph run one after another, whatever their streams. */
int graph_queue(const Message *message, WorkGraph *graph, Stream *stream) {
    if (!graph->branches) graph->branches = g_ptr_array_new();
    message->host->spent += graph->nodes->len + graph->edges->len;
    stream_wait_for(message, stream, graph->last_launch);
    if (!graph->depth) conditions_reset(message, graph, stream);
    g_autofree Work **ends = g_new(Work *, graph->nodes->len);
    GraphLaunch launch = {message, graph, stream->last, ends, 0};
    int status = queue_nodes(&launch);
    for (guint i = 0; i < launch.branches; i++)
        stream_wait_for(message, stream, ((Stream *)graph->branches->pdata[i])->last);
    graph->last_launch = stream->last;
    return status;
}

static int launch_child(Message *message) {
    return graph_queue(message, graph_of(message, message->request->graph.from),
                       stream_of(message, message->request->graph.to));
}

static int embed(const Message *message, const Stream *stream) {
    Request request = *message->request;
    bool is_captured = request.graph.to < PROTOCOL_GRAPH_UNIT;
    const WorkGraph *parent = is_captured ? stream->frontier.graph : graph_of(message, request.graph.to);
    int status = graph_copy_child(message, parent, &request.graph.from);
    Message with_copy = *message;
    with_copy.request = &request;
    if (status == CUDA_SUCCESS) capture_takes(&with_copy, launch_child);
    return status;
}

int on_graph_launch(Message *message) {
    WorkGraph *graph = graph_of(message, message->request->graph.from);
    if (!graph) return CUDA_INVALID_VALUE;
    Stream *stream = stream_of(message, message->request->graph.to);
    if (!stream) return CUDA_INVALID_HANDLE;
    if (goes_into_graph(message, message->request->graph.to)) return embed(message, stream);
    if (!graph->order || graph->depth)
        return misuse(message, CUDA_INVALID_VALUE, "the graph has not been instantiated");
    int status = graph_queue(message, graph, stream);
    if (stream->last->state != WORK_DONE) work_take_places(stream->last, 1);
    thread_await_place(message->host, message->thread, stream);
    return status;
}
