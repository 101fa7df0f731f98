/* Hangs at barriers, mbarriers and warp operations. */
#include "analysis/causes.h"
#include "sim/sync.h"

static const char *place_of(const Waiter *waiter) {
    return waiter->kind == WAITS_AT_BARRIER  ? "barrier"
           : waiter->kind == WAITS_FOR_LANES ? "warp operation"
                                             : "loop";
}

static bool awaits_own_warp(const Waits *waits, const Waiter *other, const Waiter *waiter) {
    return other->kind == WAITS_AT_BARRIER && waiter->kind == WAITS_AT_BARRIER && !other->warp->arrived &&
           barrier_id(waits->device, other->warp, other->group) ==
               barrier_id(waits->device, waiter->warp, waiter->group);
}

/* Tells where the rest of the waiter's block stands, a site at a time. */
static void locate_others(const Waits *waits, Finding *finding, const Waiter *waiter, const char *awaited) {
    FOR_BLOCK_WAITERS(other, waits, waiter->warp->block) {
        SourceLine at = line_apart(waits->device, other->site, waiter->site);
        if (finding_has_line(finding, at)) continue;
        g_autofree char *who = waiters_describe(waits, other, true, NULL);
        if (awaits_own_warp(waits, other, waiter))
            finding_locate(finding, at, "a warp arrives as a whole, so waiting for its other lanes: %s", who);
        else
            finding_locate(finding, at, "at this %s instead: %s", place_of(other), who);
        if (finding->kind == KIND_BARRIER_DIVERGENCE)
            locate_parting(waits->device, finding, waiter->site, other->site);
        finding_edge(finding, awaited, "needs", who);
    }
}

static void note_exits(const Waits *waits, Finding *finding, const Block *block, const char *awaited) {
    g_autoptr(GArray) exited = threads_new();
    for (const Warp *warp = block->warps; warp < block->warps + block->launch->warps; warp++)
        threads_add(exited, warp, launch_lanes(block->launch, warp->index) & ~warp->live);
    if (!exited->len) return;
    g_autofree char *who = threads_describe(waits->device, exited);
    finding_note(finding, "already finished: %s; leaving the kernel does not count as arriving", who);
    finding_locate(finding, device_site_line(waits->device, block->first_exit_fork),
                   "the last branch of the first thread to finish");
    finding_edge(finding, awaited, "is not reached by", who);
}

static Finding *tell_warp_mask(const Waits *waits, const Waiter *waiter, const Waiter *missing) {
    const Device *device = waits->device;
    const LaunchView *launch = &waiter->warp->block->launch->view;
    g_autofree char *who = lanes_describe(launch, warp_id(waiter->warp), waiter->lanes);
    g_autofree char *absent = lanes_describe(launch, warp_id(missing->warp), missing->lanes);
    Finding *finding = finding_new(KIND_WARP_MASK, SEVERITY_ERROR,
                                   "this warp operation's mask names lanes that never come to it");
    finding_locate_site(finding, device, waiter->site, "waiting with mask %#010x: %s",
                        collective_mask(device, waiter->warp, waiter->group, first_lane(waiter->lanes)), who);
    if (missing->kind == WAITS_FOR_LANES)
        finding_locate_site(
            finding, device, missing->site, "waiting for another operation or mask (%#010x): %s",
            collective_mask(device, missing->warp, missing->group, first_lane(missing->lanes)), absent);
    else
        finding_locate_site(finding, device, missing->site, "at this barrier, waiting for the others: %s",
                            absent);
    locate_parting(device, finding, waiter->site, missing->site);
    finding_edge(finding, who, "wait at the warp operation for", absent);
    finding_edge(finding, absent,
                 missing->kind == WAITS_FOR_LANES ? "wait at another for" : "wait at the barrier for", who);
    return finding;
}

Finding *cause_warp_mask(const Waits *waits) {
    FOR_WAITERS(waiter, waits) {
        if (waiter->kind != WAITS_FOR_LANES) continue;
        const Waiter *missing = NULL;
        FOR_BLOCK_WAITERS(other, waits, waiter->warp->block)
        if (waiter_needs(waits, waiter, other) &&
            (other->kind == WAITS_AT_BARRIER || other->kind == WAITS_FOR_LANES))
            missing = other;
        /* Lanes at another warp operation are only victims if that one waits for spinning lanes. */
        FOR_BLOCK_WAITERS(other, waits, waiter->warp->block)
        if (missing && missing->kind == WAITS_FOR_LANES && other->warp == waiter->warp && other->spin)
            missing = NULL;
        if (missing) return tell_warp_mask(waits, waiter, missing);
    }
    /* A group whose lanes name different masks can wait for itself. */
    FOR_WAITERS(waiter, waits)
    if (waiter->kind == WAITS_FOR_LANES && waiter->lanes == waiter->warp->live)
        return tell_warp_mask(waits, waiter, waiter);
    return NULL;
}

static Finding *tell_count(const Waits *waits, const Waiter *waiter, const Barrier *barrier, uint32_t id) {
    g_autofree char *who = waiters_describe(waits, waiter, true, NULL);
    g_autofree char *name = g_strdup_printf("barrier %u", id);
    Finding *finding = finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                                   "barrier %u waits for %u threads, and only %u can arrive", id,
                                   barrier->expected, barrier->warps * WARP_SIZE);
    finding_locate_site(finding, waits->device, waiter->site, "waiting: %s", who);
    finding_edge(finding, who, "wait at", name);
    if (barrier->unheard) {
        finding_locate_site(finding, waits->device, barrier->completed_by.site,
                            "arrivals here completed the barrier with nobody waiting");
        finding_note(finding, "the count must cover every thread that arrives and every thread that waits");
    }
    const Block *block = waiter->warp->block;
    FOR_LANES(other, block->barriers_used & ~(1U << id))
    if (block->barriers[other].unheard)
        finding_note(finding,
                     "barrier %u has been completed with nobody waiting, so its count of %u may be too low, "
                     "which lets one side run ahead",
                     other, block->barriers[other].expected);
    locate_others(waits, finding, waiter, name);
    note_exits(waits, finding, block, name);
    return finding;
}

