/* An atomic add whose result nobody uses is not waited for, so it may arrive after its thread's later writes,
 * and after other blocks' adds to the same word. A stale schedule makes such adds in memory at once, but
 * takes them out of what other blocks read, until their block fences, touches the word in another way or
 * finishes, or the device needs them to go on. */
#pragma once

#include "sim/access.h"

/* Both are for strong accesses to global memory. The first says whether `value` has been changed. */
bool late_read(const Step *step, unsigned lane, uint64_t address, uint64_t *value);
void late_note_write(const Step *step, unsigned lane, uint64_t address, uint64_t before, uint64_t after);

/* Lets the adds of a block arrive, or with NULL, all. Returns whether any had been missed. */
bool late_arrive(Device *device, const Block *block);
