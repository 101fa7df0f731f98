/* Second opinions on the lesson's rules, each from runs made for the purpose. */
#include "course/handed.h"
#include "course/rules.h"

static bool only_breaks_rules(const GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR && finding->kind != KIND_LESSON_RULE) return false;
    }
    return findings_have_error(findings);
}

static void drop_errors(GPtrArray *findings) {
    for (guint i = findings->len; i-- > 0;)
        if (((const Finding *)findings->pdata[i])->severity == SEVERITY_ERROR)
            g_ptr_array_remove_index(findings, i);
}

static bool search_passes(const Search *larger, uint32_t *schedules) {
    SearchResult *found = search(larger, NULL);
    if (!found) return false;
    *schedules += found->schedules;
    bool passes = inspector_conclude(larger->data, found->schedules, found->findings, NULL) &&
                  !found->inconclusive && !findings_have_error(found->findings);
    search_result_free(found);
    return passes;
}

/* The author never promised that this size works, so nothing that goes wrong at it is reported. */
static bool passes(Prepared *prepared, uint32_t size, uint32_t schedules) {
    g_autoptr(GArray) sizes = g_array_append_val(g_array_new(false, false, sizeof size), size);
    Lesson grown = *prepared->lesson;
    grown.sizes = sizes;
    grown.long_size = 0;
    grown.schedules = schedules;
    /* For the reference alone, whose many small blocks may have to be resident together. */
    grown.profile = profile_largest();
    InputPlan plan = input_plan(&grown, false, &prepared->options);
    Baseline *baseline = baseline_new(&plan, prepared->toolkit, &prepared->options, NULL);
    if (!baseline) return false;
    Search larger = prepared->search;
    larger.simulation.budget = baseline_budget(baseline);
    larger.schedules = plan.schedules;
    larger.other_profile = NULL;
    larger.inputs = input_plain_rounds(&plan);
    larger.ends_in_order = plan.ends_long;
    larger.data = inspector_new(&plan, baseline);
    bool passed = true;
    for (uint32_t i = 0; passed && i < grown.model_count; i++) {
        if (!prepared->options.has_model) larger.simulation.model = grown.models[i];
        passed = search_passes(&larger, &prepared->result->schedules);
    }
    inspector_free(larger.data);
    baseline_free(baseline);
    return passed;
}

static bool breaks(const GPtrArray *findings, const char *rule) {
    for (guint i = 0; i < findings->len; i++)
        if (rule_made(rule, findings->pdata[i])) return true;
    return false;
}

/* The least size that spreads the work is the likeliest to be one that the fix was written for. */
static bool passes_when_larger(Prepared *prepared, uint32_t tried) {
    const Lesson *lesson = prepared->lesson;
    if (lesson->long_size)
        return inspector_saw_blocks_when_long(prepared->inspector) &&
               passes(prepared, lesson->long_size, EVERY_STRATEGY);
    for (uint32_t growth = 2 * MAX(tried, 1); growth <= MOST_GROWTH; growth *= 2) {
        uint32_t size = lesson_largest_size(lesson) * growth;
        if (passes(prepared, size, PLAIN_SCHEDULES)) return passes(prepared, size, lesson->schedules);
    }
    return false;
}

/* A fix with larger blocks than the reference's, or that gives each thread many elements, may fit every size
 * into one block, and so seem to have shrunk. */
static void try_larger_size(Prepared *prepared) {
    const Lesson *lesson = prepared->lesson;
    GPtrArray *findings = prepared->result->findings;
    uint32_t size = lesson_largest_size(lesson), growth = inspector_growth(prepared->inspector);
    bool has_one_block = breaks(findings, RULE_MANY_BLOCKS) && !breaks(findings, RULE_MANY_THREADS);
    if (!(growth || has_one_block) || size > INT_MAX / MOST_GROWTH || !only_breaks_rules(findings)) return;
    if ((growth && passes(prepared, size * growth, lesson->schedules)) ||
        passes_when_larger(prepared, growth))
        drop_errors(findings);
    for (guint i = 0; growth && i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->severity == SEVERITY_ERROR)
            finding_note(findings->pdata[i], "in case your larger blocks only needed more work, it was tried "
                                             "on a larger input, and did not pass there either");
}

static const HarnessCall *expected_call(const Prepared *prepared, Input input) {
    return outputs_call(baseline_expected(prepared->baseline, input_part(input, 0))->outputs, 0);
}

/* A host that fetches the inputs only to print them does as well when it is given zeros, and then those
 * fetches are not held against it. */
static bool try_hiding_inputs(Prepared *prepared, GError **error) {
    GPtrArray *findings = prepared->result->findings;
    if (!only_breaks_rules(findings) || !inspector_saw_inputs_fetched(prepared->inspector)) return true;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    const HarnessCall *call = expected_call(prepared, input_at(&prepared->plan, 0));
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++)
        if (is_device_input(buffer)) g_ptr_array_add(inputs, buffer->name);
    g_ptr_array_add(inputs, NULL);
    Search blind = prepared->search;
    blind.simulation.hidden = (const char *const *)inputs->pdata;
    SearchResult *found = search(&blind, error);
    if (!found) return false;
    bool sound = inspector_conclude(prepared->inspector, found->schedules, found->findings, error);
    if (!found->inconclusive &&
        (only_breaks_rules(found->findings) || !findings_have_error(found->findings))) {
        drop_errors(findings);
        prepared_take_findings(prepared, found->findings);
    }
    search_result_free(found);
    return sound;
}

/* Kernels that are for show break other rules too, whose messages would miss the point. */
static bool may_be_for_show(const GPtrArray *findings) {
    return !breaks(findings, RULE_ON_DEVICE) &&
           (!findings_have_error(findings) || only_breaks_rules(findings));
}

static bool check_host_data(Prepared *prepared, GError **error) {
    GPtrArray *findings = prepared->result->findings;
    if (prepared->lesson->host_work || !may_be_for_show(findings)) return true;
    g_autofree char *why = NULL;
    if (!handed_answer(prepared, &why, error)) return false;
    if (!why) return true;
    drop_errors(findings);
    findings_add(findings, rule_on_device_broken(why));
    return true;
}

bool judge_doubtful_rules(Prepared *prepared, GError **error) {
    if (!try_hiding_inputs(prepared, error)) return false;
    try_larger_size(prepared);
    return check_host_data(prepared, error);
}
