/* The instructions at which threads meet: block barriers, warp operations and mbarriers. A group that must
 * wait stays at its instruction, and is moved past it on release. */
#pragma once

#include "sim/state.h"

void barrier_arrive(const Step *step);
void collective_arrive(const Step *step);
void mbarrier_run(const Step *step);

/* Lanes that have exited are not waited for, nor some at a join, which may release others. */
void sync_after_leaving(Device *device, Warp *warp);
void collectives_release(Device *device, Warp *warp);

/* What a waiting group asked for. */
uint32_t barrier_id(const Device *device, const Warp *warp, const Group *group);
LaneMask collective_mask(const Device *device, const Warp *warp, const Group *group, unsigned lane);

/* An mbarrier's eight bytes, which PTX leaves to the implementation. */
typedef struct {
    uint32_t pending, expected, transactions, phase;
    bool valid;
} Mbarrier;

Mbarrier mbarrier_unpack(uint64_t bits);
