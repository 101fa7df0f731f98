#include "sim/access.h"

#include "sim/copies.h"
#include "sim/forecast.h"
#include "sim/late.h"
#include "sim/lock.h"
#include "sim/mapped.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/poison.h"
#include "sim/solo.h"
#include "sim/spin.h"
#include "sim/stale.h"
#include "sim/stall.h"
#include "sim/vigil.h"

#define EVERY_BYTE_DEFINED (UINT64_C(0x0101010101010101) * BYTE_DEFINED)

/* One memory instruction on its way through the lanes. */
typedef struct {
    const Step *step;
    unsigned flags, size; /* of all its elements */
    bool watched;         /* a spin proof or an observer wants to hear of each access */
    LaneMask lockless;    /* of its lanes, where the first holds a lock */
    Window window;
    Accessor accessor;
    uint64_t addresses[WARP_SIZE];
} Access;

static unsigned flags_of(const Step *step) {
    const PtxInstr *instr = step->instr;
    unsigned flags = instr->op == PTX_LOAD    ? 0
                     : instr->op == PTX_STORE ? ACCESS_WRITES
                                              : ACCESS_WRITES | ACCESS_ATOMIC;
    if (instr->order != PTX_WEAK) flags |= ACCESS_STRONG;
    if (instr->order == PTX_VOLATILE) flags |= ACCESS_VOLATILE;
    if (step->warp->locks_held[first_lane(step->lanes)]) flags |= ACCESS_LOCKED;
    if (instr->order != PTX_WEAK && instr->scope == PTX_SCOPE_BLOCK) flags |= ACCESS_BLOCK_SCOPE;
    return flags;
}

static void find_addresses(const Step *step, uint64_t *restrict addresses) {
    const PtxInstr *instr = step->instr;
    bool shared = instr->space == PTX_SHARED;
    uint64_t keep = shared ? UINT32_MAX : UINT64_MAX, window = shared ? PTX_SHARED_WINDOW : 0;
    if (instr->space == PTX_FRAME) {
        uint64_t address = access_address(step, 0);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) addresses[lane] = address;
        return;
    }
    const uint64_t *restrict bases = step_source(step, 0);
    uint64_t offset = instr->offset;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        addresses[lane] = ((bases[lane] + offset) & keep) + window;
}

static void begin(Access *access, const Step *step) {
    Device *device = step->device;
    access->step = step;
    access->flags = flags_of(step);
    access->lockless = 0;
    FOR_LANES(lane, access->flags & ACCESS_LOCKED ? step->lanes : 0)
    access->lockless |= step->warp->locks_held[lane] ? 0 : lane_bit(lane);
    access->size = step->instr->size * step->instr->count;
    bool polls = access->flags & ACCESS_STRONG && step->instr->flags & PTX_DECIDES;
    access->watched = step->warp->probing || step->warp->forecast || device->vigil || device->hashing ||
                      observed(device) || (polls && device->config.watches_stalls);
    step->warp->block->polls += polls;
    access->window.base = access->window.size = 0;
    access->window.region = NULL;
    access->window.mapped = false;
    device->strong_turn |= access->flags & ACCESS_STRONG;
    device->looking_turn |= access->flags & ACCESS_STRONG && step->instr->flags & PTX_RESULT_USED;
    if (step->instr->order >= PTX_ACQUIRE) step_tally(step)->fences += lane_count(step->lanes);
    if (step->instr->order >= PTX_RELEASE && step->instr->scope != PTX_SCOPE_BLOCK)
        late_arrive(device, step->warp->block);
    find_addresses(step, access->addresses);
}

static bool reopen(Access *access, unsigned lane) {
    uint64_t address = access->addresses[lane];
    if (!window_for_step(access->step, lane, address, access->size, access->flags, &access->window))
        return false;
    access->accessor = shadow_accessor(access->step, access->flags, is_shared_address(address));
    LaunchView *launch = step_tally(access->step);
    bool strong = access->flags & ACCESS_STRONG,
         tells_host = access->window.mapped && access->flags & ACCESS_WRITES;
    launch->polls |= strong && access->step->instr->flags & PTX_DECIDES && !is_shared_address(address);
    if (strong && access->window.region && !is_shared_address(address))
        order_hear_launches(access->step, access->window.region);
    launch->signals |= strong && access->flags & ACCESS_WRITES && !is_shared_address(address);
    launch->writes_mapped |= tells_host;
    launch->signals_host |= tells_host && strong;
    return true;
}

