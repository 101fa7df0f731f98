/* Deciding slices. A slice takes no note of order within its loop: a value that it needs brings in every
 * write of it there. nvcc writes nearly every value once, so little is lost, and it errs only towards a
 * larger slice, which can cost a proof but never make a false one. */
#include "ptx/flow/flow.h"

/* One loop, or the whole body of a device function, which a caller's loop may repeat. Marks hold the number
 * of the slice, so they need no clearing. */
typedef struct {
    Flow *flow;
    uint32_t first, last, first_block;
    uint32_t mark;
    uint32_t *instr_marks, *value_marks, *block_marks;
    Lists controllers; /* the branches that decide whether a block runs in one pass */
    GArray *pending;   /* instructions whose inputs are not in yet */
    GArray *values;    /* all that are in */
} Slice;

static void add_instr(Slice *slice, uint32_t pc) {
    if (slice->instr_marks[pc] != slice->mark) g_array_append_val(slice->pending, pc);
    slice->instr_marks[pc] = slice->mark;
}

static void add_value(Slice *slice, uint32_t value) {
    if (slice->value_marks[value] == slice->mark) return;
    slice->value_marks[value] = slice->mark;
    g_array_append_val(slice->values, value);
    const Lists *writers = &slice->flow->writers;
    const uint32_t *end = writers->items + writers->starts[value + 1];
    for (const uint32_t *pc = first_writer_from(slice->flow, value, slice->first);
         pc < end && *pc <= slice->last; pc++)
        add_instr(slice, *pc);
}

static void add_operand(Slice *slice, PtxOperand operand) {
    if (is_value(operand)) add_value(slice, operand.index);
}

static bool stores_for_others(const PtxInstr *instr) {
    return instr->op == PTX_STORE && (instr->space == PTX_GLOBAL || instr->space == PTX_SHARED);
}

static bool uses_channel(const PtxInstr *instr) {
    bool is_access = instr->op == PTX_LOAD || instr->op == PTX_STORE;
    return (instr->op == PTX_CALL || (is_access && instr->space == PTX_FRAME)) && instr->mode != PTX_NOWHERE;
}

static void add_inputs(Slice *slice, uint32_t pc) {
    const PtxInstr *instr = &slice->flow->code[pc];
    add_operand(slice, instr->guard);
    for (unsigned i = 0; i < (stores_for_others(instr) ? 1 : G_N_ELEMENTS(instr->src)); i++)
        add_operand(slice, instr->src[i]);
    if (uses_channel(instr)) add_value(slice, instr->mode);
    uint32_t block = slice->flow->graph.block_of[pc];
    if (slice->block_marks[block] == slice->mark) return;
    slice->block_marks[block] = slice->mark;
    EACH_IN(branch, slice->controllers, block - slice->first_block) add_instr(slice, *branch);
}

static void close_slice(Slice *slice) {
    for (guint i = 0; i < slice->pending->len; i++) add_inputs(slice, ITEMS(slice->pending, uint32_t)[i]);
    g_array_set_size(slice->pending, 0);
}

/* A block depends on a branch if it post-dominates one side of it, but not the branch. */
static Lists find_controllers(Flow *flow, const PtxLoop *loop, uint32_t first, uint32_t count) {
    g_autofree uint32_t *parent = post_dominators(flow, loop);
    g_autoptr(GArray) pairs = ARRAY_OF(Pair);
    for (uint32_t i = 0; i < count; i++) {
        const Block *block = &flow->graph.blocks[first + i];
        for (int side = 0; side < 2; side++) {
            if (block->next[side] == PTX_NOWHERE || (loop && block->next[side] == first)) continue;
            for (uint32_t b = block->next[side] - first; b < count && b != parent[i] && flow_spend(flow, 4);
                 b = parent[b])
                pairs_add(pairs, b, block->end - 1);
        }
    }
    return lists_from(pairs, count);
}

static void begin_slice(Slice *slice, const PtxLoop *loop) {
    Flow *flow = slice->flow;
    slice->mark++;
    slice->first = loop ? loop->first : 0;
    slice->last = loop ? loop->last : flow->length - 1;
    slice->first_block = flow->graph.block_of[slice->first];
    g_array_set_size(slice->values, 0);
    lists_clear(&slice->controllers);
    uint32_t count = flow->graph.block_of[slice->last] + 1 - slice->first_block;
    slice->controllers = find_controllers(flow, loop, slice->first_block, count);
    flow_spend(flow, 8 * (uint64_t)(slice->last - slice->first));
}

