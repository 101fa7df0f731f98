/* A wait's first look often stands before its loop, where the compiler or the programmer has put it. It has
 * the place in the source, or the address, of a look inside. */
#include "ptx/flow/flow.h"

static bool is_look(const PtxInstr *instr) {
    return (instr->op == PTX_LOAD || instr->op == PTX_ATOMIC) && instr->order != PTX_WEAK;
}

static void *place_key(const PtxInstr *instr) {
    return GUINT_TO_POINTER(instr->place);
}

static void *address_key(const PtxInstr *instr) {
    PtxOperand base = instr->src[0];
    return GSIZE_TO_POINTER((uint64_t)instr->offset << 32 | base.index << 1 | (base.kind == PTX_CONSTANT));
}

void flow_find_first_looks(Flow *flow) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL), addresses = g_hash_table_new(NULL, NULL);
    for (const PtxInstr *instr = flow->code; instr < flow->code + flow->length; instr++) {
        if (!is_look(instr) || !(instr->flags & PTX_AWAITED)) continue;
        if (instr->place != PTX_NOWHERE) g_hash_table_add(places, place_key(instr));
        g_hash_table_add(addresses, address_key(instr));
    }
    for (PtxInstr *instr = flow->code; instr < flow->code + flow->length; instr++)
        if (is_look(instr) && (g_hash_table_contains(places, place_key(instr)) ||
                               g_hash_table_contains(addresses, address_key(instr))))
            instr->flags |= PTX_AWAITED;
}
