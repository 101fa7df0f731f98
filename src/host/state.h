/* The inside of a host, shared by the files of this folder and read by the analysis. The host owns all of it.
 */
#pragma once

#include "base/random.h"
#include "host/host.h"
#include "host/protocol.h"

/* The driver's queue is finite, and a call that finds it full waits. These are an H200's: a host function
 * that follows other work fills many places, and one that follows its like fills none. */
enum { STREAM_DEPTH = 1022, FUNCTION_PLACES = 17 };

/* New pinned and managed memory mostly holds zeros, but is not promised to. In a lesson its start does not.
 */
enum { JUNK_BYTE = 0xcd, JUNK_LIMIT = 1 << 16 };

enum { LATEST_MOVES = 64 };       /* copies and fills that a kernel is checked against */
enum { STREAM_NON_BLOCKING = 1 }; /* as a flag */

typedef struct Work Work;
typedef struct WorkGraph WorkGraph;

/* As CUDA numbers them. */
typedef enum { MODE_GLOBAL, MODE_THREAD_LOCAL, MODE_RELAXED } CaptureMode;

/* The nodes that new work would follow, in a graph that is being captured. It means nothing afterwards. */
typedef struct {
    WorkGraph *graph;
    GHashTable *nodes;
    uint32_t capture; /* of that graph, which may be added to again and again */
} Frontier;

/* A set of work that is known to be finished: all up to `floor`, and in each stream all up to its entry. */
typedef struct {
    uint32_t floor;
    GPtrArray *latest; /* of Work, or NULL */
} Clock;

typedef struct {
    uint32_t id, flags;
    int32_t priority;
    const char *name;
    bool destroyed, used, launched;
    bool listed_busy, listed_blocking;
    Work *last, *last_kernel;
    Work *last_code;      /* a kernel or a host function */
    Work *oldest;         /* none before it is unfinished */
    uint32_t depth;       /* the places of its unfinished work */
    uint32_t loose_depth; /* one for each piece of it that takes time */
    bool was_full;
    Frontier frontier;
} Stream;

typedef struct {
    bool destroyed, timed;
    Work *record;
    Frontier frontier;
} Event;

typedef enum { NEED_STREAM, NEED_DEFAULT_STREAM, NEED_EVENT, NEED_LOAD, NEED_BODY } NeedKind;

typedef struct {
    Work *work;
    NeedKind kind;
} Need;

/* The last two take no time, and finish as soon as they may. */
typedef enum {
    WORK_KERNEL,
    WORK_COPY,
    WORK_FILL,
    WORK_ALLOCATE,
    WORK_FREE,
    WORK_FUNCTION,
    WORK_CONDITION,
    WORK_RECORD,
    WORK_WAIT
} WorkKind;
typedef enum { WORK_QUEUED, WORK_READY, WORK_RUNNING, WORK_DONE } WorkState;

struct Work {
    uint32_t id; /* from 1, in the order of the calls */
    WorkKind kind;
    WorkState state;
    Stream *stream;
    uint32_t thread, launch;
    HostSite site;
    const char *subject; /* "kernel scale", "cudaMemcpyAsync" */
    GArray *needs;       /* of Need: what was unfinished when it was queued */
    GPtrArray *dependents;
    Work *next;         /* in its stream */
    uint64_t carried;   /* bytes that came with it */
    uint64_t arguments; /* of a kernel: their hash */
    uint32_t unmet;
    Clock after;          /* what is ordered before it */
    bool after_has_grown; /* since it was queued, by work that a conditional node chose to run */
    bool may_overlap;
    bool is_reset;      /* a copy or a fill that has written only zeros */
    bool stays_on_host; /* a copy with ordinary or pinned memory on both sides */
    uint8_t places;     /* that it takes in its stream's queue */
    bool is_staged; /* a copy whose call may return while the bytes are still on their way to the device */
    uint64_t ready_step, finished_at;
    uint8_t *bytes; /* parameters, or the pageable side of a copy */
    union {
        LaunchSpec spec;
        ProtocolCopy copy;
        uint64_t address;
        uint64_t words[4];
        struct {
            ProtocolCondition node;
            uint32_t heard; /* these two as the host had them at the launch */
            bool in_learner;
            uint32_t passes;
        } condition;
    };
};

