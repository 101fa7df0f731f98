/* Talks to the tutor, and passes the turn from thread to thread. */
#include "cudart/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ORPHANED = 125,     /* the exit status when the tutor has gone */
    POINT_COST = 16,    /* in fuel */
    SCRUB_BYTES = 2048, /* more than the frames of the small functions that a waiting loop calls */
};

Runtime tutor_runtime;
__thread Thread *tutor_self;

void *tutor_real(const char *name) {
    return dlsym(RTLD_NEXT, name);
}

static long real_syscall(long number, const void *address, long operation, long value) {
    static __typeof__(&syscall) real;
    if (!real) real = REAL(syscall);
    return real(number, address, operation, value, NULL);
}

static void send_all(const void *bytes, uint64_t size) {
    for (const char *at = bytes; size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(PROTOCOL_SOCKET_FD, at, size, MSG_NOSIGNAL));
        if (sent <= 0) _exit(ORPHANED);
        at += sent;
        size -= sent;
    }
}

static void receive_all(void *bytes, uint64_t size) {
    for (char *at = bytes; size;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(PROTOCOL_SOCKET_FD, at, size, 0));
        if (got <= 0) _exit(ORPHANED);
        at += got;
        size -= got;
    }
}

static void flush(void) {
    send_all(tutor_runtime.outbox, tutor_runtime.note_count * sizeof(Request));
    tutor_runtime.note_count = 0;
}

static Request *post(const char *name, const Request *request) {
    Request *posted = &tutor_runtime.outbox[tutor_runtime.note_count++];
    *posted = *request;
    if (name) memcpy(posted->name, name, strnlen(name, sizeof posted->name - 1));
    bool from_library = request->call == CALL_BLOCK || request->call == CALL_SPAWN ||
                        request->call == NOTE_STOP || request->call == NOTE_EXITING;
    if (tutor_self && tutor_self->region)
        posted->frames[0] = (uint32_t)(uintptr_t)tutor_self->region;
    else
        tutor_trace(posted->frames, from_library);
    return posted;
}

void tutor_note(const char *name, Request request, const char *text) {
    if (!tutor_scheduled()) return;
    int saved = errno;
    request.size = text ? strlen(text) : 0;
    post(name, &request);
    if (text || tutor_runtime.note_count == OUTBOX_NOTES) flush();
    send_all(text, request.size);
    errno = saved;
}

_Noreturn void tutor_stop(const char *name, Stop reason, int signal, const void *address) {
    post(name, &(Request){.call = NOTE_STOP, .stop = {reason, signal, (uintptr_t)address}});
    flush();
    for (;;) real_syscall(SYS_exit_group, NULL, 0, 0);
}

_Noreturn void tutor_unsupported(const char *name) {
    fflush(stdout);
    tutor_stop(name, STOP_UNSUPPORTED, 0, NULL);
}

static void print_device_output(uint64_t size) {
    char chunk[4096];
    while (size) {
        size_t part = size < sizeof chunk ? size : sizeof chunk;
        receive_all(chunk, part);
        fwrite_unlocked(chunk, 1, part, stdout);
        size -= part;
    }
}

/* Returns the thread that runs next. */
static Thread *receive_reply(void) {
    Runtime *runtime = &tutor_runtime;
    Reply reply;
    receive_all(&reply, sizeof reply);
    Thread *next = runtime->threads[reply.thread];
    if (reply.size > next->inbox_size) _exit(ORPHANED);
    receive_all(next->inbox, reply.size);
    if (reply.printed) print_device_output(reply.printed);
    next->reply = reply;
    runtime->fuel = runtime->granted = reply.fuel;
    runtime->patience = reply.patience;
    runtime->deep = reply.deep;
    runtime->unfair = reply.unfair;
    runtime->beside_device = reply.beside_device;
    tutor_hurry_resume(reply.hurries);
    runtime->now = runtime->replied_at = reply.now;
    runtime->pace = reply.pace;
    return next;
}

void tutor_await_turn(Thread *thread) {
    while (!__atomic_exchange_n(&thread->baton, 0, __ATOMIC_ACQUIRE))
        real_syscall(SYS_futex, &thread->baton, FUTEX_WAIT_PRIVATE, 0);
    tutor_see_off();
}

