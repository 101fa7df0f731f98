/* OpenMP tasks. A member runs queued ones wherever it would otherwise wait for its team. */
#include "cudart/openmp.h"

#include <stdlib.h>
#include <string.h>

enum { HAS_DEPENDENCES = 1 << 3, IS_DETACHED = 1 << 13 }; /* among GCC's flags */

static Task *current_task(Member *member) {
    return member->task ? member->task : &member->implicit;
}

static bool descends(const Task *task, const Task *from) {
    while (task && task != from) task = task->parent;
    return task;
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
    tutor_order_after_all();
    task->body(task->data);
    member->task = suspended;
    tutor_self->member = outer;
    finish(task);
    tutor_signal(&member->team->tasks, UINT32_MAX);
}

/* A task that is suspended may hold a lock, so only its own descendants, `from`, may run on top of it. */
static void help_or_wait(Member *member, const Task *from, SyncKind kind, const void *object,
                         uint32_t other) {
    Task **link = &member->team->tasks;
    while (*link && from && !descends(*link, from)) link = &(*link)->next;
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

/* It waits for all descendants, where OpenMP asks only for children. */
void GOMP_taskwait(void) {
    Member *member = tutor_member();
    const Task *task = current_task(member);
    while (task->unfinished > (task->body != NULL))
        help_or_wait(member, task, SYNC_BARRIER, &member->team->tasks, 0);
    if (member->team->has_had_tasks) tutor_order_after_all();
}

void GOMP_taskgroup_end(void) __attribute__((alias("GOMP_taskwait")));

void GOMP_taskgroup_start(void) {
}

void GOMP_taskyield(void) {
    tutor_yield(YIELD_POLITE);
}

static void queue(Team *team, Task *task) {
    task->next = team->tasks;
    team->tasks = task;
    for (uint32_t i = 0; i < team->size; i++)
        if (team->members[i].waits_on) tutor_signal(team->members[i].waits_on, UINT32_MAX);
    tutor_point(YIELD_POINT);
}

/* One with dependences runs at once, after all before it, which keeps every dependence. */
void GOMP_task(void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment,
               bool may_defer, unsigned flags) {
    if (flags & IS_DETACHED) tutor_unsupported("a detached OpenMP task");
    if (flags & HAS_DEPENDENCES) GOMP_taskwait();
    Member *member = tutor_member();
    Task *task = malloc(sizeof *task + size + alignment);
    void *own = (void *)(((uintptr_t)(task + 1) + alignment - 1) & -alignment);
    *task = (Task){body, own, current_task(member), NULL, 0};
    if (copy)
        copy(own, data);
    else if (size)
        memcpy(own, data, size);
    for (Task *above = task; above; above = above->parent) above->unfinished++;
    member->team->has_had_tasks = true;
    if (may_defer && !(flags & HAS_DEPENDENCES) && member->team->size > 1)
        queue(member->team, task);
    else
        run(member, task);
}
