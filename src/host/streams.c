/* The calls on streams, events and host functions. */
#include "host/graph.h"

enum {
    DISABLE_TIMING = 2, /* cudaEventDisableTiming */
    FIRST_HANDLE = 0x100,
    HIGHEST_PRIORITY = -5,
    READY_STREAMS = 32,     /* for a few more, an H200's driver allocates, and waits for the device */
    STREAM_LIMIT = 1 << 14, /* in a whole run; work remembers what it follows in each */
    EVENT_LIMIT = 1 << 20,
};

Stream *stream_new(Host *host, uint32_t flags, const char *name) {
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){.id = host->streams->len, .flags = flags, .name = name};
    g_ptr_array_add(host->streams, stream);
    if (host->streams->len > STREAM_LIMIT)
        host_stop(host, HOST_UNSUPPORTED, "the program makes more than %d streams", STREAM_LIMIT);
    return stream;
}

void stream_free(Stream *stream) {
    frontier_clear(&stream->frontier);
    g_free(stream);
}

void event_clear(Event *event) {
    frontier_clear(&event->frontier);
}

uint64_t stream_handle(const Stream *stream) {
    return stream->id ? FIRST_HANDLE + stream->id : STREAM_LEGACY;
}

/* Whether it and the legacy default stream wait for each other. */
bool stream_is_blocking(const Stream *stream) {
    return stream->id != 0 && !(stream->flags & STREAM_NON_BLOCKING);
}

Stream *stream_of(const Message *message, uint64_t handle) {
    Host *host = message->host;
    Thread *thread = message->thread;
    uint32_t node = 0;
    bool is_node = handle >= PROTOCOL_GRAPH_UNIT && handle / PROTOCOL_GRAPH_UNIT <= host->graphs->len;
    if (is_node && !graph_of_node(message, handle, &node)) return NULL;
    if (is_node || handle == STREAM_LEGACY) return host->streams->pdata[0];
    if (handle == STREAM_PER_THREAD) {
        if (!thread->own_stream)
            thread->own_stream =
                stream_new(host, 0, host_string(host, "the default stream of %s", thread->name));
        return thread->own_stream;
    }
    uint64_t id = handle - FIRST_HANDLE;
    Stream *stream = id && id < host->streams->len ? host->streams->pdata[id] : NULL;
    if (stream && !stream->destroyed) return stream;
    misuse(message, CUDA_INVALID_HANDLE, "the stream %s",
           stream ? "has been destroyed" : "was never created");
    return NULL;
}

Event *event_of(const Message *message) {
    GArray *events = message->host->events;
    uint64_t id = message->request->queue.event - FIRST_HANDLE;
    Event *event = id < events->len ? &g_array_index(events, Event, id) : NULL;
    if (event && !event->destroyed) return event;
    misuse(message, CUDA_INVALID_HANDLE, "the event %s", event ? "has been destroyed" : "was never created");
    return NULL;
}

int on_stream_create(Message *message) {
    Host *host = message->host;
    if (message->request->queue.flags > STREAM_NON_BLOCKING)
        return misuse(message, CUDA_INVALID_VALUE, "no such flag");
    const char *name = host_string(host, "stream %u", ++host->created_streams);
    Stream *stream = stream_new(host, message->request->queue.flags, name);
    stream->priority = CLAMP(message->request->queue.priority, HIGHEST_PRIORITY, 0);
    message->thread->reply.values[0] = stream_handle(stream);
    if (++host->live_streams > READY_STREAMS) thread_await_kernels_softly(host, message->thread);
    return CUDA_SUCCESS;
}

