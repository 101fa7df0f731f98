/* Proves that a state recurs apart from values that decide nothing, such as a count of spins. Slices find
 * most of those before the run, but not the ones in memory or behind calls, where -G keeps them all.
 *
 * Whatever differs after a lap is marked as drifting, and marks follow the data through the next lap. If none
 * reaches a branch, an address or a synchronising operand, and nothing new differs or is marked at its end,
 * then every later lap goes the same way, whatever the drifting values are. */
#pragma once

#include "sim/state.h"

typedef struct Drift Drift;

/* A lap ends when all threads stand where they do now, for the `visits`-th time. NULL if the state is too
 * large to copy. The caller owns it; while it is `device->drift`, it is told of every step. */
Drift *drift_new(const Device *device, uint32_t visits);
void drift_free(Drift *drift);

typedef enum { DRIFT_IN_LAP, DRIFT_NEW_LAP, DRIFT_RECURS, DRIFT_DECIDES } DriftStatus;
/* After each round. No thread may have finished, and no memory have been freed, since drift_new. */
DriftStatus drift_review(Drift *drift, Device *device);
bool drift_covers(const Drift *drift, const Touch *touch);

/* Each is called before what it describes. */
void drift_step(const Step *step);
void drift_copy(Drift *drift, const uint8_t *to, const uint8_t *from, uint32_t size);
