/* Work in streams: what each piece must wait for, starting and finishing it, and threads that wait for it. */
#include "host/graph.h"

enum { WORK_LIMIT = 1 << 20 }; /* all of it is remembered, at a few hundred bytes each */

const GPtrArray *busy_streams(Host *host) {
    for (guint i = host->busy->len; i-- > 0;) {
        Stream *stream = host->busy->pdata[i];
        if (stream->last->state != WORK_DONE || !clock_covers(&host->known, stream->last)) continue;
        stream->listed_busy = false;
        g_ptr_array_remove_index(host->busy, i);
    }
    return host->busy;
}

void stream_tails(const Host *host, const Stream *stream, GPtrArray *out) {
    const Stream *legacy = host->streams->pdata[0];
    if (stream->last) g_ptr_array_add(out, stream->last);
    if (stream_is_blocking(stream) && legacy->last) g_ptr_array_add(out, legacy->last);
    for (guint i = 0; stream == legacy && i < host->blocking->len; i++)
        g_ptr_array_add(out, ((Stream *)host->blocking->pdata[i])->last);
}

void work_need(Work *work, Work *earlier, NeedKind kind) {
    if (earlier->state == WORK_DONE) return;
    if (!work->needs) work->needs = g_array_new(false, false, sizeof(Need));
    if (!earlier->dependents) earlier->dependents = g_ptr_array_new();
    g_array_append_vals(work->needs, &(Need){earlier, kind}, 1);
    g_ptr_array_add(earlier->dependents, work);
    work->unmet++;
}

static bool takes_no_time(const Work *work) {
    return work->kind == WORK_RECORD || work->kind == WORK_WAIT;
}

void work_take_places(Work *work, uint8_t places) {
    work->places += places;
    work->stream->depth += places;
}

static uint8_t places_for(const Message *message, const Work *work) {
    const Work *last = work->stream->last;
    if (message->is_node) return 0;
    if (work->kind == WORK_FUNCTION) return last && last->kind == WORK_FUNCTION ? 0 : FUNCTION_PLACES;
    return work->kind == WORK_KERNEL || work->kind == WORK_COPY || work->kind == WORK_FILL;
}

static void append(Host *host, Work *work) {
    Stream *stream = work->stream;
    g_ptr_array_add(host->works, work);
    *(stream->last ? &stream->last->next : &stream->oldest) = work;
    stream->last = work;
    stream->loose_depth += !takes_no_time(work);
    host->unfinished++;
    host->carried += work->carried;
    if (host->works->len > WORK_LIMIT)
        host_stop(host, HOST_UNSUPPORTED, "the program makes more than %d launches, copies and events",
                  WORK_LIMIT);
    if (host->carried > 2 * DEVICE_MEMORY_LIMIT)
        host_stop(host, HOST_UNSUPPORTED,
                  "the program has more copies under way than the simulator has memory");
}

static void list_stream(Host *host, Stream *stream) {
    if (!stream->listed_busy) g_ptr_array_add(host->busy, stream);
    if (!stream->listed_blocking && stream_is_blocking(stream)) g_ptr_array_add(host->blocking, stream);
    stream->listed_busy = true;
    stream->listed_blocking = stream_is_blocking(stream);
    stream->used |= host->in_learner;
    if (stream->id != 0) return;
    for (guint i = 0; i < host->blocking->len; i++)
        ((Stream *)host->blocking->pdata[i])->listed_blocking = false;
    g_ptr_array_set_size(host->blocking, 0);
}

Work *work_queue(const Message *message, Stream *stream, WorkKind kind, const char *subject) {
    Host *host = message->host;
    Work *work = g_new(Work, 1);
    *work = (Work){.id = host->works->len + 1,
                   .kind = kind,
                   .stream = stream,
                   .thread = message->thread->id,
                   .launch = HOST_NONE,
                   .site = message->site,
                   .subject = subject,
                   .carried = message->request->size};
    g_autoptr(GPtrArray) tails = g_ptr_array_new();
    stream_tails(host, stream, tails);
    for (guint i = 0; i < tails->len; i++) {
        Work *tail = tails->pdata[i];
        work_need(work, tail, tail->stream == stream ? NEED_STREAM : NEED_DEFAULT_STREAM);
        clock_learn(host, &work->after, tail);
    }
    clock_join(host, &work->after, &host->known);
    message->thread->has_just_unlocked = false;
    work_take_places(work, places_for(message, work));
    append(host, work);
    list_stream(host, stream);
    return work;
}

void work_make_ready(Host *host, Work *work) {
    work->state = WORK_READY;
    work->ready_step = host->steps;
    g_ptr_array_add(host->ready, work);
}

void work_submit(Host *host, Work *work) {
    tell_work(host, HOST_WORK_QUEUED, work);
    host->queued_step = host->steps;
    if (work->unmet) return;
    if (takes_no_time(work))
        work_finish(host, work);
    else
        work_make_ready(host, work);
}

static bool all_done(GPtrArray *works) {
    for (guint i = 0; i < works->len; i++)
        if (((Work *)works->pdata[i])->state != WORK_DONE) return false;
    return true;
}