int on_stream_destroy(Message *message) {
    if (message->request->queue.stream <= STREAM_PER_THREAD)
        return misuse(message, CUDA_INVALID_HANDLE, "a default stream cannot be destroyed");
    Stream *stream = stream_of(message, message->request->queue.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    stream->destroyed = true;
    message->host->live_streams--;
    return CUDA_SUCCESS;
}

int on_stream_info(Message *message) {
    const Stream *stream = stream_of(message, message->request->queue.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    message->thread->reply.values[0] = stream->flags;
    message->thread->reply.values[1] = (uint64_t)stream->priority;
    message->thread->reply.values[2] =
        frontier_is_live(&stream->frontier) ? stream->frontier.graph->handle : 0;
    message->thread->reply.values[3] = stream_handle(stream);
    return CUDA_SUCCESS;
}

static int synchronise(const Message *message) {
    if (message->request->call != CALL_EXIT) HOST_COUNT(message->host, syncs);
    thread_await(message->host, message->thread, false);
    return CUDA_SUCCESS;
}

/* A thread that is told to try again has nothing better to do than let the device run. */
static int query(const Message *message) {
    Thread *thread = message->thread;
    for (guint i = 0; i < thread->awaited->len; i++) {
        Work *work = thread->awaited->pdata[i];
        if (work->state == WORK_DONE || thread->humoured) continue;
        g_ptr_array_set_size(thread->awaited, 0);
        thread->queried = work;
        thread->query_site = message->site;
        thread->query_call = message->name;
        thread->yield = YIELD_POLITE;
        thread->reply.stands = turns_are_unfair(message->host);
        return CUDA_NOT_READY;
    }
    thread->queried = NULL;
    if (thread->humoured) g_ptr_array_set_size(thread->awaited, 0);
    thread->humoured = false;
    thread_await(message->host, thread, false);
    return CUDA_SUCCESS;
}

/* Only the default stream waits for the work of others as well as its own. */
static bool await_stream(const Message *message) {
    const Stream *stream = stream_of(message, message->request->queue.stream);
    if (stream && stream->id == 0) stream_tails(message->host, stream, message->thread->awaited);
    if (stream && stream->id != 0 && stream->last) g_ptr_array_add(message->thread->awaited, stream->last);
    return stream != NULL;
}

static bool await_event(const Message *message) {
    const Event *event = event_of(message);
    if (event && event->record) g_ptr_array_add(message->thread->awaited, event->record);
    return event != NULL;
}

int on_stream_sync(Message *message) {
    return await_stream(message) ? synchronise(message) : CUDA_INVALID_HANDLE;
}

int on_stream_query(Message *message) {
    return await_stream(message) ? query(message) : CUDA_INVALID_HANDLE;
}

int on_event_sync(Message *message) {
    return await_event(message) ? synchronise(message) : CUDA_INVALID_HANDLE;
}

int on_event_query(Message *message) {
    return await_event(message) ? query(message) : CUDA_INVALID_HANDLE;
}

/* A free asks for this first, and names its memory. That of cudaMallocAsync is freed with no wait. */
int on_device_sync(Message *message) {
    const Request *request = message->request;
    const Buffer *freed =
        request->call == CALL_DEVICE_SYNC ? buffer_at(message->host, request->memory.address) : NULL;
    if (freed && freed->of_stream) return CUDA_SUCCESS;
    const GPtrArray *busy = busy_streams(message->host);
    for (guint i = 0; i < busy->len; i++)
        g_ptr_array_add(message->thread->awaited, ((Stream *)busy->pdata[i])->last);
    if (message->request->call != CALL_EXIT) HOST_COUNT(message->host, device_syncs);
    return synchronise(message);
}

Work *stream_wait_for(const Message *message, Stream *stream, Work *earlier) {
    bool of_graph = message->request->call == CALL_GRAPH_LAUNCH;
    Work *work =
        work_queue(message, stream, WORK_WAIT, of_graph ? "a dependency of a graph" : "a wait for an event");
    if (earlier) {
        work_need(work, earlier, NEED_EVENT);
        clock_learn(message->host, &work->after, earlier);
    }
    work_submit(message->host, work);
    return work;
}

/* It waits for the record that is the latest now. An event that was never recorded holds nothing up. */
int on_stream_wait(Message *message) {
    Stream *stream = stream_of(message, message->request->queue.stream);
    const Event *event = stream ? event_of(message) : NULL;
    if (!event) return CUDA_INVALID_HANDLE;
    if (capture_takes(message, on_stream_wait)) return CUDA_SUCCESS;
    HOST_COUNT(message->host, event_waits);
    if (event->record) stream_wait_for(message, stream, event->record);
    return CUDA_SUCCESS;
}

int on_event_create(Message *message) {
    GArray *events = message->host->events;
    if (events->len == EVENT_LIMIT)
        host_stop(message->host, HOST_UNSUPPORTED, "the program makes more than %d events", EVENT_LIMIT);
    message->thread->reply.values[0] = FIRST_HANDLE + events->len;
    g_array_append_vals(events, &(Event){.timed = !(message->request->queue.flags & DISABLE_TIMING)}, 1);
    return CUDA_SUCCESS;
}

int on_event_destroy(Message *message) {
    Event *event = event_of(message);
    if (!event) return CUDA_INVALID_HANDLE;
    event->destroyed = true;
    return CUDA_SUCCESS;
}

int on_event_record(Message *message) {
    Stream *stream = stream_of(message, message->request->queue.stream);
    Event *event = stream ? event_of(message) : NULL;
    if (!event) return CUDA_INVALID_HANDLE;
    if (capture_takes(message, on_event_record)) return CUDA_SUCCESS;
    event_clear(event);
    event->record = work_queue(message, stream, WORK_RECORD, "an event");
    work_take_places(event->record, event->timed && !message->is_node);
    work_submit(message->host, event->record);
    return CUDA_SUCCESS;
}

int on_event_time(Message *message) {
    const Event *event = event_of(message);
    if (!event || !event->record || !event->timed) return CUDA_INVALID_HANDLE;
    message->thread->reply.values[0] = event->record->finished_at;
    if (event->record->state == WORK_DONE) return CUDA_SUCCESS;
    message->thread->yield = YIELD_POLITE;
    return CUDA_NOT_READY;
}

int on_host_function(Message *message) {
    if (!message->host->callback_thread) return garbled(message);
    Stream *stream = stream_of(message, message->request->callback.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    if (capture_takes(message, on_host_function)) return CUDA_SUCCESS;
    bool is_copy = message->request->callback.is_copy;
    Work *work = work_queue(message, stream, WORK_FUNCTION, is_copy ? message->name : "a host function");
    memcpy(work->words, message->request->callback.words, sizeof work->words);
    if (!is_copy) stream->last_code = work;
    if (!is_copy) HOST_COUNT(message->host, host_functions);
    work_submit(message->host, work);
    return CUDA_SUCCESS;
}

int on_next_callback(Message *message) {
    Thread *thread = message->thread;
    if (thread != message->host->callback_thread) return garbled(message);
    thread->state = THREAD_SERVING;
    if (thread->function) work_finish(message->host, g_steal_pointer(&thread->function));
    something_changed(message->host);
    return 0;
}
