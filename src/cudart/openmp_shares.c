/* Work that a team shares out: loops, sections and `single`. GCC divides a plain static loop by itself. */
#include "cudart/openmp.h"

#include <stdlib.h>

static Share *share_new(int64_t start, uint64_t span, int64_t step, uint64_t chunk) {
    uint64_t stride = step < 0 ? -(uint64_t)step : (uint64_t)step;
    Share *share = malloc(sizeof *share);
    *share = (Share){
        .start = start, .step = step, .count = stride ? (span + stride - 1) / stride : 0, .chunk = chunk};
    return share;
}

static uint64_t signed_span(long start, long end, long step) {
    return step > 0 ? (end > start ? (uint64_t)end - start : 0) : (start > end ? (uint64_t)start - end : 0);
}

void tutor_share_free(Share *share) {
    free(share->scratch);
    free(share);
}

bool tutor_share_enter(int64_t start, uint64_t span, int64_t step, uint64_t chunk, bool is_static) {
    Member *member = tutor_member();
    Team *team = member->team;
    tutor_point(YIELD_POINT);
    Share *last = member->share, **slot = last ? &last->next : &team->first_share;
    bool first = !*slot;
    if (first) *slot = share_new(start, span, step, chunk);
    member->share = *slot;
    member->is_static = is_static;
    member->chunks = member->begin = member->end = 0;
    if (last && ++last->left == team->size) {
        team->first_share = last->next;
        tutor_share_free(last);
    }
    return first;
}

uint64_t tutor_share_chunk(const Member *member) {
    uint64_t size = member->team->size, count = member->share->count;
    return member->share->chunk         ? member->share->chunk
           : member->is_static && count ? (count + size - 1) / size
                                        : 1;
}

static bool take_chunk(Member *member) {
    Share *share = member->share;
    uint64_t size = member->team->size, chunk = tutor_share_chunk(member);
    tutor_point(YIELD_POINT);
    member->begin = member->is_static ? (member->chunks++ * size + member->number) * chunk : share->taken;
    if (member->begin >= share->count) {
        member->end = member->begin;
        return false;
    }
    member->end = share->taken = share->count - member->begin < chunk ? share->count : member->begin + chunk;
    return true;
}

bool tutor_share_next(long *from, long *to) {
    Member *member = tutor_member();
    if (!take_chunk(member)) return false;
    *from = (long)(member->share->start + member->begin * member->share->step);
    *to = (long)(member->share->start + member->end * member->share->step);
    return true;
}

void GOMP_ordered_start(void) {
    Member *member = tutor_member();
    while (member->end > member->begin && member->share->turn != member->begin) {
        const Member *ahead = member->team->members;
        for (uint32_t i = 0; i < member->team->size; i++) {
            const Member *other = &member->team->members[i];
            if (other->share == member->share && other->begin == member->share->turn) ahead = other;
        }
        bool known =
            ahead->share == member->share && ahead->begin == member->share->turn && ahead->end > ahead->begin;
        tutor_block(NULL, known ? SYNC_TEAM_BARRIER : SYNC_BARRIER, member->share, ahead->thread->id,
                    PROTOCOL_FOREVER);
    }
    tutor_order_after_all();
}

/* The turn passes on with the whole chunk. */
void GOMP_ordered_end(void) {
}

static bool next_ordered_chunk(long *from, long *to) {
    Member *member = tutor_member();
    if (member->end > member->begin) {
        GOMP_ordered_start();
        member->share->turn = member->end;
        tutor_signal(member->share, UINT32_MAX);
    }
    return tutor_share_next(from, to);
}

/* A guided schedule, and one left to the runtime, get the smallest chunks that they allow. */
#define LOOP(name, is_static, next)                                                                          \
    bool GOMP_loop_##name##_start(long start, long end, long step, long chunk, long *from, long *to) {       \
        tutor_share_enter(start, signed_span(start, end, step), step, chunk, is_static);                     \
        return tutor_share_next(from, to);                                                                   \
    }                                                                                                        \
    bool GOMP_loop_ull_##name##_start(bool up, uint64_t start, uint64_t end, long step, long chunk,          \
                                      long *from, long *to) {                                                \
        tutor_share_enter((int64_t)start,                                                                    \
                          up ? (end > start ? end - start : 0) : (start > end ? start - end : 0), step,      \
                          chunk, is_static);                                                                 \
        return tutor_share_next(from, to);                                                                   \
    }                                                                                                        \
    NEXT(name, next)
