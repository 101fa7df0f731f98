/* A warp's groups of lanes: how they part and meet again under each device model, which of them runs next,
 * and the storage that their calls need. */
#pragma once

#include "sim/state.h"

/* Both keep the storage of a warp that was used before. */
void warp_start(Device *device, Warp *warp, Block *block, uint32_t index);
void warp_finish(Warp *warp);
void warp_free(Device *device, Warp *warp);
/* Makes room for a call. False past the limit on all warps' storage. */
bool warp_reserve(Device *device, Warp *warp, const Context *context);

/* Moves `lanes` into a new group at the same place, unless they are the whole group. Removing or merging
 * groups moves the later ones, so hold no pointers across those. */
Group *warp_split(Warp *warp, Group *group, LaneMask lanes);
/* Parts the lanes at a branch or call that they would meet again after, at `pc` of `context`. Under lockstep
 * the last group runs first, so `first` is put last. Returns the group of `lanes`. */
Group *warp_diverge(Device *device, Warp *warp, Group *group, LaneMask lanes, const Context *context,
                    uint32_t pc);
void warp_exit(const Step *step);

/* Merges groups that have met, and puts the warp on the right lists of the scheduler. */
void warp_settle(Device *device, Warp *warp);
bool group_can_run(const Device *device, const Warp *warp, const Group *group);
/* The group that runs next, or NULL. */
Group *warp_choose(const Device *device, Warp *warp);
LaneMask warp_lanes_in(const Warp *warp, LaneState state);
/* Makes one group of those that run at one place. */
void warp_merge_running(Warp *warp);
