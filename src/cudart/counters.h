/* The variables that a host loop moves by an equal step on every pass, and moving them on by many passes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COUNTERS = 12, COUNTER_PLACES = 16, COUNTER_STACK = 16 << 10 };

/* It holds every integer of 64 bits, and every double. */
typedef long double Number;

/* NUMBER_LOW is 32 bits that may be the low half of 64: only the program's own carry can show which. */
typedef enum { NUMBER_LOW, NUMBER_INT, NUMBER_LONG, NUMBER_FLOAT, NUMBER_DOUBLE } NumberType;

/* Eight aligned bytes. */
typedef union {
    uint64_t whole;
    uint32_t halves[2];
    float floats[2];
    double real;
} Slot;

typedef struct {
    Slot *slot;
    uint32_t half;
    NumberType type;
    bool on_stack;
    Slot last; /* a pass ago */
    Number step;
} Counter;

typedef struct {
    uint32_t count;
    Counter all[COUNTERS];
} Counters;

/* Where a loop's variables may be, with what they held: the near end of its stack, and places that it wrote.
 */
typedef struct {
    Slot *stack, *places[COUNTER_PLACES];
    size_t stack_count, place_count;
    Slot at_places[COUNTER_PLACES], on_stack[COUNTER_STACK / sizeof(Slot)];
} Snapshot;

static inline Number magnitude(Number number) {
    return number < 0 ? -number : number;
}

/* The caller has filled in the addresses and their counts. */
void tutor_snapshot(Snapshot *snapshot);
/* A pass later: takes all that has changed for counters. */
void tutor_counters_find(Counters *counters, const Snapshot *snapshot, bool with_floats);

/* After each further pass: drops those that did not make their step, and says where they were. */
typedef enum { STRAYED_NOWHERE, STRAYED_ON_STACK, STRAYED_ELSEWHERE } Strayed;
Strayed tutor_counters_follow(Counters *counters);

/* The one that `side` of a comparison shows, or NULL. */
const Counter *tutor_counter_behind(const Counters *counters, Number side);
/* By how many passes they can all be moved. */
Number tutor_counters_room(const Counters *counters);
void tutor_counters_move(Counters *counters, int64_t passes);
