#include "sim/forecast_parts.h"

enum {
    MARGIN = 2, /* passes that are left for the loop to make itself */
    /* After a float's leap: enough to reach the next exponent, and for its rounding to settle there. */
    FURTHER_MEASUREMENTS = 4,
    /* A wait that is nested or retried must get through all its tries before the others are given their turn.
     * In warp instructions: enough for that, and few enough that endless retries hold nobody up for long. */
    UNFAIR_LENGTH = 1 << 17,
};

/* With no limit in sight, as when the count is divided before it is compared, leaps grow up to this. */
#define BLIND_REACH (UINT64_C(1) << 40)

void forecast_drop(Warp *warp, Forecast *forecast) {
    Forecast **link = &warp->forecast;
    while (*link != forecast) link = &(*link)->next;
    *link = forecast->next;
    for (int i = 0; i < 2; i++) g_array_unref(forecast->passes[i].comparisons);
    g_array_unref(forecast->cells);
    g_free(forecast);
}

void forecast_clear(Warp *warp) {
    while (warp->forecast) forecast_drop(warp, warp->forecast);
}

static Forecast *forecast_of(const Warp *warp, const Context *context, const PtxLoop *loop, LaneMask lanes) {
    Forecast *forecast = warp->forecast;
    while (forecast && !(forecast->loop == loop && forecast->context == context && forecast->lanes & lanes))
        forecast = forecast->next;
    return forecast;
}

static void take_reading(const PtxFrame *frame, Forecast *forecast, int when) {
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) FOR_LANES(lane, forecast->lanes)
    forecast->counters[when][i].lane[lane] = operand_value(frame, forecast->loop->carried.items[i], lane);
    for (guint i = 0; i < forecast->cells->len; i++) {
        Cell *cell = &g_array_index(forecast->cells, Cell, i);
        cell->values[when] = cell->values[2];
    }
}

static Forecast *begin(const Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                       uint32_t pass) {
    Forecast *forecast = g_new0(Forecast, 1);
    forecast->loop = loop;
    forecast->context = group->context;
    forecast->lanes = group->lanes;
    forecast->began_at = pass;
    forecast->reach = MAX(pass, 2 * MARGIN);
    forecast->releases = device->releases;
    forecast->cells = g_array_new(false, false, sizeof(Cell));
    for (int i = 0; i < 2; i++)
        forecast->passes[i].comparisons = g_array_new(false, false, sizeof(Comparison));
    forecast->next = warp->forecast;
    PtxFrame frame = warp_frame(device, warp, group->context);
    take_reading(&frame, forecast, 0);
    return warp->forecast = forecast;
}

/* The step of a value that made two equal ones, or else 0. */
static uint64_t even_step(uint64_t first, uint64_t second, uint64_t third) {
    return third - second == second - first ? third - second : 0;
}

static uint64_t counter_step(const Forecast *forecast, uint32_t index, unsigned lane) {
    if (forecast->loop->carried.items[index].kind != PTX_REGISTER) return 0;
    return even_step(forecast->counters[0][index].lane[lane], forecast->counters[1][index].lane[lane],
                     forecast->counters[2][index].lane[lane]);
}

static uint64_t cell_step(const Cell *cell) {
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
            bool counts = counter_step(forecast, i, lane);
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
        if (!contended && (cell->is_disturbed || (moves && !cell_step(cell) && !is_jitter))) return false;
        offer->counts |= cell_step(cell) && (cell->poll || !cell->bytes);
        if (cell->poll && (contended || !cell->changers))
            offer->poller =
                (Actor){warp->first_thread + first_lane(cell->lanes & forecast->lanes), cell->poll};
    }
    return true;
}

