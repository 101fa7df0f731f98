/* CUDA does not promise that streams overlap, nor that a call which loads or allocates returns while a kernel
 * runs. So serial schedules hold such work and such calls back. Real GPUs do let them go, and so do we when
 * nothing else can move; the program has then relied on it, which is worth a warning. */
#include "host/state.h"

enum {
    /* A wait that cannot be proved, or that has a time limit, must not be made to fail by this. After so many
     * turns, warp instructions or sleeps, what is held goes on without a word. */
    MOST_STEPS = 1000,
    MOST_INSTRUCTIONS = 2000000,
    MOST_SLEEPS = 4,
    RELIANCE_LIMIT = 64,
};

bool work_is_held(const Host *host, const Work *work) {
    return host->serial && host->running->len && !work->may_overlap;
}

static bool find_held(const Host *host, Thread **thread, Work **work) {
    for (guint i = 0; i < host->ready->len; i++)
        if (work_is_held(host, *work = host->ready->pdata[i])) return true;
    *work = NULL;
    for (guint i = 0; i < host->live->len; i++) {
        *thread = host->live->pdata[i];
        if ((*thread)->state == THREAD_WAITING && (*thread)->softly) return true;
    }
    return false;
}

static bool someone_has_a_deadline(const Host *host) {
    for (guint i = 0; i < host->live->len; i++)
        if (thread_is_timed(host->live->pdata[i])) return true;
    return false;
}

/* Of several things let past one spin, the last is the one that it needed. */
static void record_reliance(Host *host, const Thread *thread, const Work *work) {
    g_autoptr(GArray) polls = g_array_new(false, false, sizeof(GroupView));
    if (host->device_status == DEVICE_STUCK) device_polls(host->device, polls);
    GroupView poll = polls->len ? g_array_index(polls, GroupView, 0) : (GroupView){0};
    if (!polls->len && (someone_has_a_deadline(host) || !device_stalled_poll(host->device, &poll))) return;
    Reliance reliance = {poll, work, work ? work->thread : thread->id, work ? work->site : thread->site,
                         work ? work->subject : thread->call};
    GArray *all = host->reliances;
    for (guint i = all->len; i-- > 0;) {
        const Reliance *known = &g_array_index(all, Reliance, i);
        if (known->poll.site == reliance.poll.site && !known->work == !work) g_array_remove_index(all, i);
    }
    if (all->len < RELIANCE_LIMIT) g_array_append_val(all, reliance);
}

static void begin_holdup(Host *host) {
    host->holdup = (Holdup){host->steps, device_instructions(host->device), 0};
}

static void let_go(Host *host, Thread *thread, Work *work, bool relied_on) {
    if (relied_on) record_reliance(host, thread, work);
    if (work)
        work->may_overlap = true;
    else
        thread_stop_awaiting(host, thread);
    begin_holdup(host);
}

static bool someone_sleeps_until(const Host *host, uint64_t deadline) {
    for (guint i = 0; i < host->live->len && deadline != PROTOCOL_FOREVER; i++) {
        const Thread *thread = host->live->pdata[i];
        if (thread->state == THREAD_BLOCKED && thread->sync.kind == SYNC_SLEEP &&
            thread->sync.deadline == deadline)
            return true;
    }
    return false;
}

bool overlap_relent(Host *host, uint64_t deadline) {
    Thread *thread = NULL;
    Work *work = NULL;
    if (!find_held(host, &thread, &work)) return false;
    bool sleeper = someone_sleeps_until(host, deadline);
    if (sleeper && host->holdup.sleeps++ < MOST_SLEEPS) return false;
    let_go(host, thread, work, !sleeper);
    return true;
}

static bool threads_only_ask(const Host *host) {
    for (guint i = 0; i < host->live->len; i++) {
        const Thread *thread = host->live->pdata[i];
        bool asks = thread_is_asking(thread) && thread->site == thread->query_site;
        if (thread->state == THREAD_READY && !asks) return false;
    }
    return true;
}

void overlap_limit_holdup(Host *host) {
    Thread *thread = NULL;
    Work *work = NULL;
    if (!host->serial) return;
    if (!find_held(host, &thread, &work))
        begin_holdup(host);
    else if (host->steps - host->holdup.step > MOST_STEPS ||
             device_instructions(host->device) - host->holdup.instructions > MOST_INSTRUCTIONS)
        let_go(host, thread, work, threads_only_ask(host));
}
