/* Warp operations: __syncwarp, shuffles, votes, matches and reductions. Lanes meet if they name the same
 * operation and the same mask, whichever instruction they are at. */
#include "sim/joins.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/poison.h"
#include "sim/spin.h"
#include "sim/sync.h"
#include "sim/warp.h"

/* The lanes of one operation, and what each brought. */
typedef struct {
    LaneMask lanes, ballot;
    uint64_t values[WARP_SIZE];
    uint8_t marks[WARP_SIZE];
} Meeting;

LaneMask collective_mask(const Device *device, const Warp *warp, const Group *group, unsigned lane) {
    PtxFrame frame = warp_frame(device, warp, group->context);
    return (LaneMask)ptx_row(&frame, group_instr(group)->src[0])[lane];
}

static bool is_shuffle(PtxWarpOp op) {
    return op >= PTX_SHFL_UP && op <= PTX_SHFL_IDX;
}

static bool is_vote(PtxWarpOp op) {
    return op >= PTX_VOTE_ALL && op <= PTX_VOTE_BALLOT;
}

static void bring(const Step *step, Meeting *meeting) {
    const PtxInstr *instr = step->instr;
    if (instr->variant == PTX_WARP_SYNC) return;
    if (is_vote(instr->variant)) {
        meeting->ballot |= ptx_mask(&step->frame, instr->src[1]) & step->lanes;
        return;
    }
    const uint64_t *values = step_source(step, 1);
    unsigned size = instr->size == 8 ? 8 : 4;
    FOR_LANES(lane, step->lanes) {
        meeting->values[lane] = low_bytes(values[lane], size);
        meeting->marks[lane] = step->warp->poison ? poison_of(step, instr->src[1], lane) : 0;
    }
}

static void give(const Step *step, unsigned lane, uint64_t value, bool predicate, uint8_t mark) {
    step_write(step, step->instr->dst[0], lane, value);
    step_write(step, step->instr->dst[1], lane, predicate);
    if (!mark && !step->warp->poison) return;
    poison_set(step, step->instr->dst[0], lane, mark);
    poison_set(step, step->instr->dst[1], lane, 0);
}

/* The third operand packs the segment mask above the clamp, as the PTX ISA describes for `shfl.sync`. */
static int shuffle_source(PtxWarpOp op, int lane, int b, int c) {
    int segment = c >> 8 & 31, lowest = lane & segment, limit = lowest | (c & 31 & ~segment);
    int source = op == PTX_SHFL_UP     ? lane - b
                 : op == PTX_SHFL_DOWN ? lane + b
                 : op == PTX_SHFL_BFLY ? lane ^ b
                                       : lowest | (b & ~segment);
    return (op == PTX_SHFL_UP ? source >= limit : source <= limit) ? source : -1;
}

static void shuffle(const Step *step, const Meeting *meeting, unsigned lane) {
    int source = shuffle_source(step->instr->variant, (int)lane, (int)(step_source(step, 2)[lane] & 31),
                                (int)(step_source(step, 3)[lane] & 0x1fff));
    unsigned from = source < 0 ? lane : (unsigned)source;
    if (meeting->lanes & lane_bit(from))
        give(step, lane, meeting->values[from], source >= 0, meeting->marks[from]);
    else
        give(step, lane, 0, true,
             poison_origin(step->device, (Origin){FAULT_ABSENT_LANE, step_actor(step, lane), from}));
}

static LaneMask matching(const Meeting *meeting, unsigned lane) {
    LaneMask same = 0;
    FOR_LANES(other, meeting->lanes)
    same |= meeting->values[other] == meeting->values[lane] ? lane_bit(other) : 0;
    return same;
}

