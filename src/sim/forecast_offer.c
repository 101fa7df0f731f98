/* Decides from two measured passes how many more could be skipped. */
#include "sim/forecast_parts.h"

/* A hurried clock moves by seconds at a look. What follows it must stay behind it, and is no counter. */
static bool is_a_time(const Forecast *forecast, uint64_t step) {
    enum { SECOND = 1000000000 };
    return forecast->reads_clock && MIN(step, -step) > SECOND;
}

uint64_t forecast_cell_step(const Forecast *forecast, const Cell *cell) {
    uint64_t step = cell->values[2] - cell->values[1];
    bool counts = !cell->is_disturbed && step == cell->values[1] - cell->values[0];
    return counts && !is_a_time(forecast, step) ? step : 0;
}

static bool is_deciding(const PtxLoop *loop, PtxOperand value) {
    for (uint32_t i = 0; i < loop->deciding.count; i++)
        if (loop->deciding.items[i].kind == value.kind && loop->deciding.items[i].index == value.index)
            return true;
    return false;
}

static uint64_t step_in_pass(const Forecast *forecast, uint32_t index, unsigned lane, int pass) {
    return forecast->counters[pass + 1][index].lane[lane] - forecast->counters[pass][index].lane[lane];
}

uint64_t forecast_counter_step(const Forecast *forecast, uint32_t index, unsigned lane) {
    uint64_t first = step_in_pass(forecast, index, lane, 0), second = step_in_pass(forecast, index, lane, 1);
    bool counts = (first == second && !is_a_time(forecast, first)) || forecast->totals >> index & 1;
    return counts && forecast->loop->carried.items[index].kind == PTX_REGISTER ? MIN(first, second) : 0;
}

/* A total of jittered sleeps rises unevenly. Where nothing else counts, it is moved by the lesser of its
 * steps. */
static uint32_t find_totals(const Forecast *forecast) {
    enum { LONGEST_SLEEP = 1 << 24 };
    uint32_t totals = 0;
    for (uint32_t i = 0; i < forecast->loop->carried.count && forecast->sleeps; i++) {
        bool rises = is_deciding(forecast->loop, forecast->loop->carried.items[i]);
        FOR_LANES(lane, forecast->lanes)
        rises &= step_in_pass(forecast, i, lane, 0) - 1 < LONGEST_SLEEP &&
                 step_in_pass(forecast, i, lane, 1) - 1 < LONGEST_SLEEP;
        totals |= (uint32_t)rises << i;
    }
    return totals & (totals - 1) ? 0 : totals;
}

/* Lanes that lose a swap on every pass, to others that win it, wait for their turn. */
static bool is_contended(const Forecast *forecast) {
    bool others_win = false;
    for (guint i = 0; i < forecast->cells->len; i++) {
        const Cell *cell = &g_array_index(forecast->cells, Cell, i);
        if (cell->changers & forecast->lanes) return false;
        others_win |= cell->lanes & forecast->lanes && (cell->is_disturbed || cell->changers);
    }
    return others_win && !(forecast->lanes & ~(forecast->passes[0].lost & forecast->passes[1].lost));
}

/* What changes unevenly is a result that skipping would spoil, unless it is the jitter of a back-off, a time
 * or what a lost swap found. */
static bool review_registers(const Forecast *forecast, bool contended, Offer *offer, bool *is_noisy) {
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) {
        bool decides = is_deciding(forecast->loop, forecast->loop->carried.items[i]);
        FOR_LANES(lane, forecast->lanes) {
            uint64_t last = forecast->counters[2][i].lane[lane];
            bool moves =
                last != forecast->counters[1][i].lane[lane] || last != forecast->counters[0][i].lane[lane];
            bool counts = forecast_counter_step(forecast, i, lane);
            bool is_excused = forecast->sleeps || (contended && decides) ||
                              is_a_time(forecast, step_in_pass(forecast, i, lane, 1));
            if (moves && !counts && !is_excused) return false;
            offer->counts |= counts && decides;
            *is_noisy |= moves && !counts;
        }
    }
    return true;
}

static bool review_cells(const Warp *warp, const Forecast *forecast, bool contended, Offer *offer) {
    for (guint i = 0; i < forecast->cells->len; i++) {
        const Cell *cell = &g_array_index(forecast->cells, Cell, i);
        if (!(cell->lanes & forecast->lanes)) continue;
        bool moves = cell->values[2] != cell->values[1] || cell->values[2] != cell->values[0];
        bool is_jitter = !cell->bytes && forecast->sleeps;
        if (!contended &&
            (cell->is_disturbed || (moves && !forecast_cell_step(forecast, cell) && !is_jitter)))
            return false;
        offer->counts |= forecast_cell_step(forecast, cell) && (cell->poll || !cell->bytes);
        if (cell->poll && (contended || !cell->changers))
            offer->poller =
                (Actor){warp->first_thread + first_lane(cell->lanes & forecast->lanes), cell->poll};
    }
    return true;
}

