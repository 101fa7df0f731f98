/* What the device shows of itself, to the picture, the replay and the lessons' rules. All are plain values;
 * strings belong to the module or the device, so copy those that must outlive it. */
#pragma once

#include "sim/schedule.h"

/* An instruction together with the calls that led to it. 0 is no site. */
typedef uint32_t Site;

typedef struct {
    const char *file; /* NULL when unknown */
    uint32_t line, column;
} SourceLine;

typedef enum {
    LANES_RUNNING,
    LANES_AT_BARRIER,
    LANES_AT_WARP_SYNC,
    LANES_AT_JOIN, /* lockstep: held until the rest of the warp catches up */
    LANES_SPINNING,
    LANES_EXITED,
} LaneState;

/* Lanes of one warp that stand together. A block with no group has finished or is not resident. */
typedef struct {
    WarpId warp;
    LaneMask lanes;
    LaneMask holding; /* those that hold a lock */
    LaneState state;
    Site site;        /* what they run next, or wait at */
    uint64_t awaited; /* an address that spinning lanes poll, or 0 */
} GroupView;

typedef enum {
    EVENT_BLOCK_STARTED,
    EVENT_BLOCK_FINISHED,
    EVENT_LOAD, /* accesses to shared and global memory, one event for each lane */
    EVENT_STORE,
    EVENT_ATOMIC,
    EVENT_FENCE,
    EVENT_BARRIER_ARRIVED,
    EVENT_BARRIER_RELEASED,
    EVENT_WARP_SYNC,
    EVENT_SPINNING, /* proved to repeat until `address` changes */
    EVENT_EXITED,
    EVENT_FAULT, /* a race, a bad access or a misuse was seen here for the first time */
    EVENT_LINE,  /* these lanes begin this source line */
} EventKind;

typedef struct {
    EventKind kind;
    WarpId warp;
    LaneMask lanes;
    Site site;
    uint64_t address, before, after;
    uint8_t size;
    bool strong;               /* atomic or volatile: the stuff of locks, counters and flags */
    bool mbarrier, ends_phase; /* `before` and `after` are then its pending counts */
} DeviceEvent;

typedef struct {
    void (*event)(void *data, const DeviceEvent *event);
    /* A warp has moved or was released: these are all of its groups now. */
    void (*warp)(void *data, const GroupView *groups, uint32_t count);
    void *data;
} DeviceObserver;

/* To whom a launch left the work on an allocation that it read. Only lessons ask. */
typedef enum {
    SOLO_THREAD,
    SOLO_BLOCK,
    SOLO_LANE,     /* one of each warp, which makes most of the launch's accesses */
    SOLO_IN_BLOCK, /* threads whose blocks have no others */
    SOLO_COUNT,
} Solo;

typedef struct {
    const PtxFunction *kernel;
    uint32_t grid[3], block[3];
    uint32_t shared_bytes; /* of each block, static and dynamic */
    bool cooperative, finished;
    bool is_librarys;                        /* known once it has finished */
    bool signals;                            /* it has written global memory strongly */
    bool polls, writes_mapped, signals_host; /* the last: it has written mapped memory strongly */
    uint32_t blocks_started, blocks_finished;
    /* Counted for each thread that executes one. An access that acquires or releases counts as a fence. */
    uint64_t barriers, named_barriers, mbarrier_arrivals, warp_syncs, shuffles, votes, atomics, fences,
        sleeps;
    uint64_t shared_accesses, locks_taken;
    uint64_t instructions; /* but for those around an atomic or volatile access, which may be a wait's */
    /* Polls are left out. A lone access is one that no other lane of the warp makes with it. */
    uint64_t accesses, lone_accesses;
    uint64_t read_solo[SOLO_COUNT]; /* bytes, summed over allocations */
} LaunchView;

typedef struct {
    uint64_t base, size;
    const char *name;      /* or NULL */
    uint32_t element_size; /* or 0 */
    uint64_t origin;       /* as given to device_allocate */
    bool mapped, is_variable;
    bool is_pinned;                   /* mapped, and never moves to the device as managed memory does */
    bool hidden;                      /* see DeviceConfig */
    uint64_t host_read, host_written; /* bytes moved by device_read, and by device_write and device_fill */
    uint64_t read_solo[SOLO_COUNT];   /* bytes, summed over launches */
    uint64_t loads;                   /* counted for each thread */
} AllocationView;

/* Who touched an allocation, counted from the last reader and last writer of each of its words. */
typedef struct {
    uint64_t bytes_read, bytes_written;
    uint32_t reading_threads, reading_blocks, writing_threads, writing_blocks;
} AllocationUse;
