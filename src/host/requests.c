/* Reads the running thread's requests, checks them and hands them out, and sends replies. */
#include "host/graph.h"

#include <signal.h>

enum {
    NAME_LIMIT = 1 << 16, /* mangled names of templates are long, but not so long */
    /* In memory accesses: about what each costs us, so that the budget bounds time whatever the program does.
     */
    NOTE_COST = 256,
    CALL_COST = 8192,
    CALL_NANOSECONDS = 1000,
    MOST_FUEL = 1 << 21,
    /* A thread that reaches new states this often in a row is computing, and is stopped less and less often.
     */
    SHORT_STREAK = 32,
    FIRST_PACE = 100,
    FASTEST_PACE = 1000000,
};

static int on_learner(Message *message) {
    Host *host = message->host;
    host->in_learner = message->request->value != 0;
    if (host->marked) return 0;
    /* Only now is it known that all so far was a harness. */
    host->marked = true;
    host->counts = (HostCounts){0};
    for (guint i = 0; i < host->streams->len; i++) ((Stream *)host->streams->pdata[i])->used = false;
    GHashTableIter each;
    void *buffer = NULL;
    for (g_hash_table_iter_init(&each, host->buffers); g_hash_table_iter_next(&each, NULL, &buffer);)
        ((Buffer *)buffer)->use = (HostBufferUse){0};
    return 0;
}

static int on_exiting(Message *message) {
    message->host->exit_site = message->site;
    message->host->exit_call = message->name;
    return 0;
}

static int on_stop(Message *message) {
    Host *host = message->host;
    message->thread->site = message->site;
    host->end_signal = (int)(message->request->stop.signal % NSIG);
    host->end_address = message->request->stop.address;
    switch (message->request->stop.reason) {
    case STOP_SIGNAL: host_stop(host, HOST_CRASHED, "a signal"); break;
    case STOP_TIME: host_stop(host, HOST_EXHAUSTED, "a silent loop"); break;
    case STOP_UNSUPPORTED: host_stop(host, HOST_UNSUPPORTED, "%s is not simulated", message->name); break;
    case STOP_PROCESS:
        host_stop(host, HOST_UNSUPPORTED, "the program calls %s, and only one process is simulated",
                  message->name);
        break;
    default: return garbled(message);
    }
    return 0;
}

/* A host function cannot wait for its own stream. */
static int on_exit_call(Message *message) {
    return message->thread->function ? 0 : on_device_sync(message);
}

typedef struct {
    Handler *handle;
    uint64_t most_bytes;
    bool private; /* no other thread could tell when it happened, so the caller runs on */
} Service;

