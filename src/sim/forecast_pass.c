/* Records the passes of a loop that may be a wait. */
#include "sim/access.h"
#include "sim/forecast_parts.h"

#include <float.h>

/* However often an inner wait polls one place, it counts once. */
static void note_places(const Step *step, LaneMask lanes, Pass *pass) {
    const PtxInstr *instr = step->instr;
    bool polls = instr->op == PTX_MBARRIER || (instr->op != PTX_STORE && instr->order != PTX_WEAK);
    FOR_LANES(lane, lanes) {
        uint64_t address = access_address(step, lane);
        if (address != pass->polled.lane[lane])
            pass->trails.lane[lane] = hash_add(pass->trails.lane[lane], address);
        if (instr->space != PTX_FRAME) pass->polled.lane[lane] = polls ? address : 0;
    }
}

/* With no right side, the gap closes when the bits wrap round. */
static void note_gap(const Step *step, Pass *pass, const uint64_t *left, const uint64_t *right,
                     uint64_t mask) {
    Comparison comparison = {
        .mask = mask, .lanes = step->lanes, .decides = step->instr->flags & (PTX_DECIDES | PTX_FLOATS)};
    FOR_LANES(lane, step->lanes) comparison.gaps.lane[lane] = left[lane] - (right ? right[lane] : 0);
    g_array_append_val(pass->comparisons, comparison);
    pass->sites = hash_add(pass->sites, step->site);
}

/* The bits of a float move by equal steps only until its exponent changes, which is a limit like any other.
 */
