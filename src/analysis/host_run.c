/* The findings of a whole run: misuse of the API, reliance on overlap, and each way of ending. */
#include "analysis/explain.h"
#include "analysis/host_graph.h"

#include <signal.h>

#define LONGER_BUDGET "if it only needs longer, raise the budget with --budget"

static void explain_misuses(const Host *host, GPtrArray *findings) {
    for (guint i = 0; i < host->misuses->len; i++) {
        const Misuse *misuse = &g_array_index(host->misuses, Misuse, i);
        Finding *finding = finding_new(KIND_API_MISUSE, misuse->is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
                                       "%s", misuse->message);
        finding->may_be_handled = misuse->is_no_room;
        finding->is_too_wide = misuse->is_too_wide;
        locate_site(finding, host, misuse->site, "%s", "");
        findings_add(findings, finding);
    }
}

static Finding *reliance_finding(const Host *host, const Reliance *reliance) {
    const Work *kernel = host->launches->pdata[reliance->poll.warp.launch];
    g_autofree char *name = watched_name(host, reliance->poll.awaited);
    Finding *finding = finding_new(KIND_STREAM_WAIT, SEVERITY_WARNING,
                                   "%s ends only if %s %s while it spins, which CUDA does not promise",
                                   kernel->subject, reliance->call, reliance->work ? "runs" : "returns");
    finding_locate(finding, device_site_line(host->device, reliance->poll.site), "%s spins on %s in %s",
                   kernel->subject, name, kernel->stream->name);
    if (reliance->work) {
        locate_site(finding, host, reliance->site, "%s, in %s, need not start until that ends",
                    reliance->call, reliance->work->stream->name);
        finding_note(
            finding,
            "streams may overlap, and on most GPUs do; order the work with an event instead, which must be "
            "recorded after the work, in its stream, before another stream is told to wait for it");
    } else {
        locate_site(finding, host, reliance->site, "%s may wait here for running kernels",
                    host_thread_name(host, reliance->thread));
        finding_note(finding, "allocating memory, making dozens of streams, and the first use of a kernel, "
                              "which loads it, can wait for the "
                              "device; do them before the kernel that spins is launched");
    }
    finding_edge(finding, kernel->subject, "waits for", reliance->call);
    finding_edge(finding, reliance->call, "may wait for", kernel->subject);
    return finding;
}

static bool was_work_let_past(const Host *host, Site spin) {
    for (guint i = 0; i < host->reliances->len; i++) {
        const Reliance *reliance = &g_array_index(host->reliances, Reliance, i);
        if (reliance->work && reliance->poll.site == spin) return true;
    }
    return false;
}

/* One that did not end the kernel's wait was not relied on. One spin gets one warning. */
static void explain_reliances(const Host *host, GPtrArray *findings) {
    for (guint i = 0; i < host->reliances->len; i++) {
        const Reliance *reliance = &g_array_index(host->reliances, Reliance, i);
        const Work *kernel = host->launches->pdata[reliance->poll.warp.launch];
        if (kernel->state == WORK_DONE && (reliance->work || !was_work_let_past(host, reliance->poll.site)))
            findings_add(findings, reliance_finding(host, reliance));
    }
}

static const char *signal_meaning(int signal) {
    switch (signal) {
    case SIGSEGV: return "a segmentation fault";
    case SIGBUS: return "a bus error";
    case SIGFPE: return "an integer division by zero or overflow";
    case SIGABRT: return "an abort, from a failed assertion, an uncaught exception or a damaged heap";
    case SIGILL:
    case SIGTRAP: return "an illegal instruction, as when a function ends without returning its value";
    default: return g_strsignal(signal);
    }
}

static void note_bad_address(Finding *finding, const Host *host) {
    enum { NULL_PAGE = 4096 };
    const AllocationView *view = device_find(host->device, host->end_address);
    const Buffer *buffer = view ? g_hash_table_lookup(host->buffers, GSIZE_TO_POINTER(view->base)) : NULL;
    g_autofree char *name = view ? watched_name(host, host->end_address) : NULL;
    if (host->end_address < NULL_PAGE)
        finding_note(finding, "it used a null pointer");
    else if (view && !(buffer && (buffer->freed || buffer->kind != MEMORY_DEVICE)))
        finding_note(finding,
                     "it touched %s, which is device memory: the host must copy that with cudaMemcpy", name);
    else if (is_device_address(host->end_address))
        finding_note(finding, "it touched CUDA memory that has been freed, or went past its end");
}

