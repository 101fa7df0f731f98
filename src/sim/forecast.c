#include "sim/forecast_parts.h"
#include "sim/spin.h"
#include "sim/vigil.h"

enum {
    MARGIN = 2, /* passes that are left for the loop to make itself */
    /* After a leap the loop may start another count. This is enough to get there, and for a float's rounding
     * to settle at its next exponent. */
    FURTHER_MEASUREMENTS = 4,
    /* A wait that is nested or retried must get through all its tries before the others are given their turn.
     * In warp instructions: enough for that, and few enough that endless retries hold nobody up for long. */
    UNFAIR_LENGTH = 1 << 17,
    /* One that has not ended by then may only be counting round, and is left to be proved a spin. */
    LAST_PASS = 256,
    FAR_OFF = 1 << 26, /* passes */
};

/* With no limit in sight, as when the count is divided before it is compared, leaps grow up to this. */
#define BLIND_REACH (UINT64_C(1) << 40)

void forecast_drop(Warp *warp, Forecast *forecast) {
    Forecast **link = &warp->forecast;
    while (*link != forecast) link = &(*link)->next;
    *link = forecast->next;
    for (int i = 0; i < 2; i++) g_array_unref(forecast->passes[i].comparisons);
    g_array_unref(forecast->cells);
    g_hash_table_unref(forecast->actions);
    g_free(forecast);
}

void forecast_clear(Warp *warp) {
    while (warp->forecast) forecast_drop(warp, warp->forecast);
}

static Forecast *forecast_of(const Warp *warp, const Context *context, const PtxLoop *loop, LaneMask lanes,
                             bool by_epochs) {
    for (Forecast *forecast = warp->forecast; forecast; forecast = forecast->next)
        if (forecast->loop == loop && forecast->context == context && forecast->lanes & lanes &&
            forecast->by_epochs == by_epochs)
            return forecast;
    return NULL;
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
    forecast->actions = g_hash_table_new(NULL, NULL);
    forecast->cells = g_array_new(false, false, sizeof(Cell));
    for (int i = 0; i < 2; i++)
        forecast->passes[i].comparisons = g_array_new(false, false, sizeof(Comparison));
    forecast->next = warp->forecast;
    PtxFrame frame = warp_frame(device, warp, group->context);
    take_reading(&frame, forecast, 0);
    return warp->forecast = forecast;
}

/* A proof that is under way would take the leap for a pass. */
static bool may_leap(const Device *device, const Forecast *forecast) {
    return !device->hashing && forecast->releases == device->releases;
}

static Forecast *partner_in(const Warp *other, const Forecast *forecast) {
    Forecast *partner = forecast_of(other, forecast->context, forecast->loop, ALL_LANES, forecast->by_epochs);
    return partner && partner->stage == OFFERED && partner->began_at == forecast->began_at ? partner : NULL;
}

static bool agree(const Device *device, Block *block, const Forecast *forecast) {
    if (!may_leap(device, forecast)) return false;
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
        partner->reach = forecast->reach;
        partner->stage = AGREED;
    }
    return true;
}

/* Forecasts of outer loops, and by epochs, must not take this for another warp's doing. */
static void move_cell(Warp *warp, const Cell *cell, uint64_t by) {
    size_t stack = (size_t)first_lane(cell->lanes) * warp->local_size;
    uint8_t *bytes = cell->bytes ? cell->bytes : warp->local + stack + (cell->address - PTX_LOCAL_WINDOW);
    bytes_store(bytes, bytes_load(bytes, cell->size) + by, cell->size);
    for (const Forecast *other = warp->forecast; other; other = other->next)
        for (guint i = 0; i < other->cells->len; i++) {
            Cell *same = &g_array_index(other->cells, Cell, i);
            if (same != cell && same->address == cell->address && same->lanes & cell->lanes)
                same->values[2] = bytes_load(bytes, cell->size);
        }
}

