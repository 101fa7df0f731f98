/* Parallel regions, barriers, critical sections and locks. */
#include "cudart/openmp.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Thread *thread;
    Member *job, *last_job; /* the latter while its team lasts, whose tasks it may yet run */
} Worker;

typedef struct Pool {
    uint32_t count, busy;
    Worker workers[TEAM_LIMIT];
} Pool;

static Lock unnamed_critical, atomic_fallback;
static int active_level_limit = 1;

Member *tutor_member(void) {
    static __thread Team team = {.size = 1};
    static __thread Member alone;
    if (tutor_self->member) return tutor_self->member;
    alone.team = &team;
    alone.thread = tutor_self;
    return team.members = tutor_self->member = &alone;
}

static void run_member(Member *member) {
    Member *outer = tutor_member();
    tutor_self->member = member;
    member->team->body(member->team->data);
    tutor_wait_for_descendants();
    tutor_self->member = outer;
    member->done = true;
}

static void *work_for_pool(void *data) {
    Worker *worker = data;
    for (;;) {
        while (!worker->job)
            if (worker->last_job)
                tutor_help_or_wait(worker->last_job, SYNC_IDLE, worker, 0);
            else
                tutor_block(NULL, SYNC_IDLE, worker, 0, PROTOCOL_FOREVER);
        Member *member = worker->last_job = worker->job;
        tutor_order_after_all();
        run_member(member);
        worker->job = NULL;
        tutor_signal(member, 1);
    }
    return NULL;
}

static void hire(Pool *pool, Member *member) {
    if (pool->busy == TEAM_LIMIT) tutor_unsupported("a team of more than 256 OpenMP threads");
    Worker *worker = &pool->workers[pool->busy++];
    worker->job = member;
    if (pool->busy > pool->count) {
        pool->count++;
        worker->thread = tutor_spawn(NULL, work_for_pool, worker, false);
    } else {
        tutor_signal(worker, 1);
    }
    member->thread = worker->thread;
}

int omp_get_max_threads(void) {
    return tutor_self->team_size ? tutor_self->team_size : tutor_cores();
}

static void wait_at_the_end(Team *team, const Member *other) {
    tutor_self->region = team->tasks ? NULL : team->body;
    tutor_help_or_wait(&team->members[0], SYNC_TEAM_END, other, other->thread->id);
    tutor_self->region = NULL;
}

static void disband(Team *team) {
    for (uint32_t i = 1; i < team->size; i++)
        while (!team->members[i].done) wait_at_the_end(team, &team->members[i]);
    tutor_order_after_all();
    for (uint32_t i = 1; i < team->size; i++)
        tutor_self->pool->workers[--tutor_self->pool->busy].last_job = NULL;
    for (Share *share = team->first_share, *next = NULL; share; share = next) {
        next = share->next;
        tutor_share_free(share);
    }
}

/* Returns the size of the team. */
static uint32_t run_team(void (*body)(void *), void *data, unsigned threads, Share *first,
                         uintptr_t *reductions) {
    const Team *outer = tutor_member()->team;
    uint32_t size = (int)outer->active_level >= active_level_limit ? 1
                    : threads                                      ? threads
                                                                   : (unsigned)omp_get_max_threads();
    if (size > TEAM_LIMIT) tutor_unsupported("a team of more than 256 OpenMP threads");
    if (!tutor_self->pool) tutor_self->pool = calloc(1, sizeof(Pool));
    Member members[size];
    Team team = {body,    data, size,  outer->level + 1, outer->active_level + (size > 1), first,
                 members, NULL, false, reductions};
    if (reductions) tutor_reductions_allocate(reductions, size);
    for (uint32_t i = 0; i < size; i++) members[i] = (Member){&team, tutor_self, i, .share = first};
    for (uint32_t i = 1; i < size; i++) hire(tutor_self->pool, &members[i]);
    tutor_point(YIELD_POINT);
    run_member(&members[0]);
    disband(&team);
    return size;
}

void tutor_parallel(void (*body)(void *), void *data, unsigned threads, Share *first) {
    run_team(body, data, threads, first, NULL);
}

unsigned GOMP_parallel_reductions(void (*body)(void *), uintptr_t **data, unsigned threads) {
    return run_team(body, (void *)data, threads, NULL, *data);
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads) {
    tutor_parallel(body, data, threads, NULL);
}

