/* What the files of the drift proof share. */
#pragma once

#include "sim/drift.h"

/* A register or a predicate. */
typedef struct {
    LaneMask drifts, marked;
} Marks;

/* Code that a drifting value chooses to run or skip, and that no other thread could notice, such as a print
 * on every millionth spin. All that it may write is marked beforehand, so its steps need no following. */
typedef struct {
    const Context *context;
    uint32_t branch, rejoin;
    LaneMask lanes;
} Aside;

/* One warp, as the lap found it. */
typedef struct {
    uint32_t register_count, predicate_count, local_size;
    PtxRow *registers;
    LaneMask *predicates;
    Aside aside;
    Marks marks[]; /* the registers', then the predicates' */
} Copy;

/* Memory of every space is known by where the simulator keeps each byte. */
struct Drift {
    GHashTable *copies;          /* by Warp */
    GHashTable *drifts, *marked; /* sets of bytes */
    GHashTable *before;          /* bytes written in this lap, to their first values */
    uint64_t places;
    uint32_t visits, visits_left, laps;
    bool decides;
};

/* NULL for a warp that is new, or whose registers or stack have moved. */
Copy *drift_copy_of(const Drift *drift, const Warp *warp);
