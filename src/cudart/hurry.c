/* A host wait that gives up after a billion polls can do so beside a busy GPU, but no schedule can afford to
 * show it poll by poll. A lesson's host code reports its comparisons to these hooks. Where pass after pass
 * polls the same places, the loop's counters are moved on in growing leaps, each of which stops short of the
 * first comparison that it would change. The loop then decides for itself what to do. */
#include "cudart/runtime.h"

#include <string.h>

enum {
    FIRST_STREAK = 64, /* like passes before a loop counts as a wait */
    NEXT_STREAK = 4,   /* and when it is entered again */
    MARGIN = 2,        /* passes that are left for the loop to make itself */
    /* A remainder with a longer period is followed to each of its turns, since the wait may count them. */
    SHORT_PERIOD = 4096,
};

/* With no limit in sight. A wait that divides its count by more than this outlasts any GPU. */
#define BLIND_REACH 0x1p36L

/* How many passes may be skipped. */
typedef struct {
    Number passes;
    bool in_sight, is_exact;
} Limit;

static bool is_in_pass(const Comparison *other, uint64_t since) {
    return other->thread == tutor_self->id && other->seen_at > since;
}

/* The hooks do not say whether the sides are signed, so either reading counts. */
static Number exact_passes(const Comparison *other) {
    Number moving = other->sides[other->side], limit = other->sides[!other->side];
    Number step = other->step, passes = (limit - moving) / step;
    if (passes < 0 && other->type <= NUMBER_LONG && (moving < 0 || limit < 0 || step < 0))
        passes += (other->type == NUMBER_INT ? 0x1p32L : 0x1p64L) / magnitude(step);
    return passes;
}

/* What is computed from a counter may move unevenly, so only half of the way is gone at a time. One that
 * rests on its limit may have a step still to make. */
static Number likely_passes(const Comparison *other, Number looks) {
    Number gap = other->sides[0] - other->sides[1], closed = other->first_gap - gap;
    if (closed == 0) return -1;
    if (gap == 0 && other->rests) gap = closed > 0 ? 1 : -1;
    return gap / closed * (other->trail.age - other->first_age) / looks / 2;
}

static Limit limit_of(Comparison *other, const Counters *counters, Number looks) {
    Number moving = other->sides[other->side], ahead = other->sides[!other->side] - moving;
    if (other->period > (other->was_equal ? SHORT_PERIOD : 0))
        return (Limit){(ahead > 0 ? ahead : ahead + other->period) / other->stride, true, true};
    const Counter *counter = other->has_moved ? tutor_counter_behind(counters, moving) : NULL;
    other->step = counter ? counter->step : 0;
    return (Limit){counter ? exact_passes(other) : likely_passes(other, looks), true, counter != NULL};
}

static Limit nearest_limit(const Counters *counters, uint64_t since, Number looks) {
    Hurry *hurry = &tutor_runtime.hurry;
    Limit nearest = {0x1p64L, false, false};
    for (Comparison *other = hurry->comparisons; other < hurry->comparisons + hurry->count; other++) {
        Limit limit = is_in_pass(other, since) ? limit_of(other, counters, looks) : nearest;
        if (limit.passes > 0 && limit.passes < nearest.passes) nearest = limit;
    }
    return nearest;
}

/* False if there is nowhere to leap to. An inner loop goes straight to a limit that it has met before. */
static bool leap(Comparison *comparison, uint64_t since, Number looks) {
    Hurry *hurry = &tutor_runtime.hurry;
    Limit limit = nearest_limit(&comparison->counters, since, looks);
    if (!limit.in_sight && (hurry->on < HURRY_BLINDLY || comparison->reach > BLIND_REACH)) return false;
    Number room = tutor_counters_room(&comparison->counters);
    Number passes = (limit.passes < room ? limit.passes : room) - MARGIN;
    if (passes > comparison->reach && !(limit.is_exact && comparison->has_met_limit)) {
        passes = comparison->reach;
        comparison->reach *= 2;
    } else {
        comparison->has_met_limit |= limit.is_exact && limit.passes <= room;
    }
    tutor_trail()->leap = passes < 1 ? 0 : (int64_t)passes;
    tutor_trail()->age += (Number)tutor_trail()->leap * looks;
    tutor_counters_move(&comparison->counters, tutor_trail()->leap);
    return hurry->has_leapt = true;
}

static void take_snapshot(Snapshot *snapshot, Slot *stack, uint64_t since) {
    const Hurry *hurry = &tutor_runtime.hurry;
    size_t above = (const Slot *)tutor_self->stack_high - stack;
    snapshot->stack = stack;
    snapshot->stack_count = above < COUNT_OF(snapshot->on_stack) ? above : COUNT_OF(snapshot->on_stack);
    snapshot->place_count = 0;
    for (size_t i = 0; i < COUNTER_PLACES; i++) {
        Slot *slot = hurry->written[i].slot;
        bool is_near = stack <= slot && slot < stack + snapshot->stack_count;
        if (hurry->written[i].thread == tutor_self->id && hurry->written[i].at >= since && slot && !is_near)
            snapshot->places[snapshot->place_count++] = slot;
    }
    tutor_snapshot(snapshot);
}