typedef struct {
    uint32_t dynamic_shared_limit;
    GPtrArray *loads_after; /* of Work: the code that was unfinished at its first use; NULL before that */
} Kernel;

typedef struct {
    Memory kind;
    bool freed, named;
    bool is_away;   /* the graph has freed it, and its next launch allocates it again */
    bool of_graph;  /* allocated in a capture, so that every launch needs it */
    bool of_stream; /* from cudaMallocAsync */
    bool freeing;   /* in a stream */
    uint8_t *pages; /* our own mapping of it, or NULL */
    uint64_t offset, length;
    HostSite freed_at;
    HostBufferUse use;
} Buffer;

typedef struct {
    uint64_t object, step;
    SyncKind kind;
    HostSite site;
} Hold;

typedef enum {
    THREAD_READY,
    THREAD_BLOCKED, /* on `sync` */
    THREAD_WAITING, /* for `awaited` */
    THREAD_SERVING, /* the callback thread, with nothing to run */
    THREAD_ENDED,
} ThreadState;

typedef struct Thread {
    uint32_t id, parent;
    const char *name;
    ThreadState state;
    HostSite site;    /* of its last call */
    const char *call; /* and its name, or "" */
    HostSite spawn_site;
    Reply reply;     /* that it gets when it next runs */
    uint8_t *result; /* reply.size bytes */
    GArray *holds;   /* of Hold, oldest first */
    Stream *own_stream;
    CaptureMode capture_mode;
    bool has_just_unlocked; /* and has queued no work since */
    Work *function;         /* the host function that it is running */

    struct {
        SyncKind kind;
        uint64_t object, deadline;
        uint32_t other;
    } sync;
    GPtrArray *awaited; /* of Work */
    bool softly;        /* CUDA may make it wait for those, or may not */
    bool queue_full;    /* it waits only for a place in the stream */
    bool flushes;       /* its call shows what kernels have printed */
    Work *receiving;    /* the copy whose bytes it gets */
    Work *staging;      /* the staged copy whose call it is in */
    /* See driver_lock.c. The lock of the default stream is that of all. */
    const Stream *keeps;
    const struct Thread *held_by;
    Request *deferred; /* the call that it has yet to make, or NULL */
    uint8_t *deferred_bytes;

    Work *queried; /* unfinished work that its loop asks about */
    HostSite query_site, watch_site;
    const char *query_call;
    const char *loop_call; /* a CUDA call that it has made again in one state, or NULL */
    uint64_t watched,
        tried; /* the shared address that it last read, and the lock that it last failed to get */

    Yield yield;
    uint64_t last_step, skew, priority;
    uint32_t streak, early_wakes, condition_waits;
    uint32_t same_watches; /* calls in a row with one `watched` */

    /* See loops.c. */
    GHashTable *sightings;
    uint64_t last_state, looping_epoch, proved_epoch, proved_memory;

    /* See what_if.c. */
    bool was_idle, humoured;
    const Work *was_in;
} Thread;

typedef struct {
    HostSite site;
    bool is_error;
    bool is_no_room;  /* a cooperative launch was too large */
    bool is_too_wide; /* a block was, in threads or in shared memory; or the grid, in y or z */
    char *message;
} Misuse;

/* The run went on only because `work`, or else `thread`'s call, was let past a kernel that was spinning. */
typedef struct {
    GroupView poll;
    const Work *work;
    uint32_t thread;
    HostSite site;
    const char *call;
} Reliance;

