/* The `lag` strategy, under which some lanes move only when nothing else can. */
#include "sim/scheduler.h"
#include "sim/warp.h"

/* The last lane is the likeliest to have no job, and the first to have one of its own. Lanes may be waiting
 * for the one that lags, so for a part of the time none does. */
LaneMask lag_leaders(const Device *device, const Warp *warp) {
    LaneMask running = warp_lanes_in(warp, LANES_RUNNING);
    if (device->config.model == MODEL_LOCKSTEP || device->instructions / QUANTUM % 3 == 2 || !running)
        return running;
    if (device->scheduler->sleepers_lag) return running & ~warp->asleep;
    bool is_first = device->scheduler->schedule.seed % 4 == 0;
    return running &
           ~lane_bit(is_first ? first_lane(warp->live) : WARP_SIZE - 1U - __builtin_clz(warp->live));
}

typedef enum { LAGS_MOST, LAGS, LEADS } Standing;

/* Of the lanes that lag, the last to move goes on. So one that nobody waits for falls ever further behind. */
static Standing bring_foremost_forward(Device *device) {
    Scheduler *scheduler = device->scheduler;
    guint count = scheduler_ready_count(scheduler), first = random_below(&scheduler->random, count),
          chosen = first;
    Standing best = LAGS_MOST;
    for (guint i = 0; i < MIN(count, LOOKAHEAD) && best != LEADS; i++) {
        const Warp *warp = scheduler->ready->pdata[scheduler->front + (first + i) % count];
        bool was_needed = warp->first_thread == scheduler->last_laggard;
        Standing standing = lag_leaders(device, warp) ? LEADS : was_needed ? LAGS : LAGS_MOST;
        if (standing > best) chosen = (first + i) % count;
        best = MAX(best, standing);
    }
    scheduler_bring_forward(scheduler, chosen);
    return best;
}

void lag_choose_warp(Device *device) {
    Standing standing = bring_foremost_forward(device);
    if (standing != LEADS && wake_changed(device, LOOKAHEAD, true)) standing = bring_foremost_forward(device);
    if (standing == LEADS) return;
    Warp *warp = scheduler_front(device->scheduler);
    device->scheduler->last_laggard = warp->first_thread;
    LaneMask sleepers = warp_lanes_in(warp, LANES_RUNNING);
    for (uint32_t skipped = random_below(&device->scheduler->random, lane_count(sleepers)); skipped;
         skipped--)
        sleepers &= sleepers - 1;
    for (const Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->lanes & sleepers & -sleepers) warp->asleep &= ~group->lanes;
}

Group *lag_next_group(const Device *device, Warp *warp, bool only_leaders) {
    Group *chosen = warp_choose(device, warp);
    LaneMask leaders = lag_leaders(device, warp);
    if (!chosen || device->config.model == MODEL_LOCKSTEP) return chosen;
    if (!leaders) return only_leaders ? NULL : chosen;
    for (Group *group = warp->groups; !(chosen->lanes & leaders); group++) chosen = group;
    return warp_split(warp, chosen, chosen->lanes & leaders);
}