static inline bool reach(Access *access, unsigned lane) {
    uint64_t address = access->addresses[lane], offset = address - access->window.base;
    bool inside = offset < access->window.size && offset + access->size <= access->window.size;
    if (!(inside && !(address & (access->size - 1))) && !reopen(access, lane)) return false;
    if (G_UNLIKELY(access->lockless))
        access->accessor.what = (access->accessor.what & ~(unsigned)ACCESS_LOCKED) |
                                (access->lockless & lane_bit(lane) ? 0 : ACCESS_LOCKED);
    return true;
}

static void finish(const Access *access) {
    const Step *step = access->step;
    if (is_shared_address(access->window.base)) step_tally(step)->shared_accesses += lane_count(step->lanes);
    if (access->window.region && step->device->config.tallies_solos)
        solo_note_access(step, &access->window, access->addresses, access->size);
}

static void tell(const Access *access, EventKind kind, unsigned lane, uint64_t address, uint64_t before,
                 uint64_t after) {
    const Step *step = access->step;
    observe(step->device,
            (DeviceEvent){kind, warp_id(step->warp), lane_bit(lane), step->site, address, before, after,
                          step->instr->size, .strong = access->flags & ACCESS_STRONG});
}

/* Most accesses are plain words that lie in one object, with nobody watching. Returns that object's region.
 */
static Region *plain_words(Access *access) {
    const Step *step = access->step;
    if (access->watched || access->lockless || access->flags & ACCESS_STRONG || access->size != 4 ||
        step->instr->count != 1 || step->warp->poison || !reopen(access, first_lane(step->lanes)) ||
        (access->window.mapped && access->window.region->has_host_stamps))
        return NULL;
    uint64_t stray = 0, base = access->window.base, last = access->window.size - 4;
    FOR_LANES(lane, step->lanes)
    stray |= (access->addresses[lane] - base > last) | (access->addresses[lane] & 3);
    return stray ? NULL : access->window.region;
}

static void load_plain_words(const Access *access, Region *region) {
    const Step *step = access->step;
    const Accessor accessor = access->accessor;
    const uint8_t *bytes = region->bytes, *definition = region->definition;
    uint64_t origin = access->window.base - access->window.offset;
    uint64_t *to = step->frame.registers[step->instr->dst[0].index].lane;
    bool extends = step->instr->flags & PTX_SIGNED, is_invariant = step->instr->flags & PTX_INVARIANT;
    /* Once two lanes in a row have read a settled word, more of them tell race detection nothing new. */
    uint64_t previous = 0;
    unsigned repeats = 0;
    FOR_LANES(lane, step->lanes) {
        uint64_t address = access->addresses[lane], offset = address - origin;
        uint64_t value = bytes_load(bytes + offset, 4);
        to[lane] = extends ? (uint64_t)(int32_t)value : value;
        if (address != previous) repeats = 0;
        if (is_invariant) shadow_check_invariant(&accessor, lane, region, offset, 4, address);
        if (repeats < 2)
            repeats = shadow_access(&accessor, lane, region, offset, 4, address) ? repeats + 1 : 0;
        previous = address;
        if (definition && bytes_load(definition + offset, 4) != (uint32_t)EVERY_BYTE_DEFINED)
            poison_loaded(step, step->instr->dst[0], lane, address, definition + offset, 4);
    }
}

static void load_element(const Access *access, unsigned lane, unsigned element) {
    const Step *step = access->step;
    const Window *window = &access->window;
    unsigned size = step->instr->size, spare = 64 - 8 * size;
    uint64_t address = access->addresses[lane] + (uint64_t)element * size;
    const uint8_t *bytes = window_bytes(window, lane, address);
    uint64_t held = bytes_load(bytes, size);
    uint64_t value =
        access->flags & ACCESS_STRONG ? stale_read(step, lane, window, address, held).value : held;
    PtxOperand to = step->instr->dst[element];
    step_write(step, to, lane,
               step->instr->flags & PTX_SIGNED ? (uint64_t)((int64_t)(value << spare) >> spare) : value);
    if (!window->region) {
        if (step->warp->poison && window->lane_stride)
            poison_load_local(step, to, lane, bytes - step->warp->local);
        return;
    }
    const uint8_t *definition = window->region->definition;
    if (definition) definition += window_offset(window, address);
    if (definition && bytes_load(definition, size) != low_bytes(EVERY_BYTE_DEFINED, size))
        poison_loaded(step, to, lane, address, definition, size);
    if (!access->watched || window->read_only) return;
    spin_note_read(step, lane,
                   (Touch){address, bytes, held, UINT64_MAX, .size = size, .mapped = window->mapped});
    tell(access, EVENT_LOAD, lane, address, value, value);
}

