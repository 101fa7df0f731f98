/* Threads are real ones, so that thread-local variables and exceptions work, but they wait for their turn. */
#include "cudart/runtime.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

extern void *__libc_stack_end;

/* Not on the heap, which is hashed, since it holds the time of its last reply. */
static Thread *thread_new(uint32_t id) {
    Thread *thread = mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread == MAP_FAILED) tutor_unsupported("so many threads at once");
    thread->id = id;
    tutor_runtime.threads[id] = thread;
    tutor_runtime.thread_count = id + 1;
    tutor_runtime.races.on = id > 0 && id < RACE_THREADS;
    return thread;
}

/* A thread that has ended still has the C library's tidying to do, which changes the heap. It holds a robust
 * mutex meanwhile, which the kernel hands on when the thread is really gone. */
void tutor_see_off(void) {
    if (!tutor_runtime.someone_is_leaving) return;
    tutor_runtime.someone_is_leaving = false;
    REAL(pthread_mutex_lock)(&tutor_runtime.farewell);
    pthread_mutex_consistent(&tutor_runtime.farewell);
    REAL(pthread_mutex_unlock)(&tutor_runtime.farewell);
}

/* Destructors of the program's own keys run in the first round, so this waits for the second. */
static void thread_end(void *round) {
    if (round != &tutor_runtime) {
        pthread_setspecific(tutor_runtime.farewell_key, &tutor_runtime);
        return;
    }
    REAL(pthread_mutex_lock)(&tutor_runtime.farewell);
    tutor_runtime.someone_is_leaving = true;
    tutor_self->ended = true;
    tutor_call(NULL, &(Request){.call = CALL_THREAD_END}, NULL);
    tutor_self = NULL;
}

static void thread_enter(Thread *thread, const char *stack_high) {
    thread->stack_high = stack_high;
    tutor_find_locals(thread);
    pthread_setspecific(tutor_runtime.farewell_key, thread);
    tutor_self = thread;
}

void tutor_threads_start(void) {
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&tutor_runtime.farewell, &robust);
    pthread_key_create(&tutor_runtime.farewell_key, thread_end);
    Thread *main_thread = thread_new(0);
    main_thread->handle = pthread_self();
    thread_enter(main_thread, __libc_stack_end);
}

static void *thread_main(void *data) {
    Thread *thread = data;
    tutor_await_turn(thread);
    thread_enter(thread, __builtin_frame_address(0));
    tutor_order_after_all();
    void *result = thread->start(thread->argument);
    /* Keeps this frame, and with it the top of the stack, until the thread's function returns. */
    __asm__ volatile("" ::: "memory");
    return result;
}

Thread *tutor_spawn(const pthread_attr_t *attributes, void *(*start)(void *), void *argument,
                    bool for_callbacks) {
    tutor_call(NULL, &(Request){.call = CALL_SPAWN, .value = for_callbacks}, NULL);
    Thread *thread = thread_new((uint32_t)tutor_self->reply.values[0]);
    thread->start = start;
    thread->argument = argument;
    if (REAL(pthread_create)(&thread->handle, attributes, thread_main, thread) != 0)
        tutor_unsupported("so many threads at once");
    return thread;
}

int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
    *handle = tutor_spawn(attributes, start, argument, false)->handle;
    tutor_point(YIELD_POINT);
    return 0;
}

/* Handles are reused, so the newest thread that has this one is meant. */
static Thread *thread_of(pthread_t handle) {
    for (uint32_t i = tutor_runtime.thread_count; i-- > 0;)
        if (pthread_equal(tutor_runtime.threads[i]->handle, handle)) return tutor_runtime.threads[i];
    return NULL;
}

static int join(pthread_t handle, void **result, uint64_t deadline) {
    Thread *thread = thread_of(handle);
    if (!thread || thread->joined) return ESRCH;
    if (thread == tutor_self) return EDEADLK;
    while (!thread->ended)
        if (!tutor_block("join", SYNC_JOIN, NULL, thread->id, deadline)) return ETIMEDOUT;
    thread->joined = true;
    tutor_order_after_all();
    return REAL(pthread_join)(handle, result);
}

int pthread_join(pthread_t handle, void **result) {
    return join(handle, result, PROTOCOL_FOREVER);
}

int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *time) {
    return join(handle, result, tutor_deadline(CLOCK_REALTIME, time));
}

int pthread_tryjoin_np(pthread_t handle, void **result) {
    int status = join(handle, result, 0);
    return status == ETIMEDOUT ? EBUSY : status;
}

int pthread_cancel(pthread_t handle) {
    (void)handle;
    tutor_unsupported("pthread_cancel");
}

int sched_yield(void) {
    tutor_yield(YIELD_POLITE);
    return 0;
}
