#include "course/prepared.h"
#include "course/target.h"
#include "course/verdict_cache.h"
#include "course/workspace.h"

/* An editor that saves all the time could otherwise keep the judge starting again for ever. */
enum { MAX_ATTEMPTS = 3 };

static bool has_error(const Result *result, FindingKind kind) {
    for (guint i = 0; i < result->findings->len; i++) {
        const Finding *finding = result->findings->pdata[i];
        if (finding->kind == kind && finding->severity == SEVERITY_ERROR) return true;
    }
    return false;
}

static bool never_ends(const Result *result) {
    for (guint i = 0; i < result->findings->len; i++) {
        const Finding *finding = result->findings->pdata[i];
        if (finding->hangs && finding->severity == SEVERITY_ERROR) return true;
    }
    return has_error(result, KIND_ENDLESS_LOOP) || result->gpu.outcome == ON_GPU_HANG;
}

static Credit credit_of(const Result *result) {
    if (result->verdict == VERDICT_ERROR || has_error(result, KIND_COMPILE_ERROR)) return (Credit){0};
    Credit credit = {.compiles = true};
    if (result->verdict == VERDICT_INCONCLUSIVE || has_error(result, KIND_LESSON_RULE)) return credit;
    credit.terminates = !never_ends(result) && !has_error(result, KIND_CRASH) &&
                        !has_error(result, KIND_BAD_ACCESS) && !has_error(result, KIND_API_MISUSE);
    credit.race_free = credit.terminates;
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++)
        if (kind != KIND_WRONG_RESULT && has_error(result, kind)) credit.race_free = false;
    credit.correct = credit.terminates && !has_error(result, KIND_WRONG_RESULT);
    return credit;
}

/* Brings all that follows from the findings up to date. */
static void settle(Result *result, const Course *course) {
    findings_sort(result->findings);
    for (guint i = 0; i < result->findings->len; i++) {
        Finding *finding = result->findings->pdata[i];
        const Lesson *lesson = course ? course_teaching(course, finding) : NULL;
        g_free(finding->lesson);
        finding->lesson = lesson ? g_strdup(lesson->id) : NULL;
        if (finding->kind == KIND_UNSUPPORTED && result->verdict == VERDICT_PASS)
            result->verdict = VERDICT_INCONCLUSIVE;
    }
    if (result->verdict != VERDICT_ERROR && findings_have_error(result->findings))
        result->verdict = VERDICT_FAIL;
    result->credit = credit_of(result);
    result_take_excerpts(result);
}

static void list_seeds(Prepared *prepared) {
    GArray *seeds = prepared->result->seeds;
    if (!prepared->lesson) g_array_append_val(seeds, prepared->options.seed);
    for (uint32_t i = 0; prepared->lesson && i < MIN(prepared->plan.schedules, prepared->result->schedules);
         i++) {
        uint64_t seed = input_at(&prepared->plan, i).seed;
        guint known = 0;
        while (known < seeds->len && g_array_index(seeds, uint64_t, known) != seed) known++;
        if (known == seeds->len) g_array_append_val(seeds, seed);
    }
}

static bool search_once(Prepared *prepared, GError **error) {
    Result *result = prepared->result;
    SearchResult *found = search(&prepared->search, error);
    if (!found) return false;
    bool sound = !prepared->lesson ||
                 inspector_conclude(prepared->inspector, found->schedules, found->findings, error);
    result->schedules += found->schedules;
    if (found->inconclusive) result->verdict = VERDICT_INCONCLUSIVE;
    g_free(result->model);
    result->model = g_strdup(MODEL_NAMES[prepared->search.simulation.model]);
    prepared_take_findings(prepared, found->findings);
    prepared_set_output(prepared, found->output);
    search_result_free(found);
    return sound;
}

/* The commonest wrong fix of a hang is to stop waiting, and what it gets is a finding of another kind. */
static void teach_about_waiting(const Lesson *lesson, Result *result) {
    if (never_ends(result) || !findings_have_error(result->findings)) return;
    findings_sort(result->findings);
    Finding *first = result->findings->pdata[0];
    bool still_waits = first->lacks_fence || first->kind == KIND_BAD_ACCESS ||
                       first->kind == KIND_BARRIER_DIVERGENCE || first->kind == KIND_NOT_RESIDENT ||
                       first->kind == KIND_STALE_READ;
    bool is_explained = first->kind == KIND_LESSON_RULE || first->kind == KIND_API_MISUSE ||
                        first->kind == KIND_CRASH || (still_waits && !first->gave_up);
    g_autofree char *starter = file_hash(lesson->starter);
    if (is_explained || g_strcmp0(starter, result->hash) == 0) return;
    finding_note(first, "finishing is only half of a fix: %s",
                 lesson->reminder ? lesson->reminder
                                  : "check that no thread skips a wait or a lock, gives it up or sleeps in "
                                    "its place, and goes on without what it needed");
}

