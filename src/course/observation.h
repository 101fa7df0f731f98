/* What the simulator saw of one call of a learner's function, as numbers with names: the terms of a lesson's
 * rules. The harness's own copies are left out. An observation is a dictionary, and can be cached as it is.
 */
#pragma once

#include "course/outputs.h"
#include "run/simulate.h"

typedef GVariant Observation;
#define OBSERVATION_TYPE "a{sv}"

/* The terms that a manifest may use; each list ends with NULL. */
extern const char *const OBSERVED_OF_RUN[], *const OBSERVED_OF_BUFFER[];
extern const char *const SOLO_TERMS[SOLO_COUNT];

/* Stands in place of a buffer's name for all memory: its bytes are totals, and its threads and blocks the
 * most. Of what the host moved, no allocation counts for more than its size, so polling a flag adds little.
 */
#define ALL_MEMORY "*"
/* Terms for the built-in rules alone. */
#define LIBRARY_LAUNCHES "library_launches"
/* Added up over kernels: the most of all that CUDA keeps small, which is a block's threads and shared bytes,
 * and a grid's y and z. */
#define BLOCK_SIZES "block_sizes"
#define ROW_BLOCKS "row_blocks" /* the most in a grid's first dimension */

Observation *observe(const SimRun *run, const HarnessCall *call);
/* `buffer` is NULL for a term of the whole run. A term that is not there is 0. */
int64_t observed(Observation *observation, const char *term, const char *buffer);
/* The kernel whose launch read most in that way, or NULL. The observation owns it. */
const char *observed_soloist(Observation *observation, Solo solo);
bool observation_has(Observation *observation, const char *term, const char *buffer);

/* The allocation that the harness made for `buffer`, or NULL. */
const AllocationView *allocation_of(const Device *device, const HarnessBuffer *buffer);
