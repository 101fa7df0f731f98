/* The simulated GPU: memory, resident blocks and their warps. It runs whatever launches it is given, all at
 * once; streams and the host decide when to give them. A device owns its memory and launches, borrows the
 * module, and shares no state with other devices. */
#pragma once

#include "sim/profile.h"
#include "sim/view.h"

typedef struct Device Device;

typedef enum { MODEL_MODERN, MODEL_LOCKSTEP } DeviceModel;

/* All live allocations together. Race detection needs several times as much again for what is touched. */
#define DEVICE_MEMORY_LIMIT (UINT64_C(2) << 30)

/* For only_stale: no read at all. */
enum { NO_SITE_IDENTITY = 2 };

typedef struct {
    const DeviceProfile *profile;
    uint32_t hidden_sms;  /* beyond the profile's, to learn whether room is all that a hung grid lacks */
    uint32_t sure_blocks; /* a grid of up to this many fits, however large they are */
    DeviceModel model;
    const Schedule *schedule;
    uint64_t budget;         /* warp instructions, over all launches */
    bool impatient;          /* some schedules make a wait with a limit run into its limit */
    bool skips_no_time;      /* waits on the clock see it move only as instructions are run */
    bool watches_stalls;     /* see stall.h */
    bool tallies_solos;      /* see Solo */
    bool pause_after_script; /* stop when the script ends, so that a person can choose the next move */
    GArray *record;          /* if given, receives every Move made */
    uint64_t only_stale;     /* if not 0, the one read that a stale schedule may give old values */
    /* Two experiments on who does the work. The first is in handover.h. The second names allocations, with
     * NULL last, whose bytes the host gets as zeros. */
    GByteArray *handed;
    const char *const *hidden;
    DeviceObserver observer;
    /* Do streams, events or the host order all of launch `earlier` before launch `later`? If not, their
     * accesses can race. NULL means yes, whenever `earlier` finished before `later` was launched. */
    bool (*ordered)(void *data, uint32_t earlier, uint32_t later);
    void (*print)(void *data, const char *text); /* device printf and assert */
    void *data;
} DeviceConfig;

Device *device_new(const PtxModule *module, const DeviceConfig *config);
void device_free(Device *device);

/* Returns the address, or 0 past the limit. Addresses are aligned to pages and lie between 0x100000000000
 * and 0x500000000000, where a Linux process maps nothing. `mapped`, if given, is the caller's own memory,
 * which the host may change between calls of device_run. `origin` says who allocated it, for naming it later.
 */
uint64_t device_allocate(Device *device, uint64_t size, uint8_t *mapped, uint64_t origin);
bool device_release(Device *device, uint64_t base);
void device_pin(Device *device, uint64_t base);
/* Moves a `__managed__` variable, with its contents, into the caller's memory. */
void device_map_variable(Device *device, uint64_t base, uint8_t *mapped);
void device_name(Device *device, uint64_t address, const char *name, uint32_t element_size);
/* The allocation or module variable that holds `address`, or NULL. */
const AllocationView *device_find(const Device *device, uint64_t address);
/* Every allocation and variable, freed ones too, oldest first; NULL past the last. */
const AllocationView *device_allocation(const Device *device, uint32_t index);
AllocationUse device_allocation_use(const Device *device, uint64_t base);

/* Each is false, and does nothing, unless the range lies within one allocation. */
/* Kernels fault on it as if it were freed, until it is brought back. */
void device_set_aside(Device *device, uint64_t base, bool aside);
bool device_write(Device *device, uint64_t address, const void *bytes, uint64_t size);
bool device_read(Device *device, uint64_t address, void *bytes, uint64_t size);
/* Repeats the four bytes of `pattern`. */
bool device_fill(Device *device, uint64_t address, uint32_t pattern, uint64_t size);
bool device_copy(Device *device, uint64_t to, uint64_t from, uint64_t size);

typedef struct {
    const PtxFunction *kernel;
    uint32_t grid[3], block[3]; /* the caller has checked them against CUDA's limits and the profile */
    uint32_t dynamic_shared;
    bool cooperative;
    uint32_t heard;            /* the last result of device_host_listens before the host asked for it, or 0 */
    const uint8_t *parameters; /* laid out as kernel->parameters says; copied */
} LaunchSpec;