static bool simulate_all(Prepared *prepared, GError **error) {
    Result *result = prepared->result;
    const Lesson *lesson = prepared->lesson;
    prepared_report(prepared, (StageReport){.stage = STAGE_SIMULATING});
    gint64 start = g_get_monotonic_time();
    if (!search_once(prepared, error)) return false;
    if (lesson && lesson->model_count > 1 && !prepared->options.has_model &&
        !findings_have_error(result->findings)) {
        prepared->search.simulation.model = lesson->models[1];
        if (!search_once(prepared, error)) return false;
    }
    if (lesson && !judge_doubtful_rules(prepared, error)) return false;
    if (lesson) teach_about_waiting(lesson, result);
    list_seeds(prepared);
    if (g_cancellable_set_error_if_cancelled(prepared->options.cancellable, error)) return false;
    result->simulated = true;
    result->device = g_strdup(prepared->search.simulation.profile->name);
    result->seconds.simulate = seconds_since(start);
    return true;
}

static bool run_backends(Prepared *prepared, const Course *course, GError **error) {
    if (verdict_recall(prepared, CACHED_WITH_GPU)) return true;
    if (prepared_is_ready(prepared) && !verdict_recall(prepared, CACHED_SIMULATION)) {
        if (!simulate_all(prepared, error)) return false;
        settle(prepared->result, course);
        verdict_keep(prepared, CACHED_SIMULATION);
    }
    settle(prepared->result, course);
    if (!judge_on_gpu(prepared, error)) return false;
    settle(prepared->result, course);
    verdict_keep(prepared, CACHED_WITH_GPU);
    return true;
}

/* Takes the result out of `prepared`. */
static Result *conclude(Prepared *prepared, const Course *course, const GError *error) {
    if (g_cancellable_is_cancelled(prepared->options.cancellable)) return NULL;
    if (error) result_set_error(prepared->result, error->message);
    prepared->result->lesson_is_faulty = error && error->domain == COURSE_ERROR;
    settle(prepared->result, course);
    return g_steal_pointer(&prepared->result);
}

static bool is_steady(Prepared *prepared, GError **error) {
    prepared->superseded = prepared->lesson && !prepared_is_current(prepared);
    if (prepared->superseded)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_BUSY, "the file keeps changing while it is being checked");
    return !prepared->superseded;
}

static Result *judge_prepared(Prepared *prepared, const Course *course) {
    g_autoptr(GError) error = NULL;
    if (prepared_build(prepared, &error) && is_steady(prepared, &error))
        run_backends(prepared, course, &error);
    return conclude(prepared, course, error);
}

/* A verdict belongs to one content, so a file that was saved again while it was compiled is judged again. */
Result *judge(const Lesson *lesson, const char *file, const JudgeOptions *options) {
    for (int attempt = 1;; attempt++) {
        g_autoptr(Prepared) prepared = prepared_new(lesson, file, options);
        g_autoptr(Result) result = judge_prepared(prepared, lesson->course);
        if (!result || !prepared->superseded || attempt == MAX_ATTEMPTS) return g_steal_pointer(&result);
    }
}

Result *judge_program(const UserProgram *program, const Course *course, const JudgeOptions *options) {
    g_autoptr(Prepared) prepared = prepared_new(NULL, program->files[0], options);
    prepared->user = program;
    return judge_prepared(prepared, course);
}

static Prepared *hand_over(Prepared *prepared, Result **failure) {
    g_autoptr(GError) error = NULL;
    bool ready = prepared_build(prepared, &error) && prepared_is_ready(prepared);
    *failure = ready ? NULL : conclude(prepared, NULL, error);
    prepared->user = NULL;
    if (!ready) g_clear_pointer(&prepared, prepared_free);
    return prepared;
}

Prepared *prepare_lesson(const Lesson *lesson, const char *file, bool small, const JudgeOptions *options,
                         Result **failure) {
    Prepared *prepared = prepared_new(lesson, file, options);
    prepared->plan = input_plan(lesson, small, options);
    return hand_over(prepared, failure);
}

Prepared *prepare_program(const UserProgram *program, const JudgeOptions *options, Result **failure) {
    Prepared *prepared = prepared_new(NULL, program->files[0], options);
    prepared->user = program;
    return hand_over(prepared, failure);
}
