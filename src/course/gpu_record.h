/* A lesson's gpu.ini: what its starter really did on a GPU, for learners who have none. */
#pragma once

#include "course/judge.h"

/* Runs the reference once and the starter `runs` times on a real GPU, and writes the record. Returns it as a
 * sentence, which the caller frees. It is an error if the reference does not pass there. */
char *gpu_record_measure(const Lesson *lesson, uint32_t runs, const JudgeOptions *options, GError **error);
/* False if there is no record, or the starter, harness or sizes have changed since it was measured. */
bool gpu_record_is_current(const Lesson *lesson);
