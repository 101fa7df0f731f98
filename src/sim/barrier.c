/* Block barriers. As in PTX, lanes first wait for the rest of their warp, which then arrives as a whole. */
#include "sim/joins.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/spin.h"
#include "sim/sync.h"
#include "sim/warp.h"

static uint32_t operand_of(const Device *device, const Warp *warp, const Group *group, unsigned index) {
    PtxOperand operand = group_instr(group)->src[index];
    PtxFrame frame = warp_frame(device, warp, group->context);
    return operand.kind == PTX_ABSENT ? 0 : (uint32_t)ptx_row(&frame, operand)[first_lane(group->lanes)];
}

uint32_t barrier_id(const Device *device, const Warp *warp, const Group *group) {
    return operand_of(device, warp, group, 0);
}

static Actor actor_of(const Warp *warp, const Group *group) {
    return (Actor){warp->first_thread + first_lane(group->lanes), group_site(group)};
}

/* Once the warp has come to a barrier. */
static const Group *first_waiting(const Warp *warp) {
    const Group *group = warp->groups;
    while (group->state != LANES_AT_BARRIER) group++;
    return group;
}

static void resume(Device *device, Warp *warp, const Barrier *barrier) {
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != LANES_AT_BARRIER) continue;
        PtxBarrier kind = group_instr(group)->variant;
        if (kind >= PTX_BAR_POPC) {
            Step step = group_step(device, warp, group);
            uint32_t result = kind == PTX_BAR_AND ? barrier->votes == barrier->voters : barrier->votes;
            FOR_LANES(lane, group->lanes) step_write(&step, step.instr->dst[0], lane, result);
        }
        group->state = LANES_RUNNING;
        group->pc++;
    }
    warp->arrived = false;
    warp_settle(device, warp);
}

static const PtxLoop *outermost_loop(const Device *device, Site site) {
    const Context *context = context_of_site(&device->contexts, site);
    const PtxLoop *loop = NULL;
    for (uint32_t pc = site - context->first_site; context; pc = context->call_pc, context = context->caller)
        for (uint32_t at = context->function->code[pc].loop; at != PTX_NOWHERE; at = loop->parent)
            loop = &context->function->loops[at];
    return loop;
}

static bool is_in_same_loop(const Device *device, Site site, Site earlier) {
    if (!earlier) return false;
    const PtxLoop *loop = outermost_loop(device, site);
    return (loop && loop == outermost_loop(device, earlier)) || sites_alike(&device->contexts, site, earlier);
}

static void release(Device *device, Block *block, Barrier *barrier, Actor last) {
    uint32_t warps = block->launch->warps;
    bool everyone = lane_count(barrier->waiting) == block->live_warps;
    if (everyone) order_sync_block(block);
    if (!block->first_exit.thread)
        block->last_barrier = last.site;
    else if (!barrier->expected)
        fault_report(device,
                     (Fault){FAULT_EXITED_EARLY, barrier->first, block->first_exit,
                             .found = is_in_same_loop(device, barrier->first.site, block->last_barrier)});
    observe(device, (DeviceEvent){.kind = EVENT_BARRIER_RELEASED,
                                  .warp = {block->launch->number, block->index,
                                           (last.thread & THREAD_INDEX_MASK) / WARP_SIZE},
                                  .lanes = ALL_LANES,
                                  .site = last.site});
    for (uint32_t i = 0; i < warps; i++) {
        Warp *warp = &block->warps[device->lanes_descend ? warps - 1 - i : i];
        if (!(barrier->waiting & lane_bit(warp->index))) continue;
        if (barrier->expected) order_depart(device, warp, &barrier->sight);
        resume(device, warp, barrier);
    }
    if (barrier->expected) sight_clear(&barrier->sight);
    barrier->unheard |= !barrier->waiting;
    barrier->phases++;
    barrier->completed_by = last;
    barrier->warps = barrier->waiting = barrier->voters = barrier->votes = 0;
}

static void release_if_complete(Device *device, Block *block, Barrier *barrier, Actor last) {
    uint32_t needed = barrier->expected ? barrier->expected / WARP_SIZE : block->live_warps;
    if (barrier->warps && barrier->warps >= needed) release(device, block, barrier, last);
}