static bool is_a_counters_step(const Forecast *forecast, unsigned lane, uint64_t move, uint64_t mask) {
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) {
        uint64_t step = counter_step(forecast, i, lane);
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

/* No thread loses more often than there are rivals, so a limit near their number may be sound. One that is
 * far above it is not made from it, and a larger input would bring as many. */
static bool could_lose_so_often(const Warp *warp, uint64_t passes) {
    const Launch *launch = warp->block->launch;
    return passes != UINT64_MAX && passes > (uint64_t)launch->block_count * launch->threads / 2;
}

static bool make_offer(const Device *device, const Warp *warp, Forecast *forecast) {
    Offer *offer = &forecast->offer;
    bool contended = is_contended(forecast), is_noisy = contended;
    if (!passes_are_alike(device, warp, forecast) ||
        !review_registers(forecast, contended, offer, &is_noisy) ||
        !review_cells(warp, forecast, contended, offer))
        return false;
    offer->passes = passes_until_a_gap_closes(forecast, is_noisy);
    return !contended || could_lose_so_often(warp, offer->passes);
}

static Forecast *partner_in(const Warp *other, const Forecast *forecast) {
    Forecast *partner = forecast_of(other, forecast->context, forecast->loop, ALL_LANES);
    return partner && partner->stage == OFFERED && partner->began_at == forecast->began_at ? partner : NULL;
}

static bool agree(Block *block, const Forecast *forecast) {
    Offer common = forecast->offer;
    for (const Warp *other = block->warps; other < block->warps + block->launch->warps; other++) {
        const Forecast *partner = partner_in(other, forecast);
        if (!partner && other->live) return false;
        if (!partner) continue;
        common = (Offer){MIN(common.passes, partner->offer.passes), common.counts || partner->offer.counts,
                         common.poller.thread ? common.poller : partner->offer.poller};
    }
    /* The pass that was spent on agreeing counts too. */
    if (common.passes && common.passes != UINT64_MAX) common.passes--;
    for (const Warp *other = block->warps; other < block->warps + block->launch->warps; other++) {
        Forecast *partner = partner_in(other, forecast);
        if (!partner) continue;
        partner->offer = common;
        partner->stage = AGREED;
    }
    return true;
}

static void move_on(Warp *warp, const PtxFrame *frame, const Forecast *forecast, uint64_t passes) {
    const PtxOperands carried = forecast->loop->carried;
    for (uint32_t i = 0; i < carried.count; i++)
        FOR_LANES(lane, carried.items[i].kind == PTX_REGISTER ? forecast->lanes : 0)
    frame->registers[carried.items[i].index].lane[lane] += passes * counter_step(forecast, i, lane);
    for (guint i = 0; i < forecast->cells->len; i++) {
        const Cell *cell = &g_array_index(forecast->cells, Cell, i);
        if (!(cell->changers & forecast->lanes)) continue;
        size_t stack = (size_t)first_lane(cell->lanes) * warp->local_size;
        uint8_t *bytes = cell->bytes ? cell->bytes : warp->local + stack + (cell->address - PTX_LOCAL_WINDOW);
        bytes_store(bytes, bytes_load(bytes, cell->size) + passes * cell_step(cell), cell->size);
    }
}

/* Returns how many more measurements to make at once. */
static uint32_t leap(Device *device, Warp *warp, const PtxFrame *frame, const Forecast *forecast) {
    const Offer *offer = &forecast->offer;
    bool is_blind = offer->passes == UINT64_MAX;
    uint64_t passes = is_blind ? forecast->reach : offer->passes - MIN(offer->passes, MARGIN);
    if (!offer->poller.thread || !passes || forecast->releases != device->releases ||
        (is_blind && (!offer->counts || passes > BLIND_REACH)))
        return 0;
    move_on(warp, frame, forecast, passes);
    if (!device->gave_up.thread) {
        device->gave_up = offer->poller;
        device->unfair_until = device->instructions + UNFAIR_LENGTH;
    }
    if (device->instructions < device->unfair_until) device->progress_at = device->instructions;
    return forecast->has_floats ? FURTHER_MEASUREMENTS : is_blind;
}

/* Returns whether the forecast goes on for another pass. `*further` is set if it has leapt. */
static bool advance(Device *device, Warp *warp, Forecast *forecast, uint32_t *further) {
    PtxFrame frame = warp_frame(device, warp, forecast->context);
    if (forecast->stage <= SECOND_PASS) take_reading(&frame, forecast, (int)forecast->stage + 1);
    if (forecast->stage == SECOND_PASS && !make_offer(device, warp, forecast)) return false;
    if (forecast->stage == FIRST_PASS || (forecast->stage == SECOND_PASS && forecast->has_barrier))
        return ++forecast->stage;
    if (forecast->stage != OFFERED || agree(warp->block, forecast))
        *further = MAX(leap(device, warp, &frame, forecast), *further);
    return false;
}

void forecast_loop_head(Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                        const LoopMark *mark) {
    Forecast *forecast = forecast_of(warp, group->context, loop, group->lanes);
    if (!forecast) {
        bool is_due = mark->passes >= 2 && !(mark->passes & (mark->passes - 1));
        if (is_due && mark->polls != warp->block->polls && loop->carried.count <= COUNTER_LIMIT)
            begin(device, warp, group, loop, mark->passes);
        return;
    }
    forecast->lanes &= group->lanes;
    uint32_t further = forecast->measurements_left;
    uint64_t reach = forecast->reach;
    if (advance(device, warp, forecast, &further)) return;
    forecast_drop(warp, forecast);
    if (!further) return;
    forecast = begin(device, warp, group, loop, mark->passes);
    forecast->measurements_left = further - 1;
    forecast->reach = reach + reach / 2;
}
