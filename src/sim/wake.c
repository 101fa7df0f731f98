/* Waking parked lanes. Writers tell nobody: the scheduler compares what spinning lanes last read with what
 * memory holds, when it chooses to. That costs a store nothing, and sees the host's writes too. */
#include "sim/access.h"
#include "sim/scheduler.h"
#include "sim/spin.h"
#include "sim/warp.h"

/* Lanes that the clock has not released after an hour in which nothing else happened count as hung. */
#define QUIET_LIMIT (UINT64_C(3600) * 1000 * 1000 * 1000)

/* If what the lanes waited for came from a block that was started only because they could not go on, then
 * they rely on that block being resident beside theirs. */
static void note_reliance(Device *device, Warp *warp, const Spin *spin) {
    const Launch *launch = warp->block->launch;
    if (launch->view.cooperative || spin->blocks_before == device->block_records->len ||
        spin->releases != device->releases)
        return;
    for (guint i = 0; i < spin->polls->len; i++) {
        const Touch *poll = &g_array_index(spin->polls, Touch, i);
        Window window;
        if (!touch_outdated(poll) || !window_open(device, warp->block, poll->address, &window)) continue;
        const Word *word = region_word(window.region, window_offset(&window, poll->address));
        if (!word || !word->changes || word->last.by.thread >> THREAD_BITS < spin->blocks_before) continue;
        const BlockRecord *writer = thread_block(device, word->last.by.thread);
        if (!writer->needed || writer->launch != launch->number) continue;
        Actor waiter = {warp->first_thread + first_lane(poll->lanes), poll->site};
        fault_report(device, (Fault){FAULT_NEEDS_RESIDENT, waiter, word->last.by, .address = poll->address});
        return;
    }
}

typedef bool ShouldWake(Device *device, Warp *warp, const Group *group, void *data);

static bool wake_groups(Device *device, Warp *warp, ShouldWake *should, void *data) {
    bool woke = false;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (!group->spin || !should(device, warp, group, data)) continue;
        spin_wake(device, warp, group);
        woke = true;
    }
    if (woke) warp_settle(device, warp);
    return woke;
}

static bool wake_where(Device *device, guint count, bool all, ShouldWake *should, void *data) {
    Scheduler *scheduler = device->scheduler;
    GPtrArray *parked = scheduler->parked;
    bool any = false;
    if (count >= parked->len && all) scheduler->next_parked = 0;
    /* Removal moves the last warp into the gap, so a whole round goes backwards to miss none. */
    for (count = MIN(count, parked->len); count && (all || !any); count--) {
        if (scheduler->next_parked == 0 || scheduler->next_parked > parked->len)
            scheduler->next_parked = parked->len;
        Warp *warp = parked->pdata[--scheduler->next_parked];
        if (!wake_groups(device, warp, should, data)) continue;
        any = true;
        warp->is_parked = warp_lanes_in(warp, LANES_SPINNING);
        if (!warp->is_parked) g_ptr_array_remove_index_fast(parked, scheduler->next_parked);
    }
    return any;
}

static bool has_changed(Device *device, Warp *warp, const Group *group, void *lanes) {
    if ((lanes && !(group->lanes & *(const LaneMask *)lanes)) || !spin_outdated(device, group->spin))
        return false;
    note_reliance(device, warp, group->spin);
    return true;
}

bool wake_changed(Device *device, guint count, bool all) {
    return wake_where(device, count, all, has_changed, NULL);
}

void wake_warp(Device *device, Warp *warp, LaneMask lanes) {
    if (!wake_groups(device, warp, has_changed, &lanes) || warp_lanes_in(warp, LANES_SPINNING)) return;
    warp->is_parked = false;
    g_ptr_array_remove(device->scheduler->parked, warp);
}

static void *granule(const Touch *touch) {
    return GSIZE_TO_POINTER(GPOINTER_TO_SIZE(touch->bytes) / 8);
}

static void add_polled(GHashTable *polled, const Spin *spin) {
    for (guint i = 0; spin && i < spin->polls->len; i++)
        g_hash_table_add(polled, granule(&g_array_index(spin->polls, Touch, i)));
}

static GHashTable *all_polled(const Device *device) {
    GHashTable *polled = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < device->scheduler->parked->len; i++) {
        const Warp *warp = device->scheduler->parked->pdata[i];
        for (uint32_t j = 0; j < warp->group_count; j++) add_polled(polled, warp->groups[j].spin);
    }
    return polled;
}

/* The host may be polling mapped memory, and lanes that are running may read anything. */
static bool writes_for_others(Device *device, G_GNUC_UNUSED Warp *warp, const Group *group, void *data) {
    GHashTable **polled = data;
    const GArray *writes = group->spin->writes;
    if (writes->len && device->hashing) return true;
    if (writes->len && !*polled) *polled = all_polled(device);
    for (guint i = 0; i < writes->len; i++) {
        const Touch *write = &g_array_index(writes, Touch, i);
        if (write->mapped || g_hash_table_contains(*polled, granule(write))) return true;
    }
    return false;
}

bool wake_writers(Device *device) {
    g_autoptr(GHashTable) polled = NULL;
    return wake_where(device, G_MAXUINT, true, writes_for_others, &polled);
}

static bool is_timed(G_GNUC_UNUSED Device *device, G_GNUC_UNUSED Warp *warp, const Group *group,
                     G_GNUC_UNUSED void *data) {
    return group->spin->timed;
}

/* Each skip is a little longer than the last, so that a short delay ends well before a long timeout. */
bool wake_timed(Device *device, bool skip) {
    if (!device->clock_reads || (skip && device->config.skips_no_time) || device->quiet_time > QUIET_LIMIT ||
        !wake_where(device, G_MAXUINT, true, is_timed, NULL))
        return false;
    uint64_t leap = skip ? MAX(1000, device->quiet_time / 16) : 0;
    device->quiet_time += leap;
    device->idle_time += leap;
    device->scheduler->time_skipped |= skip;
    device->scheduler->clock_at = device->instructions;
    return true;
}
