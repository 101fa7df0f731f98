/* Tells a cycle or a chain of waits: a line of source, and an edge for the picture, for each of its arrows.
 */
#include "analysis/host_graph.h"

static char *work_title(const Work *work) {
    return g_strdup_printf("%s (%s)", work->subject, work->stream->name);
}

static char *node_title(Node node) {
    return node.thread ? g_strdup(node.thread->name) : work_title(node.work);
}

static void add_edge(Finding *finding, Node from, const char *label, Node to) {
    g_autofree char *first = node_title(from), *second = node_title(to);
    finding_edge(finding, first, label, second);
}

static void add_edges_through(Finding *finding, const Arrow *arrow, const char *in, const char *middle,
                              const char *out) {
    g_autofree char *first = node_title(arrow->from), *second = node_title(arrow->to);
    finding_edge(finding, first, in, middle);
    finding_edge(finding, middle, out, second);
}

static void note_once(Finding *finding, const char *note) {
    if (!g_ptr_array_find_with_equal_func(finding->notes, note, g_str_equal, NULL))
        finding_note(finding, "%s", note);
}

static void tell_call(Finding *finding, const Host *host, const Arrow *arrow) {
    const Thread *thread = arrow->from.thread;
    const Work *work = arrow->to.work;
    g_autofree char *doing = thread_doing(host, thread);
    bool own =
        work->site == thread->site && work->kind == WORK_COPY && !thread->queue_full && !thread->held_by;
    locate_site(finding, host, thread_site(thread), "%s %s%s%s", thread->name, doing, own ? "" : " for ",
                own ? "" : work->subject);
    g_autofree char *label =
        g_strdup_printf("waits in %s for", thread_is_asking(thread) ? thread->query_call : thread->call);
    add_edge(finding, arrow->from, label, arrow->to);
    if (thread->state != THREAD_WAITING) return;
    if (thread->held_by) {
        locate_site(finding, host, thread->held_by->site,
                    "%s waits in %s, and keeps a lock of the driver's meanwhile", thread->held_by->name,
                    thread->held_by->call);
        note_once(finding, "a free, or a copy or launch that has to wait, holds up the CUDA calls of other "
                           "threads too; a second thread does not get round it");
        return;
    }
    if (strstr(thread->call, "Free") || strstr(thread->call, "Unregister") || strstr(thread->call, "Limit"))
        finding_note(finding, "%s waits for all work on the device, in every stream, without saying so",
                     thread->call);
    if (thread->queue_full)
        finding_note(finding,
                     "a stream holds about %d launches, copies and timed events, or %d launches that each "
                     "have a host function, and a call that finds it full waits",
                     STREAM_DEPTH, STREAM_DEPTH / (1 + FUNCTION_PLACES));
    if (!thread->queue_full && strstr(thread->call, "Async"))
        finding_note(finding, "%s waits for its stream when %s", thread->call,
                     ((const Work *)thread->awaited->pdata[0])->stays_on_host
                         ? "both sides are host memory, even if pinned"
                         : "the host memory is not pinned");
}

static void tell_lock(Finding *finding, const Host *host, const Arrow *arrow) {
    const Thread *waiter = arrow->from.thread, *holder = arrow->to.thread;
    g_autofree char *name = lock_name(host, arrow->hold->kind, arrow->hold->object, arrow->hold->site);
    g_return_if_fail(waiter && holder);
    bool again = waiter == holder;
    locate_site(finding, host, waiter->site, "%s waits for %s%s", waiter->name, name, again ? " again" : "");
    locate_site(finding, host, arrow->hold->site, "%s took %s", holder->name, name);
    add_edges_through(finding, arrow, "waits for", name, "is held by");
}

static void tell_need(Finding *finding, const Host *host, const Arrow *arrow) {
    const Work *work = arrow->from.work, *earlier = arrow->to.work;
    const char *what = work->subject,
               *other = g_str_equal(what, earlier->subject) ? "an earlier one" : earlier->subject;
    if (arrow->need == NEED_STREAM)
        locate_site(finding, host, work->site, "%s is queued behind %s in %s", what, other,
                    work->stream->name);
    if (arrow->need == NEED_EVENT)
        locate_site(finding, host, work->site, "%s waits for an event of %s", work->stream->name,
                    earlier->stream->name);
    if (arrow->need == NEED_BODY) locate_site(finding, host, work->site, "%s waits for its body", what);
    if (arrow->need == NEED_DEFAULT_STREAM) {
        locate_site(finding, host, work->site, "%s in %s waits for %s in %s", what, work->stream->name, other,
                    earlier->stream->name);
        note_once(finding, "the default stream and every stream made without cudaStreamNonBlocking wait for "
                           "each other's earlier work");
    }
    if (arrow->need == NEED_LOAD) {
        locate_site(finding, host, work->site, "%s is not loaded yet, and loading waits for %s", what, other);
        note_once(finding,
                  "CUDA loads a kernel at its first use; cudaFuncGetAttributes before any launch loads "
                  "it early, though overlap is still not promised");
    }
    add_edge(finding, arrow->from, arrow->need == NEED_LOAD ? "is loaded after" : "is queued behind",
             arrow->to);
}

