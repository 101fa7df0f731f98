#include "sim/order.h"

#include "sim/stale.h"

/* A block's keys sort together, so that what one block learned is one subtree. */
static uint64_t thread_key(ThreadId thread) {
    return (uint64_t)thread << 2;
}

static uint64_t warp_key(ThreadId thread) {
    return thread_key(thread & ~(WARP_SIZE - 1U)) | 1;
}

static uint64_t block_key(ThreadId thread) {
    return thread_key(thread & ~(ThreadId)THREAD_INDEX_MASK) | 2;
}

bool order_covers(const Knowledge *knowledge, const Stamp *stamp) {
    return knowledge && (stamp->time < knowledge_time(knowledge, thread_key(stamp->thread)) ||
                         stamp->time < knowledge_time(knowledge, block_key(stamp->thread)) ||
                         stamp->time < knowledge_time(knowledge, warp_key(stamp->thread)));
}

static bool launch_before(const Device *device, const Launch *earlier, const Launch *later) {
    if (!earlier->view.finished || earlier->finished_before > later->number) return false;
    return !device->config.ordered ||
           device->config.ordered(device->config.data, earlier->number, later->number);
}

/* Host code is not watched closely enough to follow an order through it, so a kernel that reads a signal
 * in mapped memory is trusted to follow whatever had finished by then. */
static bool other_launch_before(const Device *device, const Launch *earlier, const Launch *later) {
    return launch_before(device, earlier, later) ||
           (earlier->view.finished &&
            earlier->finished_at <= MAX(later->heard_host_at, later->heard_others_at));
}

/* A signal from another launch, a copy or a fill comes after the launches that are before that in its stream.
 * Who reads one is trusted to follow all that had finished when its sender started. */
void order_hear_launches(const Step *step, Region *region) {
    Launch *launch = step->warp->block->launch;
    if (region->signaller != launch->number + 1 && step->instr->flags & PTX_RESULT_USED)
        launch->heard_others_at = MAX(launch->heard_others_at, region->signalled_at);
    if (step->instr->op == PTX_LOAD) return;
    region->signaller = launch->number + 1;
    region->signalled_at = MAX(region->signalled_at, launch->started_at);
}

static const Knowledge *told_through_host(const Device *device, const Launch *launch) {
    if (launch->heard_host_at) return device->told_host;
    return launch->heard ? device->mapped.heard->pdata[launch->heard - 1] : NULL;
}

/* Under lockstep a warp's instructions run one after another; only lanes of one store can collide. */
static bool warp_orders(const Step *step, const Stamp *earlier) {
    if (step->device->config.model == MODEL_MODERN) return earlier->time < step->warp->synced_at;
    return earlier->time != step->warp->block->clock || earlier->what >> 8 != step->site;
}

Ordering order_of(const Step *step, unsigned lane, const Stamp *earlier) {
    const Warp *warp = step->warp;
    const Block *block = warp->block;
    if ((earlier->thread ^ warp->first_thread) < WARP_SIZE && warp_orders(step, earlier)) return ORDERED;
    const Launch *launch = step->device->launches->pdata[thread_block(step->device, earlier->thread)->launch];
    if (launch != block->launch && other_launch_before(step->device, launch, block->launch)) return ORDERED;
    const Sight *own = warp->order ? &warp->order[lane].sight : &block->sight;
    if (order_covers(own->known, earlier) || order_covers(block->sight.known, earlier)) return ORDERED;
    if (launch != block->launch && order_covers(told_through_host(step->device, block->launch), earlier))
        return ORDERED;
    bool seen = order_covers(own->seen, earlier) || order_covers(own->near, earlier) ||
                order_covers(block->sight.seen, earlier) || order_covers(block->sight.near, earlier);
    return seen ? ORDERED_IF_ACQUIRED : UNORDERED;
}

