/* What hurry.c remembers of the program's comparisons. It is part of the runtime's one global. */
#pragma once

#include "cudart/counters.h"
#include "cudart/lottery.h"
#include "host/protocol.h"

/* A few threads' waiting loops have far fewer comparisons. When the table is full it starts afresh. */
enum { HURRY_COMPARISONS = 255, HURRY_INDEX = 1024, HURRY_THREADS = 64 };

/* What a thread has done. Two passes of a loop that touch the same places add the same to `sum`. */
typedef struct {
    uint64_t sum;
    uint64_t looks;  /* at which it could have seen another's progress */
    uint64_t pauses; /* those that no computation makes: sleeps, queries and polls of mapped memory */
    Number age;      /* its looks, and those that leaps have skipped */
    int64_t leap;    /* the passes that the latest skipped */
} Trail;

typedef enum { STAGE_WATCHING, STAGE_FINDING, STAGE_CHECKING, STAGE_LEAPING } Stage;

/* One comparison of one thread. A pass is what the thread does from one visit to the next. */
typedef struct {
    const void *site;
    uint32_t thread;
    NumberType type;
    uint64_t seen_at;
    Number sides[2];
    bool side; /* that moved last */
    bool rests, has_moved, was_equal;
    /* Of that side, or else 0: if it shows a counter; if it rises evenly; and if it then wraps round. */
    Number step, stride, period;
    Number rise; /* since the last visit */
    Number first_gap, first_age;
    Trail trail;
    uint64_t passes[2]; /* the sums of the last two kinds, since a wait may do more on every tenth */
    uint64_t streak, next_try;
    Stage stage;
    bool has_met_limit;
    Number reach; /* of the next leap */
    Counters counters;
    Lottery lottery;
} Comparison;

typedef struct {
    Hurrying on;
    bool has_leapt;
    const Lottery *last_forced;
    uint64_t comparisons_seen;
    struct {
        Slot *slot;
        uint32_t thread;
        uint64_t at;
    } written[COUNTER_PLACES];
    Trail trails[HURRY_THREADS];
    uint32_t count;
    uint8_t index[HURRY_INDEX]; /* one more than a place in the next two */
    Comparison comparisons[HURRY_COMPARISONS];
    Snapshot snapshots[HURRY_COMPARISONS];
} Hurry;
