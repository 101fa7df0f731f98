/* A run that went wrong only because a read got a stale value. */
#include "analysis/causes.h"
#include "analysis/explain.h"

/* A loop that gets a stale flag only goes round again, and a missing fence on the writer's side is worse. */
static int innocence(const Device *device, const Fault *fault) {
    return 2 * fault->released + !!(site_instr(&device->contexts, fault->actor.site)->flags & PTX_DECIDES);
}

static const Fault *stale_fault(const Device *device, uint64_t only) {
    const Fault *best = NULL;
    for (guint i = 0; i < device->faults->len; i++) {
        const Fault *fault = &g_array_index(device->faults, Fault, i);
        if (fault->kind == FAULT_STALE &&
            (!only || site_identity(&device->contexts, fault->actor.site) == only) &&
            (!best ||
             (only ? innocence(device, fault) < innocence(device, best) : fault->released > best->released)))
            best = fault;
    }
    return best;
}

GArray *stale_suspects(const Device *device) {
    GArray *suspects = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < 4; rank++)
        for (guint i = 0; i < device->faults->len; i++) {
            const Fault *fault = &g_array_index(device->faults, Fault, i);
            if (fault->kind != FAULT_STALE || innocence(device, fault) != rank) continue;
            uint64_t identity = site_identity(&device->contexts, fault->actor.site);
            if (g_hash_table_add(listed, GSIZE_TO_POINTER(identity))) g_array_append_val(suspects, identity);
        }
    return suspects;
}

Finding *explain_stale(const Device *device, uint64_t culprit, const Finding *effect, Severity severity) {
    const Fault *fault = stale_fault(device, culprit);
    if (!fault) return NULL;
    g_autofree char *memory = memory_describe(device, fault->address),
                    *name = device_describe_address(device, fault->address),
                    *reader = thread_describe(device, fault->actor.thread),
                    *writer = thread_describe(device, fault->other.thread);
    Finding *finding =
        fault->released
            ? finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                          "%s is used with no acquire after the signal that it is ready", memory)
            : finding_new(
                  KIND_DATA_RACE, severity,
                  "a thread can go on with a stale value of %s: nothing orders the write before this read",
                  memory);
    finding->lacks_fence = finding->is_stale = true;
    finding_locate(finding, device_site_line(device, fault->actor.site),
                   "%s reads %s, and gets its old value", reader, name);
    finding_locate(finding, device_site_line(device, fault->other.site), "%s has already written it", writer);
    finding_note(finding, "with the old value, %s", effect->message);
    finding_note(
        finding,
        "atomic and volatile accesses to different addresses can be seen in any order: the writer needs "
        "a fence between the data and its signal, and the reader one between the signal and the data");
    Site narrow = device->narrow_release ? device->narrow_release : device->narrow_acquire;
    if (device_site_line(device, narrow).file)
        finding_note(finding, "the fence for line %u reaches only its own block, so it counts as none",
                     device_site_line(device, narrow).line);
    return finding;
}