static LaneOrder *lane_order(Warp *warp, unsigned lane) {
    if (!warp->order) warp->order = g_new0(LaneOrder, WARP_SIZE);
    return &warp->order[lane];
}

/* Blocks are numbered from 1, so these keys are no thread's. */
uint32_t order_host_time(const Step *step, unsigned lane, HostTime which) {
    const Warp *warp = step->warp;
    uint32_t own = warp->order ? knowledge_time(warp->order[lane].sight.known, which) : 0;
    return MAX(own, knowledge_time(warp->block->sight.known, which));
}

void order_learn_host_time(const Step *step, unsigned lane, HostTime which, uint32_t time) {
    if (time) knowledge_learn(&lane_order(step->warp, lane)->sight.known, which, time);
}

/* What every lane of the warp knows through barriers. */
static void add_common(const Warp *warp, Knowledge **into) {
    knowledge_join(into, warp->block->sight.known);
    knowledge_learn(into, block_key(warp->first_thread), warp->block->synced_at);
    if (warp->synced_at > warp->block->synced_at)
        knowledge_learn(into, warp_key(warp->first_thread), warp->synced_at);
}

static void acquire_seen(Device *device, Sight *sight, const Sight *from, bool wide) {
    knowledge_join_again(&device->memos[0], &sight->known, from->near);
    if (wide) knowledge_join_again(&device->memos[1], &sight->known, from->seen);
}

void order_fence(const Step *step) {
    Warp *warp = step->warp;
    bool wide = step->instr->scope != PTX_SCOPE_BLOCK;
    uint32_t time = ++warp->block->clock;
    Sight common = {0};
    acquire_seen(step->device, &common, &warp->block->sight, wide);
    add_common(warp, &common.known);
    /* Such fences come in one order, which forbids some stale values. Races must not depend on that order. */
    bool in_line = wide && stale_is_on(step->device);
    if (in_line) {
        order_share(warp, step->lanes, &step->device->fenced);
        knowledge_join(&common.known, step->device->fenced);
    }
    FOR_LANES(lane, step->lanes) {
        LaneOrder *order = lane_order(warp, lane);
        if (!wide && order->sight.seen && !order->sight.near) step->device->narrow_acquire = step->site;
        if (step->instr->order != PTX_RELEASE) acquire_seen(step->device, &order->sight, &order->sight, wide);
        knowledge_join_again(&step->device->memos[2], &order->sight.known, common.known);
        if (in_line) knowledge_join(&step->device->fenced, order->sight.known);
        for (int reach = 0; reach <= wide && step->instr->order != PTX_ACQUIRE; reach++) {
            knowledge_set(&order->fence[reach].known, order->sight.known);
            order->fence[reach].time = time;
        }
    }
    sight_clear(&common);
}

static Knowledge *released_within(const Block *block, const Word *word) {
    if (is_shared_address(word->address)) return word->released;
    return block->released ? g_hash_table_lookup(block->released, word) : NULL;
}

void order_observe(const Step *step, unsigned lane, const Word *word, bool mapped) {
    Device *device = step->device;
    if (mapped) step->warp->block->launch->heard_host_at = device->instructions + 1;
    if (!word) return;
    Knowledge *near = released_within(step->warp->block, word);
    Knowledge *far = near == word->released ? NULL : word->released;
    if (!near && !far) return;
    Sight *sight = &lane_order(step->warp, lane)->sight;
    bool acquires = step->instr->order == PTX_ACQUIRE || step->instr->order == PTX_ACQ_REL;
    bool wide = acquires && step->instr->scope != PTX_SCOPE_BLOCK;
    if (acquires && !wide && far && !near) device->narrow_acquire = step->site;
    knowledge_join_again(&device->memos[0], wide ? &sight->known : &sight->seen, far);
    knowledge_join_again(&device->memos[1], acquires ? &sight->known : &sight->near, near);
}

