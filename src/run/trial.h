/* One schedule of a search, judged. Where a hang may be the simulated device's doing and not the program's,
 * the schedule is run again on a device that differs in just that. */
#pragma once

#include "run/search.h"

/* The run to believe, with its findings complete. `simulation` is changed if its blocks turn out to need the
 * largest GPU. NULL, with `error` set, as for simulate. */
SimRun *trial_run(const Search *search, Simulation *simulation, uint32_t index, const Schedule *schedule,
                  GError **error);
/* The same, with no second run for stale values. */
SimRun *trial_run_once(const Search *search, Simulation *simulation, uint32_t index, const Schedule *schedule,
                       GError **error);
/* The run to believe, where a wait traps at a limit. `simulation` becomes the one that gave it. */
SimRun *trial_past_limits(Simulation *simulation, const Schedule *schedule, GError **error);
