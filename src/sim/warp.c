#include "sim/warp.h"
#include "sim/forecast.h"

#include "sim/handover.h"
#include "sim/joins.h"
#include "sim/lock.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/poison.h"
#include "sim/scheduler.h"
#include "sim/spin.h"
#include "sim/sync.h"

/* Enough for every resident warp of the largest GPU to have 100 KiB of registers and stack. */
#define STATE_LIMIT (UINT64_C(1) << 30)

static uint64_t storage_of(uint64_t registers, uint64_t local_size) {
    return registers * sizeof(PtxRow) + local_size * WARP_SIZE;
}

static uint32_t grown(uint32_t capacity, uint32_t needed) {
    return needed <= capacity ? capacity : MAX(needed, capacity + capacity / 2);
}

static void grow_registers(Warp *warp, uint32_t capacity) {
    PtxRow *registers = g_aligned_alloc0(capacity, sizeof(PtxRow), 64);
    if (warp->registers) memcpy(registers, warp->registers, warp->register_capacity * sizeof(PtxRow));
    g_aligned_free(warp->registers);
    warp->registers = registers;
    warp->register_capacity = capacity;
}

static void grow_local(Warp *warp, uint32_t size) {
    uint8_t *local = g_malloc0_n(WARP_SIZE, size);
    for (size_t lane = 0; warp->local && lane < WARP_SIZE; lane++)
        memcpy(local + lane * size, warp->local + lane * warp->local_size, warp->local_size);
    g_free(warp->local);
    warp->local = local;
    warp->local_size = size;
}

bool warp_reserve(Device *device, Warp *warp, const Context *context) {
    const PtxFunction *function = context->function;
    uint32_t registers =
        grown(warp->register_capacity, context->register_base + function->register_count + 1);
    uint32_t predicates =
        grown(warp->predicate_capacity, context->predicate_base + function->predicate_count + 1);
    uint32_t local_size = grown(warp->local_size, context_frame_top(context));
    uint64_t more = storage_of(registers - warp->register_capacity, local_size - warp->local_size);
    if (!more && predicates == warp->predicate_capacity) return true;
    if (device->state_bytes + more > STATE_LIMIT) return false;
    device->state_bytes += more;
    if (registers > warp->register_capacity) grow_registers(warp, registers);
    if (local_size > warp->local_size) grow_local(warp, local_size);
    warp->predicates = g_renew(LaneMask, warp->predicates, predicates);
    memset(warp->predicates + warp->predicate_capacity, 0,
           (predicates - warp->predicate_capacity) * sizeof(LaneMask));
    warp->predicate_capacity = predicates;
    if (warp->poison) poison_resize(warp);
    return true;
}

void warp_start(Device *device, Warp *warp, Block *block, uint32_t index) {
    Context *context = block->launch->context;
    warp->block = block;
    warp->index = index;
    warp->first_thread = block->serial << THREAD_BITS | index * WARP_SIZE;
    warp->live = launch_lanes(block->launch, index);
    warp->deferred = warp->asleep = warp->probing = warp->moved = warp->ticketed = 0;
    warp->patience = warp->synced_at = 0;
    warp->arrived = false;
    memset(warp->locks_held, 0, sizeof warp->locks_held);
    warp->groups[0] =
        (Group){.context = context, .pc = handover_entry(device, context->function), .lanes = warp->live};
    warp->group_count = 1;
    if (!warp_reserve(device, warp, context))
        fault_report(
            device, (Fault){FAULT_LIMIT,
                            {warp->first_thread, context->first_site},
                            .text = g_strdup("the resident threads need over 1 GiB of registers and stack")});
}

void warp_finish(Warp *warp) {
    for (uint32_t i = 0; i < warp->group_count; i++) g_clear_pointer(&warp->groups[i].spin, spin_free);
    g_clear_pointer(&warp->cycle, spin_free);
    forecast_clear(warp);
    g_clear_pointer(&warp->copies, g_array_unref);
    order_forget_warp(warp);
    poison_free(warp);
    g_clear_pointer(&warp->joins, g_free);
}

void warp_free(Device *device, Warp *warp) {
    warp_finish(warp);
    device->state_bytes -= storage_of(warp->register_capacity, warp->local_size);
    g_aligned_free(warp->registers);
    g_free(warp->predicates);
    g_free(warp->local);
    probe_free(warp->probe);
}

