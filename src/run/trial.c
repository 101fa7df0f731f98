#include "run/trial.h"

#include "analysis/explain.h"
#include "host/host.h"

/* About 50,000 warps, which is as many as can be simulated quickly. */
enum { ROOMY_THREADS = 3 << 19 };
/* Whether a value can be stale depends little on the schedule, so only the first few are run again for it,
 * and of long runs only one. */
enum { STALE_SCHEDULES = 12, LONG_RUN = 2000000, SCHEDULE_OF_LONG_RUN = 2, SUSPECTS_TRIED = 6 };

static const Finding *hang_of(const SimRun *run) {
    for (guint i = 0; run && i < run->findings->len; i++)
        if (((const Finding *)run->findings->pdata[i])->hangs) return run->findings->pdata[i];
    return NULL;
}

static bool hangs_as(const SimRun *run, FindingKind kind) {
    return hang_of(run) && hang_of(run)->kind == kind;
}

/* Runs again, and keeps the new run if it hangs for another reason than `kind`, which is then the real one.
 */
static SimRun *look_deeper(SimRun *run, const Simulation *variant, const Schedule *schedule,
                           FindingKind kind) {
    SimRun *other = simulate(variant, schedule, NULL);
    bool deeper = hang_of(other) && !hangs_as(other, kind);
    if (other) sim_run_free(deeper ? run : other);
    return deeper ? other : run;
}

static bool fits_roomy_device(const SimRun *run) {
    const LaunchView *launch;
    for (uint32_t i = 0; (launch = device_launch_view(run->device, i)); i++) {
        double threads = (double)launch->grid[0] * launch->grid[1] * launch->grid[2] *
                         MAX(launch->block[0] * launch->block[1] * launch->block[2], 2 * WARP_SIZE);
        if (!launch->finished && threads > ROOMY_THREADS) return false;
    }
    return true;
}

static SimRun *check_residency(SimRun *run, Simulation variant, const Schedule *schedule) {
    if (!fits_roomy_device(run)) return run;
    variant.hidden_sms = ROOMY_THREADS / 256;
    return look_deeper(run, &variant, schedule, KIND_NOT_RESIDENT);
}

static SimRun *move_to_largest(SimRun *run, Simulation *simulation, const Schedule *schedule,
                               GError **error) {
    Finding *warning = finding_copy(hang_of(run));
    warning->severity = SEVERITY_WARNING;
    warning->hangs = false;
    sim_run_free(run);
    simulation->profile = profile_largest();
    run = simulate(simulation, schedule, error);
    if (run && !hangs_as(run, KIND_NOT_RESIDENT))
        findings_add(run->findings, warning);
    else
        finding_free(warning);
    return run;
}

/* Did the host only abort, exit or outlast its budget, in a run that hurried it or held the others back? */
static bool host_stopped_at_limit(const SimRun *run) {
    bool stopped = run->exit_status != 0 || run->end == RUN_EXHAUSTED;
    for (guint i = 0; i < run->findings->len; i++) {
        const Finding *finding = run->findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR && finding->kind != KIND_CRASH) return false;
        stopped |= finding->kind == KIND_CRASH;
    }
    return stopped && host_was_hurried(run->host);
}

static SimRun *run_fairly(const Search *search, Simulation *simulation, const Schedule *schedule,
                          GError **error) {
    SimRun *run = simulate(simulation, schedule, error);
    Simulation variant = *simulation;
    /* A wait that reports its own timeout has not gone on without what it waited for. */
    if (run && (device_stopped_at_limit(run->device) || host_stopped_at_limit(run))) {
        sim_run_free(run);
        variant.impatient = false;
        run = simulate(&variant, schedule, error);
    }
    /* Whoever watches or records a run must see exactly one. */
    if (!run || variant.record || variant.observer.event) return run;
    if (hangs_as(run, KIND_NOT_RESIDENT) && search->try_largest && simulation->profile != profile_largest())
        run = move_to_largest(run, simulation, schedule, error);
    if (!run) return NULL;
    variant.profile = simulation->profile;
    if (hangs_as(run, KIND_NOT_RESIDENT)) return check_residency(run, variant, schedule);
    variant.model = MODEL_MODERN;
    return hangs_as(run, KIND_WARP_SPIN) ? look_deeper(run, &variant, schedule, KIND_WARP_SPIN) : run;
}

