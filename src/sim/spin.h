/* Proves that lanes spin: one pass of a loop left all that decides it as it was, and the memory that it
 * read still holds what it read. Such lanes are parked, and cost nothing until that memory changes. */
#pragma once

#include "sim/state.h"

/* Runs the PTX_LOOP at the group's pc, which may park some or all of its lanes. */
void spin_loop_head(Device *device, Warp *warp, Group *group, bool again);
void spin_note_jump(Device *device, Warp *warp, const Group *group);
void spin_note_return(const Step *step);

/* Writes are noted before they are made. */
void spin_note_read(const Step *step, unsigned lane, Touch touch);
void spin_note_write(const Step *step, unsigned lane, Touch touch);
void spin_note_local(const Step *step, unsigned lane, uint32_t offset, const uint8_t *bytes, uint32_t size);
uint64_t spin_read_clock(const Step *step);
/* These lanes have exchanged values, so they repeat only if all of them do. */
void spin_couple(Warp *warp, LaneMask lanes);

static inline void spin_abandon(Warp *warp, LaneMask lanes) {
    warp->probing &= ~lanes;
}

/* The same, if it is this loop that they are being watched in. */
void spin_abandon_loop(Warp *warp, LaneMask lanes, const PtxLoop *loop);

static inline bool touch_outdated(const Touch *poll) {
    return (bytes_load(poll->bytes, poll->size) ^ poll->value) & poll->matters;
}

bool spin_outdated(const Device *device, const Spin *spin);
void spin_wake(Device *device, Warp *warp, Group *group);

Spin *spin_new(void);
void spin_free(Spin *spin);
void probe_free(struct Probe *probe);
/* Adds to a list of Touch, merging with the last one if only the lanes differ. */
void touches_add(GArray *touches, Touch touch);
/* What replacing these bytes does to a hash of memory. */
uint64_t hash_of_change(uint64_t where, const uint8_t *before, const uint8_t *after, uint32_t size);
