/* OpenMP as GCC compiles it, in place of libgomp, whose waits the tutor could not see. A team lives on the
 * stack of the thread that began the parallel region. */
#pragma once

#include "cudart/runtime.h"

enum { TEAM_LIMIT = 256 };

/* One loop, set of sections or `single`, which every member meets in the same order. */
typedef struct Share {
    struct Share *next;
    int64_t start, step;
    uint64_t count, taken, chunk;
    uint64_t turn; /* the first iteration whose ordered part may not have run */
    void *copied;
    void *scratch; /* which it owns: GCC's, or a doacross loop's */
    uint32_t left; /* members that have moved on from it */
} Share;

/* A `taskgroup`. */
typedef struct TaskGroup {
    struct TaskGroup *outer;
    uint32_t unfinished;
    uintptr_t *reductions; /* see openmp_reductions.c */
} TaskGroup;

typedef struct Task {
    void (*body)(void *); /* NULL for a member's implicit task */
    void *data;
    struct Task *parent, *next;
    struct Team *team;
    TaskGroup *group;    /* the innermost that it is in, or has open */
    uint32_t unfinished; /* it, if it has a body, and its descendants */
    /* Its unfinished children that have dependences, newest first, and its own place in its parent's list. */
    struct Task *ordered, *older;
    uint32_t ordered_count;
    uint32_t children; /* that are not complete */
    uint8_t awaits;    /* before it is complete: the end of its body and, if it is detached, its event */
    bool has_started;
    /* What it depends on. Up to `written` it may write them, and from `in_turn` on in any order with others
     * that do likewise. */
    const void **items;
    size_t item_count, in_turn, written;
} Task;

typedef struct Team {
    void (*body)(void *);
    void *data;
    uint32_t size, level, active_level;
    Share *first_share;
    struct Member *members;
    Task *tasks; /* queued */
    bool has_had_tasks;
    uintptr_t *reductions;
} Team;

typedef struct Member {
    Team *team;
    Thread *thread;
    uint32_t number;
    bool done;
    uint64_t barriers;
    Share *share;
    bool is_static;
    uint64_t chunks, begin, end; /* how many it has had of its share, and the iterations of the latest */
    Task implicit, *task;        /* the latter is the one that it runs, or NULL */
    const void *waits_on;        /* when it last had no task to run */
} Member;

/* Outside any region, a thread is a team of its own. */
Member *tutor_member(void);
/* With `first`, which it takes, every member starts inside that share. */
void tutor_parallel(void (*body)(void *), void *data, unsigned threads, Share *first);
/* The first member to arrive makes the share, and the last to leave one frees it. Returns whether this was
 * the first. A `chunk` of 0 is the schedule's default. */
bool tutor_share_enter(int64_t start, uint64_t span, int64_t step, uint64_t chunk, bool is_static);
uint64_t tutor_share_chunk(const Member *member);
bool tutor_share_next(long *from, long *to);
void tutor_share_free(Share *share);
void GOMP_barrier(void);
void GOMP_taskgroup_start(void);
void GOMP_taskgroup_end(void);
void GOMP_taskgroup_reduction_register(uintptr_t *reductions);
void tutor_reductions_allocate(uintptr_t *reductions, uint32_t members);
/* For a loop or sections that every member enters with a list of its own, or NULL. */
void tutor_reductions_share(uintptr_t *reductions, bool is_first);
/* Tells GCC's code that there is nothing to combine. */
void tutor_reductions_skip(uintptr_t *reductions);

static inline Task *tutor_current_task(Member *member) {
    return member->task ? member->task : &member->implicit;
}

/* Waits for all that descend from the running task. */
void tutor_wait_for_descendants(void);

/* What GCC says of a task. `copy`, if it is given, copies the `size` bytes of `data`. */
typedef struct {
    void (*body)(void *);
    void *data;
    void (*copy)(void *, void *);
    long size, alignment;
} TaskSpec;
/* A child of the running task, with room for so many `items`. It must be started next, and frees itself. */
Task *tutor_task_new(const TaskSpec *spec, size_t item_count);
void tutor_task_start(Task *task, bool may_defer);
/* Likewise, for a task with the dependences in GCC's `list`. */
Task *tutor_task_depending(const TaskSpec *spec, void *const *list);
/* Must it wait for a sibling? */
bool tutor_task_is_held(const Task *task);

/* Runs a queued task or, with none, blocks until `object` is signalled or there is one. */
void tutor_help_or_wait(Member *member, SyncKind kind, const void *object, uint32_t other);
