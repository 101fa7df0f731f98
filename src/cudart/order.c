/* What each host thread knows of the others' accesses, for races.c.
 *
 * Locks are followed exactly, streams as more of them, and relaxed atomics order nothing. Libraries
 * synchronise in ways that are only half seen, so every other kind of synchronising is taken to order the
 * thread after all that has happened. */
#include "cudart/runtime.h"

static Known *own_knowledge(void) {
    return &tutor_runtime.races.threads[tutor_self->id];
}

static Known *knowledge_of(const void *lock) {
    return &tutor_runtime.races.locks[hash_mix((uintptr_t)lock) % RACE_LOCKS];
}

static void learn(Known *into, const Known *from) {
    for (size_t i = 0; i < COUNT_OF(into->of); i++)
        if (into->of[i] < from->of[i]) into->of[i] = from->of[i];
}

/* Accesses are stamped with one more than this. */
static uint32_t tick(void) {
    Races *races = &tutor_runtime.races;
    races->on &= races->ticks < UINT32_MAX - 2;
    return ++races->ticks + 1;
}

static void follow_own_past(void) {
    tutor_runtime.races.unordered[tutor_self->id] = (Spell){0};
}

void tutor_order_after_all(void) {
    if (!tutor_races_are_watched()) return;
    uint32_t now = tick();
    follow_own_past();
    for (int i = 0; i <= RACE_COPIES; i++) own_knowledge()->of[i] = now;
}

void tutor_order_taken(const void *lock) {
    if (!tutor_races_are_watched()) return;
    learn(own_knowledge(), knowledge_of(lock));
    follow_own_past();
}

/* One thread runs them all, but CUDA only says that those in no order may be serialised. So one can race with
 * the one before it, until it synchronises in any way. */
void tutor_order_host_function(bool is_unordered) {
    Races *races = &tutor_runtime.races;
    if (!tutor_races_are_watched()) return;
    uint32_t now = tick();
    races->unordered[tutor_self->id] = (Spell){races->function_since, is_unordered ? now : 0};
    races->function_since = now;
}

void tutor_order_released(const void *lock) {
    if (!tutor_races_are_watched()) return;
    own_knowledge()->of[tutor_self->id] = tick();
    learn(knowledge_of(lock), own_knowledge());
}

/* Queued work passes on what its caller knew, as a lock would: one for each stream, one for what every
 * stream may come to follow, and one for the whole device. */
static const void *const WHOLE_DEVICE = &tutor_runtime, *const EVERY_STREAM = &tutor_runtime.races;

static void hear(const void *from) {
    tutor_order_taken(from);
    tutor_order_taken(EVERY_STREAM);
    if (tutor_races_are_watched()) own_knowledge()->of[RACE_COPIES] = tick();
}

static void tell_device(const void *through) {
    tutor_order_released(through);
    tutor_order_released(WHOLE_DEVICE);
}

void tutor_order_device(bool hears) {
    hears ? hear(WHOLE_DEVICE) : tell_device(EVERY_STREAM);
}

/* NULL unless the call concerns one stream, and not the one that waits for the others. */
static const void *sole_stream(const Request *request) {
    uint64_t stream = STREAM_LEGACY;
    switch (request->call) {
    case CALL_LAUNCH: stream = request->launch.stream; break;
    case CALL_CHECK_COPY:
    case CALL_COPY:
    case CALL_FILL: stream = request->copy.stream; break;
    case CALL_STREAM_SYNC:
    case CALL_STREAM_QUERY: stream = request->queue.stream; break;
    default: break;
    }
    return stream == STREAM_LEGACY ? NULL : (const void *)stream;
}

static bool waits_for_work(const Request *request) {
    uint32_t call = request->call;
    if (call == CALL_COPY) return !request->copy.asynchronous || !tutor_is_mapped((void *)request->copy.to);
    return call == CALL_NEXT_CALLBACK || call == CALL_EXIT || call == CALL_STREAM_SYNC ||
           call == CALL_STREAM_QUERY || call == CALL_DEVICE_SYNC || call == CALL_FREE ||
           (call >= CALL_EVENT_SYNC && call <= CALL_EVENT_TIME);
}

/* Any other call may make one stream follow another. */
static void order_queued(const void *stream) {
    tell_device(stream ? stream : EVERY_STREAM);
    if (!stream) learn(knowledge_of(EVERY_STREAM), knowledge_of(WHOLE_DEVICE));
}

void tutor_order_call(const Request *request, bool has_returned) {
    uint32_t call = request->call;
    const void *stream = sole_stream(request);
    if (!tutor_races_are_watched()) return;
    if (has_returned && waits_for_work(request)) hear(stream ? stream : WHOLE_DEVICE);
    if (!has_returned && (call >= FIRST_CUDA_CALL || call == CALL_NEXT_CALLBACK)) order_queued(stream);
    if (has_returned && call == CALL_BLOCK && request->sync.kind >= SYNC_ONCE &&
        request->sync.kind != SYNC_SLEEP && request->sync.kind != SYNC_CONDITION)
        tutor_order_after_all();
}

static const void **place_of_guard(const volatile void *guard) {
    return &tutor_runtime.races.guards[hash_mix((uintptr_t)guard) % RACE_GUARDS];
}

bool tutor_is_a_guard(const volatile void *address) {
    return address && *place_of_guard(address) == address;
}

/* A function's static variable is a lock that is released once. nvcc puts one in every launch, which would
 * otherwise order its thread after all others. */
void tutor_release_guard(void *guard) __asm__("__cxa_guard_release");
__attribute__((weak)) void tutor_release_guard(void *guard) {
    *place_of_guard(guard) = guard;
    tutor_order_released(guard);
    ((__typeof__(&tutor_release_guard))tutor_real("__cxa_guard_release"))(guard);
}

/* std::exception_ptr counts its owners inside the C++ library, and the last one destroys the exception. */
#define RELEASE_EXCEPTION "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv"
void tutor_release_exception(void *pointer) __asm__(RELEASE_EXCEPTION);
__attribute__((weak)) void tutor_release_exception(void *pointer) {
    tutor_order_after_all();
    ((__typeof__(&tutor_release_exception))tutor_real(RELEASE_EXCEPTION))(pointer);
}
