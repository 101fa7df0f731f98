/* A host wait that gives up after a billion polls can do so beside a busy GPU, but no schedule can afford to
 * show it poll by poll. A lesson's host code reports its comparisons to these hooks. One side of one may move
 * by equal steps, over passes that poll the same places and change nothing else. Then the variable behind it
 * is moved on, to just before the first comparison that it would change.
 *
 * Host code is not optimised, so that variable is in memory: on the stack, or the last thing written. */
#include "cudart/runtime.h"

#include <float.h>
#include <string.h>

enum {
    FIRST_STREAK = 64, /* equal passes before a loop counts as a wait */
    NEXT_STREAK = 4,   /* and when it is entered again */
    MARGIN = 2,
    NEAR_STACK = 4096,
};

static const size_t SIZES[] = {[NUMBER_INT] = 4, [NUMBER_LONG] = 8, [NUMBER_FLOAT] = 4, [NUMBER_DOUBLE] = 8};

typedef union {
    int32_t as_int;
    int64_t as_long;
    float as_float;
    double as_double;
} Bits;

static Number magnitude(Number number) {
    return number < 0 ? -number : number;
}

static Number load(const Counter *counter) {
    Bits bits = {0};
    memcpy(&bits, counter->address, SIZES[counter->type]);
    switch (counter->type) {
    case NUMBER_INT: return bits.as_int;
    case NUMBER_LONG: return (Number)bits.as_long;
    case NUMBER_FLOAT: return bits.as_float;
    default: return bits.as_double;
    }
}

static void store(const Counter *counter, Number value) {
    Bits bits = {0};
    switch (counter->type) {
    case NUMBER_INT: bits.as_int = (int32_t)(int64_t)value; break;
    case NUMBER_LONG: bits.as_long = (int64_t)value; break;
    case NUMBER_FLOAT: bits.as_float = (float)value; break;
    default: bits.as_double = (double)value;
    }
    memcpy(counter->address, &bits, SIZES[counter->type]);
}

/* Rounding makes a float's steps differ a little. */
static bool is_step(const Comparison *comparison, Number moved) {
    Number slack = comparison->type >= NUMBER_FLOAT ? magnitude(comparison->step) / 1024 : 0;
    return magnitude(moved - comparison->step) <= slack;
}

/* 0 if its sides are not closing. The hooks do not say whether 32 bits are signed, so either reading counts.
 */
static Number passes_left(const Comparison *comparison) {
    Number moving = comparison->sides[comparison->moving], limit = comparison->sides[!comparison->moving];
    Number passes = (limit - moving) / comparison->step;
    if (passes < 0 && comparison->type == NUMBER_INT && (moving < 0) != (limit < 0))
        passes += 0x1p32L / magnitude(comparison->step);
    return passes > 0 && passes < 0x1p63L ? passes : 0;
}

/* The widest reading that fits is the likeliest. The variable may be a step ahead of its comparison. */
static void consider(Comparison *comparison, char *address) {
    NumberType narrow = comparison->type >= NUMBER_FLOAT ? NUMBER_FLOAT : NUMBER_INT;
    for (int type = (int)comparison->type; type >= (int)narrow; type--) {
        Counter counter = {address, type, 0};
        if (!address || (uintptr_t)address % SIZES[type] || comparison->counter_count == HURRY_COUNTERS)
            continue;
        counter.value = load(&counter);
        if (!(magnitude(counter.value - comparison->sides[comparison->moving]) <=
              1.5 * magnitude(comparison->step)))
            continue;
        comparison->counters[comparison->counter_count++] = counter;
        return;
    }
}

/* Of all but the stacks and the counters. Nothing else shows what a memcpy has done. */
static uint64_t hash_of_the_rest(const Comparison *comparison) {
    Bits kept[HURRY_COUNTERS];
    uint64_t work = 0;
    for (uint32_t i = 0; i < comparison->counter_count; i++) {
        memcpy(&kept[i], comparison->counters[i].address, SIZES[comparison->counters[i].type]);
        store(&comparison->counters[i], 0);
    }
    uint64_t hash = tutor_hash_process(false, &work);
    tutor_runtime.fuel -= (int64_t)work;
    for (uint32_t i = comparison->counter_count; i-- > 0;)
        memcpy(comparison->counters[i].address, &kept[i], SIZES[comparison->counters[i].type]);
    return hash;
}

static void find_counters(Comparison *comparison, char *frame) {
    comparison->counter_count = 0;
    char *written = tutor_runtime.hurry.written;
    if (written < frame || written >= frame + NEAR_STACK) consider(comparison, written);
    for (char *at = frame; at < frame + NEAR_STACK && at + sizeof(Bits) <= tutor_self->stack_high;
         at += sizeof(int32_t))
        consider(comparison, at);
    if (comparison->counter_count) comparison->rest = hash_of_the_rest(comparison);
}