static void add_exits(Slice *slice) {
    const Graph *graph = &slice->flow->graph;
    uint32_t last = graph->block_of[slice->last];
    for (uint32_t i = slice->first_block; i <= last; i++)
        if (leaves_range(&graph->blocks[i], slice->first_block, last))
            add_instr(slice, graph->blocks[i].end - 1);
    close_slice(slice);
}

static bool is_local_store(const PtxInstr *instr) {
    return instr->op == PTX_STORE && instr->space == PTX_LOCAL;
}

static bool is_effect(const Flow *flow, const PtxInstr *instr) {
    if (instr->op == PTX_CALL) {
        uint32_t callee = g_array_index(flow->routine->calls, PtxCall, instr->target).callee;
        return callee == PTX_NOWHERE || instr->variant || !program_routine(flow->program, callee)->is_pure;
    }
    return instr->op == PTX_STORE ? !uses_channel(instr) && !is_local_store(instr) : always_has_effect(instr);
}

/* PTX allows no atomic access to local memory. */
static bool may_read_local(const PtxInstr *instr) {
    bool may_be_local =
        instr->space == PTX_LOCAL || (instr->space == PTX_GENERIC && instr->order <= PTX_VOLATILE);
    return instr->op == PTX_CALL || (instr->op == PTX_LOAD && may_be_local);
}

/* Nobody else sees a thread's local memory, so stores to it matter only if the slice may read them back, or a
 * caller may. Those that only fill in the arguments of a `printf` do not. */
static void add_local_stores(Slice *slice, bool for_caller) {
    PtxInstr *code = slice->flow->code;
    bool matter = for_caller;
    for (uint32_t pc = slice->first; pc <= slice->last && !matter; pc++)
        matter = slice->instr_marks[pc] == slice->mark && may_read_local(&code[pc]);
    for (uint32_t pc = slice->first; pc <= slice->last && matter; pc++) {
        if (!is_local_store(&code[pc])) continue;
        code[pc].flags |= PTX_DECIDES;
        add_instr(slice, pc);
    }
    close_slice(slice);
}

static void add_effects(Slice *slice) {
    for (uint32_t pc = slice->first; pc <= slice->last; pc++)
        if (is_effect(slice->flow, &slice->flow->code[pc])) add_instr(slice, pc);
    close_slice(slice);
}

static void mark_deciding(Slice *slice, bool only_strong_reads, PtxFlag also) {
    for (uint32_t pc = slice->first; pc <= slice->last; pc++) {
        PtxInstr *instr = &slice->flow->code[pc];
        if (only_strong_reads && instr->order == PTX_WEAK) continue;
        for (unsigned i = 0; i < OUTPUT_COUNT; i++)
            if (is_value(instr->dst[i]) && slice->value_marks[instr->dst[i].index] == slice->mark)
                instr->flags |= PTX_DECIDES | also;
    }
}

static void mark_clocks(Slice *slice) {
    for (PtxInstr *instr = slice->flow->code + slice->first; instr <= slice->flow->code + slice->last;
         instr++)
        if (instr->op == PTX_SPECIAL && instr->variant == PTX_CLOCK && is_value(instr->dst[0]) &&
            slice->value_marks[instr->dst[0].index] == slice->mark)
            instr->flags |= PTX_DECIDES;
}

static bool is_written_inside(const Slice *slice, uint32_t value) {
    const Lists *writers = &slice->flow->writers;
    const uint32_t *pc = first_writer_from(slice->flow, value, slice->first);
    return pc < writers->items + writers->starts[value + 1] && *pc <= slice->last;
}

static const PtxInstr *writer_inside(const Slice *slice, PtxOperand operand) {
    if (!is_value(operand) || !is_written_inside(slice, operand.index)) return NULL;
    return &slice->flow->code[*first_writer_from(slice->flow, operand.index, slice->first)];
}

/* The store of `*count += 1`. */
static bool is_tally(const Slice *slice, const PtxInstr *store) {
    const PtxInstr *step = writer_inside(slice, store->src[1]);
    if (!step || step->op != PTX_COMPUTE || is_value(step->src[1]) || is_value(step->src[2])) return false;
    const PtxInstr *load = writer_inside(slice, step->src[0]);
    return load && load->op == PTX_LOAD && load->offset == store->offset &&
           load->src[0].kind == store->src[0].kind && load->src[0].index == store->src[0].index;
}

static void add_stored_values(Slice *slice, bool of_tallies) {
    for (uint32_t pc = slice->first; pc <= slice->last; pc++) {
        const PtxInstr *instr = &slice->flow->code[pc];
        if (!stores_for_others(instr) || is_tally(slice, instr) != of_tallies) continue;
        for (unsigned i = 1; i <= instr->count; i++) add_operand(slice, instr->src[i]);
    }
    close_slice(slice);
}