static SimRun *run_and_inspect(const Search *search, Simulation *simulation, uint32_t index,
                               const Schedule *schedule, GError **error) {
    g_auto(GStrv) arguments = search->arguments ? search->arguments(search->data, index) : NULL;
    if (arguments) simulation->arguments = (const char *const *)arguments;
    SimRun *run = run_fairly(search, simulation, schedule, error);
    simulation->arguments = search->simulation.arguments;
    if (!run) return NULL;
    if (search->inspect)
        search->inspect(search->data, index, run);
    else if (run->end == RUN_FINISHED && run->exit_status != 0 && !findings_have_error(run->findings))
        findings_add(run->findings, sim_run_exit_finding(run));
    explain_gave_up(run->device, run->findings);
    return run;
}

/* A spent budget proves nothing about a stale value. */
static const Finding *harm_done(const SimRun *run) {
    for (guint i = 0; run && run->end != RUN_EXHAUSTED && i < run->findings->len; i++)
        if (((const Finding *)run->findings->pdata[i])->severity == SEVERITY_ERROR)
            return run->findings->pdata[i];
    return NULL;
}

/* A stale schedule also switches at fences, so it may have met a bug that needs no stale value. */
static bool needs_stale_value(const Search *search, Simulation quiet, uint32_t index, const SimRun *run) {
    quiet.only_stale = NO_SITE_IDENTITY;
    SimRun *fresh = run_and_inspect(search, &quiet, index, &run->schedule, NULL);
    bool needs = !harm_done(fresh);
    sim_run_free(fresh);
    return needs;
}

/* Tries each read that got a stale value by itself, to find the one that does the harm. */
static Finding *blame_stale_read(const Search *search, Simulation quiet, uint32_t index, const SimRun *run) {
    Severity severity = search->stale_is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
    g_autoptr(GArray) suspects = stale_suspects(run->device);
    if (!suspects->len || !needs_stale_value(search, quiet, index, run)) return NULL;
    Finding *finding = NULL;
    for (guint i = 0; !finding && i < MIN(suspects->len, SUSPECTS_TRIED); i++) {
        quiet.only_stale = g_array_index(suspects, uint64_t, i);
        SimRun *alone = run_and_inspect(search, &quiet, index, &run->schedule, NULL);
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
    bool chosen =
        device_instructions(run->device) < LONG_RUN ? index < STALE_SCHEDULES : index == SCHEDULE_OF_LONG_RUN;
    return chosen && !search->only && !simulation->record && !simulation->observer.event &&
           run->end == RUN_FINISHED && !findings_have_error(run->findings) &&
           device_could_be_stale(run->device);
}

/* Its other warnings are those of the run before it. */
static void try_stale(const Search *search, Simulation simulation, uint32_t index, SimRun *run) {
    Schedule schedule = run->schedule;
    schedule.stale = true;
    SimRun *stale = run_and_inspect(search, &simulation, index, &schedule, NULL);
    bool harmed = harm_done(stale);
    if (harmed) explain_stale_run(search, &simulation, index, stale);
    while (harmed && stale->findings->len) {
        Finding *finding = g_ptr_array_steal_index(stale->findings, 0);
        finding->schedule = schedule_format(&schedule);
        findings_add(run->findings, finding);
    }
    sim_run_free(stale);
}

SimRun *trial_run(const Search *search, Simulation *simulation, uint32_t index, const Schedule *schedule,
                  GError **error) {
    SimRun *run = run_and_inspect(search, simulation, index, schedule, error);
    if (run && schedule->stale)
        explain_stale_run(search, simulation, index, run);
    else if (run && is_worth_trying_stale(search, simulation, index, run))
        try_stale(search, *simulation, index, run);
    return run;
}
