/* Asynchronous copies into shared memory. The bytes move at once, but count as undefined until the thread
 * that started the copy has waited for it. A warp owns the record of its copies. */
#pragma once

#include "sim/access.h"

void copies_start(const Step *step, unsigned lane, Region *region, uint64_t offset, uint64_t address);
/* Runs a PTX_COPY_GROUP. */
void copies_run(const Step *step);
/* A wait on that mbarrier of this block has ended. */
void copies_awaited(Block *block, uint64_t mbarrier);