static Finding *crash_finding(const Host *host) {
    Finding *finding = finding_new(KIND_CRASH, SEVERITY_ERROR, "the host code crashed with %s",
                                   signal_meaning(host->end_signal));
    locate_site(finding, host, host->end_site, "%s was here", host_thread_name(host, host->end_thread));
    if (!finding->locations->len)
        finding_note(finding, "it was in %s", host_thread_name(host, host->end_thread));
    if (host->end_signal == SIGSEGV) note_bad_address(finding, host);
    return finding;
}

Finding *explain_death(const Host *host, int signal) {
    Finding *finding =
        finding_new(KIND_CRASH, SEVERITY_ERROR, "the host code crashed with %s", signal_meaning(signal));
    locate_site(finding, host, host->previous->site, "%s was last seen here", host->previous->name);
    return finding;
}

Finding *explain_exit(const Host *host, int status) {
    Finding *finding = finding_new(KIND_CRASH, SEVERITY_ERROR, "the program exited with status %d", status);
    if (host->exit_site)
        locate_site(finding, host, host->exit_site, "%s calls %s", host->previous->name, host->exit_call);
    return finding;
}

static Finding *early_exit(const Host *host) {
    Finding *finding = finding_new(KIND_CRASH, SEVERITY_ERROR,
                                   "the program exits early: your code must return to its caller");
    if (host->exit_site)
        locate_site(finding, host, host->exit_site, "%s calls %s", host->previous->name, host->exit_call);
    return finding;
}

static Finding *device_exhaustion(const Host *host) {
    Finding *finding = finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING,
                                   "the kernels were still running after %" G_GUINT64_FORMAT
                                   " warp instructions, with no hang proved",
                                   host->config.device.budget);
    explain_whereabouts(host->device, finding);
    finding_note(finding, LONGER_BUDGET);
    return finding;
}

static Finding *host_exhaustion(const Host *host) {
    Finding *finding =
        finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING,
                    "the host code was still running when its budget ran out, with no hang proved");
    const Thread *thread = host->previous;
    locate_site(finding, host, host->reason ? host->end_site : thread_site(thread), "%s was here",
                thread->name);
    if (host->reason)
        finding_note(finding, "it had computed for ten seconds without touching any shared memory");
    else
        finding_note(finding, LONGER_BUDGET);
    return finding;
}

/* A thread that merely computes is under no suspicion. */
static bool seems_to_wait(const Host *host) {
    for (guint i = 0; i < host->live->len; i++) {
        const Thread *thread = host->live->pdata[i];
        bool polls = thread->same_watches > 2 || thread_is_asking(thread) || thread->yield == YIELD_POLITE;
        if (thread->state == THREAD_READY && !polls && !host->running->len) return false;
    }
    return true;
}

/* NULL unless a graph's loop has gone round more often than any that ends is likely to. */
static Finding *graph_loop_exhaustion(const Host *host) {
    enum { MANY_PASSES = 1000 };
    for (guint i = 0; i < host->works->len; i++) {
        const Work *work = host->works->pdata[i];
        if (work->kind != WORK_CONDITION || work->state == WORK_DONE || work->condition.passes < MANY_PASSES)
            continue;
        Finding *finding = finding_new(
            KIND_UNSUPPORTED, SEVERITY_WARNING,
            "a graph's while node was still going round when the budget ran out, with no hang proved");
        locate_site(finding, host, work->site, "its body has run %u times", work->condition.passes);
        finding_note(finding, "it ends only when a kernel gives its handle 0, with cudaGraphSetConditional");
        finding_note(finding, LONGER_BUDGET);
        return finding;
    }
    return NULL;
}

