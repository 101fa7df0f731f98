/* Where the two sides of a branch meet again under the lockstep model. A warp owns its joins. */
#pragma once

#include "sim/state.h"

Join *join_open(Warp *warp, const Group *group, const Context *context, uint32_t pc);
/* Stops lanes that have come to their join, and lets those of one join go on. False if none could. */
bool joins_advance(Device *device, Warp *warp);
/* The lanes that a barrier or a warp operation waits for: all that are alive, but for those that are parked
 * beyond a polling loop which holds the barrier. Before Volta no barrier brought such lanes in, or let them
 * go on, so the loop spins on without them. */
LaneMask lanes_awaited(const Device *device, const Warp *warp);
