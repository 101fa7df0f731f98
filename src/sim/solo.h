/* Finds the launches that leave their work to one of a kind. A lesson asks, since a fix can shrink one of its
 * kernels and leave another spread out. A launch owns its tallies. */
#pragma once

#include "sim/access.h"

/* The step's lanes have each touched `size` bytes of shared or global memory. */
void solo_note_access(const Step *step, const Window *window, const uint64_t *addresses, unsigned size);
/* Adds the finished launch's share to its own `read_solo`, and to each allocation's. */
void solo_settle(const Device *device, Launch *launch);
void solo_free(struct Solos *solos);
