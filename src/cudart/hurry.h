/* What hurry.c remembers of the program's comparisons. It is part of the runtime's one global. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HURRY_COMPARISONS = 509, HURRY_COUNTERS = 6, HURRY_THREADS = 64 };

/* It holds every integer of 64 bits, and every double. */
typedef long double Number;
typedef enum { NUMBER_INT, NUMBER_LONG, NUMBER_FLOAT, NUMBER_DOUBLE } NumberType;

/* What a thread has done. Two passes of a loop that touch the same places add the same to `sum`. */
typedef struct {
    uint64_t sum;
    uint64_t looks; /* polls, queries and sleeps */
} Trail;

typedef struct {
    char *address;
    NumberType type;
    Number value; /* a pass ago */
} Counter;

typedef struct {
    const void *site;
    uint32_t thread, moving, streak, counter_count;
    NumberType type;
    bool has_leapt;
    uint64_t seen_at, pass, rest;
    Trail trail;
    Number sides[2], step;
    Counter counters[HURRY_COUNTERS];
} Comparison;

typedef struct {
    bool on;
    char *written; /* last, outside the stack */
    uint64_t comparisons_seen;
    Trail trails[HURRY_THREADS];
    Comparison comparisons[HURRY_COMPARISONS];
} Hurry;
