#include "analysis/race_locks.h"

static Site plain_store_to(const Device *device, uint64_t address) {
    for (guint i = 0; i < device->faults->len; i++) {
        const Fault *fault = &g_array_index(device->faults, Fault, i);
        if (fault->kind != FAULT_RACE || fault->address != address) continue;
        if ((fault->wanted & (ACCESS_WRITES | ACCESS_STRONG)) == ACCESS_WRITES) return fault->actor.site;
        if ((fault->found & (ACCESS_WRITES | ACCESS_STRONG)) == ACCESS_WRITES) return fault->other.site;
    }
    return 0;
}

Finding *race_under_one_lock(const Device *device, const Fault *fault) {
    g_autofree char *lock = memory_describe(device, fault->lock);
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                    "threads race although each holds %s: the lock does not order what it guards", lock);
    Site store = plain_store_to(device, fault->lock);
    if (store)
        finding_note(finding,
                     "line %u writes the lock with a plain store, which cuts the order between one holder "
                     "and the next, whatever fences they make",
                     device_site_line(device, store).line);
    else
        finding_note(finding,
                     "an atomic orders nothing by itself: a lock needs a fence or acquire after it is taken, "
                     "and a fence or release before it is given back, wide enough for both threads");
    return finding;
}

/* Two threads can then hold it at once, and no fence helps. */
Finding *race_after_breach(const Device *device, const Fault *fault, const char *memory) {
    if (!device->breach.by.thread || fault->kind != FAULT_RACE ||
        !(fault->found & fault->wanted & ACCESS_LOCKED))
        return NULL;
    return finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                       "threads race on %s after a lock was cleared while another thread held it", memory);
}

void race_locate_breach(const Device *device, Finding *finding) {
    g_autofree char *who = thread_describe(device, device->breach.by.thread),
                    *holder = thread_describe(device, device->breach.holder),
                    *lock = device_describe_address(device, device->breach.lock);
    finding_locate(finding, device_site_line(device, device->breach.by.site), "%s clears %s, which %s holds",
                   who, lock, holder);
    finding_note(finding,
                 "only the holder may give a lock back, once; nobody may reset it while it is in use");
}