/* The result of the operations that give every lane the same one. */
static uint64_t common_result(const PtxInstr *instr, const Meeting *meeting) {
    uint64_t result = meeting->values[first_lane(meeting->lanes)];
    switch (instr->variant) {
    case PTX_VOTE_ALL: return meeting->ballot == meeting->lanes;
    case PTX_VOTE_ANY: return meeting->ballot != 0;
    case PTX_VOTE_UNI: return meeting->ballot == 0 || meeting->ballot == meeting->lanes;
    case PTX_VOTE_BALLOT: return meeting->ballot;
    case PTX_MATCH_ALL:
        return matching(meeting, first_lane(meeting->lanes)) == meeting->lanes ? meeting->lanes : 0;
    case PTX_REDUX:
        FOR_LANES(lane, meeting->lanes & (meeting->lanes - 1))
        result = ptx_combine(instr, result, meeting->values[lane], 0);
        return result;
    default: return 0;
    }
}

static void take(const Step *step, const Meeting *meeting) {
    PtxWarpOp op = step->instr->variant;
    LaunchView *tally = step_tally(step);
    *(op == PTX_WARP_SYNC ? &tally->warp_syncs
      : is_shuffle(op)    ? &tally->shuffles
                          : &tally->votes) += lane_count(step->lanes);
    if (op == PTX_WARP_SYNC) return;
    uint64_t common = common_result(step->instr, meeting);
    FOR_LANES(lane, step->lanes) {
        if (is_shuffle(op))
            shuffle(step, meeting, lane);
        else
            give(step, lane, op == PTX_MATCH_ANY ? matching(meeting, lane) : common, common != 0, 0);
    }
}

static void meet(Device *device, Warp *warp, LaneMask lanes) {
    Meeting meeting = {.lanes = lanes};
    Step steps[WARP_SIZE];
    unsigned count = 0;
    for (uint32_t i = 0, groups = warp->group_count; i < groups; i++) {
        Group *group = &warp->groups[i];
        if (group->lanes & lanes)
            steps[count++] = group_step(device, warp, warp_split(warp, group, group->lanes & lanes));
    }
    if (!count) return;
    for (unsigned i = 0; i < count; i++) bring(&steps[i], &meeting);
    for (unsigned i = 0; i < count; i++) {
        take(&steps[i], &meeting);
        steps[i].group->state = LANES_RUNNING;
        steps[i].group->pc++;
    }
    if (steps[0].instr->variant == PTX_WARP_SYNC) order_sync_warp(device, warp, lanes);
    spin_couple(warp, lanes);
    observe_step(&steps[0], EVENT_WARP_SYNC, lanes);
}

void collectives_release(Device *device, Warp *warp) {
    LaneMask waiting = 0, awaited = lanes_awaited(device, warp), masks[WARP_SIZE];
    uint8_t ops[WARP_SIZE];
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->state != LANES_AT_WARP_SYNC) continue;
        Step step = group_step(device, warp, group);
        const uint64_t *named = step_source(&step, 0);
        FOR_LANES(lane, group->lanes) {
            masks[lane] = (LaneMask)named[lane] & awaited;
            ops[lane] = step.instr->variant;
        }
        waiting |= group->lanes;
    }
    for (LaneMask rest = waiting; rest;) {
        unsigned lane = first_lane(rest);
        LaneMask alike = 0;
        FOR_LANES(other, rest)
        alike |= masks[other] == masks[lane] && ops[other] == ops[lane] ? lane_bit(other) : 0;
        if (alike == masks[lane]) meet(device, warp, alike);
        rest &= ~alike;
    }
}

void collective_arrive(const Step *step) {
    const uint64_t *masks = step_source(step, 0);
    FOR_LANES(lane, step->lanes) {
        if (masks[lane] & lane_bit(lane)) continue;
        fault_report(step->device, (Fault){FAULT_MASK_OMITS_CALLER, step_actor(step, lane),
                                           .found = (LaneMask)masks[lane]});
        return;
    }
    step->group->state = LANES_AT_WARP_SYNC;
    collectives_release(step->device, step->warp);
}
