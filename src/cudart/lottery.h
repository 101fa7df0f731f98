/* A comparison in a host wait that may be how it gives up: of random numbers, or of a count that outlasts all
 * hurry. */
#pragma once

#include "cudart/counters.h"

/* A gap is the left side less the right. */
typedef struct {
    uint64_t draws, rises, falls;
    Number gap, least, most;
    bool is_doubtful;
} Lottery;

/* One visit to the comparison. `frame` is that of the hook. */
typedef struct {
    Number moving, limit;
    NumberType type;
    void **frame;
} Draw;

void tutor_lottery_note(Lottery *lottery, Number gap);
/* Makes the moving side meet its limit or just miss it, if the draws so far leave open that it ever would.
 * Nothing of the caller's that equals that side may be used afterwards. */
void tutor_lottery_force(Lottery *lottery, const Draw *draw);