/* An aligned barrier must be one instruction for the whole warp and, if it has no count, the whole block. */
static bool sites_agree(Device *device, Actor actor, bool aligned, Actor other) {
    if (!aligned || sites_are_copies(&device->contexts, actor.site, other.site)) return true;
    fault_report(device, (Fault){.kind = FAULT_BARRIER_SITES, .actor = actor, .other = other});
    return false;
}

static bool warp_agrees(Device *device, Warp *warp, uint32_t id) {
    const Group *first = first_waiting(warp);
    for (const Group *group = first + 1; group < warp->groups + warp->group_count; group++) {
        if (group->state != LANES_AT_BARRIER) continue;
        bool aligned = (group_instr(group)->flags | group_instr(first)->flags) & PTX_ALIGNED;
        if (barrier_id(device, warp, group) != id ||
            !sites_agree(device, actor_of(warp, group), aligned, actor_of(warp, first)))
            return false;
    }
    return true;
}

static bool joins_phase(Device *device, Barrier *barrier, const Warp *warp, uint32_t id, uint32_t count) {
    Actor actor = actor_of(warp, first_waiting(warp));
    bool aligned = group_instr(first_waiting(warp))->flags & PTX_ALIGNED;
    uint32_t all = warp->block->launch->warps * WARP_SIZE;
    if (!barrier->warps) {
        barrier->first = actor;
        barrier->aligned = aligned;
        barrier->expected = count;
        return true;
    }
    if ((count ? count : all) != (barrier->expected ? barrier->expected : all)) {
        fault_report(device, (Fault){FAULT_BARRIER_COUNTS, actor, barrier->first, id, count,
                                     .wanted = barrier->expected});
        return false;
    }
    return count || barrier->expected ||
           sites_agree(device, actor, aligned && barrier->aligned, barrier->first);
}

static void count_votes(Device *device, Warp *warp, Barrier *barrier) {
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != LANES_AT_BARRIER || group_instr(group)->variant < PTX_BAR_POPC) continue;
        Step step = group_step(device, warp, group);
        barrier->voters += lane_count(group->lanes);
        barrier->votes += lane_count(group->lanes & ptx_mask(&step.frame, step.instr->src[2]));
    }
}

static void arrive_if_whole(Device *device, Warp *warp) {
    if (!warp->live || warp->arrived || warp_lanes_in(warp, LANES_AT_BARRIER) != lanes_awaited(device, warp))
        return;
    const Group *first = first_waiting(warp);
    const PtxInstr *instr = group_instr(first);
    Actor actor = actor_of(warp, first);
    uint32_t id = barrier_id(device, warp, first), count = operand_of(device, warp, first, 1);
    if (id >= BARRIER_COUNT || count % WARP_SIZE) {
        fault_report(device,
                     (Fault){.kind = FAULT_BARRIER_OPERAND, .actor = actor, .address = id, .found = count});
        return;
    }
    Barrier *barrier = &warp->block->barriers[id];
    if (!warp_agrees(device, warp, id) || !joins_phase(device, barrier, warp, id, count)) return;
    warp->block->barriers_used |= 1U << id;
    barrier->warps++;
    if (barrier->expected) order_arrive(warp, &barrier->sight);
    count_votes(device, warp, barrier);
    if (instr->variant == PTX_BAR_ARRIVE) {
        resume(device, warp, barrier);
    } else {
        warp->arrived = true;
        barrier->waiting |= lane_bit(warp->index);
    }
    release_if_complete(device, warp->block, barrier, actor);
}

void barrier_arrive(const Step *step) {
    LaunchView *tally = step_tally(step);
    *(step->instr->src[1].kind == PTX_ABSENT ? &tally->barriers : &tally->named_barriers) +=
        lane_count(step->lanes);
    spin_abandon(step->warp, step->lanes);
    observe_step(step, EVENT_BARRIER_ARRIVED, step->lanes);
    step->group->state = LANES_AT_BARRIER;
    arrive_if_whole(step->device, step->warp);
}

void sync_after_leaving(Device *device, Warp *warp) {
    Block *block = warp->block;
    if (warp->live) {
        collectives_release(device, warp);
        arrive_if_whole(device, warp);
        return;
    }
    FOR_LANES(id, block->barriers_used)
    release_if_complete(device, block, &block->barriers[id], block->barriers[id].first);
}
