/* Misuse of barriers, mbarriers and warp operations that is seen as it happens. */
#include "analysis/causes.h"

/* The run ended at the fault, so the two sides are still standing where they met. */
static Finding *tell_sites(const Device *device, const Fault *fault) {
    Waits waits = waits_gather(device);
    Finding *finding = finding_new(KIND_BARRIER_DIVERGENCE, SEVERITY_ERROR,
                                   "the threads of one block meet at different barriers");
    const Actor sides[] = {fault->actor, fault->other};
    const Waiter *waiters[] = {waits_of_thread(&waits, sides[0].thread),
                               waits_of_thread(&waits, sides[1].thread)};
    char *names[2];
    int first = line_apart(device, sides[1].site, sides[0].site).line <
                line_apart(device, sides[0].site, sides[1].site).line;
    for (int n = 0, i = first; n < 2; n++, i = !i) {
        names[n] = waiters[i] ? waiters_describe(&waits, waiters[i], true, NULL)
                              : thread_describe(device, sides[i].thread);
        finding_locate(finding, line_apart(device, sides[i].site, sides[!i].site), "at this barrier: %s",
                       names[n]);
    }
    SourceLine inner = device_site_line(device, fault->actor.site);
    if (!finding_has_line(finding, inner))
        finding_locate(finding, inner, "one barrier in the source, reached by two different calls");
    if (sites_alike(&device->contexts, sides[0].site, sides[1].site))
        finding_note(finding, "two calls are two barriers, even on one line: call it once, for all threads");
    locate_parting(device, finding, sides[0].site, sides[1].site);
    for (int i = 0; i < 2; i++) finding_locate_calls(finding, device, sides[i].site);
    finding_note(finding, "that is undefined: a GPU may hang, or let each side release the other too early");
    finding_edge(finding, names[0], "wait at one barrier for", names[1]);
    finding_edge(finding, names[1], "wait at another for", names[0]);
    g_free(names[0]);
    g_free(names[1]);
    waits_clear(&waits);
    return finding;
}

static Finding *tell_early_exit(const Device *device, const Fault *fault) {
    g_autofree char *who = thread_describe(device, fault->other.thread);
    Finding *finding = finding_new(KIND_BARRIER_DIVERGENCE, SEVERITY_WARNING,
                                   "some threads leave the kernel without coming to this barrier%s",
                                   fault->found ? ", in an earlier round of its loop than the rest" : "");
    finding_locate_site(finding, device, fault->actor.site,
                        "the rest of the block waits here, after %s has left", who);
    locate_parting(device, finding, fault->actor.site, fault->other.site);
    finding_note(finding, "%s",
                 site_in_library(device, fault->actor.site, "cooperative_groups/details/sync.h")
                     ? "every thread of a grid must call its sync(), even one with no work"
                     : "GPUs do not wait for threads that have left, so this is safe only if the rest need "
                       "nothing that those would have written");
    return finding;
}

static Finding *headline(const Device *device, const Fault *fault) {
    g_autofree char *name = memory_describe(device, fault->address);
    unsigned id = fault->address, found = fault->found, wanted = fault->wanted;
    switch (fault->kind) {
    case FAULT_BARRIER_OPERAND:
        return id >= BARRIER_COUNT
                   ? finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                                 "there is no barrier %u: a block has barriers 0 to 15", id)
                   : finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                                 "barrier %u is given the count %u, which is not a multiple of 32", id,
                                 found);
    case FAULT_BARRIER_COUNTS:
        if (!found || !wanted)
            return finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                               "barrier %u is used for the whole block and for %u threads at the same time",
                               id, found | wanted);
        return finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                           "threads at barrier %u disagree on its count: %u and %u", id, found, wanted);
    case FAULT_MASK_OMITS_CALLER:
        return finding_new(KIND_WARP_MASK, SEVERITY_ERROR,
                           "a lane calls this warp operation with the mask %#010x, which leaves itself out",
                           found);
    case FAULT_MBARRIER_INVALID:
        return finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR,
                           "the barrier %s is used before it is initialised", name);
    case FAULT_MBARRIER_OVERRUN:
        return finding_new(KIND_BARRIER_COUNT, SEVERITY_ERROR, "%s gets %u %s where it expects only %u more",
                           name, found, plural(found, "arrival", "arrivals"), wanted);
    default:
        return finding_new(
            KIND_BARRIER_COUNT, SEVERITY_ERROR,
            "this wait is for a phase of %s that ended %u phases ago; only the last one can be waited for",
            name, found);
    }
}

Finding *finding_of_barrier_fault(const Device *device, const Fault *fault) {
    if (fault->kind == FAULT_BARRIER_SITES) return tell_sites(device, fault);
    if (fault->kind == FAULT_EXITED_EARLY) return tell_early_exit(device, fault);
    Finding *finding = headline(device, fault);
    g_autofree char *who = thread_describe(device, fault->actor.thread);
    g_autofree char *other = fault->other.thread ? thread_describe(device, fault->other.thread) : NULL;
    finding_locate_site(finding, device, fault->actor.site, "%s", who);
    if (other) finding_locate_site(finding, device, fault->other.site, "%s came earlier", other);
    return finding;
}
