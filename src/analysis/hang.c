/* Picks the cause of a hang from among its victims. */
#include "analysis/causes.h"
#include "analysis/explain.h"

/* Those that can be told from the waiting threads alone come first. A thread that waits for a signal comes
 * last, because whoever should send it may be stuck for any of the other reasons. */
static Finding *(*const CAUSES[])(const Waits *waits) = {
    cause_livelock,  cause_lock,  cause_loop,         cause_warp_mask, cause_barrier,
    cause_warp_spin, cause_phase, cause_grid_barrier, cause_residency, cause_lock_held_while_waiting,
    cause_signal,
};

void explain_hang(const Device *device, GPtrArray *findings) {
    Waits waits = waits_gather(device);
    Finding *finding = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(CAUSES) && !finding; i++) finding = CAUSES[i](&waits);
    if (!finding)
        finding = finding_new(KIND_MISSED_SIGNAL, SEVERITY_ERROR,
                              "every thread that has not finished is waiting for another");
    finding->hangs = true;
    note_victims(&waits, finding);
    note_gave_up(device, finding);
    findings_add(findings, finding);
    waits_clear(&waits);
}

enum { LINE_LIMIT = 5 };

/* The threads that stand at one line. */
typedef struct {
    const Group *example;
    GArray *threads;
} Crowd;

static void join_crowd(const Device *device, Crowd *crowds, const Warp *warp, const Group *group) {
    uint32_t line = device_site_line(device, group_site(group)).line;
    for (Crowd *crowd = crowds; crowd < crowds + LINE_LIMIT; crowd++) {
        if (!crowd->example) *crowd = (Crowd){group, threads_new()};
        if (device_site_line(device, group_site(crowd->example)).line != line) continue;
        threads_add(crowd->threads, warp, group->lanes);
        return;
    }
}

void explain_whereabouts(const Device *device, Finding *finding) {
    static const char *const states[] = {"running", "waiting at the barrier", "waiting for other lanes",
                                         "waiting for the rest of the warp", "spinning"};
    Crowd crowds[LINE_LIMIT] = {0};
    for (guint i = 0; i < device->blocks->len; i++) {
        const Block *block = device->blocks->pdata[i];
        for (const Warp *warp = block->warps; warp < block->warps + block->launch->warps; warp++)
            for (uint32_t j = 0; j < warp->group_count; j++)
                join_crowd(device, crowds, warp, &warp->groups[j]);
    }
    for (const Crowd *crowd = crowds; crowd < crowds + LINE_LIMIT && crowd->example; crowd++) {
        g_autofree char *who = threads_describe(device, crowd->threads);
        finding_locate(finding, device_site_line(device, group_site(crowd->example)), "%s: %s", who,
                       states[crowd->example->state]);
        g_array_unref(crowd->threads);
    }
}