/* A float stops counting once its step is lost in rounding. */
static bool can_reach(const Counter *counter, Number value, Number step) {
    if (counter->type < NUMBER_FLOAT) return magnitude(value) < 0x1p63L;
    return magnitude(value / step) * (counter->type == NUMBER_FLOAT ? FLT_EPSILON : DBL_EPSILON) < 1;
}

/* `since` is when the pass began. */
static void leap(Comparison *comparison, uint64_t since) {
    Hurry *hurry = &tutor_runtime.hurry;
    Number passes = passes_left(comparison);
    for (const Comparison *other = hurry->comparisons; other < hurry->comparisons + HURRY_COMPARISONS;
         other++) {
        Number left = other->thread == tutor_self->id && other->seen_at > since && other->streak
                          ? passes_left(other)
                          : 0;
        if (left > 0 && left < passes) passes = left;
    }
    if (passes <= MARGIN || !comparison->counter_count || hash_of_the_rest(comparison) != comparison->rest)
        return;
    for (const Counter *counter = comparison->counters;
         counter < comparison->counters + comparison->counter_count; counter++) {
        Number value = load(counter), then = value + (Number)(int64_t)(passes - MARGIN) * comparison->step;
        if (!is_step(comparison, value - counter->value) || !can_reach(counter, then, comparison->step))
            continue;
        store(counter, then);
        comparison->has_leapt = true;
    }
}

/* Returns whether this pass was like the last. */
static bool note_pass(Comparison *comparison, Number left, Number right) {
    const Trail *trail = tutor_trail();
    uint32_t moving = left == comparison->sides[0];
    Number moved = (moving ? right : left) - comparison->sides[moving];
    bool alike = moved != 0 && (moving || right == comparison->sides[1]) && moving == comparison->moving &&
                 is_step(comparison, moved) && trail->looks != comparison->trail.looks &&
                 trail->sum - comparison->trail.sum == comparison->pass;
    comparison->pass = trail->sum - comparison->trail.sum;
    comparison->trail = *trail;
    comparison->sides[0] = left;
    comparison->sides[1] = right;
    comparison->moving = moving;
    comparison->step = moved;
    return alike;
}

/* `frame` is the hook's: all above it is the program's. */
__attribute__((noinline)) static void compare(void **frame, Number left, Number right, NumberType type) {
    Hurry *hurry = &tutor_runtime.hurry;
    if (!tutor_scheduled()) return;
    const void *site = frame[1];
    uint32_t thread = tutor_self->id;
    Comparison *comparison =
        &hurry->comparisons[hash_mix((uintptr_t)site + ((uint64_t)thread << 32)) % HURRY_COMPARISONS];
    if (comparison->site != site || comparison->thread != thread)
        *comparison = (Comparison){.site = site, .thread = thread, .type = type};
    uint64_t since = comparison->seen_at;
    comparison->seen_at = ++hurry->comparisons_seen;
    comparison->streak = note_pass(comparison, left, right) ? comparison->streak + 1 : 0;
    /* A loop that cannot be hurried is tried less and less often. */
    uint32_t streak = comparison->streak, least = comparison->has_leapt ? NEXT_STREAK : FIRST_STREAK;
    if (streak < least || passes_left(comparison) <= MARGIN) return;
    if (!(streak & (streak - 1)))
        find_counters(comparison, (char *)(frame + 2));
    else if (!((streak - 1) & (streak - 2)))
        leap(comparison, since);
}

#define HOOK(name, Type, type)                                                                               \
    void __sanitizer_cov_trace_##name(Type left, Type right) {                                               \
        if (tutor_runtime.hurry.on) compare(__builtin_frame_address(0), (Number)left, (Number)right, type);  \
    }

HOOK(cmp4, int32_t, NUMBER_INT)
HOOK(const_cmp4, int32_t, NUMBER_INT)
HOOK(cmp8, int64_t, NUMBER_LONG)
HOOK(const_cmp8, int64_t, NUMBER_LONG)
HOOK(cmpf, float, NUMBER_FLOAT)
HOOK(cmpd, double, NUMBER_DOUBLE)

/* Narrower counters run out by themselves. */
#define IGNORED(name)                                                                                        \
    void __sanitizer_cov_trace_##name(void) {                                                                \
    }

IGNORED(cmp1)
IGNORED(const_cmp1)
IGNORED(cmp2)
IGNORED(const_cmp2)
IGNORED(switch)

void tutor_hurry_note_call(const Request *request) {
    Call call = request->call;
    bool only_looks = call == CALL_BLOCK || call == CALL_CHECK_COPY || call == CALL_STREAM_SYNC;
    /* These are made only now and then, and what they stand for is noted where it happens. */
    if ((call == CALL_YIELD && request->sync.kind != YIELD_POLITE) || call == CALL_STREAM_QUERY ||
        call == CALL_EVENT_QUERY)
        return;
    if (call == CALL_COPY)
        tutor_trail_add(hash_add(request->copy.to, request->copy.from), false);
    else if (only_looks || call == CALL_YIELD)
        tutor_trail_add(0, true);
    else
        tutor_trail_add(++tutor_runtime.hurry.comparisons_seen, false);
}
