#include "course/baseline.h"

#include "base/text.h"
#include "base/words.h"
#include "course/compare.h"
#include "course/target.h"
#include "host/lines.h"
#include "run/cache.h"
#include "run/child.h"

#include <inttypes.h>

#define EXPECTED_TYPE "(t@ay@" OBSERVATION_TYPE ")"

enum {
    /* A fraction of a second's work, so that a slow fix of a tiny lesson is not taken for a hang. */
    LEAST_BUDGET = 5000000,
    /* A harness's checks take milliseconds, unless wrong outputs send them round in circles. */
    CHECKER_SECONDS = 30,
};

struct Baseline {
    const Lesson *lesson;
    const JudgeOptions *options;
    Program *reference, *checker; /* the latter is NULL where nothing needs it */
    HostLines *lines;
    GHashTable *expected; /* input_name to Expected */
    uint64_t most_instructions;
    GMutex lock;
    GHashTable *checked; /* a hash of an input and its outputs, to what the checker said */
};

Program *lesson_compile(const Lesson *lesson, const char *file, const Toolkit *toolkit,
                        const JudgeOptions *options, const uint32_t *gpu_archs, GError **error) {
    g_autofree char *include = g_strconcat("-I", lesson->course->include, NULL);
    CompileRequest request = {.toolkit = toolkit,
                              .sources = (const char *[]){file, NULL},
                              .harness = (const char *[]){lesson->harness, NULL},
                              .harness_flags = (const char *[]){include, NULL},
                              .arch = arch_parse(lesson->arch),
                              .gpu_archs = gpu_archs,
                              .jobs = options->jobs,
                              .confinement = options->confinement,
                              .cancellable = options->cancellable};
    return compile(&request, error);
}

Program *reference_compile(const Lesson *lesson, const Toolkit *toolkit, const JudgeOptions *options,
                           const uint32_t *gpu_archs, GError **error) {
    JudgeOptions trusted = *options;
    trusted.confinement = NULL;
    const char *file = lesson_reference_input(lesson);
    g_autoptr(Program) program = lesson_compile(lesson, file, toolkit, &trusted, gpu_archs, error);
    if (!program || program->executable) return g_steal_pointer(&program);
    g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK, "the lesson's reference, %s, does not build: %s",
                file, ((Finding *)program->findings->pdata[0])->message);
    return NULL;
}

static bool build_checker(Baseline *baseline, const Toolkit *toolkit, GError **error) {
    const Lesson *lesson = baseline->lesson;
    bool needed = baseline->options->cross_check;
    for (guint i = 0; i < lesson->comparisons->len; i++)
        needed |= g_array_index(lesson->comparisons, Comparison, i).kind == COMPARE_INVARIANT;
    if (!needed) return true;
    g_autofree char *include = g_strconcat("-I", lesson->course->include, NULL);
    CompileRequest request = {.toolkit = toolkit,
                              .harness = (const char *[]){lesson->harness, NULL},
                              .harness_flags = (const char *[]){include, "-DHARNESS_CHECKER", NULL},
                              .host_only = true,
                              .cancellable = baseline->options->cancellable};
    baseline->checker = compile(&request, error);
    return baseline->checker != NULL;
}

static GVariant *record_run(const Baseline *baseline, Input input, const SimRun *run, GError **error) {
    g_autoptr(Outputs) outputs = outputs_parse(run->results);
    const HarnessCall *call = outputs_call(outputs, 0);
    if (run->end != RUN_FINISHED || !call) {
        const char *why =
            run->findings->len ? ((Finding *)run->findings->pdata[0])->message : outputs->cuda_error;
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK,
                    "the reference of %s does not finish at size %u: %s", baseline->lesson->id, *input.sizes,
                    why ? why : "the harness did not reach the end of h.run");
        return NULL;
    }
    g_autoptr(GVariant) observation = observe(run, call);
    GVariant *results = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, run->results, true);
    return g_variant_ref_sink(
        g_variant_new(EXPECTED_TYPE, device_instructions(run->device), results, observation));
}

/* The lesson's own device and model are used whatever the options say, as the reference may need them. */
Simulation baseline_simulation(const Baseline *baseline) {
    return (Simulation){.executable = baseline->reference->executable,
                        .module = baseline->reference->module,
                        .lines = baseline->lines,
                        .profile = baseline->lesson->profile,
                        .model = baseline->lesson->models[0],
                        .budget = SEARCH_DEFAULT_BUDGET,
                        .impatient = true,
                        .tallies_solos = true,
                        .sure_blocks = baseline->lesson->resident,
                        .cancellable = baseline->options->cancellable};
}

