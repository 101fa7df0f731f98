#include "sim/execute.h"

#include "sim/copies.h"
#include "sim/drift.h"
#include "sim/forecast.h"
#include "sim/late.h"
#include "sim/mapped.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/poison.h"
#include "sim/recurrence.h"
#include "sim/spin.h"
#include "sim/stale.h"
#include "sim/sync.h"
#include "sim/vigil.h"
#include "sim/warp.h"

/* A loop that touches no memory still has to give way now and then. */
enum { TURN_LIMIT = 256 };

/* Where this group must stop, so that it does not run past others of its warp that it could merge with. */
static uint32_t meeting_point(const Warp *warp, const Group *group) {
    uint32_t pc = PTX_NOWHERE;
    if (group->join) return group->join->context == group->context ? group->join->pc : pc;
    for (const Group *other = warp->groups; other < warp->groups + warp->group_count; other++)
        if (other->state == LANES_RUNNING && other->context == group->context && other->pc > group->pc)
            pc = MIN(pc, other->pc);
    return pc;
}

static void jump(const Step *step, Group *group) {
    uint32_t from = group->pc;
    group->pc = step->instr->target;
    if (step->warp->probing & group->lanes) spin_note_jump(step->device, step->warp, group);
    /* Under lockstep a loop's head can be where lanes meet, and they must stop on it. */
    bool joins = group->join && group->join->context == group->context && group->join->pc == group->pc;
    if (group->pc <= from && !joins) spin_loop_head(step->device, step->warp, group, true);
}

static void fall_through(const Step *step, Group *group) {
    group->pc++;
    if (step->warp->probing & group->lanes) spin_note_jump(step->device, step->warp, group);
}

/* Returns whether the lanes stayed together. */
static bool branch(const Step *step) {
    Group *group = step->group;
    const Context *context = group->context;
    if (step->instr->guard.kind != PTX_ABSENT) group->forked_at = step->site;
    if (!step->lanes || step->lanes == group->lanes) {
        (step->lanes ? jump : fall_through)(step, group);
        return true;
    }
    LaneMask staying = group->lanes & ~step->lanes;
    bool at_return = step->instr->rejoin == PTX_NOWHERE;
    Group *taken =
        warp_diverge(step->device, step->warp, group, step->lanes, at_return ? context->caller : context,
                     at_return ? context->call_pc + 1 : step->instr->rejoin);
    for (group = step->warp->groups; group->lanes != staying;) group++;
    fall_through(step, group);
    jump(step, taken);
    return false;
}

static void sleep_lanes(const Step *step) {
    enum { LONGEST_SLEEP = 1000000 }; /* that a GPU grants, whatever is asked for */
    uint32_t nanoseconds = (uint32_t)step_source(step, 0)[first_lane(step->lanes)];
    step->device->idle_time += nanoseconds;
    step->warp->slept += MIN(nanoseconds, LONGEST_SLEEP);
    step->device->longest_slept = MAX(step->device->longest_slept, step->warp->slept);
    step->warp->asleep |= step->lanes;
    step_tally(step)->sleeps += lane_count(step->lanes);
    if (step->device->recurrence) recurrence_note_sleep(step);
}

static void stop(const Step *step) {
    Fault fault = {.kind = FAULT_TRAP,
                   .actor = step_actor(step, first_lane(step->lanes)),
                   .other.site = step->group->forked_at};
    const Launch *launch = step->warp->block->launch;
    if (step->instr->op == PTX_UNSUPPORTED) {
        fault.kind = FAULT_UNSUPPORTED;
        fault.text = g_strdup_printf("the instruction `%s`", step->instr->text);
    } else if (launch->asked_for_workspace && !launch->view.cooperative) {
        fault.kind = FAULT_NOT_COOPERATIVE;
    }
    fault_report(step->device, fault);
}

/* The instructions after which the whole group goes on to the next. */
static void run_in_line(const Step *step) {
    switch (step->instr->op) {
    case PTX_LOAD: access_load(step); break;
    case PTX_STORE: access_store(step); break;
    case PTX_ATOMIC: access_atomic(step); break;
    case PTX_MBARRIER: mbarrier_run(step); break;
    case PTX_SPECIAL:
    case PTX_FRAME_ADDRESS: execute_special(step); break;
    case PTX_SLEEP: sleep_lanes(step); break;
    case PTX_COPY_GROUP: copies_run(step); break;
    case PTX_NOTHING: break;
    case PTX_FENCE:
        mapped_before_fence(step);
        order_fence(step);
        if (step->instr->scope != PTX_SCOPE_BLOCK) late_arrive(step->device, step->warp->block);
        mapped_after_fence(step);
        step_tally(step)->fences += lane_count(step->lanes);
        observe_step(step, EVENT_FENCE, step->lanes);
        break;
    default: stop(step);
    }
}

