/* The compiler may read a variable in every thread and then select, where the source reads it in only some.
 * Such a load is given the condition under which its value is kept, so that the others do not seem to race.
 */
#include "ptx/flow/flow.h"

/* In instructions, from the load to where its value is kept or dropped. */
enum { LONGEST_CHAIN = 6, FARTHEST = 64 };

typedef struct {
    uint32_t reads, writes, reader;
} Use;

/* The load, and what is computed from it alone on the way to `end`. */
typedef struct {
    uint32_t links[LONGEST_CHAIN], count, end;
    PtxOperand kept_if;
} Chain;

static Use *uses_of(const Flow *flow) {
    Use *uses = g_new0(Use, flow->value_count + 1);
    for (uint32_t pc = 0; pc < flow->length; pc++) {
        const PtxInstr *instr = &flow->code[pc];
        for (unsigned i = 0; i < OUTPUT_COUNT; i++)
            if (is_value(instr->dst[i])) uses[instr->dst[i].index].writes++;
        for (unsigned i = 0; i < INPUT_COUNT; i++) {
            if (!is_value(input_of(instr, i))) continue;
            uses[input_of(instr, i).index].reads++;
            uses[input_of(instr, i).index].reader = pc;
        }
    }
    return uses;
}

static bool is_same(PtxOperand a, PtxOperand b) {
    return is_value(a) && is_value(b) && a.index == b.index;
}

/* Absent if `user` always needs the value. */
static PtxOperand condition_for(const PtxInstr *user, PtxOperand value) {
    bool is_first = is_same(user->src[0], value);
    if (!(user->flags & (PTX_SELECTS | PTX_PRED_AND | PTX_PRED_OR)) ||
        !(is_first || is_same(user->src[1], value)))
        return (PtxOperand){0};
    PtxOperand condition = user->src[user->flags & PTX_SELECTS ? 2 : is_first];
    condition.negated ^= user->flags & PTX_SELECTS ? !is_first : (user->flags & PTX_PRED_OR) != 0;
    return condition;
}

static bool follow(const Flow *flow, const Use *uses, uint32_t load, Chain *chain) {
    for (uint32_t pc = load; chain->count < LONGEST_CHAIN; pc = chain->end) {
        const PtxInstr *instr = &flow->code[pc];
        if (!is_value(instr->dst[0]) || is_value(instr->dst[1]) || instr->guard.kind != PTX_ABSENT) break;
        Use use = uses[instr->dst[0].index];
        if (use.reads != 1 || use.writes != 1 || use.reader <= pc || use.reader - load > FARTHEST ||
            flow->graph.block_of[use.reader] != flow->graph.block_of[load] ||
            flow->code[use.reader].op != PTX_COMPUTE)
            break;
        chain->links[chain->count++] = pc;
        chain->end = use.reader;
        chain->kept_if = condition_for(&flow->code[use.reader], instr->dst[0]);
        if (chain->kept_if.kind == PTX_PREDICATE) return true;
    }
    return false;
}

static bool writes(const PtxInstr *instr, PtxOperand value) {
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        if (is_same(instr->dst[i], value)) return true;
    return false;
}

static bool is_known_at_load(const Flow *flow, const Chain *chain) {
    for (uint32_t pc = chain->links[0]; pc < chain->end; pc++)
        if (writes(&flow->code[pc], chain->kept_if)) return false;
    return true;
}

static bool may_pass(const PtxInstr *link, const PtxInstr *other) {
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        if (writes(other, input_of(link, i))) return false;
    return other->op == PTX_COMPUTE || (other->op == PTX_LOAD && other->order == PTX_WEAK);
}

/* Moves the chain down to its end, behind whatever computes the condition. */
static bool sink(Flow *flow, Chain *chain) {
    PtxInstr others[FARTHEST], links[LONGEST_CHAIN];
    uint32_t other_count = 0, link_count = 0, first = chain->links[0];
    for (uint32_t pc = first; pc < chain->end; pc++) {
        if (link_count < chain->count && chain->links[link_count] == pc) {
            links[link_count++] = flow->code[pc];
            continue;
        }
        for (uint32_t i = 0; i < link_count; i++)
            if (!may_pass(&links[i], &flow->code[pc])) return false;
        others[other_count++] = flow->code[pc];
    }
    memcpy(flow->code + first, others, other_count * sizeof *others);
    memcpy(flow->code + first + other_count, links, link_count * sizeof *links);
    return true;
}

/* Only a variable's own address is safe to read ahead, so no other load is the compiler's doing. */
static bool may_be_speculated(const PtxInstr *instr) {
    return instr->op == PTX_LOAD && instr->order == PTX_WEAK && instr->src[0].kind == PTX_CONSTANT &&
           instr->src[1].kind == PTX_ABSENT && (instr->space == PTX_SHARED || instr->space == PTX_GLOBAL);
}

static void renote_readers(const Flow *flow, Use *uses, uint32_t first, uint32_t end) {
    for (uint32_t pc = first; pc < end; pc++)
        for (unsigned i = 0; i < INPUT_COUNT; i++)
            if (is_value(input_of(&flow->code[pc], i))) uses[input_of(&flow->code[pc], i).index].reader = pc;
}

void flow_find_speculated(Flow *flow) {
    g_autofree Use *uses = uses_of(flow);
    for (uint32_t pc = flow->length; pc-- > 0;) {
        Chain chain = {0};
        if (!may_be_speculated(&flow->code[pc]) || !follow(flow, uses, pc, &chain)) continue;
        bool stays = is_known_at_load(flow, &chain);
        if (!stays && !sink(flow, &chain)) continue;
        flow->code[stays ? pc : chain.end - chain.count].src[1] = chain.kept_if;
        uses[chain.kept_if.index].reads++;
        renote_readers(flow, uses, pc, chain.end);
    }
}