static Finding *tell_divergence(const Waits *waits, const Waiter *waiter) {
    g_autofree char *who = waiters_describe(waits, waiter, true, NULL);
    Finding *finding = finding_new(KIND_BARRIER_DIVERGENCE, SEVERITY_ERROR,
                                   "the threads of one block wait at different barriers");
    finding_locate_site(finding, waits->device, waiter->site, "waiting for the whole block: %s", who);
    finding_edge(finding, who, "wait at", "the barrier");
    locate_others(waits, finding, waiter, "the barrier");

    return finding;
}

/* Only a block in which nobody spins is stuck on its barriers alone. */
Finding *cause_barrier(const Waits *waits) {
    for (const Waiter *first = waits->all, *next = first; first < waits->end; first = next) {
        const Block *block = first->warp->block;
        const Waiter *counted = NULL;
        bool only_barriers = true;
        for (; next < waits->end && next->warp->block == block; next++) {
            only_barriers &= next->kind == WAITS_AT_BARRIER || next->kind == WAITS_IN_LOCKSTEP;
            if (!counted && next->kind == WAITS_AT_BARRIER && next->warp->arrived &&
                block->barriers[barrier_id(waits->device, next->warp, next->group)].expected)
                counted = next;
        }
        if (!only_barriers) continue;
        if (!counted) return tell_divergence(waits, first);
        uint32_t id = barrier_id(waits->device, counted->warp, counted->group);
        return tell_count(waits, counted, &block->barriers[id], id);
    }
    return NULL;
}

/* An arrival that is missing because its thread waits for a signal is that signal's fault. */
static bool block_awaits_signal(const Waits *waits, const Block *block) {
    FOR_BLOCK_WAITERS(other, waits, block)
    if (other->kind == WAITS_FOR_SIGNAL || other->kind == WAITS_FOR_LOCK) return true;
    return false;
}

static Finding *tell_phase(const Waits *waits, const Waiter *waiter) {
    const Device *device = waits->device;
    g_autofree char *name = memory_describe(device, waiter->poll->address);
    g_autofree char *who = waiters_describe(waits, waiter, true, NULL);
    Mbarrier barrier = mbarrier_unpack(bytes_load(waiter->poll->bytes, waiter->poll->size));
    bool counted = site_instr(&device->contexts, waiter->site)->op == PTX_MBARRIER;
    Finding *finding = finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                                   "the phase of %s that these threads wait for never ends", name);
    finding_locate_site(finding, device, waiter->site, "waiting: %s", who);
    if (counted)
        finding_note(finding, "%u of its %u arrivals have come%s", barrier.expected - barrier.pending,
                     barrier.expected, barrier.transactions ? ", and a transfer is still expected" : "");
    if (counted && barrier.pending == barrier.expected && barrier.phase)
        finding_note(finding, "an earlier phase has ended already, so the wait may be for the wrong one, or "
                              "the other side has not waited its turn and is a phase ahead");
    if (waiter->word && waiter->word->changes)
        finding_locate(finding, device_site_line(device, waiter->word->last.by.site),
                       "the last change to it");
    finding_edge(finding, who, "wait at", name);
    locate_others(waits, finding, waiter, name);
    note_exits(waits, finding, waiter->warp->block, name);
    return finding;
}

Finding *cause_phase(const Waits *waits) {
    FOR_WAITERS(waiter, waits) {
        const Launch *launch = waiter->warp->block->launch;
        if (waiter->kind != WAITS_FOR_PHASE || block_awaits_signal(waits, waiter->warp->block)) continue;
        if (is_shared_address(waiter->poll->address) || launch->admitted == launch->block_count)
            return tell_phase(waits, waiter);
    }
    return NULL;
}

Finding *cause_grid_barrier(const Waits *waits) {
    const Waiter *waiter = waits_first(waits, WAITS_FOR_GRID);
    if (!waiter) return NULL;
    const Launch *launch = waiter->warp->block->launch;
    guint arrived;
    g_autofree char *who = waiters_describe(waits, waiter, false, &arrived);
    Finding *finding = finding_new(KIND_BARRIER_DIVERGENCE, SEVERITY_ERROR,
                                   "not every block of the grid comes to this grid-wide barrier");
    finding_locate_site(finding, waits->device, waiter->site, "%u of %u blocks wait here", arrived,
                        launch->block_count);
    if (launch->view.blocks_finished)
        finding_note(finding, "%u %s already finished, and a block that has finished is still waited for",
                     launch->view.blocks_finished,
                     plural(launch->view.blocks_finished, "block has", "blocks have"));
    finding_edge(finding, who, "wait at", "the grid's barrier");
    FOR_WAITERS(other, waits) {
        SourceLine at = device_site_line(waits->device, other->site);
        if (!other->spin || finding_has_line(finding, at)) continue;
        g_autofree char *absent = waiters_describe(waits, other, false, NULL);
        finding_locate(finding, at, "spinning here instead: %s", absent);
    }
    return finding;
}