/* Lanes that a guard keeps from a barrier, a call or an exit go on without the others. */
static bool drop_guarded(Step *step) {
    Group *group = step->group;
    if (step->lanes == group->lanes) return false;
    group->forked_at = step->site;
    Group *rest = warp_diverge(step->device, step->warp, group, group->lanes & ~step->lanes,
                               step->instr->op == PTX_CALL ? group->context : NULL, group->pc + 1);
    rest->pc++;
    for (step->group = step->warp->groups; step->group->lanes != step->lanes;) step->group++;
    return true;
}

/* The instructions that may part a group or make it wait. Returns the group if the turn can go on. */
static Group *run_control(Step *step) {
    bool parted = drop_guarded(step);
    Group *group = NULL;
    switch (step->instr->op) {
    case PTX_CALL: group = execute_call(step); break;
    case PTX_RETURN: group = execute_return(step); break;
    case PTX_BARRIER: barrier_arrive(step); break;
    case PTX_WARP: collective_arrive(step); break;
    default: warp_exit(step);
    }
    return parted || step->warp->group_count > 1 || step->warp->joins ? NULL : group;
}

static bool is_visible(const Step *step) {
    switch (step->instr->op) {
    case PTX_LOAD:
    case PTX_STORE:
    case PTX_ATOMIC: return access_is_visible(step);
    case PTX_MBARRIER:
    case PTX_BARRIER:
    case PTX_WARP: return true;
    case PTX_FENCE: return stale_is_on(step->device); /* one that comes too late must be seen to */
    default: return reads_active_mask(step->instr);
    }
}

static void inspect(const Step *step) {
    if (observed(step->device)) observe_line(step);
    if (step->warp->poison) poison_step(step);
    if (step->warp->forecast) forecast_note(step);
    if (step->device->drift) drift_step(step);
    if (step->device->vigil) vigil_note(step);
}

/* Returns whether the turn goes on. */
static bool run_other(Step *step, uint32_t ran) {
    Group *group = step->group;
    switch (step->instr->op) {
    case PTX_BRANCH: {
        bool backward = step->lanes && step->instr->target <= group->pc;
        LaneMask lanes = group->lanes;
        if (!branch(step) || group->lanes != lanes || group->state != LANES_RUNNING) return false;
        return !backward || (ran < TURN_LIMIT && step->warp->group_count == 1);
    }
    case PTX_LOOP: spin_loop_head(step->device, step->warp, group, false); return true;
    case PTX_CALL:
    case PTX_RETURN:
    case PTX_BARRIER:
    case PTX_WARP:
    case PTX_EXIT:
        if (!step->lanes) break;
        group = run_control(step);
        if (group) *step = group_step(step->device, step->warp, group);
        return group && ran < TURN_LIMIT;
    default:
        if (step->lanes) run_in_line(step);
        if (step->device->faulted) return false;
    }
    group->pc++;
    return true;
}

void execute_turn(Device *device, Warp *warp, Group *group) {
    Step step = group_step(device, warp, group);
    uint32_t stop_at = warp->group_count > 1 || group->join ? meeting_point(warp, group) : PTX_NOWHERE,
             ran = 0;
    bool acted = false, watching = observed(device) || device->drift || device->vigil;
    warp->moved |= group->lanes;
    unsigned threads = lane_count(group->lanes);
    do {
        group = step.group;
        const PtxInstr *instr = step.instr = group_instr(group);
        step.site = group_site(group);
        step.lanes = instr->guard.kind == PTX_ABSENT ? group->lanes
                                                     : group->lanes & ptx_mask(&step.frame, instr->guard);
        if (instr->op != PTX_COMPUTE && step.lanes && is_visible(&step)) {
            if (acted || (ran && reads_active_mask(instr))) break;
            acted = true;
        }
        if (G_UNLIKELY(watching || warp->poison || warp->forecast)) inspect(&step);
        ran++;
        if (instr->op == PTX_COMPUTE) {
            if (step.lanes) instr->compute(instr, &step.frame, step.lanes);
            if (G_UNLIKELY(watching) && device->vigil) vigil_note_result(&step);
            group->pc++;
        } else if (!run_other(&step, ran)) {
            break;
        }
    } while (step.group->pc < stop_at);
    device->instructions += ran;
    if (!device->strong_turn) step_tally(&step)->instructions += (uint64_t)ran * threads;
    warp->patience += ran;
    warp_settle(device, warp);
}
