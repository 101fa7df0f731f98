/* The locks of pthreads, and so of the C++ library. Their state is kept here, so that taking a free one costs
 * no message; the tutor hears of it later, and in order. */
#include "cudart/runtime.h"

#include <errno.h>

/* A lock has its holder's number plus one in the low half, and how often it is held in the high half. */
enum { HOLDER = 0xffff, READERS = HOLDER, ONCE_MORE = 1 << 16, ONCE_DONE = READERS };

bool tutor_block(const char *name, SyncKind kind, const void *object, uint32_t other, uint64_t deadline) {
    if (!tutor_scheduled()) return false;
    uint64_t now = tutor_runtime.now;
    uint64_t left = deadline == PROTOCOL_FOREVER ? deadline : deadline > now ? deadline - now : 0;
    Request request = {.call = CALL_BLOCK, .sync = {(uintptr_t)object, left, kind, other, 0}};
    return tutor_call(name, &request, NULL) == 0;
}

static void tell(Call note, const void *object, SyncKind kind, uint32_t count) {
    tutor_note(NULL, (Request){.call = note, .sync = {(uintptr_t)object, 0, kind, 0, count}}, NULL);
}

void tutor_signal(const void *object, uint32_t count) {
    tell(NOTE_SIGNAL, object, SYNC_CONDITION, count);
}

bool tutor_holds(const Lock *lock) {
    return tutor_self && (*lock & HOLDER) == tutor_self->id + 1;
}

/* What readers release reaches the next writer, and no other reader. */
static const void *readers_of(const Lock *lock) {
    return (const char *)lock + 1;
}

static bool take(Lock *lock, SyncKind kind, uint32_t holder, bool shares, uint64_t deadline) {
    if (!tutor_scheduled()) return true;
    tutor_runtime.tries_locks |= deadline != PROTOCOL_FOREVER;
    tutor_point(YIELD_LOCK);
    while (*lock && !(shares && (*lock & HOLDER) == holder)) {
        if (deadline == 0) tell(NOTE_REFUSED, lock, kind, 0);
        if (deadline == 0 || !tutor_block(NULL, kind, lock, 0, deadline)) return false;
    }
    *lock = (*lock + ONCE_MORE) | holder;
    tutor_order_taken(lock);
    if (kind == SYNC_RWLOCK && holder != READERS) tutor_order_taken(readers_of(lock));
    tell(NOTE_TAKEN, lock, kind, 0);
    return true;
}

bool tutor_lock(Lock *lock, SyncKind kind, bool recursive, uint64_t deadline) {
    return take(lock, kind, tutor_self ? tutor_self->id + 1 : 0, recursive, deadline);
}

void tutor_unlock(Lock *lock) {
    if (!tutor_scheduled() || !*lock) return;
    /* Only one that does not wait can tell that a lock was held for a moment. */
    if (tutor_runtime.tries_locks) tutor_point(YIELD_WROTE);
    tutor_order_released((*lock & HOLDER) == READERS ? readers_of(lock) : lock);
    *lock = *lock < 2 * ONCE_MORE ? 0 : *lock - ONCE_MORE;
    tell(NOTE_RELEASED, lock, SYNC_MUTEX, 0);
}

static int mutex_type(const pthread_mutex_t *mutex) {
    enum { TYPE_BITS = 3 };
    return mutex->__data.__kind & TYPE_BITS;
}

static int lock_mutex(pthread_mutex_t *mutex, uint64_t deadline) {
    Lock *lock = (Lock *)mutex;
    if (deadline && mutex_type(mutex) == PTHREAD_MUTEX_ERRORCHECK && tutor_holds(lock)) return EDEADLK;
    if (tutor_lock(lock, SYNC_MUTEX, mutex_type(mutex) == PTHREAD_MUTEX_RECURSIVE, deadline)) return 0;
    return deadline ? ETIMEDOUT : EBUSY;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return lock_mutex(mutex, PROTOCOL_FOREVER);
}

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    return lock_mutex(mutex, 0);
}

int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time) {
    return lock_mutex(mutex, tutor_deadline(clock, time));
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time) {
    return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    bool checked =
        mutex_type(mutex) == PTHREAD_MUTEX_ERRORCHECK || mutex_type(mutex) == PTHREAD_MUTEX_RECURSIVE;
    if (checked && tutor_scheduled() && !tutor_holds((Lock *)mutex)) return EPERM;
    tutor_unlock((Lock *)mutex);
    return 0;
}

int pthread_spin_init(pthread_spinlock_t *lock, int shared) {
    (void)shared;
    *lock = 0;
    return 0;
}

int pthread_spin_lock(pthread_spinlock_t *lock) {
    return !tutor_lock((Lock *)lock, SYNC_MUTEX, false, PROTOCOL_FOREVER);
}

int pthread_spin_trylock(pthread_spinlock_t *lock) {
    return tutor_lock((Lock *)lock, SYNC_MUTEX, false, 0) ? 0 : EBUSY;
}

int pthread_spin_unlock(pthread_spinlock_t *lock) {
    tutor_unlock((Lock *)lock);
    return 0;
}

/* Readers go before waiting writers, as they do in glibc by default. */
static int lock_rw(pthread_rwlock_t *rwlock, bool reads, uint64_t deadline) {
    Lock *lock = (Lock *)rwlock;
    if (deadline && tutor_holds(lock)) return EDEADLK;
    bool taken = reads ? take(lock, SYNC_RWLOCK, READERS, true, deadline)
                       : tutor_lock(lock, SYNC_RWLOCK, false, deadline);
    return taken ? 0 : deadline ? ETIMEDOUT : EBUSY;
}

#define RWLOCK(side, reads)                                                                                  \
    int pthread_rwlock_##side(pthread_rwlock_t *lock) {                                                      \
        return lock_rw(lock, reads, PROTOCOL_FOREVER);                                                       \
    }                                                                                                        \
    int pthread_rwlock_try##side(pthread_rwlock_t *lock) {                                                   \
        return lock_rw(lock, reads, 0);                                                                      \
    }                                                                                                        \
    int pthread_rwlock_timed##side(pthread_rwlock_t *lock, const struct timespec *time) {                    \
        return lock_rw(lock, reads, tutor_deadline(CLOCK_REALTIME, time));                                   \
    }                                                                                                        \
    int pthread_rwlock_clock##side(pthread_rwlock_t *lock, clockid_t clock, const struct timespec *time) {   \
        return lock_rw(lock, reads, tutor_deadline(clock, time));                                            \
    }

RWLOCK(rdlock, true)
RWLOCK(wrlock, false)

int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    tutor_unlock((Lock *)lock);
    return 0;
}

static void unlock_on_leaving(Lock **lock) {
    tutor_unlock(*lock);
}

/* If `initialise` throws, the next caller tries again. */
static void run_once(Lock *lock, void (*initialise)(void)) {
    __attribute__((cleanup(unlock_on_leaving), unused)) Lock *held = lock;
    initialise();
}

int pthread_once(pthread_once_t *once, void (*initialise)(void)) {
    Lock *lock = (Lock *)once;
    while (*lock && *lock != ONCE_DONE && tutor_scheduled())
        tutor_block(NULL, SYNC_ONCE, lock, 0, PROTOCOL_FOREVER);
    tutor_order_after_all();
    if (*lock == ONCE_DONE) return 0;
    if (tutor_scheduled()) *lock = ONCE_MORE | (tutor_self->id + 1);
    tell(NOTE_TAKEN, lock, SYNC_ONCE, 0);
    run_once(lock, initialise);
    *lock = ONCE_DONE;
    return 0;
}
