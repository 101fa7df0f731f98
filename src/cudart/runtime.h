/* The stand-in runtime: what is linked into a user's program in place of the CUDA runtime, libgomp, the
 * thread sanitizer and parts of libc. It keeps almost no CUDA state: it turns calls into messages, and lets
 * one thread run at a time, the one that the tutor names. So nothing here needs a lock of its own.
 *
 * The C library gives these functions no context to pass, hence the one global. All that changes by itself
 * lives in it, because the proof of an endless loop hashes every other byte of the process. */
#pragma once

#include "base/random.h"
#include "cudart/hurry.h"
#include "cudart/races.h"
#include "host/protocol.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    OUTBOX_NOTES = 64,
    MAPPINGS = 4096, /* live pinned and managed buffers; real programs pool theirs */
    BILLION = 1000000000,
};

typedef struct {
    uint32_t x, y, z;
} Dim3;

typedef struct {
    Dim3 grid, block;
    size_t shared;
    uint64_t stream;
} LaunchShape;

typedef struct Thread {
    uint32_t id;
    uint32_t baton; /* a futex: set when it is this thread's turn */
    pthread_t handle;
    bool ended, joined;
    void *(*start)(void *);
    void *argument;
    const char *stack_low, *stack_high; /* in use when it last made a call */
    const char *locals;                 /* the program's own thread-local variables */
    size_t locals_size;
    void *inbox; /* where the bytes of its reply go */
    uint64_t inbox_size;
    Reply reply;
    struct {
        Call call;
        uint64_t stream, event;
    } asked; /* its latest query */
    int last_error;
    uint32_t shape_count;
    LaunchShape shapes[8]; /* a launch's arguments may launch kernels themselves */
    bool wrote_before_launch;
    const void *region;    /* whose end it waits at: GCC gives that call no line of its own */
    struct Member *member; /* its place in an OpenMP team */
    struct Pool *pool;     /* the OpenMP workers that it has started */
    bool has_fenced;       /* with a release, which its relaxed writes then carry */
    int team_size;         /* from omp_set_num_threads, or 0 */
} Thread;

/* Host memory that the device can reach too. */
typedef struct {
    uint64_t host, device, size;
    uint64_t read, written; /* not yet reported */
} Mapping;

typedef struct {
    int64_t fuel;
    uint32_t granted, patience;
    bool deep, saw_mapped, touched, unfair, beside_device;
    bool tries_locks; /* some thread has asked for a lock that it would not wait for without limit */
    bool wrote;       /* outside the running thread's stack, since its last call */
    bool inside;      /* the unwinder is running for us, and its locks are not the program's */
    bool has_callback_thread, someone_is_leaving;
    uint64_t watched;
    uint64_t overwritten; /* a hash of the values that it has replaced since its last call, while `unfair` */
    Slot compared[64];    /* likewise, by how much the sides of each comparison last differed */
    uint64_t now, replied_at, pace;
    uint64_t outside_reads; /* of the clock and of files, which no hash of memory would show */
    uint64_t random;
    uint64_t alarms, alarm_deadline; /* only the latest rings */
    uint64_t last_progress, silent_seconds;
    const char *heap;           /* where it starts */
    const void *access_site;    /* of the latest access to mapped memory that was told */
    const void *interrupted_at; /* by the signal that is ending the program */
    pthread_key_t farewell_key;
    pthread_mutex_t farewell;
    uint32_t note_count, thread_count, mapping_count, last_mapping, registered_count;
    Request outbox[OUTBOX_NOTES + 1];
    char signal_stack[1 << 16]; /* so that an overflow of the real one can be reported */
    Hurry hurry;
    Races races;
    Mapping mappings[MAPPINGS];
    Thread *threads[PROTOCOL_THREADS];
} Runtime;

extern Runtime tutor_runtime;
extern __thread Thread *tutor_self __attribute__((tls_model("initial-exec")));

