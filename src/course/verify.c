#include "course/verify.h"

#include "base/text.h"
#include "course/expectation.h"
#include "course/folder.h"
#include "course/gpu_record.h"
#include "course/prepared.h"
#include "course/report.h"

#define EXPECT_MARK "// expect:"

enum { LEAST_WRONG_FIXES = 2, FIRST_OTHER_SEED = 101 };

typedef struct {
    const Lesson *lesson;
    JudgeOptions simulating, proving;
    Verification found;
} Verifier;

G_GNUC_PRINTF(3, 4) static void fault(Verifier *verifier, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(verifier->found.faults, g_strdup_printf("%s: %s", report_path(path), g_strchomp(text)));
}

static void check_debrief(Verifier *verifier) {
    const char *parts[] = {"Why the fix works", "Why the tempting fixes do not", "In production", "The rule"};
    const Lesson *lesson = verifier->lesson;
    g_autofree char *path = g_build_filename(lesson->solutions, "debrief.md", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *with_text = g_strdup_printf("^## +%s\\s*\n(?!## )[ \t]*\\S", parts[i]);
        if (!lesson->debrief ||
            !g_regex_match_simple(with_text, lesson->debrief, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
            fault(verifier, path, "write the section `## %s`", parts[i]);
    }
}

static void check_text(Verifier *verifier) {
    const Lesson *lesson = verifier->lesson;
    g_autofree char *path = g_build_filename(lesson->folder, "lesson.md", NULL);
    if (!*lesson->story) fault(verifier, path, "there is no story; write it before the first section");
    const char *sections[][2] = {{"Goal", lesson->goal},          {"Predict", lesson->question},
                                 {"Answer", lesson->explanation}, {"Hint 1", lesson->hints[0]},
                                 {"Hint 2", lesson->hints[1]},    {"Hint 3", lesson->hints[2]}};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!*sections[i][1]) fault(verifier, path, "write the section `## %s`", sections[i][0]);
    guint choices = g_strv_length(lesson->choices);
    if (choices < 2)
        fault(verifier, path, "end `## Predict` with a numbered list of at least two choices");
    else if (lesson->answer > choices)
        fault(verifier, lesson->manifest, "[lesson] answer: write the number of one of the %u choices",
              choices);
    if (lesson->solutions) check_debrief(verifier);
    if (!gpu_record_is_current(lesson))
        g_ptr_array_add(verifier->found.notes, g_strdup(lesson->gpu_record ? "its GPU record is out of date"
                                                                           : "it has no GPU record"));
}

/* NULL, with a fault, if there is no verdict. */
static Result *judge_file(Verifier *verifier, const char *path, const JudgeOptions *options) {
    g_autoptr(Result) result = judge(verifier->lesson, path, options);
    verifier->found.files++;
    if (result && result->verdict != VERDICT_ERROR) return g_steal_pointer(&result);
    verifier->found.machine_failed |= !result || !result->lesson_is_faulty;
    if (result && g_str_has_prefix(result->error, verifier->lesson->manifest))
        g_ptr_array_add(verifier->found.faults, g_strdup(result->error));
    else
        fault(verifier, path, "%s", result ? result->error : "cancelled");
    return NULL;
}

static bool check_right(Verifier *verifier, const char *path) {
    g_autoptr(Result) result = judge_file(verifier, path, &verifier->proving);
    if (!result) return false;
    g_autofree char *report = report_result(result, NULL);
    if (result->verdict != VERDICT_PASS || result->findings->len > 0)
        fault(verifier, path, "it must pass without a warning, but got:\n%s", report);
    return true;
}

static void check_fails(Verifier *verifier, const char *path, const char *expected, uint32_t line) {
    g_autoptr(Result) result = judge_file(verifier, path, &verifier->simulating);
    if (!result || expectation_met(expected, line, result->findings)) return;
    g_autofree char *report = report_result(result, NULL), *at = g_strdup_printf(" at line %u", line);
    fault(verifier, path, "it must fail with %s%s, but got:\n%s", expected, line ? at : "", report);
    if (path == verifier->lesson->starter && findings_have_error(result->findings))
        fault(verifier, verifier->lesson->manifest,
              "[starter] %s: if the starter is as you want it, write what it got",
              expectation_met(expected, 0, result->findings) ? "line" : "fails");
}

static void check_wrong(Verifier *verifier, const char *path) {
    g_autoptr(GError) error = NULL;
    g_autofree char *text = text_read(path, &error);
    if (text && !g_str_has_prefix(text, EXPECT_MARK)) {
        fault(verifier, path, "make its first line say what it must get, as in `" EXPECT_MARK " data-race`");
        return;
    }
    if (text) text[strcspn(text, "\n")] = '\0';
    const char *expected = text ? g_strstrip(text + strlen(EXPECT_MARK)) : NULL;
    if (expected && expectation_check(expected, verifier->lesson, &error))
        check_fails(verifier, path, expected, 0);
    else
        fault(verifier, path, "%s", error->message);
}

static bool fails_when_small(const Lesson *lesson, const Prepared *prepared) {
    Search small = *prepared_search(prepared);
    bool fails = false;
    for (uint32_t i = 0; i < lesson->model_count && !fails; i++) {
        small.simulation.model = lesson->models[i];
        SearchResult *found = search(&small, NULL);
        fails = found && findings_have_error(found->findings);
        g_clear_pointer(&found, search_result_free);
    }
    return fails;
}

static void check_small(Verifier *verifier) {
    const Lesson *lesson = verifier->lesson;
    g_autoptr(Result) failure = NULL;
    g_autoptr(Prepared) prepared =
        prepare_lesson(lesson, lesson->starter, true, &verifier->simulating, &failure);
    if (failure && failure->error) fault(verifier, lesson->manifest, "[lesson] small: %s", failure->error);
    if (prepared && !fails_when_small(lesson, prepared))
        fault(verifier, lesson->manifest,
              "[lesson] small: the starter passes at size %u; choose one at which it fails", lesson->small);
}

static bool same_outputs(const Baseline *baseline, Input a, Input b) {
    const HarnessCall *x = outputs_call(baseline_expected(baseline, a)->outputs, 0);
    const HarnessCall *y = outputs_call(baseline_expected(baseline, b)->outputs, 0);
    if (!calls_match(x, y)) return false;
    for (uint32_t i = 0; i < x->buffers->len; i++)
        if (call_buffer(x, i)->data && !g_bytes_equal(call_buffer(x, i)->data, call_buffer(y, i)->data))
            return false;
    return true;
}

static bool depends_on_seed(const Prepared *prepared) {
    const InputPlan *plan = &prepared->plan;
    for (uint32_t i = 0; i < plan->schedules; i++)
        for (uint32_t j = 0; j < i; j++) {
            Input a = input_part(input_at(plan, i), 0), b = input_part(input_at(plan, j), 0);
            if (a.sizes == b.sizes && !same_outputs(prepared->baseline, a, b)) return true;
        }
    return false;
}

static void check_seeded(Verifier *verifier) {
    const Lesson *lesson = verifier->lesson;
    g_autoptr(Result) failure = NULL;
    g_autoptr(Prepared) prepared =
        prepare_lesson(lesson, lesson_reference_input(lesson), false, &verifier->proving, &failure);
    if (prepared && !depends_on_seed(prepared))
        fault(verifier, lesson->harness,
              "every seed gives the same outputs, so they can be hard-coded; draw the "
              "inputs with h.between");
}

static void check_answers(Verifier *verifier) {
    const char *folder = verifier->lesson->solutions;
    g_auto(GStrv) paths = folder_list(folder, G_FILE_TEST_IS_REGULAR);
    uint32_t wrong = 0;
    for (char **path = paths; *path; path++) {
        const char *name = path_name(*path);
        if (!g_str_has_suffix(name, ".cu") || g_str_equal(name, "reference.cu")) continue;
        wrong += g_str_has_prefix(name, "wrong-");
        if (g_str_has_prefix(name, "wrong-"))
            check_wrong(verifier, *path);
        else if (g_str_has_prefix(name, "right-"))
            check_right(verifier, *path);
        else
            fault(verifier, *path, "name it right-NAME.cu or wrong-NAME.cu");
    }
    if (wrong < LEAST_WRONG_FIXES)
        fault(verifier, folder, "keep at least two tempting wrong fixes, as wrong-NAME.cu");
}

Verification verify_lesson(const Lesson *lesson, uint32_t seeds, const JudgeOptions *options) {
    Verifier verifier = {
        lesson,
        *options,
        *options,
        {.faults = g_ptr_array_new_with_free_func(g_free), .notes = g_ptr_array_new_with_free_func(g_free)}};
    verifier.simulating.backend = BACKEND_SIM;
    verifier.simulating.seed = 0;
    verifier.proving.seed = options->seed ? options->seed : FIRST_OTHER_SEED;
    verifier.proving.more_seeds = seeds - 1;
    verifier.proving.cross_check = true;
    check_text(&verifier);
    if (!check_right(&verifier, lesson_reference_input(lesson))) return verifier.found;
    check_seeded(&verifier);
    check_fails(&verifier, lesson->starter, lesson->fails, lesson->fails_line);
    check_small(&verifier);
    if (lesson->solutions) check_answers(&verifier);
    return verifier.found;
}

void verification_clear(Verification *verification) {
    g_ptr_array_unref(verification->faults);
    g_ptr_array_unref(verification->notes);
}