static void explain_host_exhaustion(const Host *host, const GArray *rescues, GPtrArray *findings) {
    g_autoptr(GPtrArray) own = findings_new();
    explain_leftovers(host, own);
    Finding *loop = own->len ? NULL : graph_loop_exhaustion(host);
    if (loop) {
        findings_add(findings, loop);
        return;
    }
    if (!own->len && !host->reason && seems_to_wait(host)) explain_suspicion(host, rescues, own);
    if (!findings_have_error(own)) findings_add(own, host_exhaustion(host));
    while (own->len) findings_add(findings, g_ptr_array_steal_index(own, 0));
}

static Finding *unsupported_finding(const Host *host) {
    Finding *finding = finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING, "%s", host->reason);
    locate_site(finding, host, host->end_site, "%s", "");
    return finding;
}

static void explain_end(const Host *host, const GArray *rescues, GPtrArray *findings) {
    switch (host->end) {
    case HOST_STUCK: explain_stuck(host, rescues, findings); break;
    case HOST_DEVICE_EXHAUSTED: findings_add(findings, device_exhaustion(host)); break;
    case HOST_EXHAUSTED: explain_host_exhaustion(host, rescues, findings); break;
    case HOST_UNSUPPORTED: findings_add(findings, unsupported_finding(host)); break;
    case HOST_CRASHED:
        explain_leftovers(host, findings);
        findings_add(findings, crash_finding(host));
        break;
    case HOST_GARBLED:
        findings_add(findings,
                     finding_new(KIND_CRASH, SEVERITY_ERROR,
                                 "the host code damaged the CUDA runtime's own memory or files (%s)",
                                 host->reason));
        break;
    case HOST_EXITED:
        if (host->marked && host->in_learner && host->exit_site) findings_add(findings, early_exit(host));
        break;
    default: break;
    }
}

/* The device knows that the memory is gone, and the host who gave it back. */
static void locate_free(const Host *host, GPtrArray *findings) {
    const Buffer *buffer =
        g_hash_table_lookup(host->buffers, GSIZE_TO_POINTER(freed_memory_used(host->device)));
    for (guint i = 0; buffer && i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (finding->kind == KIND_BAD_ACCESS)
            locate_site(finding, host, buffer->freed_at, "it was freed here");
    }
}

static void locate_launches(const Host *host, GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (finding->launch)
            locate_site(finding, host, ((Work *)host->launches->pdata[finding->launch - 1])->site,
                        "the kernel is launched from here");
    }
}

static void note_junk(const Host *host, GPtrArray *findings) {
    const AllocationView *view = host->junk ? device_find(host->device, host->junk) : NULL;
    const Buffer *buffer = view ? g_hash_table_lookup(host->buffers, GSIZE_TO_POINTER(host->junk)) : NULL;
    if (!buffer || !buffer->pages || buffer->use.written || buffer->pages[0] != JUNK_BYTE) return;
    for (guint i = 0; i < findings->len; i++)
        locate_site(findings->pdata[i], host, (HostSite)view->origin,
                    "nothing has written the start of this memory, which need not begin as zeros");
}

static bool has_anything_to_say(const Host *host) {
    g_autoptr(GPtrArray) trial = findings_new();
    if (host->end != HOST_EXITED || host->reliances->len || host->races->len) return true;
    explain_faults(host->device, trial);
    return trial->len > 0;
}

bool explain_run(const Host *host, const GArray *rescues, GPtrArray *findings) {
    bool supported = true;
    if (has_anything_to_say(host)) {
        name_allocations(host);
        supported = explain_faults(host->device, findings);
        locate_free(host, findings);
        locate_launches(host, findings);
    }
    explain_misuses(host, findings);
    explain_reliances(host, findings);
    explain_host_races(host, findings);
    explain_end(host, rescues, findings);
    note_junk(host, findings);
    return supported;
}

Finding *explain_silence(const Host *host) {
    Finding *finding = finding_new(
        KIND_UNSUPPORTED, SEVERITY_WARNING,
        "the host code waits or computes where the simulator cannot see, as on a pipe or a signal");
    locate_site(finding, host, host->previous->site, "%s was last seen here", host->previous->name);
    return finding;
}
