/* OpenMP tasks. A member runs queued ones wherever it would otherwise wait for its team. */
#include "cudart/openmp.h"

#include <stdlib.h>
#include <string.h>

enum { HAS_DEPENDENCES = 1 << 3, IS_DETACHED = 1 << 13 }; /* among GCC's flags */
/* Each is compared with all before it, so a task that has made this many helps with them first. */
enum { MOST_ORDERED = 64 };

static bool descends(const Task *task, const Task *from) {
    while (task && task != from) task = task->parent;
    return task;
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

static void let_go(Task *task) {
    for (Task *parent = task->parent; task; task = parent, parent = task ? task->parent : NULL)
        if (--task->unfinished == 0 && task->body) free(task);
}

static void hold(Task *task) {
    for (; task; task = task->parent) task->unfinished++;
}

static void approach_completion(Task *task) {
    Team *team = task->team;
    if (--task->awaits) return;
    if (task->item_count) release_later_tasks(team, task);
    if (task->group) task->group->unfinished--;
    task->parent->children--;
    let_go(task);
    tutor_signal(&team->tasks, UINT32_MAX);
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
    approach_completion(task);
}

/* A task that is suspended may hold a lock, so only its own descendants, `from`, may run on top of it. */
static void help_or_wait(Member *member, const Task *from, SyncKind kind, const void *object,
                         uint32_t other) {
    Task **link = &member->team->tasks;
    while (*link && ((from && !descends(*link, from)) || tutor_task_is_held(*link))) link = &(*link)->next;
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

static void wait_until_down_to(const uint32_t *count, uint32_t rest) {
    Member *member = tutor_member();
    while (*count > rest)
        help_or_wait(member, tutor_current_task(member), SYNC_TASKS, &member->team->tasks, 0);
    if (member->team->has_had_tasks) tutor_order_after_all();
}

void GOMP_taskwait(void) {
    wait_until_down_to(&tutor_current_task(tutor_member())->children, 0);
}

void tutor_wait_for_descendants(void) {
    const Task *task = tutor_current_task(tutor_member());
    wait_until_down_to(&task->unfinished, task->body != NULL);
}

void GOMP_taskgroup_start(void) {
    Task *task = tutor_current_task(tutor_member());
    TaskGroup *group = malloc(sizeof *group);
    *group = (TaskGroup){.outer = task->group};
    task->group = group;
}

void GOMP_taskgroup_end(void) {
    Task *task = tutor_current_task(tutor_member());
    TaskGroup *group = task->group;
    wait_until_down_to(&group->unfinished, 0);
    task->group = group->outer;
    free(group);
}

void GOMP_taskyield(void) {
    tutor_yield(YIELD_POLITE);
}

Task *tutor_task_new(const TaskSpec *spec, size_t item_count) {
    Task *task = malloc(sizeof *task + item_count * sizeof *task->items + spec->size + spec->alignment);
    const void **items = (const void **)(task + 1);
    void *own = (void *)(((uintptr_t)(items + item_count) + spec->alignment - 1) & -spec->alignment);
    Member *member = tutor_member();
    Task *parent = tutor_current_task(member);
    *task = (Task){spec->body,
                   own,
                   parent,
                   .team = member->team,
                   .group = parent->group,
                   .awaits = 1,
                   .items = items,
                   .item_count = item_count};
    if (spec->copy)
        spec->copy(own, spec->data);
    else if (spec->size)
        memcpy(own, spec->data, spec->size);
    return task;
}

static void take_place(Member *member, Task *task) {
    Task *parent = task->parent;
    while (parent->ordered_count == MOST_ORDERED)
        help_or_wait(member, parent, SYNC_TASKS, &member->team->tasks, 0);
    task->older = parent->ordered;
    parent->ordered = task;
    parent->ordered_count++;
}

/* As in libgomp, the caller also waits for the event of a detached task. */
static void run_at_once(Member *member, Task *task) {
    const void *tasks = &member->team->tasks;
    while (tutor_task_is_held(task)) help_or_wait(member, task->parent, SYNC_TASKS, tasks, 0);
    hold(task);
    run(member, task);
    while (task->awaits) tutor_block(NULL, SYNC_TASKS, tasks, 0, PROTOCOL_FOREVER);
    let_go(task);
}

void tutor_task_start(Task *task, bool may_defer) {
    Member *member = tutor_member();
    Team *team = member->team;
    if (task->item_count) take_place(member, task);
    hold(task);
    if (task->group) task->group->unfinished++;
    task->parent->children++;
    team->has_had_tasks = true;
    if (!may_defer || team->size == 1) {
        run_at_once(member, task);
        return;
    }
    task->next = team->tasks;
    team->tasks = task;
    wake_members(team);
    tutor_point(YIELD_POINT);
}

void GOMP_task(void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment,
               bool may_defer, unsigned flags, void *const *dependences, int priority, Task **event) {
    (void)priority;
    TaskSpec spec = {body, data, copy, size, alignment};
    Task *task =
        flags & HAS_DEPENDENCES ? tutor_task_depending(&spec, dependences) : tutor_task_new(&spec, 0);
    if (flags & IS_DETACHED) {
        task->awaits++;
        /* GCC leaves room for the task's own copy of its event at the start of its data. */
        *event = task;
        if (size) *(Task **)task->data = task;
    }
    tutor_task_start(task, may_defer);
}

void omp_fulfill_event(Task *task) {
    tutor_point(YIELD_SIGNAL);
    approach_completion(task);
}

static void do_nothing(void *data) {
    (void)data;
}

void GOMP_taskwait_depend(void *const *dependences) {
    tutor_task_start(tutor_task_depending(&(TaskSpec){.body = do_nothing, .alignment = 1}, dependences),
                     false);
}
