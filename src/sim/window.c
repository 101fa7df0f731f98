/* From an address to the object that holds it. */
#include "sim/access.h"

static bool open_shared(const Device *device, Block *block, uint64_t address, Window *window) {
    uint32_t index = (uint32_t)address >> PTX_SHARED_SHIFT;
    if (index >= device->module->shared_count) return false;
    SharedSlot slot = block->launch->shared_slots[index];
    *window = (Window){.base = PTX_SHARED_WINDOW + ((uint64_t)index << PTX_SHARED_SHIFT),
                       .size = slot.size,
                       .bytes = block->shared.bytes + slot.offset,
                       .region = &block->shared,
                       .offset = slot.offset};
    return true;
}

static bool open_global(const Device *device, uint64_t address, Window *window) {
    Allocation *allocation = memory_near(&device->memory, address);
    if (!allocation || allocation_is_freed(allocation)) return false;
    *window = (Window){.base = allocation->view.base,
                       .size = allocation->view.size,
                       .bytes = allocation->region.bytes,
                       .region = &allocation->region,
                       .read_only = allocation->read_only,
                       .mapped = allocation->view.mapped};
    return true;
}

bool window_open(const Device *device, Block *block, uint64_t address, Window *window) {
    bool open = is_shared_address(address) ? open_shared(device, block, address, window)
                                           : open_global(device, address, window);
    return open && address - window->base < window->size;
}

static bool open_any(const Step *step, uint64_t address, Window *window) {
    const Launch *launch = step->warp->block->launch;
    if (!is_private_address(address)) return window_open(step->device, step->warp->block, address, window);
    if (address >= PTX_PARAM_WINDOW)
        *window = (Window){PTX_PARAM_WINDOW, launch->parameter_size, launch->parameters, .read_only = true};
    else
        *window = (Window){PTX_LOCAL_WINDOW, context_frame_top(step->group->context), step->warp->local,
                           .lane_stride = step->warp->local_size};
    return address - window->base < window->size;
}

/* A pointer to shared or local memory is no address in global space, and the other way round. */
static bool space_allows(PtxSpace space, uint64_t address) {
    if (space == PTX_GLOBAL || space == PTX_CONST) return address < PTX_SHARED_WINDOW;
    return space != PTX_LOCAL || is_private_address(address);
}

bool window_for_step(const Step *step, unsigned lane, uint64_t address, unsigned size, unsigned flags,
                     Window *window) {
    Fault fault = {FAULT_BAD_ADDRESS, step_actor(step, lane), .address = address, .found = flags,
                   .wanted = size};
    if (open_any(step, address, window) && space_allows(step->instr->space, address)) {
        /* The library makes an atomic on a byte or a short from a load of the word around it, and swaps. */
        bool widened = flags & ACCESS_ATOMIC ||
                       (flags & ACCESS_STRONG && !(flags & (ACCESS_WRITES | ACCESS_VOLATILE)) && size == 4);
        if (widened && window->region) window->size = (window->size + 3) & ~UINT64_C(3);
        if (address % size && window->region)
            fault.kind = FAULT_MISALIGNED;
        else if (window->read_only && flags & ACCESS_WRITES)
            fault.kind = FAULT_READ_ONLY;
        else if (size <= window->size - (address - window->base))
            return true;
    }
    fault_report(step->device, fault);
    return false;
}

const uint8_t *access_peek(const Step *step, unsigned lane, uint64_t address, uint64_t *size) {
    Window window;
    if (!open_any(step, address, &window)) return NULL;
    *size = window.size - (address - window.base);
    return window_bytes(&window, lane, address);
}

uint64_t access_address(const Step *step, unsigned lane) {
    const PtxInstr *instr = step->instr;
    if (instr->space == PTX_FRAME) return PTX_LOCAL_WINDOW + step->group->context->frame_base + instr->offset;
    uint64_t address = step_source(step, 0)[lane] + instr->offset;
    return instr->space == PTX_SHARED ? PTX_SHARED_WINDOW + (uint32_t)address : address;
}

bool access_is_visible(const Step *step) {
    PtxSpace space = step->instr->space;
    if (space != PTX_GENERIC) return space == PTX_GLOBAL || space == PTX_SHARED;
    return !is_private_address(access_address(step, first_lane(step->lanes)));
}
