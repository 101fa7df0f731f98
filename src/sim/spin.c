#include "sim/spin.h"

#include "sim/access.h"
#include "sim/forecast.h"
#include "sim/lock.h"
#include "sim/observe.h"
#include "sim/recurrence.h"
#include "sim/stall.h"
#include "sim/vigil.h"
#include "sim/warp.h"

/* A warp searching a full table of 2,048 slots fits; a loop that writes this much is working, not waiting. */
enum { POLL_LIMIT = 1 << 16, WRITE_LIMIT = 256 };
/* A delay on the clock ends within this many passes, since each one doubles the clock's step. */
enum { DELAY_PASSES = 48 };
/* An impatient schedule's clock leaps 18 seconds at a reading, which is not a whole turn of the 32-bit one.
 */
#define IMPATIENT_LEAP ((UINT64_C(17) << 30) + 1)
enum { IMPATIENT_PASSES = 8 };
/* A pass that reads the clock more often than this has a delay in it, for which the clock must move. */
enum { STANDING_READS = 4 };

/* The lanes' state at one pass of a loop's head, and what they have done since. */
struct Probe {
    Spin *spin;
    uint64_t state[WARP_SIZE];
    uint64_t stack[WARP_SIZE]; /* 0 while the lane's stack is as it was */
    LaneMask coupled;
    uint32_t passes_left;
    uint64_t clock; /* what it shows while it stands still for these lanes, or 0 */
    uint32_t clock_reads;
    bool is_second; /* of two in a row with one `clock` */
};

Spin *spin_new(void) {
    Spin *spin = g_new0(Spin, 1);
    spin->polls = g_array_new(false, false, sizeof(Touch));
    spin->writes = g_array_new(false, false, sizeof(Touch));
    return spin;
}

void spin_free(Spin *spin) {
    if (!spin) return;
    g_array_unref(spin->polls);
    g_array_unref(spin->writes);
    g_free(spin);
}

void probe_free(struct Probe *probe) {
    if (probe) spin_free(probe->spin);
    g_free(probe);
}

void touches_add(GArray *touches, Touch touch) {
    Touch *last = touches->len ? &g_array_index(touches, Touch, touches->len - 1) : NULL;
    if (last && last->bytes == touch.bytes && last->value == touch.value && last->site == touch.site &&
        last->changed == touch.changed && last->sets == touch.sets)
        last->lanes |= touch.lanes;
    else
        g_array_append_val(touches, touch);
}

uint64_t hash_of_change(uint64_t where, const uint8_t *before, const uint8_t *after, uint32_t size) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < size; i++)
        if (before[i] != after[i])
            hash ^= hash_mix((where + i) << 8 | before[i]) ^ hash_mix((where + i) << 8 | after[i]);
    return hash;
}

/* A remainder is given two rounds, so that one of them is whole even if a sum overflows on the way. The high
 * bits keep the counter's own overflow from looking like a repeat. */
static uint64_t deciding_part(uint64_t value, uint64_t by, bool is_mask) {
    if (is_mask) return by ? value & UINT64_MAX >> __builtin_clzll(by) : 0;
    return by && by <= POLL_LIMIT ? value % (2 * by) | value >> 30 << 30 : value;
}

static uint64_t lane_state(const PtxFrame *frame, const PtxLoop *loop, unsigned lane) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < loop->deciding.count; i++) {
        uint64_t value = operand_value(frame, loop->deciding.items[i], lane);
        const PtxWrap *wrap = &loop->wraps[i];
        if (wrap->by.kind) value = deciding_part(value, ptx_row(frame, wrap->by)[lane], wrap->is_mask);
        hash = hash_add(hash, value);
    }
    return hash;
}

static void begin_probe(const Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                        uint32_t passes) {
    if (!warp->probe) {
        warp->probe = g_new(struct Probe, 1);
        warp->probe->spin = spin_new();
    }
    struct Probe *probe = warp->probe;
    Spin *spin = probe->spin;
    *spin = (Spin){group->context, loop, g_array_set_size(spin->polls, 0), g_array_set_size(spin->writes, 0),
                   .releases = device->releases};
    PtxFrame frame = warp_frame(device, warp, group->context);
    FOR_LANES(lane, group->lanes) {
        probe->state[lane] = lane_state(&frame, loop, lane);
        probe->stack[lane] = 0;
    }
    probe->coupled = probe->clock_reads = 0;
    probe->clock = 0;
    probe->is_second = false;
    probe->passes_left = passes;
    warp->probing = group->lanes;
}

