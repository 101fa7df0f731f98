/* Proves that a host thread loops for ever, in two stages.
 *
 * A thread that comes back to the same registers and stack, with nothing new having happened anywhere, is
 * taken to be waiting, and is passed over while anything else can move. That is only a guess, but a wrong one
 * merely delays it. When nothing else can move, such threads run again, one at a time. One that comes back to
 * the same state of all memory is proved; all must be proved with the same memory. */
#include "host/state.h"

enum {
    SIGHTING_LIMIT = 4096, /* states remembered of one thread: the longest loop that can be proved */
    /* Hashing all memory is dear, so loopers first get some cheap turns, and more after each failed proof. */
    CHEAP_STEPS = 8,
    DEEP_STEPS = 32,
    LAST_ROUND = 12,
    LOOKS_OF_A_WAIT = 8,
};

typedef struct {
    uint64_t epoch, step;
} Sighting;

void something_changed(Host *host) {
    host->probe.epoch++;
    host->probe.steps = 0;
    host->probe.deep = false;
    host->probe.focus = NULL;
}

bool thread_is_looping(const Host *host, const Thread *thread) {
    return thread->looping_epoch == host->probe.epoch;
}

/* Returns the last sighting of the state, with an epoch of 0 if there was none. */
static Sighting sight(const Host *host, GHashTable *sightings, uint64_t state) {
    Sighting *known = g_hash_table_lookup(sightings, GSIZE_TO_POINTER(state));
    if (!known) {
        if (g_hash_table_size(sightings) == SIGHTING_LIMIT) g_hash_table_remove_all(sightings);
        g_hash_table_insert(sightings, GSIZE_TO_POINTER(state), known = g_new0(Sighting, 1));
    }
    Sighting last = *known;
    *known = (Sighting){host->probe.epoch, host->steps};
    return last;
}

/* A thread must not be set aside inside a lock that its loop takes and releases: others need their chance. */
static bool repeats(const Host *host, const Thread *thread, Sighting last) {
    const GArray *holds = thread->holds;
    bool lock_of_lap = holds->len && g_array_index(holds, Hold, holds->len - 1).step > last.step;
    return last.epoch == host->probe.epoch && !lock_of_lap;
}

static void observe_deeply(Host *host, Thread *thread, const Request *request) {
    Probe *probe = &host->probe;

    if (thread != probe->focus) return;
    if (!repeats(host, thread, sight(host, probe->sightings, hash_add(request->state, request->whole))))
        return;
    thread->proved_epoch = probe->epoch;
    thread->proved_memory = request->whole;
}

void loops_observe(Host *host, Thread *thread, const Request *request) {
    Sighting last = sight(host, thread->sightings, request->state);
    if (last.epoch == 0) something_changed(host);
    if (last.epoch == 0) what_if_woke(host, thread, NULL, 0);
    if (request->watched) {
        thread->same_watches = request->watched == thread->watched ? thread->same_watches + 1 : 0;
        thread->watched = request->watched;
    }
    if (request->watched && request->call == CALL_YIELD) thread->watch_site = thread->site;
    bool asks = request->call == CALL_STREAM_QUERY || request->call == CALL_EVENT_QUERY;
    bool runs_on = request->call == CALL_YIELD || (asks && turns_are_unfair(host));
    thread->streak = last.epoch == 0 && runs_on ? thread->streak + 1 : 0;
    if (thread->streak > LOOKS_OF_A_WAIT && (asks || thread->same_watches > LOOKS_OF_A_WAIT))
        host->outwaited_site = turns_are_unfair(host) ? thread->site : 0;
    if (repeats(host, thread, last)) thread->looping_epoch = host->probe.epoch;
    if (!last.epoch || request->call >= FIRST_CUDA_CALL) thread->loop_call = last.epoch ? thread->call : NULL;
    thread->last_state = request->state;
    host->probe.memory = request->whole;
    if (host->probe.deep && request->whole) observe_deeply(host, thread, request);
}

static bool needs_proof(const Host *host, const Thread *thread, uint64_t deadline) {
    bool naps = thread->state == THREAD_BLOCKED && thread->sync.kind == SYNC_SLEEP &&
                thread->sync.deadline < deadline;
    bool proved = thread->proved_epoch == host->probe.epoch && thread->proved_memory == host->probe.memory;
    return (thread->state == THREAD_READY || naps) && thread_is_looping(host, thread) && !proved;
}

/* Its lap is to end where it stands now, or it would change the memory that the others were proved with. */
static void turn_to(Host *host, Thread *thread) {
    Probe *probe = &host->probe;
    probe->focus = thread;
    probe->focus_steps = 0;
    g_hash_table_remove_all(probe->sightings);
    sight(host, probe->sightings, hash_add(thread->last_state, probe->memory));
    if (!probe->deep) return;
    /* The lap that proves the loop also shows which of these belong to it. */
    thread->watched = thread->tried = 0;
    thread->queried = NULL;
}

static void advance_stage(Host *host) {
    Probe *probe = &host->probe;
    uint32_t cheap = CHEAP_STEPS << (2 * probe->round), deep = (DEEP_STEPS << probe->round) * host->live->len;
    if (++probe->steps > cheap + deep) {
        probe->steps = 0;
        probe->round = MIN(probe->round + 1, LAST_ROUND);
    }
    if (probe->steps == cheap + 1) probe->focus = NULL;
    probe->deep = probe->steps > cheap;
}

/* The one that has waited longest takes over when the last has had its share. */
Thread *loops_next(Host *host, uint64_t deadline) {
    Probe *probe = &host->probe;
    Thread *next = NULL;
    for (guint i = 0; i < host->live->len; i++) {
        Thread *thread = host->live->pdata[i];
        if (needs_proof(host, thread, deadline) && (!next || thread->last_step < next->last_step))
            next = thread;
    }
    if (!next) return NULL;
    advance_stage(host);
    uint32_t share = probe->deep ? DEEP_STEPS << probe->round : CHEAP_STEPS / 2;
    if (!probe->focus || !needs_proof(host, probe->focus, deadline) || probe->focus_steps >= share)
        turn_to(host, next);
    probe->focus_steps++;
    return probe->focus;
}