void access_load(const Step *step) {
    Access access;
    begin(&access, step);
    PtxOperand kept_if = step->instr->src[1];
    LaneMask dropped = kept_if.kind == PTX_PREDICATE ? step->lanes & ~ptx_mask(&step->frame, kept_if) : 0;
    Region *plain = step->instr->dst[0].kind == PTX_REGISTER && !dropped ? plain_words(&access) : NULL;
    if (plain) load_plain_words(&access, plain);
    FOR_LANES(lane, plain || step->device->faulted ? 0 : step->lanes) {
        if (!reach(&access, lane)) return;
        for (unsigned element = 0; element < step->instr->count; element++)
            load_element(&access, lane, element);
        Region *region = access.window.region;
        if (!region || access.window.read_only || dropped & lane_bit(lane)) continue;
        uint64_t address = access.addresses[lane], offset = window_offset(&access.window, address);
        if (access.flags & ACCESS_STRONG)
            order_observe(step, lane, region_word(region, offset), access.window.mapped);
        if (access.window.mapped) mapped_note_read(step, lane, region, offset, address);
        if (step->instr->flags & PTX_INVARIANT)
            shadow_check_invariant(&access.accessor, lane, region, offset, access.size, address);
        shadow_access(&access.accessor, lane, region, offset, access.size, address);
    }
    finish(&access);
}

void access_commit(const Step *step, unsigned lane, const Window *window, uint64_t address, uint64_t value,
                   unsigned size) {
    uint8_t *bytes = window_bytes(window, lane, address);
    uint64_t before = bytes_load(bytes, size), after = low_bytes(value, size);
    Touch touch = {address, bytes, after, .size = size, .changed = before != after, .mapped = window->mapped};
    if (step->warp->forecast) forecast_note_touch(step, lane, &touch, true);
    if (step->device->vigil) vigil_note_touch(step, &touch, true);
    if (step->warp->probing || step->device->hashing) spin_note_write(step, lane, touch);
    if (touch.changed && step->device->stall) stall_note_change(step, lane, address, before);
    bytes_store(bytes, after, size);
    Word *word = window->region ? region_word(window->region, window_offset(window, address)) : NULL;
    if (word && before != after) lock_note_change(step, lane, word, before, after);
}

static void store_element(Access *access, unsigned lane, unsigned element) {
    const Step *step = access->step;
    const Window *window = &access->window;
    unsigned size = step->instr->size;
    uint64_t address = access->addresses[lane] + (uint64_t)element * size;
    PtxOperand from = step->instr->src[1 + element];
    uint64_t value = operand_value(&step->frame, from, lane);
    uint64_t before = bytes_load(window_bytes(window, lane, address), size), after = low_bytes(value, size);
    access->accessor.rewrites = before == after && (element == 0 || access->accessor.rewrites);
    if (window->region && observed(step->device)) tell(access, EVENT_STORE, lane, address, before, after);
    access_commit(step, lane, window, address, value, size);
    if (access->flags & ACCESS_STRONG) stale_note_write(step, lane, window, address, before);
    uint8_t state =
        step->warp->poison ? poison_stored(step, from, lane, window, address, size) : BYTE_DEFINED;
    if (window->region && window->region->definition)
        memset(window->region->definition + window_offset(window, address), state, size);
}

/* A plain store over a synchronising word must be recorded there, which takes the general path. */
static bool store_plain_words(const Access *access, Region *region) {
    const Step *step = access->step;
    Accessor accessor = access->accessor;
    uint8_t *bytes = region->bytes, *definition = region->definition;
    uint64_t origin = access->window.base - access->window.offset;
    if (region->has_words || step->instr->src[1].kind == PTX_PREDICATE) return false;
    const uint64_t *from = step_source(step, 1);
    FOR_LANES(lane, step->lanes) {
        uint64_t address = access->addresses[lane], offset = address - origin;
        accessor.rewrites = bytes_load(bytes + offset, 4) == (uint32_t)from[lane];
        bytes_store(bytes + offset, from[lane], 4);
        if (definition) bytes_store(definition + offset, EVERY_BYTE_DEFINED, 4);
        shadow_access(&accessor, lane, region, offset, 4, address);
    }
    return true;
}

/* The word that a write goes to, made now if what the write does will matter later. */
static Word *word_for_write(const Access *access, unsigned lane) {
    uint64_t address = access->addresses[lane], offset = window_offset(&access->window, address);
    bool matters = access->flags & ACCESS_STRONG &&
                   (order_releases(access->step, lane) || lock_wants_word(access->step));
    return matters ? region_make_word(access->window.region, offset, address)
                   : region_word(access->window.region, offset);
}