/* Each waits for one member that is missing, so that the tutor knows for whom. */
void GOMP_barrier(void) {
    Member *self = tutor_member();
    tutor_wait_for_descendants();
    self->barriers++;
    tutor_signal(&self->barriers, UINT32_MAX);
    for (uint32_t i = 0; i < self->team->size; i++) {
        const Member *other = &self->team->members[i];
        while (other->barriers < self->barriers)
            tutor_help_or_wait(self, SYNC_TEAM_BARRIER, &other->barriers, other->thread->id);
    }
    tutor_order_after_all();
}

/* Cancellation is off, as it is unless OMP_CANCELLATION is set. */
bool GOMP_cancel(void) {
    return false;
}

bool GOMP_barrier_cancel(void) {
    GOMP_barrier();
    return false;
}

bool GOMP_cancellation_point(void) __attribute__((alias("GOMP_cancel")));
bool GOMP_loop_end_cancel(void) __attribute__((alias("GOMP_barrier_cancel")));
bool GOMP_sections_end_cancel(void) __attribute__((alias("GOMP_barrier_cancel")));

void GOMP_critical_start(void) {
    tutor_lock(&unnamed_critical, SYNC_CRITICAL, false, PROTOCOL_FOREVER);
}

void GOMP_critical_end(void) {
    tutor_unlock(&unnamed_critical);
}

void GOMP_critical_name_start(Lock *lock) {
    tutor_lock(lock, SYNC_NAMED_CRITICAL, false, PROTOCOL_FOREVER);
}

void GOMP_critical_name_end(Lock *lock) {
    tutor_unlock(lock);
}

void GOMP_atomic_start(void) {
    tutor_lock(&atomic_fallback, SYNC_OMP_LOCK, false, PROTOCOL_FOREVER);
}

void GOMP_atomic_end(void) {
    tutor_unlock(&atomic_fallback);
}

#define OMP_LOCK(kind, nests)                                                                                \
    void omp_init_##kind(Lock *lock) {                                                                       \
        *lock = 0;                                                                                           \
    }                                                                                                        \
    void omp_destroy_##kind(Lock *lock) {                                                                    \
        *lock = 0;                                                                                           \
    }                                                                                                        \
    void omp_set_##kind(Lock *lock) {                                                                        \
        tutor_lock(lock, SYNC_OMP_LOCK, nests, PROTOCOL_FOREVER);                                            \
    }                                                                                                        \
    void omp_unset_##kind(Lock *lock) {                                                                      \
        tutor_unlock(lock);                                                                                  \
    }                                                                                                        \
    int omp_test_##kind(Lock *lock) {                                                                        \
        return tutor_lock(lock, SYNC_OMP_LOCK, nests, 0) ? (int)(*lock >> 16) : 0;                           \
    }

OMP_LOCK(lock, false)
OMP_LOCK(nest_lock, true)

int omp_get_thread_num(void) {
    return (int)tutor_member()->number;
}

int omp_get_num_threads(void) {
    return (int)tutor_member()->team->size;
}

void omp_set_num_threads(int threads) {
    tutor_self->team_size = threads > 0 ? threads : 1;
}

int omp_get_num_procs(void) {
    return tutor_cores();
}

int omp_get_thread_limit(void) {
    return TEAM_LIMIT;
}

int omp_in_parallel(void) {
    return tutor_member()->team->active_level > 0;
}

int omp_get_level(void) {
    return (int)tutor_member()->team->level;
}

int omp_get_active_level(void) {
    return (int)tutor_member()->team->active_level;
}

void omp_set_max_active_levels(int levels) {
    active_level_limit = levels;
}

int omp_get_max_active_levels(void) {
    return active_level_limit;
}

void omp_set_nested(int nested) {
    active_level_limit = nested ? TEAM_LIMIT : 1;
}

int omp_get_nested(void) {
    return active_level_limit > 1;
}

/* A team always gets the size that it asks for, which is one of the things that "dynamic" allows. */
void omp_set_dynamic(void) {
}

/* A schedule that is left to the runtime hands out one iteration at a time, which shows the most orders. */
void omp_set_schedule(void) {
}

int omp_get_dynamic(void) {
    return 0;
}

double omp_get_wtime(void) {
    return (double)tutor_clock() / BILLION;
}

double omp_get_wtick(void) {
    return 1.0 / BILLION;
}