/* Lanes that change what they poll may be undoing each other, which takes the whole state to prove. */
static LaneMask lanes_disturbed(const Spin *spin) {
    LaneMask lanes = 0;
    for (guint i = 0; i < spin->polls->len; i++) {
        const Touch *poll = &g_array_index(spin->polls, Touch, i);
        if (touch_outdated(poll)) lanes |= poll->lanes;
        for (guint j = 0; j < spin->writes->len; j++) {
            const Touch *write = &g_array_index(spin->writes, Touch, j);
            if (write->changed && write->address / 8 == poll->address / 8)
                lanes |= poll->lanes | write->lanes;
        }
    }
    return lanes;
}

static LaneMask lanes_repeating(const Device *device, const Warp *warp, const Group *group) {
    const struct Probe *probe = warp->probe;
    PtxFrame frame = warp_frame(device, warp, group->context);
    LaneMask lanes = 0;
    FOR_LANES(lane, group->lanes & warp->probing)
    if (!probe->stack[lane] && probe->state[lane] == lane_state(&frame, probe->spin->loop, lane))
        lanes |= lane_bit(lane);
    if (!lanes || probe->spin->releases != device->releases) return 0;
    lanes &= ~lanes_disturbed(probe->spin);
    if (probe->coupled & ~lanes) lanes &= ~probe->coupled;
    return device->config.model == MODEL_LOCKSTEP && lanes != group->lanes ? 0 : lanes;
}

static void copy_touches(GArray *to, const GArray *from, LaneMask lanes) {
    for (guint i = 0; i < from->len; i++) {
        Touch touch = g_array_index(from, Touch, i);
        if (touch.lanes &= lanes) touches_add(to, touch);
    }
}

/* From now on a report can say who changed these words, and how. */
static void remember_words(Device *device, Warp *warp, const Spin *spin) {
    for (guint i = 0; i < MIN(spin->polls->len, WARP_SIZE); i++) {
        uint64_t address = g_array_index(spin->polls, Touch, i).address;
        Window window;
        if (window_open(device, warp->block, address, &window))
            lock_keep_history(device,
                              region_make_word(window.region, window_offset(&window, address), address));
    }
}

static void park(Device *device, Warp *warp, Group *group, LaneMask lanes) {
    const Spin *seen = warp->probe->spin;
    Spin *spin = spin_new();
    *spin = (Spin){seen->context,  seen->loop,          spin->polls,
                   spin->writes,   seen->timed,         device->block_records->len,
                   seen->releases, warp->probe->coupled};
    copy_touches(spin->polls, seen->polls, lanes);
    copy_touches(spin->writes, seen->writes, lanes);
    remember_words(device, warp, spin);
    group = warp_split(warp, group, lanes);
    group->state = LANES_SPINNING;
    group->spin = spin;
    if (spin->timed) device->timed_park_at = device->instructions;
    spin_abandon(warp, lanes);
    Touch poll = spin->polls->len ? g_array_index(spin->polls, Touch, 0) : (Touch){.site = group_site(group)};
    observe(device, (DeviceEvent){EVENT_SPINNING, warp_id(warp), lanes, poll.site, poll.address, poll.value,
                                  poll.value, poll.size, .strong = true});
}

/* A pass that stored the time has changed its stack, as all of libcu++'s waits do under -G. The next one, at
 * the same time, need not. */
static bool probe_again(const Device *device, Warp *warp, const Group *group) {
    struct Probe *probe = warp->probe;
    uint64_t clock = probe->clock;
    if (!clock || probe->is_second) return false;
    begin_probe(device, warp, group, probe->spin->loop, 1);
    probe->clock = clock;
    return probe->is_second = true;
}

/* Returns whether the group needs no new probe. */
static bool judge_probe(Device *device, Warp *warp, Group *group, const LoopMark *mark) {
    struct Probe *probe = warp->probe;
    bool hurried = probe->spin->timed && device->impatient && mark->passes < IMPATIENT_PASSES;
    LaneMask lanes = hurried ? 0 : lanes_repeating(device, warp, group);
    if (lanes) park(device, warp, group, lanes);
    if (group->state == LANES_SPINNING) return true;
    if (probe->passes_left > 1) return probe->passes_left--;
    if (probe_again(device, warp, group)) return true;
    spin_abandon(warp, group->lanes);
    return false;
}

static LoopMark *mark_of(Warp *warp, const Context *context, uint32_t loop) {
    return &warp->marks[(loop + 3 * context->depth) % LOOP_MARKS];
}

/* Brent's method, on one lane: the number of passes after which its state came back, or 0. */
static uint32_t period_of(LoopMark *mark, uint64_t state) {
    uint32_t period = state == mark->hash ? mark->since + 1 : 0;
    bool restart = period || !(mark->passes & (mark->passes - 1));
    mark->since = restart ? 0 : mark->since + 1;
    if (restart) mark->hash = state;
    return period;
}

