/* Which input each schedule of a lesson gets. The fixed seeds come first and in one order, so that a verdict
 * repeats, and so that grading with a fresh seed tries all that `check` did. A plan borrows its lesson. */
#pragma once

#include "course/judge.h"

typedef struct {
    uint64_t seed;
    const uint32_t *sizes; /* called one after another, in one process */
    uint32_t count;
    bool small;
    bool is_long; /* tried once, only for a hang or a wrong result that the other sizes put off */
    bool is_more; /* one of `more-sizes`, whose single run says nothing of the rules */
} Input;

typedef struct {
    const Lesson *lesson;
    bool small;
    uint32_t fixed;     /* schedules on the fixed seeds */
    uint32_t schedules; /* in all */
    uint64_t extra;     /* the first of the other seeds */
    uint32_t more;      /* schedules on `more-sizes`, which come after the fixed ones */
    bool repeats;       /* after those of the other seeds, one takes all the sizes in one process again */
    bool ends_long;     /* its last schedule gets the lesson's long size */
} InputPlan;

InputPlan input_plan(const Lesson *lesson, bool small, const JudgeOptions *options);
/* One for each size, unless that would leave the other strategies under half of the schedules. */
uint32_t input_plain_rounds(const InputPlan *plan);
/* How many of the last schedules should have the host running ahead. */
uint32_t input_last_in_order(const InputPlan *plan);
Input input_at(const InputPlan *plan, uint32_t index);
/* The index-th size of `input`, by itself. */
Input input_part(Input input, uint32_t index);
/* For the harness. The caller frees them. */
char **input_arguments(Input input);
/* The same as one string, which tells inputs apart. */
char *input_name(Input input);