static void move_on(const Device *device, Warp *warp, Forecast *forecast, LaneMask lanes, uint64_t passes) {
    PtxFrame frame = warp_frame(device, warp, forecast->context);
    const PtxOperands carried = forecast->loop->carried;
    for (uint32_t i = 0; i < carried.count; i++)
        FOR_LANES(lane, carried.items[i].kind == PTX_REGISTER ? lanes : 0)
    frame.registers[carried.items[i].index].lane[lane] += passes * forecast_counter_step(forecast, i, lane);
    for (guint i = 0; i < forecast->cells->len && forecast->releases == device->releases; i++) {
        Cell *cell = &g_array_index(forecast->cells, Cell, i);
        if (!(cell->changers & lanes)) continue;
        move_cell(warp, cell, passes * forecast_cell_step(forecast, cell));
        cell->changers = 0;
    }
    spin_abandon_loop(warp, lanes, forecast->loop);
}

static bool keep_others_out(Device *device) {
    if (!device->unfair_until) device->unfair_until = device->instructions + UNFAIR_LENGTH;
    if (device->instructions >= device->unfair_until) return false;
    device->progress_at = device->instructions;
    return true;
}

/* A wait may look at its limit only on every thousandth try, or 4,096th. So a long leap is cut short to end
 * just before a count that all such numbers divide. */
static uint64_t rounded(const Forecast *forecast, uint64_t passes) {
    enum { ROUND = (1 << 16) * 625 };
    unsigned lane = first_lane(forecast->lanes);
    for (uint32_t i = 0; i < forecast->loop->carried.count && !forecast->has_barrier; i++) {
        uint64_t step = forecast_counter_step(forecast, i, lane);
        if (!step || step > ROUND || passes / 4 < ROUND / step) continue;
        return passes - 1 - (forecast->counters[2][i].lane[lane] + passes * step) % ROUND / step;
    }
    return passes;
}

/* A limit that is very far off may be only where a remainder would wrap round, so it is neared in steps too.
 * Epochs have been through their remainders. */
static uint64_t passes_to_skip(const Forecast *forecast) {
    const Offer *offer = &forecast->offer;
    uint64_t most = offer->passes - MIN(offer->passes, MARGIN);
    if (offer->passes == UINT64_MAX && (!offer->counts || forecast->reach > BLIND_REACH)) return 0;
    bool is_sure = forecast->by_epochs && offer->passes != UINT64_MAX;
    return is_sure || most < FAR_OFF || most < forecast->reach ? most : rounded(forecast, forecast->reach);
}

static bool leap(Device *device, Warp *warp, Forecast *forecast, LaneMask lanes) {
    const Offer *offer = &forecast->offer;
    uint64_t passes = passes_to_skip(forecast);
    if (!offer->poller.thread || !passes) return false;
    move_on(device, warp, forecast, lanes, passes);
    if (!device->gave_up.thread) device->gave_up = offer->poller;
    keep_others_out(device);
    vigil_note_leap(device, warp);
    return true;
}

typedef enum { MEASURING, REFUSED, STOOD, LEAPT } Outcome;

/* Once a block has agreed, every lane must leap, though a warp may come to the loop's head in parts. */
static Outcome leap_as_agreed(Device *device, Warp *warp, Forecast *forecast, LaneMask lanes) {
    if (forecast->stage == OFFERED && !agree(device, warp->block, forecast)) return REFUSED;
    bool has_leapt = leap(device, warp, forecast, lanes & forecast->lanes);
    forecast->lanes &= ~lanes;
    return forecast->lanes ? MEASURING : has_leapt ? LEAPT : STOOD;
}

static Outcome advance(Device *device, Warp *warp, Forecast *forecast, LaneMask lanes) {
    if (forecast->stage >= OFFERED) return leap_as_agreed(device, warp, forecast, lanes);
    forecast->lanes &= lanes;
    PtxFrame frame = warp_frame(device, warp, forecast->context);
    take_reading(&frame, forecast, (int)forecast->stage + 1);
    if (forecast->stage == SECOND_PASS && !forecast_make_offer(device, warp, forecast)) return REFUSED;
    if (forecast->stage == FIRST_PASS || forecast->has_barrier) {
        forecast->stage++;
        return MEASURING;
    }
    return may_leap(device, forecast) && leap(device, warp, forecast, forecast->lanes) ? LEAPT : STOOD;
}

