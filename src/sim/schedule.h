/* A schedule says who moves when: a strategy and a seed, after an optional script of explicit moves. It
 * prints as one word that reads back to the same run. A schedule owns its script. */
#pragma once

#include "ptx/module.h"

typedef enum {
    STRATEGY_IN_ORDER,    /* the lowest warp runs until it must wait; blocks start only when needed */
    STRATEGY_REVERSED,    /* the same, from the highest */
    STRATEGY_ROUND_ROBIN, /* every warp in turn, one access each; with a seed, the highest block first */
    STRATEGY_RANDOM,      /* a switch at any access */
    STRATEGY_SPLIT,       /* the same, and warps are split at accesses too */
    STRATEGY_PRIORITY,    /* random priorities, with a few change points */
    STRATEGY_STARVE,      /* one block runs only when nothing else can */
    STRATEGY_AHEAD,       /* one block runs whenever it can */
    STRATEGY_PROMPT,      /* whoever a signal wakes runs before the signaller goes on */
    STRATEGY_LAG,         /* one lane of each warp runs only when nothing else can */
    STRATEGY_HESITATE,    /* a warp that has looked at memory acts on it only after later ones have */
} Strategy;

enum {
    PLAIN_SCHEDULES = 4, /* a search begins with these, whatever its seed */
    SCHEDULE_CYCLE = 9,  /* and then its strategies come round after so many */
    EVERY_STRATEGY = PLAIN_SCHEDULES + SCHEDULE_CYCLE - 1 /* a search of this many tries each once */
};

typedef struct {
    uint32_t launch; /* counted from 0 in the order of device_launch */
    uint32_t block;  /* linear index in the grid */
    uint32_t warp;
} WarpId;

int warp_id_compare(WarpId a, WarpId b);

/* A turn runs one access to shared or global memory or one synchronising instruction, and the private work
 * up to the next. A move whose lanes cannot run is passed over. */
typedef struct {
    WarpId warp;
    LaneMask lanes;
    uint32_t turns;
} Move;

typedef struct {
    Strategy strategy;
    uint64_t seed;
    GArray *script; /* of Move, or NULL */
    bool stale;     /* reads get old values where PTX allows it; see stale.h */
} Schedule;

/* The index-th schedule of the search that `seed` names. The plain ones come first. */
Schedule schedule_nth(uint64_t seed, uint32_t index);
/* Does it spend the time to see a long wait through, pass by pass? */
bool schedule_outwaits(const Schedule *schedule);
/* Which adds a stale schedule makes late; see late.h. The other one, of the same kind, delays the rest. */
bool schedule_delays_falls(const Schedule *schedule);
Schedule schedule_other_delays(const Schedule *schedule);
Schedule schedule_copy(const Schedule *schedule);
void schedule_clear(Schedule *schedule);
char *schedule_format(const Schedule *schedule);
bool schedule_parse(const char *text, Schedule *schedule, GError **error);
