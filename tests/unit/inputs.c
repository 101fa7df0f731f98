/* However many sizes a lesson has, its schedules reach every size and every strategy. */
#include "course/inputs.h"
#include "run/search.h"

static void check_coverage(uint32_t count, uint32_t schedules) {
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t size = 0; size < count; size++) g_array_append_val(sizes, size);
    Lesson lesson = {.sizes = sizes, .schedules = schedules};
    InputPlan plan = input_plan(&lesson, false, &(JudgeOptions){0});
    Search search = {.inputs = input_plain_rounds(&plan)};
    uint32_t strategies = 0, reached = 0;
    for (uint32_t index = 0; index < schedules; index++) {
        strategies |= 1U << schedule_nth(0, search_rank(&search, index)).strategy;
        Input input = input_at(&plan, index);
        for (uint32_t i = 0; i < input.count; i++) reached |= 1U << input.sizes[i];
    }
    g_assert_cmphex(strategies, ==, (2U << STRATEGY_HESITATE) - 1);
    g_assert_cmphex(reached, ==, (1U << count) - 1);
}

static void test_coverage(void) {
    for (uint32_t count = 1; count <= 16; count++) {
        check_coverage(count, 16);
        check_coverage(count, 56);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/inputs/coverage", test_coverage);
    return g_test_run();
}