static bool has_begun_an_epoch(const PtxFrame *frame, Forecast *forecast) {
    uint32_t moved = 0;
    for (uint32_t i = 0; i < forecast->loop->carried.count; i++) {
        uint64_t value = operand_value(frame, forecast->loop->carried.items[i], first_lane(forecast->lanes));
        moved |= (uint32_t)(value != forecast->last[i]) << i;
        forecast->last[i] = value;
    }
    bool begun = moved & ~forecast->moved;
    forecast->moved = moved;
    for (guint i = 0; i < forecast->cells->len; i++) {
        Cell *cell = &g_array_index(forecast->cells, Cell, i);
        begun |= cell->moves && !cell->moved;
        cell->moved = cell->moves;
        cell->moves = false;
    }
    return begun;
}

static bool has_turned_idly(Forecast *forecast) {
    enum { FEW = 3 };
    bool turned = forecast->passes[forecast->stage].turned;
    forecast->idle_turns += turned && !forecast->in_step;
    return turned && forecast->idle_turns >= FEW;
}

static void forget_pass(Pass *pass) {
    *pass = (Pass){.comparisons = g_array_set_size(pass->comparisons, 0)};
}

/* An epoch may have to be run pass by pass, which only some schedules can afford. */
static Outcome follow_epochs(Device *device, Warp *warp, Forecast *forecast, uint32_t pass) {
    PtxFrame frame = warp_frame(device, warp, forecast->context);
    bool begun = has_begun_an_epoch(&frame, forecast) && pass - forecast->began_at > 2;
    begun |= has_turned_idly(forecast);
    if (begun && !forecast->in_step) take_reading(&frame, forecast, 0);
    Outcome outcome =
        begun && forecast->in_step ? advance(device, warp, forecast, forecast->lanes) : MEASURING;
    forecast->in_step |= begun;
    if (outcome != MEASURING || forecast->has_barrier || !keep_others_out(device))
        forecast_drop(warp, forecast);
    else
        forget_pass(&forecast->passes[forecast->stage]);
    return outcome;
}

static void follow_passes(Device *device, Warp *warp, const Group *group, Forecast *forecast, uint32_t pass) {
    const PtxLoop *loop = forecast->loop;
    Outcome outcome = advance(device, warp, forecast, group->lanes);
    if (outcome == MEASURING) return;
    uint32_t further = outcome == LEAPT ? FURTHER_MEASUREMENTS : forecast->measurements_left;
    uint64_t reach = forecast->reach;
    bool is_a_counted_wait = outcome != REFUSED && forecast->offer.counts && forecast->offer.poller.thread;
    forecast_drop(warp, forecast);
    if (is_a_counted_wait && schedule_outwaits(device->config.schedule) &&
        !forecast_of(warp, group->context, loop, group->lanes, true) && keep_others_out(device))
        begin(device, warp, group, loop, pass)->by_epochs = true;
    if (!further || (pass > LAST_PASS && !forecast_of(warp, group->context, loop, group->lanes, true)))
        return;
    forecast = begin(device, warp, group, loop, pass);
    forecast->measurements_left = further - 1;
    forecast->reach = MIN(reach + reach / 2, UINT64_MAX / 4);
}

void forecast_loop_head(Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                        const LoopMark *mark) {
    uint32_t pass = mark->passes;
    Forecast *epochs = forecast_of(warp, group->context, loop, group->lanes, true);
    Forecast *forecast = forecast_of(warp, group->context, loop, group->lanes, false);
    if (epochs) epochs->lanes &= group->lanes;
    if (epochs && follow_epochs(device, warp, epochs, pass) == LEAPT) {
        if (forecast) forecast_drop(warp, forecast);
        begin(device, warp, group, loop, pass)->measurements_left = FURTHER_MEASUREMENTS;
    } else if (forecast) {
        follow_passes(device, warp, group, forecast, pass);
    } else if (pass >= 2 && !(pass & (pass - 1)) && mark->polls != warp->block->polls &&
               loop->carried.count <= COUNTER_LIMIT) {
        begin(device, warp, group, loop, pass);
    }
}
