/* The parts of the device-side analysis, one for each family of bugs. A function that looks for the cause of
 * a hang returns a new finding, or NULL if the hang is not of its family. */
#pragma once

#include "analysis/threads.h"

typedef enum {
    WAITS_AT_BARRIER,
    WAITS_FOR_LANES,   /* at a warp operation */
    WAITS_IN_LOCKSTEP, /* for the other side of a branch */
    WAITS_FOR_LOCK,
    WAITS_FOR_PHASE,   /* of an mbarrier, or a library's barrier made of atomics */
    WAITS_FOR_GRID,    /* in grid.sync() */
    WAITS_FOR_SIGNAL,  /* any other value in memory */
    WAITS_FOR_NOTHING, /* nothing that another thread does can end its loop */
    WAITS_BY_RETRYING, /* it keeps changing words that others poll */
} WaitKind;

/* Lanes of one warp that wait for one thing. */
typedef struct {
    WaitKind kind;
    const Warp *warp;
    const Group *group;
    LaneMask lanes;
    Site site;
    const Spin *spin;  /* if they spin */
    const Touch *poll; /* what they spin on, if anything */
    const Word *word;  /* and what is known of it, if anything */
    Actor holder;      /* if that is a lock */
} Waiter;

/* Borrows the device. A block's waiters are consecutive, and blocks are in order. */
typedef struct {
    const Device *device;
    const Waiter *all, *end;
    GArray *storage;
    GHashTable *first_of_block; /* serial to Waiter */
} Waits;

#define FOR_WAITERS(waiter, waits) for (const Waiter *waiter = (waits)->all; waiter < (waits)->end; waiter++)
#define FOR_BLOCK_WAITERS(waiter, waits, of)                                                                 \
    for (const Waiter *waiter =                                                                              \
             g_hash_table_lookup((waits)->first_of_block, GUINT_TO_POINTER((of)->serial));                   \
         waiter && waiter < (waits)->end && waiter->warp->block == (of); waiter++)

Waits waits_gather(const Device *device);
void waits_clear(Waits *waits);
const Waiter *waits_first(const Waits *waits, WaitKind kind);
const Waiter *waits_of_thread(const Waits *waits, ThreadId thread); /* NULL if it has exited */
/* Is `other` among those that `waiter`, at a barrier or warp operation, needs? */
bool waiter_needs(const Waits *waits, const Waiter *waiter, const Waiter *other);
/* All the threads that wait as `waiter` does at the same site, in its block or in any. */
char *waiters_describe(const Waits *waits, const Waiter *waiter, bool only_its_block, guint *count);
/* Adds the line of a wait that was left too soon, if there is one. */
void note_gave_up(const Device *device, Finding *finding);
/* Counts the threads that stand at lines which the finding does not yet explain. */
void note_victims(const Waits *waits, Finding *finding);
/* Says who spins on the waiter's word, and what it holds. */
void locate_spin(const Waits *waits, Finding *finding, const Waiter *waiter);
/* Points at the branch that sends some threads to one site and some to the other. */
void locate_parting(const Device *device, Finding *finding, Site a, Site b);
/* A loop from instruction `from` on, as the compiler left it. */
char *loop_listing(const Context *context, const PtxLoop *loop, uint32_t from);

static inline ThreadId waiter_thread(const Waiter *waiter) {
    return waiter->warp->first_thread + first_lane(waiter->lanes);
}

Finding *cause_warp_spin(const Waits *waits);
Finding *cause_livelock(const Waits *waits);
Finding *cause_lock(const Waits *waits);
Finding *cause_lock_held_while_waiting(const Waits *waits);
Finding *cause_loop(const Waits *waits);
Finding *cause_warp_mask(const Waits *waits);
Finding *cause_barrier(const Waits *waits);
Finding *cause_phase(const Waits *waits);
Finding *cause_grid_barrier(const Waits *waits);
Finding *cause_residency(const Waits *waits);
Finding *cause_signal(const Waits *waits);

Finding *finding_of_race(const Device *device, const Fault *fault);
Finding *finding_of_reliance(const Device *device, const Fault *fault);
Finding *finding_of_barrier_fault(const Device *device, const Fault *fault);
/* Is this a plain load in a loop that does nothing but repeat it? */
bool site_is_plain_wait(const Device *device, Site site);
Finding *finding_of_plain_wait(const Device *device, Site load, const char *memory);
