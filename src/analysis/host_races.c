/* Races that a host thread is part of. They are warnings, since host code is watched less closely than
 * kernels. */
#include "analysis/host_graph.h"

/* Only the start of a variable has a name. */
static const char *variable_at(const Host *host, uint64_t address) {
    enum { LARGEST = 4096 };
    const char *name = NULL;
    for (uint64_t back = 0; host->config.lines && !name && back < MIN(address, LARGEST); back++)
        name = host_lines_variable(host->config.lines, address - back);
    return name ? name : "a variable";
}

static Finding *between_threads(const Host *host, const HostRace *race) {
    Finding *finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                                   "host threads race on %s: no lock or atomic orders these two accesses",
                                   variable_at(host, race->address));
    locate_site(finding, host, race->site, "%s %s it", host_thread_name(host, race->thread),
                race->writes ? "writes" : "reads");
    locate_site(finding, host, race->other_site, "%s %s it", host_thread_name(host, race->other),
                race->other_writes ? "writes" : "reads");
    finding_note(
        finding,
        "in C++ that is undefined, even with volatile: hold the same lock for both, or use std::atomic");
    return finding;
}

static Finding *with_a_kernel(const Host *host, const HostRace *race) {
    const AllocationView *view = device_find(host->device, race->address);
    g_autofree char *name = watched_name(host, race->address);
    Finding *finding = finding_new(
        KIND_DATA_RACE, SEVERITY_WARNING,
        "the host reads %s while its kernel runs, with no release and acquire at system scope between",
        view && view->name ? view->name : "mapped memory");
    finding_locate(finding, device_site_line(host->device, race->write), "a thread of the kernel writes %s",
                   name);
    locate_site(finding, host, race->site, "%s reads it", host_thread_name(host, race->thread));
    finding_note(finding,
                 "after the write, and a barrier if others wrote too, a thread must store a signal with "
                 "a release at system scope; the host must load it with an acquire before it reads");
    return finding;
}

void explain_host_races(const Host *host, GPtrArray *findings) {
    for (guint i = 0; i < host->races->len; i++) {
        const HostRace *race = &g_array_index(host->races, HostRace, i);
        findings_add(findings, (race->other == HOST_NONE ? with_a_kernel : between_threads)(host, race));
    }
}
