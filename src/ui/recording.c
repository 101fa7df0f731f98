#include "ui/recording.h"

static const char *subject_path(const Subject *subject) {
    if (!subject->lesson) return subject->program->files[0];
    return subject->starter ? subject->lesson->starter : subject->file;
}

char *subject_name(const Subject *subject) {
    return subject->lesson ? g_strdup(subject->lesson->id) : g_path_get_basename(subject_path(subject));
}

static void recording_clear(void *data) {
    Recording *recording = data;
    g_clear_pointer(&recording->words, g_hash_table_unref);
    g_clear_pointer(&recording->trace, trace_free);
    g_clear_pointer(&recording->found, search_result_free);
    g_clear_pointer(&recording->prepared, prepared_free);
    g_clear_pointer(&recording->failure, result_free);
    g_clear_object(&recording->options.cancellable);
    g_hash_table_unref(recording->listings);
    schedule_clear(&recording->schedule);
    g_free(recording->path);
}

Recording *recording_share(Recording *recording) {
    return g_rc_box_acquire(recording);
}

void recording_free(Recording *recording) {
    g_rc_box_release_full(recording, recording_clear);
}

static void fail(Recording *recording, const GError *error) {
    recording->failure = result_new();
    recording->failure->verdict = VERDICT_ERROR;
    recording->failure->error = g_strdup(error->message);
}

static const Finding *first_of_kind(const GPtrArray *findings, FindingKind kind) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = g_ptr_array_index(findings, i);
        if (finding->kind == kind) return finding;
    }
    return NULL;
}

static Recording *find_failure(const Subject *subject, bool small, uint32_t model,
                               GCancellable *cancellable) {
    Recording *recording = g_rc_box_new0(Recording);
    *recording = (Recording){.listings = listings_new(),
                             .small = small,
                             .options = *subject->options,
                             .path = g_canonicalize_filename(subject_path(subject), NULL)};
    JudgeOptions *options = &recording->options;
    options->cancellable = cancellable ? g_object_ref(cancellable) : NULL;
    if (subject->lesson && !options->has_model)
        options->model = subject->lesson->models[model], options->has_model = true;
    listings_get(recording->listings, recording->path);
    recording->prepared = subject->lesson ? prepare_lesson(subject->lesson, recording->path, small, options,
                                                           &recording->failure)
                                          : prepare_program(subject->program, options, &recording->failure);
    if (!recording->prepared) return recording;
    g_autoptr(GError) error = NULL;
    recording->found = search(prepared_search(recording->prepared), &error);
    if (!recording->found)
        fail(recording, error);
    else if (recording->found->findings->len)
        recording->finding = g_ptr_array_index(recording->found->findings, 0);
    return recording;
}

/* How well it shows what the learner came to see. */
enum { SHOWS_NOTHING, SHOWS_A_WARNING, SHOWS_AN_ERROR, SHOWS_IT };
static int merit(const Recording *recording, FindingKind kind) {
    const Finding *finding = recording->finding;
    if (!recording->found || (finding && finding->kind == kind)) return SHOWS_IT;
    if (!finding) return SHOWS_NOTHING;
    return finding->severity == SEVERITY_WARNING ? SHOWS_A_WARNING
           : kind == KIND_COUNT                  ? SHOWS_IT
                                                 : SHOWS_AN_ERROR;
}

/* The small input is easier to follow, but some bugs need a larger one, or the lesson's other device model.
 */
static Recording *choose_failure(const Subject *subject, GCancellable *cancellable) {
    uint32_t models = subject->lesson && !subject->options->has_model ? subject->lesson->model_count : 1;
    Recording *best = NULL;
    for (uint32_t attempt = subject->lesson && !subject->full ? 0 : models; attempt < 2 * models; attempt++) {
        g_autoptr(Recording) tried = find_failure(subject, attempt < models, attempt % models, cancellable);
        if (!best || merit(tried, subject->kind) > merit(best, subject->kind)) {
            Recording *worse = best;
            best = tried;
            tried = worse;
        }
        if (merit(best, subject->kind) == SHOWS_IT) break;
    }
    return best;
}

static void choose_schedule(Recording *recording) {
    const Search *search = prepared_search(recording->prepared);
    const Finding *finding = recording->finding;
    Schedule failing = {0};
    if (finding && finding->schedule && schedule_parse(finding->schedule, &failing, NULL)) {
        recording->index = recording->found->failing_index;
        bool shrinks = !search->only && finding->kind != KIND_UNSUPPORTED;
        recording->schedule =
            shrinks ? search_shrink(search, recording->index, &failing, finding) : schedule_copy(&failing);
        schedule_clear(&failing);
    } else {
        recording->schedule = search->only ? schedule_copy(search->only) : schedule_nth(search->seed, 0);
    }
}

static void record(Recording *recording) {
    g_autoptr(GError) error = NULL;
    const Finding *finding = recording->finding;
    choose_schedule(recording);
    TraceRequest request = {.search = prepared_search(recording->prepared),
                            .index = recording->index,
                            .schedule = &recording->schedule,
                            .keep_fault = finding && !finding->hangs,
                            .cancellable = recording->options.cancellable};
    Trace *trace = recording->trace = trace_record(&request, &error);
    if (!trace) {
        fail(recording, error);
        return;
    }
    /* Under the shrunk schedule the same bug may catch other threads, and the picture must name those. */
    const Finding *again = finding ? first_of_kind(trace->run->findings, finding->kind) : NULL;
    if (again && !recording->schedule.stale) recording->finding = again;
    recording->words = words_find(trace);
    uint32_t wrong = finding ? trace_find_wrong(trace, recording->finding) : 0;
    recording->blamed = wrong > 0;
    recording->wrong = wrong ? wrong : trace->steps->len;
}

Recording *recording_make(const Subject *subject, GCancellable *cancellable) {
    g_autoptr(Recording) recording = choose_failure(subject, cancellable);
    if (recording->found) record(recording);
    return g_cancellable_is_cancelled(cancellable) ? NULL : g_steal_pointer(&recording);
}

typedef struct {
    Subject subject;
    char *file;
    void (*done)(void *owner, Recording *recording);
    Recording *recording;
} Job;

static void work(Task *task, void *data) {
    Job *job = data;
    job->recording = recording_make(&job->subject, task_cancellable(task));
}

static void on_done(void *owner, void *data) {
    Job *job = data;
    job->done(owner, g_steal_pointer(&job->recording));
}

static void job_free(void *data) {
    Job *job = data;
    g_clear_pointer(&job->recording, recording_free);
    g_free(job->file);
    g_free(job);
}

Task *recording_start(TaskPool *pool, const Subject *subject, void (*done)(void *owner, Recording *recording),
                      void *owner) {
    static const TaskOps OPS = {.work = work, .done = on_done, .free_job = job_free};
    Job *job = g_new(Job, 1);
    *job = (Job){*subject, g_strdup(subject->file), done, NULL};
    job->subject.file = job->file;
    return task_start(pool, &OPS, owner, job);
}
