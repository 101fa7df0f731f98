/* Second opinions on the lesson's rules, each from runs made for the purpose. */
#include "course/handed.h"
#include "course/rules.h"

static const HarnessCall *expected_call(const Prepared *prepared, Input input) {
    return outputs_call(baseline_expected(prepared->baseline, input_part(input, 0))->outputs, 0);
}

/* A host that sizes a table by the inputs makes it too small when it is given zeros. */
static bool may_only_size_memory(const GPtrArray *findings, const GPtrArray *blind) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR &&
            !(rule_made(RULE_ON_DEVICE, finding) && rule_is_about_fetching(finding)))
            return false;
    }
    for (guint i = 0; i < blind->len; i++)
        if (((const Finding *)blind->pdata[i])->kind == KIND_BAD_ACCESS) return true;
    return false;
}

static Finding *doubt_about_fetch(void) {
    Finding *finding = finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING,
                                   "the host reads the inputs, and the tutor cannot tell whether it only "
                                   "sizes memory by them or does the kernels' work");
    finding_note(finding, "let a kernel find the size, and fetch only that");
    return finding;
}

/* A host that fetches the inputs only to print them does as well when it is given zeros, and then those
 * fetches are not held against it. */
static bool try_hiding_inputs(Prepared *prepared, GError **error) {
    GPtrArray *findings = prepared->result->findings;
    if (!rules_alone_fail(findings) || !inspector_saw_inputs_fetched(prepared->inspector)) return true;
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
        (rules_alone_fail(found->findings) || !findings_have_error(found->findings))) {
        findings_drop_errors(findings);
        prepared_take_findings(prepared, found->findings);
    } else if (may_only_size_memory(findings, found->findings)) {
        findings_drop_errors(findings);
        findings_add(findings, doubt_about_fetch());
    }
    search_result_free(found);
    return sound;
}

/* Kernels that are for show break other rules too, whose messages would miss the point. */
static bool may_be_for_show(const GPtrArray *findings) {
    return !rule_is_among(RULE_ON_DEVICE, findings) &&
           (!findings_have_error(findings) || rules_alone_fail(findings));
}

static bool check_host_data(Prepared *prepared, GError **error) {
    GPtrArray *findings = prepared->result->findings;
    if (prepared->lesson->host_work || !may_be_for_show(findings)) return true;
    g_autofree char *why = NULL;
    if (!handed_answer(prepared, &why, error)) return false;
    if (!why) return true;
    findings_drop_errors(findings);
    findings_add(findings, rule_on_device_broken(why));
    return true;
}

bool judge_doubtful_rules(Prepared *prepared, GError **error) {
    if (!try_hiding_inputs(prepared, error)) return false;
    judge_larger_size(prepared);
    judge_ragged_size(prepared);
    return check_host_data(prepared, error) && judge_huge_size(prepared, error);
}
