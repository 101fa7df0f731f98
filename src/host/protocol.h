/* The messages between the stand-in runtime, in the user's process, and the tutor. Both include this file, so
 * it needs only libc. The tutor believes nothing in a request.
 *
 * One host thread runs at a time. It sends requests down a stream socket, each followed by `size` bytes. A
 * note gets no answer. After any other request the tutor replies once, naming the thread that runs next and
 * giving the result of the call which that thread was waiting in. */
#pragma once

#include <stdint.h>

enum {
    PROTOCOL_SOCKET_FD = 200, /* out of the way of programs that open files of their own */
    PROTOCOL_MEMORY_FD = 201, /* the file behind pinned, mapped and managed memory */
    PROTOCOL_FRAMES = 16,     /* enough to get from a lock, through the C++ library, to its user */
    PROTOCOL_RACE_FRAMES = 6, /* kept of every access that may turn out to race */
    PROTOCOL_NAME_SIZE = 48,
    PROTOCOL_THREADS = 60000,         /* in a whole run; a lock keeps its owner in 16 bits */
    PROTOCOL_PARAMETER_BYTES = 32764, /* CUDA's own limit */
    PROTOCOL_FUEL = 4093,             /* a prime, so that a loop is not always stopped at one place */
};

/* Every address that the device hands out lies here, where a Linux process maps nothing. */
#define PROTOCOL_DEVICE_BASE UINT64_C(0x100000000000)
#define PROTOCOL_DEVICE_SPAN UINT64_C(0x400000000000)
/* A registered page lies in the memory file at this plus its own address, so that two buffers can share it.
 */
#define PROTOCOL_REGISTERED (UINT64_C(1) << 47)
#define PROTOCOL_FOREVER UINT64_MAX
/* In virtual nanoseconds: about two years. */
#define PROTOCOL_HURRIED_UNTIL (UINT64_C(1) << 56)

typedef enum {
    NOTE_TAKEN,    /* sync */
    NOTE_RELEASED, /* sync; wakes all who wait for the object */
    NOTE_REFUSED,  /* sync: a try-lock failed */
    NOTE_SIGNAL,   /* sync; wakes `count` of them */
    NOTE_TOUCHED,  /* touched */
    NOTE_ACCESS,   /* access: to mapped memory, while a kernel runs; of no bytes, it is a fence */
    NOTE_NAME,     /* memory, with `size` the element's; the name follows */
    NOTE_LEARNER,  /* value: whether the learner's code is running */
    NOTE_EXITING,  /* the program has called exit */
    NOTE_RACE,     /* race: the access that this thread is making, and an earlier one */
    NOTE_REUSE,    /* race: likewise, but `other` is a copy, and this thread has not heard of its end */
    NOTE_FORCED,   /* a comparison in a wait is about to be given the result that it has never had */
    NOTE_STOP,     /* stop */

    CALL_YIELD, /* sync; `kind` is a Yield */
    CALL_BLOCK, /* sync; the status is 1 if the time ran out */
    CALL_SPAWN, /* value: whether the new thread runs host functions; returns its number */
    CALL_THREAD_END,
    CALL_NEXT_CALLBACK, /* ends the last; returns the four words of a `callback` */
    CALL_EXIT,          /* waits for the work that is still queued */

    CALL_PROFILE,       /* returns a ProtocolProfile */
    CALL_FIND_KERNEL,   /* value: the unit; the name follows; returns its number and ProtocolSlots */
    CALL_FIND_VARIABLE, /* likewise; returns the address, the size and, if managed, the offset in the file */
    CALL_KERNEL_INFO,   /* launch; loads it, and returns a ProtocolKernel */
    CALL_ALLOW_SHARED,  /* launch */
    CALL_LAUNCH,        /* launch; the parameters follow */
    CALL_ALLOCATE,      /* memory; returns the address and the offset in the file */
    CALL_FREE,          /* memory */
    CALL_POINTER,       /* memory; returns the Memory kind, and the bytes in use on the device */
    CALL_CHECK_COPY,    /* copy; says whether it would be accepted, and returns whether into a graph */
    CALL_COPY,          /* copy; pageable bytes follow it, or its reply; returns its number */
    CALL_FILL,          /* copy; `from` is the element, and `direction` its size */
    CALL_STREAM_CREATE, /* queue; returns the handle */
    CALL_STREAM_DESTROY,
    CALL_STREAM_INFO, /* returns the flags, the priority, the graph that it captures, and its own handle */
    CALL_STREAM_SYNC,
    CALL_STREAM_QUERY,
    CALL_STREAM_WAIT,
    CALL_DEVICE_SYNC,
    CALL_EVENT_CREATE,
    CALL_EVENT_DESTROY,
    CALL_EVENT_RECORD,
    CALL_EVENT_SYNC,
    CALL_EVENT_QUERY,
    CALL_EVENT_TIME,     /* returns when it happened */
    CALL_HOST_FUNCTION,  /* callback */
    CALL_CAPTURE_BEGIN,  /* queue; `flags` is the mode, and `event` the graph to add to, or 0 */
    CALL_CAPTURE_END,    /* queue; returns the graph */
    CALL_CAPTURE_FOLLOW, /* queue; its next work follows the node `event` too or, with none, nothing at all */
    CALL_CAPTURE_MODE,   /* value: the thread's own mode; returns the one that it had */
    CALL_GRAPH_CREATE,   /* graph: a copy of `from`, if that is given; returns the handle */
    CALL_GRAPH_UPDATE,   /* graph: `to` takes the work of `from` */
    CALL_GRAPH_DESTROY,  /* graph: `from` */
    CALL_GRAPH_GROW,     /* graph: gives `from` an empty node, if `grows`; returns how many it then has */
    CALL_GRAPH_CHANGE,   /* graph: a GraphChange, to the node `from` or its edge to `to` */
    CALL_GRAPH_LIST, /* graph: a GraphList of `from`; returns the first `to` nodes, and how many there are */
    CALL_GRAPH_NODE, /* graph: `from`; returns whether it is disabled, and its request, or that one's bytes if
                        `grows` */
    CALL_GRAPH_FIND, /* graph: returns what the node `from` has become in `to`, a copy of its graph */
    CALL_GRAPH_LAUNCH,     /* graph: `from`, in the stream `to`; it `grows` that one's graph as a child */
    CALL_CONDITION_CREATE, /* graph: for `from`, with the default `to` if it `grows`; returns its address */
    CALL_CONDITION,        /* condition; returns the first body, which the others follow */
    CALL_COUNT,
} Call;

