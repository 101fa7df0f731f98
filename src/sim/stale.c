#include "sim/stale.h"

#include "sim/late.h"
#include "sim/order.h"
#include "sim/shadow.h"
#include "sim/spin.h"

/* A write that another pushes out of its slot is simply seen at once. */
enum { SLOTS = 4096 };

/* A write that no other thread has read yet. */
typedef struct Unseen {
    uint64_t address, before, after;
    uint64_t outside_changes;
    ThreadId thread;
    uint8_t size;
    bool forgets; /* it dropped a release, which whoever read the old value would acquire */
} Unseen;

static Unseen *slot_of(const Step *step, uint64_t address) {
    Device *device = step->device;
    if (!device->unseen) device->unseen = g_new0(Unseen, SLOTS);
    uint64_t owner = is_shared_address(address) ? step->warp->block->serial : 0;
    return &device->unseen[hash_mix(address / sizeof(uint64_t) + (owner << 32)) % (SLOTS / 2) * 2 +
                           address / sizeof(uint32_t) % 2];
}

/* The host's reads are not followed. */
static bool is_followed(const Window *window) {
    return window->region && !window->mapped;
}

void stale_note_write(const Step *step, unsigned lane, const Window *window, uint64_t address,
                      uint64_t before) {
    if (!stale_is_on(step->device) || !is_followed(window)) return;
    unsigned size = step->instr->size;
    const Word *word = region_word(window->region, window_offset(window, address));
    bool forgets = step->instr->op == PTX_STORE && word && word->released;
    uint64_t after = bytes_load(window_bytes(window, lane, address), size);
    if (!is_shared_address(address) &&
        (step->instr->op == PTX_STORE || after == access_result(step, lane, before)))
        late_note_write(step, lane, address, before);
    *slot_of(step, address) =
        (Unseen){address, before, after, step->device->outside_changes, step->warp->first_thread + lane,
                 size,    forgets};
}

/* An atomic counts as a read if it would leave either value as it is. */
static bool leaves(const Step *step, unsigned lane, uint64_t value) {
    return access_result(step, lane, value) == value;
}

/* A count that is reset with no fence before the signal may be added to first, and the reset then wipes that
 * out. */
static bool may_be_wiped_out(const Step *step, unsigned lane, const Stamp *write, uint64_t value) {
    const PtxInstr *instr = step->instr, *other = site_instr(&step->device->contexts, write->what >> 8);
    bool counts =
        instr->op == PTX_ATOMIC &&
        (instr->variant == PTX_ATOM_ADD || instr->variant == PTX_ATOM_INC || instr->variant == PTX_ATOM_DEC);
    bool resets = other->op == PTX_STORE || (other->op == PTX_ATOMIC && other->variant == PTX_ATOM_EXCH &&
                                             !(other->flags & PTX_RESULT_USED));
    return counts && resets && !leaves(step, lane, value);
}

static bool may_get(const Step *step, const Unseen *unseen, const Stamp *write, uint64_t value) {
    const Device *device = step->device;
    return unseen->thread == write->thread && unseen->size == step->instr->size && unseen->after == value &&
           unseen->outside_changes == device->outside_changes && !device->hashing && stale_is_allowed(step);
}

/* No GPU yet reorders what a block sees of its own threads. NVIDIA's headers may count on that. */
static bool is_trusted(const Step *step) {
    return site_in_library(step->device, step->site, "cooperative_groups") ||
           site_in_library(step->device, step->site, "cub/");
}

Seen stale_read(const Step *step, unsigned lane, const Window *window, uint64_t address, uint64_t value) {
    Device *device = step->device;
    Seen seen = {value, access_result(step, lane, value)};
    if ((device->could_be_stale && !stale_is_on(device)) || !is_followed(window)) return seen;
    if (device->late && late_read(step, lane, address, &seen)) {
        slot_of(step, address)->address = 0;
        return seen;
    }
    const Stamp *write = shadow_last_write(window->region, window_offset(window, address));
    Accessor reader = shadow_accessor(step, 0, is_shared_address(address));
    if (!write || !(write->what & ACCESS_STRONG) ||
        stamp_plainly_before(write, &reader, reader.first_thread + lane))
        return seen;
    Ordering ordering = order_of(step, lane, write);
    if (ordering == ORDERED) return seen;
    bool is_far = !same_block(write->thread, step->warp->first_thread);
    bool reads =
        step->instr->flags & PTX_RESULT_USED && leaves(step, lane, value) && (is_far || !is_trusted(step));
    bool is_lost = is_far && ordering == UNORDERED && may_be_wiped_out(step, lane, write, value);
    bool may_be_late = write->what & ACCESS_ATOMIC &&
                       !(site_instr(&device->contexts, write->what >> 8)->flags & PTX_RESULT_USED);
    device->could_be_stale |=
        reads || is_lost || (is_far && may_be_late && step->instr->flags & PTX_RESULT_USED);
    if (!stale_is_on(device)) return seen;
    /* Whoever follows this reader must not see less than it does, so there is no second chance. */
    Unseen *slot = slot_of(step, address), unseen = *slot;
    slot->address = 0;
    reads = reads && !unseen.forgets && unseen.before != value && leaves(step, lane, unseen.before);
    if (!(reads || is_lost) || unseen.address != address || !may_get(step, &unseen, write, value))
        return seen;
    spin_abandon(step->warp, lane_bit(lane));
    fault_report(device, (Fault){FAULT_STALE,
                                 step_actor(step, lane),
                                 {write->thread, write->what >> 8},
                                 address,
                                 .released = ordering == ORDERED_IF_ACQUIRED});
    return (Seen){unseen.before, value};
}