/* A loop that passes on what others signal to it must run again when the signal changes, though no exit of
 * its own depends on that. So must one that tells its block when the time is up. */
static void add_relayed_reads(Slice *slice, bool may_wait) {
    add_stored_values(slice, false);
    mark_deciding(slice, true, may_wait ? PTX_AWAITED : 0);
    if (may_wait) mark_clocks(slice);
}

/* With only the exits in the slice: does the loop end after a number of passes that it knows at its start? */
static bool is_counted(const Slice *slice, const PtxLoop *loop) {
    for (uint32_t pc = slice->first; pc <= slice->last; pc++) {
        PtxOp op = slice->flow->code[pc].op;
        if (slice->instr_marks[pc] == slice->mark && op != PTX_COMPUTE && op != PTX_BRANCH) return false;
    }
    return loop_has_exit(slice->flow, loop);
}

static void note_recurring(Slice *slice) {
    add_stored_values(slice, true);
    add_local_stores(slice, false);
    for (guint i = 0; i < slice->values->len; i++) {
        uint32_t value = ITEMS(slice->values, uint32_t)[i];
        slice->flow->recurs[value] |= is_written_inside(slice, value);
    }
}

static bool is_carried(const Slice *slice, uint32_t value, bool only_deciding) {
    return is_written_inside(slice, value) && (!only_deciding || slice->value_marks[value] == slice->mark);
}

static PtxOperands carried_values(const Slice *slice, bool only_deciding) {
    const Flow *flow = slice->flow;
    GArray *operands = ARRAY_OF(PtxOperand);
    EACH_IN(value, flow->live_in, slice->first_block) {
        PtxOperand operand = folded(flow, *value);
        if (is_carried(slice, *value, only_deciding)) g_array_append_val(operands, operand);
    }
    uint32_t count = operands->len;
    return (PtxOperands){storage_keep_array(flow->program->storage, operands), count};
}

static const PtxWrap *find_wraps(const Slice *slice, const PtxLoop *loop) {
    g_autoptr(GArray) instrs = ARRAY_OF(uint32_t);
    for (uint32_t pc = slice->first; pc <= slice->last; pc++)
        if (slice->instr_marks[pc] == slice->mark) g_array_append_val(instrs, pc);
    GArray *wraps = ARRAY_OF(PtxWrap);
    EACH_IN(value, slice->flow->live_in, slice->first_block) {
        if (!is_carried(slice, *value, true)) continue;
        PtxWrap wrap = flow_find_wrap(slice->flow, loop, instrs, *value, loop->deciding.count == 1);
        g_array_append_val(wraps, wrap);
    }
    return storage_keep_array(slice->flow->program->storage, wraps);
}

static void slice_loop(Slice *slice, PtxLoop *loop) {
    begin_slice(slice, loop);
    add_exits(slice);
    bool may_wait = !is_counted(slice, loop);
    flow_find_hoisted(slice->flow, loop, slice->values);
    add_effects(slice);
    add_local_stores(slice, false);
    mark_deciding(slice, false, PTX_AWAITED);
    loop->carried = carried_values(slice, false);
    loop->deciding = carried_values(slice, true);
    loop->wraps = find_wraps(slice, loop);
    add_relayed_reads(slice, may_wait);
    note_recurring(slice);
}

static void slice_body(Slice *slice) {
    begin_slice(slice, NULL);
    add_exits(slice);
    add_effects(slice);
    add_local_stores(slice, true);
    mark_deciding(slice, false, PTX_AWAITED);
    add_relayed_reads(slice, true);
    note_recurring(slice);
}

void flow_slice(Flow *flow) {
    g_autofree uint32_t *instr_marks = g_new0(uint32_t, flow->length);
    g_autofree uint32_t *value_marks = g_new0(uint32_t, flow->value_count + 1);
    g_autofree uint32_t *block_marks = g_new0(uint32_t, flow->graph.count);
    g_autoptr(GArray) pending = ARRAY_OF(uint32_t);
    g_autoptr(GArray) values = ARRAY_OF(uint32_t);
    Slice slice = {flow,
                   .instr_marks = instr_marks,
                   .value_marks = value_marks,
                   .block_marks = block_marks,
                   .pending = pending,
                   .values = values};
    for (guint i = 0; i < flow->loops->len && *flow->work; i++) slice_loop(&slice, flow_loop(flow, i));
    if (!flow->routine->function.is_kernel) slice_body(&slice);
    lists_clear(&slice.controllers);
}
