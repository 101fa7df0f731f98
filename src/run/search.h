/* Tries a program under many schedules, on several cores. The answer depends on the program and the seed
 * alone: schedules are numbered, and are merged in that order however they were shared out. */
#pragma once

#include "run/simulate.h"

#define SEARCH_DEFAULT_BUDGET UINT64_C(200000000)

typedef struct {
    Simulation simulation;
    uint64_t seed;
    uint32_t schedules;   /* 0 chooses from the work that the first one took */
    uint64_t effort;      /* for that choice: warp instructions to spend in all, or 0 for the default */
    const Schedule *only; /* if given, the one schedule to run */
    const DeviceProfile *other_profile; /* if given, one of the plain schedules runs on it */
    uint32_t jobs;
    uint32_t inputs; /* the plain schedules come round this often, for a caller that varies its input */
    uint32_t
        last_in_order; /* so many of `schedules` are the first again, where the host runs furthest ahead */
    bool try_largest; /* blocks that do not fit are an error only if they do not fit the largest GPU either */
    /* Optional, and called from any thread. The first gives the arguments for the index-th schedule, to be
     * freed with g_strfreev. The second adds findings to a run; without it, a non-zero exit status is one.
     * The third is for findings made after that, whose severity it may change. */
    char **(*arguments)(void *data, uint32_t index);
    void (*inspect)(void *data, uint32_t index, SimRun *run);
    void (*weigh)(void *data, SimRun *run);
    bool stale_is_error; /* going wrong on a stale value is otherwise a warning */
    void *data;
} Search;

/* Owns all its parts. */
typedef struct {
    GPtrArray *findings; /* sorted, each with its schedule */
    uint32_t schedules;  /* how many were tried */
    bool inconclusive;   /* some run ended exhausted or unsupported */
    bool exhausted;
    uint32_t failing_index; /* of the schedule behind the first finding */
    uint64_t instructions;  /* the most that one run took */
    GBytes *output;         /* of that failing run, or else of the first */
} SearchResult;

/* NULL, with `error` set, only if the machine failed or the search was cancelled. */
SearchResult *search(const Search *search, GError **error);
void search_result_free(SearchResult *result);

/* A schedule with as few switches as could be found that still gives `finding`; at worst a copy of
 * `failing`. Uses search->simulation as it is, and calls `inspect` with `index`. */
Schedule search_shrink(const Search *search, uint32_t index, const Schedule *failing, const Finding *finding);
/* The run's schedule is the one of this number; see schedule_nth. */
uint32_t search_rank(const Search *search, uint32_t index);
/* NULL unless the run is on the other device. */
const DeviceProfile *search_other_profile(const Search *search, uint32_t index);
