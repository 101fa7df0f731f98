#include "sim/copies.h"

#include "sim/poison.h"
#include "sim/shadow.h"

/* More than fill a block's shared memory. Later ones count as done at once. */
enum { PENDING_LIMIT = 1 << 16 };

typedef struct {
    uint64_t address;
    uint32_t offset;
    uint32_t commits; /* by its thread, since it was started */
    uint8_t lane, size, mark;
} Copy;

static void replace_marks(Region *region, const Copy *copy, uint8_t from, uint8_t to) {
    uint8_t *definition = region->definition + copy->offset;
    for (unsigned i = 0; i < copy->size; i++)
        if (definition[i] == from) definition[i] = to;
}

void copies_start(const Step *step, unsigned lane, Region *region, uint64_t offset, uint64_t address) {
    Warp *warp = step->warp;
    if (!warp->copies) warp->copies = g_array_new(false, false, sizeof(Copy));
    if (warp->copies->len == PENDING_LIMIT) return;
    Copy copy = {address,
                 offset,
                 0,
                 lane,
                 step->instr->size * step->instr->count,
                 poison_origin(step->device, (Origin){FAULT_STILL_COPYING, step_actor(step, lane), address})};
    replace_marks(region, &copy, BYTE_DEFINED, copy.mark);
    g_array_append_val(warp->copies, copy);
}

/* The write may have come as late as this, so only what follows the wait orders it for other threads. One
 * that ends on an mbarrier is ordered by that, and may not be used until some thread has waited there. */
static void complete(const Step *step, const Copy *copy) {
    Block *block = step->warp->block;
    Accessor accessor = shadow_accessor(step, ACCESS_WRITES, true);
    shadow_access(&accessor, copy->lane, &block->shared, copy->offset, copy->size, copy->address);
    if (!block->arrived_copies) block->arrived_copies = g_array_new(false, false, sizeof(Copy));
    if (step->instr->variant == PTX_COPY_ARRIVE && block->arrived_copies->len < PENDING_LIMIT)
        g_array_append_vals(block->arrived_copies, copy, 1);
    else
        replace_marks(&block->shared, copy, copy->mark, BYTE_DEFINED);
}

void copies_awaited(Block *block) {
    for (guint i = 0; block->arrived_copies && i < block->arrived_copies->len; i++) {
        const Copy *copy = &g_array_index(block->arrived_copies, Copy, i);
        replace_marks(&block->shared, copy, copy->mark, BYTE_DEFINED);
    }
    g_clear_pointer(&block->arrived_copies, g_array_unref);
}

void copies_run(const Step *step) {
    GArray *copies = step->warp->copies;
    if (step->instr->variant == PTX_COPY_WAIT) copies_awaited(step->warp->block);
    if (!copies) return;
    guint kept = 0;
    for (guint i = 0; i < copies->len; i++) {
        Copy copy = g_array_index(copies, Copy, i);
        bool mine = step->lanes & lane_bit(copy.lane), commits = step->instr->variant == PTX_COPY_COMMIT;
        copy.commits += mine && commits;
        if (mine && !commits && copy.commits >= step->instr->offset)
            complete(step, &copy);
        else
            g_array_index(copies, Copy, kept++) = copy;
    }
    g_array_set_size(copies, kept);
}
