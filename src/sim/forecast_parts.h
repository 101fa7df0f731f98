/* What is measured of a loop: forecast_pass.c records it, forecast_offer.c weighs it, and forecast.c leaps.
 */
#pragma once

#include "sim/forecast.h"

/* A wait with more counters than this is not a plain one, but nvcc may unroll a plain one dozens of times,
 * and its comparisons with it. */
enum { COUNTER_LIMIT = 16, CELL_LIMIT = 4 * WARP_SIZE, COMPARISON_LIMIT = 1024 };

typedef struct {
    PtxRow gaps;   /* between its two sides */
    uint64_t mask; /* of the bits that count */
    LaneMask lanes;
    bool decides;
} Comparison;

typedef struct {
    PtxRow trails;  /* for each lane, a hash of the places that it went to */
    PtxRow polled;  /* the last of those, if it was polled */
    PtxRow bent;    /* and of what it has taken remainders of, or the like */
    PtxRow warped;  /* likewise, but for remainders whose next turn is among the comparisons */
    uint64_t sites; /* a hash of the comparisons' */
    GArray *comparisons;
    LaneMask lost; /* failed to swap */
    bool turned;   /* a remainder of its first lane's was 0 */
} Pass;

/* A place that the loop writes, or reads strongly. */
typedef struct {
    uint64_t address;
    uint8_t *bytes;     /* NULL in local memory, which may move */
    uint64_t values[3]; /* at the start of each pass, and at the end of the second */
    Site poll;          /* that decides on it, or 0 */
    LaneMask lanes, changers;
    uint8_t size;
    bool moves, moved; /* in this pass, and in the last */
    bool is_disturbed; /* another warp has changed it */
} Cell;

/* What a warp may skip. */
typedef struct {
    uint64_t passes; /* until a comparison changes, or UINT64_MAX if none is seen to close */
    bool counts;     /* something that decides is moving */
    Actor poller;
} Offer;

/* Warps that meet at a barrier must all skip the same passes. Each makes its offer, and by the end of the
 * next pass all have. */
typedef enum { FIRST_PASS, SECOND_PASS, OFFERED, AGREED } ForecastStage;

typedef struct Forecast {
    const PtxLoop *loop;
    const Context *context;
    LaneMask lanes;
    ForecastStage stage;
    uint32_t began_at; /* the number of its first pass */
    uint32_t measurements_left;
    uint64_t reach; /* of a leap with no limit in sight */
    uint64_t releases;
    uint32_t swaps; /* in the first pass */
    bool sleeps, reads_clock, has_barrier, exchanges;
    GHashTable *actions; /* those of its instructions that it has run; see forecast_is_action */
    Pass passes[2];
    PtxRow counters[3][COUNTER_LIMIT]; /* the carried registers, at the same times as a cell's values */
    GArray *cells;
    Offer offer;
    uint32_t totals; /* a bit for a carried register that is moved though it rises unevenly */
    /* A wait may count epochs of many tries. A forecast by epochs takes for its passes only those in which a
     * value changes that had stood still. */
    bool by_epochs, in_step;
    /* Where none does, they are those in which a remainder turns round, once it has done so a few times. */
    uint32_t idle_turns;
    uint32_t moved; /* a bit for each carried register of its first lane, in the last pass */
    uint64_t last[COUNTER_LIMIT];
    struct Forecast *next;
} Forecast;

void forecast_drop(Warp *warp, Forecast *forecast);
/* How far a carried register, or a cell, moves on each pass; 0 unless it made two equal steps. */
uint64_t forecast_counter_step(const Forecast *forecast, uint32_t index, unsigned lane);
uint64_t forecast_cell_step(const Forecast *forecast, const Cell *cell);
/* Fills in `offer`. False if no pass can be skipped. */
bool forecast_make_offer(const Device *device, const Warp *warp, Forecast *forecast);
/* Does it touch memory that outlasts a pass, meet other threads, or call code that might? */
bool forecast_is_action(const PtxModule *module, const PtxFunction *function, const PtxInstr *instr);