/* A wait that CUDA does not promise, as for the driver's lock, teaches the host nothing. */
static void finish_awaiting(Host *host, Thread *thread) {
    for (guint i = 0; i < thread->awaited->len && !thread->softly && !thread->held_by; i++) {
        Work *work = thread->awaited->pdata[i];
        if (work == thread->staging)
            clock_join(host, &host->known, &work->after);
        else
            clock_learn(host, &host->known, work);
    }
    thread->staging = NULL;
    g_ptr_array_set_size(thread->awaited, 0);
    Work *copy = g_steal_pointer(&thread->receiving);
    if (!copy || copy->state != WORK_DONE) return;
    thread->result = g_steal_pointer(&copy->bytes);
    thread->reply.size = copy->copy.width * copy->copy.height;
}

void thread_await(Host *host, Thread *thread, bool softly) {
    thread->softly = softly;
    thread->flushes = !softly;
    if (all_done(thread->awaited)) {
        finish_awaiting(host, thread);
        return;
    }
    thread->state = THREAD_WAITING;
    tell_thread(host, HOST_THREAD_WAITS, thread, thread->site, thread->call);
}

/* A short queue is not promised either, and hides a bug that needs much work in flight. So it is short only
 * until it has been full once. */
void thread_await_place(Host *host, Thread *thread, Stream *stream) {
    uint32_t depth = stream->was_full ? MIN(stream->depth, stream->loose_depth) : stream->depth;
    if (depth <= STREAM_DEPTH || thread->state != THREAD_READY || host->what_if) return;
    stream->was_full = true;
    while (stream->oldest->state == WORK_DONE) stream->oldest = stream->oldest->next;
    g_ptr_array_add(thread->awaited, stream->oldest);
    thread->queue_full = true;
    thread_await(host, thread, false);
}

void thread_stop_awaiting(Host *host, Thread *thread) {
    finish_awaiting(host, thread);
    thread_wake(host, thread, thread->reply.status);
}

void thread_await_kernels_softly(Host *host, Thread *thread) {
    if (!host->serial) return;
    const GPtrArray *busy = busy_streams(host);
    for (guint i = 0; i < busy->len; i++) {
        Work *kernel = ((Stream *)busy->pdata[i])->last_kernel;
        if (kernel) g_ptr_array_add(thread->awaited, kernel);
    }
    thread_await(host, thread, true);
}

static void mark_done(Host *host, Work *work, GQueue *instant) {
    work->state = WORK_DONE;
    work->finished_at = host->now;
    host->unfinished--;
    host->carried -= work->carried;
    work->stream->depth -= work->places;
    work->stream->loose_depth -= !takes_no_time(work);
    tell_work(host, HOST_WORK_FINISHED, work);
    for (guint i = 0; work->dependents && i < work->dependents->len; i++) {
        Work *next = work->dependents->pdata[i];
        if (work->after_has_grown && clock_covers(&next->after, work)) {
            clock_join(host, &next->after, &work->after);
            next->after_has_grown = true;
        }
        if (--next->unmet || next->state != WORK_QUEUED) continue;
        if (takes_no_time(next))
            g_queue_push_tail(instant, next);
        else
            work_make_ready(host, next);
    }
    g_clear_pointer(&work->dependents, g_ptr_array_unref);
    g_clear_pointer(&work->needs, g_array_unref);
}

void work_finish(Host *host, Work *work) {
    GQueue instant = G_QUEUE_INIT;
    if (!takes_no_time(work)) races_note_finished(host, work);
    for (; work; work = g_queue_pop_head(&instant)) mark_done(host, work, &instant);
    for (guint i = 0; i < host->live->len; i++) {
        Thread *thread = host->live->pdata[i];
        if (thread->state == THREAD_WAITING && all_done(thread->awaited)) thread_stop_awaiting(host, thread);
    }
}

static void start_kernel(Host *host, Work *work) {
    work->launch = host->launches->len;
    g_ptr_array_add(host->launches, work);
    g_ptr_array_add(host->running, work);
    tell_work(host, HOST_WORK_STARTED, work);
    work->spec.parameters = work->bytes;
    device_launch(host->device, &work->spec);
    g_clear_pointer(&work->bytes, g_free);
    host->slices = 0;
}

static void start_function(Host *host, Work *work) {
    Thread *thread = host->callback_thread;
    thread->function = work;
    memcpy(thread->reply.values, work->words, sizeof work->words);
    thread->reply.is_unordered = work->ready_step < host->function_step;
    host->function_step = host->steps;
    clock_join(host, &host->known, &work->after);
    thread_wake(host, thread, 0);
}

void work_start(Host *host, Work *work) {
    g_ptr_array_remove(host->ready, work);
    work->state = WORK_RUNNING;
    host->device_checked = false;
    device_meets_host(host->device);
    if (work->kind != WORK_COPY || !copy_goes_to_host(host, &work->copy)) something_changed(host);
    if (work->kind == WORK_KERNEL) {
        start_kernel(host, work);
        return;
    }
    if (work->kind == WORK_CONDITION && condition_queues_a_body(host, work)) return;
    tell_work(host, HOST_WORK_STARTED, work);
    if (work->kind == WORK_FUNCTION && !host->gone) {
        start_function(host, work);
        return;
    }
    if (work->kind == WORK_ALLOCATE) memory_bring_back(host, work->address);
    if (work->kind == WORK_FREE) memory_release(host, work->address);
    if (work->kind == WORK_COPY || work->kind == WORK_FILL) copy_perform(host, work);
    what_if_moved(host, NULL, work, work->site);
    work_finish(host, work);
}

void work_free(Work *work) {
    g_clear_pointer(&work->dependents, g_ptr_array_unref);
    g_clear_pointer(&work->needs, g_array_unref);
    clock_clear(&work->after);
    g_free(work->bytes);
    g_free(work);
}
