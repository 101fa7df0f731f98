/* Finds `x % K` for a constant K. nvcc writes it as `x` less a multiple of K, in many ways. So the multiple
 * is computed on both sides of the places where it must step, near and far. */
#include "ptx/flow/flow.h"

/* A division by a constant is a few instructions, which stand close together. */
enum { QUOTIENT_STEPS = 8, FARTHEST = 32 };

typedef struct {
    PtxOperand dividend;
    const PtxInstr *first; /* of those that may take part */
    PtxFrame frame;        /* row 0 holds the dividend, and each step gets the next */
    PtxInstr *steps[QUOTIENT_STEPS];
    uint32_t step_count;
} Division;

static bool writes(const PtxInstr *instr, PtxOperand value) {
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        if (instr->dst[i].kind == value.kind && instr->dst[i].index == value.index) return true;
    return false;
}

static PtxInstr *step_before(const Division *division, PtxInstr *user, PtxOperand value) {
    while (value.kind == PTX_REGISTER && user-- > division->first)
        if (writes(user, value))
            return user->op == PTX_COMPUTE && !user->guard.kind && !user->dst[1].kind ? user : NULL;
    return NULL;
}

/* Returns the row of the step's result, or 0 if it hangs on more than the dividend. */
static uint32_t evaluate(Division *division, PtxInstr *step) {
    if (!step || division->step_count == QUOTIENT_STEPS) return 0;
    division->steps[division->step_count++] = step;
    PtxInstr instr = *step;
    instr.dst[0].index = division->step_count;
    for (size_t i = 0; i < G_N_ELEMENTS(instr.src); i++) {
        PtxOperand *source = &instr.src[i];
        if (source->kind == PTX_REGISTER && source->index == division->dividend.index)
            source->index = 0;
        else if (is_value(*source) &&
                 !(source->index = evaluate(division, step_before(division, step, *source))))
            return 0;
    }
    instr.compute(&instr, &division->frame, ALL_LANES);
    return instr.dst[0].index;
}

static bool makes_multiples(Division *division, PtxInstr *last, uint64_t divisor) {
    const PtxRow *rows = division->frame.registers;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        division->frame.registers[0].lane[lane] =
            divisor * MIN(1U << lane / 2, INT32_MAX / divisor) - lane % 2;
    uint32_t multiple = evaluate(division, last);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        if (!multiple || (uint32_t)rows[multiple].lane[lane] != rows[0].lane[lane] / divisor * divisor)
            return false;
    return true;
}

static void examine(Flow *flow, PtxInstr *difference) {
    uint32_t pc = (uint32_t)(difference - flow->code),
             start = flow->graph.blocks[flow->graph.block_of[pc]].first;
    const PtxRow *constants = ITEMS(flow->program->constants, PtxRow);
    Division division = {difference->src[0], .first = difference};
    while (division.first > flow->code + MAX(start, pc - MIN(pc, FARTHEST)) &&
           !writes(division.first - 1, division.dividend))
        division.first--;
    PtxInstr *last = step_before(&division, difference, difference->src[1]);
    if (!last || last->src[1].kind != PTX_CONSTANT) return;
    uint32_t divisor = (last->flags & PTX_MASKS ? -1 : 1) * (uint32_t)constants[last->src[1].index].lane[0];
    PtxRow rows[QUOTIENT_STEPS + 1] = {0};
    division.frame = (PtxFrame){rows, NULL, constants};
    if (!divisor || divisor > INT32_MAX || !makes_multiples(&division, last, divisor)) return;
    difference->target = divisor;
    difference->flags |= PTX_REDUCES;
    for (uint32_t i = 0; i < division.step_count; i++) division.steps[i]->flags |= PTX_DIVIDES;
}

void flow_find_remainders(Flow *flow) {
    for (PtxInstr *instr = flow->code; instr < flow->code + flow->length; instr++)
        if (instr->flags & PTX_SUBTRACTS && instr->src[0].kind == PTX_REGISTER) examine(flow, instr);
}
