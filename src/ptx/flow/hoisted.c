/* Finds what is left of `while (*plain == 0);` once the compiler has moved the load out of the loop: a load,
 * a test of it, and a loop that the test enters or that tests the same value again and again. */
#include "ptx/flow/flow.h"

/* A hoisted load is a few instructions from its test. The limit keeps the search from being quadratic. */
enum { MAX_FOLLOWED = 128 };

static void add_once(GArray *list, uint32_t item) {
    for (guint i = 0; i < list->len; i++)
        if (ITEMS(list, uint32_t)[i] == item) return;
    if (list->len < MAX_FOLLOWED) g_array_append_val(list, item);
}

static void add_writers(const Flow *flow, const PtxLoop *loop, uint32_t value, GArray *instrs) {
    const uint32_t *first = flow->writers.items + flow->writers.starts[value];
    for (const uint32_t *pc = first_writer_from(flow, value, loop->first);
         pc > first && instrs->len < MAX_FOLLOWED;)
        add_once(instrs, *--pc);
}

/* The nearest conditional branches before the loop. */
static void add_entries(const Flow *flow, const PtxLoop *loop, GArray *instrs) {
    g_autoptr(GArray) blocks = ARRAY_OF(uint32_t);
    add_once(blocks, flow->graph.block_of[loop->first]);
    for (guint i = 0; i < blocks->len; i++) {
        uint32_t block = ITEMS(blocks, uint32_t)[i];
        EACH_IN(from, flow->graph.predecessors, block) {
            uint32_t last = flow->graph.blocks[*from].end - 1;
            if (last >= loop->first) continue;
            if (flow->code[last].op == PTX_BRANCH && flow->code[last].guard.kind)
                add_once(instrs, last);
            else
                add_once(blocks, *from);
        }
    }
}

/* Even an atomic one is moved, if it is written in assembly that is not volatile. */
static bool may_be_moved(const PtxInstr *instr) {
    return instr->op == PTX_LOAD && instr->space <= PTX_SHARED;
}

/* A bare branch to itself has no `.loc`, and would keep the line of whatever the compiler printed before it.
 */
static void place_bare_loop(Flow *flow, const PtxLoop *loop, uint32_t entry) {
    if (loop->last != loop->first + 1 || flow->code[entry].op != PTX_BRANCH) return;
    flow->code[loop->first].place = flow->code[loop->last].place = flow->code[entry].place;
}

void flow_find_hoisted(Flow *flow, PtxLoop *loop, GArray *inputs) {
    g_autoptr(GArray) instrs = ARRAY_OF(uint32_t);
    if (!loop_has_exit(flow, loop)) add_entries(flow, loop, instrs);
    for (guint i = 0; i < inputs->len; i++) add_writers(flow, loop, ITEMS(inputs, uint32_t)[i], instrs);
    GArray *loads = ARRAY_OF(uint32_t);
    for (guint i = 0; i < instrs->len; i++) {
        uint32_t pc = ITEMS(instrs, uint32_t)[i];
        const PtxInstr *instr = &flow->code[pc];
        if (may_be_moved(instr)) g_array_append_val(loads, pc);
        for (unsigned j = 0; j < INPUT_COUNT && (instr->op == PTX_COMPUTE || instr->op == PTX_BRANCH); j++)
            if (is_value(input_of(instr, j))) add_writers(flow, loop, input_of(instr, j).index, instrs);
    }
    if (loads->len) place_bare_loop(flow, loop, ITEMS(instrs, uint32_t)[0]);
    loop->hoisted_load_count = loads->len;
    loop->hoisted_loads = storage_keep_array(flow->program->storage, loads);
}
