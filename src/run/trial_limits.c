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
        if (finding->severity == SEVERITY_ERROR && finding->kind != KIND_CRASH) return false;
        stopped |= finding->kind == KIND_CRASH;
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

/* A trap, or a count towards one that outlasts the budget, does not say who waits for whom. */
static SimRun *without_limits(const SimRun *run, Simulation *variant) {
    variant->module = variant->module->unlimited;
    if (!variant->module || (run->end != RUN_EXHAUSTED && !device_trapped(run->device))) return NULL;
    SimRun *other = simulate(variant, &run->schedule, NULL);
    Finding *hang = sim_run_hang(other);
    if (hang && explain_lifted_limit(other->device, hang)) return other;
    sim_run_free(other);
    return NULL;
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
    if (trapped && run && run->end == RUN_EXHAUSTED) note_unreached_limit(run);
    for (size_t i = 0; run && !simulation_is_watched(simulation) && i < G_N_ELEMENTS(SECOND_LOOKS); i++) {
        Simulation variant = *simulation;
        variant.impatient = false;
        SimRun *other = SECOND_LOOKS[i](run, &variant);
        if (!other) continue;
        sim_run_free(run);
        *simulation = variant;
        return other;
    }
    return run;
}
