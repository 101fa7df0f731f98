/* An atomic whose result nobody uses is not waited for, so it may arrive after its thread's later writes, and
 * after other blocks' atomics on the same word. A stale schedule makes it in memory at once, but keeps it out
 * of what other blocks see, until its block fences or touches the word in another way, a launch ends, or the
 * device needs it to go on. */
#pragma once

#include "sim/stale.h"

/* Both are for strong accesses to global memory. The first says whether this one has overtaken any. */
bool late_read(const Step *step, unsigned lane, uint64_t address, Seen *seen);
void late_note_write(const Step *step, unsigned lane, uint64_t address, uint64_t before);

/* Lets those of a block arrive, or with NULL, all. Returns whether any had been missed. */
bool late_arrive(Device *device, const Block *block);