static const Service SERVICES[CALL_COUNT] = {
    [NOTE_TAKEN] = {.handle = on_taken},
    [NOTE_RELEASED] = {.handle = on_released},
    [NOTE_REFUSED] = {.handle = on_refused},
    [NOTE_SIGNAL] = {.handle = on_signal},
    [NOTE_TOUCHED] = {.handle = on_touched},
    [NOTE_ACCESS] = {.handle = on_access},
    [NOTE_NAME] = {.handle = on_name, .most_bytes = NAME_LIMIT},
    [NOTE_LEARNER] = {.handle = on_learner},
    [NOTE_EXITING] = {.handle = on_exiting},
    [NOTE_RACE] = {.handle = on_race},
    [NOTE_REUSE] = {.handle = on_reuse},
    [NOTE_FORCED] = {.handle = on_forced},
    [NOTE_STOP] = {.handle = on_stop},
    [CALL_YIELD] = {.handle = on_yield},
    [CALL_BLOCK] = {.handle = on_block},
    [CALL_SPAWN] = {.handle = on_spawn, .private = true},
    [CALL_THREAD_END] = {.handle = on_thread_end},
    [CALL_NEXT_CALLBACK] = {.handle = on_next_callback},
    [CALL_EXIT] = {.handle = on_exit_call},
    [CALL_PROFILE] = {.handle = on_profile, .private = true},
    [CALL_FIND_KERNEL] = {.handle = on_find_kernel, .most_bytes = NAME_LIMIT, .private = true},
    [CALL_FIND_VARIABLE] = {.handle = on_find_variable, .most_bytes = NAME_LIMIT, .private = true},
    [CALL_KERNEL_INFO] = {.handle = on_kernel_info},
    [CALL_ALLOW_SHARED] = {.handle = on_allow_shared},
    [CALL_LAUNCH] = {.handle = on_launch, .most_bytes = PROTOCOL_PARAMETER_BYTES},
    [CALL_ALLOCATE] = {.handle = on_allocate},
    [CALL_FREE] = {.handle = on_free, .private = true},
    [CALL_POINTER] = {.handle = on_pointer, .private = true},
    [CALL_CHECK_COPY] = {.handle = on_check_copy, .private = true},
    [CALL_COPY] = {.handle = on_copy, .most_bytes = DEVICE_MEMORY_LIMIT},
    [CALL_FILL] = {.handle = on_fill},
    [CALL_STREAM_CREATE] = {.handle = on_stream_create, .private = true},
    [CALL_STREAM_DESTROY] = {.handle = on_stream_destroy},
    [CALL_STREAM_INFO] = {.handle = on_stream_info, .private = true},
    [CALL_STREAM_SYNC] = {.handle = on_stream_sync},
    [CALL_STREAM_QUERY] = {.handle = on_stream_query},
    [CALL_STREAM_WAIT] = {.handle = on_stream_wait},
    [CALL_DEVICE_SYNC] = {.handle = on_device_sync},
    [CALL_EVENT_CREATE] = {.handle = on_event_create, .private = true},
    [CALL_EVENT_DESTROY] = {.handle = on_event_destroy},
    [CALL_EVENT_RECORD] = {.handle = on_event_record},
    [CALL_EVENT_SYNC] = {.handle = on_event_sync},
    [CALL_EVENT_QUERY] = {.handle = on_event_query},
    [CALL_EVENT_TIME] = {.handle = on_event_time},
    [CALL_HOST_FUNCTION] = {.handle = on_host_function},
    [CALL_CAPTURE_BEGIN] = {.handle = on_capture_begin},
    [CALL_CAPTURE_END] = {.handle = on_capture_end},
    [CALL_CAPTURE_FOLLOW] = {.handle = on_capture_follow, .private = true},
    [CALL_CAPTURE_MODE] = {.handle = on_capture_mode, .private = true},
    [CALL_GRAPH_CREATE] = {.handle = on_graph_create, .private = true},
    [CALL_GRAPH_UPDATE] = {.handle = on_graph_update},
    [CALL_GRAPH_DESTROY] = {.handle = on_graph_destroy},
    [CALL_GRAPH_GROW] = {.handle = on_graph_grow, .private = true},
    [CALL_GRAPH_CHANGE] = {.handle = on_graph_change, .private = true},
    [CALL_GRAPH_LIST] = {.handle = on_graph_list, .private = true},
    [CALL_GRAPH_NODE] = {.handle = on_graph_node, .private = true},
    [CALL_GRAPH_FIND] = {.handle = on_graph_find, .private = true},
    [CALL_GRAPH_LAUNCH] = {.handle = on_graph_launch, .most_bytes = sizeof(Request)},
    [CALL_CONDITION_CREATE] = {.handle = on_condition_create, .private = true},
    [CALL_CONDITION] = {.handle = on_condition, .private = true},
};

static const char *name_of(Host *host, const Request *request) {
    char name[PROTOCOL_NAME_SIZE + 1] = {0};
    for (size_t i = 0; i < PROTOCOL_NAME_SIZE && request->name[i]; i++)
        name[i] = g_ascii_isprint(request->name[i]) ? request->name[i] : '?';
    return *name ? host_string(host, "%s", name) : "";
}

/* Memory grows only as the bytes really arrive, whatever size was claimed. */
static bool receive_payload(Message *message) {
    enum { FIRST_PART = 64 << 20 };
    const HostLink *link = &message->host->config.link;
    uint64_t size = message->request->size, got = 0;
    do {
        uint64_t part = MIN(size - got, MAX(got, FIRST_PART));
        message->bytes = g_realloc(message->bytes, got + part + 1);
        if (part && !link->receive(link->data, message->bytes + got, part)) return false;
        got += part;
    } while (got < size);
    message->bytes[size] = 0;
    message->host->spent += size / sizeof(uint64_t);
    return true;
}

/* The clock runs faster and faster for a thread that watches it while nothing else has anything to do. */
static void account(Host *host, const Request *request) {
    uint64_t longest = host->now < PROTOCOL_HURRIED_UNTIL ? 2 * PROTOCOL_HURRIED_UNTIL : UINT64_C(1) << 40;
    uint64_t work = MIN(request->work, UINT32_MAX), watched = MIN(request->nanoseconds, longest);
    host->spent += CALL_COST + work;
    host->now += CALL_NANOSECONDS + work + watched;
    host->pace = watched && host->alone ? MIN(host->pace * 2, FASTEST_PACE) : FIRST_PACE;
}