static bool compares_floats(uint64_t since) {
    const Hurry *hurry = &tutor_runtime.hurry;
    for (const Comparison *other = hurry->comparisons; other < hurry->comparisons + hurry->count; other++)
        if (is_in_pass(other, since) && other->type == NUMBER_FLOAT) return true;
    return false;
}

/* `before` is the comparison's trail a pass ago. Returns the next stage. */
static Stage advance(Comparison *comparison, Slot *stack, uint64_t since, const Trail *before) {
    Snapshot *snapshot = &tutor_runtime.hurry.snapshots[comparison - tutor_runtime.hurry.comparisons];
    Counters *counters = &comparison->counters;
    if (comparison->stage == STAGE_FINDING) {
        tutor_counters_find(counters, snapshot, compares_floats(since));
        return STAGE_CHECKING;
    }
    if (comparison->stage == STAGE_WATCHING || stack != snapshot->stack) {
        take_snapshot(snapshot, stack, since);
        comparison->reach = FIRST_STREAK;
        return STAGE_FINDING;
    }
    Strayed strayed = tutor_counters_follow(counters);
    if (strayed && comparison->stage == STAGE_LEAPING) {
        comparison->next_try = 0;
        return STAGE_WATCHING;
    }
    bool computes = strayed == STRAYED_ELSEWHERE && comparison->trail.pauses == before->pauses;
    Number looks = (Number)(comparison->trail.looks - before->looks);
    if (counters->count && !computes && leap(comparison, since, looks)) return STAGE_LEAPING;
    /* A loop that cannot be hurried is tried less and less often. */
    comparison->next_try = 2 * comparison->streak;
    return STAGE_WATCHING;
}

static bool is_like_the_last(Comparison *comparison, const Trail *before) {
    uint64_t pass = comparison->trail.sum - before->sum, *known = comparison->passes;
    bool alike = pass == known[0] || pass == known[1];
    if (pass != known[0]) known[1] = known[0];
    known[0] = pass;
    return alike && comparison->trail.looks != before->looks;
}

static Comparison *comparison_at(const void *site) {
    Hurry *hurry = &tutor_runtime.hurry;
    if (hurry->count == HURRY_COMPARISONS) {
        memset(hurry->index, 0, sizeof hurry->index);
        hurry->count = 0;
    }
    for (uint64_t at = hash_add((uintptr_t)site, tutor_self->id);; at++) {
        uint8_t *number = &hurry->index[at % HURRY_INDEX];
        if (!*number) {
            hurry->comparisons[hurry->count] = (Comparison){.site = site, .thread = tutor_self->id};
            *number = (uint8_t)++hurry->count;
        }
        Comparison *comparison = &hurry->comparisons[*number - 1];
        if (comparison->site == site && comparison->thread == tutor_self->id) return comparison;
    }
}

/* A side that rose evenly and has fallen back is a remainder. A leap may have passed over its turn. */
static void note_period(Comparison *comparison, Number rise) {
    const Trail *now = tutor_trail(), *then = &comparison->trail;
    bool has_leapt = now->age - then->age > (Number)(now->looks - then->looks);
    if (rise > 0 && rise == comparison->rise && !has_leapt) comparison->stride = rise;
    comparison->rise = rise;
    if (rise >= 0 || comparison->stride == 0) return;
    Number period = (Number)(has_leapt ? now->leap + 1 : 1) * comparison->stride - rise;
    if (comparison->period == 0 || period < comparison->period) comparison->period = period;
}

static void note_sides(Comparison *comparison, const Number *sides) {
    Number gap = sides[0] - sides[1], last_gap = comparison->sides[0] - comparison->sides[1];
    /* A gap that widens has been wound back, and is measured from there. */
    if (!comparison->seen_at || magnitude(gap) > magnitude(last_gap)) {
        comparison->first_gap = gap;
        comparison->first_age = tutor_trail()->age;
    }
    note_period(comparison, sides[comparison->side] - comparison->sides[comparison->side]);
    bool left_moved = sides[0] != comparison->sides[0];
    comparison->rests = !comparison->seen_at || (!left_moved && sides[1] == comparison->sides[1]);
    if (!comparison->rests) comparison->side = !left_moved;
    comparison->has_moved |= !comparison->rests;
    comparison->was_equal |= gap == 0;
    memcpy(comparison->sides, sides, sizeof comparison->sides);
}

