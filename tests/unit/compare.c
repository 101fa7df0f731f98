#include "course/compare.h"

#include "base/random.h"

#include <math.h>

/* The notes of the finding, one to a line, or NULL if the two agree. */
static char *differences(char type, const void *expected, const void *actual, size_t bytes, Comparison how) {
    g_autoptr(GBytes) want = g_bytes_new(expected, bytes), got = g_bytes_new(actual, bytes);
    HarnessBuffer buffer = {"out", ROLE_OUTPUT, 'd', type, 4, bytes, want};
    Finding *finding = compare_buffer(&buffer, got, how);
    if (!finding) return NULL;
    g_ptr_array_add(finding->notes, NULL);
    char *notes = g_strjoinv("\n", (char **)finding->notes->pdata);
    finding_free(finding);
    return notes;
}

static void test_exact(void) {
    const int expected[] = {1, -2, 3}, actual[] = {1, 5, (int)0xcdcdcdcd};
    g_assert_null(differences('i', expected, expected, sizeof expected, (Comparison){0}));
    g_autofree char *notes = differences('i', expected, actual, sizeof expected, (Comparison){0});
    g_assert_cmpstr(notes, ==, "out[1]: expected -2, got 5\nout[2]: expected 3, got nothing (never written)");
}

static void test_made_from_unwritten(void) {
    const int expected[] = {1, 2}, actual[] = {(int)0xcdcdcdcd + 12, -800000000};
    g_autofree char *notes = differences('i', expected, actual, sizeof expected, (Comparison){0});
    g_assert_cmpstr(notes, ==,
                    "out[0]: expected 1, got -842150439, which looks made from an element not yet written\n"
                    "out[1]: expected 2, got -800000000");
}

static void test_tolerance(void) {
    Comparison how = {.kind = COMPARE_TOLERANCE, .tolerance = 1e-3};
    const float expected[] = {1000, 0, NAN, INFINITY}, near[] = {1000.5F, 5e-4F, -NAN, INFINITY};
    const float far[] = {1002, NAN, 0, 3};
    g_assert_null(differences('f', expected, near, sizeof expected, how));
    g_autofree char *notes = differences('f', expected, far, sizeof expected, how);
    g_assert_cmpstr(
        notes, ==,
        "out[0]: expected 1000, got 1002\nout[1]: expected 0, got nan\nout[2]: expected nan, got 0\n"
        "out[3]: expected inf, got 3");
}

static void test_any_order(void) {
    Comparison singly = {.kind = COMPARE_ANY_ORDER, .record = 1},
               in_pairs = {.kind = COMPARE_ANY_ORDER, .record = 2};
    const int expected[] = {1, 2, 3, 4}, moved[] = {3, 4, 1, 2}, torn[] = {1, 4, 3, 2},
              doubled[] = {1, 1, 3, 4};
    g_assert_null(differences('i', expected, torn, sizeof expected, singly));
    g_assert_null(differences('i', expected, moved, sizeof expected, in_pairs));
    g_autofree char *pairs = differences('i', expected, torn, sizeof expected, in_pairs);
    g_assert_true(
        g_str_has_prefix(pairs, "expected {1, 2}, which is missing\ngot {1, 4}, which is not expected"));
    g_autofree char *twice = differences('i', expected, doubled, sizeof expected, singly);
    g_assert_true(g_str_has_suffix(twice, "1 of its 4 entries differ"));
}

static const char STREAM[] =
    "size 2\nbuffer in input d i 4 8\nbuffer out output d u 1 2\ndata out\n\n\nend\n";

static void test_stream(void) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(STREAM, strlen(STREAM));
    g_autoptr(Outputs) whole = outputs_parse(bytes);
    const HarnessCall *call = outputs_call(whole, 0);
    g_assert_null(call_buffer(call, 0)->data);
    g_assert_cmpmem(g_bytes_get_data(call_buffer(call, 1)->data, NULL), 2, "\n\n", 2);
    for (size_t length = 0; length < strlen(STREAM); length++) {
        g_autoptr(GBytes) start = g_bytes_new(STREAM, length);
        g_autoptr(Outputs) cut = outputs_parse(start);
        g_assert_null(outputs_call(cut, 0));
    }
}

static void test_damaged_streams(void) {
    Random random = {7};
    for (int round = 0; round < 20000; round++) {
        char *text = g_strdup(STREAM);
        text[random_below(&random, sizeof STREAM - 1)] = "019 \n-x"[random_below(&random, 8)];
        g_autoptr(GBytes) bytes = g_bytes_new_take(text, sizeof STREAM - 1);
        g_autoptr(Outputs) outputs = outputs_parse(bytes);
        const HarnessCall *call = outputs_call(outputs, 0);
        for (uint32_t i = 0; call && call_buffer(call, i); i++)
            if (call_buffer(call, i)->data)
                g_assert_cmpuint(g_bytes_get_size(call_buffer(call, i)->data), ==,
                                 call_buffer(call, i)->bytes);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/exact", test_exact);
    g_test_add_func("/compare/made-from-unwritten", test_made_from_unwritten);
    g_test_add_func("/compare/tolerance", test_tolerance);
    g_test_add_func("/compare/any-order", test_any_order);
    g_test_add_func("/compare/stream", test_stream);
    g_test_add_func("/compare/damaged-streams", test_damaged_streams);
    return g_test_run();
}
