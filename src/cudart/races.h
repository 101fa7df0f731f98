/* What races.c and order.c remember. It is part of the runtime's one global. */
#pragma once

#include "host/protocol.h"

#include <stdbool.h>

/* A program with more threads is not watched. Two places that share a cell push each other out, and two locks
 * that share a clock order more than they should: either only hides a race. */
enum { RACE_THREADS = 32, RACE_CELLS = 1 << 14, RACE_LOCKS = 128, RACE_GUARDS = 256, RACES_TOLD = 4 };

/* The copies of pinned memory count as one more thread, which is known by hearing from the device. */
enum { RACE_COPIES = RACE_THREADS };

/* For each thread, the time before which all its accesses are known. */
typedef struct {
    uint32_t of[RACE_COPIES + 1];
} Known;

/* The times of a thread's own accesses that it does not follow; see tutor_order_host_function. */
typedef struct {
    uint32_t first, end;
} Spell;

typedef struct {
    uint16_t thread;
    bool is_atomic;
    uint32_t time; /* 0 for none */
    union {
        uint32_t frames[PROTOCOL_RACE_FRAMES];
        uint32_t copy; /* the tutor's number for it */
    };
} Stamp;

typedef struct {
    uintptr_t address;
    Stamp write, read;
    Stamp rival; /* a read by another thread than the last */
    enum { SIGNALS_NONE, SIGNALS_RELAXED, SIGNALS_RELEASE } signals; /* the strongest atomic write */
} Cell;

typedef struct {
    bool on;
    uint32_t ticks, told_count;
    uint32_t told_copies[2][RACES_TOLD]; /* the latest, by whether the thread may have heard of them */
    uint32_t function_since;             /* when the latest host function started */
    uint32_t told[RACES_TOLD];           /* the later access of each */
    Known threads[RACE_THREADS], locks[RACE_LOCKS];
    Spell unordered[RACE_THREADS];
    const void *guards[RACE_GUARDS]; /* of static variables that have been made */
    Cell cells[RACE_CELLS];
} Races;