/* `stack` is the near end of the program's. */
static void visit(Comparison *comparison, Slot *stack) {
    Hurry *hurry = &tutor_runtime.hurry;
    uint64_t since = comparison->seen_at;
    Trail before = comparison->trail;
    comparison->seen_at = ++hurry->comparisons_seen;
    comparison->trail = *tutor_trail();
    if (!is_like_the_last(comparison, &before)) {
        comparison->streak = comparison->next_try = 0;
        comparison->stage = STAGE_WATCHING;
    } else if (++comparison->streak >= (comparison->has_met_limit ? NEXT_STREAK : FIRST_STREAK) &&
               comparison->streak >= comparison->next_try) {
        comparison->stage = advance(comparison, stack, since, &before);
    }
}

static void draw_lot(Comparison *comparison, void **frame) {
    const Number *sides = comparison->sides;
    tutor_lottery_note(&comparison->lottery, sides[0] - sides[1]);
    if (tutor_runtime.hurry.on == HURRY_BY_FORCE)
        tutor_lottery_force(&comparison->lottery, &(Draw){sides[comparison->side], sides[!comparison->side],
                                                          comparison->type, frame});
}

/* `frame` is the hook's. */
__attribute__((noinline)) static void compare(void **frame, Number left, Number right, NumberType type) {
    if (!tutor_scheduled()) return;
    Comparison *comparison = comparison_at(frame[1]);
    comparison->type = type;
    note_sides(comparison, (Number[]){left, right});
    bool has_looked = tutor_trail()->looks != comparison->trail.looks;
    bool arrives = left == right && !comparison->rests;
    visit(comparison, (Slot *)(frame + 2));
    /* A counter that starts again at its limit may carry into another, whose passes are from limit to limit.
     */
    if (arrives) visit(comparison_at((char *)frame[1] + 1), (Slot *)(frame + 2));
    if (has_looked) draw_lot(comparison, frame);
}

/* A wait that draws from a library's generator must not seem to stand still because its variables do. */
static void note_compared(const void *site, double gap) {
    tutor_runtime.compared[hash_mix((uintptr_t)site) % COUNT_OF(tutor_runtime.compared)].real = gap;
}

#define HOOK(name, Type, type)                                                                               \
    void __sanitizer_cov_trace_##name(Type left, Type right) {                                               \
        if (tutor_runtime.unfair) note_compared(__builtin_return_address(0), (double)left - (double)right);  \
        if (tutor_runtime.hurry.on) compare(__builtin_frame_address(0), (Number)left, (Number)right, type);  \
    }
#define HOOKS(size, Type, type) HOOK(cmp##size, Type, type) HOOK(const_cmp##size, Type, type)

HOOKS(1, uint8_t, NUMBER_INT)
HOOKS(2, uint16_t, NUMBER_INT)
HOOKS(4, int32_t, NUMBER_INT)
HOOKS(8, int64_t, NUMBER_LONG)
HOOK(cmpf, float, NUMBER_FLOAT)
HOOK(cmpd, double, NUMBER_DOUBLE)

void __sanitizer_cov_trace_switch(void) {
}

void tutor_hurry_resume(Hurrying on) {
    Hurry *hurry = &tutor_runtime.hurry;
    for (uint32_t i = 0; on != hurry->on && i < hurry->count; i++) hurry->comparisons[i].next_try = 0;
    hurry->on = on;
}

void tutor_hurry_note_access(const Access *access) {
    Hurry *hurry = &tutor_runtime.hurry;
    bool is_mapped = tutor_is_mapped(access->address);
    tutor_trail_add((uintptr_t)access->address, is_mapped && !access->writes ? TRAIL_PAUSE : TRAIL_STEP);
    if (!access->writes || !access->size || is_mapped) return;
    Slot *slot = (Slot *)((uintptr_t)access->address & -sizeof(Slot));
    size_t place = 0;
    for (size_t i = 1; i < COUNTER_PLACES && hurry->written[place].slot != slot; i++)
        if (hurry->written[i].slot == slot || hurry->written[i].at < hurry->written[place].at) place = i;
    hurry->written[place] = (typeof(*hurry->written)){slot, tutor_self->id, hurry->comparisons_seen};
}

void tutor_hurry_note_call(const Request *request) {
    Call call = request->call;
    /* These are made only now and then, and what they stand for is noted where it happens. */
    if ((call == CALL_YIELD && request->sync.kind != YIELD_POLITE) || call == CALL_STREAM_QUERY ||
        call == CALL_EVENT_QUERY)
        return;
    if (call == CALL_COPY)
        tutor_trail_add(hash_add(request->copy.to, request->copy.from), TRAIL_STEP);
    else if (call == CALL_BLOCK && request->sync.kind < SYNC_CONDITION)
        tutor_trail_add(0, TRAIL_LOOK);
    else if (call == CALL_BLOCK || call == CALL_CHECK_COPY || call == CALL_STREAM_SYNC || call == CALL_YIELD)
        tutor_trail_add(0, TRAIL_PAUSE);
    else
        tutor_trail_add(++tutor_runtime.hurry.comparisons_seen, TRAIL_STEP);
}
