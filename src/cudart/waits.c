/* Waits that have no holder: condition variables, semaphores, barriers, and the futexes behind std::future,
 * std::atomic::wait, std::latch and the guards of static variables. */
#include "cudart/runtime.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A condition variable needs to keep only its clock. */
int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes) {
    clockid_t clock = CLOCK_REALTIME;
    if (attributes) pthread_condattr_getclock(attributes, &clock);
    memset(condition, 0, sizeof *condition);
    memcpy(condition, &clock, sizeof clock);
    return 0;
}

int pthread_cond_destroy(pthread_cond_t *condition) {
    (void)condition;
    return 0;
}

static int wait_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline) {
    /* A signal that is sent without the mutex can come between the test and the wait. */
    tutor_point(YIELD_WAIT);
    pthread_mutex_unlock(mutex);
    bool signalled = tutor_block(NULL, SYNC_CONDITION, condition, 0, deadline);
    pthread_mutex_lock(mutex);
    return signalled ? 0 : ETIMEDOUT;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return wait_condition(condition, mutex, PROTOCOL_FOREVER);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *time) {
    return wait_condition(condition, mutex, tutor_deadline(clock, time));
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *time) {
    clockid_t clock = 0;
    memcpy(&clock, condition, sizeof clock);
    return pthread_cond_clockwait(condition, mutex, clock, time);
}

static int notify(const void *object, uint32_t count) {
    tutor_point(YIELD_POINT);
    tutor_signal(object, count);
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition) {
    return notify(condition, 1);
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
    return notify(condition, UINT32_MAX);
}

static int fail(int reason) {
    errno = reason;
    return -1;
}

int sem_init(sem_t *semaphore, int shared, unsigned value) {
    (void)shared;
    *(unsigned *)semaphore = value;
    return 0;
}

int sem_getvalue(sem_t *semaphore, int *value) {
    tutor_point(YIELD_POINT);
    tutor_order_after_all();
    *value = *(int *)semaphore;
    return 0;
}

int sem_post(sem_t *semaphore) {
    notify(semaphore, UINT32_MAX);
    ++*(unsigned *)semaphore;
    return 0;
}

static int wait_semaphore(sem_t *semaphore, uint64_t deadline) {
    unsigned *value = (unsigned *)semaphore;
    tutor_point(YIELD_LOCK);
    while (*value == 0) {
        if (deadline == 0) return fail(EAGAIN);
        if (!tutor_block(NULL, SYNC_SEMAPHORE, semaphore, 0, deadline)) return fail(ETIMEDOUT);
    }
    --*value;
    tutor_order_after_all();
    return 0;
}

int sem_wait(sem_t *semaphore) {
    return wait_semaphore(semaphore, PROTOCOL_FOREVER);
}

int sem_trywait(sem_t *semaphore) {
    return wait_semaphore(semaphore, 0);
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
    return wait_semaphore(semaphore, tutor_deadline(clock, time));
}

int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

typedef struct {
    unsigned expected, arrived;
} Barrier;

int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                         unsigned count) {
    (void)attributes;
    *(Barrier *)barrier = (Barrier){count, 0};
    return count ? 0 : EINVAL;
}

int pthread_barrier_destroy(pthread_barrier_t *barrier) {
    (void)barrier;
    return 0;
}

int pthread_barrier_wait(pthread_barrier_t *barrier) {
    Barrier *state = (Barrier *)barrier;
    tutor_point(YIELD_POINT);
    if (++state->arrived < state->expected)
        return !tutor_block(NULL, SYNC_BARRIER, state, 0, PROTOCOL_FOREVER);
    state->arrived = 0;
    tutor_order_after_all();
    tutor_signal(state, UINT32_MAX);
    return PTHREAD_BARRIER_SERIAL_THREAD;
}

static long futex(const uint32_t *word, int operation, uint32_t value, const struct timespec *time) {
    int command = operation & FUTEX_CMD_MASK;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) return notify(word, value);
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) tutor_unsupported("this futex operation");
    clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    uint64_t deadline = !time                   ? PROTOCOL_FOREVER
                        : command == FUTEX_WAIT ? tutor_deadline_after(time)
                                                : tutor_deadline(clock, time);
    tutor_point(YIELD_POINT);
    tutor_order_after_all();
    if (*word != value) return fail(EAGAIN);
    return tutor_block(NULL, SYNC_FUTEX, word, 0, deadline) ? 0 : fail(ETIMEDOUT);
}

long syscall(long number, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_futex && tutor_scheduled())
        return futex((uint32_t *)words[0], (int)words[1], (uint32_t)words[2], (struct timespec *)words[3]);
    return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
