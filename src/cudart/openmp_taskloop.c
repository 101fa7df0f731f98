/* `taskloop`, which cuts a loop into tasks. GCC leaves room for a task's bounds at the start of its data. */
#include "cudart/openmp.h"

#include <string.h>

/* Among GCC's flags. */
enum {
    COUNTS_UP = 1 << 8,
    BY_GRAIN = 1 << 9,
    MAY_DEFER = 1 << 10,
    NO_GROUP = 1 << 11,
    REDUCES = 1 << 12,
    IS_STRICT = 1 << 14,
};

/* `asked` is the number of tasks or the size of each, or 0. */
static uint64_t task_count(uint64_t trips, uint64_t asked, unsigned flags) {
    uint64_t tasks = asked ? asked : tutor_member()->team->size;
    if (flags & BY_GRAIN && asked) tasks = flags & IS_STRICT ? (trips - 1) / asked + 1 : trips / asked;
    return tasks < 1 ? 1 : tasks < trips ? tasks : trips;
}

/* They come after the bounds. */
static uintptr_t *reductions_of(void *data) {
    return ((uintptr_t **)data)[2];
}

/* The loop makes at least one trip. Its numbers wrap round, so signed ones work too. */
static void cut(const TaskSpec *spec, unsigned flags, uint64_t asked, uint64_t start, uint64_t end,
                uint64_t step) {
    if (!(flags & NO_GROUP)) GOMP_taskgroup_start();
    if (flags & REDUCES) GOMP_taskgroup_reduction_register(reductions_of(spec->data));
    uint64_t trips = (flags & COUNTS_UP ? (end - start - 1) / step : (start - end - 1) / -step) + 1;
    bool is_exact = flags & BY_GRAIN && flags & IS_STRICT;
    for (uint64_t left = task_count(trips, asked, flags); left; left--) {
        uint64_t share = is_exact && left > 1 ? asked : (trips - 1) / left + 1;
        uint64_t bounds[] = {start, start + share * step};
        Task *task = tutor_task_new(spec, 0);
        memcpy(task->data, bounds, sizeof bounds);
        tutor_task_start(task, flags & MAY_DEFER);
        start = bounds[1];
        trips -= share;
    }
    if (!(flags & NO_GROUP)) GOMP_taskgroup_end();
}

#define TASKLOOP(name, Index)                                                                                \
    void name(void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment,     \
              unsigned flags, unsigned long asked, int priority, Index start, Index end, Index step) {       \
        (void)priority;                                                                                      \
        if (flags & COUNTS_UP ? start < end : start > end)                                                   \
            cut(&(TaskSpec){body, data, copy, size, alignment}, flags, asked, start, end, step);             \
        else if (flags & REDUCES)                                                                            \
            tutor_reductions_skip(reductions_of(data));                                                      \
    }

TASKLOOP(GOMP_taskloop, long)
TASKLOOP(GOMP_taskloop_ull, unsigned long long)