static void pass_turn(Thread *self, Thread *next) {
    bool leaving = self->ended;
    __atomic_store_n(&next->baton, 1, __ATOMIC_RELEASE);
    real_syscall(SYS_futex, &next->baton, FUTEX_WAKE_PRIVATE, 1);
    if (!leaving) tutor_await_turn(self);
}

static uint64_t take_compared(void) {
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(tutor_runtime.compared); i++) {
        hash = hash_add(hash, tutor_runtime.compared[i].whole);
        tutor_runtime.compared[i].whole = 0;
    }
    return hash;
}

static void describe_progress(Request *request, const Thread *self) {
    Runtime *runtime = &tutor_runtime;
    request->work = runtime->granted - runtime->fuel;
    request->nanoseconds = runtime->now - runtime->replied_at;
    request->state = tutor_hash_thread(self) + runtime->overwritten;
    if (runtime->unfair) request->state += take_compared();
    request->whole = runtime->deep ? tutor_hash_process(true, &request->work) : 0;
    request->watched = runtime->watched;
    request->saw_mapped = runtime->saw_mapped;
    runtime->saw_mapped = runtime->wrote = false;
    runtime->watched = runtime->overwritten = 0;
}

__attribute__((noinline)) static void exchange(const char *name, const Request *request, const Bytes *bytes) {
    Thread *self = tutor_self;
    int saved = errno;
    self->stack_low = __builtin_frame_address(0);
    self->inbox = bytes ? bytes->in : NULL;
    self->inbox_size = bytes ? bytes->in_size : 0;
    if (tutor_runtime.hurry.on) tutor_hurry_note_call(request);
    tutor_order_call(request, false);
    if (tutor_runtime.touched) tutor_report_touches();
    Request *posted = post(name, request);
    posted->size = bytes ? bytes->out_size : 0;
    describe_progress(posted, self);
    flush();
    if (bytes) send_all(bytes->out, bytes->out_size);
    Thread *next = receive_reply();
    if (next != self) pass_turn(self, next);
    if (!self->ended) tutor_order_call(request, true);
    errno = saved;
}

/* What we leave below the stack pointer turns up in the gaps of later frames. It must not differ from one lap
 * of a loop to the next. */
__attribute__((noinline)) static void scrub(void) {
    char below[SCRUB_BYTES];
    explicit_bzero(below, sizeof below);
}

__attribute__((noinline)) int tutor_call(const char *name, const Request *request, const Bytes *bytes) {
    if (!tutor_self) tutor_stop("a thread that pthread_create did not start", STOP_UNSUPPORTED, 0, NULL);
    /* This puts the registers that our callers rely on onto the stack, where they are hashed. */
    __builtin_unwind_init();
    exchange(name, request, bytes);
    scrub();
    return tutor_self->reply.status;
}

int tutor_fail(int error) {
    if (error != CUDA_SUCCESS && error != CUDA_NOT_READY) tutor_self->last_error = error;
    return error;
}

/* A call takes effect before the turn is passed. Without a stop here, nobody could see a flag or a pointer
 * that is published too early. Queries change nothing, and are left as the single step of a polling loop. */
static void show_writes(Call call) {
    bool asks = call == CALL_STREAM_QUERY || call == CALL_EVENT_QUERY;
    if (tutor_runtime.wrote && tutor_runtime.thread_count > 1 && !asks) tutor_point(YIELD_WROTE);
}

int tutor_cuda(const char *name, const Request *request, const Bytes *bytes) {
    show_writes(request->call);
    return tutor_fail(tutor_call(name, request, bytes));
}

void tutor_yield(Yield why) {
    if (tutor_scheduled()) tutor_call(NULL, &(Request){.call = CALL_YIELD, .sync.kind = why}, NULL);
}

bool tutor_skip_point(void) {
    if (tutor_runtime.patience <= 1 || tutor_runtime.fuel < POINT_COST) return false;
    tutor_runtime.fuel -= POINT_COST;
    tutor_runtime.patience--;
    return true;
}

void tutor_point(Yield why) {
    if (!tutor_scheduled()) return;
    if (tutor_runtime.hurry.on && why != YIELD_WROTE) tutor_trail_add(0, TRAIL_LOOK);
    tutor_runtime.fuel -= POINT_COST;
    if (tutor_runtime.patience <= 1)
        tutor_yield(why);
    else if (tutor_runtime.fuel < 0)
        tutor_yield(YIELD_FUEL);
    else
        tutor_runtime.patience--;
}
