/* Turns what a host recorded, and how its run ended, into findings. Each function that takes `findings` adds
 * to a list from findings_new. */
#pragma once

#include "analysis/finding.h"
#include "host/host.h"

/* Names each allocation that a harness has not: after the variable on the line that made it, or else after
 * that line. This runs binutils, so the functions below call it only when they have something to say. */
void name_allocations(const Host *host);

/* Whether the run ended stuck, or seemingly so, with a wait that only host_find_rescues, on a second run, can
 * trace. */
bool hang_needs_rescues(const Host *host);

/* Everything that there is to say of a run that has ended; `rescues` may be NULL. Returns false if the device
 * met something that it does not support. */
bool explain_run(const Host *host, const GArray *rescues, GPtrArray *findings);

/* For a program that ended without telling its host: killed by `signal`, or else with `status`. */
Finding *explain_death(const Host *host, int signal);
Finding *explain_exit(const Host *host, int status);
/* For one that was given up on, having made no call for too long. */
Finding *explain_silence(const Host *host);
/* If the program gave up or was stopped while some of it was in a deadlock, adds that. */
void explain_leftovers(const Host *host, GPtrArray *findings);
/* Says in each error that a wait was woken with no signal or run to its limit, if one was. */
void explain_host_gave_up(const Host *host, GPtrArray *findings);
/* For a run in which host_was_forced, and `effect` followed. */
Finding *explain_forced(const Host *host, const Finding *effect);
