/* Decides from two measured passes how many more could be skipped. */
#include "sim/forecast_parts.h"

/* The step of a value that made two equal ones, or else 0. */
static uint64_t even_step(uint64_t first, uint64_t second, uint64_t third) {
    return third - second == second - first ? third - second : 0;
}

uint64_t forecast_counter_step(const Forecast *forecast, uint32_t index, unsigned lane) {
    if (forecast->loop->carried.items[index].kind != PTX_REGISTER) return 0;
    return even_step(forecast->counters[0][index].lane[lane], forecast->counters[1][index].lane[lane],
                     forecast->counters[2][index].lane[lane]);
}

uint64_t forecast_cell_step(const Cell *cell) {
    return cell->is_disturbed ? 0 : even_step(cell->values[0], cell->values[1], cell->values[2]);
}

static bool is_deciding(const PtxLoop *loop, PtxOperand value) {
    for (uint32_t i = 0; i < loop->deciding.count; i++)
        if (loop->deciding.items[i].kind == value.kind && loop->deciding.items[i].index == value.index)
            return true;
    return false;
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

/* What changes unevenly is a result that skipping would spoil, unless it is the jitter of a back-off or what
 * a lost swap found. */
static bool review_registers(const Forecast *forecast, bool contended, Offer *offer, bool *is_noisy) {
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) {
        bool decides = is_deciding(forecast->loop, forecast->loop->carried.items[i]);
        FOR_LANES(lane, forecast->lanes) {
            uint64_t last = forecast->counters[2][i].lane[lane];
            bool moves =
                last != forecast->counters[1][i].lane[lane] || last != forecast->counters[0][i].lane[lane];
            bool counts = forecast_counter_step(forecast, i, lane);
            if (moves && !counts && !forecast->sleeps && !(contended && decides)) return false;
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
        if (!contended && (cell->is_disturbed || (moves && !forecast_cell_step(cell) && !is_jitter)))
            return false;
        offer->counts |= forecast_cell_step(cell) && (cell->poll || !cell->bytes);
        if (cell->poll && (contended || !cell->changers))
            offer->poller =
                (Actor){warp->first_thread + first_lane(cell->lanes & forecast->lanes), cell->poll};
    }
    return true;
}

static bool is_a_counters_step(const Forecast *forecast, unsigned lane, uint64_t move, uint64_t mask) {
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) {
        uint64_t step = forecast_counter_step(forecast, i, lane);
        if (!((step - move) & mask) || !((step + move) & mask)) return true;
    }
    return false;
}

/* Beside values that change unevenly, only a gap that moves as a counter does can be trusted. */
static uint64_t passes_until_a_gap_closes(const Forecast *forecast, bool is_noisy) {
    const Pass *first = &forecast->passes[0], *second = &forecast->passes[1];
    uint64_t soonest = UINT64_MAX;
    for (uint32_t i = 0; i < second->comparisons->len; i++) {
        const Comparison *before = &g_array_index(first->comparisons, Comparison, i),
                         *after = &g_array_index(second->comparisons, Comparison, i);
        uint64_t mask = after->mask;
        FOR_LANES(lane, forecast->lanes & before->lanes & after->lanes) {
            uint64_t gap = after->gaps.lane[lane], move = gap - before->gaps.lane[lane];
            uint64_t up = move & mask, down = -move & mask;
            if (up && (!is_noisy || is_a_counters_step(forecast, lane, move, mask)))
                soonest = MIN(soonest, up < down ? (-gap & mask) / up : (gap & mask) / down);
        }
    }
    return soonest;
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
    offer->passes = passes_until_a_gap_closes(forecast, is_noisy);
    return !contended || could_lose_so_often(warp, forecast);
}
