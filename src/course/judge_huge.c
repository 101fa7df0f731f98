/* A fix whose blocks grow with the input, as with `<<<1, blocks>>>`, works on every size that can be
 * simulated, and is refused on some larger one. To find that out, only its host code need run. */
#include "course/prepared.h"

/* In warp instructions, of which a kernel that does nothing takes one a warp. The host runs ahead, so it has
 * made most of its launches before any is spent. */
enum { IDLE_BUDGET = 300000 };

/* Sets `refusal` to a new finding, or NULL. */
static bool find_refusal(const Prepared *prepared, uint32_t size, Finding **refusal, GError **error) {
    g_auto(GStrv) arguments = input_arguments((Input){.seed = 1, .sizes = &size, .count = 1});
    g_autoptr(GByteArray) handed = g_byte_array_new();
    Simulation idle = prepared->search.simulation;
    idle.arguments = (const char *const *)arguments;
    idle.handed = handed;
    idle.budget = IDLE_BUDGET;
    SimRun *run = simulate(&idle, &(Schedule){.strategy = STRATEGY_IN_ORDER}, error);
    if (!run) return false;
    *refusal = NULL;
    for (guint i = 0; i < run->findings->len && !*refusal; i++)
        if (((Finding *)run->findings->pdata[i])->is_too_wide)
            *refusal = finding_copy(run->findings->pdata[i]);
    sim_run_free(run);
    return true;
}

/* One that is refused on a size that it has passed must take its blocks' size from a kernel's result. */
bool judge_huge_size(Prepared *prepared, GError **error) {
    const Lesson *lesson = prepared->lesson;
    GPtrArray *findings = prepared->result->findings;
    if (!lesson->huge_size || findings_have_error(findings) ||
        !inspector_saw_blocks_vary(prepared->inspector))
        return true;
    Finding *refusal = NULL, *by_idleness = NULL;
    bool sound = find_refusal(prepared, lesson->huge_size, &refusal, error) &&
                 (!refusal || find_refusal(prepared, lesson_largest_size(lesson), &by_idleness, error));
    if (sound && refusal && !by_idleness) {
        g_clear_pointer(&refusal->schedule, g_free);
        finding_note(refusal,
                     "on an input of size %u, and the goal is for any size. Only a grid's x may grow so far: "
                     "fix the rest, and let each thread take several elements",
                     lesson->huge_size);
        findings_add(findings, g_steal_pointer(&refusal));
    }
    finding_free(refusal);
    finding_free(by_idleness);
    return sound;
}
