/* Why a run is stuck: a cycle through the host or the streams; or else a kernel's own fault; or else a thread
 * that waits for something that nobody is left to do. */
#include "analysis/explain.h"
#include "analysis/host_graph.h"

static bool polls_mapped_memory(const Graph *graph) {
    for (guint i = 0; i < graph->polls->len; i++) {
        const AllocationView *view =
            device_find(graph->host->device, g_array_index(graph->polls, GroupView, i).awaited);
        if (view && view->mapped) return true;
    }
    return false;
}

/* Whether something outside the kernel could end the hang that the device has explained. */
static bool may_be_ended_from_outside(const Graph *graph, const GPtrArray *own) {
    for (guint i = 0; i < own->len; i++) {
        FindingKind kind = ((const Finding *)own->pdata[i])->kind;
        if (kind == KIND_MISSED_SIGNAL || kind == KIND_NOT_RESIDENT) return true;
        if ((kind == KIND_LOCK_LEAK || kind == KIND_ENDLESS_LOOP) && polls_mapped_memory(graph)) return true;
    }
    return false;
}

/* A thread that waits, though for nobody in particular. */
static bool is_dead_end(const Graph *graph, const Thread *thread) {
    g_autoptr(GArray) chain = graph_chain(graph, (Node){.thread = thread});
    return thread_is_waiting(thread) && chain->len == 0;
}

static guint count_dead_ends(const Graph *graph, const Thread **first) {
    guint count = 0;
    for (guint i = graph->host->live->len; i-- > 0;)
        if (is_dead_end(graph, graph->host->live->pdata[i])) {
            *first = graph->host->live->pdata[i];
            count++;
        }
    return count;
}

bool hang_needs_rescues(const Host *host) {
    g_auto(Graph) graph = wait_graph_new(host, NULL);
    g_autoptr(GArray) cycle = graph_cycle(&graph);
    g_autoptr(GPtrArray) own = findings_new();
    const Thread *thread = NULL;
    bool suspect = host->end == HOST_EXHAUSTED && !host->reason && (!host->running->len || graph.polls->len);
    if (cycle || !host->unfinished || (host->end != HOST_STUCK && !suspect)) return false;
    if (host->running->len) explain_hang(host->device, own);
    return host->running->len ? may_be_ended_from_outside(&graph, own) : count_dead_ends(&graph, &thread) > 0;
}

static const LostSignal *lost_signal(const Host *host, const Thread *waiter) {
    for (guint i = host->lost_signals->len; waiter->state == THREAD_BLOCKED && i-- > 0;) {
        const LostSignal *signal = &g_array_index(host->lost_signals, LostSignal, i);
        if (signal->object == waiter->sync.object && waiter->sync.kind == SYNC_CONDITION) return signal;
    }
    return NULL;
}

static Node end_of(const GArray *chain) {
    return g_array_index(chain, Arrow, chain->len - 1).to;
}

/* The shortest chain of waits that ends at a lock that the thread holds, or at the host function that it
 * runs; or NULL. */
static GArray *chain_to(const Graph *graph, const Thread *end) {
    GArray *best = NULL;
    for (guint i = 0; i < graph->host->live->len; i++) {
        GArray *chain = graph_chain(graph, (Node){.thread = graph->host->live->pdata[i]});
        bool fits = chain->len && end_of(chain).thread == end &&
                    g_array_index(chain, Arrow, chain->len - 1).kind != ARROW_THREAD;
        GArray *beaten = fits && (!best || chain->len < best->len) ? best : chain;
        if (beaten != chain) best = chain;
        if (beaten) g_array_unref(beaten);
    }
    return best;
}

/* A thread waits for a lock whose holder has finished. */
static Finding *abandoned_lock(const Graph *graph) {
    for (guint i = 0; i < graph->host->live->len; i++) {
        g_autoptr(GArray) chain = graph_chain(graph, (Node){.thread = graph->host->live->pdata[i]});
        const Arrow *arrow = chain->len == 1 ? &g_array_index(chain, Arrow, 0) : NULL;
        if (!arrow || arrow->kind != ARROW_LOCK || thread_is_waiting(arrow->to.thread)) continue;
        g_autofree char *name =
            lock_name(graph->host, arrow->hold->kind, arrow->hold->object, arrow->hold->site);
        Finding *finding =
            finding_new(KIND_HOST_DEADLOCK, SEVERITY_ERROR, "%s waits for %s, which %s never released",
                        arrow->from.thread->name, name, arrow->to.thread->name);
        tell_arrows(finding, graph, chain);
        finding_note(finding, "%s has finished its work, and still holds it", arrow->to.thread->name);
        note_other_threads(finding, graph->host, chain);
        return finding;
    }
    return NULL;
}

static void locate_next_function(Finding *finding, const Host *host) {
    for (guint i = 0; i < host->ready->len; i++) {
        const Work *work = host->ready->pdata[i];
        if (work->kind != WORK_FUNCTION) continue;
        locate_site(finding, host, work->site, "this host function waits its turn: they run one at a time");
        return;
    }
}

