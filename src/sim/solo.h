/* Finds the launches in which one block, or one thread, does all the reading of a named allocation. A lesson
 * asks, since a fix can shrink one of its kernels and leave another spread out. */
#pragma once

#include "sim/state.h"

/* The step's lanes have each read `size` bytes of `region`, which is global memory. */
void solo_note_read(const Step *step, Region *region, const uint64_t *addresses, unsigned size);
/* Adds the finished launch's share to each allocation's `solo`. */
void solo_settle(const Device *device, Launch *launch);