static bool is_release(const PtxInstr *instr) {
    return instr->order == PTX_RELEASE || instr->order == PTX_ACQ_REL;
}

static bool releases_itself(const Step *step, unsigned lane) {
    return is_release(step->instr) || (step->warp->order && step->warp->order[lane].fence[0].time);
}

bool order_releases(const Step *step, unsigned lane) {
    return releases_itself(step, lane) || step->warp->flushed || step->warp->block->flushed;
}

void order_share(Warp *warp, LaneMask lanes, Knowledge **into) {
    uint32_t time = ++warp->block->clock;
    Knowledge *own = NULL;
    if (lanes == warp->live && lanes & (lanes - 1)) {
        knowledge_learn(&own, warp_key(warp->first_thread), time);
    } else {
        FOR_LANES(lane, lanes) knowledge_learn(&own, thread_key(warp->first_thread + lane), time);
    }
    const Knowledge *previous = NULL;
    FOR_LANES(lane, warp->order ? lanes : 0) {
        Knowledge *known = warp->order[lane].sight.known;
        if (known != previous) knowledge_join(&own, known);
        previous = known;
    }
    add_common(warp, &own);
    knowledge_join(into, own);
    knowledge_clear(&own);
}

/* What the lane's strong write releases to its own block, or to the whole GPU. */
static Knowledge *release_of(const Step *step, unsigned lane, bool wide) {
    Knowledge *release = NULL;
    if (is_release(step->instr) && (!wide || step->instr->scope != PTX_SCOPE_BLOCK)) {
        order_share(step->warp, lane_bit(lane), &release);
    } else if (step->warp->order && step->warp->order[lane].fence[wide].time) {
        const LaneOrder *order = &step->warp->order[lane];
        release = knowledge_ref(order->fence[wide].known);
        knowledge_learn(&release, thread_key(step->warp->first_thread + lane), order->fence[wide].time);
    }
    return release;
}

static void publish_within(Block *block, const Word *word, Knowledge *release) {
    if (!block->released) block->released = g_hash_table_new_full(NULL, NULL, NULL, knowledge_unref);
    Knowledge *all = knowledge_ref(g_hash_table_lookup(block->released, word));
    knowledge_join(&all, release);
    g_hash_table_insert(block->released, (void *)word, all);
}

static bool fences_agree(const Step *step, unsigned lane) {
    if (is_release(step->instr)) return step->instr->scope != PTX_SCOPE_BLOCK;
    return step->warp->order[lane].fence[0].time == step->warp->order[lane].fence[1].time;
}

/* An atomic passes on what earlier writes released; a store starts afresh. */
void order_publish(const Step *step, unsigned lane, Word *word, bool mapped) {
    if (step->instr->op == PTX_STORE) knowledge_clear(&word->released);
    Knowledge *const flushed[] = {step->warp->block->flushed, step->warp->flushed};
    for (size_t i = 0; i < G_N_ELEMENTS(flushed); i++) {
        knowledge_join(&word->released, flushed[i]);
        if (mapped) knowledge_join(&step->device->told_host, flushed[i]);
    }
    if (!releases_itself(step, lane)) return;
    Knowledge *release = release_of(step, lane, false);
    if (!is_shared_address(word->address)) {
        publish_within(step->warp->block, word, release);
        if (!fences_agree(step, lane)) {
            step->device->narrow_release = step->site;
            knowledge_clear(&release);
            release = release_of(step, lane, true);
        }
    }
    knowledge_join(&word->released, release);
    if (mapped) knowledge_join(&step->device->told_host, release);
    knowledge_clear(&release);
}

static void gather(Sight *into, const Warp *warp, LaneMask lanes) {
    const Sight none = {0}, *previous = &none;
    FOR_LANES(lane, warp->order ? lanes : 0) {
        const Sight *sight = &warp->order[lane].sight;
        if (sight->known != previous->known) knowledge_join(&into->known, sight->known);
        if (sight->near != previous->near) knowledge_join(&into->near, sight->near);
        if (sight->seen != previous->seen) knowledge_join(&into->seen, sight->seen);
        previous = sight;
    }
}