static void locate_dead_ends(Finding *finding, const Graph *graph, const char *awaited, GArray *told) {
    enum { MOST = 8 };
    for (guint i = 0, shown = 0; i < graph->host->live->len && shown < MOST; i++) {
        const Thread *thread = graph->host->live->pdata[i];
        if (!is_dead_end(graph, thread)) continue;
        g_autofree char *doing = thread_doing(graph->host, thread);
        locate_site(finding, graph->host, thread_site(thread), "%s %s", thread->name, doing);
        const LostSignal *signal = lost_signal(graph->host, thread);
        if (signal)
            locate_site(finding, graph->host, signal->site,
                        "%s signalled it earlier, when nobody was waiting",
                        host_thread_name(graph->host, signal->thread));
        g_autoptr(GArray) chain = chain_to(graph, thread);
        if (chain) tell_arrows(finding, graph, chain);
        if (chain) g_array_append_vals(told, chain->data, chain->len);
        g_array_append_vals(told, &(Arrow){.from.thread = thread}, 1);
        if (thread->function) locate_next_function(finding, graph->host);
        finding_edge(finding, thread->name, doing, awaited);
        shown++;
    }
}

/* The dead end that holds others up, if there is one. */
static const Thread *obstacle(const Graph *graph) {
    for (guint i = 0; i < graph->host->live->len; i++) {
        const Thread *thread = graph->host->live->pdata[i];
        g_autoptr(GArray) chain = is_dead_end(graph, thread) ? chain_to(graph, thread) : NULL;
        if (chain) return thread;
    }
    return NULL;
}

static Finding *dead_end_headline(const Graph *graph, const Thread *thread, guint count) {
    const Host *host = graph->host;
    const Thread *holder = obstacle(graph);
    g_autofree char *doing = thread_doing(host, holder ? holder : thread);
    if (holder)
        return finding_new(KIND_HOST_DEADLOCK, SEVERITY_ERROR, "%s %s, and holds up %s meanwhile",
                           holder->name, doing,
                           holder->function ? "its stream" : "a thread that needs its lock");
    if (count > 1 && !lost_signal(host, thread))
        return finding_new(KIND_HOST_DEADLOCK, SEVERITY_ERROR,
                           "%s %s, and all who could end that are waiting too", thread->name, doing);
    if (thread->state == THREAD_READY && !thread->watched && host->threads->len == 1 && !thread->loop_call)
        return finding_new(KIND_ENDLESS_LOOP, SEVERITY_ERROR, "%s runs in a loop that never ends",
                           thread->name);
    return finding_new(KIND_MISSED_SIGNAL, SEVERITY_ERROR, "%s %s, and nobody is left to end its wait",
                       thread->name, doing);
}

static Finding *dead_end_finding(const Graph *graph) {
    const Thread *thread = host_thread(graph->host, 0);
    guint count = count_dead_ends(graph, &thread);
    Finding *finding = dead_end_headline(graph, thread, count);
    g_autoptr(GArray) told = g_array_new(false, false, sizeof(Arrow));
    locate_dead_ends(finding, graph, "nobody", told);
    if (!count) locate_site(finding, graph->host, thread_site(thread), "%s waits here", thread->name);
    if (thread->state == THREAD_BLOCKED && thread->sync.kind == SYNC_TEAM_BARRIER)
        finding_note(finding, "`single`, `for` and `sections` each end in a barrier, which every thread of "
                              "the team must meet as often as the others");
    if (graph->host->launches->len && !graph->host->unfinished)
        finding_note(finding, "every kernel has finished");
    note_other_threads(finding, graph->host, told);
    return finding;
}

/* A kernel spins on mapped memory, and a thread waits for a signal: each could end the other's wait. */
static Finding *mutual_wait(const Graph *graph, const Thread *thread) {
    const Host *host = graph->host;
    const GroupView *poll = &g_array_index(graph->polls, GroupView, 0);
    const Work *kernel = host->launches->pdata[poll->warp.launch];
    g_autofree char *doing = thread_doing(host, thread), *name = watched_name(host, poll->awaited);
    Finding *finding = finding_new(KIND_HOST_DEADLOCK, SEVERITY_ERROR,
                                   "%s spins on %s in host memory while %s %s: neither goes first",
                                   kernel->subject, name, thread->name, doing);
    finding_locate(finding, device_site_line(host->device, poll->site), "%s spins on %s", kernel->subject,
                   name);
    finding_edge(finding, kernel->subject, "waits on", name);
    finding_edge(finding, name, "can be set by", thread->name);
    g_autoptr(GArray) told = g_array_new(false, false, sizeof(Arrow));
    locate_dead_ends(finding, graph, kernel->subject, told);
    note_other_threads(finding, host, told);
    return finding;
}

