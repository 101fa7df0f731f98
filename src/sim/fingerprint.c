/* Hashes of the state that must repeat for a hang to be proved. */
#include "sim/recurrence.h"

static bool in_loop(const Context *context, uint32_t pc) {
    return context->function->code[pc].loop != PTX_NOWHERE;
}

static bool called_from_a_loop(const Context *context) {
    for (; context->caller; context = context->caller)
        if (in_loop(context->caller, context->call_pc)) return true;
    return false;
}

/* A callee's slices do not know what its caller's loop needs of it, so all of its registers count. */
static void list_state(const Context *context, uint32_t pc, GArray *operands) {
    const PtxFunction *function = context->function;
    if (!called_from_a_loop(context)) {
        ptx_recurring_state(function, pc, operands);
        return;
    }
    for (uint32_t i = 0; i < function->register_count + function->predicate_count; i++) {
        PtxOperand operand = i < function->register_count
                                 ? (PtxOperand){PTX_REGISTER, false, i}
                                 : (PtxOperand){PTX_PREDICATE, false, i - function->register_count};
        g_array_append_val(operands, operand);
    }
}

/* A sum over lanes, so that how they happen to be grouped does not matter. Parked lanes count as running.
 * Without `operands`, registers are left out. */
static uint64_t fingerprint_group(const Device *device, const Warp *warp, const Group *group,
                                  GArray *operands) {
    uint64_t hashes[WARP_SIZE], sum = 0;
    uint64_t place = hash_add(hash_add(GPOINTER_TO_SIZE(group->context), group->pc),
                              group->spin ? LANES_RUNNING : group->state);
    FOR_LANES(lane, group->lanes) hashes[lane] = hash_add(place, warp->first_thread + lane);
    uint32_t pc = group->pc;
    for (const Context *context = operands ? group->context : NULL; context;
         pc = context->call_pc, context = context->caller) {
        PtxFrame frame = warp_frame(device, warp, context);
        list_state(context, pc, g_array_set_size(operands, 0));
        for (guint i = 0; i < operands->len; i++) FOR_LANES(lane, group->lanes)
        hashes[lane] =
            hash_add(hashes[lane], operand_value(&frame, g_array_index(operands, PtxOperand, i), lane));
    }
    FOR_LANES(lane, group->lanes) sum += hash_mix(hashes[lane]);
    return sum;
}

static uint64_t fingerprint_groups(const Device *device, const Warp *warp, GArray *operands) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < warp->group_count; i++)
        sum += fingerprint_group(device, warp, &warp->groups[i], operands);
    return sum;
}

uint64_t fingerprint_warp(const Device *device, const Warp *warp) {
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof(PtxOperand));
    return fingerprint_groups(device, warp, operands);
}

static uint64_t fingerprint_blocks(const Device *device, GArray *operands) {
    uint64_t sum = 0;
    for (guint i = 0; i < device->blocks->len; i++) {
        const Block *block = device->blocks->pdata[i];
        for (uint32_t j = 0; j < block->launch->warps; j++)
            sum += fingerprint_groups(device, &block->warps[j], operands);
        FOR_LANES(id, block->barriers_used) {
            const Barrier *barrier = &block->barriers[id];
            if (barrier->warps)
                sum += hash_mix(
                    hash_add(hash_add(block->serial * BARRIER_COUNT + id, barrier->warps), barrier->votes));
        }
    }
    return sum;
}

uint64_t fingerprint_device(const Device *device) {
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof(PtxOperand));
    return device->memory_hash + fingerprint_blocks(device, operands);
}

uint64_t fingerprint_places(const Device *device) {
    return fingerprint_blocks(device, NULL);
}
