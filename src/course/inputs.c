#include "course/inputs.h"

#include "sim/schedule.h"

#include <inttypes.h>

/* Seeds 1 to 3. The reference is simulated once for each seed and size, so more would slow the first check.
 */
enum { FIXED_SEEDS = 3 };

/* Each size twice: rules are judged over several runs of a size. */
static uint32_t per_extra_seed(const Lesson *lesson) {
    return 2 * lesson->sizes->len;
}

InputPlan input_plan(const Lesson *lesson, bool small, const JudgeOptions *options) {
    uint32_t fixed = options->schedules ? options->schedules : lesson->schedules;
    uint32_t extra_seeds = options->seed && !small ? 1 + options->more_seeds : 0;
    bool ends_long = lesson->long_size && !small;
    bool is_whole = !small && fixed >= lesson->schedules && lesson->more_sizes;
    uint32_t more = is_whole ? lesson->more_sizes->len : 0;
    return (InputPlan){
        lesson,        small,
        fixed,         fixed + more + extra_seeds * per_extra_seed(lesson) + is_whole + ends_long,
        options->seed, more,
        is_whole,      ends_long};
}

uint32_t input_last_in_order(const InputPlan *plan) {
    return plan->repeats + plan->ends_long;
}

/* Each plain schedule takes every size, and each other strategy takes the next size when it comes round. The
 * last fixed schedule takes them all in one process, as the GPU does, which shows state left behind. */
Input input_at(const InputPlan *plan, uint32_t index) {
    const Lesson *lesson = plan->lesson;
    if (plan->small) return (Input){1, &lesson->small, 1, .small = true};
    if (plan->ends_long && index + 1 == plan->schedules)
        return (Input){1, &lesson->long_size, 1, .is_long = true};
    const uint32_t *sizes = &g_array_index(lesson->sizes, uint32_t, 0);
    uint32_t count = lesson->sizes->len;
    if (index + 1 == plan->fixed || index + input_last_in_order(plan) >= plan->schedules)
        return (Input){1, sizes, count, .small = false};
    if (index - plan->fixed < plan->more)
        return (Input){1 + index % FIXED_SEEDS,
                       &g_array_index(lesson->more_sizes, uint32_t, index - plan->fixed), 1, .is_more = true};
    if (index >= plan->fixed) {
        index -= plan->fixed + plan->more;
        return (Input){plan->extra + index / per_extra_seed(lesson), sizes + index % count, 1,
                       .small = false};
    }
    uint32_t plain = PLAIN_SCHEDULES * input_plain_rounds(plan);
    uint32_t place = index < plain ? index : index - plain,
             period = index < plain ? PLAIN_SCHEDULES : SCHEDULE_CYCLE;
    uint32_t size = place % period + place / period;
    return (Input){1 + index / count % FIXED_SEEDS, sizes + size % count, 1, .small = false};
}

uint32_t input_plain_rounds(const InputPlan *plan) {
    return plan->small ? 1 : CLAMP(plan->fixed / 2 / PLAIN_SCHEDULES, 1, plan->lesson->sizes->len);
}

Input input_part(Input input, uint32_t index) {
    return (Input){input.seed, input.sizes + index, 1, input.small, input.is_long, input.is_more};
}

char *input_name(Input input) {
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%" PRIu64 "%s", input.seed, input.small ? " --small" : "");
    for (uint32_t i = 0; i < input.count; i++) g_string_append_printf(name, " %u", input.sizes[i]);
    return g_string_free(name, false);
}

char **input_arguments(Input input) {
    g_autofree char *name = input_name(input);
    return g_strsplit(name, " ", -1);
}
