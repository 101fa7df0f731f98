/* Points from an error to the wait that a thread had left too soon. */
#include "analysis/causes.h"
#include "analysis/explain.h"

/* Most who lose a swap and leave have found the work done. Then the word stays as they saw it. */
static void note_lost_swap(const Device *device, Finding *finding) {
    const LostSwap *lost = &device->lost_swap;
    const Allocation *allocation = memory_holding(&device->memory, lost->address, lost->size);
    if (!lost->by.thread || !allocation || allocation->view.mapped ||
        bytes_load(allocation->region.bytes + (lost->address - allocation->view.base), lost->size) ==
            lost->found)
        return;
    g_autofree char *who = thread_describe(device, lost->by.thread),
                    *name = device_describe_address(device, lost->address);
    finding_locate(finding, device_site_line(device, lost->by.site),
                   "%s lost its swap on %s, and finished without winning it", who, name);
    finding->gave_up = true;
}

void note_gave_up(const Device *device, Finding *finding) {
    if (device->gave_up.thread) {
        finding_locate(finding, device_site_line(device, device->gave_up.site),
                       "on this schedule the wait ran into its limit, and the thread went on without what it "
                       "waited for");
        if (!finding->gave_up)
            finding_note(
                finding,
                "the simulator skipped ahead to that limit; on a GPU, one slow thread gets it there, "
                "or a larger input with enough rivals");
        finding->gave_up = true;
    } else if (device->timed_wait && (finding->kind == KIND_WRONG_RESULT ||
                                      (finding->kind == KIND_DATA_RACE && !finding->lacks_fence))) {
        finding_locate(finding, device_site_line(device, device->timed_wait),
                       "on this schedule the clock leapt while a thread waited here, as it does when the GPU "
                       "is busy with other work");
        finding->gave_up = true;
    } else if (finding->kind == KIND_WRONG_RESULT) {
        note_lost_swap(device, finding);
    }
}

void explain_gave_up(const Device *device, GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR) note_gave_up(device, finding);
    }
}