enum { FIRST_CALL = CALL_YIELD, FIRST_CUDA_CALL = CALL_PROFILE };

/* What a thread holds or waits for. Those up to SYNC_ONCE have a holder. */
typedef enum {
    SYNC_MUTEX,
    SYNC_RWLOCK,
    SYNC_CRITICAL,
    SYNC_NAMED_CRITICAL,
    SYNC_OMP_LOCK,
    SYNC_ONCE,
    SYNC_JOIN, /* these three wait for the thread `other` */
    SYNC_TEAM_END,
    SYNC_TEAM_BARRIER,
    SYNC_BARRIER,
    SYNC_TASKS,
    SYNC_CONDITION,
    SYNC_SEMAPHORE,
    SYNC_FUTEX,
    SYNC_IDLE, /* an OpenMP worker between parallel regions */
    SYNC_SLEEP,
    SYNC_COUNT,
} SyncKind;

typedef enum {
    YIELD_POINT,  /* before something that another thread could see */
    YIELD_LOCK,   /* before taking a lock */
    YIELD_WROTE,  /* between a write that other threads can see and the next CUDA call */
    YIELD_SIGNAL, /* before an atomic write */
    YIELD_WAIT,   /* between testing a condition and waiting for it */
    YIELD_POLITE, /* the program asked to give way */
    YIELD_FUEL,   /* it has computed for a while */
} Yield;

/* Whether waits that count their tries are moved on: to a limit that they are seen to near, or even with
 * none. Last of all, those that draw lots are given the one that they have not drawn. */
typedef enum { HURRY_NOT, HURRY_TO_LIMITS, HURRY_BLINDLY, HURRY_BY_FORCE } Hurrying;

typedef enum { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_REGISTERED } Memory;

typedef enum { ADD_EDGE, REMOVE_EDGE, REMOVE_NODE, ENABLE_NODE, DISABLE_NODE } GraphChange;

/* The first four are of a graph, the next two of a node, and the last of a stream that is being captured. */
typedef enum {
    ALL_NODES,
    ROOT_NODES,
    EDGE_STARTS,
    EDGE_ENDS,
    NODES_BEFORE,
    NODES_AFTER,
    LAST_CAPTURED
} GraphList;

/* As CUDA numbers them. */
typedef enum { CONDITION_IF, CONDITION_WHILE, CONDITION_SWITCH } ConditionKind;

typedef enum { STOP_SIGNAL, STOP_UNSUPPORTED, STOP_PROCESS, STOP_TIME } Stop;

/* The values of cudaStream_t and cudaError_t that both sides use. */
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 };
/* A graph's handle is a multiple of this, and its nodes' handles follow it, from 1. Work that is sent to a
 * node, in place of a stream, becomes that node's work. */
#define PROTOCOL_GRAPH_UNIT (UINT64_C(1) << 32)
typedef enum {
    CUDA_SUCCESS = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_INVALID_CONFIGURATION = 9,
    CUDA_INVALID_PITCH = 12,
    CUDA_INVALID_SYMBOL = 13,
    CUDA_INVALID_DIRECTION = 21,
    CUDA_INVALID_FUNCTION = 98,
    CUDA_INVALID_DEVICE = 101,
    CUDA_INVALID_HANDLE = 400,
    CUDA_ILLEGAL_STATE = 401,
    CUDA_NOT_READY = 600,
    CUDA_ALREADY_REGISTERED = 712,
    CUDA_NOT_REGISTERED = 713,
    CUDA_COOPERATIVE_TOO_LARGE = 720,
    CUDA_NOT_PERMITTED = 800,
    CUDA_NOT_SUPPORTED = 801,
    CUDA_CAPTURE_UNSUPPORTED = 900,
    CUDA_CAPTURE_MERGE = 902,
    CUDA_CAPTURE_UNMATCHED = 903,
    CUDA_CAPTURE_UNJOINED = 904,
    CUDA_CAPTURE_ISOLATION = 905,
    CUDA_CAPTURE_IMPLICIT = 906,
    CUDA_CAPTURED_EVENT = 907,
    CUDA_UPDATE_FAILURE = 910,
} CudaError;