/* A back-off delay inside a wait must not take the probe from the wait. */
static bool may_probe(const Warp *warp, const Group *group, const LoopMark *mark) {
    bool delays = warp->probing & group->lanes && warp->probe->spin->timed && mark->passes < DELAY_PASSES;
    return !delays && mark->passes >= mark->resume_at;
}

void spin_loop_head(Device *device, Warp *warp, Group *group, bool again) {
    uint32_t index = group_instr(group)->target;
    const PtxLoop *loop = &group->context->function->loops[index];
    LoopMark *mark = mark_of(warp, group->context, index);
    bool probed = warp->probing & group->lanes && warp->probe->spin->loop == loop &&
                  warp->probe->spin->context == group->context;
    group->pc++;
    device->looping_turn |= again;
    mark->passes++;
    if (device->impatient && again) forecast_loop_head(device, warp, group, loop, mark);
    if (device->impatient && again) vigil_loop_head(device, warp, group, loop, mark);
    if (probed && judge_probe(device, warp, group, mark)) return;
    PtxFrame frame = warp_frame(device, warp, group->context);
    if (!(again || probed) || mark->loop != loop || !(group->lanes & lane_bit(mark->lane))) {
        unsigned lane = first_lane(group->lanes);
        *mark = (LoopMark){
            .loop = loop, .hash = lane_state(&frame, loop, lane), .polls = warp->block->polls, .lane = lane};
        if (!loop->deciding.count && !warp->probing) begin_probe(device, warp, group, loop, 1);
        return;
    }
    uint32_t period = period_of(mark, lane_state(&frame, loop, mark->lane));
    if (!period || !may_probe(warp, group, mark)) return;
    /* A loop that only seems to repeat is tried less and less often. */
    mark->resume_at = mark->passes + mark->passes / 8;
    begin_probe(device, warp, group, loop, period);
}

void spin_note_jump(Device *device, Warp *warp, const Group *group) {
    const Spin *spin = warp->probe->spin;
    if (group->context != spin->context || (group->pc >= spin->loop->first && group->pc <= spin->loop->last))
        return;
    LaneMask leaving = group->lanes & warp->probing;
    if (spin->timed) device->quiet_time = 0;
    if (spin->timed && spin->polls->len && device->impatient && !device->gave_up.thread &&
        !lanes_disturbed(spin))
        device->gave_up =
            (Actor){warp->first_thread + first_lane(leaving), g_array_index(spin->polls, Touch, 0).site};
    FOR_LANES(lane, leaving & warp->ticketed) {
        const Touch *poll = lock_only_poll(spin->polls, lane);
        if (poll) lock_note_admitted(device, warp, lane, poll);
    }
    spin_abandon(warp, leaving);
}

void spin_abandon_loop(Warp *warp, LaneMask lanes, const PtxLoop *loop) {
    if (warp->probing && warp->probe->spin->loop == loop) spin_abandon(warp, lanes);
}

void spin_note_return(const Step *step) {
    if (step->warp->probing && step->warp->probe->spin->context == step->group->context)
        spin_abandon(step->warp, step->lanes);
}

static bool decides(const Step *step) {
    return step->instr->flags & PTX_DECIDES;
}

void spin_note_read(const Step *step, unsigned lane, Touch touch) {
    Warp *warp = step->warp;
    touch.lanes = lane_bit(lane);
    touch.site = step->site;
    if (warp->forecast) forecast_note_touch(step, lane, &touch, false);
    if (step->device->vigil) vigil_note_touch(step, &touch, false);
    if (step->device->config.watches_stalls) stall_note_read(step, lane, &touch);
    if (step->device->hashing) recurrence_note_read(step, touch, decides(step));
    if (!(warp->probing & touch.lanes) || !decides(step)) return;
    touches_add(warp->probe->spin->polls, touch);
    if (warp->probe->spin->polls->len > POLL_LIMIT) spin_abandon(warp, ALL_LANES);
}

void spin_note_local(const Step *step, unsigned lane, uint32_t offset, const uint8_t *bytes, uint32_t size) {
    Warp *warp = step->warp;
    uint64_t where = (uint64_t)(warp->first_thread + lane) << 20 | offset | UINT64_C(1) << 55;
    uint64_t hash =
        hash_of_change(where, warp->local + (size_t)lane * warp->local_size + offset, bytes, size);
    /* Arguments that matter are in the loop's slice already, through the registers that they come from. */
    bool passing =
        step->instr->space == PTX_FRAME || step->instr->op == PTX_CALL || step->instr->op == PTX_RETURN;
    bool unread = step->instr->space == PTX_LOCAL && !decides(step);
    /* The frames of the loop's callees are gone when it comes round. */
    bool lasts = warp->probing & lane_bit(lane) && offset < context_frame_top(warp->probe->spin->context);
    if (lasts && !passing && !unread) warp->probe->stack[lane] ^= hash;
    if (step->device->hashing) step->device->memory_hash ^= hash;
}

