/* Follows drifting values through one instruction. */
#include "sim/access.h"
#include "sim/drift_parts.h"

enum {
    WRITTEN_LIMIT = 1 << 18, /* bytes in a lap; a loop that writes more is working */
    ASIDE_DEPTH = 3,         /* of calls; -G wraps an intrinsic in one or two */
};

static bool any_in(GHashTable *set, const uint8_t *bytes, uint32_t size) {
    for (uint32_t i = 0; i < size; i++)
        if (g_hash_table_contains(set, bytes + i)) return true;
    return false;
}

bool drift_covers(const Drift *drift, const Touch *touch) {
    return drift && any_in(drift->drifts, touch->bytes, touch->size);
}

static void note_write(Drift *drift, const uint8_t *bytes, uint32_t size, bool marked) {
    for (uint8_t *byte = (uint8_t *)bytes; byte < bytes + size; byte++) {
        if (!g_hash_table_contains(drift->before, byte))
            g_hash_table_insert(drift->before, byte, GUINT_TO_POINTER(*byte));
        if (marked)
            g_hash_table_add(drift->marked, byte);
        else
            g_hash_table_remove(drift->marked, byte);
    }
    drift->decides |= g_hash_table_size(drift->before) > WRITTEN_LIMIT;
}

void drift_copy(Drift *drift, const uint8_t *to, const uint8_t *from, uint32_t size) {
    for (uint32_t i = 0; i < size && !drift->decides; i++)
        note_write(drift, to + i, 1, any_in(drift->marked, from + i, 1));
}

/* One instruction, as the marks see it. */
typedef struct {
    Drift *drift;
    Copy *copy;
    const Step *step;
} Flow;

static Marks *marks_of(const Flow *flow, PtxOperand operand) {
    const Context *context = flow->step->group->context;
    if (operand.kind == PTX_REGISTER) return &flow->copy->marks[context->register_base + operand.index];
    if (operand.kind != PTX_PREDICATE) return NULL;
    return &flow->copy->marks[flow->copy->register_count + context->predicate_base + operand.index];
}

static LaneMask marked(const Flow *flow, PtxOperand operand) {
    const Marks *marks = marks_of(flow, operand);
    return marks ? marks->marked & flow->step->group->lanes : 0;
}

static LaneMask any_source_marked(const Flow *flow) {
    LaneMask lanes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(flow->step->instr->src); i++)
        lanes |= marked(flow, flow->step->instr->src[i]);
    return lanes & flow->step->lanes;
}

static void mark_result(const Flow *flow, unsigned result, LaneMask written, LaneMask lanes) {
    Marks *marks = marks_of(flow, flow->step->instr->dst[result]);
    if (marks) marks->marked = (marks->marked & ~written) | lanes;
}

static void follow_element(const Flow *flow, unsigned lane, unsigned element, const uint8_t *bytes,
                           bool operand_is_marked) {
    const PtxInstr *instr = flow->step->instr;
    bool held = any_in(flow->drift->marked, bytes, instr->size);
    if (instr->op == PTX_STORE) {
        note_write(flow->drift, bytes, instr->size, marked(flow, instr->src[1 + element]) & lane_bit(lane));
        return;
    }
    /* Lanes of one atomic may meet on a word in either order, so one's marked operand counts for all. */
    if (instr->op == PTX_ATOMIC) note_write(flow->drift, bytes, instr->size, held |= operand_is_marked);
    mark_result(flow, element, lane_bit(lane), held ? lane_bit(lane) : 0);
}

static bool follow_access(const Flow *flow) {
    const Step *step = flow->step;
    const PtxInstr *instr = step->instr;
    if (marked(flow, instr->src[0]) & step->lanes) return false;
    bool operand_is_marked = any_source_marked(flow);
    FOR_LANES(lane, step->lanes) {
        uint64_t room;
        const uint8_t *bytes = access_peek(step, lane, access_address(step, lane), &room);
        if (!bytes || room < (uint64_t)instr->size * instr->count) return false;
        for (unsigned i = 0; i < instr->count; i++)
            follow_element(flow, lane, i, bytes + (size_t)i * instr->size, operand_is_marked);
    }
    return true;
}

static bool follow_mbarrier(const Flow *flow) {
    FOR_LANES(lane, flow->step->lanes) {
        uint64_t room;
        const uint8_t *bytes = access_peek(flow->step, lane, access_address(flow->step, lane), &room);
        if (!bytes || room < sizeof(uint64_t) || any_in(flow->drift->marked, bytes, sizeof(uint64_t)))
            return false;
        note_write(flow->drift, bytes, sizeof(uint64_t), false);
    }
    return true;
}

/* NULL for an indirect call. */
static const PtxFunction *callee_of(const PtxModule *module, const PtxFunction *caller,
                                    const PtxInstr *call) {
    uint32_t index = caller->calls[call->target].callee;
    return index == PTX_NOWHERE ? NULL : &module->functions[index];
}

