/* The last resort for a wait that can be neither proved a spin nor hurried to a limit, such as one that gives
 * up at random. Its warp runs alone. If it is still waiting, and one of its comparisons has met ever new
 * values with one result, that result is turned round, to see what the loop would do. The program may never
 * really do that, so such a run can raise a doubt but never prove a fault. A device keeps one vigil at a
 * time. */
#pragma once

#include "sim/state.h"

void vigil_loop_head(Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                     const LoopMark *mark);
/* Before each instruction of any warp, after each that only computes, and at each access to memory. */
void vigil_note(const Step *step);
void vigil_note_result(const Step *step);
void vigil_note_touch(const Step *step, const Touch *touch, bool writes);
void vigil_note_leap(const Device *device, const Warp *warp);
/* Whether the warp that has just had a turn should have the next one too. Ends a vigil whose lane has
 * parked or exited. */
bool vigil_holds(Device *device, const Warp *warp);
void vigil_end(Device *device);
