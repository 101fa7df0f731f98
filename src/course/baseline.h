/* The trusted side of a lesson: what its reference does on each input, and the harness's own checks. No
 * learner's code is ever in these processes. A baseline borrows the lesson, the toolkit and the options. */
#pragma once

#include "course/inputs.h"
#include "course/observation.h"
#include "run/compile.h"

typedef struct Baseline Baseline;

/* The reference's simulated run on one size and seed. The baseline owns it. */
typedef struct {
    Outputs *outputs;
    Observation *observation;
    uint64_t instructions;
} Expected;

/* Builds `file` with the lesson's harness: for the simulator, or for `gpu_archs` if those are given. */
Program *lesson_compile(const Lesson *lesson, const char *file, const Toolkit *toolkit,
                        const JudgeOptions *options, const uint32_t *gpu_archs, GError **error);
/* The same for the reference, which is never confined, and whose compile errors are errors. */
Program *reference_compile(const Lesson *lesson, const Toolkit *toolkit, const JudgeOptions *options,
                           const uint32_t *gpu_archs, GError **error);

/* Runs the reference on every input of the plan, or finds that in the cache. */
Baseline *baseline_new(const InputPlan *plan, const Toolkit *toolkit, const JudgeOptions *options,
                       GError **error);
void baseline_free(Baseline *baseline);

/* For an input of the plan that has one size. */
const Expected *baseline_expected(const Baseline *baseline, Input input);
/* The same for any such input. Not while a search uses the baseline. */
const Expected *baseline_learn(Baseline *baseline, Input input, GError **error);
/* Runs the reference, once it is given arguments. It borrows from the baseline. */
Simulation baseline_simulation(const Baseline *baseline);
/* The warp instructions that a learner's run may take. */
uint64_t baseline_budget(const Baseline *baseline);
/* Changes whenever what the reference does could. */
const char *baseline_digest(const Baseline *baseline);

/* Adds a wrong-result finding for each way in which the outputs of `actual` fall short of `expected`, whose
 * buffers they match. False if the machine failed. Safe to call from several threads at once. */
bool baseline_compare(Baseline *baseline, Input input, const HarnessCall *expected, const HarnessCall *actual,
                      GPtrArray *findings, GError **error);