/* Returns the launch's number. Its blocks become resident, lowest first, as room allows. */
uint32_t device_launch(Device *device, const LaunchSpec *spec);
const LaunchView *device_launch_view(const Device *device, uint32_t launch); /* NULL past the last */

typedef enum {
    DEVICE_IDLE,    /* every launch has finished */
    DEVICE_RUNNING, /* the slice ended, or one launch finished, and work remains */
    DEVICE_STUCK,   /* proved: nothing will finish until memory is changed from outside or by a new launch */
    DEVICE_FAULTED, /* a trap, a bad access, a misuse or something unsupported ended all work for good */
    DEVICE_EXHAUSTED, /* the budget is spent */
    DEVICE_PAUSED,    /* see pause_after_script */
} DeviceStatus;

/* Runs about `slice` warp instructions. Calling it again while stuck is cheap, and notices any change. */
DeviceStatus device_run(Device *device, uint64_t slice);
uint64_t device_instructions(const Device *device);
/* Did a kernel stop itself, with a trap or an assert? */
bool device_trapped(const Device *device);
/* Did it do so after an impatient schedule hurried a wait? */
bool device_stopped_at_limit(const Device *device);
/* If it `watches_stalls`: have all its threads long waited, though some are not parked? Gives one of those.
 */
bool device_stalled_poll(const Device *device, GroupView *poll);
/* The most nanoseconds that one warp has slept in all. */
uint64_t device_longest_slept(const Device *device);
/* If a thread trapped or asserted, the nanoseconds that were skipped for waits on the clock; otherwise 0. */
uint64_t device_skipped_to_trap(const Device *device);
/* Did an impatient schedule hurry a wait, or the clock that one reads? */
bool device_hurried_a_wait(const Device *device);
/* The test by which a wait was made to take a way out that it may never take, or 0. */
Site device_forced_site(const Device *device);
/* Did the budget run out after a thread had been hurried, forced or left alone to the end of a wait? */
bool device_exhausted_after_giving_up(const Device *device);
/* Was there a read to which a stale schedule might have given an old value? */
bool device_could_be_stale(const Device *device);

/* What the host does to mapped memory while kernels run. A plain store is relaxed. A plain load may be
 * volatile, and is taken to acquire. */
typedef struct {
    uint64_t address, size;
    bool writes, relaxed;
} HostAccess;

typedef struct {
    uint64_t address;
    Site site;
    bool writes;
} KernelAccess;

/* False if it races with `*rival`, a plain access by a kernel that still runs. */
bool device_host_accesses(Device *device, const HostAccess *access, KernelAccess *rival);
/* Has the launch made a plain access, or `with_atomics` any, in any memory, that would race with this one if
 * nothing ordered them?
 */
bool device_launch_clashes(const Device *device, uint32_t launch, const HostAccess *access, bool with_atomics,
                           KernelAccess *rival);
/* Has a copy or a fill replaced what threads had put in this word? */
bool device_was_wiped(const Device *device, uint64_t address);
void device_host_fences(Device *device, bool releases);
/* The host has read mapped memory. Returns, for LaunchSpec, all that kernels have released through it so far.
 */
uint32_t device_host_listens(Device *device);
/* A copy brings these bytes to the host, and with them whatever a signal among them has released. */
void device_host_fetches(Device *device, uint64_t address, uint64_t size);
/* Work in a stream starts or ends, which may carry a signal either way. */
void device_meets_host(Device *device);

/* Appends a GroupView for every group of every started, unfinished block, in order. */
void device_groups(const Device *device, GArray *out);
/* While stuck: appends a GroupView for each distinct address that each spinning group polls. */
void device_polls(const Device *device, GArray *out);
/* While paused: appends a Move of one turn for each group, and each block not yet started, that can move. */
void device_choices(Device *device, GArray *out);

/* The lines of the user's own files at a site, innermost first, through inlining and calls. */
uint32_t device_site_lines(const Device *device, Site site, SourceLine *lines, uint32_t capacity);
SourceLine device_site_line(const Device *device, Site site); /* the innermost */
/* Is the site inside a library header whose path contains `part`? */
bool site_in_library(const Device *device, Site site, const char *part);
/* Such as "locks[3]" or "tile+128". Takes generic addresses; the caller frees it. */
char *device_describe_address(const Device *device, uint64_t address);