static void publish(const Access *access, unsigned lane, Word *word) {
    if (word && access->flags & ACCESS_STRONG)
        order_publish(access->step, lane, word, access->window.mapped);
    else if (word)
        knowledge_clear(&word->released);
    uint64_t address = access->addresses[lane];
    if (access->window.mapped)
        mapped_note_write(access->step, lane, access->window.region, window_offset(&access->window, address),
                          address);
}

void access_store(const Step *step) {
    Access access;
    begin(&access, step);
    bool is_async = step->instr->flags & PTX_ASYNC;
    Region *plain = is_async ? NULL : plain_words(&access);
    bool done = step->device->faulted || (plain && store_plain_words(&access, plain));
    FOR_LANES(lane, done ? 0 : step->lanes) {
        if (!reach(&access, lane)) return;
        Region *region = access.window.region;
        Word *word = region ? word_for_write(&access, lane) : NULL;
        for (unsigned element = 0; element < step->instr->count; element++)
            store_element(&access, lane, element);
        if (!region) continue;
        uint64_t address = access.addresses[lane], offset = window_offset(&access.window, address);
        shadow_access(&access.accessor, lane, region, offset, access.size, address);
        publish(&access, lane, word);
        if (is_async) copies_start(step, lane, region, offset, address);
    }
    finish(&access);
}

/* A compare-and-swap that fails only reads. */
static void order_atomic(Access *access, unsigned lane, Word *word, bool writes) {
    const Step *step = access->step;
    const Window *window = &access->window;
    uint64_t address = access->addresses[lane], offset = window_offset(window, address);
    Accessor accessor = access->accessor;
    if (!writes) accessor.what &= ~(unsigned)ACCESS_WRITES;
    bool reads = step->instr->dst[0].kind != PTX_ABSENT;
    if (window->mapped) mapped_check_atomic(step, lane, window->region, offset, address);
    if (reads) order_observe(step, lane, word, window->mapped);
    if (reads && window->mapped) mapped_note_read(step, lane, window->region, offset, address);
    accessor.time = step->warp->block->clock;
    shadow_access(&accessor, lane, window->region, offset, access->size, address);
    if (writes) publish(access, lane, word);
}

static void atomic_lane(Access *access, unsigned lane) {
    const Step *step = access->step;
    const PtxInstr *instr = step->instr;
    const Window *window = &access->window;
    uint64_t address = access->addresses[lane];
    const uint8_t *bytes = window_bytes(window, lane, address);
    uint64_t old = bytes_load(bytes, instr->size), b = step_source(step, 1)[lane];
    Seen stale = stale_read(step, lane, window, address, old);
    uint64_t seen = stale.value, value = stale.leaves;
    bool swaps = instr->variant == PTX_ATOM_CAS, swapped = swaps && seen == low_bytes(b, instr->size);
    Word *word = window->region ? word_for_write(access, lane) : NULL;
    if (word && swaps && !word->changes)
        word->guessed |= shadow_plain_read(window->region, window_offset(window, address)) != NULL;
    if (access->watched && window->region) {
        spin_note_read(step, lane,
                       (Touch){address, bytes, old, UINT64_MAX, instr->variant == PTX_ATOM_OR ? b : 0,
                               .size = instr->size, .swapped = swapped, .mapped = window->mapped});
        tell(access, EVENT_ATOMIC, lane, address, seen, seen == old ? low_bytes(value, instr->size) : seen);
    }
    if (word && !word->changes && old && value == old + 1 && !swaps && !is_shared_address(address))
        step->device->used_count = (UsedCount){step_actor(step, lane), address, old};
    if (swaps) lock_note_swap(step, lane, address, seen, swapped);
    access_commit(step, lane, window, address, value, instr->size);
    stale_note_write(step, lane, window, address, old);
    step_write(step, instr->dst[0], lane, seen);
    if (!window->region) return;
    if (window->region->definition) poison_updated(step, lane, window, address);
    order_atomic(access, lane, word, !swaps || swapped);
}

void access_atomic(const Step *step) {
    Access access;
    begin(&access, step);
    for (LaneMask rest = step->lanes; rest;) {
        unsigned lane = step->device->lanes_descend ? WARP_SIZE - 1U - __builtin_clz(rest) : first_lane(rest);
        rest &= ~lane_bit(lane);
        if (!reach(&access, lane)) return;
        atomic_lane(&access, lane);
    }
    lock_note_tickets(step);
    step_tally(step)->atomics += lane_count(step->lanes);
    finish(&access);
}