static GVariant *run_reference(const Baseline *baseline, Input input, GError **error) {
    g_auto(GStrv) arguments = input_arguments(input);
    Simulation simulation = baseline_simulation(baseline);
    simulation.arguments = (const char *const *)arguments;
    SimRun *run = simulate(&simulation, &(Schedule){.strategy = STRATEGY_ROUND_ROBIN}, error);
    if (!run) return NULL;
    GVariant *record = record_run(baseline, input, run, error);
    sim_run_free(run);
    return record;
}

static GVariant *recall_reference(const Baseline *baseline, Input input, const char *name, GError **error) {
    GChecksum *sum = cache_key_new("reference");
    cache_key_add_list(sum, (const char *[]){baseline_digest(baseline), name, baseline->lesson->profile->name,
                                             MODEL_NAMES[baseline->lesson->models[0]], NULL});
    g_autofree char *key = cache_key_finish(sum);
    g_autoptr(GBytes) cached = cache_get(key);
    if (cached)
        return g_variant_ref_sink(
            g_variant_new_from_bytes(G_VARIANT_TYPE("(tay" OBSERVATION_TYPE ")"), cached, false));
    GVariant *record = run_reference(baseline, input, error);
    g_autoptr(GBytes) bytes = record ? g_variant_get_data_as_bytes(record) : NULL;
    if (bytes) cache_put(key, bytes);
    return record;
}

static void expected_free(void *data) {
    Expected *expected = data;
    outputs_free(expected->outputs);
    g_variant_unref(expected->observation);
    g_free(expected);
}

const Expected *baseline_learn(Baseline *baseline, Input input, GError **error) {
    g_autofree char *name = input_name(input);
    Expected *expected = g_hash_table_lookup(baseline->expected, name);
    if (expected) return expected;
    g_autoptr(GVariant) record = recall_reference(baseline, input, name, error);
    if (!record) return NULL;
    expected = g_new(Expected, 1);
    g_autoptr(GVariant) results = NULL;
    g_variant_get(record, EXPECTED_TYPE, &expected->instructions, &results, &expected->observation);
    g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(results);
    expected->outputs = outputs_parse(bytes);
    g_hash_table_insert(baseline->expected, g_steal_pointer(&name), expected);
    return expected;
}

static bool learn_all(Baseline *baseline, const InputPlan *plan, GError **error) {
    for (uint32_t index = 0; index < plan->schedules; index++) {
        Input input = input_at(plan, index);
        uint64_t instructions = 0;
        for (uint32_t part = 0; part < input.count; part++) {
            const Expected *expected = baseline_learn(baseline, input_part(input, part), error);
            if (!expected) return false;
            instructions += expected->instructions;
        }
        if (!input.is_long) baseline->most_instructions = MAX(baseline->most_instructions, instructions);
    }
    return true;
}

/* A slip in a buffer's name would quietly compare it exactly. */
static bool check_comparisons(const Baseline *baseline, const HarnessCall *call, GError **error) {
    g_autofree const char **names = g_new0(const char *, call->buffers->len + 1);
    uint32_t count = 0;
    for (uint32_t i = 0; i < call->buffers->len; i++)
        if (call_buffer(call, i)->data) names[count++] = call_buffer(call, i)->name;
    const Lesson *lesson = baseline->lesson;
    if (count == 0) {
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK, "%s has no h.output or h.inout to compare",
                    lesson->harness);
        return false;
    }
    for (guint i = 0; i < lesson->comparisons->len; i++) {
        const char *buffer = g_array_index(lesson->comparisons, Comparison, i).buffer;
        if (g_strv_contains(names, buffer)) continue;
        g_autofree char *all = g_strjoinv(", ", (char **)names);
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK,
                    "%s: [compare] %s: the harness has no such output; write one of: %s", lesson->manifest,
                    buffer, all);
        return false;
    }
    return true;
}

