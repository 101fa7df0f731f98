/* Blocks that wait for blocks which cannot start, or which nothing promises to start. */
#include "analysis/causes.h"

static uint32_t capacity_on(const DeviceProfile *profile, const Launch *launch) {
    return profile->sm_count *
           profile_blocks_per_sm(profile, launch->threads,
                                 launch->view.kernel->shared_size + launch->dynamic_shared);
}

Finding *cause_residency(const Waits *waits) {
    const Waiter *last = NULL;
    FOR_WAITERS(waiter, waits) {
        const Launch *launch = waiter->warp->block->launch;
        if (waiter->poll && waiter->kind != WAITS_FOR_LOCK && !is_shared_address(waiter->poll->address) &&
            launch->admitted < launch->block_count)
            last = waiter;
    }
    if (!last) return NULL;
    const Launch *launch = last->warp->block->launch;
    uint32_t left_out = launch->block_count - launch->admitted;
    g_autofree char *name = device_describe_address(waits->device, last->poll->address);
    g_autofree char *absent = g_strdup_printf("%u %s not started", left_out,
                                              plural(left_out, "block that has", "blocks that have"));
    Finding *finding = finding_new(KIND_NOT_RESIDENT, SEVERITY_ERROR,
                                   "running blocks wait for blocks that cannot start until they finish");
    locate_spin(waits, finding, last);
    finding_note(
        finding,
        "the grid has %u blocks of %u threads, and %u fit at once on the simulated GPU (%s); %u never %s",
        launch->block_count, launch->threads, launch->capacity, waits->device->config.profile->title,
        left_out, plural(left_out, "starts", "start"));
    finding_edge(finding, name, "needs", absent);
    finding_edge(finding, absent, "needs room from", g_array_index(finding->edges, WaitEdge, 0).from);
    return finding;
}

static void note_gpus_too_small(Finding *finding, const Launch *launch, uint32_t needed) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (const DeviceProfile *profile = DEVICE_PROFILES; profile->name; profile++)
        if (!profile->is_made_up && capacity_on(profile, launch) < needed)
            g_string_append_printf(list, "%s%s (%u)", list->len ? ", " : "", profile->title,
                                   capacity_on(profile, launch));
    if (list->len)
        finding_note(finding,
                     "this grid hangs on GPUs that hold fewer of its blocks: %s. Even one that fits is "
                     "promised its room only by a cooperative launch",
                     list->str);
    else
        finding_note(finding, "that works on today's GPUs while nothing else uses them, but only a "
                              "cooperative launch promises it");
}

Finding *finding_of_reliance(const Device *device, const Fault *fault) {
    const BlockRecord *waiter = thread_block(device, fault->actor.thread),
                      *writer = thread_block(device, fault->other.thread);
    const Launch *launch = device->launches->pdata[waiter->launch];
    bool by_order = writer->index < waiter->index;
    g_autofree char *name = device_describe_address(device, fault->address);
    Finding *finding =
        by_order ? finding_new(KIND_NOT_RESIDENT, SEVERITY_WARNING,
                               "this wait relies on lower blocks starting first, which CUDA does not promise")
                 : finding_new(KIND_NOT_RESIDENT, SEVERITY_WARNING,
                               "this wait needs %u resident blocks, which CUDA does not promise",
                               MAX(launch->most_needed, 2));
    finding_locate_site(finding, device, fault->actor.site, "block %u waits here for %s", waiter->index,
                        name);
    finding_locate_site(finding, device, fault->other.site, "block %u, which had not started, writes it",
                        writer->index);
    if (by_order)
        finding_note(finding, "today's GPUs do start them in that order. A block that waits only for earlier "
                              "ones can draw its number from an atomic counter; one that waits for all needs "
                              "a cooperative launch, or a second kernel");
    else
        note_gpus_too_small(finding, launch, launch->most_needed);
    return finding;
}
