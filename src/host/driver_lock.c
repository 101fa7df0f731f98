/* A thread that waits inside some calls keeps a lock of the driver's, and holds up calls of other threads. No
 * document says which; these were measured on an H200, and tests/gpu/driver-lock.sh measures them again. */
#include "host/graph.h"

void driver_lock_note_wait(const Message *message) {
    Thread *thread = message->thread;
    const Request *request = message->request;
    if (thread->state != THREAD_WAITING || thread->softly) return;
    if (request->call == CALL_DEVICE_SYNC && request->memory.address)
        thread->keeps = message->host->streams->pdata[0];
    else if (request->call == CALL_COPY || request->call == CALL_FILL || thread->queue_full)
        thread->keeps = ((const Work *)thread->awaited->pdata[0])->stream;
}

static bool makes_something(const Request *request) {
    return (request->call == CALL_ALLOCATE && !request->memory.stream) ||
           request->call == CALL_STREAM_CREATE || request->call == CALL_EVENT_CREATE ||
           (request->call == CALL_HOST_FUNCTION && request->callback.stream < PROTOCOL_GRAPH_UNIT);
}

/* 0 if the call queues nothing. */
static uint64_t stream_given_work(const Request *request) {
    switch (request->call) {
    case CALL_LAUNCH: return request->launch.stream;
    case CALL_COPY:
    case CALL_FILL: return request->copy.stream;
    case CALL_EVENT_RECORD: return request->queue.stream;
    case CALL_GRAPH_LAUNCH: return request->graph.to;
    default: return 0;
    }
}

static bool holds_up(const Thread *holder, const Request *request) {
    if (holder->state != THREAD_WAITING || !holder->keeps) return false;
    uint64_t kept = stream_handle(holder->keeps), wanted = stream_given_work(request);
    if (!wanted || wanted >= PROTOCOL_GRAPH_UNIT) return makes_something(request);
    return kept == wanted || kept == STREAM_LEGACY || wanted == STREAM_LEGACY;
}

bool driver_lock_defers(Message *message) {
    Host *host = message->host;
    Thread *thread = message->thread;
    thread->keeps = NULL;
    thread->held_by = NULL;
    for (guint i = 0; i < host->live->len && host->locks_driver && !host->what_if && !thread->function; i++) {
        const Thread *holder = host->live->pdata[i];
        if (!holds_up(holder, message->request)) continue;
        thread->held_by = holder;
        thread->deferred = g_memdup2(message->request, sizeof(Request));
        thread->deferred_bytes = g_steal_pointer(&message->bytes);
        g_ptr_array_extend(thread->awaited, holder->awaited, NULL, NULL);
        thread_await(host, thread, false);
        return true;
    }
    return false;
}