static void tell_function(Finding *finding, const Host *host, const Arrow *arrow) {
    const Work *work = arrow->from.work;
    if (arrow->to.thread)
        locate_site(finding, host, work->site, "this host function holds up %s until it returns",
                    work->stream->name);
    else
        locate_site(finding, host, work->site, "this host function waits its turn: they run one at a time");
    add_edge(finding, arrow->from, arrow->to.thread ? "runs on" : "runs after", arrow->to);
}

static void tell_room(Finding *finding, const Host *host, const Arrow *arrow) {
    const Work *work = arrow->from.work, *other = arrow->to.work;
    locate_site(finding, host, work->site, "%s finds no room on the GPU", work->subject);
    locate_site(finding, host, other->site, "%s fills it", other->subject);
    finding_note(finding,
                 "kernels of different streams share the GPU (%s), and a block keeps its place until it ends",
                 host->config.device.profile->title);
    add_edge(finding, arrow->from, "waits for the room of", arrow->to);
}

/* Returns the name of what is waited on. */
static char *tell_waiter(Finding *finding, const Graph *graph, Node waiter) {
    const Host *host = graph->host;
    const Thread *thread = waiter.thread;
    if (thread) {
        g_autofree char *doing = thread_doing(host, thread);
        locate_site(finding, host, thread_site(thread), "%s %s", thread->name, doing);
        bool blocked = thread->state == THREAD_BLOCKED && thread->sync.kind != SYNC_SLEEP;
        return blocked ? lock_name(host, thread->sync.kind, thread->sync.object, thread->site)
                       : watched_name(host, thread->watched);
    }
    const GroupView *poll = graph_poll(graph, waiter.work);
    if (!poll) return g_strdup("memory");
    char *name = watched_name(host, poll->awaited);
    SourceLine lines[3];
    uint32_t count = device_site_lines(host->device, poll->site, lines, G_N_ELEMENTS(lines));
    if (count) finding_locate(finding, lines[0], "%s spins on %s", waiter.work->subject, name);
    locate_callers(finding, lines, count);
    return name;
}

static void tell_rescue(Finding *finding, const Graph *graph, const Arrow *arrow) {
    g_autofree char *name = tell_waiter(finding, graph, arrow->from);
    finding_locate(finding, arrow->rescue->at, "%s would %s", node_name(arrow->to), arrow->rescue->deed);
    add_edges_through(finding, arrow, "waits on", name, "is to be set by");
}

/* Of a long queue, only the ends are of interest. */
static Arrow merge_queue(const GArray *arrows, guint *at) {
    Arrow arrow = g_array_index(arrows, Arrow, *at);
    bool into_queue = arrow.kind == ARROW_CALL || (arrow.kind == ARROW_NEED && arrow.need == NEED_STREAM);
    while (into_queue && *at + 1 < arrows->len) {
        const Arrow *next = &g_array_index(arrows, Arrow, *at + 1);
        if (next->kind != ARROW_NEED || next->need != NEED_STREAM) break;
        arrow.to = next->to;
        ++*at;
    }
    return arrow;
}

void tell_arrows(Finding *finding, const Graph *graph, const GArray *arrows) {
    for (guint i = 0; i < arrows->len; i++) {
        Arrow arrow = merge_queue(arrows, &i);
        switch (arrow.kind) {
        case ARROW_CALL: tell_call(finding, graph->host, &arrow); break;
        case ARROW_LOCK: tell_lock(finding, graph->host, &arrow); break;
        case ARROW_NEED: tell_need(finding, graph->host, &arrow); break;
        case ARROW_FUNCTION: tell_function(finding, graph->host, &arrow); break;
        case ARROW_ROOM: tell_room(finding, graph->host, &arrow); break;
        case ARROW_RESCUE: tell_rescue(finding, graph, &arrow); break;
        case ARROW_THREAD:
            g_free(tell_waiter(finding, graph, arrow.from));
            add_edge(finding, arrow.from, "waits for", arrow.to);
        }
    }
}

