/* Calls and returns. Arguments and results are copied between the frames of each lane's stack. */
#include "sim/drift.h"
#include "sim/execute.h"
#include "sim/poison.h"
#include "sim/spin.h"
#include "sim/warp.h"

/* CUDA's own stack is 1 KiB unless the program asks for more, and never above 512 KiB. */
enum { DEPTH_LIMIT = 2048, STACK_LIMIT = 512 * 1024 };

static void copy_slot(const Step *step, uint32_t to, uint32_t from, uint32_t size) {
    Warp *warp = step->warp;
    FOR_LANES(lane, size ? step->lanes : 0) {
        uint8_t *stack = warp->local + (size_t)lane * warp->local_size;
        if (warp->probing || step->device->hashing) spin_note_local(step, lane, to, stack + from, size);
        if (step->device->drift) drift_copy(step->device->drift, stack + to, stack + from, size);
        memmove(stack + to, stack + from, size);
        if (warp->poison) poison_copy_local(warp, lane, to, from, size);
    }
}

static Group *refuse(const Step *step, FaultKind kind, const char *text) {
    fault_report(step->device,
                 (Fault){kind, step_actor(step, first_lane(step->lanes)), .text = g_strdup(text)});
    return NULL;
}

static Group *enter(const Step *step, const PtxFunction *callee, const PtxCall *call) {
    Context *caller = step->group->context;
    if (caller->depth >= DEPTH_LIMIT ||
        (uint64_t)context_frame_top(caller) + callee->frame_size > STACK_LIMIT)
        return refuse(step, FAULT_STACK_OVERFLOW, NULL);
    Context *context = context_of_call(&step->device->contexts, caller, step->group->pc, callee);
    if (!context)
        return refuse(step, FAULT_LIMIT, "the program makes over 4 million different chains of calls");
    if (!warp_reserve(step->device, step->warp, context))
        return refuse(step, FAULT_LIMIT, "the resident threads need over 1 GiB of registers and stack");
    for (uint32_t i = 0; i < MIN(call->argument_count, callee->parameter_count); i++)
        copy_slot(step, context->frame_base + callee->parameters[i].offset,
                  caller->frame_base + call->arguments[i].offset,
                  MIN(callee->parameters[i].size, call->arguments[i].size));
    step->group->context = context;
    step->group->pc = 0;
    return step->group;
}

/* Lanes with other callees stay at the call, for a later turn. */
static const PtxFunction *indirect_callee(Step *step) {
    const uint64_t *targets = step_source(step, 0);
    uint64_t target = targets[first_lane(step->lanes)], index = target - PTX_FUNCTION_BASE;
    LaneMask same = 0;
    FOR_LANES(lane, step->lanes) same |= targets[lane] == target ? lane_bit(lane) : 0;
    if (same != step->lanes)
        step->group = warp_diverge(step->device, step->warp, step->group, same, step->group->context,
                                   step->group->pc + 1);
    step->lanes = same;
    const PtxModule *module = step->device->module;
    return index < module->function_count && !module->functions[index].is_kernel ? &module->functions[index]
                                                                                 : NULL;
}

Group *execute_call(const Step *whole) {
    Step step = *whole;
    const PtxCall *call = &step.group->context->function->calls[step.instr->target];
    const PtxFunction *callee =
        call->callee == PTX_NOWHERE ? indirect_callee(&step) : &step.device->module->functions[call->callee];
    if (!callee) return refuse(&step, FAULT_BAD_CALL, NULL);
    if (callee->code) return enter(&step, callee, call);
    execute_builtin(&step, callee, call);
    if (step.device->faulted) return NULL;
    step.group->pc++;
    return step.group;
}

Group *execute_return(const Step *step) {
    Group *group = step->group;
    const Context *context = group->context;
    Context *caller = context->caller;
    PtxSlot to = caller->function->calls[caller->function->code[context->call_pc].target].result;
    PtxSlot from = context->function->result;
    copy_slot(step, caller->frame_base + to.offset, context->frame_base + from.offset,
              MIN(to.size, from.size));
    spin_note_return(step);
    group->context = caller;
    group->pc = context->call_pc + 1;
    return group;
}
