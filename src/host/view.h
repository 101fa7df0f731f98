/* What the host side shows of itself, to the timeline, the replay and the lessons' rules. All are plain
 * values; strings belong to the host, so copy those that must outlive it. */
#pragma once

#include "sim/view.h"

typedef struct Host Host;

/* A call stack of the program's host code. 0 is no site. */
typedef uint32_t HostSite;

#define HOST_NONE UINT32_MAX

/* Where a harness marks the learner's code, these count that code alone. */
typedef struct {
    uint32_t threads,
        streams; /* that ran, and that were given work; the main thread and default stream too */
    uint32_t launching_streams;
    uint64_t launches, copies, host_functions, event_waits;
    uint64_t critical_sections, locks; /* times taken; `locks` is of all other kinds */
    uint64_t syncs, device_syncs;      /* calls that wait for device work; those that wait for all of it */
    uint64_t sleeps;
    uint64_t time; /* of the whole run, in simulated nanoseconds */
    uint64_t work; /* what the whole run cost on the host side, in simulated instructions of the same cost */
} HostCounts;

/* Bytes of one allocation, counted likewise. The last two are direct accesses to mapped memory. */
typedef struct {
    uint64_t copied_to_device, copied_to_host, read, written;
} HostBufferUse;

typedef struct {
    uint32_t thread, stream;
    HostSite site;
} HostLaunch;

typedef enum {
    HOST_THREAD_STARTED,
    HOST_THREAD_ENDED,
    HOST_THREAD_WAITS,
    HOST_THREAD_RESUMED,
    HOST_LOCK_TAKEN,
    HOST_LOCK_RELEASED,
    HOST_WORK_QUEUED, /* by `thread`, in `stream` */
    HOST_WORK_STARTED,
    HOST_WORK_FINISHED,
} HostEventKind;

typedef struct {
    HostEventKind kind;
    uint32_t thread, stream; /* either may be HOST_NONE; thread 0 is main, stream 0 the legacy default */
    uint32_t work;           /* the same for the three events of one piece of work, or HOST_NONE */
    uint32_t launch;         /* the device's number for a kernel that has started, or HOST_NONE */
    HostSite site;
    /* What is waited in, taken or queued: "cudaStreamSynchronize", "a mutex", "kernel scale". */
    const char *subject;
    uint64_t instructions; /* that the device had run by then */
} HostEvent;

/* Called in order with the events of a DeviceObserver. */
typedef struct {
    void (*event)(void *data, const HostEvent *event);
    void *data;
} HostObserver;

/* The timeline keeps this many events, from the start: far more than a person steps through. */
enum { HOST_TIMELINE_LIMIT = 20000 };

HostCounts host_counts(const Host *host);
HostBufferUse host_buffer_use(const Host *host, uint64_t base);
/* Of who queued which kind of work, in order, and not of the values that it carries. */
uint64_t host_hash_of_work(const Host *host);
HostLaunch host_launch(const Host *host, uint32_t launch); /* by the device's number */
const GArray *host_timeline(const Host *host);             /* of HostEvent */

/* "the main thread", "host thread 2", "the callback thread"; "the default stream", "stream 1". */
const char *host_thread_name(const Host *host, uint32_t thread);
const char *host_stream_name(const Host *host, uint32_t stream);
/* "host thread 1 waits in cudaStreamSynchronize". The caller frees it. */
char *host_event_describe(const Host *host, const HostEvent *event);

/* The innermost line of the user's own files. The first call for a program runs binutils, for about 20 ms. */
SourceLine host_site_line(const Host *host, HostSite site);
