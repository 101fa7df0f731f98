#include "course/prepared.h"

#include "base/cores.h"
#include "base/text.h"
#include "base/words.h"
#include "course/target.h"
#include "course/workspace.h"
#include "host/input.h"
#include "host/lines.h"

#include <unistd.h>

/* Of a program's output, at each end: more than anyone reads, and small enough for a class's gradebook. */
enum { OUTPUT_KEPT = 16 << 10 };

double seconds_since(gint64 start) {
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

void prepared_report(const Prepared *prepared, StageReport report) {
    if (prepared->options.on_stage) prepared->options.on_stage(prepared->options.data, &report);
}

void prepared_take_findings(Prepared *prepared, GPtrArray *findings) {
    gsize count;
    g_autofree Finding **taken = (Finding **)g_ptr_array_steal(findings, &count);
    for (gsize i = 0; i < count; i++) findings_add(prepared->result->findings, taken[i]);
}

static char *abridged(const char *text, gsize size) {
    if (size == 0) return NULL;
    if (size <= (gsize)2 * OUTPUT_KEPT) return text_safe(text, (gssize)size);
    g_autofree char *start = text_safe(text, OUTPUT_KEPT),
                    *end = text_safe(text + size - OUTPUT_KEPT, OUTPUT_KEPT);
    return g_strconcat(start, "\n[output left out]\n", end, NULL);
}

void prepared_set_output(Prepared *prepared, GBytes *output) {
    g_free(prepared->result->output);
    prepared->result->output =
        output ? abridged(g_bytes_get_data(output, NULL), g_bytes_get_size(output)) : NULL;
}

Prepared *prepared_new(const Lesson *lesson, const char *file, const JudgeOptions *options) {
    Prepared *prepared = g_new(Prepared, 1);
    *prepared = (Prepared){.lesson = lesson, .options = *options, .result = result_new()};
    if (!options->jobs) prepared->options.jobs = cores_available();
    prepared->result->file = g_strdup(file);
    prepared->result->hash = file_hash(file);
    prepared->result->replay = g_strdup(options->replay || !lesson ? options->replay : lesson->id);
    if (!lesson) return prepared;
    prepared->plan = input_plan(lesson, false, options);
    prepared->result->lesson = g_strdup(lesson->id);
    prepared->result->altered =
        options->has_model || options->profile || options->budget || prepared->plan.fixed < lesson->schedules;
    return prepared;
}

/* The compiler takes the target apart from the other flags. */
static Program *compile_program(const Prepared *prepared, const uint32_t *gpu_archs, GError **error) {
    CompileRequest request = {.toolkit = prepared->toolkit,
                              .sources = prepared->user->files,
                              .gpu_archs = gpu_archs,
                              .jobs = prepared->options.jobs,
                              .confinement = prepared->options.confinement,
                              .cancellable = prepared->options.cancellable};
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    for (const char *const *flag = prepared->user->flags; flag && *flag; flag++) {
        if (g_str_has_prefix(*flag, "-arch="))
            request.arch = arch_parse(*flag + strlen("-arch="));
        else
            g_strv_builder_add(others, *flag);
    }
    g_auto(GStrv) flags = g_strv_builder_end(others);
    request.flags = (const char *const *)flags;
    return compile(&request, error);
}

Program *prepared_compile(const Prepared *prepared, const uint32_t *gpu_archs, GError **error) {
    if (!prepared->lesson) return compile_program(prepared, gpu_archs, error);
    return lesson_compile(prepared->lesson, prepared->result->file, prepared->toolkit, &prepared->options,
                          gpu_archs, error);
}

/* Returns the error, if there is one. */
static void *make_baseline(void *data) {
    Prepared *prepared = data;
    GError *error = NULL;
    prepared->baseline = baseline_new(&prepared->plan, prepared->toolkit, &prepared->options, &error);
    return error;
}

/* The reference is made ready beside the learner's compile, so that it adds nothing to the wait. */
static bool build_both(Prepared *prepared, GError **error) {
    bool beside = prepared->lesson && prepared->options.jobs > 1;
    GThread *thread = beside ? g_thread_new("baseline", make_baseline, prepared) : NULL;
    prepared->program = prepared_compile(prepared, NULL, error);
    g_autoptr(GError) failure = thread ? g_thread_join(thread) : NULL;
    if (!prepared->program) return false;
    if (!thread && prepared->lesson && prepared->program->executable) failure = make_baseline(prepared);
    if (!failure || !prepared->program->executable) return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void aim_at_lesson(Prepared *prepared) {
    Search *search = &prepared->search;
    prepared->inspector = inspector_new(&prepared->plan, prepared->baseline);
    search->simulation.profile = prepared->lesson->profile;
    search->other_profile = prepared->options.profile ? NULL : prepared->lesson->other_profile;
    search->simulation.model = prepared->lesson->models[0];
    search->simulation.budget = baseline_budget(prepared->baseline);
    search->simulation.impatient = search->simulation.tallies_solos = search->simulation.watches_stalls =
        true;
    search->simulation.sure_blocks = prepared->lesson->resident;
    search->inputs = input_plain_rounds(&prepared->plan);
    search->schedules = prepared->plan.schedules;
    search->last_in_order = input_last_in_order(&prepared->plan);
    search->arguments = inspector_arguments;
    search->inspect = inspector_inspect;
    search->weigh = inspector_weigh;
    search->stale_is_error = true;
    search->data = prepared->inspector;
}

static void aim_at_program(Prepared *prepared) {
    Search *search = &prepared->search;
    prepared->arguments = g_strdupv((char **)prepared->user->arguments);
    search->simulation.arguments = (const char *const *)prepared->arguments;
    search->simulation.input = host_input_new(STDIN_FILENO);
    search->simulation.profile = profile_default();
    search->simulation.budget = SEARCH_DEFAULT_BUDGET;
    search->seed = prepared->options.seed;
    search->schedules = prepared->options.schedules;
    search->only = prepared->options.schedule ? &prepared->only : NULL;
    search->try_largest = true;
}

static void aim(Prepared *prepared) {
    const JudgeOptions *options = &prepared->options;
    Simulation *simulation = &prepared->search.simulation;
    *simulation = (Simulation){.executable = prepared->program->executable,
                               .module = prepared->program->module,
                               .lines = simulation_lines_new(prepared->program->executable,
                                                             words(prepared->toolkit->library_folders),
                                                             options->confinement),
                               .confinement = options->confinement,
                               .cancellable = options->cancellable};
    if (prepared->lesson) host_lines_read_only_beside(simulation->lines, prepared->result->file);
    prepared->search.jobs = options->jobs;
    (prepared->lesson ? aim_at_lesson : aim_at_program)(prepared);
    if (options->has_model) simulation->model = options->model;
    if (options->profile) simulation->profile = options->profile;
    if (options->budget) simulation->budget = options->budget;
}

/* The linker's words make no sense to someone who has never seen the harness. */
static void explain_linking(GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (strstr(finding->message, "undefined reference"))
            finding_note(finding,
                         "the lesson calls the starter's host function, so keep its name and parameters");
        if (strstr(finding->message, "multiple definition"))
            finding_note(finding, "the lesson supplies `main` and `test`, so leave those out");
    }
}

bool prepared_build(Prepared *prepared, GError **error) {
    Result *result = prepared->result;
    prepared_report(prepared, (StageReport){.stage = STAGE_COMPILING});
    gint64 start = g_get_monotonic_time();
    const char *schedule = prepared->options.schedule;
    if ((schedule && !schedule_parse(schedule, &prepared->only, error)) ||
        !(prepared->toolkit = toolkit_find(error)))
        return false;
    result->toolkit_version = g_strdup(prepared->toolkit->version);
    if (!build_both(prepared, error)) return false;
    result->seconds.compile = seconds_since(start);
    const char *log = prepared->program->log;
    result->compiler_output = log ? abridged(log, strlen(log)) : NULL;
    prepared_take_findings(prepared, prepared->program->findings);
    if (prepared->lesson) explain_linking(result->findings);
    if (prepared_is_ready(prepared)) aim(prepared);
    return true;
}

bool prepared_is_ready(const Prepared *prepared) {
    return prepared->program && prepared->program->executable;
}

bool prepared_is_current(const Prepared *prepared) {
    g_autofree char *now = file_hash(prepared->result->file);
    return g_strcmp0(now, prepared->result->hash) == 0;
}

const Search *prepared_search(const Prepared *prepared) {
    return &prepared->search;
}

void prepared_free(Prepared *prepared) {
    if (!prepared) return;
    g_clear_pointer(&prepared->search.simulation.lines, host_lines_free);
    g_clear_pointer(&prepared->search.simulation.input, host_input_free);
    inspector_free(prepared->inspector);
    baseline_free(prepared->baseline);
    g_clear_pointer(&prepared->program, program_free);
    g_clear_pointer(&prepared->toolkit, toolkit_free);
    schedule_clear(&prepared->only);
    g_strfreev(prepared->arguments);
    result_free(prepared->result);
    g_free(prepared);
}
