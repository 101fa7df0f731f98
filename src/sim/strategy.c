/* The strategies. Each is as unfair as it likes for a while, but in the end lets every warp run. */
#include "sim/late.h"
#include "sim/launch.h"
#include "sim/scheduler.h"
#include "sim/stall.h"
#include "sim/vigil.h"
#include "sim/warp.h"

enum {
    LONGEST_BURST = 64 * QUANTUM,
    CROWD = 256, /* warps that an eager strategy keeps started; more add time, and few new orders */
    HIGH_PRIORITY = 1 << 30,
};

static bool is_lazy(Strategy strategy) {
    return strategy == STRATEGY_IN_ORDER || strategy == STRATEGY_REVERSED;
}

static bool uses_priorities(Strategy strategy) {
    return strategy >= STRATEGY_PRIORITY && strategy != STRATEGY_LAG;
}

/* The block, or the one warp of it, that is starved or run ahead. */
static bool is_singled_out(const Scheduler *scheduler, const Warp *warp) {
    const Launch *launch = warp->block->launch;
    Random random = {scheduler->schedule.seed + launch->number};
    uint32_t among = MIN(launch->block_count, MAX(4, CROWD / launch->warps));
    /* The first block and the first warp so often have a job of their own that they get extra chances. */
    uint32_t block = random_below(&random, 3) ? random_below(&random, among) : 0;
    uint32_t index = random_below(&random, 3) ? random_below(&random, launch->warps) : 0;
    bool whole = launch->block_count > 1 && random_below(&random, 2);
    return warp->block->index == block && (whole || warp->index == index);
}

void scheduler_welcome(Device *device, Block *block) {
    Scheduler *scheduler = device->scheduler;
    uint32_t warps = block->launch->warps;
    scheduler->running_warps += warps;
    for (uint32_t i = 0; i < warps; i++) {
        Warp *warp = &block->warps[scheduler->strategy == STRATEGY_REVERSED ? warps - 1 - i : i];
        warp->priority = 0;
        if (scheduler->strategy == STRATEGY_PRIORITY)
            warp->priority = 1 + random_below(&scheduler->random, HIGH_PRIORITY);
        if (scheduler->strategy == STRATEGY_AHEAD && is_singled_out(scheduler, warp))
            warp->priority = HIGH_PRIORITY;
        if (scheduler->strategy == STRATEGY_HESITATE)
            warp->priority =
                1 + (int64_t)(hash_mix(hash_add(scheduler->schedule.seed, block->serial)) % HIGH_PRIORITY);
        warp_settle(device, warp);
    }
}

void strategy_note_ready(Scheduler *scheduler, Warp *warp) {
    if (scheduler->strategy == STRATEGY_PROMPT)
        warp->priority = 1 + random_below(&scheduler->random, HIGH_PRIORITY);
}

static guint position_to_start(Scheduler *scheduler, guint count) {
    bool turns_back = scheduler->strategy == STRATEGY_ROUND_ROBIN && scheduler->schedule.seed;
    if (scheduler->strategy == STRATEGY_REVERSED || turns_back) return count - 1;
    if (scheduler->strategy != STRATEGY_RANDOM && scheduler->strategy != STRATEGY_PRIORITY) return 0;
    guint from_end = random_below(&scheduler->random, MIN(count, 16));
    return random_below(&scheduler->random, 2) ? from_end : count - 1 - from_end;
}

static Launch *launch_to_start(const Device *device) {
    Scheduler *scheduler = device->scheduler;
    guint count = device->unfinished->len;
    guint first = count > 1 && !is_lazy(scheduler->strategy) ? random_below(&scheduler->random, count) : 0;
    for (guint i = 0; i < count; i++) {
        Launch *launch =
            device->unfinished
                ->pdata[scheduler->strategy == STRATEGY_REVERSED ? count - 1 - i : (first + i) % count];
        if (launch->unstarted.length) return launch;
    }
    return NULL;
}

bool strategy_start_more(Device *device, uint32_t count, bool needed) {
    Scheduler *scheduler = device->scheduler;
    uint32_t started = 0;
    for (Launch *launch; started < count && !device->faulted && (launch = launch_to_start(device)); started++)
        block_start(device, launch, position_to_start(scheduler, launch->unstarted.length), needed);
    return started;
}

void strategy_start_blocks(Device *device) {
    const Scheduler *scheduler = device->scheduler;
    if (is_lazy(scheduler->strategy)) return;
    while ((scheduler->running_warps < CROWD || device->blocks->len < 4) &&
           strategy_start_more(device, 1, false)) {
    }
}

static guint highest_priority(const Scheduler *scheduler) {
    Warp *const *queue = (Warp *const *)scheduler->ready->pdata + scheduler->front;
    guint best = 0;
    for (guint i = 1; i < MIN(scheduler_ready_count(scheduler), LOOKAHEAD); i++)
        if (queue[i]->priority > queue[best]->priority) best = i;
    return best;
}

/* A warp that has been set back runs only after everyone who could be woken has been. */
static void choose_warp(Device *device) {
    Scheduler *scheduler = device->scheduler;
    if (scheduler->strategy == STRATEGY_LAG) lag_choose_warp(device);
    if (scheduler->strategy == STRATEGY_RANDOM || scheduler->strategy == STRATEGY_SPLIT)
        scheduler_bring_forward(scheduler,
                                random_below(&scheduler->random, scheduler_ready_count(scheduler)));
    if (!uses_priorities(scheduler->strategy)) return;
    scheduler_bring_forward(scheduler, highest_priority(scheduler));
    if (scheduler_front(scheduler)->priority < 0 && wake_changed(device, LOOKAHEAD, true))
        scheduler_bring_forward(scheduler, highest_priority(scheduler));
}

