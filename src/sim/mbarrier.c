/* mbarriers. Their whole state is in their eight bytes of shared memory, so a wait on one is an ordinary
 * spin, and is parked and proved like any other. */
#include "sim/access.h"
#include "sim/copies.h"
#include "sim/observe.h"
#include "sim/order.h"
#include "sim/spin.h"
#include "sim/sync.h"

/* The GPU keeps one bit of the phase. Three let a wait that is two phases late be told from an early one. */
enum { FIELD_BITS = 20, PHASE_SHIFT = 3 * FIELD_BITS, PHASE_MASK = 7 };

Mbarrier mbarrier_unpack(uint64_t bits) {
    return (Mbarrier){bits & PTX_MBAR_PENDING_MASK, bits >> FIELD_BITS & PTX_MBAR_PENDING_MASK,
                      bits >> 2 * FIELD_BITS & PTX_MBAR_PENDING_MASK, bits >> PHASE_SHIFT & PHASE_MASK,
                      bits >> 63};
}

static uint64_t pack(Mbarrier barrier) {
    return (uint64_t)barrier.valid << 63 | (uint64_t)(barrier.phase & PHASE_MASK) << PHASE_SHIFT |
           (uint64_t)(barrier.transactions & PTX_MBAR_PENDING_MASK) << 2 * FIELD_BITS |
           (uint64_t)(barrier.expected & PTX_MBAR_PENDING_MASK) << FIELD_BITS |
           (barrier.pending & PTX_MBAR_PENDING_MASK);
}

static void refuse(const Step *step, unsigned lane, FaultKind kind, const Word *word, uint64_t found,
                   uint64_t wanted) {
    fault_report(step->device, (Fault){kind, step_actor(step, lane), word->last.by, word->address, found,
                                       .wanted = wanted});
}

static void test(const Step *step, unsigned lane, const Word *word, const uint8_t *bytes) {
    uint64_t bits = bytes_load(bytes, 8), operand = step_source(step, 1)[lane];
    uint32_t phase = mbarrier_unpack(bits).phase;
    uint32_t since = step->instr->variant == PTX_MBAR_TEST_PARITY
                         ? (phase ^ operand) & 1
                         : (phase - mbarrier_unpack(operand).phase) & PHASE_MASK;
    if (since > 1) refuse(step, lane, FAULT_MBARRIER_PHASE, word, since, 0);
    if (since) order_observe(step, lane, word, false);
    if (since) copies_awaited(step->warp->block, word->address);
    step->warp->block->polls++;
    spin_note_read(step, lane, (Touch){word->address, bytes, bits, UINT64_MAX << PHASE_SHIFT, .size = 8});
    step_write(step, step->instr->dst[0], lane, since != 0);
}

static void arrive(const Step *step, unsigned lane, Word *word, Mbarrier *barrier, uint32_t count) {
    if (count > barrier->pending) refuse(step, lane, FAULT_MBARRIER_OVERRUN, word, count, barrier->pending);
    step_write(step, step->instr->dst[0], lane, pack(*barrier));
    if (step->instr->variant == PTX_MBAR_ARRIVE_DROP) barrier->expected -= count;
    barrier->pending -= count;
    order_share(step->warp, lane_bit(lane), &word->gathered);
    step_tally(step)->mbarrier_arrivals++;
}

static Mbarrier updated(const Step *step, unsigned lane, Word *word, Mbarrier barrier) {
    PtxMbarrier op = step->instr->variant;
    uint32_t count = op == PTX_MBAR_INVAL ? 0 : (uint32_t)step_source(step, 1)[lane];
    if (op == PTX_MBAR_INIT || op == PTX_MBAR_INVAL) {
        knowledge_clear(&word->released);
        knowledge_clear(&word->gathered);
        return (Mbarrier){.pending = count, .expected = count, .valid = count != 0};
    }
    if (op == PTX_MBAR_EXPECT_TX || op == PTX_MBAR_COMPLETE_TX)
        barrier.transactions += op == PTX_MBAR_EXPECT_TX ? count : -count;
    else
        arrive(step, lane, word, &barrier, count);
    if (barrier.pending || barrier.transactions & PTX_MBAR_PENDING_MASK) return barrier;
    knowledge_set(&word->released, word->gathered);
    barrier.pending = barrier.expected;
    barrier.phase++;
    return barrier;
}

/* Setting one up or taking it down is a plain write, which must be ordered with every use. */
static unsigned flags_of(PtxMbarrier op) {
    if (op == PTX_MBAR_INIT || op == PTX_MBAR_INVAL) return ACCESS_WRITES;
    return op == PTX_MBAR_TEST || op == PTX_MBAR_TEST_PARITY ? ACCESS_STRONG
                                                             : ACCESS_STRONG | ACCESS_WRITES | ACCESS_ATOMIC;
}

static void run_lane(const Step *step, unsigned lane, const Window *window, uint64_t address,
                     unsigned flags) {
    uint64_t offset = window_offset(window, address);
    const uint8_t *bytes = window_bytes(window, lane, address);
    Word *word = region_make_word(window->region, offset, address);
    Mbarrier before = mbarrier_unpack(bytes_load(bytes, 8));
    Accessor accessor = shadow_accessor(step, flags, true);
    /* `if (threadIdx.x == 0) init(...)` in a 2-D block sets one barrier up several times over. */
    accessor.rewrites = step->instr->variant == PTX_MBAR_INIT && before.valid &&
                        before.pending == (uint32_t)step_source(step, 1)[lane];
    shadow_access(&accessor, lane, window->region, offset, 8, address);
    if (!before.valid && flags & ACCESS_STRONG) {
        refuse(step, lane, FAULT_MBARRIER_INVALID, word, 0, 0);
    } else if (!(flags & ACCESS_WRITES)) {
        test(step, lane, word, bytes);
    } else {
        Mbarrier after = updated(step, lane, word, before);
        access_commit(step, lane, window, address, pack(after), 8);
        memset(window->region->definition + offset, BYTE_DEFINED, 8);
        spin_abandon(step->warp, lane_bit(lane));
        observe(step->device, (DeviceEvent){EVENT_ATOMIC, warp_id(step->warp), lane_bit(lane), step->site,
                                            address, before.pending, after.pending, 8, true, true,
                                            flags & ACCESS_STRONG && after.phase != before.phase});
    }
}

void mbarrier_run(const Step *step) {
    unsigned flags = flags_of(step->instr->variant);
    step->device->strong_turn = true;
    FOR_LANES(lane, step->lanes) {
        Window window;
        uint64_t address = access_address(step, lane);
        if (!window_for_step(step, lane, address, 8, flags, &window)) return;
        if (!is_shared_address(address))
            fault_report(step->device,
                         (Fault){FAULT_MBARRIER_INVALID, step_actor(step, lane), .address = address});
        if (step->device->faulted) return;
        run_lane(step, lane, &window, address, flags);
    }
}
