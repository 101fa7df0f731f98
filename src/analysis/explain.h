/* Turns what a device recorded into findings. Each function adds to a list from findings_new. Name the
 * allocations first, with device_name. */
#pragma once

#include "analysis/finding.h"
#include "sim/device.h"

/* Races, bad accesses, misuse and reliance on what is not promised: call it after every run. Returns false
 * if the device met something that it does not support, so that nothing can be concluded. */
bool explain_faults(const Device *device, GPtrArray *findings);
/* The base of the freed allocation whose use ended the run, or 0. */
uint64_t freed_memory_used(const Device *device);

/* Why a stuck device is stuck, looking no further than the device. */
void explain_hang(const Device *device, GPtrArray *findings);

/* Notes a lifted limit in whose loop some thread spins. False if there is none. */
bool explain_lifted_limit(const Device *device, Finding *hang);

/* Says in each error that an impatient schedule hurried a wait to its limit, if one did. */
void explain_gave_up(const Device *device, GPtrArray *findings);

/* The reads that got a stale value, as site_identity gives them, the likeliest to have done harm first. */
GArray *stale_suspects(const Device *device);
/* Blames `effect` on one of them, or on any if `culprit` is 0. NULL if there is none. Where only the reader's
 * acquire is missing it is a warning, as for plain data. */
Finding *explain_stale(const Device *device, uint64_t culprit, const Finding *effect, Severity severity);

/* Adds to `finding` where the threads of a device that has not finished are standing. */
void explain_whereabouts(const Device *device, Finding *finding);
