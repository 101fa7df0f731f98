/* Finds counters that grow without end but matter only through a mask or a remainder, as in
 * `table[(hash + i) % size]`. A loop repeats when that part of its counter does. */
#include "ptx/flow/flow.h"

/* A probe or a wait is a short loop. */
enum { LONGEST_LOOP = 400 };

/* How a value depends on the counter. */
typedef enum {
    UNRELATED,
    FOLLOWS,  /* its low bits, or its remainder, follow from the counter's */
    QUOTIENT, /* on the way from such a value to its quotient by a constant */
    REDUCED,  /* computed from the remainder */
} Relation;

typedef struct {
    const Flow *flow;
    const PtxLoop *loop;
    const GArray *slice;   /* its instructions, in order */
    GHashTable *relations; /* by value */
    PtxOperand by;
    bool changed;
} Trace;

static Relation relation(const Trace *trace, PtxOperand operand) {
    return is_value(operand)
               ? GPOINTER_TO_UINT(g_hash_table_lookup(trace->relations, GUINT_TO_POINTER(operand.index)))
               : UNRELATED;
}

/* False if a result is related in another way already. */
static bool relate(Trace *trace, const PtxInstr *instr, Relation how) {
    for (unsigned i = 0; i < OUTPUT_COUNT && is_value(instr->dst[i]); i++) {
        Relation known = relation(trace, instr->dst[i]);
        if (known && known != how) return false;
        trace->changed |= g_hash_table_insert(trace->relations, GUINT_TO_POINTER(instr->dst[i].index),
                                              GUINT_TO_POINTER(how));
    }
    return true;
}

static unsigned inputs_that(const Trace *trace, const PtxInstr *instr, Relation how) {
    unsigned count = 0;
    for (unsigned i = 0; i < INPUT_COUNT; i++) count += relation(trace, input_of(instr, i)) == how;
    return count;
}

/* Sets `count` to how many instructions of the loop write the value, and returns the first. */
static const PtxInstr *writer(const Trace *trace, PtxOperand operand, uint32_t *count) {
    const Flow *flow = trace->flow;
    *count = 0;
    if (!is_value(operand)) return NULL;
    const uint32_t *first = first_writer_from(flow, operand.index, trace->loop->first);
    *count = first_writer_from(flow, operand.index, trace->loop->last + 1) - first;
    return *count ? &flow->code[*first] : NULL;
}

static const PtxInstr *sole_writer(const Trace *trace, PtxOperand operand) {
    uint32_t count;
    const PtxInstr *instr = writer(trace, operand, &count);
    return count == 1 && instr->op == PTX_COMPUTE && !instr->guard.kind ? instr : NULL;
}

static bool same(PtxOperand a, PtxOperand b) {
    return a.kind == b.kind && a.index == b.index;
}

/* The whole loop must reduce the counter by one operand, which it never changes. */
static bool reduce_by(Trace *trace, PtxOperand by) {
    uint32_t writers;
    writer(trace, by, &writers);
    if (writers || (trace->by.kind && !same(trace->by, by))) return false;
    trace->by = by;
    return true;
}

static uint64_t constant(const Trace *trace, PtxOperand operand) {
    return ITEMS(trace->flow->program->constants, PtxRow)[operand.index].lane[0];
}

static bool follow_low_bits(Trace *trace, const PtxInstr *instr) {
    if (!inputs_that(trace, instr, FOLLOWS)) return true;
    if (instr->flags & PTX_MASKS)
        return reduce_by(trace, instr->src[relation(trace, instr->src[0]) == FOLLOWS]);
    return instr->flags & (PTX_ADDS | PTX_SUBTRACTS | PTX_COPIES | PTX_MULTIPLIES) &&
           relate(trace, instr, FOLLOWS);
}

/* A remainder must only pick a place in memory. A test of it could tell the signs apart, which do not repeat.
 */
static bool follow_remainder(Trace *trace, const PtxInstr *instr) {
    unsigned following = inputs_that(trace, instr, FOLLOWS), dividing = inputs_that(trace, instr, QUOTIENT);
    bool is_first = relation(trace, instr->src[0]) == FOLLOWS;
    if (inputs_that(trace, instr, REDUCED))
        return !following && !dividing && !(instr->flags & PTX_COMPARES) &&
               (instr->op != PTX_COMPUTE || relate(trace, instr, REDUCED));
    if (!following && !dividing) return true;
    if (instr->op != PTX_COMPUTE) return false;
    if (instr->flags & PTX_REMAINDER && is_first)
        return reduce_by(trace, instr->src[1]) && relate(trace, instr, REDUCED);
    if (instr->flags & PTX_SUBTRACTS && is_first && dividing)
        return instr->flags & PTX_REDUCES &&
               reduce_by(trace, constant_value(trace->flow->program, instr->target)) &&
               relate(trace, instr, REDUCED);
    bool shifts = instr->flags & (PTX_ADDS | PTX_COPIES) && following == 1 && !dividing;
    return relate(trace, instr, shifts ? FOLLOWS : QUOTIENT);
}

/* Only a step of one is sure to visit every remainder, whatever an overflow does to their order. */
static bool counts_by_one(const Trace *trace, PtxOperand counter) {
    const PtxInstr *step = sole_writer(trace, counter);
    if (step && step->flags & PTX_COPIES) step = sole_writer(trace, step->src[0]);
    return step && step->flags & PTX_ADDS && same(step->src[0], counter) &&
           step->src[1].kind == PTX_CONSTANT && constant(trace, step->src[1]) == 1;
}

static bool passes_on(const Trace *trace, uint32_t counter) {
    const Flow *flow = trace->flow;
    EACH_IN(value, flow->live_in, flow->graph.block_of[trace->loop->first])
    if (*value != counter && relation(trace, (PtxOperand){.kind = PTX_REGISTER, .index = *value}))
        return true;
    return false;
}

static bool trace_counter(Trace *trace, uint32_t counter, bool (*follow)(Trace *, const PtxInstr *)) {
    g_hash_table_remove_all(trace->relations);
    g_hash_table_insert(trace->relations, GUINT_TO_POINTER(counter), GUINT_TO_POINTER(FOLLOWS));
    trace->by = (PtxOperand){0};
    for (trace->changed = true; trace->changed;) {
        trace->changed = false;
        for (guint i = 0; i < trace->slice->len; i++)
            if (!follow(trace, &trace->flow->code[ITEMS(trace->slice, uint32_t)[i]])) return false;
    }
    return trace->by.kind && !passes_on(trace, counter);
}

PtxWrap flow_find_wrap(Flow *flow, const PtxLoop *loop, const GArray *slice, uint32_t counter, bool alone) {
    if (flow->kinds[counter] != PTX_REGISTER || slice->len > LONGEST_LOOP) return (PtxWrap){0};
    flow_spend(flow, 8 * (uint64_t)slice->len);
    g_autoptr(GHashTable) relations = g_hash_table_new(NULL, NULL);
    Trace trace = {flow, loop, slice, .relations = relations};
    bool is_mask = trace_counter(&trace, counter, follow_low_bits);
    if (!is_mask && !(alone && counts_by_one(&trace, (PtxOperand){.kind = PTX_REGISTER, .index = counter}) &&
                      trace_counter(&trace, counter, follow_remainder)))
        return (PtxWrap){0};
    return (PtxWrap){is_value(trace.by) ? folded(flow, trace.by.index) : trace.by, is_mask};
}