typedef struct {
    uint64_t object;
    HostSite site;
    uint32_t thread;
} LostSignal;

/* `other` made the other access. If it is HOST_NONE, `other_move` or a kernel did, at `kernel_site`. */
typedef struct {
    uint64_t address;
    uint32_t thread, other;
    HostSite site, other_site;
    Site kernel_site;
    bool writes, other_writes;
    const Work *move, *other_move; /* the copy, fill or allocation that made each access, or NULL */
    bool is_unheard;               /* the copy was over, but only by luck */
    bool another_has_heard;
} HostRace;

/* What holding work back has cost since the hold began; see overlap.c. */
typedef struct {
    uint64_t step, instructions;
    uint32_t sleeps;
} Holdup;

typedef struct {
    uint64_t epoch; /* changes whenever anything new happens */
    uint64_t memory;
    uint32_t steps, round, focus_steps;
    bool deep;
    Thread *focus;
    GHashTable *sightings;
} Probe;

struct Host {
    HostConfig config;
    Device *device;
    HostEnd end;
    char *reason;         /* for an end that needs one */
    HostSite end_site;    /* likewise */
    uint32_t end_thread;  /* likewise */
    uint64_t end_address; /* that a crash touched */
    int end_signal;
    bool gone; /* the program has */
    HostSite exit_site;
    const char *exit_call;
    bool in_learner, marked;

    GPtrArray *threads, *live; /* the latter leaves out those that have ended */
    Thread *current, *previous, *callback_thread;
    uint64_t junk;          /* the latest buffer that started with JUNK_BYTE */
    uint64_t function_step; /* at which the latest host function started */
    GHashTable *refused;    /* locks that someone has tried in vain */
    GArray *lost_signals;

    GPtrArray *streams, *busy; /* the latter includes all with unfinished work */
    GPtrArray *blocking;       /* streams given work since the default stream last was */
    uint32_t created_streams, live_streams;
    GArray *events;
    GPtrArray *graphs, *captures; /* the latter are those being captured */
    uint64_t graph_parts;
    GHashTable *conditions; /* of graphs, by address */
    GPtrArray *works, *ready, *running, *launches;
    uint32_t unfinished;
    uint64_t carried; /* by all unfinished work */
    Clock known;      /* to the host, whichever thread learned it */
    /* See races.c. */
    Clock told;
    uint32_t heard, moves;
    Work *latest_moves[LATEST_MOVES];
    Kernel *kernels;

    int memory_fd;
    uint64_t next_offset, file_size, allocated;
    GHashTable *buffers; /* by base */

    Random random;
    bool serial;             /* see overlap.c */
    bool locks_driver;       /* see driver_lock.c */
    bool eager;              /* every kernel is loaded from the start */
    bool device_last;        /* even after threads that are held back */
    bool hasty;              /* sleeps and timeouts may end at once */
    HostSite spurious_site;  /* of the last wait that was woken with no signal, or 0 */
    HostSite timeout_site;   /* of the last wait whose time limit was made to run out, or 0 */
    HostSite outwaited_site; /* of the last poll for which all else stood still, unless it held out, or 0 */
    HostSite forced_site;    /* of the last comparison that was given another result, or 0 */
    bool alone;              /* the thread that runs was all that could */
    uint64_t now, pace, steps, spent, allowance;
    uint64_t queued_step; /* of the latest work */
    DeviceStatus device_status;
    bool device_checked; /* it is stuck, and nothing has happened since */
    uint64_t device_step, device_priority;
    uint32_t slices, slices_in_a_row;
    Probe probe;
    Holdup holdup;
    struct WhatIf *what_if;

    GPtrArray *sites;
    GHashTable *site_numbers;
    GStringChunk *strings;
    GHashTable *kept_strings;
    size_t string_bytes;
    GArray *timeline, *misuses, *reliances, *races;
    GString *printed;
    HostCounts counts;
};