static const Arrow *first_of(const GArray *cycle, ArrowKind kind) {
    for (guint i = 0; i < cycle->len; i++)
        if (g_array_index(cycle, Arrow, i).kind == kind) return &g_array_index(cycle, Arrow, i);
    return NULL;
}

static guint count_of(const GArray *cycle, ArrowKind kind) {
    guint count = 0;
    for (guint i = 0; i < cycle->len; i++) count += g_array_index(cycle, Arrow, i).kind == kind;
    return count;
}

/* What the first thread really waits for, past the queue in between. */
static const char *blocker_name(const GArray *cycle) {
    for (guint i = 1; i < cycle->len; i++)
        if (g_array_index(cycle, Arrow, i).kind != ARROW_NEED &&
            g_array_index(cycle, Arrow, i).kind != ARROW_ROOM)
            return node_name(g_array_index(cycle, Arrow, i).from);
    return "itself";
}

static char *host_headline(const Host *host, const GArray *cycle) {
    const Arrow *first = &g_array_index(cycle, Arrow, 0),
                *last = &g_array_index(cycle, Arrow, cycle->len - 1);
    const char *who = first->from.thread->name;
    g_autofree char *held =
        last->hold ? lock_name(host, last->hold->kind, last->hold->object, last->hold->site) : NULL;
    if (held && cycle->len == 1) return g_strdup_printf("%s waits for %s, which it already holds", who, held);
    if (count_of(cycle, ARROW_LOCK) == cycle->len)
        return cycle->len == 2
                   ? g_strdup("two host threads each hold the lock that the other wants")
                   : g_strdup_printf("%u host threads each hold the lock that the next wants", cycle->len);
    g_autofree char *doing = thread_doing(host, first->from.thread);
    g_autofree char *waiting =
        first->kind == ARROW_THREAD
            ? g_strdup(doing)
            : g_strdup_printf("%s%s for %s", doing, first->kind == ARROW_CALL ? "" : ", and so",
                              blocker_name(cycle));
    if (held)
        return g_strdup_printf("%s holds %s and %s, which cannot go on until that is released", who, held,
                               waiting);
    return g_strdup_printf("%s %s, which in turn waits for it", who, waiting);
}

/* The story is best begun with a thread that waits in a CUDA call, or else with one that waits while holding
 * a lock of the cycle. */
static GArray *rotated(const GArray *cycle) {
    const Arrow *begin = first_of(cycle, ARROW_CALL);
    for (guint i = 0; i < cycle->len && !begin; i++)
        if (g_array_index(cycle, Arrow, (i + cycle->len - 1) % cycle->len).kind == ARROW_LOCK)
            begin = &g_array_index(cycle, Arrow, i);
    guint start = begin ? (guint)(begin - (const Arrow *)cycle->data) : 0;
    GArray *turned = g_array_new(false, false, sizeof(Arrow));
    g_array_append_vals(turned, &g_array_index(cycle, Arrow, start), cycle->len - start);
    return g_array_append_vals(turned, cycle->data, start);
}

Finding *cycle_finding(const Graph *graph, const GArray *cycle) {
    g_autoptr(GArray) story = rotated(cycle);
    const Arrow *first = &g_array_index(story, Arrow, 0);
    g_autofree char *message =
        first->from.thread ? host_headline(graph->host, story)
                           : g_strdup_printf("%s waits for %s, which cannot start until it has finished",
                                             node_name(first->from), node_name(first->to));
    Finding *finding = finding_new(first->from.thread ? KIND_HOST_DEADLOCK : KIND_STREAM_WAIT, SEVERITY_ERROR,
                                   "%s", message);
    finding->hangs = true;
    tell_arrows(finding, graph, story);
    note_other_threads(finding, graph->host, story);
    return finding;
}

Finding *crowding_finding(const Graph *graph, const Work *crowded) {
    g_autoptr(GArray) chain = graph_chain(graph, (Node){.work = crowded});
    const Arrow *arrow = &g_array_index(chain, Arrow, 0);
    Finding *finding =
        finding_new(KIND_NOT_RESIDENT, SEVERITY_ERROR, "%s fills the GPU and spins, so %s cannot start",
                    node_name(arrow->to), crowded->subject);
    g_free(tell_waiter(finding, graph, arrow->to));
    add_edge(finding, arrow->to, "waits for", arrow->from);
    tell_room(finding, graph->host, arrow);
    return finding;
}