static bool is_a_counters_step(const Forecast *forecast, unsigned lane, uint64_t move, uint64_t mask) {
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) {
        for (int pass = 0; pass < 2 && forecast_counter_step(forecast, i, lane); pass++) {
            uint64_t step = step_in_pass(forecast, i, lane, pass);
            if (!((step - move) & mask) || !((step + move) & mask)) return true;
        }
    }
    return false;
}

/* Beside values that change unevenly, only a gap that moves as a counter does can be trusted. */
static uint64_t passes_until_a_gap_closes(const Forecast *forecast, bool is_noisy, bool only_deciding) {
    const Pass *first = &forecast->passes[0], *second = &forecast->passes[1];
    uint64_t soonest = UINT64_MAX;
    for (uint32_t i = 0; i < second->comparisons->len; i++) {
        const Comparison *before = &g_array_index(first->comparisons, Comparison, i),
                         *after = &g_array_index(second->comparisons, Comparison, i);
        uint64_t mask = after->mask;
        if (only_deciding && !after->decides) continue;
        FOR_LANES(lane, forecast->lanes & before->lanes & after->lanes) {
            uint64_t gap = after->gaps.lane[lane], move = gap - before->gaps.lane[lane];
            uint64_t up = move & mask, down = -move & mask;
            uint64_t distance = (up < down ? -gap : gap) & mask;
            bool is_trusted = !is_noisy || is_a_counters_step(forecast, lane, move, mask);
            if (up && is_trusted && !(forecast->totals && distance > mask / 2))
                soonest = MIN(soonest, distance / MIN(up, down));
        }
    }
    return soonest;
}

/* Is there nothing that other passes might do and these did not, but sleep, print, trap or leave? */
static bool has_shown_all(const Device *device, const Forecast *forecast) {
    const PtxFunction *function = forecast->context->function;
    const PtxLoop *loop = forecast->loop;
    bool can_sleep = false;
    for (const PtxInstr *instr = function->code + loop->first; instr <= function->code + loop->last;
         instr++) {
        if (forecast_is_action(device->module, function, instr) &&
            !g_hash_table_contains(forecast->actions, instr))
            return false;
        can_sleep |= instr->op == PTX_SLEEP;
    }
    for (uint32_t i = 0; i < loop->carried.count; i++) {
        unsigned lane = first_lane(forecast->lanes);
        bool moves = step_in_pass(forecast, i, lane, 0) || step_in_pass(forecast, i, lane, 1);
        bool decides = is_deciding(loop, loop->carried.items[i]);
        if (decides ? !moves : !can_sleep) return false;
    }
    return true;
}

/* The turns of a remainder cannot be foreseen if it may be of noise. */
static bool bends_a_counter(const Forecast *forecast, bool is_noisy) {
    const Pass *first = &forecast->passes[0], *second = &forecast->passes[1];
    FOR_LANES(lane, forecast->lanes)
    if (is_noisy ? first->bent.lane[lane] != second->bent.lane[lane]
                 : first->warped.lane[lane] != second->warped.lane[lane])
        return true;
    return false;
}

static bool passes_are_alike(const Device *device, const Warp *warp, const Forecast *forecast) {
    const Pass *first = &forecast->passes[0], *second = &forecast->passes[1];
    FOR_LANES(lane, forecast->lanes)
    if (first->trails.lane[lane] != second->trails.lane[lane]) return false;
    bool is_whole = forecast->lanes == warp->live || !(forecast->exchanges || forecast->has_barrier);
    return is_whole && first->sites == second->sites && forecast->releases == device->releases;
}

/* No thread loses more often than there are rivals, so a limit within their number may be made from it, and
 * be sound. One above it is not, and a larger input would bring enough of them. */
static bool could_lose_so_often(const Warp *warp, const Forecast *forecast) {
    const Launch *launch = warp->block->launch;
    uint64_t passes = forecast->offer.passes, threads = (uint64_t)launch->block_count * launch->threads;
    return passes != UINT64_MAX && passes > threads / forecast->swaps;
}

bool forecast_make_offer(const Device *device, const Warp *warp, Forecast *forecast) {
    Offer *offer = &forecast->offer;
    bool contended = is_contended(forecast), is_noisy = contended;
    if (!passes_are_alike(device, warp, forecast) ||
        !review_registers(forecast, contended, offer, &is_noisy) ||
        !review_cells(warp, forecast, contended, offer))
        return false;
    /* What a loop has not shown may hang on any comparison, and cannot be foreseen behind a hash or the like.
     * Passes by epochs have been through all its remainders. */
    bool is_plain = has_shown_all(device, forecast);
    if (!offer->counts && is_noisy && !contended) forecast->totals = find_totals(forecast);
    offer->passes = is_plain || !bends_a_counter(forecast, is_noisy) || forecast->by_epochs
                        ? passes_until_a_gap_closes(forecast, is_noisy, is_plain)
                        : 0;
    return !contended || could_lose_so_often(warp, forecast);
}
