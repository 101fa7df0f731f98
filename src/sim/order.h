/* Happens-before, as PTX's memory model defines it: what barriers, fences, releases and acquires teach each
 * thread, and whether an earlier access is ordered before one that it makes now. */
#pragma once

#include "sim/state.h"

typedef enum { UNORDERED, ORDERED_IF_ACQUIRED, ORDERED } Ordering;

Ordering order_of(const Step *step, unsigned lane, const Stamp *earlier);
bool order_covers(const Knowledge *knowledge, const Stamp *stamp);

void order_fence(const Step *step);
/* The two halves of a strong access by one lane. `word` is NULL where nothing was ever released. */
void order_observe(const Step *step, unsigned lane, const Word *word, bool mapped);
/* For each strong access to global memory. */
void order_hear_launches(const Step *step, Region *region);
bool order_releases(const Step *step, unsigned lane);
void order_publish(const Step *step, unsigned lane, Word *word, bool mapped);
/* Adds to `into` all that `lanes` have done and know. */
void order_share(Warp *warp, LaneMask lanes, Knowledge **into);

/* The host's time up to which a lane has acquired its accesses, or has only seen a signal that released them.
 */
typedef enum { HOST_SEEN, HOST_ACQUIRED } HostTime;
uint32_t order_host_time(const Step *step, unsigned lane, HostTime which);
void order_learn_host_time(const Step *step, unsigned lane, HostTime which, uint32_t time);

void order_sync_warp(Device *device, Warp *warp, LaneMask lanes);
void order_sync_block(Block *block);
/* A barrier of only some warps. */
void order_arrive(Warp *warp, Sight *barrier);
void order_depart(Device *device, Warp *warp, const Sight *barrier);
/* A new launch follows the launches that streams and the host order before it. */
void order_launch(Device *device, Launch *launch);

void sight_clear(Sight *sight);
void order_forget_warp(Warp *warp);
