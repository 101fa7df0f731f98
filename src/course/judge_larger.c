/* A fix with larger blocks than the reference's, or that gives each thread many elements, may fit every size
 * into one block. That can look like shrinking, and hides any fault between blocks. So it is tried on the
 * least larger input that spreads it out. Blocks of any other size also move the edges that the lesson's
 * sizes were chosen for. */
#include "course/prepared.h"
#include "course/rules.h"

/* In warp instructions. Runs that are longer get each strategy only once. */
enum { CHEAP_RUN = 100000 };

static SearchResult *search_models(Prepared *prepared, Search larger, const Lesson *lesson) {
    SearchResult *found = NULL;
    for (uint32_t i = 0; i < lesson->model_count; i++) {
        if (!prepared->options.has_model) larger.simulation.model = lesson->models[i];
        search_result_free(found);
        if (!(found = search(&larger, NULL))) break;
        prepared->result->schedules += found->schedules;
        found->inconclusive |= !inspector_conclude(larger.data, found->schedules, found->findings, NULL);
        if (found->inconclusive || findings_have_error(found->findings)) break;
    }
    return found;
}

/* NULL if the size does not work, which the author never promised. */
static SearchResult *search_size(Prepared *prepared, uint32_t size, uint32_t schedules) {
    g_autoptr(GArray) sizes = g_array_append_val(g_array_new(false, false, sizeof size), size);
    Lesson grown = *prepared->lesson;
    grown.sizes = sizes;
    grown.more_sizes = NULL;
    grown.long_size = 0;
    grown.schedules = schedules;
    /* For the reference alone, whose many small blocks may have to be resident together. */
    grown.profile = profile_largest();
    InputPlan plan = input_plan(&grown, false, &prepared->options);
    Baseline *baseline = baseline_new(&plan, prepared->toolkit, &prepared->options, NULL);
    if (!baseline) return NULL;
    Search larger = prepared->search;
    larger.simulation.budget = baseline_budget(baseline);
    larger.schedules = plan.schedules;
    larger.other_profile = NULL;
    larger.inputs = input_plain_rounds(&plan);
    larger.last_in_order = input_last_in_order(&plan);
    larger.data = inspector_new(&plan, baseline);
    SearchResult *found = search_models(prepared, larger, &grown);
    inspector_free(larger.data);
    baseline_free(baseline);
    return found;
}

static bool passes(const SearchResult *found) {
    return found && !found->inconclusive && !findings_have_error(found->findings);
}

static uint32_t largest_promised(const Lesson *lesson) {
    return MAX(lesson->long_size, lesson_largest_size(lesson));
}

/* A hang or a race there is a fault that the lesson's sizes hid. Other errors may only come from the size,
 * unless the author has promised it; the rules and the budget were made for other sizes. */
static void report(const Prepared *prepared, const SearchResult *found, uint32_t size, const char *why) {
    bool is_promised = size <= largest_promised(prepared->lesson);
    for (guint i = 0; i < found->findings->len; i++) {
        const Finding *finding = found->findings->pdata[i];
        bool was_hidden =
            finding->hangs || finding->kind == KIND_DATA_RACE ||
            (is_promised && finding->kind != KIND_LESSON_RULE && finding->kind != KIND_ENDLESS_LOOP);
        if (finding->severity != SEVERITY_ERROR || !was_hidden) continue;
        Finding *copy = finding_copy(finding);
        /* `replay` has only the lesson's own inputs. */
        g_clear_pointer(&copy->schedule, g_free);
        finding_note(copy, "on an input of size %u, %s", size, why);
        findings_add(prepared->result->findings, copy);
    }
}

/* Returns whether a still larger size could tell more. */
static bool try_size(Prepared *prepared, uint32_t size, uint32_t probes) {
    GPtrArray *findings = prepared->result->findings;
    SearchResult *found = search_size(prepared, size, probes);
    bool is_still_shrunk = found && rules_alone_fail(found->findings);
    if (passes(found)) {
        uint32_t schedules = found->instructions < CHEAP_RUN ? prepared->lesson->schedules : EVERY_STRATEGY;
        search_result_free(found);
        found = search_size(prepared, size, schedules);
    }
    if (passes(found))
        findings_drop_errors(findings);
    else if (found)
        report(prepared, found, size, "since the lesson's own sizes give your code only one block across");
    search_result_free(found);
    return is_still_shrunk;
}

static void try_sizes_up_to(Prepared *prepared, uint32_t most) {
    for (uint32_t size = lesson_largest_size(prepared->lesson); size && size < most;) {
        size = MIN(2 * size, most);
        if (!try_size(prepared, size, PLAIN_SCHEDULES)) return;
    }
}

void judge_larger_size(Prepared *prepared) {
    const Lesson *lesson = prepared->lesson;
    const GPtrArray *findings = prepared->result->findings;
    uint32_t size = lesson_largest_size(lesson), growth = inspector_growth(prepared->inspector);
    bool has_one_block =
        rule_is_among(RULE_MANY_BLOCKS, findings) && !rule_is_among(RULE_MANY_THREADS, findings);
    if (!(growth || has_one_block) || size > INT_MAX / MOST_GROWTH) return;
    bool can_spread =
        lesson->long_size ? inspector_saw_blocks_when_long(prepared->inspector) : lesson->many == MANY_BLOCKS;
    if (!findings_have_error(findings) && can_spread)
        try_size(prepared, MIN(size * growth, lesson->long_size ? lesson->long_size : INT_MAX),
                 PLAIN_SCHEDULES);
    if (!rules_alone_fail(findings)) return;
    if (!lesson->long_size)
        try_sizes_up_to(prepared, size * MOST_GROWTH);
    else if (inspector_saw_blocks_when_long(prepared->inspector))
        try_sizes_up_to(prepared, lesson->long_size);
    else if (size * growth > lesson->long_size)
        try_size(prepared, size * growth, 1);
}

/* A lesson whose sizes are all odd, or all even, may not take the ones between them. */
static bool is_another_size(const Lesson *lesson, uint32_t size) {
    unsigned parities = 0;
    bool has_smaller = false;
    for (guint i = 0; i < lesson->sizes->len; i++) {
        uint32_t own = g_array_index(lesson->sizes, uint32_t, i);
        if (own == size) return false;
        has_smaller |= own < size;
        parities |= own > 1 ? 1U << own % 2 : 0;
    }
    return has_smaller && size <= largest_promised(lesson) && parities == 3;
}

void judge_ragged_size(Prepared *prepared) {
    uint32_t threads = inspector_own_block_size(prepared->inspector);
    if (!threads || findings_have_error(prepared->result->findings) ||
        !is_another_size(prepared->lesson, threads + 1))
        return;
    SearchResult *found = search_size(prepared, threads + 1, PLAIN_SCHEDULES);
    if (found) report(prepared, found, threads + 1, "which is one more than your blocks have threads");
    search_result_free(found);
}