/* Whether this thread takes turns. If not, it is starting or ending, and waits for nothing. */
static inline bool tutor_scheduled(void) {
    return tutor_self && !tutor_runtime.inside;
}

static inline bool tutor_is_off_stack(const volatile void *address) {
    uintptr_t low = (uintptr_t)__builtin_frame_address(0);
    return tutor_self && (uintptr_t)address - low >= (uintptr_t)tutor_self->stack_high - low;
}

static inline void tutor_writes(const volatile void *address) {
    if (tutor_is_off_stack(address)) tutor_runtime.wrote = true;
}

static inline bool tutor_is_mapped(const volatile void *address) {
    return (uintptr_t)address - PROTOCOL_DEVICE_BASE < PROTOCOL_DEVICE_SPAN;
}

/* One access by the program, or half of a fence, which has no bytes, and releases if it writes. `frame` is
 * that of the hook, which it called. */
typedef struct {
    const volatile void *address;
    size_t size;
    const void *const *frame;
    bool writes, relaxed;
    bool is_idle; /* the write of an atomic update that leaves the value as it was */
} Access;

/* link.c */
typedef struct {
    const void *out;
    void *in;
    uint64_t out_size, in_size;
} Bytes;
void tutor_note(const char *name, Request request, const char *text);
/* Returns the status when this thread's turn comes again; the rest of the reply is in tutor_self. */
int tutor_call(const char *name, const Request *request, const Bytes *bytes);
/* The same, and remembers a failure for cudaGetLastError. */
int tutor_cuda(const char *name, const Request *request, const Bytes *bytes);
int tutor_fail(int error);
void tutor_await_turn(Thread *thread);
void tutor_yield(Yield why);
/* A place where another thread may run, if the tutor wants to be asked. */
void tutor_point(Yield why);
/* Pays for such a point, if the thread may go on past it. */
bool tutor_skip_point(void);
_Noreturn void tutor_stop(const char *name, Stop reason, int signal, const void *address);
_Noreturn void tutor_unsupported(const char *name);
/* The C library's own version of a function that we replace. */
#define REAL(function) ((__typeof__(&(function)))tutor_real(#function))
void *tutor_real(const char *name);

/* state.c */
void tutor_find_locals(Thread *thread);
uint64_t tutor_hash_thread(const Thread *thread);
/* `with_threads` adds their stacks and own variables, and how often they have read the clock or a file. */
uint64_t tutor_hash_process(bool with_threads, uint64_t *work);
/* The slow way sees through libraries that keep no frame pointer. */
void tutor_trace(uint32_t *frames, bool slow);

/* hooks.c: an access that a CUDA call makes for the program. */
void tutor_race_argument(const void *address, size_t size, bool writes);

/* mapped.c */
Mapping *tutor_mapping(uint64_t host);
void tutor_count_touch(const Access *access);
void tutor_report_touches(void);
/* Call this only while `beside_device`. */
void tutor_tell_access(const Access *access);

/* hurry.c */
void tutor_hurry_resume(Hurrying on);
/* Call the rest only while `hurry.on`, and only from a thread that is scheduled. */
void tutor_hurry_note_access(const Access *access);
void tutor_hurry_note_call(const Request *request);

static inline Trail *tutor_trail(void) {
    return &tutor_runtime.hurry.trails[tutor_self->id % HURRY_THREADS];
}

typedef enum { TRAIL_STEP, TRAIL_LOOK, TRAIL_PAUSE } TrailKind;

static inline void tutor_trail_add(uint64_t what, TrailKind kind) {
    Trail *trail = tutor_trail();
    trail->sum += hash_mix(what);
    trail->looks += kind >= TRAIL_LOOK;
    trail->age += kind >= TRAIL_LOOK;
    trail->pauses += kind == TRAIL_PAUSE;
}

/* races.c */
static inline int tutor_cores(void) {
    return tutor_self && tutor_self->reply.cores ? (int)tutor_self->reply.cores : PROTOCOL_CORES;
}

static inline bool tutor_races_are_watched(void) {
    return tutor_runtime.races.on && tutor_scheduled();
}

