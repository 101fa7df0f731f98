/* The inside of a Prepared, for the parts of the judge. */
#pragma once

#include "course/inspector.h"

/* Owns all its parts but the lesson and the user's program, one of which is NULL. */
struct Prepared {
    const Lesson *lesson;
    const UserProgram *user; /* only until prepare_program returns, unless the judge itself prepared it */
    JudgeOptions options;
    Result *result;  /* so far */
    bool superseded; /* the file was saved again while it was compiled */
    Toolkit *toolkit;
    Program *program;
    Search search;
    Schedule only;
    char **arguments;
    InputPlan plan;
    Baseline *baseline;
    Inspector *inspector;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prepared, prepared_free)

Prepared *prepared_new(const Lesson *lesson, const char *file, const JudgeOptions *options);
/* Compiles it. False if the machine failed; the program's own faults go into the result. */
bool prepared_build(Prepared *prepared, GError **error);
/* Can it be simulated? */
bool prepared_is_ready(const Prepared *prepared);
/* Does the file still hold what the result is about? */
bool prepared_is_current(const Prepared *prepared);
/* Builds the same sources again, for these GPUs or for the simulator. */
Program *prepared_compile(const Prepared *prepared, const uint32_t *gpu_archs, GError **error);

void prepared_report(const Prepared *prepared, StageReport report);
/* Moves `findings` into the result. */
void prepared_take_findings(Prepared *prepared, GPtrArray *findings);
/* Keeps the start and the end of what the program printed. */
void prepared_set_output(Prepared *prepared, GBytes *output);
double seconds_since(gint64 start);

/* Where the search leaves a rule in doubt, runs the file again in a way that settles it, and adds or
 * withdraws the finding. False if the machine failed. */
bool judge_doubtful_rules(Prepared *prepared, GError **error);

/* One of those: gives a fix that seems to have shrunk to one block enough work for several. */
void judge_larger_size(Prepared *prepared);
/* Another: a fix that has its own size of block gets one element more than that. */
void judge_ragged_size(Prepared *prepared);
/* Another: sees whether blocks that grow with the input can still be launched at the lesson's huge size. */
bool judge_huge_size(Prepared *prepared, GError **error);

/* Runs it on a GPU if there is one, and adds to the result. False if the machine failed. */
bool judge_on_gpu(Prepared *prepared, GError **error);
