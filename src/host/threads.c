/* Host threads: what each holds, and what it is blocked on. */
#include "host/state.h"

enum {
    HOLD_LIMIT = 1 << 16, /* locks held by one thread at once; a table with a lock a row may take them all */
    LOST_SIGNALS = 64,    /* the latest are kept, to explain a wait that came too late */
};

/* The callback thread is left out of the numbering, so that it matches OpenMP's in most programs. */
Thread *thread_new(Host *host, uint32_t parent, bool for_callbacks) {
    Thread *thread = g_new(Thread, 1);
    uint32_t id = host->threads->len;
    *thread = (Thread){
        .id = id,
        .parent = parent,
        .name = id == 0         ? "the main thread"
                : for_callbacks ? "the callback thread"
                                : host_string(host, "host thread %u", id - (host->callback_thread != NULL)),
        .call = "",
        .reply.thread = id,
        .holds = g_array_new(false, false, sizeof(Hold)),
        .awaited = g_ptr_array_new(),
        .last_step = host->steps,
        .priority = random_next(&host->random) >> 40,
        .sightings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_ptr_array_add(host->threads, thread);
    g_ptr_array_add(host->live, thread);
    if (for_callbacks) host->callback_thread = thread;
    return thread;
}

void thread_free(Thread *thread) {
    g_array_unref(thread->holds);
    g_ptr_array_unref(thread->awaited);
    g_hash_table_unref(thread->sightings);
    g_free(thread->result);
    g_free(thread->deferred);
    g_free(thread->deferred_bytes);
    g_free(thread);
}

void thread_wake(Host *host, Thread *thread, int status) {
    thread->state = THREAD_READY;
    thread->reply.status = status;
    thread->last_step = host->steps;
    tell_thread(host, HOST_THREAD_RESUMED, thread, thread->site, "");
}

static bool is_blocked_on(const Thread *thread, uint64_t object) {
    return thread->state == THREAD_BLOCKED && thread->sync.object == object;
}

int on_taken(Message *message) {
    Hold hold = {message->request->sync.object, message->host->steps, message->request->sync.kind,
                 message->site};
    if (message->request->sync.kind > SYNC_ONCE) return garbled(message);
    if (message->thread->holds->len == HOLD_LIMIT) {
        host_stop(message->host, HOST_UNSUPPORTED, "a host thread holds more than %d locks", HOLD_LIMIT);
        return 0;
    }
    g_array_append_val(message->thread->holds, hold);
    if (hold.kind == SYNC_ONCE) return 0;
    if (hold.kind == SYNC_CRITICAL || hold.kind == SYNC_NAMED_CRITICAL)
        HOST_COUNT(message->host, critical_sections);
    else
        HOST_COUNT(message->host, locks);
    tell_thread(message->host, HOST_LOCK_TAKEN, message->thread, hold.site, sync_noun(hold.kind));
    return 0;
}

static bool drop_hold(const Message *message, Thread *holder) {
    for (guint i = holder->holds->len; i-- > 0;) {
        const Hold *hold = &g_array_index(holder->holds, Hold, i);
        if (hold->object != message->request->sync.object) continue;
        if (hold->kind != SYNC_ONCE)
            tell_thread(message->host, HOST_LOCK_RELEASED, holder, message->site, sync_noun(hold->kind));
        g_array_remove_index(holder->holds, i);
        return true;
    }
    return false;
}

/* That is undefined, but mostly works. */
static bool drop_anothers_hold(const Message *message, Thread *holder) {
    if (!drop_hold(message, holder)) return false;
    host_misuse(message->host, message->site, false,
                g_strdup_printf(
                    "%s unlocks what %s has locked, which is undefined; hand it over with a semaphore or a "
                    "condition variable",
                    message->thread->name, holder->name));
    return true;
}

int on_released(Message *message) {
    Host *host = message->host;
    uint64_t object = message->request->sync.object;
    bool dropped = drop_hold(message, message->thread);
    message->thread->has_just_unlocked = message->thread != host->callback_thread;
    for (guint i = 0; !dropped && i < host->threads->len; i++)
        dropped = drop_anothers_hold(message, host_thread(host, i));
    for (guint i = 0; i < host->live->len; i++)
        if (is_blocked_on(host->live->pdata[i], object)) thread_wake(host, host->live->pdata[i], 0);
    if (g_hash_table_remove(host->refused, GSIZE_TO_POINTER(object))) something_changed(host);
    return 0;
}

int on_refused(Message *message) {
    g_hash_table_add(message->host->refused, GSIZE_TO_POINTER(message->request->sync.object));
    message->thread->tried = message->request->sync.object;
    return 0;
}

static void remember_lost_signal(const Message *message) {
    GArray *lost = message->host->lost_signals;
    LostSignal signal = {message->request->sync.object, message->site, message->thread->id};
    if (lost->len == LOST_SIGNALS) g_array_remove_index(lost, 0);
    g_array_append_val(lost, signal);
}

/* Which waiters a signal wakes is not promised, so the search for them starts anywhere. */
int on_signal(Message *message) {
    Host *host = message->host;
    uint32_t count = message->request->sync.count, woken = 0;
    uint32_t first = count < host->live->len ? random_below(&host->random, host->live->len) : 0;
    for (guint i = 0; i < host->live->len && woken < count; i++) {
        Thread *thread = host->live->pdata[(first + i) % host->live->len];
        if (!is_blocked_on(thread, message->request->sync.object)) continue;
        what_if_woke(host, thread, message->thread, message->site);
        thread_wake(host, thread, 0);
        woken++;
    }
    if (!woken) remember_lost_signal(message);
    return 0;
}

int on_yield(Message *message) {
    if (message->request->sync.kind > YIELD_FUEL) return garbled(message);
    message->thread->yield = message->request->sync.kind;
    return 0;
}

static bool waits_for_thread(SyncKind kind) {
    return kind == SYNC_JOIN || kind == SYNC_TEAM_END || kind == SYNC_TEAM_BARRIER;
}

int on_block(Message *message) {
    Host *host = message->host;
    Thread *thread = message->thread;
    const Request *request = message->request;
    if (request->sync.kind >= SYNC_COUNT) return garbled(message);
    if (waits_for_thread(request->sync.kind) && request->sync.other >= host->threads->len)
        return garbled(message);
    /* A condition variable may wake a thread with no signal. */
    if (request->sync.kind == SYNC_CONDITION && turns_are_unfair(host) &&
        thread->condition_waits++ % 2 == 0) {
        host->spurious_site = message->site;
        return 0;
    }
    thread->state = THREAD_BLOCKED;
    thread->sync.kind = request->sync.kind;
    thread->sync.object = request->sync.object;
    thread->sync.other = waits_for_thread(request->sync.kind) ? request->sync.other : HOST_NONE;
    if (__builtin_add_overflow(host->now, request->sync.nanoseconds, &thread->sync.deadline) ||
        thread->sync.deadline > INT64_MAX)
        thread->sync.deadline = PROTOCOL_FOREVER;
    if (thread->sync.kind == SYNC_SLEEP) HOST_COUNT(host, sleeps);
    tell_thread(host, HOST_THREAD_WAITS, thread, message->site, sync_noun(thread->sync.kind));
    return 0;
}

int on_spawn(Message *message) {
    enum { LIVE_LIMIT = 1024 }; /* each costs a real thread, and time at every turn */
    Host *host = message->host;
    bool for_callbacks = message->request->value != 0;
    if (for_callbacks && host->callback_thread) return garbled(message);
    if (host->threads->len == PROTOCOL_THREADS || host->live->len == LIVE_LIMIT) {
        host_stop(host, HOST_UNSUPPORTED, "the program has more than %d host threads at once, or %d in all",
                  LIVE_LIMIT, PROTOCOL_THREADS);
        return 0;
    }
    Thread *thread = thread_new(host, message->thread->id, for_callbacks);
    thread->site = thread->spawn_site = message->site;
    message->thread->reply.values[0] = thread->id;
    something_changed(host);
    tell_thread(host, HOST_THREAD_STARTED, thread, message->site, "");
    return 0;
}

int on_thread_end(Message *message) {
    Host *host = message->host;
    Thread *ended = message->thread;
    if (ended->function) host_stop(host, HOST_UNSUPPORTED, "a host function ends the thread that it runs on");
    ended->state = THREAD_ENDED;
    g_hash_table_remove_all(ended->sightings);
    g_ptr_array_remove(host->live, ended);
    tell_thread(host, HOST_THREAD_ENDED, ended, 0, "");
    something_changed(host);
    for (guint i = 0; i < host->live->len; i++) {
        Thread *thread = host->live->pdata[i];
        if (thread->state == THREAD_BLOCKED && thread->sync.other == ended->id) thread_wake(host, thread, 0);
    }
    return 0;
}

/* The threads keep their last state, in which the analysis may yet find a cycle. */
void threads_abandon(Host *host) {
    host->gone = true;
    host->current = NULL;
    g_ptr_array_set_size(host->live, 0);
    Work *function = host->callback_thread ? host->callback_thread->function : NULL;
    if (function && function->state == WORK_RUNNING) work_finish(host, function);
}

bool thread_is_idle(const Thread *thread) {
    return thread->state == THREAD_SERVING ||
           (thread->state == THREAD_BLOCKED && thread->sync.kind == SYNC_IDLE);
}

bool thread_is_in_loop(const Thread *thread) {
    return thread->state == THREAD_READY ||
           (thread->state == THREAD_BLOCKED && thread->sync.kind == SYNC_SLEEP);
}

bool thread_is_asking(const Thread *thread) {
    return thread_is_in_loop(thread) && thread->queried && thread->queried->state != WORK_DONE;
}

/* If the main thread ends by pthread_exit, the process lives as long as any thread that the program made. */
bool host_has_own_threads(const Host *host) {
    for (guint i = 0; i < host->live->len; i++)
        if (!thread_is_idle(host->live->pdata[i])) return true;
    return false;
}
