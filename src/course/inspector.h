/* Judges each simulated run of a learner's file as its lesson demands: warnings raised or accepted, outputs
 * compared, rules applied. An inspector borrows the plan and the baseline. */
#pragma once

#include "course/baseline.h"

typedef struct Inspector Inspector;

Inspector *inspector_new(const InputPlan *plan, Baseline *baseline);
void inspector_free(Inspector *inspector);

/* For Search, with an Inspector as their data. */
char **inspector_arguments(void *data, uint32_t index);
void inspector_inspect(void *data, uint32_t index, SimRun *run);
void inspector_weigh(void *data, SimRun *run);

/* After a search of `schedules`: adds the rules that were broken, and makes ready for another. False if the
 * machine or the lesson failed meanwhile. */
bool inspector_conclude(Inspector *inspector, uint32_t schedules, GPtrArray *findings, GError **error);

/* rules_growth_to_spread, at the largest size. */
uint32_t inspector_growth(const Inspector *inspector);
/* The threads of the learner's blocks at the largest size, or 0 if the reference's have as many. */
uint32_t inspector_own_block_size(const Inspector *inspector);
/* rules_used_blocks, on the long input. */
bool inspector_saw_blocks_when_long(const Inspector *inspector);

/* Did the learner's host code copy an input back from the device? */
bool inspector_saw_inputs_fetched(const Inspector *inspector);

/* Why a program that ended by itself did not hand over all its outputs. */
Finding *unfinished_finding(const Outputs *outputs);
/* Whether BLOCK_SIZES differed from one input to another. */
bool inspector_saw_blocks_vary(const Inspector *inspector);
