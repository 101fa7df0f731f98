/* Runs a schedule again where a wait's own limit, and the simulator's way with it, may hide what the program
 * does. */
#include "analysis/explain.h"
#include "host/host.h"
#include "run/trial.h"

/* Did the host only abort, exit or outlast its budget, in a run that hurried it or held the others back? */
static bool host_stopped_at_limit(const SimRun *run) {
    /* Where one of a kernel's threads has left its wait, it is the others that cannot finish. */
    bool stopped = run->exit_status != 0 ||
                   (run->end == RUN_EXHAUSTED && !device_exhausted_after_giving_up(run->device));
    for (guint i = 0; i < run->findings->len; i++) {
        const Finding *finding = run->findings->pdata[i];
        /* A host that exits leaves the kernels that were waiting for it. */
        bool is_its_end = finding->kind == KIND_CRASH || (finding->hangs && host_has_left_early(run->host));
        if (finding->severity == SEVERITY_ERROR && !is_its_end) return false;
        stopped |= is_its_end;
    }
    return stopped && host_may_have_stopped_at_limit(run->host);
}

/* The device skips time whenever its threads all wait, though the host may be about to release them. A
 * watchdog that this sets off has not fired, if without it the whole program ends sooner. */
static SimRun *without_skips(const SimRun *run, Simulation *variant) {
    uint64_t skipped = device_skipped_to_trap(run->device);
    if (!skipped) return NULL;
    variant->skips_no_time = true;
    SimRun *other = simulate(variant, &run->schedule, NULL);
    if (other && other->end == RUN_FINISHED && host_counts(other->host).time < skipped) return other;
    sim_run_free(other);
    return NULL;
}

/* Warps take turns in ways that no GPU would keep up for so long. */
static bool is_a_watchdog(const SimRun *run) {
    enum { SECOND = 1000000000 };
    return run->end == RUN_EXHAUSTED || device_longest_slept(run->device) >= SECOND;
}

/* A trap, or a count towards one that outlasts the budget, does not say who waits for whom. And a wait that
 * counts cannot be parked, so it may spend the budget though it would end. */
static SimRun *without_limits(const SimRun *run, Simulation *variant) {
    variant->module = variant->module->unlimited;
    if (!variant->module || (run->end != RUN_EXHAUSTED && !device_trapped(run->device))) return NULL;
    SimRun *other = simulate(variant, &run->schedule, NULL);
    Finding *hang = sim_run_hang(other);
    if (hang && explain_lifted_limit(other->device, hang)) return other;
    if (other && other->end == RUN_FINISHED && is_a_watchdog(run)) return other;
    sim_run_free(other);
    return NULL;
}

/* A kernel's turns grow long while the host is held back, and such a wait spends them all. Takes `run`. */
static SimRun *with_more_budget(SimRun *run, const Simulation *simulation) {
    enum { TIMES = 8 };
    Simulation variant = *simulation;
    if (variant.budget > UINT64_MAX / TIMES || !host_has_more_than_a_kernel(run->host)) return run;
    variant.budget *= TIMES;
    SimRun *other = simulate(&variant, &run->schedule, NULL);
    bool ends = other && other->end == RUN_FINISHED;
    sim_run_free(ends ? run : other);
    return ends ? other : run;
}

/* For a limit that cannot be lifted, such as one that is tested after its loop. */
static void note_unreached_limit(SimRun *run) {
    for (guint i = 0; i < run->findings->len; i++) {
        Finding *finding = run->findings->pdata[i];
        if (finding->kind == KIND_UNSUPPORTED)
            finding_note(finding,
                         "a wait here counts towards a limit, at which it traps. What it waits for may "
                         "never come: take the limit out, and a check tells who waits for whom");
    }
}

SimRun *trial_past_limits(Simulation *simulation, const Schedule *schedule, GError **error) {
    static SimRun *(*const SECOND_LOOKS[])(const SimRun *, Simulation *) = {without_skips, without_limits};
    SimRun *run = simulate(simulation, schedule, error);
    /* A wait that reports its own timeout has not gone on without what it waited for. */
    bool trapped = run && device_stopped_at_limit(run->device);
    if (trapped || (run && host_stopped_at_limit(run))) {
        sim_run_free(run);
        simulation->impatient = false;
        run = simulate(simulation, schedule, error);
    }
    for (size_t i = 0; run && !simulation_is_watched(simulation) && i < G_N_ELEMENTS(SECOND_LOOKS); i++) {
        Simulation variant = *simulation;
        variant.impatient = false;
        SimRun *other = SECOND_LOOKS[i](run, &variant);
        if (!other) continue;
        sim_run_free(run);
        *simulation = variant;
        return other;
    }
    if (trapped && run && run->end == RUN_EXHAUSTED && !simulation_is_watched(simulation))
        run = with_more_budget(run, simulation);
    if (trapped && run && run->end == RUN_EXHAUSTED) note_unreached_limit(run);
    return run;
}
