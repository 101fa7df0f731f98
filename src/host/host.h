/* The host side of a simulation: the program's threads, its streams and its memory. It answers the stand-in
 * runtime, decides from the schedule who moves next, and drives the device. A host owns its device, and
 * borrows all that its configuration points to. */
#pragma once

#include "host/lines.h"
#include "host/view.h"
#include "sim/device.h"

#include <gio/gio.h>

/* The byte stream to the program. Each function moves all the bytes, or is false once the program has gone.
 */
typedef struct {
    bool (*receive)(void *data, void *bytes, size_t size);
    bool (*send)(void *data, const void *bytes, size_t size);
    void *data;
} HostLink;

typedef struct {
    const PtxModule *module;
    DeviceConfig device; /* but for `ordered`, `print` and `data`, which are the host's */
    HostLink link;
    HostLines *lines; /* or NULL */
    HostObserver observer;
    GCancellable *cancellable; /* or NULL */
} HostConfig;

typedef enum {
    HOST_GOING,
    HOST_EXITED, /* the program has gone, and the work that it left is done */
    HOST_STUCK,  /* proved: no thread, stream or kernel will ever move again */
    HOST_DEVICE_FAULTED,
    HOST_DEVICE_EXHAUSTED,
    HOST_EXHAUSTED,
    HOST_PAUSED,
    HOST_CRASHED,
    HOST_UNSUPPORTED,
    HOST_GARBLED, /* the program sent what the stand-in runtime never would */
    HOST_CANCELLED,
} HostEnd;

Host *host_new(const HostConfig *config, GError **error);
void host_free(Host *host);

Device *host_device(const Host *host);
int host_memory_fd(const Host *host); /* for the program, as PROTOCOL_MEMORY_FD */
/* What kernels have printed and the program has not yet been given. */
const char *host_unprinted(const Host *host);

/* Once it has ended, this only says again how. */
HostEnd host_run(Host *host);
bool host_program_has_gone(const Host *host);
/* In some of a lesson's runs, sleeps and limits end at once, in kernels too. An abort or an exit may then be
 * a wait's own report of its timeout, as no other crash can. */
bool host_may_have_stopped_at_limit(const Host *host);
/* Could a thread, or work that is ready, still have ended a kernel's wait? */
bool host_has_more_than_a_kernel(const Host *host);
bool host_has_left_early(const Host *host); /* a learner's code has called exit */
/* Was a test in a wait, the host's or a kernel's, given a result that it might never have had by itself? */
bool host_was_forced(const Host *host);

/* Who would have ended a wait that has no holder, had they not been held up themselves. */
typedef struct {
    uint32_t launch, waiter; /* the kernel that polls or the thread that waits; the other is HOST_NONE */
    uint64_t address;        /* that the kernel polls */
    uint32_t thread, work;   /* the rescuer, as they stood in the hang; one is HOST_NONE */
    SourceLine at;           /* where they would have done it */
    char *deed;              /* "write it", "launch kernel produce" */
} Rescue;

/* Spoils a stuck run to learn that: lets queued work and CUDA calls stop waiting, one at a time, and watches
 * which waits end. Returns an array of Rescue that frees its strings. */
GArray *host_find_rescues(Host *host);
