/* Finds the launches that leave all the reading of an allocation to one of a kind. A lesson asks, since a fix
 * can shrink one of its kernels and leave another spread out. */
#pragma once

#include "sim/state.h"

/* The step's lanes have each read `size` bytes of `region`, which is global memory. */
void solo_note_read(const Step *step, Region *region, const uint64_t *addresses, unsigned size);
/* Adds the finished launch's share to its own `read_solo`, and to each allocation's. */
void solo_settle(const Device *device, Launch *launch);
