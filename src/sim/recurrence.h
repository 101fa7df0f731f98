/* Proves the hangs that parking cannot: loops with barriers in them, and threads that keep undoing each
 * other. When nobody has finished for a long time, all warps take turns, and the whole state is watched for
 * a repeat. A state that comes back after everyone who could move has moved can come back for ever. */
#pragma once

#include "sim/state.h"

/* Runs a round if a search is under way or due. Returns false if the strategy should run instead. */
bool recurrence_advance(Device *device);
/* Has a repeat been proved, with nothing changed from outside since? Each warp's `cycle` then says what it
 * does. */
bool recurrence_holds(Device *device);
void recurrence_end(Device *device);

void recurrence_note_read(const Step *step, Touch touch, bool decides);
void recurrence_note_write(const Step *step, Touch touch);
void recurrence_note_sleep(const Step *step);

/* All that decides what the warp will do, apart from memory. */
uint64_t fingerprint_warp(const Device *device, const Warp *warp);
uint64_t fingerprint_device(const Device *device);
/* Only where each thread stands, and the barriers. */
uint64_t fingerprint_places(const Device *device);
