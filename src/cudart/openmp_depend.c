/* What OpenMP tasks depend on, and which of them that holds up. */
#include "cudart/openmp.h"

static bool takes_turns(const Task *task, size_t item) {
    return task->in_turn <= item && item < task->written;
}

static bool holds_up(const Task *other, const Task *task, bool is_older) {
    for (size_t i = 0; i < task->item_count; i++)
        for (size_t j = 0; j < (i < task->written ? other->item_count : other->written); j++)
            if (task->items[i] == other->items[j] &&
                (takes_turns(task, i) && takes_turns(other, j) ? other->has_started : is_older))
                return true;
    return false;
}

bool tutor_task_is_held(const Task *task) {
    bool is_older = false;
    for (const Task *other = task->item_count ? task->parent->ordered : NULL; other; other = other->older) {
        if (other != task && holds_up(other, task, is_older)) return true;
        is_older |= other == task;
    }
    return false;
}

enum { READS = 1, WRITES, UPDATES, TAKES_TURNS };

/* A depend object, as GCC fills it in. */
typedef struct {
    const void *item;
    uintptr_t use;
} Dependence;

/* GCC's list is a count, how many are written, and the addresses; or, after a zero, the count, how many are
 * written, exclusive and read, and the addresses. Any beyond those are depend objects. */
static Dependence dependence_at(void *const *list, size_t index) {
    const uintptr_t *counts = (const uintptr_t *)list;
    if (counts[0]) return (Dependence){list[2 + index], index < counts[1] ? WRITES : READS};
    const void *item = list[5 + index];
    if (index < counts[2] + counts[3]) return (Dependence){item, index < counts[2] ? WRITES : TAKES_TURNS};
    if (index < counts[2] + counts[3] + counts[4]) return (Dependence){item, READS};
    Dependence object = *(const Dependence *)item;
    return (Dependence){object.item, object.use == UPDATES ? WRITES : object.use};
}

/* Returns how many items the task then has. */
static size_t take_items(Task *task, size_t taken, void *const *list, uintptr_t use) {
    for (size_t i = 0; i < task->item_count; i++)
        if (dependence_at(list, i).use == use) task->items[taken++] = dependence_at(list, i).item;
    return taken;
}

Task *tutor_task_depending(const TaskSpec *spec, void *const *list) {
    Task *task = tutor_task_new(spec, (uintptr_t)(list[0] ? list[0] : list[1]));
    task->in_turn = take_items(task, 0, list, WRITES);
    task->written = take_items(task, task->in_turn, list, TAKES_TURNS);
    task->item_count = take_items(task, task->written, list, READS);
    return task;
}
