/* Runs a built program once, under one schedule: its host code in a child process against the stand-in
 * runtime, and its kernels on a simulated device in this one. Safe to call from several threads at once. */
#pragma once

#include "analysis/finding.h"
#include "host/input.h"
#include "host/lines.h"
#include "host/view.h"
#include "sim/device.h"

#include <gio/gio.h>

typedef struct {
    const char *executable; /* linked against the stand-in runtime */
    const PtxModule *module;
    HostLines *lines;                      /* of the executable; without it, findings have no host lines */
    HostInput *input;                      /* or NULL for none */
    const char *const *arguments;          /* after the program's name; ends with NULL, or is NULL */
    const struct Confinement *confinement; /* or NULL */
    const DeviceProfile *profile;
    uint32_t hidden_sms, sure_blocks; /* see DeviceConfig */
    DeviceModel model;
    uint64_t budget; /* warp instructions */
    bool impatient;  /* see DeviceConfig, as for the next eight */
    bool skips_no_time;
    bool tallies_solos, watches_stalls;
    bool pause_after_script;
    GArray *record;
    uint64_t only_stale;
    GByteArray *handed;
    const char *const *hidden;
    DeviceObserver observer;
    HostObserver host_observer;
    GCancellable *cancellable; /* or NULL */
} Simulation;

/* The same, with nothing that records or observes it. */
Simulation simulation_unwatched(Simulation simulation);

/* Whoever watches or records a run must see exactly one. */
static inline bool simulation_is_watched(const Simulation *simulation) {
    return simulation->record || simulation->observer.event;
}

/* For Simulation.lines. Borrows the confinement, which may be NULL. */
HostLines *simulation_lines_new(const char *executable, const char *const *library_folders,
                                const struct Confinement *confinement);

typedef enum {
    RUN_FINISHED,    /* the program exited by itself, with any status */
    RUN_HUNG,        /* proved */
    RUN_FAULTED,     /* it crashed, or the device faulted */
    RUN_EXHAUSTED,   /* a budget ran out with no proof */
    RUN_UNSUPPORTED, /* it needs something that is not simulated */
    RUN_PAUSED,
} RunEnd;

/* Owns all its parts, and borrows the module and the lines. */
typedef struct {
    RunEnd end;
    int exit_status;
    GPtrArray *findings; /* say why for every end but finished and paused; a non-zero status adds none */
    GBytes *output;      /* stdout, stderr and device printf, capped */
    GBytes *results;     /* what the program wrote to descriptor SIMULATION_RESULTS_FD, capped */
    Device *device;    /* as the run left it, with its allocations named if it has findings or an observer */
    Host *host;        /* as the run left it */
    Schedule schedule; /* a copy, for those two to borrow */
} SimRun;

/* A harness finds this number in $TUTOR_RESULTS_FD, in the simulator and on the GPU alike. */
enum { SIMULATION_RESULTS_FD = 3 };

/* NULL, with `error` set, only if the machine failed or the run was cancelled. */
SimRun *simulate(const Simulation *simulation, const Schedule *schedule, GError **error);
void sim_run_free(SimRun *run);

/* The finding that explains a hang, or NULL. `run` may be NULL. */
Finding *sim_run_hang(const SimRun *run);

/* The finding for a run that finished with a status other than 0. The caller owns it. */
Finding *sim_run_exit_finding(const SimRun *run);
