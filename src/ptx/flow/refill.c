/* Outside shared memory, the last thread to arrive at a cuda::barrier ends the phase with one add, and
 * refills the count with a second. If it has dropped out, the others can finish the next phase in between,
 * which loses that phase. A program may rely on what the barrier promises, so the two adds are made one. */
#include "ptx/flow/flow.h"

static const PtxInstr *sole_writer(const Flow *flow, PtxOperand value) {
    if (value.kind != PTX_REGISTER) return NULL;
    const uint32_t *starts = flow->writers.starts + value.index;
    return starts[1] - starts[0] == 1 ? &flow->code[flow->writers.items[starts[0]]] : NULL;
}

static bool is_the_barriers(const Flow *flow, const PtxInstr *instr) {
    const PtxPlace *places = ITEMS(flow->program->places, PtxPlace);
    for (uint32_t at = instr->place; at != PTX_NOWHERE && places[at].in_library; at = places[at].inlined_at)
        if (g_str_has_suffix(places[at].file, "barrier.h")) return true;
    return false;
}

static bool is_wide_add(const PtxInstr *instr, PtxOrder order) {
    return instr && instr->op == PTX_ATOMIC && instr->variant == PTX_ATOM_ADD &&
           instr->size == sizeof(uint64_t) && instr->order == order;
}

void flow_join_refills(Flow *flow) {
    for (PtxInstr *refill = flow->code; refill < flow->code + flow->length; refill++) {
        const PtxInstr *shift = is_wide_add(refill, PTX_RELAXED) ? sole_writer(flow, refill->src[1]) : NULL;
        if (!shift || !g_str_has_prefix(shift->text, "shl.b64") || !is_the_barriers(flow, shift)) continue;
        const PtxInstr *arrival = sole_writer(flow, shift->src[0]);
        if (!is_wide_add(arrival, PTX_ACQ_REL)) continue;
        flow->code[arrival - flow->code].flags |= PTX_REFILLS;
        refill->op = PTX_NOTHING;
    }
}