static void add_host_side(Finding *finding, const Graph *graph) {
    const Host *host = graph->host;
    finding_note(finding, "that is host memory, and no host thread is on its way to write it");
    for (guint i = 0; i < host->live->len; i++) {
        const Thread *thread = host->live->pdata[i];
        bool for_kernel = thread->state == THREAD_WAITING || thread_is_asking(thread);
        if (!for_kernel && !thread_is_waiting(thread)) continue;
        g_autofree char *doing = thread_doing(host, thread);
        locate_site(finding, host, thread_site(thread), "%s %s%s", thread->name, doing,
                    for_kernel ? " for the kernel" : "");
    }
    for (guint i = 0; i < host->threads->len; i++) {
        const Thread *thread = host_thread(host, i);
        if (thread->state == THREAD_ENDED && i)
            locate_site(finding, host, thread->spawn_site, "a thread started here has finished");
    }
}

/* For a kernel whose wait nothing on the device can end: a better account than that, or NULL. */
static Finding *cause_outside_kernel(const Graph *graph) {
    const Thread *thread = NULL;
    for (guint i = 0; i < graph->host->running->len; i++)
        if (kernel_has_no_room(graph, graph->host->running->pdata[i]))
            return crowding_finding(graph, graph->host->running->pdata[i]);
    return polls_mapped_memory(graph) && count_dead_ends(graph, &thread) ? mutual_wait(graph, thread) : NULL;
}

static void locate_stray_write(Finding *finding, const Graph *graph) {
    const Host *host = graph->host;
    for (guint i = 0; i < graph->polls->len; i++) {
        const GroupView *poll = &g_array_index(graph->polls, GroupView, i);
        const Work *kernel = host->launches->pdata[poll->warp.launch];
        const Work *move = moves_writer_beside(host, kernel, poll->awaited);
        if (!move || !device_was_wiped(host->device, poll->awaited)) continue;
        g_autofree char *name = watched_name(host, poll->awaited);
        locate_site(finding, host, move->site, "this writes %s, in %s", name, move->stream->name);
        finding_note(finding, "no stream or event puts %s before %s, so it can land while the kernel runs",
                     move->subject, kernel->subject);
        return;
    }
}

static void explain_stuck_device(const Graph *graph, GPtrArray *findings) {
    g_autoptr(GPtrArray) own = findings_new();
    explain_hang(graph->host->device, own);
    Finding *first = own->len ? own->pdata[0] : NULL;
    bool unanswered = first && first->kind == KIND_MISSED_SIGNAL;
    Finding *better = unanswered ? cause_outside_kernel(graph) : NULL;
    if (better) {
        findings_add(findings, better);
        return;
    }
    if (unanswered) locate_stray_write(first, graph);
    if (unanswered && polls_mapped_memory(graph))
        add_host_side(first, graph);
    else if (first && graph->host->live->len > 1)
        note_other_threads(first, graph->host, NULL);
    while (own->len) findings_add(findings, g_ptr_array_steal_index(own, 0));
}

static void explain_waits(const Graph *graph, GPtrArray *findings) {
    g_autoptr(GArray) cycle = graph_cycle(graph);
    Finding *finding = cycle ? cycle_finding(graph, cycle) : abandoned_lock(graph);
    if (!finding && !graph->host->running->len) finding = dead_end_finding(graph);
    if (finding)
        findings_add(findings, finding);
    else
        explain_stuck_device(graph, findings);
}

void explain_stuck(const Host *host, const GArray *rescues, GPtrArray *findings) {
    g_auto(Graph) graph = wait_graph_new(host, rescues);
    g_autoptr(GPtrArray) own = findings_new();
    explain_waits(&graph, own);
    while (own->len) {
        Finding *finding = g_ptr_array_steal_index(own, 0);
        finding->hangs |= finding->severity == SEVERITY_ERROR;
        findings_add(findings, finding);
    }
}

void explain_leftovers(const Host *host, GPtrArray *findings) {
    g_auto(Graph) graph = wait_graph_new(host, NULL);
    g_autoptr(GArray) cycle = graph_cycle(&graph);
    if (cycle) findings_add(findings, cycle_finding(&graph, cycle));
}

/* A host thread is still running, so a kernel's hang is certain only if nothing outside could end it. */
void explain_suspicion(const Host *host, const GArray *rescues, GPtrArray *findings) {
    g_auto(Graph) graph = wait_graph_new(host, rescues);
    graph.loops_wait = true;
    g_autoptr(GPtrArray) own = findings_new();
    bool device_stuck = host->running->len && host->device_status == DEVICE_STUCK;
    if (device_stuck) explain_hang(host->device, own);
    bool certain = device_stuck && !may_be_ended_from_outside(&graph, own);
    if (!certain && (device_stuck || !host->running->len)) {
        g_ptr_array_set_size(own, 0);
        explain_waits(&graph, own);
    }
    while (own->len) {
        Finding *finding = g_ptr_array_steal_index(own, 0);
        if (!certain) {
            g_autofree char *claim = finding->message;
            finding->message = g_strconcat("not proved, but it seems that ", claim, NULL);
            finding->severity = SEVERITY_WARNING;
            finding->hangs = false;
        }
        findings_add(findings, finding);
    }
}
