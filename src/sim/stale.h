/* Atomic and volatile accesses never race, but another thread may still see them out of order. Under a stale
 * schedule, the first such read of a write that nothing orders before it gets the value from before the
 * write. That is always an execution which PTX allows. Other schedules only note that there was a chance of
 * it. */
#pragma once

#include "sim/access.h"

static inline bool stale_is_on(const Device *device) {
    return device->config.schedule->stale;
}

/* A run that looks for the harmful read lets only one place get stale values. */
static inline bool stale_is_allowed(const Step *step) {
    uint64_t only = step->device->config.only_stale;
    return !only || only == site_identity(&step->device->contexts, step->site);
}

typedef struct {
    uint64_t value;
    uint64_t leaves; /* in memory, where a write that it has overtaken has the last word */
} Seen;

/* Both are for strong accesses, and are called before the access is recorded. An atomic calls the two in
 * turn. The first returns what the lane gets in place of `value`. */
Seen stale_read(const Step *step, unsigned lane, const Window *window, uint64_t address, uint64_t value);
void stale_note_write(const Step *step, unsigned lane, const Window *window, uint64_t address,
                      uint64_t before);