/* What is printed cannot end anybody's wait, but the heap is state that no lap compares. */
static bool is_followed(const PtxFunction *callee) {
    return !callee || callee->code || g_str_equal(callee->name, "vprintf");
}

/* It always goes forward, and changes only registers and the arguments of calls. */
static bool is_quiet(const PtxModule *module, const PtxFunction *function, uint32_t pc, unsigned depth) {
    const PtxInstr *instr = &function->code[pc];
    switch (instr->op) {
    case PTX_COMPUTE:
    case PTX_FRAME_ADDRESS:
    case PTX_SLEEP:
    case PTX_NOTHING: return true;
    case PTX_SPECIAL: return instr->variant != PTX_ACTIVEMASK;
    case PTX_RETURN: return depth > 0;
    case PTX_BRANCH: return instr->target > pc;
    case PTX_LOAD:
    case PTX_STORE: return instr->space == PTX_FRAME;
    case PTX_CALL: break;
    default: return false;
    }
    const PtxFunction *callee = callee_of(module, function, instr);
    bool quiet = callee && is_followed(callee) && depth < ASIDE_DEPTH;
    for (uint32_t i = 0; quiet && callee->code && i < callee->length; i++)
        quiet = is_quiet(module, callee, i, depth + 1);
    return quiet;
}

/* The aside's registers are marked by now, so an address that is not is the one that the store would use. */
static bool mark_private_store(const Flow *flow, const PtxInstr *store) {
    Step step = *flow->step;
    step.instr = store;
    if (store->op != PTX_STORE || marked(flow, store->src[0])) return false;
    FOR_LANES(lane, step.group->lanes) {
        uint64_t address = access_address(&step, lane), room, size = (uint64_t)store->size * store->count;
        const uint8_t *bytes = is_private_address(address) ? access_peek(&step, lane, address, &room) : NULL;
        if (!bytes || room < size) return false;
        note_write(flow->drift, bytes, size, true);
    }
    return true;
}

static bool enter_aside(const Flow *flow) {
    const Group *group = flow->step->group;
    const PtxFunction *function = group->context->function;
    uint32_t rejoin = flow->step->instr->rejoin;
    if (flow->step->instr->op != PTX_BRANCH || rejoin == PTX_NOWHERE || rejoin <= group->pc ||
        flow->copy->aside.lanes)
        return false;
    for (uint32_t pc = group->pc; pc < rejoin; pc++)
        for (size_t i = 0; i < G_N_ELEMENTS(function->code[pc].dst); i++) {
            Marks *marks = marks_of(flow, function->code[pc].dst[i]);
            if (marks) marks->marked |= group->lanes;
        }
    for (uint32_t pc = group->pc; pc < rejoin; pc++) {
        const PtxInstr *instr = &function->code[pc];
        bool quiet = is_quiet(flow->step->device->module, function, pc, 0);
        if (instr->op == PTX_STORE ? !mark_private_store(flow, instr) : !quiet) return false;
        if (instr->op == PTX_BRANCH && instr->target > rejoin) return false;
    }
    flow->copy->aside = (Aside){group->context, group->pc, rejoin, group->lanes};
    return true;
}

static LaneMask lanes_aside(const Flow *flow) {
    const Group *group = flow->step->group;
    Aside *aside = &flow->copy->aside;
    if (group->context == aside->context && (group->pc <= aside->branch || group->pc >= aside->rejoin))
        aside->lanes &= ~group->lanes;
    return aside->lanes & group->lanes;
}

/* False if a drifting value decides what happens. */
static bool follow(const Flow *flow) {
    const Step *step = flow->step;
    const PtxInstr *instr = step->instr;
    LaneMask aside = lanes_aside(flow);
    if (aside) return aside == step->group->lanes;
    LaneMask guarded = marked(flow, instr->guard), results = any_source_marked(flow);
    if (instr->op != PTX_COMPUTE && instr->op != PTX_SLEEP) {
        if (guarded) return enter_aside(flow);
        if (instr->op == PTX_LOAD || instr->op == PTX_STORE || instr->op == PTX_ATOMIC)
            return follow_access(flow);
        if (results || (instr->op == PTX_MBARRIER && !follow_mbarrier(flow))) return false;
        if (instr->op == PTX_CALL &&
            !is_followed(callee_of(step->device->module, step->group->context->function, instr)))
            return false;
        if (instr->op == PTX_SPECIAL && instr->variant == PTX_CLOCK) results = step->lanes;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(instr->dst); i++)
        mark_result(flow, i, step->lanes, results | guarded);
    return true;
}

void drift_step(const Step *step) {
    Drift *drift = step->device->drift;
    if (drift->decides) return;
    Flow flow = {drift, drift_copy_of(drift, step->warp), step};
    if (!flow.copy || !follow(&flow)) drift->decides = true;
}
