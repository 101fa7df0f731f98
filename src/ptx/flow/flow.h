/* The flow analysis: orders each function's blocks, finds its loops and what decides them, and folds its
 * values into few registers. module.h says what the results mean. A Flow owns its tables, and borrows the
 * routine, whose code it rewrites. */
#pragma once

#include "ptx/program.h"

/* Analyses every function that has a body, or sets the program's error. */
void flow_analyse(Program *program);

/* A list of numbers for each key, in the order in which they were added. */
typedef struct {
    uint32_t *starts, *items;
} Lists;

typedef struct {
    uint32_t key, item;
} Pair;

void pairs_add(GArray *pairs, uint32_t key, uint32_t item);
Lists lists_from(const GArray *pairs, uint32_t key_count);
void lists_clear(Lists *lists);
/* `count` copies of PTX_NOWHERE. */
uint32_t *nowhere_array(size_t count);

#define EACH_IN(item, lists, key)                                                                            \
    for (const uint32_t *item = (lists).items + (lists).starts[key],                                         \
                        *item##_end = (lists).items + (lists).starts[(key) + 1];                             \
         (item) < item##_end; (item)++)

typedef struct {
    uint32_t first, end; /* instructions; `end` is past the last */
    uint32_t next[2];    /* the block that it falls into and the one that it jumps to, or PTX_NOWHERE */
    bool leaves;         /* it may return or exit */
} Block;

/* Blocks are numbered in the order of the code. */
typedef struct {
    Block *blocks;
    uint32_t count;
    uint32_t *block_of; /* by instruction */
    Lists predecessors;
} Graph;

Graph graph_new(const PtxInstr *code, uint32_t length);
void graph_clear(Graph *graph);

typedef struct {
    Program *program;
    Routine *routine;
    PtxInstr *code;
    uint32_t length;
    GArray *loops; /* PtxLoop, each before those inside it */
    Graph graph;
    uint32_t value_count;
    uint8_t *kinds; /* PtxOperandKind, by value; absent for one that no instruction names */
    Lists writers;  /* the instructions that write a value, in order */
    Lists live_in;  /* the values that are live where a block begins */
    uint32_t *rows; /* the register or predicate that a value is folded into */
    bool *recurs;   /* by value: see ptx_recurring_state */
    uint64_t *work; /* steps left, for the whole program */
} Flow;

/* Some steps are quadratic in contrived code. This counts them, and is false once too many were taken. */
static inline bool flow_spend(Flow *flow, uint64_t steps) {
    *flow->work -= MIN(steps, *flow->work);
    return *flow->work > 0;
}

static inline bool is_value(PtxOperand operand) {
    return operand.kind == PTX_REGISTER || operand.kind == PTX_PREDICATE;
}

/* An instruction's inputs are its sources and then its guard. */
enum { INPUT_COUNT = 6, OUTPUT_COUNT = 4 };

static inline PtxOperand input_of(const PtxInstr *instr, unsigned i) {
    return i + 1 < INPUT_COUNT ? instr->src[i] : instr->guard;
}

static inline PtxOperand folded(const Flow *flow, uint32_t value) {
    return (PtxOperand){.kind = flow->kinds[value], .index = flow->rows[value]};
}

static inline PtxLoop *flow_loop(const Flow *flow, uint32_t index) {
    return &g_array_index(flow->loops, PtxLoop, index);
}

/* order.c: rewrites the routine's code, and fills `loops`. */
void flow_order(Flow *flow);

/* dominators.c. The immediate post-dominators of a loop's blocks within one pass of it, or of all blocks if
 * `loop` is NULL, indexed from its first block. The block after its last stands for the end; a block that
 * cannot get there has PTX_NOWHERE. The caller frees them. */
uint32_t *post_dominators(Flow *flow, const PtxLoop *loop);
bool leaves_range(const Block *block, uint32_t first, uint32_t last);
bool loop_has_exit(const Flow *flow, const PtxLoop *loop);

/* speculated.c: may reorder instructions within a block. */
void flow_find_speculated(Flow *flow);
/* remainders.c; before values are folded. */
void flow_find_remainders(Flow *flow);
/* library.c; needs `writers`. */
void flow_trust_library(Flow *flow);
/* limits.c; needs `writers`, and PTX_RESULT_USED. */
void flow_find_limits(Flow *flow);
/* liveness.c */
void flow_find_live(Flow *flow);
void flow_fold(Flow *flow);
/* recurring.c */
void flow_keep_recurring(Flow *flow);
/* purity.c: sets every routine's `is_pure`. */
void flow_find_pure(Program *program);
/* Stores and calls are effects only sometimes. */
bool always_has_effect(const PtxInstr *instr);
/* slice.c */
void flow_slice(Flow *flow);
/* awaited.c; after slicing. */
void flow_find_first_looks(Flow *flow);
/* wrapping.c; `slice` lists the loop's deciding instructions, and `alone` says that no other value is
 * carried. */
PtxWrap flow_find_wrap(Flow *flow, const PtxLoop *loop, const GArray *slice, uint32_t counter, bool alone);
/* hoisted.c; `inputs` are the values that the loop's exits depend on. */
void flow_find_hoisted(Flow *flow, PtxLoop *loop, GArray *inputs);
/* The first of a value's writers that is at or after `pc`. */
const uint32_t *first_writer_from(const Flow *flow, uint32_t value, uint32_t pc);
