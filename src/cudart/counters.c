/* Host code is not optimised, so its variables are in memory, but nothing says of which type they are. */
#include "cudart/counters.h"

#include <float.h>
#include <string.h>

static Number value_of(const Counter *counter, Slot slot) {
    switch (counter->type) {
    case NUMBER_LONG: return (Number)(int64_t)slot.whole;
    case NUMBER_FLOAT: return slot.floats[counter->half];
    case NUMBER_DOUBLE: return slot.real;
    default: return slot.halves[counter->half];
    }
}

static Number moved(const Counter *counter) {
    Number difference = value_of(counter, *counter->slot) - value_of(counter, counter->last);
    return counter->type <= NUMBER_INT ? (int32_t)(int64_t)difference : difference;
}

void tutor_snapshot(Snapshot *snapshot) {
    memcpy(snapshot->on_stack, snapshot->stack, snapshot->stack_count * sizeof(Slot));
    for (size_t i = 0; i < snapshot->place_count; i++) snapshot->at_places[i] = *snapshot->places[i];
}

/* Read as a real, a small integer is far smaller than this, and a step of one is far finer. */
static bool looks_real(Number before, Number after) {
    return magnitude(after) > 1e-12L && magnitude(after) < 1e18L &&
           magnitude((after - before) / after) > 1e-11L && magnitude(before) < 1e18L;
}

static void add(Counters *counters, Counter counter) {
    counter.step = moved(&counter);
    counter.last = *counter.slot;
    if (counter.step != 0 && counters->count < COUNTERS) counters->all[counters->count++] = counter;
}

static void consider(Counters *counters, Counter counter, bool with_floats) {
    Slot before = counter.last, after = *counter.slot;
    if (before.whole == after.whole) return;
    /* A float in the high half also reads as a double, and so does a double of few digits as a float. */
    if (looks_real(before.real, after.real) && !(with_floats && before.halves[0] == after.halves[0])) {
        counter.type = NUMBER_DOUBLE;
        add(counters, counter);
        return;
    }
    for (; counter.half < 2; counter.half++) {
        bool is_float = with_floats && looks_real(before.floats[counter.half], after.floats[counter.half]);
        counter.type = is_float                              ? NUMBER_FLOAT
                       : before.halves[1] == after.halves[1] ? NUMBER_LOW
                                                             : NUMBER_INT;
        add(counters, counter);
    }
}

void tutor_counters_find(Counters *counters, const Snapshot *snapshot, bool with_floats) {
    counters->count = 0;
    for (size_t i = 0; i < snapshot->place_count; i++)
        consider(counters, (Counter){snapshot->places[i], .last = snapshot->at_places[i]}, with_floats);
    for (size_t i = 0; i < snapshot->stack_count; i++)
        consider(counters, (Counter){&snapshot->stack[i], .on_stack = true, .last = snapshot->on_stack[i]},
                 with_floats);
}

/* Rounding makes a real's steps differ a little. */
static bool makes_its_step(Counter *counter) {
    Number slack = counter->type >= NUMBER_FLOAT ? magnitude(counter->step) / 1024 : 0;
    if (!(magnitude(moved(counter) - counter->step) <= slack)) return false;
    Slot now = *counter->slot;
    bool has_wrapped = (now.halves[0] < counter->last.halves[0]) == (counter->step > 0);
    if (counter->type == NUMBER_LOW && has_wrapped)
        counter->type = now.halves[1] == counter->last.halves[1] ? NUMBER_INT : NUMBER_LONG;
    counter->last = now;
    return true;
}

Strayed tutor_counters_follow(Counters *counters) {
    Strayed strayed = STRAYED_NOWHERE;
    for (uint32_t i = counters->count; i-- > 0;) {
        Counter *counter = &counters->all[i];
        if (makes_its_step(counter)) continue;
        if (strayed != STRAYED_ELSEWHERE) strayed = counter->on_stack ? STRAYED_ON_STACK : STRAYED_ELSEWHERE;
        *counter = counters->all[--counters->count];
    }
    return strayed;
}

/* The variable may be a step ahead of its comparison. */
const Counter *tutor_counter_behind(const Counters *counters, Number side) {
    if (!(magnitude(side) <= 0x1p63L)) return NULL;
    for (const Counter *counter = counters->all; counter < counters->all + counters->count; counter++) {
        Number apart = side - value_of(counter, counter->last);
        if (counter->type <= NUMBER_INT) apart = (int32_t)(uint32_t)(__int128)apart;
        if (magnitude(apart) <= 1.5L * magnitude(counter->step)) return counter;
    }
    return NULL;
}

/* A real stops counting once its step is lost in rounding. */
static Number room_of(const Counter *counter) {
    Number value = value_of(counter, counter->last), step = magnitude(counter->step);
    Number ahead = counter->step > 0 ? value : -value;
    switch (counter->type) {
    case NUMBER_LOW: return ((counter->step > 0 ? 0x1p32L : 0) - ahead) / step;
    case NUMBER_INT: return 0x1p62L / step;
    case NUMBER_LONG: return (0x1p63L - ahead) / step;
    default: return 2 / (counter->type == NUMBER_FLOAT ? FLT_EPSILON : DBL_EPSILON) - ahead / step;
    }
}

Number tutor_counters_room(const Counters *counters) {
    Number room = 0x1p62L;
    for (uint32_t i = 0; i < counters->count; i++)
        if (room_of(&counters->all[i]) < room) room = room_of(&counters->all[i]);
    return room;
}

void tutor_counters_move(Counters *counters, int64_t passes) {
    for (Counter *counter = counters->all; counter < counters->all + counters->count; counter++) {
        Number value = value_of(counter, *counter->slot) + (Number)passes * counter->step;
        switch (counter->type) {
        case NUMBER_LONG: counter->slot->whole = (uint64_t)(int64_t)value; break;
        case NUMBER_FLOAT: counter->slot->floats[counter->half] = (float)value; break;
        case NUMBER_DOUBLE: counter->slot->real = (double)value; break;
        default: counter->slot->halves[counter->half] = (uint32_t)(int64_t)value;
        }
    }
    for (uint32_t i = 0; i < counters->count; i++) counters->all[i].last = *counters->all[i].slot;
}
