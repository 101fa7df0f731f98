/* What other calls do while a stream is being captured. One that CUDA refuses then is a misuse, which is an
 * error, so what would become of the spoilt capture is not followed. */
#include "host/graph.h"

static int wait_for_event(const Message *message, Stream *stream, const Event *event) {
    if (!frontier_is_live(&event->frontier))
        return event->record
                   ? misuse(message, CUDA_CAPTURE_ISOLATION,
                            "the stream is being captured, and the event was recorded outside the capture")
                   : CUDA_SUCCESS;
    if (stream->id == 0)
        return misuse(message, CUDA_CAPTURE_UNSUPPORTED, "the default stream cannot join a capture");
    if (frontier_is_live(&stream->frontier) && stream->frontier.graph != event->frontier.graph)
        return misuse(message, CUDA_CAPTURE_MERGE,
                      "the stream and the event belong to two different captures");
    frontier_join(message->host, &stream->frontier, &event->frontier);
    return CUDA_SUCCESS;
}

static int serve_event(const Message *message, Stream *stream, Event *event) {
    if (message->request->call == CALL_STREAM_WAIT) return wait_for_event(message, stream, event);
    if (message->request->call != CALL_EVENT_RECORD)
        return misuse(message, CUDA_CAPTURED_EVENT,
                      "the event was recorded in a capture, where it marks a place and never happens");
    frontier_clear(&event->frontier);
    frontier_join(message->host, &event->frontier, &stream->frontier);
    event->record = NULL;
    return CUDA_SUCCESS;
}

static bool captures_blocking_stream(const Host *host) {
    for (guint i = 0; i < host->captures->len; i++)
        if (stream_is_blocking(((WorkGraph *)host->captures->pdata[i])->origin)) return true;
    return false;
}

/* Calls that wait, or that change what a graph might use, as an H200's driver refuses them. */
static bool is_unsafe(const Message *message) {
    const Request *request = message->request;
    const GPtrArray *graphs = message->host->graphs;
    uint64_t graph = request->graph.from / PROTOCOL_GRAPH_UNIT - 1;
    switch (request->call) {
    case CALL_ALLOCATE:
    case CALL_FREE: return !request->memory.stream || !goes_into_graph(message, request->memory.stream);
    case CALL_DEVICE_SYNC:
    case CALL_STREAM_SYNC:
    case CALL_STREAM_QUERY:
    case CALL_EVENT_SYNC:
    case CALL_EVENT_QUERY: return true;
    case CALL_GRAPH_CREATE: return request->graph.executable;
    case CALL_GRAPH_DESTROY: return graph < graphs->len && ((WorkGraph *)graphs->pdata[graph])->order;
    default: return false;
    }
}

/* No mode allows a wait for the whole device, but for the one that a free asks for. */
static bool forbids(const WorkGraph *capture, const Message *message) {
    CaptureMode own = message->thread->capture_mode;
    if (message->request->call == CALL_DEVICE_SYNC && !message->request->memory.address) return true;
    return capture->capturer == message->thread ? capture->mode != MODE_RELAXED && own != MODE_RELAXED
                                                : capture->mode == MODE_GLOBAL && own == MODE_GLOBAL;
}

static bool refuse_if_unsafe(const Message *message, int *status) {
    const GPtrArray *captures = message->host->captures;
    for (guint i = is_unsafe(message) ? captures->len : 0; i-- > 0;) {
        const WorkGraph *capture = captures->pdata[i];
        if (!forbids(capture, message)) continue;
        *status = capture->capturer == message->thread
                      ? misuse(message, CUDA_CAPTURE_UNSUPPORTED,
                               "it is not allowed while a stream is being captured")
                      : misuse(message, CUDA_CAPTURE_UNSUPPORTED,
                               "it is not allowed while %s captures a stream%s", capture->capturer->name,
                               forbids(&(WorkGraph){.mode = MODE_THREAD_LOCAL}, message)
                                   ? ""
                                   : " in the global mode; cudaStreamCaptureModeThreadLocal leaves other "
                                     "threads free");
        return true;
    }
    return false;
}

static bool intercept_in_stream(Message *message, int *status) {
    Call call = message->request->call;
    bool waits = call == CALL_STREAM_SYNC || call == CALL_STREAM_QUERY ||
                 ((call == CALL_COPY || call == CALL_FILL) && !message->request->copy.asynchronous);
    if (waits) {
        *status =
            misuse(message, CUDA_CAPTURE_UNSUPPORTED,
                   "the stream is being captured, so its work is only recorded, and cannot be waited for");
        return true;
    }
    const Buffer *freed =
        call == CALL_FREE ? buffer_at(message->host, message->request->memory.address) : NULL;
    bool launches = call == CALL_GRAPH_LAUNCH && !message->request->graph.grows;
    if (!launches && (!freed || freed->of_graph)) return false;
    host_stop(message->host, HOST_UNSUPPORTED, "%s is not simulated in a capture", message->name);
    return true;
}

bool capture_intercepts(Message *message, int *status) {
    if (!message->host->captures->len) return false;
    Call call = message->request->call;
    uint64_t handle = stream_named(message);
    /* A flag makes a wait or a record external: a node of the graph like any other. */
    bool has_event = (call == CALL_STREAM_WAIT || (call >= CALL_EVENT_RECORD && call <= CALL_EVENT_TIME)) &&
                     !message->request->queue.flags;
    Stream *stream = handle ? stream_of(message, handle) : NULL;
    Event *event = has_event && (stream || call > CALL_EVENT_RECORD) ? event_of(message) : NULL;
    bool in_capture = stream && frontier_is_live(&stream->frontier);
    if (handle && !stream) return false;
    if (handle == STREAM_LEGACY && captures_blocking_stream(message->host))
        *status = misuse(message, CUDA_CAPTURE_IMPLICIT,
                         "the default stream would have to wait for a stream that is being captured");
    else if (event && (in_capture || (call != CALL_EVENT_RECORD && frontier_is_live(&event->frontier))))
        *status = serve_event(message, stream, event);
    else
        return (in_capture && intercept_in_stream(message, status)) || refuse_if_unsafe(message, status);
    return true;
}
