#include "sim/joins.h"

#include "sim/sync.h"
#include "sim/warp.h"

/* Each open join parts at least two lanes, but lanes may exit while theirs stay open. */
enum { JOIN_LIMIT = 2 * WARP_SIZE };

Join *join_open(Warp *warp, const Group *group, const Context *context, uint32_t pc) {
    if (group->join && group->join->context == context && group->join->pc == pc) return group->join;
    if (!warp->joins) warp->joins = g_new0(Join, JOIN_LIMIT);
    for (Join *join = warp->joins; join < warp->joins + JOIN_LIMIT; join++) {
        if (join->lanes & warp->live) continue;
        *join = (Join){context, pc, group->lanes, group->join};
        return join;
    }
    return group->join;
}

static LaneMask lanes_at(const Warp *warp, const Join *join) {
    LaneMask lanes = 0;
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (warp->groups[i].state == LANES_AT_JOIN && warp->groups[i].join == join)
            lanes |= warp->groups[i].lanes;
    return lanes;
}

static void leave_join(Warp *warp, Join *join) {
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != LANES_AT_JOIN || group->join != join) continue;
        group->state = LANES_RUNNING;
        group->join = join->outer;
        join->lanes &= ~group->lanes;
    }
    warp_merge_running(warp);
}

static const PtxLoop *polling_loop_around(const Group *group) {
    const PtxFunction *function = group->context->function;
    uint32_t index = group_instr(group)->loop;
    if (index == PTX_NOWHERE) return NULL;
    const PtxLoop *loop = &function->loops[index];
    for (const PtxInstr *instr = function->code + loop->first; instr <= function->code + loop->last; instr++)
        if (instr->loop == index && instr->flags & PTX_AWAITED && instr->order != PTX_WEAK) return loop;
    return NULL;
}

/* Has `other` left the loop, for a place where it cannot move until `inside` has left it too? */
static bool is_parked_beyond(const Group *other, const Group *inside, const PtxLoop *loop) {
    if (other->state == LANES_AT_JOIN) return place_in_loop(other, inside->context, loop) == PTX_NOWHERE;
    bool goes_second = other->state == LANES_RUNNING && other < inside;
    return goes_second && other->context == inside->context && other->pc > loop->last;
}

LaneMask lanes_awaited(const Device *device, const Warp *warp) {
    LaneMask lanes = warp->live;
    if (device->config.model == MODEL_MODERN || warp->group_count == 1) return lanes;
    const Group *end = warp->groups + warp->group_count;
    for (const Group *group = warp->groups; group < end; group++) {
        bool meets = group->state == LANES_AT_BARRIER || group->state == LANES_AT_WARP_SYNC;
        const PtxLoop *loop = meets ? polling_loop_around(group) : NULL;
        for (const Group *other = warp->groups; loop && other < end; other++)
            if (is_parked_beyond(other, group, loop)) lanes &= ~other->lanes;
    }
    return lanes;
}

static bool is_stalled(const Warp *warp) {
    return !warp_lanes_in(warp, LANES_RUNNING) && !warp_lanes_in(warp, LANES_SPINNING) && !warp->arrived;
}

/* Lanes on their way out wait for nobody. Nor do lanes whose warp-mates are all at a barrier: those GPUs
 * counted a whole warp as arrived, so the barrier, not the join, is what there is to judge. */
bool joins_advance(Device *device, Warp *warp) {
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->state == LANES_RUNNING && group->join && group->join->context == group->context &&
            group->join->pc == group->pc && group_instr(group)->op != PTX_EXIT)
            group->state = LANES_AT_JOIN;
    if (is_stalled(warp) && lanes_awaited(device, warp) != warp->live) sync_after_leaving(device, warp);
    bool stalled = is_stalled(warp);
    for (int forced = 0; forced <= stalled; forced++) {
        for (uint32_t i = warp->group_count; i-- > 0;) {
            Join *join = warp->groups[i].join;
            if (warp->groups[i].state != LANES_AT_JOIN) continue;
            if (!forced && join->lanes & warp->live & ~lanes_at(warp, join)) continue;
            leave_join(warp, join);
            return true;
        }
    }
    return false;
}
