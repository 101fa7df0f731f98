/* Runs a schedule again with stale values, and finds the read that does the harm. */
#include "analysis/explain.h"
#include "run/trial.h"

/* Whether a value can be stale depends little on the schedule, so only the first few are run again for it,
 * with those that act on each signal at once, and of long runs only one. */
enum {
    STALE_SCHEDULES = PLAIN_SCHEDULES + SCHEDULE_CYCLE,
    LONG_RUN = 2000000,
    SCHEDULE_OF_LONG_RUN = 2,
    SUSPECTS_TRIED = 6
};

/* A spent budget proves nothing about a stale value. */
static const Finding *harm_done(const SimRun *run) {
    for (guint i = 0; run && run->end != RUN_EXHAUSTED && i < run->findings->len; i++)
        if (((const Finding *)run->findings->pdata[i])->severity == SEVERITY_ERROR)
            return run->findings->pdata[i];
    return NULL;
}

static bool does_harm(const Search *search, Simulation variant, uint32_t index, const SimRun *run) {
    SimRun *other = trial_run_once(search, &variant, index, &run->schedule, NULL);
    bool harmed = harm_done(other);
    sim_run_free(other);
    return harmed;
}

/* A stale schedule also switches at fences, so it may have met a bug that needs no stale value. */
static bool needs_stale_value(const Search *search, Simulation quiet, uint32_t index, const SimRun *run) {
    quiet.only_stale = NO_SITE_IDENTITY;
    return !does_harm(search, quiet, index, run);
}

/* An old value may only have kept a thread in a wait until it was hurried to its limit. */
static bool needs_hurry(const Search *search, Simulation quiet, uint32_t index, const SimRun *run) {
    if (!device_hurried_a_wait(run->device)) return false;
    quiet.impatient = false;
    return !does_harm(search, quiet, index, run);
}

/* Tries each read that got a stale value by itself, to find the one that does the harm. */
static Finding *blame_stale_read(const Search *search, Simulation quiet, uint32_t index, const SimRun *run) {
    Severity severity = search->stale_is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
    g_autoptr(GArray) suspects = stale_suspects(run->device);
    if (!suspects->len || !needs_stale_value(search, quiet, index, run) ||
        needs_hurry(search, quiet, index, run))
        return NULL;
    Finding *finding = NULL;
    for (guint i = 0; !finding && i < MIN(suspects->len, SUSPECTS_TRIED); i++) {
        quiet.only_stale = g_array_index(suspects, uint64_t, i);
        SimRun *alone = trial_run_once(search, &quiet, index, &run->schedule, NULL);
        if (harm_done(alone))
            finding = explain_stale(alone->device, quiet.only_stale, harm_done(alone), severity);
        sim_run_free(alone);
    }
    return finding ? finding : explain_stale(run->device, 0, harm_done(run), severity);
}

/* What went wrong after a stale read is only its effect. */
static void explain_stale_run(const Search *search, const Simulation *simulation, uint32_t index,
                              SimRun *run) {
    Finding *finding =
        harm_done(run) ? blame_stale_read(search, simulation_unwatched(*simulation), index, run) : NULL;
    if (!finding) return;
    g_ptr_array_set_size(run->findings, 0);
    findings_add(run->findings, finding);
    if (search->weigh) search->weigh(search->data, run);
}

static bool is_worth_trying_stale(const Search *search, const Simulation *simulation, uint32_t index,
                                  const SimRun *run) {
    uint32_t rank = search_rank(search, index);
    bool chosen = device_instructions(run->device) < LONG_RUN
                      ? rank < STALE_SCHEDULES || run->schedule.strategy == STRATEGY_PROMPT
                      : rank == SCHEDULE_OF_LONG_RUN;
    return chosen && !search->only && !simulation_is_watched(simulation) && run->end == RUN_FINISHED &&
           !findings_have_error(run->findings) && device_could_be_stale(run->device);
}

/* Its other warnings are those of the run before it. */
static bool try_stale(const Search *search, Simulation simulation, uint32_t index, Schedule schedule,
                      SimRun *run) {
    schedule.stale = true;
    SimRun *stale = trial_run_once(search, &simulation, index, &schedule, NULL);
    bool harmed = harm_done(stale);
    if (harmed) explain_stale_run(search, &simulation, index, stale);
    while (harmed && stale->findings->len) {
        Finding *finding = g_ptr_array_steal_index(stale->findings, 0);
        finding->schedule = schedule_format(&schedule);
        findings_add(run->findings, finding);
    }
    sim_run_free(stale);
    return harmed;
}

SimRun *trial_run(const Search *search, Simulation *simulation, uint32_t index, const Schedule *schedule,
                  GError **error) {
    SimRun *run = trial_run_once(search, simulation, index, schedule, error);
    if (run && schedule->stale)
        explain_stale_run(search, simulation, index, run);
    else if (run && is_worth_trying_stale(search, simulation, index, run) &&
             !try_stale(search, *simulation, index, run->schedule, run) &&
             schedule->strategy == STRATEGY_PROMPT)
        try_stale(search, *simulation, index, schedule_other_delays(schedule), run);
    return run;
}
