/* Decides who moves next, as the schedule says. Warps with lanes that can run are on the ready queue, and
 * the one that is running is at its front. Warps with spinning lanes are on the parked list. */
#pragma once

#include "sim/state.h"

typedef struct Scheduler {
    Schedule schedule;
    Strategy strategy; /* in force now */
    Random random;
    GPtrArray *ready; /* from `front` on */
    guint front;
    GPtrArray *parked;
    guint next_parked;              /* where the search for lanes to wake goes on */
    guint next_move, turns_made;    /* in the script */
    uint64_t fairness_at, clock_at; /* the latter: when lanes were last woken to read the clock */
    int64_t lowest_priority;
    ThreadId last_laggard;  /* the first thread of its warp */
    uint32_t running_warps; /* in started blocks */
    bool sleepers_lag; /* under `lag`, those that lag are the lanes that sleep, and they wake one by one */
    bool launch_finished, time_skipped;
} Scheduler;

enum {
    QUANTUM = 4096, /* warp instructions for which one warp, or one set of them, may hold out the rest */
    LOOKAHEAD = 64, /* ready warps that are compared to choose one */
};

/* Priorities of warps that have been set back start here. */
#define SET_BACK (INT64_MIN / 2)

void scheduler_init(Device *device);
void scheduler_free(Device *device);

void scheduler_add_ready(Device *device, Warp *warp);
void scheduler_add_parked(Device *device, Warp *warp);
void scheduler_welcome(Device *device, Block *block);

static inline guint scheduler_ready_count(const Scheduler *scheduler) {
    return scheduler->ready->len - scheduler->front;
}

static inline Warp *scheduler_front(const Scheduler *scheduler) {
    return scheduler->ready->pdata[scheduler->front];
}

/* One turn of a group of the front warp. */
void scheduler_turn(Device *device, Group *group);
/* Takes the front warp off the queue, and puts it at the back if it can still run. */
void scheduler_yield(Device *device);
void scheduler_bring_forward(Scheduler *scheduler, guint position);

/* Picks a ready warp by the strategy in force, and runs it for a while. */
void strategy_burst(Device *device);
/* The warp has started, or stopped waiting. */
void strategy_note_ready(Scheduler *scheduler, Warp *warp);
/* Starts blocks before anyone needs them, if the strategy does that. */
void strategy_start_blocks(Device *device);
/* Starts up to `count` admitted blocks. Returns whether there were any. */
bool strategy_start_more(Device *device, uint32_t count, bool needed);

/* The lanes that a burst favours over the warp's own choice, or all of them for none. Under `lag`, 0
 * lets the one that lags move. */
LaneMask lanes_choose(Device *device, Warp *warp);
/* NULL if none of those can run. */
Group *lanes_next_group(const Device *device, Warp *warp, LaneMask favoured);

/* The lanes that can run, and are not held back. */
LaneMask lag_leaders(const Device *device, const Warp *warp);
void lag_choose_warp(Device *device);
Group *lag_next_group(const Device *device, Warp *warp, bool only_leaders);

/* Looks at up to `count` parked warps, and wakes the lanes whose memory has changed. With `all`, it goes on
 * after the first. Returns whether any woke. */
bool wake_changed(Device *device, guint count, bool all);
/* Wakes spinning lanes whose writes someone may be waiting for. */
bool wake_writers(Device *device);
/* Wakes lanes that wait on the clock, first moving it on if `skip`. */
bool wake_timed(Device *device, bool skip);
void wake_warp(Device *device, Warp *warp, LaneMask lanes);

/* Makes the next turn of the script. False when it has ended. */
bool script_turn(Device *device);
void script_record(Device *device, const Warp *warp, LaneMask lanes);
