/* OpenMP tasks. A member runs queued ones wherever it would otherwise wait for its team. */
#include "cudart/openmp.h"

#include <stdlib.h>
#include <string.h>

enum { HAS_DEPENDENCES = 1 << 3, IS_DETACHED = 1 << 13 }; /* among GCC's flags */
/* Each is compared with all before it, so a task that has made this many helps with them first. */
enum { MOST_ORDERED = 64 };

static Task *current_task(Member *member) {
    return member->task ? member->task : &member->implicit;
}

static bool descends(const Task *task, const Task *from) {
    while (task && task != from) task = task->parent;
    return task;
}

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

static bool is_held(const Task *task) {
    bool is_older = false;
    for (const Task *other = task->item_count ? task->parent->ordered : NULL; other; other = other->older) {
        if (other != task && holds_up(other, task, is_older)) return true;
        is_older |= other == task;
    }
    return false;
}

static void wake_members(const Team *team) {
    for (uint32_t i = 0; i < team->size; i++)
        if (team->members[i].waits_on) tutor_signal(team->members[i].waits_on, UINT32_MAX);
}

static void release_later_tasks(const Team *team, const Task *task) {
    Task **link = &task->parent->ordered;
    while (*link && *link != task) link = &(*link)->older;
    *link = task->older;
    task->parent->ordered_count--;
    wake_members(team);
}

static void finish(Task *task) {
    for (Task *parent = task->parent; task; task = parent, parent = task ? task->parent : NULL)
        if (--task->unfinished == 0 && task->body) free(task);
}

static void run(Member *member, Task *task) {
    Member *outer = tutor_self->member;
    Task *suspended = member->task;
    tutor_self->member = member;
    member->task = task;
    task->has_started = true;
    tutor_order_after_all();
    task->body(task->data);
    member->task = suspended;
    tutor_self->member = outer;
    if (task->item_count) release_later_tasks(member->team, task);
    task->parent->children--;
    finish(task);
    tutor_signal(&member->team->tasks, UINT32_MAX);
}

/* A task that is suspended may hold a lock, so only its own descendants, `from`, may run on top of it. */
static void help_or_wait(Member *member, const Task *from, SyncKind kind, const void *object,
                         uint32_t other) {
    Task **link = &member->team->tasks;
    while (*link && ((from && !descends(*link, from)) || is_held(*link))) link = &(*link)->next;
    Task *task = *link;
    if (task) {
        *link = task->next;
        run(member, task);
        return;
    }
    member->waits_on = object;
    tutor_block(NULL, kind, object, other, PROTOCOL_FOREVER);
}

void tutor_help_or_wait(Member *member, SyncKind kind, const void *object, uint32_t other) {
    help_or_wait(member, NULL, kind, object, other);
}

static void wait_for_tasks(bool only_children) {
    Member *member = tutor_member();
    const Task *task = current_task(member);
    while (only_children ? task->children : task->unfinished > (task->body != NULL))
        help_or_wait(member, task, SYNC_BARRIER, &member->team->tasks, 0);
    if (member->team->has_had_tasks) tutor_order_after_all();
}

void GOMP_taskwait(void) {
    wait_for_tasks(true);
}

void GOMP_taskgroup_end(void) {
    wait_for_tasks(false);
}

void GOMP_taskgroup_start(void) {
}

void GOMP_taskyield(void) {
    tutor_yield(YIELD_POLITE);
}

Task *tutor_task_new(const TaskSpec *spec, size_t item_count) {
    Task *task = malloc(sizeof *task + item_count * sizeof *task->items + spec->size + spec->alignment);
    const void **items = (const void **)(task + 1);
    void *own = (void *)(((uintptr_t)(items + item_count) + spec->alignment - 1) & -spec->alignment);
    *task = (Task){spec->body, own, current_task(tutor_member()), .items = items, .item_count = item_count};
    if (spec->copy)
        spec->copy(own, spec->data);
    else if (spec->size)
        memcpy(own, spec->data, spec->size);
    return task;
}

static void take_place(Member *member, Task *task) {
    Task *parent = task->parent;
    while (parent->ordered_count == MOST_ORDERED)
        help_or_wait(member, parent, SYNC_BARRIER, &member->team->tasks, 0);
    task->older = parent->ordered;
    parent->ordered = task;
    parent->ordered_count++;
}

void tutor_task_start(Task *task, bool may_defer) {
    Member *member = tutor_member();
    Team *team = member->team;
    if (task->item_count) take_place(member, task);
    for (Task *above = task; above; above = above->parent) above->unfinished++;
    task->parent->children++;
    team->has_had_tasks = true;
    if (!may_defer || team->size == 1) {
        while (is_held(task)) help_or_wait(member, task->parent, SYNC_BARRIER, &team->tasks, 0);
        run(member, task);
        return;
    }
    task->next = team->tasks;
    team->tasks = task;
    wake_members(team);
    tutor_point(YIELD_POINT);
}

/* GCC's list is a count, how many are written, and the addresses; or, after a zero, the count, how many are
 * written, exclusive and read, and the addresses. Any beyond those are depend objects. */
static Task *task_with_items(const TaskSpec *spec, void *const *list) {
    const uintptr_t *counts = (const uintptr_t *)list;
    bool is_short = counts[0] != 0;
    size_t count = counts[!is_short];
    if (count && !is_short && counts[2] + counts[3] + counts[4] < count)
        tutor_unsupported("an OpenMP depend object");
    Task *task = tutor_task_new(spec, count);
    if (!count) return task;
    task->in_turn = counts[is_short ? 1 : 2];
    task->written = task->in_turn + (is_short ? 0 : counts[3]);
    memcpy((void *)task->items, (const void *)(list + (is_short ? 2 : 5)), count * sizeof *list);
    return task;
}

void GOMP_task(void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment,
               bool may_defer, unsigned flags, void *const *dependences) {
    if (flags & IS_DETACHED) tutor_unsupported("a detached OpenMP task");
    TaskSpec spec = {body, data, copy, size, alignment};
    tutor_task_start(flags & HAS_DEPENDENCES ? task_with_items(&spec, dependences) : tutor_task_new(&spec, 0),
                     may_defer);
}
