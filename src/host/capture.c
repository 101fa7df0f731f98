/* Stream capture: beginning and ending one, and making nodes of the work that is queued meanwhile. */
#include "host/graph.h"

uint64_t *stream_field(Request *request) {
    switch (request->call) {
    case CALL_LAUNCH: return &request->launch.stream;
    case CALL_COPY:
    case CALL_FILL: return &request->copy.stream;
    case CALL_HOST_FUNCTION: return &request->callback.stream;
    case CALL_ALLOCATE:
    case CALL_FREE: return &request->memory.stream;
    case CALL_GRAPH_LAUNCH: return &request->graph.to;
    case CALL_CONDITION: return &request->condition.stream;
    case CALL_STREAM_SYNC:
    case CALL_STREAM_QUERY:
    case CALL_STREAM_WAIT:
    case CALL_EVENT_RECORD: return &request->queue.stream;
    default: return NULL;
    }
}

uint64_t stream_named(const Message *message) {
    Request request = *message->request;
    const uint64_t *field = stream_field(&request);
    return field ? *field : 0;
}

void frontier_clear(Frontier *frontier) {
    g_clear_pointer(&frontier->nodes, g_hash_table_unref);
    frontier->graph = NULL;
}

bool frontier_is_live(const Frontier *frontier) {
    return frontier->graph && frontier->graph->origin && frontier->capture == frontier->graph->capture;
}

static void frontier_begin(Frontier *frontier, WorkGraph *graph) {
    frontier_clear(frontier);
    *frontier = (Frontier){graph, g_hash_table_new(NULL, NULL), graph->capture};
}

void frontier_join(Host *host, Frontier *frontier, const Frontier *other) {
    if (!frontier_is_live(frontier)) frontier_begin(frontier, other->graph);
    graph_count_parts(host, g_hash_table_size(other->nodes));
    GHashTableIter each;
    void *node = NULL;
    for (g_hash_table_iter_init(&each, other->nodes); g_hash_table_iter_next(&each, &node, NULL);)
        g_hash_table_add(frontier->nodes, node);
}

/* Empties it, and has `next`, if that is given, follow its nodes. */
static void frontier_leave(Frontier *frontier, const uint32_t *next) {
    WorkGraph *graph = frontier->graph;
    GHashTableIter each;
    void *earlier = NULL;
    for (g_hash_table_iter_init(&each, frontier->nodes); g_hash_table_iter_next(&each, &earlier, NULL);) {
        if (next) g_array_append_vals(graph->edges, &(Edge){GPOINTER_TO_UINT(earlier), *next}, 1);
        g_hash_table_remove(graph->loose_ends, earlier);
    }
    g_hash_table_remove_all(frontier->nodes);
}

/* Returns a new, empty node that follows the frontier, and becomes it. */
static uint32_t frontier_advance(Frontier *frontier) {
    uint32_t node = graph_add_node(frontier->graph);
    frontier_leave(frontier, &node);
    g_hash_table_add(frontier->nodes, GUINT_TO_POINTER(node));
    g_hash_table_add(frontier->graph->loose_ends, GUINT_TO_POINTER(node));
    return node;
}

bool goes_into_graph(const Message *message, uint64_t stream) {
    return stream >= PROTOCOL_GRAPH_UNIT || frontier_is_live(&stream_of(message, stream)->frontier);
}

/* The stand-in stages these through pinned memory. */
static bool is_pageable_copy(const Request *request) {
    return request->call == CALL_COPY &&
           !(is_device_address(request->copy.from) && is_device_address(request->copy.to));
}

bool capture_takes(const Message *message, Handler *handle) {
    const Request *request = message->request;
    uint64_t target = stream_named(message);
    Frontier *frontier = &stream_of(message, target)->frontier;
    if (!goes_into_graph(message, target)) return false;
    if (is_pageable_copy(request)) {
        garbled(message);
        return true;
    }
    uint32_t node = target < PROTOCOL_GRAPH_UNIT ? frontier_advance(frontier) : 0;
    WorkGraph *graph = target < PROTOCOL_GRAPH_UNIT ? frontier->graph : graph_of_node(message, target, &node);
    graph_count_parts(message->host, 1 + request->size / sizeof *request);
    NodeWork *work = g_rc_box_alloc(sizeof *work + request->size + 1);
    *work = (NodeWork){*request, handle, message->site, message->name};
    memcpy(work->bytes, message->bytes, request->size + 1);
    graph_set_work(graph_node(graph, node), work);
    return true;
}

int on_capture_begin(Message *message) {
    Stream *stream = stream_of(message, message->request->queue.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    if (stream->id == 0)
        return misuse(message, CUDA_CAPTURE_UNSUPPORTED,
                      "the default stream cannot be captured: create a stream");
    if (frontier_is_live(&stream->frontier))
        return misuse(message, CUDA_ILLEGAL_STATE, "the stream is being captured already");
    uint64_t given = message->request->queue.event;
    WorkGraph *graph = given ? graph_of(message, given) : work_graph_new(message->host);
    if (!graph) return CUDA_INVALID_VALUE;
    if (graph->origin || graph->order)
        return misuse(message, CUDA_ILLEGAL_STATE, "the graph is being captured already, or is executable");
    graph->capture++;
    graph->loose_ends = g_hash_table_new(NULL, NULL);
    graph->origin = stream;
    graph->capturer = message->thread;
    graph->mode = message->request->queue.flags;
    frontier_begin(&stream->frontier, graph);
    g_ptr_array_add(message->host->captures, graph);
    return CUDA_SUCCESS;
}

int on_capture_follow(Message *message) {
    Stream *stream = stream_of(message, message->request->queue.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    if (!frontier_is_live(&stream->frontier))
        return misuse(message, CUDA_ILLEGAL_STATE, "the stream is not being captured");
    if (!message->request->queue.event) {
        frontier_leave(&stream->frontier, NULL);
        return CUDA_SUCCESS;
    }
    uint32_t node = 0;
    const WorkGraph *graph = graph_of_node(message, message->request->queue.event, &node);
    if (!graph) return CUDA_INVALID_VALUE;
    if (graph != stream->frontier.graph)
        return misuse(message, CUDA_INVALID_VALUE, "the node is not of the graph that the stream captures");
    g_hash_table_add(stream->frontier.nodes, GUINT_TO_POINTER(node));
    return CUDA_SUCCESS;
}

int on_capture_mode(Message *message) {
    if (message->request->value > MODE_RELAXED) return misuse(message, CUDA_INVALID_VALUE, "no such mode");
    message->thread->reply.values[0] = message->thread->capture_mode;
    message->thread->capture_mode = (uint32_t)message->request->value;
    return CUDA_SUCCESS;
}

int on_capture_end(Message *message) {
    Stream *stream = stream_of(message, message->request->queue.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    if (!frontier_is_live(&stream->frontier))
        return misuse(message, CUDA_ILLEGAL_STATE, "the stream is not being captured");
    WorkGraph *graph = stream->frontier.graph;
    if (graph->origin != stream)
        return misuse(message, CUDA_CAPTURE_UNMATCHED,
                      "the capture began in another stream, and must end there");
    frontier_leave(&stream->frontier, NULL);
    g_autoptr(GHashTable) loose_ends = g_steal_pointer(&graph->loose_ends);
    graph->origin = NULL;
    g_ptr_array_remove(message->host->captures, graph);
    if (g_hash_table_size(loose_ends))
        return misuse(message, CUDA_CAPTURE_UNJOINED,
                      "another stream joined the capture, and this one has not waited for its last work");
    message->thread->reply.values[0] = graph->handle;
    return CUDA_SUCCESS;
}
