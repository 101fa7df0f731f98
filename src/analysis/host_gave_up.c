/* Points from an error to the wait that a host thread had left too soon. */
#include "analysis/host.h"
#include "analysis/host_graph.h"

static void note_wait(const Host *host, Finding *finding) {
    if (host->spurious_site)
        locate_site(finding, host, host->spurious_site, "%s",
                    "on this schedule the wait woke with no signal, as it may: test the condition in a loop");
    if (finding->gave_up || finding->lacks_fence) return;
    if (host->timeout_site)
        locate_site(finding, host, host->timeout_site, "%s",
                    "on this schedule the time limit of this wait ran out, as it does when others are slow");
    else if (host->outwaited_site)
        locate_site(finding, host, host->outwaited_site, "%s",
                    "on this schedule the others were slow while the thread polled here, so any limit on "
                    "that wait ran out");
}

void explain_host_gave_up(const Host *host, GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR && !finding->hangs) note_wait(host, finding);
    }
}

Finding *explain_forced(const Host *host, const Finding *effect) {
    Finding *finding =
        finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING,
                    "cannot tell whether a wait ever gives up, and it would do harm if it did");
    const char *note =
        "this test kept its result while the thread waited, but its values never came round again";
    if (device_forced_site(host->device))
        finding_locate(finding, device_site_line(host->device, device_forced_site(host->device)), "%s", note);
    else
        locate_site(finding, host, host->forced_site, "%s", note);
    finding_note(finding, "with the other result, %s", effect->message);
    finding_note(finding, "let the wait end only on its condition, or trap or abort where it would give up");
    return finding;
}
