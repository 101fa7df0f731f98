/* Which of a warp's lanes each strategy moves. */
#include "sim/execute.h"
#include "sim/scheduler.h"
#include "sim/warp.h"

static LaneMask some_of(Random *random, LaneMask lanes) {
    LaneMask pivot = lane_bit(random_below(random, WARP_SIZE));
    LaneMask patterns[] = {pivot - 1, ~(pivot - 1), (LaneMask)random_next(random), lanes & -lanes,
                           lanes & (lanes - 1)};
    LaneMask some = lanes & patterns[random_below(random, G_N_ELEMENTS(patterns))];
    return some ? some : lanes;
}

LaneMask lanes_choose(Device *device, Warp *warp) {
    Scheduler *scheduler = device->scheduler;
    Random *random = &scheduler->random;
    if (device->config.model == MODEL_LOCKSTEP) return ALL_LANES;
    if (scheduler->strategy == STRATEGY_LAG) return lag_leaders(device, warp);
    bool splits = scheduler->strategy == STRATEGY_SPLIT;
    if (!splits && (scheduler->strategy != STRATEGY_RANDOM || warp->group_count == 1)) return ALL_LANES;
    if (random_below(random, 4)) return ALL_LANES;
    Group *group = &warp->groups[random_below(random, warp->group_count)];
    if (group->state != LANES_RUNNING) return ALL_LANES;
    return splits ? warp_split(warp, group, some_of(random, group->lanes))->lanes : group->lanes;
}

/* With an odd seed, lanes that skip a branch go on before those that take it. */
static Group *foremost_group(const Device *device, Warp *warp) {
    const Scheduler *scheduler = device->scheduler;
    Group *chosen = warp_choose(device, warp);
    if (!chosen || device->config.model == MODEL_LOCKSTEP || scheduler->schedule.seed % 2 == 0) return chosen;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->state == LANES_RUNNING && !(group->lanes & warp->deferred) &&
            group->context == chosen->context && group->pc > chosen->pc)
            chosen = group;
    return chosen;
}

/* Lanes may count on getting one value from it, and a split elsewhere would seldom show that. */
static bool is_worth_parting_at(const Group *group) {
    const PtxInstr *instr = group_instr(group);
    bool reads = instr->op == PTX_ATOMIC || (instr->op == PTX_LOAD && instr->order != PTX_WEAK);
    return reads_active_mask(instr) || (reads && instr->flags & PTX_RESULT_USED && group->lanes == ALL_LANES);
}

static Group *maybe_parted(const Device *device, Warp *warp, Group *group) {
    Scheduler *scheduler = device->scheduler;
    bool parts = scheduler->strategy == STRATEGY_SPLIT && device->config.model == MODEL_MODERN &&
                 is_worth_parting_at(group) && random_below(&scheduler->random, 4);
    return parts ? warp_split(warp, group, some_of(&scheduler->random, group->lanes)) : group;
}

static Group *favoured_group(const Device *device, Warp *warp, LaneMask favoured) {
    if (favoured == ALL_LANES) return warp_choose(device, warp);
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->lanes & favoured && group->state == LANES_RUNNING) return group;
    return NULL;
}

Group *lanes_next_group(const Device *device, Warp *warp, LaneMask favoured) {
    if (device->scheduler->strategy == STRATEGY_PROMPT) return foremost_group(device, warp);
    if (device->scheduler->strategy == STRATEGY_LAG) return lag_next_group(device, warp, favoured != 0);
    Group *group = favoured_group(device, warp, favoured);
    return group ? maybe_parted(device, warp, group) : NULL;
}