static inline Thread *host_thread(const Host *host, uint32_t id) {
    return host->threads->pdata[id];
}

static inline bool thread_is_timed(const Thread *thread) {
    return thread->state == THREAD_BLOCKED && thread->sync.deadline != PROTOCOL_FOREVER;
}

static inline Work *host_work(const Host *host, uint32_t id) {
    return host->works->pdata[id - 1];
}

static inline bool is_device_address(uint64_t address) {
    return address - PROTOCOL_DEVICE_BASE < PROTOCOL_DEVICE_SPAN;
}

/* One request, with its payload. A handler may steal the bytes, which end with a NUL that `size` leaves out.
 */
typedef struct {
    Host *host;
    Thread *thread;
    const Request *request;
    uint8_t *bytes;
    HostSite site;
    const char *name;
    bool is_node; /* it is served for a graph's launch */
} Message;

/* Returns the status of the call. */
typedef int Handler(Message *message);

/* host.c */
void host_stop(Host *host, HostEnd end, const char *format, ...) G_GNUC_PRINTF(3, 4);
int garbled(const Message *message);
/* Records a misuse as an error, and returns `status`. */
int misuse(const Message *message, CudaError status, const char *format, ...) G_GNUC_PRINTF(3, 4);
void host_misuse(Host *host, HostSite site, bool is_error, char *message);
const char *host_string(Host *host, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds one to a count, unless a harness is doing the thing counted. */
#define HOST_COUNT(host, field) ((host)->counts.field += (host)->in_learner)

/* view.c */
HostSite host_site(Host *host, const uint32_t *frames);
const uint32_t *host_site_frames(const Host *host, HostSite site);
void tell_thread(Host *host, HostEventKind kind, const Thread *thread, HostSite site, const char *subject);
void tell_work(Host *host, HostEventKind kind, const Work *work);
size_t host_site_lines(const Host *host, HostSite site, SourceLine *lines, size_t capacity);
const char *sync_noun(SyncKind kind); /* "a mutex" */

/* requests.c */
void serve_current(Host *host);
void resume(Host *host, Thread *thread);
void give_result(Thread *thread, const void *bytes, size_t size);

/* driver_lock.c */
/* If another thread holds the call up, makes its thread wait as long, and keeps the call for then. */
bool driver_lock_defers(Message *message);
void driver_lock_note_wait(const Message *message); /* after each call */

/* threads.c */
Thread *thread_new(Host *host, uint32_t parent, bool for_callbacks);
void thread_free(Thread *thread);
void thread_wake(Host *host, Thread *thread, int status);
void threads_abandon(Host *host);
bool thread_is_idle(const Thread *thread);    /* one of the runtime's own, between jobs */
bool thread_is_in_loop(const Thread *thread); /* in a run that is stuck: it runs or sleeps */
bool thread_is_asking(const Thread *thread);  /* about unfinished work, in such a loop */
bool host_has_own_threads(const Host *host);
Handler on_taken, on_released, on_refused, on_signal, on_yield, on_block, on_spawn, on_thread_end;

/* clock.c */
bool clock_covers(const Clock *clock, const Work *work);
void clock_learn(const Host *host, Clock *clock, Work *work); /* it, and all that is ordered before it */
void clock_join(const Host *host, Clock *clock, const Clock *other);
void clock_clear(Clock *clock);

/* work.c */
Work *work_queue(const Message *message, Stream *stream, WorkKind kind, const char *subject);
void work_take_places(Work *work, uint8_t places);
void work_need(Work *work, Work *earlier, NeedKind kind);
void work_submit(Host *host, Work *work); /* once all its needs are added */
void work_make_ready(Host *host, Work *work);
void work_start(Host *host, Work *work);
void work_finish(Host *host, Work *work);
void work_free(Work *work);
/* Appends what new work in the stream would come after. */
void stream_tails(const Host *host, const Stream *stream, GPtrArray *out);
const GPtrArray *busy_streams(Host *host);
/* Makes the thread wait for its `awaited`, if any is unfinished. */
void thread_await(Host *host, Thread *thread, bool softly);
void thread_await_place(Host *host, Thread *thread, Stream *stream);
void thread_stop_awaiting(Host *host, Thread *thread);
void thread_await_kernels_softly(Host *host, Thread *thread);

/* streams.c */
Stream *stream_new(Host *host, uint32_t flags, const char *name);
void stream_free(Stream *stream);
/* Each is NULL, as a misuse, if there is none. A graph's node stands in for the default stream. */
Stream *stream_of(const Message *message, uint64_t handle);
Event *event_of(const Message *message);
void event_clear(Event *event);
uint64_t stream_handle(const Stream *stream);
/* Queues, and returns, a wait for `earlier`, which may be NULL. */
Work *stream_wait_for(const Message *message, Stream *stream, Work *earlier);
bool stream_is_blocking(const Stream *stream);
Handler on_stream_create, on_stream_destroy, on_stream_info, on_stream_sync, on_stream_query, on_stream_wait,
    on_device_sync, on_event_create, on_event_destroy, on_event_record, on_event_sync, on_event_query,
    on_event_time, on_host_function, on_next_callback;

/* memory.c */
Buffer *buffer_at(Host *host, uint64_t address); /* of a live allocation or variable, or NULL */
void buffer_free(Buffer *buffer);
/* Four bytes of zeros that are never freed; 0 if there is no room. */
uint64_t memory_word_for_graph(const Message *message);
void memory_release(Host *host, uint64_t base);
void memory_bring_back(Host *host, uint64_t base); /* what a graph has freed */
Handler on_allocate, on_free, on_pointer, on_find_variable, on_touched, on_name;

/* copies.c */
void copy_perform(Host *host, Work *work);
bool copy_goes_to_host(Host *host, const ProtocolCopy *copy);
Handler on_check_copy, on_copy, on_fill;

/* kernels.c */
Handler on_profile, on_find_kernel, on_kernel_info, on_allow_shared, on_launch;

/* races.c */
Handler on_race, on_access, on_reuse;
void races_keep(Host *host, HostRace race);
void races_hear_device(Host *host);
void races_note_finished(Host *host, Work *work);

/* move_races.c; a move is a copy, a fill or an allocation in a stream. */
void moves_check_move(Host *host, Work *move);
void moves_check_kernel(Host *host, const Work *kernel);
/* The latest copy or fill to write there, if it may have come while the kernel ran; or NULL. */
const Work *moves_writer_beside(const Host *host, const Work *kernel, uint64_t address);
bool moves_may_meet_host(const Host *host);
void moves_check_host(const Message *message, const HostAccess *access);

/* turns.c */
void turns_begin(Host *host);
/* Threads that poll keep everything else waiting, so that they can use up their tries. */
uint32_t turns_cores(const Host *host);
bool turns_are_unfair(const Host *host);
Hurrying turns_hurry_waits(const Host *host);
Handler on_forced;
void take_turn(Host *host);

/* overlap.c */
bool work_is_held(const Host *host, const Work *work);
/* For when nothing else can move before `deadline`. True if it let something go. */
bool overlap_relent(Host *host, uint64_t deadline);
void overlap_limit_holdup(Host *host);

/* loops.c */
void loops_observe(Host *host, Thread *thread, const Request *request);
void something_changed(Host *host);
bool thread_is_looping(const Host *host, const Thread *thread);
/* A looping thread that is yet to be proved so, and that can run before `deadline`; or NULL. */
Thread *loops_next(Host *host, uint64_t deadline);

/* what_if.c; each does nothing in an ordinary run. */
void what_if_moved(Host *host, const Thread *thread, const Work *work, HostSite site);
void what_if_woke(Host *host, const Thread *waiter, const Thread *waker, HostSite site);
