#include "ptx/flow/flow.h"

/* About two seconds, and 400 MB at most. A -G build that uses CUB throughout takes a thousandth of it. */
#define MAX_WORK UINT64_C(100000000)

static void mark_rejoins(Flow *flow) {
    g_autofree uint32_t *parent = post_dominators(flow, NULL);
    const Block *blocks = flow->graph.blocks;
    for (uint32_t i = 0; i < flow->graph.count; i++) {
        flow->code[blocks[i].first].flags |= PTX_LEADER;
        PtxInstr *last = &flow->code[blocks[i].end - 1];
        if (last->op == PTX_BRANCH && parent[i] < flow->graph.count) last->rejoin = blocks[parent[i]].first;
    }
}

static void mark_used_results(Flow *flow) {
    g_autofree bool *is_read = g_new0(bool, flow->value_count + 1);
    for (uint32_t pc = 0; pc < flow->length; pc++)
        for (unsigned i = 0; i < INPUT_COUNT; i++)
            if (is_value(input_of(&flow->code[pc], i))) is_read[input_of(&flow->code[pc], i).index] = true;
    for (uint32_t value = 0; value < flow->value_count; value++)
        if (is_read[value]) EACH_IN(pc, flow->writers, value) flow->code[*pc].flags |= PTX_RESULT_USED;
}

static void rename_operands(const Flow *flow, PtxOperand *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_value(operands[i])) operands[i].index = flow->rows[operands[i].index];
}

static void rename_values(Flow *flow) {
    for (PtxInstr *instr = flow->code; instr < flow->code + flow->length; instr++) {
        rename_operands(flow, &instr->guard, 1);
        rename_operands(flow, instr->dst, G_N_ELEMENTS(instr->dst));
        rename_operands(flow, instr->src, G_N_ELEMENTS(instr->src));
    }
}

static void flow_clear(Flow *flow) {
    graph_clear(&flow->graph);
    lists_clear(&flow->writers);
    lists_clear(&flow->live_in);
    g_free(flow->kinds);
    g_free(flow->rows);
    g_free(flow->recurs);
}

static void find_blocks(Flow *flow) {
    flow->graph = graph_new(flow->code, flow->length);
}

static void analyse(Program *program, Routine *routine, uint64_t *work) {
    static void (*const STEPS[])(Flow *) = {
        flow_order,         find_blocks,           flow_find_speculated, mark_rejoins,     flow_find_live,
        flow_trust_library, flow_find_remainders,  mark_used_results,    flow_find_limits, flow_fold,
        flow_slice,         flow_find_first_looks, flow_keep_recurring,  rename_values};
    uint32_t values = routine->value_count;
    Flow flow = {program,
                 routine,
                 ITEMS(routine->code, PtxInstr),
                 routine->code->len,
                 ARRAY_OF(PtxLoop),
                 .value_count = values,
                 .kinds = g_new0(uint8_t, values + 1),
                 .rows = g_new0(uint32_t, values + 1),
                 .recurs = g_new0(bool, values + 1),
                 .work = work};
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS) && *work; i++) STEPS[i](&flow);
    routine->function.code = flow.code;
    routine->function.length = flow.length;
    routine->function.loop_count = flow.loops->len;
    routine->function.loops = storage_keep_array(program->storage, flow.loops);
    flow_clear(&flow);
}

void flow_analyse(Program *program) {
    flow_find_pure(program);
    uint64_t work = MAX_WORK;
    for (guint i = 0; i < program->routines->len && work; i++) {
        Routine *routine = program_routine(program, i);
        if (routine->has_body) analyse(program, routine, &work);
        if (!work)
            g_set_error(
                &program->error, PTX_ERROR, PTX_ERROR_TOO_LARGE,
                "the control flow of `%s` is past the limits of the analysis: too many values live across "
                "too many branches, or loops nested over 200 deep",
                routine->function.display);
    }
}
