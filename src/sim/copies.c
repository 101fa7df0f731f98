#include "sim/copies.h"

#include "sim/poison.h"
#include "sim/shadow.h"

/* More than fill a block's shared memory. Later ones count as done at once. */
enum { PENDING_LIMIT = 1 << 16 };

typedef struct {
    uint64_t address;
    uint32_t offset;
    uint32_t commits; /* by its thread, since it was started */
    uint8_t lane, size, mark, warp;
    uint64_t ends_on; /* a set of mbarriers */
} Copy;

/* A block's mbarriers are numbered as they are met. Past 63 they share a bit, which only hides a fault. */
static uint64_t bit_of(Block *block, uint64_t mbarrier) {
    if (!block->mbarriers) block->mbarriers = g_array_new(false, false, sizeof mbarrier);
    guint i = 0;
    while (i < block->mbarriers->len && g_array_index(block->mbarriers, uint64_t, i) != mbarrier) i++;
    if (i == block->mbarriers->len && i < 63) g_array_append_val(block->mbarriers, mbarrier);
    return UINT64_C(1) << i;
}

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
                 poison_origin(step->device, (Origin){FAULT_STILL_COPYING, step_actor(step, lane), address}),
                 warp->index,
                 0};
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

static void settle_arrived(Block *block, uint64_t mbarriers) {
    GArray *copies = block->arrived_copies;
    guint kept = 0;
    block->copies_end_on = 0;
    for (guint i = 0; copies && i < copies->len; i++) {
        const Copy *copy = &g_array_index(copies, Copy, i);
        if (copy->ends_on & mbarriers) {
            replace_marks(&block->shared, copy, copy->mark, BYTE_DEFINED);
        } else {
            block->copies_end_on |= copy->ends_on;
            g_array_index(copies, Copy, kept++) = *copy;
        }
    }
    if (copies) g_array_set_size(copies, kept);
}

void copies_awaited(Block *block, uint64_t mbarrier) {
    uint64_t bit = block->copies_end_on ? bit_of(block, mbarrier) : 0;
    if (block->copies_end_on & bit) settle_arrived(block, bit);
}

/* An arrival or a wait covers the thread's earlier copies too, whatever else they end on. */
static void cover_earlier(const Step *step) {
    Block *block = step->warp->block;
    for (guint i = 0; block->arrived_copies && i < block->arrived_copies->len; i++) {
        Copy *copy = &g_array_index(block->arrived_copies, Copy, i);
        if (copy->warp != step->warp->index || !(step->lanes & lane_bit(copy->lane))) continue;
        if (step->instr->variant == PTX_COPY_WAIT)
            replace_marks(&block->shared, copy, copy->mark, BYTE_DEFINED);
        else
            block->copies_end_on |= copy->ends_on |= bit_of(block, access_address(step, copy->lane));
    }
}

void copies_run(const Step *step) {
    GArray *copies = step->warp->copies;
    uint32_t needed = step->instr->variant == PTX_COPY_WAIT ? step->instr->offset : 0;
    if (!copies) return;
    guint kept = 0;
    for (guint i = 0; i < copies->len; i++) {
        Copy copy = g_array_index(copies, Copy, i);
        bool mine = step->lanes & lane_bit(copy.lane), commits = step->instr->variant == PTX_COPY_COMMIT;
        copy.commits += mine && commits;
        if (mine && !commits && copy.commits >= needed)
            complete(step, &copy);
        else
            g_array_index(copies, Copy, kept++) = copy;
    }
    g_array_set_size(copies, kept);
    if (step->instr->variant != PTX_COPY_COMMIT) cover_earlier(step);
}
