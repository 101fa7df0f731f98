#include "sim/mapped.h"

#include "sim/order.h"

/* Of each buffer. Mailboxes and staging buffers are small. */
enum { COMPARED_BYTES = 64 << 10 };

/* The host writes unseen, so what it has written since the kernel began to listen is found by comparing. */
static GHashTable *copy_mapped_memory(const Device *device) {
    GHashTable *copies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < device->memory.all->len; i++) {
        const Allocation *allocation = device->memory.all->pdata[i];
        if (allocation->live && allocation->view.mapped && allocation->view.size)
            g_hash_table_insert(
                copies, (void *)&allocation->region,
                g_memdup2(allocation->region.bytes, MIN(allocation->view.size, COMPARED_BYTES)));
    }
    return copies;
}

void device_set_host_relaxed(Device *device, bool relaxed) {
    device->host_relaxed = relaxed;
}

static bool follows_host(const Step *step) {
    return step->warp->block->launch->acquired_from_host && !step->device->host_relaxed;
}

void mapped_note_sync(const Step *step) {
    const PtxInstr *instr = step->instr;
    Launch *launch = step->warp->block->launch;
    bool reaches = instr->scope == PTX_SCOPE_SYSTEM && instr->order >= PTX_ACQUIRE;
    launch->acquired_from_host |= reaches && instr->order != PTX_RELEASE;
    if (reaches && instr->order != PTX_ACQUIRE)
        order_share(step->warp, step->lanes, &step->device->released_to_host);
    bool polls = instr->op != PTX_FENCE && instr->flags & PTX_DECIDES && instr->flags & PTX_RESULT_USED;
    if (polls && !follows_host(step) && !launch->mapped_before)
        launch->mapped_before = copy_mapped_memory(step->device);
}

void mapped_note_read(const Step *step, unsigned lane, const Window *window, uint64_t address) {
    const Launch *launch = step->warp->block->launch;
    uint64_t offset = window_offset(window, address), size = (uint64_t)step->instr->size * step->instr->count;
    if (follows_host(step) || offset + size > COMPARED_BYTES) return;
    const uint8_t *before = g_hash_table_lookup(launch->mapped_before, window->region);
    if (before && memcmp(before + offset, window->region->bytes + offset, size) != 0 &&
        !shadow_last_write(window->region, offset))
        fault_report(step->device, (Fault){FAULT_HOST_NO_ACQUIRE, step_actor(step, lane), .address = address,
                                           .released = !launch->acquired_from_host});
}

bool device_write_is_unreleased(const Device *device, uint64_t address, Site *site) {
    const Allocation *allocation = memory_holding(&device->memory, address, 1);
    const Stamp *write =
        allocation ? shadow_last_write(&allocation->region, address - allocation->view.base) : NULL;
    if (!write || write->what & ACCESS_STRONG || order_covers(device->released_to_host, write)) return false;
    *site = write->what >> 8;
    return !device_launch_view(device, thread_block(device, write->thread)->launch)->finished;
}