void tutor_race_access(const Access *access, bool is_atomic);
/* One side of a copy that has been queued; only pinned memory counts. */
void tutor_race_copy(uint64_t address, uint64_t size, bool writes, uint32_t copy);
void tutor_race_free(const void *address, size_t size, const void *const *frame);
void tutor_race_forget(const void *address, size_t size);
void tutor_order_atomic(const Access *access);

/* order.c */
void tutor_order_host_function(bool is_unordered); /* as one starts */
/* Is it the flag of a function's static variable that has been made? */
bool tutor_is_a_guard(const volatile void *address);
void tutor_order_taken(const void *lock);
void tutor_order_released(const void *lock);
/* For any other way of synchronising. */
void tutor_order_after_all(void);
void tutor_order_device(bool hears);
/* Before the call, and after it. */
void tutor_order_call(const Request *request, bool has_returned);

/* heap.c */
void tutor_heap_start(void);

/* threads.c */
void tutor_threads_start(void);
Thread *tutor_spawn(const pthread_attr_t *attributes, void *(*start)(void *), void *argument,
                    bool for_callbacks);
void tutor_see_off(void);

/* locks.c. A lock is one word, as small as the smallest that it stands in for. */
typedef uint32_t Lock;
/* False if the time ran out. */
bool tutor_block(const char *name, SyncKind kind, const void *object, uint32_t other, uint64_t deadline);
void tutor_signal(const void *object, uint32_t count);
/* A deadline of 0 only tries. */
bool tutor_lock(Lock *lock, SyncKind kind, bool recursive, uint64_t deadline);
void tutor_unlock(Lock *lock);
bool tutor_holds(const Lock *lock);

/* time.c. Deadlines are in virtual nanoseconds since the program began. */
uint64_t tutor_clock(void);
uint64_t tutor_deadline(clockid_t clock, const struct timespec *time);
uint64_t tutor_deadline_after(const struct timespec *duration);

/* cuda_stream.c */
int tutor_host_function(const char *name, uint64_t stream, uint64_t function, uint64_t argument,
                        bool is_copy);

/* cuda_memory.c */
/* A stream makes it stream-ordered. */
int tutor_allocate(const char *name, void **pointer, size_t size, Memory kind, uint64_t stream);
void tutor_map(uint64_t address, uint64_t size, uint64_t offset);
/* The address by which the device knows memory that was registered; any other address as it is. */
uint64_t tutor_device_address(const void *pointer);

/* cuda_module.c */
enum { LAUNCH_COOPERATIVE = 2 }; /* as a cudaLaunchAttributeID */
int tutor_launch(const void *function, LaunchShape shape, void **arguments, bool cooperative);
void tutor_apply_attribute(uint32_t id, const uint32_t *value, bool *cooperative);
/* A new list of where each argument lies in `bytes`, for a kernel that has been launched by that number. */
void **tutor_kernel_arguments(uint32_t number, char *bytes, const void **function);
int tutor_find_symbol(const char *name, const void *symbol, uint64_t *address, uint64_t *size);

/* Defines a CUDA function that takes a stream, and its twin for `--default-stream per-thread`. The body sees
 * the function's `name`, and the handle that a null stream stands for as `fallback`. */
#define UNPACK(...) __VA_ARGS__
#define STREAM_API(function, suffix, parameters, arguments)                                                  \
    static int function##_body(const char *name, uint64_t fallback, UNPACK parameters);                      \
    int function parameters {                                                                                \
        return function##_body(#function, STREAM_LEGACY, UNPACK arguments);                                  \
    }                                                                                                        \
    int function##suffix parameters {                                                                        \
        return function##_body(#function, STREAM_PER_THREAD, UNPACK arguments);                              \
    }                                                                                                        \
    static int function##_body(const char *name, uint64_t fallback, UNPACK parameters)

static inline uint64_t stream_or(uint64_t stream, uint64_t fallback) {
    return stream ? stream : fallback;
}
