/* Two of the toolkit's barriers count on timing that PTX does not promise. A program may rely on what they
 * promise, so they are given that timing. */
#include "ptx/flow/flow.h"

static const PtxInstr *sole_writer(const Flow *flow, PtxOperand value) {
    if (value.kind != PTX_REGISTER) return NULL;
    const uint32_t *starts = flow->writers.starts + value.index;
    return starts[1] - starts[0] == 1 ? &flow->code[flow->writers.items[starts[0]]] : NULL;
}

static bool is_from(const Flow *flow, const PtxInstr *instr, const char *header) {
    const PtxPlace *places = ITEMS(flow->program->places, PtxPlace);
    for (uint32_t at = instr->place; at != PTX_NOWHERE && places[at].in_library; at = places[at].inlined_at)
        if (g_str_has_suffix(places[at].file, header)) return true;
    return false;
}

static bool is_wide_add(const PtxInstr *instr, PtxOrder order) {
    return instr && instr->op == PTX_ATOMIC && instr->variant == PTX_ATOM_ADD &&
           instr->size == sizeof(uint64_t) && instr->order == order;
}

/* Outside shared memory, the last thread to arrive at a cuda::barrier ends the phase with one add, and
 * refills the count with a second. If it has dropped out, the others can finish the next phase in between,
 * which loses that phase. So the two adds are made one. */
static void join_refills(Flow *flow) {
    for (PtxInstr *refill = flow->code; refill < flow->code + flow->length; refill++) {
        const PtxInstr *shift = is_wide_add(refill, PTX_RELAXED) ? sole_writer(flow, refill->src[1]) : NULL;
        if (!shift || !g_str_has_prefix(shift->text, "shl.b64") || !is_from(flow, shift, "barrier.h"))
            continue;
        const PtxInstr *arrival = sole_writer(flow, shift->src[0]);
        if (!is_wide_add(arrival, PTX_ACQ_REL)) continue;
        flow->code[arrival - flow->code].flags |= PTX_REFILLS;
        refill->op = PTX_NOTHING;
    }
}

static bool signals_for_its_warp(const Flow *flow, const PtxInstr *instr) {
    return instr->op == PTX_ATOMIC && instr->dst[0].kind == PTX_ABSENT && instr->scope == PTX_SCOPE_BLOCK &&
           is_from(flow, instr, "cooperative_groups/details/sync.h");
}

/* In a tile of several warps, a warp meets, and then one lane signals for it. The others must not get to the
 * tile's next wait first. */
static void lead_to_signals(Flow *flow) {
    enum { FARTHEST = 64 };
    for (uint32_t pc = 0; pc < flow->length; pc++) {
        if (!signals_for_its_warp(flow, &flow->code[pc])) continue;
        uint32_t first = pc;
        while (first && pc - first < FARTHEST && flow->code[first - 1].op != PTX_WARP &&
               flow->code[first - 1].op != PTX_LOOP)
            first--;
        bool follows_meeting = first && flow->code[first - 1].op == PTX_WARP;
        for (; follows_meeting && first <= pc; first++) flow->code[first].flags |= PTX_GOES_FIRST;
    }
}

void flow_trust_library(Flow *flow) {
    join_refills(flow);
    lead_to_signals(flow);
}