static int dispatch(Message *message) {
    uint32_t call = message->request->call;
    if (call >= FIRST_CUDA_CALL && message->thread->function)
        return misuse(message, CUDA_NOT_PERMITTED, "a host function or stream callback may not call CUDA");
    int status = CUDA_SUCCESS;
    return capture_intercepts(message, &status) ? status : SERVICES[call].handle(message);
}

static void carry_out(Message *message) {
    Host *host = message->host;
    Thread *thread = message->thread;
    if (driver_lock_defers(message)) return;
    uint32_t works = host->works->len;
    thread->reply.status = dispatch(message);
    if (host->works->len > works && message->request->call != CALL_GRAPH_LAUNCH)
        thread_await_place(host, thread, host_work(host, host->works->len)->stream);
    driver_lock_note_wait(message);
}

static void carry_out_deferred(Host *host, Thread *thread) {
    g_autofree Request *request = g_steal_pointer(&thread->deferred);
    Message message = {host,         thread,       request, g_steal_pointer(&thread->deferred_bytes),
                       thread->site, thread->call, false};
    host->device_checked = false;
    carry_out(&message);
    g_free(message.bytes);
}

static void serve_call(Message *message) {
    Host *host = message->host;
    Thread *thread = message->thread;
    const Request *request = message->request;
    account(host, request);
    what_if_moved(host, thread, NULL, thread->site);
    if (request->saw_mapped) races_hear_device(host);
    thread->site = message->site;
    thread->call = message->name;
    thread->yield = YIELD_POINT;
    thread->queue_full = false;
    thread->reply = (Reply){.thread = thread->id};
    host->current = NULL;
    host->device_checked = false;
    loops_observe(host, thread, request);
    carry_out(message);
    if (SERVICES[request->call].private && thread->state == THREAD_READY && !host->end) resume(host, thread);
}

void serve_current(Host *host) {
    Request request;
    Message message = {.host = host, .thread = host->current, .request = &request};
    if (!host->config.link.receive(host->config.link.data, &request, sizeof request)) {
        threads_abandon(host);
        return;
    }
    if (request.call >= CALL_COUNT || request.size > SERVICES[request.call].most_bytes) {
        garbled(&message);
        return;
    }
    message.site = host_site(host, request.frames);
    message.name = name_of(host, &request);
    if (!receive_payload(&message)) {
        threads_abandon(host);
    } else if (request.call >= FIRST_CALL) {
        serve_call(&message);
    } else {
        host->spent += NOTE_COST;
        dispatch(&message);
    }
    g_free(message.bytes);
}

void give_result(Thread *thread, const void *bytes, size_t size) {
    g_free(thread->result);
    thread->result = g_memdup2(bytes, size);
    thread->reply.size = size;
}

static void grant(const Host *host, const Thread *thread, Reply *reply) {
    uint64_t beyond = thread->streak > SHORT_STREAK ? MIN(thread->streak - SHORT_STREAK, 1024) : 0;
    bool unobserved = host->live->len == 1 && !host->unfinished;
    reply->fuel = MIN(PROTOCOL_FUEL + beyond * beyond * 256, MOST_FUEL) | 1;
    reply->patience = host->what_if ? 1 : unobserved ? reply->fuel : 1 + beyond * beyond / 4;
    reply->now = host->now + thread->skew;
    reply->pace = MAX(host->pace, FIRST_PACE);
    reply->cores = turns_cores(host);
    reply->unfair = turns_are_unfair(host);
    reply->hurries = turns_hurry_waits(host);
    reply->beside_device = host->running->len > 0 || moves_may_meet_host(host);
    reply->deep = host->probe.deep;
    reply->stands = reply->stands && thread->queried && thread->queried->state != WORK_DONE;
}

/* A send that fails is not looked at: the next receive shows that the program has gone. */
void resume(Host *host, Thread *thread) {
    const HostLink *link = &host->config.link;
    Reply *reply = &thread->reply;
    if (thread->deferred) {
        carry_out_deferred(host, thread);
        if (thread->state != THREAD_READY || host->end) return;
    }
    grant(host, thread, reply);
    reply->printed = thread->flushes ? host->printed->len : 0;
    link->send(link->data, reply, sizeof *reply);
    if (reply->size) link->send(link->data, thread->result, reply->size);
    if (reply->printed && link->send(link->data, host->printed->str, reply->printed))
        g_string_truncate(host->printed, 0);
    host->spent += reply->size / sizeof(uint64_t);
    g_clear_pointer(&thread->result, g_free);
    reply->size = 0;
    thread->flushes = false;
    thread->last_step = host->steps;
    host->current = host->previous = thread;
}