/* Threads may fence before a barrier, and leave the signal to one of them after it. A reader's fence that
 * follows the signal cannot come before theirs in the one order of all such fences, and so follows their
 * writes.
 */
static void gather_fences(Knowledge **into, const Warp *warp, LaneMask lanes, uint32_t since) {
    const Knowledge *previous = NULL;
    FOR_LANES(lane, warp->order ? lanes : 0) {
        const typeof(*warp->order->fence) *fence = &warp->order[lane].fence[1];
        if (fence->time <= since) continue;
        if (fence->known != previous) knowledge_join(into, fence->known);
        previous = fence->known;
        knowledge_learn(into, thread_key(warp->first_thread + lane), fence->time);
    }
}

static void scatter(Device *device, Warp *warp, LaneMask lanes, const Sight *from) {
    if (!from->known && !from->near && !from->seen) return;
    FOR_LANES(lane, lanes) {
        Sight *sight = &lane_order(warp, lane)->sight;
        knowledge_join_again(&device->memos[0], &sight->known, from->known);
        knowledge_join_again(&device->memos[1], &sight->near, from->near);
        knowledge_join_again(&device->memos[2], &sight->seen, from->seen);
    }
}

void order_sync_warp(Device *device, Warp *warp, LaneMask lanes) {
    Sight all = {0};
    gather(&all, warp, lanes);
    gather_fences(&warp->flushed, warp, lanes, warp->synced_at);
    if (lanes == warp->live)
        warp->synced_at = ++warp->block->clock;
    else
        order_share(warp, lanes, &all.known);
    scatter(device, warp, lanes, &all);
    sight_clear(&all);
}

/* Threads that have exited count as having arrived, as they do on the GPU. */
void order_sync_block(Block *block) {
    uint32_t before = block->synced_at;
    block->synced_at = ++block->clock;
    for (uint32_t i = 0; i < block->launch->warps; i++) {
        Warp *warp = &block->warps[i];
        if (!warp->order) continue;
        gather(&block->sight, warp, ALL_LANES);
        gather_fences(&block->flushed, warp, ALL_LANES, before);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) sight_clear(&warp->order[lane].sight);
    }
}

void order_arrive(Warp *warp, Sight *barrier) {
    gather(barrier, warp, warp->live);
    gather_fences(&warp->block->flushed, warp, warp->live, 0);
    order_share(warp, warp->live, &barrier->known);
}

void order_depart(Device *device, Warp *warp, const Sight *barrier) {
    scatter(device, warp, warp->live, barrier);
}

/* Order between launches is transitive, so only those that the last one did not follow need asking about. */
void order_launch(Device *device, Launch *launch) {
    Launch *const *all = (Launch *const *)device->launches->pdata;
    uint32_t first = 0;
    launch->started_at = device->instructions;
    if (launch->number && launch_before(device, all[launch->number - 1], launch))
        first = all[launch->number - 1]->first_unordered;
    while (first < launch->number && launch_before(device, all[first], launch)) first++;
    launch->first_unordered = first;
    launch->settled_below = all[first]->first_serial << THREAD_BITS;
}

void sight_clear(Sight *sight) {
    knowledge_clear(&sight->known);
    knowledge_clear(&sight->near);
    knowledge_clear(&sight->seen);
}

void order_forget_warp(Warp *warp) {
    for (unsigned lane = 0; warp->order && lane < WARP_SIZE; lane++) {
        sight_clear(&warp->order[lane].sight);
        knowledge_clear(&warp->order[lane].fence[0].known);
        knowledge_clear(&warp->order[lane].fence[1].known);
    }
    g_clear_pointer(&warp->order, g_free);
    knowledge_clear(&warp->flushed);
}