enum { COPY_HOST_TO_HOST, COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_INFERRED };

typedef struct {
    uint64_t to, from, to_pitch, from_pitch, width, height, stream;
    uint32_t direction, asynchronous;
    /* In three dimensions, `height` counts the rows of all slices, and so many bytes are skipped after each.
     */
    uint64_t slice_rows, to_gap, from_gap;
} ProtocolCopy;

static inline uint64_t copy_slice_of(const ProtocolCopy *copy, uint64_t row) {
    return copy->slice_rows ? row / copy->slice_rows : 0;
}

static inline uint64_t copy_row_to(const ProtocolCopy *copy, uint64_t row) {
    return copy->to + row * copy->to_pitch + copy_slice_of(copy, row) * copy->to_gap;
}

static inline uint64_t copy_row_from(const ProtocolCopy *copy, uint64_t row) {
    return copy->from + row * copy->from_pitch + copy_slice_of(copy, row) * copy->from_gap;
}

typedef struct {
    uint64_t address, bodies, stream;
    uint32_t kind, count;
} ProtocolCondition;

typedef struct {
    uint32_t kernel, grid[3], block[3];
    uint16_t cooperative, eager; /* the latter: the program has turned lazy loading off */
    uint64_t shared, stream;
} ProtocolLaunch;

typedef struct {
    uint32_t call;
    uint32_t saw_mapped; /* it has read mapped memory since its last call */
    uint64_t size;
    union {
        uint64_t value;
        struct {
            uint64_t object, nanoseconds;
            uint32_t kind, other, count;
        } sync;
        struct {
            uint64_t address, read, written;
        } touched;
        struct {
            uint64_t address, size;
            uint32_t writes, relaxed;
        } access;
        struct {
            uint64_t reason, signal, address;
        } stop;
        struct {
            uint64_t address, size, stream; /* a stream makes it stream-ordered */
            uint32_t kind;
        } memory;
        struct {
            uint64_t stream, event;
            uint32_t flags;
            int32_t priority;
        } queue;
        struct {
            uint64_t stream, words[4];
            uint32_t is_copy; /* the stand-in's own, and not the program's */
        } callback;
        struct {
            uint64_t address;
            uint32_t other, other_writes, writes;
            uint32_t frames[PROTOCOL_RACE_FRAMES];
            uint32_t may_have_heard; /* of a copy: the thread has waited for some work since it was queued */
        } race;
        struct {
            uint64_t from, to;
            uint32_t executable, grows, which;
        } graph;
        ProtocolCondition condition;
        ProtocolCopy copy;
        ProtocolLaunch launch;
    };
    /* Notes leave these five as zero. */
    uint64_t state;                   /* a hash of the thread's registers and the near end of its stack */
    uint64_t whole;                   /* if asked for, a hash of all the memory of the process */
    uint64_t watched;                 /* the shared address that it read last */
    uint64_t work, nanoseconds;       /* spent since the last reply */
    uint32_t frames[PROTOCOL_FRAMES]; /* the program is linked at a fixed, low address */
    char name[PROTOCOL_NAME_SIZE];    /* of the function that the program called */
} Request;

enum { PROTOCOL_CORES = 4 }; /* unless a reply says otherwise */

/* Followed by `size` bytes of result, then `printed` bytes from device printf. */
typedef struct {
    uint32_t thread;
    int32_t status;
    uint64_t values[4];
    uint64_t is_unordered; /* of a host function: it was ready when the one before it started */
    uint64_t size, printed;
    uint64_t now, pace; /* virtual nanoseconds, and what one look at the clock adds */
    uint32_t cores;     /* that the program is told of, and so OpenMP's team */
    uint32_t fuel;      /* memory accesses until it must yield */
    uint32_t patience;  /* likewise, points at which another thread could run */
    uint32_t deep;      /* send `whole` next time */
    uint32_t stands;    /* the same query would get the same answer, while `patience` lasts */
    uint32_t hurries;   /* a Hurrying */
    uint16_t unfair;    /* a thread that polls keeps the others waiting, for as long as its state is new */
    uint16_t beside_device; /* a kernel or a copy is under way, so accesses to mapped memory are to be told */
} Reply;

typedef struct {
    char title[64];
    uint64_t memory;
    int32_t major, minor, sm_count, threads_per_sm, blocks_per_sm, shared_per_sm, shared_per_block, unused;
} ProtocolProfile;

typedef struct {
    uint32_t offset, size;
} ProtocolSlot;

typedef struct {
    uint32_t static_shared, dynamic_shared_limit, local, max_threads, blocks_per_sm;
} ProtocolKernel;
