/* Call sites, the timeline and the counts. */
#include "host/state.h"

enum {
    SITE_LIMIT = 65536, /* recursion can make any number of stacks */
    SITE_BYTES = PROTOCOL_FRAMES * sizeof(uint32_t),
};

HostSite host_site(Host *host, const uint32_t *frames) {
    g_autoptr(GBytes) key = g_bytes_new(frames, SITE_BYTES);
    HostSite site = GPOINTER_TO_UINT(g_hash_table_lookup(host->site_numbers, key));
    if (site || host->sites->len == SITE_LIMIT) return site;
    g_ptr_array_add(host->sites, g_bytes_ref(key));
    g_hash_table_insert(host->site_numbers, key, GUINT_TO_POINTER(host->sites->len));
    return host->sites->len;
}

const uint32_t *host_site_frames(const Host *host, HostSite site) {
    return site && site <= host->sites->len ? g_bytes_get_data(host->sites->pdata[site - 1], NULL) : NULL;
}

/* Starting binutils costs more than anything that it is asked, so it is asked about every site at once. */
static void prepare_all_sites(const Host *host) {
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint32_t));
    for (HostSite site = 1; site <= host->sites->len; site++)
        g_array_append_vals(addresses, host_site_frames(host, site), PROTOCOL_FRAMES);
    host_lines_prepare(host->config.lines, (uint32_t *)addresses->data, addresses->len);
}

size_t host_site_lines(const Host *host, HostSite site, SourceLine *lines, size_t capacity) {
    const uint32_t *frames = host_site_frames(host, site);
    if (!frames || !host->config.lines) return 0;
    if (!host_lines_ready(host->config.lines, frames, PROTOCOL_FRAMES)) prepare_all_sites(host);
    return host_lines_find(host->config.lines, frames, PROTOCOL_FRAMES, lines, capacity);
}

SourceLine host_site_line(const Host *host, HostSite site) {
    SourceLine line = {0};
    host_site_lines(host, site, &line, 1);
    return line;
}

static void tell(Host *host, HostEvent event) {
    event.instructions = device_instructions(host->device);
    if (host->timeline->len < HOST_TIMELINE_LIMIT) g_array_append_val(host->timeline, event);
    if (host->config.observer.event) host->config.observer.event(host->config.observer.data, &event);
}

void tell_thread(Host *host, HostEventKind kind, const Thread *thread, HostSite site, const char *subject) {
    tell(host, (HostEvent){kind, thread->id, HOST_NONE, HOST_NONE, HOST_NONE, site, subject, 0});
}

void tell_work(Host *host, HostEventKind kind, const Work *work) {
    uint32_t thread = kind == HOST_WORK_QUEUED ? work->thread : HOST_NONE;
    tell(host,
         (HostEvent){kind, thread, work->stream->id, work->id, work->launch, work->site, work->subject, 0});
}

const char *sync_noun(SyncKind kind) {
    static const char *const NOUNS[SYNC_COUNT] = {
        [SYNC_MUTEX] = "a mutex",
        [SYNC_RWLOCK] = "a read-write lock",
        [SYNC_CRITICAL] = "the critical section",
        [SYNC_NAMED_CRITICAL] = "a named critical section",
        [SYNC_OMP_LOCK] = "an OpenMP lock",
        [SYNC_ONCE] = "a call_once",
        [SYNC_JOIN] = "a join",
        [SYNC_TEAM_END] = "the end of the parallel region",
        [SYNC_TEAM_BARRIER] = "an OpenMP barrier",
        [SYNC_BARRIER] = "a barrier",
        [SYNC_TASKS] = "OpenMP tasks",
        [SYNC_CONDITION] = "a condition variable",
        [SYNC_SEMAPHORE] = "a semaphore",
        [SYNC_FUTEX] = "a future, latch or atomic",
        [SYNC_IDLE] = "the next parallel region",
        [SYNC_SLEEP] = "the end of a sleep",
    };
    return NOUNS[kind];
}

char *host_event_describe(const Host *host, const HostEvent *event) {
    const char *thread = host_thread_name(host, event->thread),
               *stream = host_stream_name(host, event->stream);
    const char *subject = event->subject;
    switch (event->kind) {
    case HOST_THREAD_STARTED: return g_strdup_printf("%s starts", thread);
    case HOST_THREAD_ENDED: return g_strdup_printf("%s ends", thread);
    case HOST_THREAD_WAITS:
        return g_strdup_printf("%s waits %s %s", thread, strchr(subject, ' ') ? "for" : "in", subject);
    case HOST_THREAD_RESUMED: return g_strdup_printf("%s goes on", thread);
    case HOST_LOCK_TAKEN: return g_strdup_printf("%s takes %s", thread, subject);
    case HOST_LOCK_RELEASED: return g_strdup_printf("%s releases %s", thread, subject);
    case HOST_WORK_QUEUED: return g_strdup_printf("%s queues %s in %s", thread, subject, stream);
    case HOST_WORK_STARTED: return g_strdup_printf("%s starts in %s", subject, stream);
    default: return g_strdup_printf("%s finishes in %s", subject, stream);
    }
}

const char *host_thread_name(const Host *host, uint32_t thread) {
    return thread < host->threads->len ? host_thread(host, thread)->name : "";
}

const char *host_stream_name(const Host *host, uint32_t stream) {
    return stream < host->streams->len ? ((Stream *)host->streams->pdata[stream])->name : "";
}

HostCounts host_counts(const Host *host) {
    enum { PROCESS_COST = 60000, ACCESSES_PER_UNIT = 20 };
    HostCounts counts = host->counts;
    counts.time = host->now;
    counts.work = PROCESS_COST + host->spent / ACCESSES_PER_UNIT;
    counts.threads = host->threads->len - (host->callback_thread != NULL);
    for (guint i = 0; i < host->streams->len; i++) {
        const Stream *stream = host->streams->pdata[i];
        counts.streams += stream->used;
        counts.launching_streams += stream->launched;
    }
    return counts;
}

HostBufferUse host_buffer_use(const Host *host, uint64_t base) {
    const Buffer *buffer = g_hash_table_lookup(host->buffers, GSIZE_TO_POINTER(base));
    return buffer ? buffer->use : (HostBufferUse){0};
}

HostLaunch host_launch(const Host *host, uint32_t launch) {
    if (launch >= host->launches->len) return (HostLaunch){HOST_NONE, HOST_NONE, 0};
    const Work *work = host->launches->pdata[launch];
    return (HostLaunch){work->thread, work->stream->id, work->site};
}

const GArray *host_timeline(const Host *host) {
    return host->timeline;
}

uint64_t host_hash_of_work(const Host *host) {
    uint64_t hash = 0;
    for (guint i = 0; i < host->works->len; i++) {
        const Work *work = host->works->pdata[i];
        hash = hash_add(hash_add(hash, work->thread), work->kind);
    }
    return hash;
}
