/* Races that a host thread or a copy is part of. Outside lessons they are warnings, since host code is
 * watched less closely than kernels. */
#include "analysis/host_graph.h"

/* Only the start of a variable has a name. */
static const char *variable_at(const Host *host, uint64_t address) {
    enum { LARGEST = 4096 };
    const char *name = NULL;
    for (uint64_t back = 0; host->config.lines && !name && back < MIN(address, LARGEST); back++)
        name = host_lines_variable(host->config.lines, address - back);
    return name ? name : "a variable";
}

static const char *verb(bool writes) {
    return writes ? "writes" : "reads";
}

static Finding *between_threads(const Host *host, const HostRace *race) {
    Finding *finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                                   "host threads race on %s: no lock or atomic orders these two accesses",
                                   variable_at(host, race->address));
    locate_site(finding, host, race->site, "%s %s it", host_thread_name(host, race->thread),
                verb(race->writes));
    locate_site(finding, host, race->other_site, "%s %s it", host_thread_name(host, race->other),
                verb(race->other_writes));
    if (race->thread == race->other)
        finding_note(finding, "these are two host functions that no stream or event orders; today's driver "
                              "runs them one by one, but CUDA does not promise that");
    finding_note(finding,
                 "in C++ that is undefined, even with volatile: hold the same lock for both, or hand it "
                 "over through a std::atomic with a release and an acquire");
    return finding;
}

static Finding *with_a_kernel(const Host *host, const HostRace *race) {
    const AllocationView *view = device_find(host->device, race->address);
    g_autofree char *name = watched_name(host, race->address);
    Finding *finding = finding_new(
        KIND_DATA_RACE, SEVERITY_WARNING,
        "the host %s %s while its kernel runs, with no release and acquire at system scope between",
        verb(race->writes), view && view->name ? view->name : "mapped memory");
    finding_locate(finding, device_site_line(host->device, race->kernel_site), "a thread of the kernel %s %s",
                   verb(race->other_writes), name);
    locate_site(finding, host, race->site, "%s %s it", host_thread_name(host, race->thread),
                verb(race->writes));
    finding_note(finding,
                 "when its threads are done with it, and have met at a barrier, the kernel must store a "
                 "signal with a release at system scope; the host must first load that with an acquire");
    if (race->writes && !race->other_writes)
        finding_note(finding, "or, if the kernel was meant to read what the host writes here, it has not "
                              "waited for the host's signal, or that came too early");
    return finding;
}

static bool allocates(const Work *move) {
    return move->kind == WORK_RECORD;
}

static void locate_move(Finding *finding, const Host *host, const Work *move, bool writes, const char *name) {
    locate_site(finding, host, move->site, "this %s %s, in %s", allocates(move) ? "allocates" : verb(writes),
                name, move->stream->name);
    if (move->is_staged)
        finding_note(finding,
                     "a copy from ordinary host memory may return before its bytes have reached the device");
    if (allocates(move))
        finding_note(finding,
                     "memory from cudaMallocAsync may be used only once its stream has come to the call");
}

static Finding *of_a_move(const Host *host, const HostRace *race) {
    g_autofree char *name = watched_name(host, race->address);
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_WARNING, "%s races with %s: no stream or event orders the two",
                    race->move->subject, race->other_move ? race->other_move->subject : "a kernel");
    if (race->other_move)
        locate_move(finding, host, race->other_move, race->other_writes, name);
    else
        finding_locate(finding, device_site_line(host->device, race->kernel_site),
                       "a thread of the kernel %s %s", verb(race->other_writes), name);
    locate_move(finding, host, race->move, race->writes, "it");
    finding_note(finding,
                 "put both in one stream, or make the later wait for an event; a wait is for the event's "
                 "latest record, even if another thread made that");
    return finding;
}

static Finding *with_a_copy(const Host *host, const HostRace *race) {
    g_autofree char *name = watched_name(host, race->address);
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_WARNING, "the host races with %s, %s", race->other_move->subject,
                    race->is_unheard ? "whose end it has not heard of" : "which has not finished");
    locate_site(finding, host, race->site, "%s %s %s", host_thread_name(host, race->thread),
                verb(race->writes), name);
    locate_move(finding, host, race->other_move, race->other_writes, "it");
    finding_note(
        finding,
        "a copy uses pinned memory when its stream comes to it, not when it is called; first wait for "
        "the stream, or for an event or a host function that was queued after the copy");
    if (race->another_has_heard)
        finding_note(finding,
                     "a relaxed atomic does not pass that on: it takes a lock, or a release and an acquire");
    return finding;
}

void explain_host_races(const Host *host, GPtrArray *findings) {
    for (guint i = 0; i < host->races->len; i++) {
        const HostRace *race = &g_array_index(host->races, HostRace, i);
        Finding *finding = (race->move                 ? of_a_move
                            : race->other_move         ? with_a_copy
                            : race->other == HOST_NONE ? with_a_kernel
                                                       : between_threads)(host, race);
        finding->fails_lessons = true;
        findings_add(findings, finding);
    }
}