Group *warp_split(Warp *warp, Group *group, LaneMask lanes) {
    if (lanes == group->lanes) return group;
    Group *part = &warp->groups[warp->group_count++];
    *part = *group;
    part->lanes = lanes;
    group->lanes &= ~lanes;
    return part;
}

static void remove_group(Warp *warp, Group *group) {
    memmove(group, group + 1, (size_t)(warp->groups + --warp->group_count - group) * sizeof(Group));
}

Group *warp_diverge(Device *device, Warp *warp, Group *group, LaneMask lanes, const Context *context,
                    uint32_t pc) {
    if (device->config.model == MODEL_MODERN) return warp_split(warp, group, lanes);
    if (context) group->join = join_open(warp, group, context, pc);
    Group whole = *group;
    remove_group(warp, group);
    Group *both = &warp->groups[warp->group_count];
    warp->group_count += 2;
    both[0] = both[1] = whole;
    both[device->lanes_descend].lanes = lanes;
    both[!device->lanes_descend].lanes = whole.lanes & ~lanes;
    return &both[device->lanes_descend];
}

void warp_exit(const Step *step) {
    Warp *warp = step->warp;
    Block *block = warp->block;
    observe_step(step, EVENT_EXITED, step->lanes);
    if (!block->first_exit.thread) {
        block->first_exit = step_actor(step, first_lane(step->lanes));
        block->first_exit_fork = step->group->forked_at;
    }
    lock_note_exit(step);
    warp->live &= ~step->lanes;
    warp->probing &= ~step->lanes;
    step->device->progress_at = step->device->instructions;
    if (!(step->group->lanes &= ~step->lanes)) remove_group(warp, step->group);
    if (!warp->live) block->live_warps--;
    sync_after_leaving(step->device, warp);
}

LaneMask warp_lanes_in(const Warp *warp, LaneState state) {
    LaneMask lanes = 0;
    for (uint32_t i = 0; i < warp->group_count; i++)
        lanes |= warp->groups[i].state == state ? warp->groups[i].lanes : 0;
    return lanes;
}

void warp_merge_running(Warp *warp) {
    for (Group *a = warp->groups; a < warp->groups + warp->group_count; a++) {
        for (Group *b = warp->groups + warp->group_count - 1; a->state == LANES_RUNNING && b > a; b--) {
            if (b->state != LANES_RUNNING || b->pc != a->pc || b->context != a->context || b->join != a->join)
                continue;
            a->lanes |= b->lanes;
            remove_group(warp, b);
        }
    }
}

bool group_can_run(const Device *device, const Warp *warp, const Group *group) {
    if (group->state != LANES_RUNNING) return false;
    if (device->config.model == MODEL_MODERN) return true;
    for (const Group *later = group + 1; later < warp->groups + warp->group_count; later++)
        if (later->state == LANES_RUNNING || later->state == LANES_SPINNING) return false;
    return true;
}

void warp_settle(Device *device, Warp *warp) {
    if (warp->group_count > 1 && !warp->joins) warp_merge_running(warp);
    if (warp->joins) {
        while (joins_advance(device, warp)) {
        }
        warp_merge_running(warp);
    }
    bool ready = false, parked = false;
    for (const Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        ready = ready || group_can_run(device, warp, group);
        parked |= group->state == LANES_SPINNING;
    }
    if (ready && !warp->is_ready) scheduler_add_ready(device, warp);
    if (parked && !warp->is_parked) scheduler_add_parked(device, warp);
    observe_warp(device, warp);
}

static Group *earliest(const Device *device, Warp *warp, LaneMask among) {
    Group *best = NULL;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->lanes & among && group_can_run(device, warp, group) &&
            (!best || position_before(group->context, group->pc, best->context, best->pc)))
            best = group;
    return best;
}

Group *warp_choose(const Device *device, Warp *warp) {
    if (warp->group_count == 1) return warp->groups[0].state == LANES_RUNNING ? warp->groups : NULL;
    Group *group = earliest(device, warp, ~warp->deferred);
    if (group || !warp->deferred) return group;
    warp->deferred = 0;
    return earliest(device, warp, ALL_LANES);
}