#define NEXT(name, next)                                                                                     \
    bool GOMP_loop_##name##_next(long *from, long *to) {                                                     \
        return next(from, to);                                                                               \
    }                                                                                                        \
    bool GOMP_loop_ull_##name##_next(long *from, long *to) {                                                 \
        return next(from, to);                                                                               \
    }
#define SHARED_LOOP(name)                                                                                    \
    LOOP(name, false, tutor_share_next)                                                                      \
    void GOMP_parallel_loop_##name(void (*body)(void *), void *data, unsigned threads, long start, long end, \
                                   long step, long chunk) {                                                  \
        tutor_parallel(body, data, threads, share_new(start, signed_span(start, end, step), step, chunk));   \
    }
#define RUNTIME_LOOP(name)                                                                                   \
    bool GOMP_loop_##name##_start(long start, long end, long step, long *from, long *to) {                   \
        return GOMP_loop_dynamic_start(start, end, step, 1, from, to);                                       \
    }                                                                                                        \
    bool GOMP_loop_ull_##name##_start(bool up, uint64_t start, uint64_t end, long step, long *from,          \
                                      long *to) {                                                            \
        return GOMP_loop_ull_dynamic_start(up, start, end, step, 1, from, to);                               \
    }                                                                                                        \
    void GOMP_parallel_loop_##name(void (*body)(void *), void *data, unsigned threads, long start, long end, \
                                   long step) {                                                              \
        GOMP_parallel_loop_dynamic(body, data, threads, start, end, step, 1);                                \
    }                                                                                                        \
    NEXT(name, tutor_share_next)

SHARED_LOOP(dynamic)
SHARED_LOOP(guided)
SHARED_LOOP(nonmonotonic_dynamic)
SHARED_LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)
LOOP(static, true, tutor_share_next)
LOOP(ordered_static, true, next_ordered_chunk)
LOOP(ordered_dynamic, false, next_ordered_chunk)
LOOP(ordered_guided, false, next_ordered_chunk)

NEXT(ordered_runtime, next_ordered_chunk)

bool GOMP_loop_ordered_runtime_start(long start, long end, long step, long *from, long *to) {
    return GOMP_loop_dynamic_start(start, end, step, 1, from, to);
}

bool GOMP_loop_ull_ordered_runtime_start(bool up, uint64_t start, uint64_t end, long step, long *from,
                                         long *to) {
    return GOMP_loop_ull_dynamic_start(up, start, end, step, 1, from, to);
}

/* `*scratch` is at first the size of the zeroed memory that GCC's code wants all members to share. */
static void equip(bool is_first, uintptr_t *reductions, void **scratch) {
    Share *share = tutor_member()->share;
    if (scratch && is_first) share->scratch = calloc(1, (uintptr_t)*scratch);
    if (scratch) *scratch = share->scratch;
    tutor_reductions_share(reductions, is_first);
}

/* Loops with a scan or a reduction over tasks begin here. With no `from`, GCC divides the loop by itself. */
bool GOMP_loop_start(long start, long end, long step, long schedule, long chunk, long *from, long *to,
                     uintptr_t *reductions, void **scratch) {
    enum { KIND = 0xff, STATIC = 1 };
    equip(tutor_share_enter(start, signed_span(start, end, step), step, chunk, (schedule & KIND) == STATIC),
          reductions, scratch);
    return !from || tutor_share_next(from, to);
}

void GOMP_loop_end(void) {
    GOMP_barrier();
}

void GOMP_loop_end_nowait(void) {
}

/* Sections are numbered from 1. */
unsigned GOMP_sections_next(void) {
    Member *member = tutor_member();
    return take_chunk(member) ? (unsigned)member->end : 0;
}

unsigned GOMP_sections_start(unsigned count) {
    tutor_share_enter(0, count, 1, 1, false);
    return GOMP_sections_next();
}

unsigned GOMP_sections2_start(unsigned count, uintptr_t *reductions, void **scratch) {
    equip(tutor_share_enter(0, count, 1, 1, false), reductions, scratch);
    return GOMP_sections_next();
}

void GOMP_parallel_sections(void (*body)(void *), void *data, unsigned threads, unsigned count) {
    tutor_parallel(body, data, threads, share_new(0, count, 1, 1));
}

void GOMP_sections_end(void) {
    GOMP_barrier();
}

void GOMP_sections_end_nowait(void) {
}

bool GOMP_single_start(void) {
    return tutor_share_enter(0, 1, 1, 1, false);
}

void *GOMP_single_copy_start(void) {
    if (GOMP_single_start()) return NULL;
    GOMP_barrier();
    return tutor_member()->share->copied;
}

void GOMP_single_copy_end(void *copied) {
    tutor_member()->share->copied = copied;
    GOMP_barrier();
}
