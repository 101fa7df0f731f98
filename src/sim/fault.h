/* What went wrong in a run, as bare facts for the analysis to put into words. The device owns its faults and
 * keeps one for each kind and pair of sites. */
#pragma once

#include "sim/device.h"

/* A block's serial number, counted from 1 over all launches, above the thread's index in its block. */
typedef uint32_t ThreadId;
enum { THREAD_BITS = 10, THREAD_INDEX_MASK = (1 << THREAD_BITS) - 1 };

typedef struct {
    ThreadId thread; /* 0 for nobody */
    Site site;
} Actor;

typedef enum {
    /* `other` made the earlier access; `found` and `wanted` hold its and the actor's AccessFlag. */
    FAULT_RACE,
    FAULT_NO_ACQUIRE,
    FAULT_VOLATILE,
    FAULT_SAME_VALUE,      /* one store, made by both with one value */
    FAULT_HOST_NO_ACQUIRE, /* the actor touched what the host had, during its launch; `wanted` says how */
    FAULT_HOST_WRITE_LOST, /* the actor's atomic could have wiped out a write of the host's */
    FAULT_NOT_INVARIANT,   /* the actor read, as if constant, what `other` or the host wrote in that launch */
    FAULT_STALE,           /* the actor got the value from before the write of `other` */
    /* `other` read the undefined value, and the actor used it. */
    FAULT_UNINITIALIZED,
    FAULT_UNSET_FIELD, /* the same, but it is one field of a record, and was only stored again */
    FAULT_ABSENT_LANE,
    FAULT_STILL_COPYING,  /* `other` started the copy that brings the value */
    FAULT_EXITED_EARLY,   /* `other` left while the actor waited at a barrier */
    FAULT_NEEDS_RESIDENT, /* the actor waited for `other`, whose block had not started; `wanted` were resident
                           */
    FAULT_LIVELOCK_BROKEN, /* a livelock that only uneven timing ended */
    /* The rest end the run. */
    FAULT_FATAL,
    FAULT_BAD_ADDRESS = FAULT_FATAL, /* `found` holds the AccessFlag, and `wanted` the size */
    FAULT_MISALIGNED,
    FAULT_READ_ONLY,
    FAULT_BAD_CALL,
    FAULT_BAD_FREE,
    FAULT_STACK_OVERFLOW,
    FAULT_TRAP, /* in these two, `other` has the site of the last branch */
    FAULT_ASSERT,
    FAULT_NOT_COOPERATIVE,
    FAULT_BARRIER_SITES,
    FAULT_BARRIER_OPERAND, /* barrier `address` with the count `found` */
    FAULT_BARRIER_COUNTS,  /* barrier `address`: `other` said `wanted`, and the actor `found` */
    FAULT_MASK_OMITS_CALLER,
    FAULT_MBARRIER_INVALID,
    FAULT_MBARRIER_OVERRUN, /* `found` arrivals where `wanted` were pending */
    FAULT_MBARRIER_PHASE,
    FAULT_UNSUPPORTED,
    FAULT_LIMIT,
} FaultKind;

typedef enum {
    ACCESS_WRITES = 1 << 0,
    ACCESS_STRONG = 1 << 1,
    ACCESS_VOLATILE = 1 << 2,
    ACCESS_BLOCK_SCOPE = 1 << 3,
    ACCESS_ATOMIC = 1 << 4,
    ACCESS_LOCKED = 1 << 5, /* made while holding a lock */
} AccessFlag;

typedef enum { LOCK_UNKNOWN, LOCK_SAME, LOCK_DIFFERENT } LockSharing;

typedef struct {
    FaultKind kind;
    Actor actor, other;
    uint64_t address, found, wanted;
    char *text;
    uint64_t lock;       /* of a race: one that the actor holds, */
    LockSharing sharing; /* and whether `other` had it before */
    bool released;       /* of a race: an acquire by the actor would have prevented it */
} Fault;

/* Takes `fault.text`. Returns the record, which is an earlier one if this is a repeat, or NULL. */
Fault *fault_report(Device *device, Fault fault);
void faults_free(Device *device);
