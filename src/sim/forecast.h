/* A wait that gives up after a million polls can do so on a GPU, but no schedule can afford to show it pass
 * by pass. So two passes are measured. If they go to the same places, find what they poll unchanged, and move
 * only counters, by equal steps, the counters are moved on to just before the first comparison that they
 * would change. The loop then decides for itself what to do. A warp owns its forecasts. */
#pragma once

#include "sim/state.h"

void forecast_loop_head(Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                        const LoopMark *mark);
/* Before each instruction, and at each of its reads and writes of memory. */
void forecast_note(const Step *step);
void forecast_note_touch(const Step *step, unsigned lane, const Touch *touch, bool writes);
void forecast_clear(Warp *warp);
