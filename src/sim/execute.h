/* The interpreter: runs one instruction for all the lanes of a group at a time. */
#pragma once

#include "sim/state.h"

/* Runs one turn of a group that can run, as Move defines it, and settles its warp. A turn also ends where
 * the lanes part, or come to where others of their warp stand. */
void execute_turn(Device *device, Warp *warp, Group *group);

/* Each returns the group that ran it, or NULL if the turn must end. */
Group *execute_call(const Step *whole);
Group *execute_return(const Step *step);

/* A function that the module only declares, such as vprintf or malloc. */
void execute_builtin(const Step *step, const PtxFunction *callee, const PtxCall *call);
void execute_special(const Step *step);

/* What it gives depends on which lanes stand together, so a turn begins there, and a schedule can part them.
 */
static inline bool reads_active_mask(const PtxInstr *instr) {
    return instr->op == PTX_SPECIAL && instr->variant == PTX_ACTIVEMASK;
}
