/* A wait that counts its tries is never parked, so no proof says what it relies on. But in a lesson, one that
 * could give up has been hurried to do so. If all that run have then long polled words that keep their
 * values, they need something that has not started. The device owns the record. */
#pragma once

#include "sim/state.h"

/* Call the first only if the device `watches_stalls`, and the second only once it has a record. */
void stall_note_read(const Step *step, unsigned lane, const Touch *touch);
void stall_note_change(const Step *step, unsigned lane, uint64_t address, uint64_t before);
/* For when a block is about to be started. If the device has stalled, returns true, and reports that block
 * when it changes one of the words. */
bool stall_needs_a_block(Device *device);
void stall_free(Device *device);
