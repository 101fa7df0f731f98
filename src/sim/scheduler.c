#include "sim/scheduler.h"

#include "sim/execute.h"
#include "sim/late.h"
#include "sim/launch.h"
#include "sim/recurrence.h"
#include "sim/vigil.h"
#include "sim/warp.h"

/* How long one group may keep the rest of its warp waiting. Longer than most loops, so that lanes which
 * leave one early still reconverge after it. */
enum { PATIENCE = 2048 };

void scheduler_init(Device *device) {
    Scheduler *scheduler = device->scheduler = g_new0(Scheduler, 1);
    Schedule schedule = scheduler->schedule = schedule_copy(device->config.schedule);
    scheduler->random.state = hash_mix(schedule.seed) + schedule.strategy;
    scheduler->lowest_priority = SET_BACK;
    scheduler->ready = g_ptr_array_new();
    scheduler->parked = g_ptr_array_new();
    /* After a script, the plainest order adds the fewest switches. */
    scheduler->strategy = schedule.script ? STRATEGY_IN_ORDER : schedule.strategy;
    device->lanes_descend = schedule.strategy == STRATEGY_REVERSED ||
                            (schedule.strategy > STRATEGY_ROUND_ROBIN && random_below(&scheduler->random, 2));
}

void scheduler_free(Device *device) {
    schedule_clear(&device->scheduler->schedule);
    g_ptr_array_unref(device->scheduler->ready);
    g_ptr_array_unref(device->scheduler->parked);
    g_free(device->scheduler);
}

static void enqueue(Scheduler *scheduler, Warp *warp) {
    warp->is_ready = true;
    g_ptr_array_add(scheduler->ready, warp);
}

void scheduler_add_ready(Device *device, Warp *warp) {
    strategy_note_ready(device->scheduler, warp);
    enqueue(device->scheduler, warp);
}

void scheduler_add_parked(Device *device, Warp *warp) {
    warp->is_parked = true;
    g_ptr_array_add(device->scheduler->parked, warp);
}

void scheduler_bring_forward(Scheduler *scheduler, guint position) {
    void **queue = scheduler->ready->pdata + scheduler->front, *chosen = queue[position];
    queue[position] = queue[0];
    queue[0] = chosen;
}

static Group *first_in_line(const Device *device, Warp *warp, Group *chosen) {
    if (group_instr(chosen)->flags & PTX_GOES_FIRST) return chosen;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group_instr(group)->flags & PTX_GOES_FIRST && group_can_run(device, warp, group)) return group;
    return chosen;
}

/* An inner loop that touches nothing of another thread's. A GPU's lanes wait for each other after one, so a
 * delay that differs from lane to lane does not part them. */
static bool is_in_a_delay(const Context *context, uint32_t pc) {
    const PtxFunction *function = context->function;
    uint32_t index = function->code[pc].loop;
    if (index == PTX_NOWHERE || (function->loops[index].parent == PTX_NOWHERE && !context->caller))
        return false;
    for (pc = function->loops[index].first; pc <= function->loops[index].last; pc++) {
        const PtxInstr *instr = &function->code[pc];
        bool is_own = (instr->op == PTX_LOAD || instr->op == PTX_STORE) && instr->space == PTX_LOCAL;
        if (!is_own && instr->op != PTX_COMPUTE && instr->op != PTX_BRANCH && instr->op != PTX_LOOP)
            return false;
    }
    return true;
}

void scheduler_turn(Device *device, Group *group) {
    enum { LONGEST_DELAY = 1 << 15 }; /* in warp instructions */
    Warp *warp = scheduler_front(device->scheduler);
    if (warp->group_count > 1) group = first_in_line(device, warp, group);
    LaneMask lanes = group->lanes;
    const Context *context = group->context;
    uint32_t pc = group->pc;
    if (device->config.record && !device->recurrence) script_record(device, warp, lanes);
    device->strong_turn = device->looking_turn = device->looping_turn = false;
    execute_turn(device, warp, group);
    if (warp->patience < PATIENCE && !(device->hashing && device->looping_turn)) return;
    if (warp->group_count > 1 && warp->patience < LONGEST_DELAY && is_in_a_delay(context, pc)) return;
    warp->patience = 0;
    warp->deferred = warp->group_count > 1 ? warp->deferred | lanes : 0;
}

void scheduler_yield(Device *device) {
    Scheduler *scheduler = device->scheduler;
    Warp *warp = scheduler_front(scheduler);
    if (++scheduler->front > 64 && scheduler->front * 2 > scheduler->ready->len) {
        g_ptr_array_remove_range(scheduler->ready, 0, scheduler->front);
        scheduler->front = 0;
    }
    warp->is_ready = false;
    if (!warp->live) vigil_holds(device, warp);
    if (warp_choose(device, warp)) enqueue(scheduler, warp);
    if (warp->block->live_warps) return;
    scheduler->running_warps -= warp->block->launch->warps;
    if (!block_finish(device, warp->block)) return;
    scheduler->launch_finished = true;
    late_arrive(device, NULL);
}

/* Nothing is ready. Tries what is left, from the most natural to the least. */
static bool unblock(Device *device) {
    Scheduler *scheduler = device->scheduler;
    bool waiting = scheduler->parked->len;
    /* Starting more at a time as the crowd grows keeps a grid-wide barrier from taking quadratic time. */
    return wake_changed(device, G_MAXUINT, false) || late_arrive(device, NULL) ||
           strategy_start_more(device, waiting ? 1 + device->blocks->len / 8 : 1, waiting) ||
           wake_writers(device) || wake_timed(device, true);
}

static bool has_choices(Device *device) {
    g_autoptr(GArray) choices = g_array_new(false, false, sizeof(Move));
    device_choices(device, choices);
    return choices->len;
}

/* Returns DEVICE_RUNNING if there is more to do. */
static DeviceStatus advance(Device *device) {
    Scheduler *scheduler = device->scheduler;
    if (scheduler->schedule.script && script_turn(device)) return DEVICE_RUNNING;
    if (device->config.pause_after_script && has_choices(device)) return DEVICE_PAUSED;
    if (recurrence_holds(device)) return DEVICE_STUCK;
    strategy_start_blocks(device);
    if (device->faulted) return DEVICE_FAULTED;
    if (!scheduler_ready_count(scheduler)) {
        recurrence_end(device);
        return unblock(device) ? DEVICE_RUNNING : DEVICE_STUCK;
    }
    if (!recurrence_advance(device)) strategy_burst(device);
    return DEVICE_RUNNING;
}

/* Time is skipped only once a call, so that the host gets its chances before a kernel's timeout does. */
DeviceStatus device_run(Device *device, uint64_t slice) {
    Scheduler *scheduler = device->scheduler;
    uint64_t start = device->instructions;
    scheduler->launch_finished = scheduler->time_skipped = false;
    for (DeviceStatus status = DEVICE_RUNNING;; status = advance(device)) {
        if (device->faulted) return DEVICE_FAULTED;
        if (status != DEVICE_RUNNING) return status;
        if (!device->unfinished->len) return DEVICE_IDLE;
        if (device->instructions >= device->config.budget) return DEVICE_EXHAUSTED;
        if (scheduler->launch_finished || scheduler->time_skipped ||
            device->instructions - start >= MAX(slice, 1))
            return DEVICE_RUNNING;
    }
}