Baseline *baseline_new(const InputPlan *plan, const Toolkit *toolkit, const JudgeOptions *options,
                       GError **error) {
    Baseline *baseline = g_new(Baseline, 1);
    *baseline = (Baseline){.lesson = plan->lesson,
                           .options = options,
                           .expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, expected_free),
                           .checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_mutex_init(&baseline->lock);
    baseline->reference = reference_compile(plan->lesson, toolkit, options, NULL, error);
    if (baseline->reference) {
        baseline->lines =
            simulation_lines_new(baseline->reference->executable, words(toolkit->library_folders), NULL);
        Input first = input_part(input_at(plan, 0), 0);
        if (learn_all(baseline, plan, error) &&
            check_comparisons(baseline, outputs_call(baseline_expected(baseline, first)->outputs, 0),
                              error) &&
            build_checker(baseline, toolkit, error))
            return baseline;
    }
    baseline_free(baseline);
    return NULL;
}

void baseline_free(Baseline *baseline) {
    if (!baseline) return;
    g_clear_pointer(&baseline->lines, host_lines_free);
    g_clear_pointer(&baseline->reference, program_free);
    g_clear_pointer(&baseline->checker, program_free);
    g_hash_table_unref(baseline->expected);
    g_hash_table_unref(baseline->checked);
    g_mutex_clear(&baseline->lock);
    g_free(baseline);
}

const Expected *baseline_expected(const Baseline *baseline, Input input) {
    g_autofree char *name = input_name(input);
    return g_hash_table_lookup(baseline->expected, name);
}

uint64_t baseline_budget(const Baseline *baseline) {
    return MAX(LEAST_BUDGET, baseline->most_instructions * baseline->lesson->budget);
}

const char *baseline_digest(const Baseline *baseline) {
    return baseline->reference->digest;
}

/* What is wrong with the outputs, which is empty if nothing is; NULL if the machine failed. */
static char *run_checker(const Baseline *baseline, Input input, GBytes *outputs, GError **error) {
    g_auto(GStrv) arguments = input_arguments(input);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, baseline->checker->executable);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    ChildSpec spec = {.argv = (const char *const *)argv,
                      .input = outputs,
                      .confinement = baseline->options->confinement,
                      .role = CONFINE_PROGRAM};
    g_auto(ChildResult) child = {0};
    if (!child_run(&spec, CHECKER_SECONDS, baseline->options->cancellable, &child, error)) return NULL;
    if (child.status == 0) return g_strdup("");
    if (child.status == 1 && *child_output(&child)) return g_strchomp(g_strdup(child_output(&child)));
    return g_strdup("they are so far from a right answer that checking them broke down");
}

/* Most schedules give the same outputs, so each answer is remembered. */
static char *ask_checker(Baseline *baseline, Input input, const HarnessCall *call, GError **error) {
    g_autoptr(GBytes) outputs = call_joined_outputs(call);
    g_autofree char *name = input_name(input),
                    *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, outputs);
    g_autofree char *key = g_strconcat(hash, name, NULL);
    g_mutex_lock(&baseline->lock);
    char *answer = g_strdup(g_hash_table_lookup(baseline->checked, key));
    g_mutex_unlock(&baseline->lock);
    if (answer || !(answer = run_checker(baseline, input, outputs, error))) return answer;
    g_mutex_lock(&baseline->lock);
    g_hash_table_insert(baseline->checked, g_steal_pointer(&key), g_strdup(answer));
    g_mutex_unlock(&baseline->lock);
    return answer;
}

static void add_wrong(GPtrArray *findings, Finding *finding, Input input) {
    if (!finding) return;
    finding_note(finding, "on the input of size %u from seed %" PRIu64, *input.sizes, input.seed);
    findings_add(findings, finding);
}

bool baseline_compare(Baseline *baseline, Input input, const HarnessCall *expected, const HarnessCall *actual,
                      GPtrArray *findings, GError **error) {
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(expected, i)); i++) {
        Comparison how = lesson_comparison(baseline->lesson, buffer->name);
        if (buffer->data)
            add_wrong(findings, compare_buffer(buffer, call_buffer(actual, i)->data, how), input);
    }
    if (!baseline->checker) return true;
    g_autofree char *answer = ask_checker(baseline, input, actual, error);
    if (!answer || !*answer) return answer != NULL;
    Finding *finding = finding_new(KIND_WRONG_RESULT, SEVERITY_ERROR, "the results are not right");
    finding_note(finding, "%s", answer);
    add_wrong(findings, finding, input);
    return true;
}
