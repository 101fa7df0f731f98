/* A limit on a wait: a branch in a polling loop that goes to a trap or a failed assert, and that only a count
 * or the clock decides. Lifting it gives the branch a constant guard, which leaves the graph as it is. */
#include "ptx/flow/flow.h"

/* A limit may print before it traps, perhaps in one thread only. */
enum { BLOCKS_TO_TRAP = 5 };

static bool must_trap(const Flow *flow, uint32_t index, unsigned blocks_left) {
    const Block *block = &flow->graph.blocks[index];
    const PtxInstr *last = &flow->code[block->end - 1];
    if (last->op == PTX_TRAP && !last->guard.kind) return true;
    if (!blocks_left || block->leaves || flow->code[block->first].op == PTX_LOOP) return false;
    for (int side = 0; side < 2; side++)
        if (block->next[side] != PTX_NOWHERE && !must_trap(flow, block->next[side], blocks_left - 1))
            return false;
    return true;
}

static bool polls(Flow *flow, uint32_t index) {
    const PtxLoop *loop = flow_loop(flow, index);
    flow_spend(flow, loop->last - loop->first);
    for (const PtxInstr *instr = flow->code + loop->first; instr <= flow->code + loop->last; instr++) {
        bool looks = instr->op == PTX_MBARRIER || instr->op == PTX_ATOMIC ||
                     (instr->op == PTX_LOAD && instr->order != PTX_WEAK);
        if (looks && instr->loop == index && instr->flags & PTX_RESULT_USED) return true;
    }
    return false;
}

/* Does the loop compute the branch's guard, and from nothing that it reads from memory? */
static bool only_counts(Flow *flow, const PtxInstr *branch) {
    const PtxLoop *loop = flow_loop(flow, branch->loop);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) values = ARRAY_OF(uint32_t);
    g_array_append_val(values, branch->guard.index);
    bool varies = false;
    for (guint i = 0; i < values->len; i++) {
        uint32_t value = ITEMS(values, uint32_t)[i];
        EACH_IN(pc, flow->writers, value) {
            const PtxInstr *instr = &flow->code[*pc];
            if (!flow_spend(flow, 1)) return false;
            if (*pc < loop->first || *pc > loop->last || !g_hash_table_add(seen, (void *)instr)) continue;
            if (instr->op != PTX_COMPUTE && instr->op != PTX_SPECIAL) return false;
            varies = true;
            for (unsigned j = 0; j < INPUT_COUNT; j++) {
                PtxOperand input = input_of(instr, j);
                if (is_value(input)) g_array_append_val(values, input.index);
            }
        }
    }
    return varies;
}

void flow_find_limits(Flow *flow) {
    for (uint32_t i = 0; i < flow->graph.count && *flow->work; i++) {
        const Block *block = &flow->graph.blocks[i];
        PtxInstr *branch = &flow->code[block->end - 1];
        if (branch->op != PTX_BRANCH || branch->loop == PTX_NOWHERE || !is_value(branch->guard)) continue;
        bool if_not_taken = must_trap(flow, block->next[0], BLOCKS_TO_TRAP);
        if (if_not_taken == must_trap(flow, block->next[1], BLOCKS_TO_TRAP) || !only_counts(flow, branch) ||
            !polls(flow, branch->loop))
            continue;
        flow->program->has_limits = true;
        if (!flow->program->lifts_limits) continue;
        branch->guard = constant_value(flow->program, if_not_taken ? ALL_LANES : 0);
        branch->flags |= PTX_LIFTED;
    }
}