static uint32_t burst_length(const Device *device, const Warp *warp) {
    Scheduler *scheduler = device->scheduler;
    if (scheduler->strategy == STRATEGY_LAG && !lag_leaders(device, warp)) return 1;
    if (is_lazy(scheduler->strategy) || warp->priority > 0) return UINT32_MAX;
    if (scheduler->strategy == STRATEGY_ROUND_ROBIN || warp->priority < 0) return 1;
    return 1 + random_below(&scheduler->random, 1U << random_below(&scheduler->random, 5));
}

/* Setbacks come mostly just after a strong access, since those open the windows that bugs need. */
static bool is_set_back(Device *device, const Warp *warp) {
    Scheduler *scheduler = device->scheduler;
    uint32_t rarity = 2U << hash_mix(scheduler->schedule.seed) % 4;
    if (scheduler->strategy == STRATEGY_PRIORITY)
        return !random_below(&scheduler->random, device->strong_turn ? 2 * rarity : 16 * rarity);
    if (scheduler->strategy == STRATEGY_PROMPT) return device->strong_turn;
    if (scheduler->strategy == STRATEGY_HESITATE)
        return device->looking_turn && !random_below(&scheduler->random, 1 + rarity / 8);
    return scheduler->strategy == STRATEGY_STARVE && warp->priority == 0 && is_singled_out(scheduler, warp) &&
           !random_below(&scheduler->random, device->strong_turn ? rarity / 2 : 2 * rarity);
}

/* Under `prompt` the warp that was set back last goes on first, so each signal has all its effects before the
 * next is sent. Under `hesitate` that leaves what the earliest saw as far out of date as can be. Not always,
 * or the earliest would never get as far as waiting. */
static void set_back(Device *device, Warp *warp) {
    enum { RARELY = 32 };
    Scheduler *scheduler = device->scheduler;
    bool is_next = (scheduler->strategy == STRATEGY_PROMPT || scheduler->strategy == STRATEGY_HESITATE) &&
                   random_below(&scheduler->random, RARELY);
    warp->priority = is_next ? SET_BACK + (int64_t)device->instructions : --scheduler->lowest_priority;
}

/* Lanes that were woken to read the clock may take a quantum to park again. Waking them for that would keep
 * the device busy for ever, and time skips only when it is not. */
static bool clock_is_due(Device *device) {
    Scheduler *scheduler = device->scheduler;
    return device->instructions - device->timed_park_at > QUANTUM ||
           device->instructions - scheduler->clock_at > (uint64_t)QUANTUM * 8 * scheduler->running_warps;
}

/* Whoever has run for a whole quantum without anyone finishing may be waiting for a warp that is held out. */
static void keep_fair(Device *device, Warp *warp) {
    Scheduler *scheduler = device->scheduler;
    if (device->instructions - MAX(scheduler->fairness_at, device->progress_at) < QUANTUM) return;
    scheduler->fairness_at = device->instructions;
    late_arrive(device, NULL);
    if (uses_priorities(scheduler->strategy)) warp->priority = --scheduler->lowest_priority;
    if (!wake_changed(device, LOOKAHEAD, true) && clock_is_due(device)) wake_timed(device, false);
    if (scheduler->running_warps * (uint64_t)QUANTUM < device->instructions - device->progress_at)
        strategy_start_more(device, 1, stall_needs_a_block(device));
}

typedef struct {
    uint64_t began_at, ends_at;
    uint32_t polls, turns;
} Burst;

/* A warp that polls nothing waits for nobody, so a lazy strategy lets it get far ahead. */
static bool goes_on(Device *device, const Warp *warp, Burst *burst) {
    if (device->faulted) return false;
    if (vigil_holds(device, warp)) return true;
    if (!burst->turns--) return false;
    if (device->instructions < burst->ends_at) return true;
    burst->ends_at += QUANTUM;
    return is_lazy(device->scheduler->strategy) && warp->block->polls == burst->polls &&
           device->instructions - burst->began_at < LONGEST_BURST;
}

void strategy_burst(Device *device) {
    Scheduler *scheduler = device->scheduler;
    if (!is_lazy(scheduler->strategy) && scheduler->parked->len)
        wake_changed(device, scheduler->strategy == STRATEGY_AHEAD ? 16 : 2, true);
    choose_warp(device);
    Warp *warp = scheduler_front(scheduler);
    LaneMask favoured = lanes_choose(device, warp);
    Burst burst = {device->instructions, device->instructions + QUANTUM, warp->block->polls,
                   burst_length(device, warp)};
    Group *group;
    while (goes_on(device, warp, &burst) && (group = lanes_next_group(device, warp, favoured))) {
        scheduler_turn(device, group);
        if (!uses_priorities(scheduler->strategy) || vigil_holds(device, warp) || !is_set_back(device, warp))
            continue;
        set_back(device, warp);
        break;
    }
    if (!device->faulted) keep_fair(device, warp);
    scheduler_yield(device);
}
