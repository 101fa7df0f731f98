/* Loops whose iterations wait for named earlier ones: `ordered depend(sink: ...)`. GCC numbers the iterations
 * of each level from 0, and shares out those of the outermost. */
#include "cudart/openmp.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A track is iterations that one member runs in order: all that it has under a static schedule, and otherwise
 * one chunk. So one that has posted stands for all before it on its track. */
typedef struct {
    uint64_t levels;
    uint64_t words[]; /* how many iterations each level has; then, for each track, one past its latest post */
} Doacross;

static uint64_t track_of(const Member *member, uint64_t outer) {
    uint64_t chunk = outer / tutor_share_chunk(member);
    return member->is_static ? chunk % member->team->size : chunk;
}

static uint64_t *progress_of(const Member *member, uint64_t outer) {
    Doacross *loop = member->share->scratch;
    return &loop->words[loop->levels + track_of(member, outer)];
}

static bool start(unsigned levels, const uint64_t *counts, uint64_t chunk, bool is_static, long *from,
                  long *to) {
    if (tutor_share_enter(0, counts[0], 1, chunk, is_static)) {
        const Member *member = tutor_member();
        uint64_t tracks = is_static ? member->team->size : track_of(member, counts[0]) + 1;
        Doacross *loop = member->share->scratch = calloc(1 + levels + tracks, sizeof *loop->words);
        loop->levels = levels;
        memcpy(loop->words, counts, levels * sizeof *counts);
    }
    return tutor_share_next(from, to);
}

#define STARTS(prefix)                                                                                       \
    bool prefix##_static_start(unsigned levels, const uint64_t *counts, uint64_t chunk, long *from,          \
                               long *to) {                                                                   \
        return start(levels, counts, chunk, true, from, to);                                                 \
    }                                                                                                        \
    bool prefix##_dynamic_start(unsigned levels, const uint64_t *counts, uint64_t chunk, long *from,         \
                                long *to) {                                                                  \
        return start(levels, counts, chunk, false, from, to);                                                \
    }                                                                                                        \
    bool prefix##_guided_start(unsigned levels, const uint64_t *counts, uint64_t chunk, long *from,          \
                               long *to) {                                                                   \
        return start(levels, counts, chunk, false, from, to);                                                \
    }                                                                                                        \
    bool prefix##_runtime_start(unsigned levels, const uint64_t *counts, long *from, long *to) {             \
        return start(levels, counts, 1, false, from, to);                                                    \
    }

STARTS(GOMP_loop_doacross)
STARTS(GOMP_loop_ull_doacross)

void GOMP_doacross_post(const uint64_t *iteration) {
    const Member *member = tutor_member();
    const Doacross *loop = member->share->scratch;
    uint64_t number = 0;
    for (uint64_t i = 0; i < loop->levels; i++) number = number * loop->words[i] + iteration[i];
    uint64_t *progress = progress_of(member, iteration[0]);
    *progress = number + 1;
    tutor_signal(progress, UINT32_MAX);
    tutor_point(YIELD_POINT);
}

/* NULL if no member is at work on that iteration now. */
static const Member *runner_of(const Member *member, uint64_t outer) {
    for (const Member *other = member->team->members; other < member->team->members + member->team->size;
         other++)
        if (other->share == member->share && other->begin <= outer && outer < other->end) return other;
    return NULL;
}

void GOMP_doacross_wait(uint64_t outer, ...) {
    const Member *member = tutor_member();
    const Doacross *loop = member->share->scratch;
    uint64_t number = outer;
    va_list inner;
    va_start(inner, outer);
    for (uint64_t i = 1; i < loop->levels; i++) number = number * loop->words[i] + va_arg(inner, uint64_t);
    va_end(inner);
    if (outer >= member->share->count) return;
    for (const uint64_t *progress = progress_of(member, outer); *progress <= number;) {
        const Member *runner = runner_of(member, outer);
        tutor_block(NULL, runner ? SYNC_TEAM_BARRIER : SYNC_BARRIER, progress,
                    runner ? runner->thread->id : 0, PROTOCOL_FOREVER);
    }
    tutor_order_after_all();
}

void GOMP_doacross_ull_post(const uint64_t *iteration) __attribute__((alias("GOMP_doacross_post")));
void GOMP_doacross_ull_wait(uint64_t outer, ...) __attribute__((alias("GOMP_doacross_wait")));
