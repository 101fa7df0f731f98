#include "course/report.h"

static Result *deadlock(void) {
    Result *result = result_new();
    Finding *finding = finding_new(KIND_LOCK_CYCLE, SEVERITY_ERROR, "each holds what the other wants");
    finding_locate(finding, (SourceLine){"transfer.cu", 14, 5}, "both spin here");
    finding_locate(finding, (SourceLine){"transfer.cu", 9, 5}, "taken here");
    finding_edge(finding, "thread 0", "waits for", "locks[7]");
    finding_edge(finding, "locks[7]", "is held by", "thread 1");
    finding_edge(finding, "thread 1", "has", "finished");
    finding_note(finding, "2 more threads wait");
    finding->schedule = g_strdup("random:3");
    finding->hangs = true;
    findings_add(result->findings, finding);
    result_set_excerpt(result, &g_array_index(finding->locations, Location, 0), "\tacquire(b); // \x1b[2J");
    result_set_excerpt(result, &g_array_index(finding->locations, Location, 1), "  acquire(a);");
    result->verdict = VERDICT_FAIL;
    result->credit.compiles = result->simulated = true;
    result->schedules = 8;
    result->replay = g_strdup("transfer.cu");
    ((Finding *)result->findings->pdata[0])->lesson = g_strdup("some-lesson");
    result->gpu.outcome = ON_GPU_HANG;
    result->gpu.device = g_strdup("a card");
    result->gpu.reason = g_strdup("hung, stopped after 2.0 s");
    return result;
}

static const char TEXT[] = "transfer.cu:14:5: error: each holds what the other wants [lock-cycle]\n"
                           " 9 |   acquire(a);\n"
                           "   |   taken here\n"
                           "14 |  acquire(b); // \\x1b[2J\n"
                           "   |  both spin here\n"
                           "   = thread 0 -> locks[7] -> thread 1 -> finished\n"
                           "   = 2 more threads wait\n"
                           "   = watch it happen: tutor replay transfer.cu\n"
                           "   = a lesson on lock-cycle: tutor show some-lesson\n"
                           "\n"
                           "GPU: hung, stopped after 2.0 s (a card)\n"
                           "fail: 1 error in 8 simulated schedules\n";

static void test_text(void) {
    g_autoptr(Result) result = deadlock();
    g_autofree char *text = report_result(result, "tutor");
    g_assert_cmpstr(text, ==, TEXT);
}

static void test_json_reads_back(void) {
    g_autoptr(Result) result = deadlock(), copy = result_copy(result);
    g_autofree char *text = report_result(copy, "tutor");
    g_assert_cmpstr(text, ==, TEXT);
    json_t *first = result_to_json(result), *second = result_to_json(copy);
    g_assert_true(json_equal(first, second));
    json_object_set_new(second, "verdict", json_string("maybe"));
    g_assert_null(result_from_json(second));
    json_decref(first);
    json_decref(second);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/report/text", test_text);
    g_test_add_func("/report/json-reads-back", test_json_reads_back);
    return g_test_run();
}