void spin_note_write(const Step *step, unsigned lane, Touch touch) {
    Warp *warp = step->warp;
    if (is_private_address(touch.address)) {
        spin_note_local(step, lane, touch.address - PTX_LOCAL_WINDOW, (const uint8_t *)&touch.value,
                        touch.size);
        return;
    }
    touch.lanes = lane_bit(lane);
    touch.site = step->site;
    if (step->device->hashing) recurrence_note_write(step, touch);
    if (!(warp->probing & touch.lanes)) return;
    /* An atomic that changed nothing will change nothing while the value that it polls stands. */
    if (step->instr->op == PTX_ATOMIC && !touch.changed && decides(step)) return;
    touches_add(warp->probe->spin->writes, touch);
    if (warp->probe->spin->writes->len > WRITE_LIMIT) spin_abandon(warp, ALL_LANES);
}

/* A wait that has outlasted a few leaps gets weeks at a time, while the clock has room for them. */
static uint64_t impatient_leap(const Device *device, Warp *warp, const Spin *spin) {
    uint32_t passes =
        spin ? mark_of(warp, spin->context, spin->loop - spin->context->function->loops)->passes : 0;
    bool is_long = passes >= IMPATIENT_PASSES / 2 && device->idle_time < UINT64_C(1) << 61;
    return IMPATIENT_LEAP + ((uint64_t)is_long << 51);
}

/* For a wait that looks at the clock first, and may give up before it has polled at all. */
static bool has_a_poll(const PtxFunction *function, uint32_t loop) {
    for (uint32_t pc = function->loops[loop].first; pc <= function->loops[loop].last; pc++) {
        const PtxInstr *instr = &function->code[pc];
        bool reads = instr->op == PTX_ATOMIC || (instr->op == PTX_LOAD && instr->order != PTX_WEAK);
        if (reads && instr->flags & PTX_DECIDES) return true;
    }
    return false;
}

/* The clock counts instructions, and a loop that waits on it makes it run ever faster. A loop that is being
 * probed is spared that: it will be parked, and its time comes only when nothing else can happen. */
uint64_t spin_read_clock(const Step *step) {
    Device *device = step->device;
    Warp *warp = step->warp;
    uint64_t leap = 1;
    bool stands = false;
    if (decides(step)) {
        const Context *context = step->group->context;
        uint32_t loop = step->instr->loop;
        Spin *spin = warp->probing & step->lanes ? warp->probe->spin : NULL;
        bool inner = spin && loop != PTX_NOWHERE && spin->loop != &context->function->loops[loop];
        if (spin) spin->timed = true;
        if (device->impatient && loop != PTX_NOWHERE && step->site > device->timed_wait &&
            (mark_of(warp, context, loop)->polls != warp->block->polls ||
             has_a_poll(context->function, loop)))
            device->timed_wait = step->site;
        stands = spin && !inner && !device->impatient && warp->probe->clock_reads++ < STANDING_READS;
        device->clock_reads++;
        leap = device->impatient ? impatient_leap(device, warp, spin)
                                 : UINT64_C(256) << (inner && !device->config.skips_no_time
                                                         ? MIN(mark_of(warp, context, loop)->passes, 22)
                                                         : 0);
    }
    device->idle_time += leap;
    uint64_t now = device->instructions + device->idle_time;
    if (stands && !warp->probe->clock) warp->probe->clock = now;
    return stands ? warp->probe->clock : now;
}

void spin_couple(Warp *warp, LaneMask lanes) {
    if (warp->probing & lanes) warp->probe->coupled |= lanes;
}

bool spin_outdated(const Device *device, const Spin *spin) {
    if (spin->releases != device->releases) return true;
    for (guint i = 0; i < spin->polls->len; i++)
        if (touch_outdated(&g_array_index(spin->polls, Touch, i))) return true;
    return false;
}

void spin_wake(Device *device, Warp *warp, Group *group) {
    const PtxLoop *loop = group->spin->loop;
    g_clear_pointer(&group->spin, spin_free);
    group->state = LANES_RUNNING;
    mark_of(warp, group->context, loop - group->context->function->loops)->resume_at = 0;
    begin_probe(device, warp, group, loop, 1);
}