static void note_computation(const Step *step, Pass *pass) {
    const PtxInstr *instr = step->instr;
    if (instr->flags & PTX_COMPARES)
        note_gap(step, pass, step_source(step, 0), step_source(step, 1), low_bytes(UINT64_MAX, instr->size));
    for (unsigned i = 0; instr->flags & PTX_FLOATS && i < G_N_ELEMENTS(instr->src); i++) {
        if (instr->src[i].kind != PTX_REGISTER) continue;
        unsigned fraction_bits = (instr->size == sizeof(float) ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
        note_gap(step, pass, step_source(step, i), NULL, (UINT64_C(1) << fraction_bits) - 1);
    }
}

static bool is_in_inner_loop(const Step *step, const Forecast *forecast, uint32_t pc) {
    const PtxFunction *function = forecast->context->function;
    return &function->loops[function->code[pc].loop] != forecast->loop ||
           (step->group->context != forecast->context && step->instr->loop != PTX_NOWHERE);
}

bool forecast_is_action(const PtxModule *module, const PtxFunction *function, const PtxInstr *instr) {
    switch (instr->op) {
    case PTX_LOAD: return instr->space != PTX_FRAME;
    case PTX_STORE: return instr->space != PTX_FRAME && instr->space != PTX_LOCAL;
    case PTX_CALL: {
        uint32_t callee = function->calls[instr->target].callee;
        return callee == PTX_NOWHERE || module->functions[callee].code;
    }
    case PTX_ATOMIC:
    case PTX_BARRIER:
    case PTX_WARP:
    case PTX_MBARRIER: return true;
    default: return false;
    }
}

static void note_turn(const Step *step, Pass *pass, const PtxRow *remainders, const uint64_t *turn,
                      uint64_t mask) {
    note_gap(step, pass, remainders->lane, turn, mask);
    g_array_index(pass->comparisons, Comparison, pass->comparisons->len - 1).decides = false;
    pass->turned |= step->lanes && !(remainders->lane[first_lane(step->lanes)] & mask);
}

/* Returns false if some lane's is negative, or has no divisor. */
static bool take_remainders(const Step *step, PtxRow *remainders, PtxRow *divisors) {
    const PtxInstr *instr = step->instr;
    uint64_t most = low_bytes(UINT64_MAX, instr->size) / 2;
    FOR_LANES(lane, step->lanes) {
        uint64_t left = low_bytes(step_source(step, 0)[lane], instr->size);
        uint64_t right = low_bytes(step_source(step, 1)[lane], instr->size);
        divisors->lane[lane] = instr->flags & PTX_REDUCES ? instr->target : right;
        if (divisors->lane[lane] - 1 >= most) return false;
        remainders->lane[lane] = instr->flags & PTX_REDUCES ? left - right : left % right;
    }
    return true;
}

/* A remainder moves as its dividend does until it turns round, so that is a limit like any other. Returns
 * whether the instruction takes one. */
static bool note_turns(const Step *step, Pass *pass) {
    const PtxInstr *instr = step->instr;
    PtxRow remainders = {0}, divisors = {0};
    uint64_t mask =
        instr->flags & PTX_MASKS && instr->src[1].kind == PTX_CONSTANT ? step_source(step, 1)[0] : 0;
    if (mask && !(mask & (mask + 1))) {
        FOR_LANES(lane, step->lanes) remainders.lane[lane] = step_source(step, 0)[lane];
        note_turn(step, pass, &remainders, NULL, mask);
        return true;
    }
    if (!(instr->flags & (PTX_REDUCES | PTX_REMAINDER)) || !take_remainders(step, &remainders, &divisors))
        return false;
    note_turn(step, pass, &remainders, divisors.lane, low_bytes(UINT64_MAX, instr->size));
    note_turn(step, pass, &remainders, NULL, low_bytes(UINT64_MAX, instr->size));
    return true;
}

static void hash_sources(const Step *step, unsigned first, PtxRow *hashes) {
    for (unsigned i = first; i < G_N_ELEMENTS(step->instr->src); i++)
        FOR_LANES(lane, step->instr->src[i].kind == PTX_REGISTER ? step->lanes : 0)
    hashes->lane[lane] = hash_add(hashes->lane[lane], step_source(step, i)[lane]);
}

static void note_bend(const Step *step, Pass *pass, bool is_inner) {
    enum { STRAIGHT = PTX_ADDS | PTX_SUBTRACTS | PTX_MULTIPLIES | PTX_COPIES | PTX_SELECTS | PTX_FLOATS };
    const PtxInstr *instr = step->instr;
    if (instr->dst[0].kind != PTX_REGISTER) return;
    bool is_foreseen = !is_inner && (instr->flags & PTX_DIVIDES || note_turns(step, pass));
    if (instr->flags & STRAIGHT) return;
    hash_sources(step, 0, &pass->bent);
    if (!is_foreseen || instr->flags & PTX_REMAINDER) hash_sources(step, is_foreseen, &pass->warped);
}

static bool is_swap(const PtxInstr *instr) {
    return instr->op == PTX_ATOMIC && instr->variant >= PTX_ATOM_EXCH;
}

/* False if the loop does something that cannot be skipped. An inner loop's comparisons are its own business.
 */
static bool note(const Step *step, Forecast *forecast, uint32_t pc) {
    const PtxInstr *instr = step->instr;
    Pass *pass = &forecast->passes[forecast->stage];
    forecast->swaps += is_swap(instr) && forecast->stage == FIRST_PASS;
    if (instr->op != PTX_COMPUTE && instr->op != PTX_CALL) g_hash_table_add(forecast->actions, (void *)instr);
    switch (instr->op) {
    case PTX_COMPUTE:
        note_bend(step, pass, is_in_inner_loop(step, forecast, pc));
        if (!is_in_inner_loop(step, forecast, pc)) note_computation(step, pass);
        return pass->comparisons->len <= COMPARISON_LIMIT;
    case PTX_MBARRIER:
        note_places(step, step->lanes, pass);
        return instr->variant == PTX_MBAR_TEST || instr->variant == PTX_MBAR_TEST_PARITY;
    case PTX_LOAD:
    case PTX_STORE:
    case PTX_ATOMIC: note_places(step, step->lanes, pass); return !(instr->flags & PTX_ASYNC);
    case PTX_SPECIAL: forecast->reads_clock |= instr->variant == PTX_CLOCK; return true;
    case PTX_SLEEP: return forecast->sleeps = true;
    case PTX_WARP: return forecast->exchanges = true;
    case PTX_BARRIER: return forecast->has_barrier = instr->src[1].kind == PTX_ABSENT;
    case PTX_COPY_GROUP: return false;
    default: return true;
    }
}

void forecast_note(const Step *step) {
    for (Forecast *forecast = step->warp->forecast, *next; forecast; forecast = next) {
        next = forecast->next;
        if (!(step->group->lanes & forecast->lanes)) continue;
        uint32_t pc = place_in_loop(step->group, forecast->context, forecast->loop);
        if (pc == PTX_NOWHERE) forecast->lanes &= ~step->group->lanes;
        bool measures = pc != PTX_NOWHERE && step->lanes && forecast->stage <= SECOND_PASS;
        if (!forecast->lanes || forecast->cells->len > CELL_LIMIT || (measures && !note(step, forecast, pc)))
            forecast_drop(step->warp, forecast);
    }
}

static Cell *cell_of(Forecast *forecast, unsigned lane, const Touch *touch) {
    bool is_local = is_private_address(touch->address);
    for (guint i = 0; i < forecast->cells->len; i++) {
        Cell *cell = &g_array_index(forecast->cells, Cell, i);
        if (cell->address == touch->address && (!is_local || cell->lanes == lane_bit(lane))) return cell;
    }
    uint64_t value = bytes_load(touch->bytes, touch->size);
    Cell cell = {touch->address,
                 is_local ? NULL : (uint8_t *)touch->bytes,
                 {value, value, value},
                 .size = touch->size};
    g_array_append_val(forecast->cells, cell);
    return &g_array_index(forecast->cells, Cell, forecast->cells->len - 1);
}

static void note_touch(const Step *step, unsigned lane, const Touch *touch, bool writes, Forecast *forecast) {
    Cell *cell = cell_of(forecast, lane, touch);
    cell->lanes |= lane_bit(lane);
    cell->is_disturbed |=
        cell->size != touch->size || cell->values[2] != bytes_load(touch->bytes, touch->size);
    cell->values[2] = writes ? touch->value : bytes_load(touch->bytes, touch->size);
    cell->moves |= touch->changed;
    if (touch->changed) cell->changers |= lane_bit(lane);
    if (!writes && step->instr->flags & PTX_DECIDES) cell->poll = step->site;
    if (writes && is_swap(step->instr) && !touch->changed && !is_shared_address(touch->address))
        forecast->passes[forecast->stage].lost |= lane_bit(lane);
}

void forecast_note_touch(const Step *step, unsigned lane, const Touch *touch, bool writes) {
    if (!writes && step->instr->order == PTX_WEAK && step->instr->op != PTX_MBARRIER) return;
    for (Forecast *forecast = step->warp->forecast; forecast; forecast = forecast->next) {
        /* Arguments, and the frames of callees, are gone when the loop comes round. */
        bool passes_away = step->instr->space == PTX_FRAME ||
                           (is_private_address(touch->address) &&
                            touch->address - PTX_LOCAL_WINDOW >= context_frame_top(forecast->context));
        if (forecast->lanes & lane_bit(lane) && forecast->stage <= SECOND_PASS && !passes_away)
            note_touch(step, lane, touch, writes, forecast);
    }
}
