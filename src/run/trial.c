#include "run/trial.h"

#include "analysis/explain.h"
#include "analysis/host.h"

/* About 50,000 warps, which is as many as can be simulated quickly. */
enum { ROOMY_THREADS = 3 << 19 };

static bool hangs_as(const SimRun *run, FindingKind kind) {
    return sim_run_hang(run) && sim_run_hang(run)->kind == kind;
}

/* Runs again, and keeps the new run if it hangs for another reason than `kind`, which is then the real one.
 */
static SimRun *look_deeper(SimRun *run, const Simulation *variant, const Schedule *schedule,
                           FindingKind kind) {
    SimRun *other = simulate(variant, schedule, NULL);
    bool deeper = sim_run_hang(other) && !hangs_as(other, kind);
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
    Finding *warning = finding_copy(sim_run_hang(run));
    warning->severity = SEVERITY_WARNING;
    warning->hangs = false;
    sim_run_free(run);
    simulation->profile = profile_largest();
    Simulation variant = *simulation;
    run = trial_past_limits(&variant, schedule, error);
    if (run && !hangs_as(run, KIND_NOT_RESIDENT))
        findings_add(run->findings, warning);
    else
        finding_free(warning);
    return run;
}

static SimRun *run_fairly(const Search *search, Simulation *simulation, const Schedule *schedule,
                          GError **error) {
    Simulation variant = *simulation;
    SimRun *run = trial_past_limits(&variant, schedule, error);
    if (!run || simulation_is_watched(simulation)) return run;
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
    const DeviceProfile *usual = simulation->profile, *other = search_other_profile(search, index);
    if (other) simulation->profile = other;
    SimRun *run = run_fairly(search, simulation, schedule, error);
    if (other) simulation->profile = usual;
    simulation->arguments = search->simulation.arguments;
    if (!run) return NULL;
    if (search->inspect)
        search->inspect(search->data, index, run);
    else if (run->end == RUN_FINISHED && run->exit_status != 0 && !findings_have_error(run->findings))
        findings_add(run->findings, sim_run_exit_finding(run));
    for (guint i = 0; other && i < run->findings->len; i++)
        finding_note(run->findings->pdata[i], "this run was on %s, with %u SMs", other->title,
                     other->sm_count);
    explain_gave_up(run->device, run->findings);
    explain_host_gave_up(run->host, run->findings);
    return run;
}

/* What follows a forced exit from a wait is only a doubt, which is added to a run without it. */
SimRun *trial_run_once(const Search *search, Simulation *simulation, uint32_t index, const Schedule *schedule,
                       GError **error) {
    SimRun *run = run_and_inspect(search, simulation, index, schedule, error);
    if (!run || !host_was_forced(run->host) || simulation_is_watched(simulation)) return run;
    findings_sort(run->findings);
    Finding *doubt =
        findings_have_error(run->findings) ? explain_forced(run->host, run->findings->pdata[0]) : NULL;
    sim_run_free(run);
    Simulation patient = *simulation;
    patient.impatient = false;
    run = run_and_inspect(search, &patient, index, schedule, error);
    if (run && doubt && !findings_have_error(run->findings))
        findings_add(run->findings, g_steal_pointer(&doubt));
    finding_free(doubt);
    return run;
}
