/* Data races, and the two kinds of unordered access that working code is full of. */
#include "analysis/race_idioms.h"
#include "analysis/race_locks.h"

static const char *verb_of(uint64_t flags) {
    if (flags & ACCESS_ATOMIC) return flags & ACCESS_WRITES ? "updates" : "tries to swap";
    return flags & ACCESS_WRITES ? "writes" : "reads";
}

static const char *manner_of(uint64_t flags) {
    if (flags & ACCESS_VOLATILE) return " through volatile";
    if (flags & ACCESS_BLOCK_SCOPE) return " atomically, at block scope";
    return flags & ACCESS_STRONG ? " atomically" : "";
}

static void locate_access(const Device *device, Finding *finding, Actor actor, SourceLine at, uint64_t flags,
                          const char *name) {
    g_autofree char *who = thread_describe(device, actor.thread);
    finding_locate(finding, at, "%s %s %s%s", who, verb_of(flags), name, manner_of(flags));
}

static void locate_both(const Device *device, Finding *finding, const Fault *fault) {
    g_autofree char *name = device_describe_address(device, fault->address);
    const Actor *later = &fault->actor, *earlier = &fault->other;
    locate_access(device, finding, *later, device_site_line(device, later->site), fault->wanted, name);
    locate_access(device, finding, *earlier, device_site_line(device, earlier->site), fault->found, name);
    for (int i = 0; i < 2; i++) {
        SourceLine call = line_apart(device, (i ? earlier : later)->site, (i ? later : earlier)->site);
        if (!finding_has_line(finding, call)) finding_locate(finding, call, "called from here");
    }
}

/* Only the means that the kernel comes near are named: a beginner has not met the others. */
static void note_within_block(const LaunchView *launch, Finding *finding, bool in_one_warp) {
    bool meets_by_warp = launch->warp_syncs + launch->shuffles + launch->votes || !launch->barriers;
    finding_note(finding, "%sno barrier%s%s lies between them",
                 in_one_warp ? "they are in one warp, whose lanes need not run in step: " : "",
                 in_one_warp && meets_by_warp ? " or __syncwarp() whose mask names both" : "",
                 launch->polls || launch->locks_taken || launch->fences
                     ? ", and no signal with a fence on each side,"
                     : "");
}

/* The fences are then there, but the wait or the test for the last block ended too soon. */
static void note_used_count(const Device *device, Finding *finding, uint32_t launch) {
    const UsedCount *count = &device->used_count;
    if (!count->by.thread || thread_block(device, count->by.thread)->launch != launch) return;
    g_autofree char *name = device_describe_address(device, count->address);
    finding_note(finding,
                 "%s already held %" G_GUINT64_FORMAT
                 " when line %u first added to it: should it have started at 0?",
                 name, count->found, device_site_line(device, count->by.site).line);
}

static bool is_store_to_a_lock(const Device *device, Site site, uint64_t flags, uint64_t other) {
    const PtxInstr *instr = site_instr(&device->contexts, site);
    return flags & ACCESS_ATOMIC && instr->op == PTX_ATOMIC && instr->variant >= PTX_ATOM_EXCH &&
           (other & (ACCESS_WRITES | ACCESS_STRONG)) == ACCESS_WRITES;
}

/* Returns whether it has said what is missing. */
static bool note_lock_misuse(const Device *device, Finding *finding, const Fault *fault) {
    if (!device_launch_view(device, thread_block(device, fault->actor.thread)->launch)->locks_taken)
        return false;
    if (is_store_to_a_lock(device, fault->actor.site, fault->wanted, fault->found) ||
        is_store_to_a_lock(device, fault->other.site, fault->found, fault->wanted)) {
        finding_note(finding, "a plain store meets an atomic here. A lock is cleared before the launch, and "
                              "given back with an atomic");
        return true;
    }
    if ((fault->found ^ fault->wanted) & ACCESS_LOCKED) {
        g_autofree char *who =
            thread_describe(device, (fault->found & ACCESS_LOCKED ? fault->actor : fault->other).thread);
        finding_note(finding, "%s holds no lock at its access, while the other does", who);
    } else if (!(fault->found & ACCESS_LOCKED)) {
        finding_note(finding, "the kernel takes locks, but neither thread holds one here");
    }
    return false;
}

static void note_what_is_missing(const Device *device, Finding *finding, const Fault *fault) {
    ThreadId a = fault->actor.thread, b = fault->other.thread;
    uint32_t first = thread_block(device, b)->launch, second = thread_block(device, a)->launch;
    const LaunchView *launch = device_launch_view(device, first);

    finding->launch = race_library_launch(device, fault);
    if (finding->launch)
        finding_note(finding, "both are in a library's kernel: do the arrays that it was given overlap?");
    else if (fault->sharing == LOCK_DIFFERENT)
        finding_note(finding, "each holds a lock, but not the same one%s",
                     is_shared_address(fault->lock) && !same_block(a, b)
                         ? ": every block has its own copy of a lock in shared memory"
                         : "");
    else if (fault->found & fault->wanted & ACCESS_LOCKED && !device->narrow_release)
        finding_note(finding, "each holds a lock; that orders accesses only if it is the same one, with a "
                              "fence after taking it and before giving it back");
    else if (first != second)
        finding_note(finding, "they are in launches of %s and %s, which no stream or event orders",
                     launch->kernel->display, device_launch_view(device, second)->kernel->display);
    else if (fault->found & fault->wanted & ACCESS_STRONG)
        finding_note(finding, "an atomic at block scope is not atomic towards other blocks");
    else if (!same_block(a, b) && device_site_line(device, device->narrow_release).file)
        finding_note(
            finding,
            "they are in different blocks, and the fence or release for line %u reaches only its own",
            device_site_line(device, device->narrow_release).line);
    else if (!same_block(a, b) && launch->fences && launch->signals)
        finding_note(finding, "they are in different blocks, and no fence and signal lie between them. A "
                              "thread's signal covers another's work only if a barrier comes first, and a "
                              "wait only the signals that it has seen");
    else if (!same_block(a, b))
        finding_note(finding, "they are in different blocks, which a barrier does not order: it takes a "
                              "release and an acquire, or the end of the kernel");
    else
        note_within_block(launch, finding, (a ^ b) < WARP_SIZE);
    if (first == second && !same_block(a, b) && launch->fences && launch->signals)
        note_used_count(device, finding, first);
    if (first == second && launch->locks_taken &&
        launch->shuffles + launch->votes + launch->barriers + launch->warp_syncs &&
        !((fault->found | fault->wanted) & ACCESS_LOCKED))
        finding_note(finding,
                     "where one thread takes a lock for others, they must all meet at the same barrier or "
                     "__syncwarp(), before and after; a shuffle or a vote orders no memory");
}

static void note_missing_acquire(const Device *device, Finding *finding, const Fault *fault) {
    if (device_site_line(device, device->narrow_acquire).file &&
        !same_block(fault->actor.thread, fault->other.thread))
        finding_note(finding,
                     "the writer is in another block, and the acquire or fence for line %u reaches only its "
                     "own, so it counts as none: both sides need a scope that includes the other",
                     device_site_line(device, device->narrow_acquire).line);
    else
        finding_note(finding, "the writer did fence, and today's GPUs forgive this, but only a fence or an "
                              "acquire on this side too promises the order");
    if (fault->found & fault->wanted & ACCESS_WRITES && !((fault->found | fault->wanted) & ACCESS_STRONG))
        finding_note(
            finding,
            "both threads write it. If only one was meant to, or one lacks the lock, no fence mends that");
}

/* PTX allows volatile accesses in any order. These are the cases in which the code plainly needs one. */
static Finding *volatile_error(const Device *device, const Fault *fault, const char *memory) {
    if (fault->kind != FAULT_VOLATILE || fault->released) return NULL;
    if (race_shares_temp_storage(device, fault)) {
        Finding *finding = finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                                       "two warps use one TempStorage in %s at once", memory);
        finding_note(finding, "each warp needs its own, or a barrier before another reuses it");
        return finding;
    }
    if (!race_loses_update(device, fault)) return NULL;
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                    "threads read, change and write back %s in no order, so an update can be lost", memory);
    finding_note(finding, "volatile does not make the three steps one: that takes an atomic, or a lock with "
                          "a fence on each side");
    return finding;
}

static void note_plain_look(const Device *device, Finding *finding, const Fault *fault) {
    bool is_later = fault->found & ACCESS_ATOMIC;
    uint64_t update = is_later ? fault->found : fault->wanted, look = is_later ? fault->wanted : fault->found;
    const PtxInstr *load = site_instr(&device->contexts, (is_later ? fault->actor : fault->other).site);
    if (update & ACCESS_ATOMIC && !(look & (ACCESS_WRITES | ACCESS_STRONG | ACCESS_VOLATILE)) &&
        load->flags & PTX_AWAITED)
        finding_note(finding, "it is changed atomically, and read plainly: a loop that watches it change "
                              "must read it atomically too");
}

static Finding *headline(const Device *device, const Fault *fault, const char *memory) {
    Finding *finding = volatile_error(device, fault, memory);
    if (finding) return finding;
    bool unfenced_lock = fault->sharing == LOCK_SAME && !fault->released &&
                         (fault->kind != FAULT_VOLATILE || fault->address != fault->lock);
    if (fault->kind == FAULT_VOLATILE && race_is_on_signal(device, fault)) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "threads signal through volatile accesses to %s", memory);
        finding_note(finding, "PTX allows that, but in CUDA C++ it is a data race: cuda::atomic_ref says the "
                              "same, and is defined");
    } else if (fault->kind == FAULT_VOLATILE && !fault->released && !unfenced_lock) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "nothing orders these volatile accesses to %s", memory);
        finding_note(
            finding,
            "volatile only makes each access happen: if one of these must see the other, that takes a "
            "barrier, or a fence on each side of a signal");
    } else if (fault->kind == FAULT_SAME_VALUE) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "several threads store the same value to %s, in no order", memory);
        finding_note(finding, "any order gives the same result on a GPU, but in CUDA C++ it is a data race; "
                              "a relaxed atomic store is defined");
    } else if (race_is_first_guess(device, fault)) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "the first guess for a compare-and-swap is a plain read of %s", memory);
        finding_note(
            finding,
            "the swap checks the guess, so this works; a relaxed atomic load would make it defined too");
    } else if (unfenced_lock) {
        finding = race_under_one_lock(device, fault);
    } else if (fault->released) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "%s is used with no acquire after the signal that it is ready%s", memory,
                              fault->wanted & (ACCESS_STRONG | ACCESS_VOLATILE) ? "" : ", in a plain access");
        note_missing_acquire(device, finding, fault);
    } else {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                              "threads race on %s: nothing orders these two accesses", memory);
        note_plain_look(device, finding, fault);
        if (!note_lock_misuse(device, finding, fault)) note_what_is_missing(device, finding, fault);
    }
    finding->lacks_fence = unfenced_lock || fault->released;
    return finding;
}

Finding *finding_of_race(const Device *device, const Fault *fault) {
    if (race_is_librarys_own(device, fault)) return NULL;
    g_autofree char *memory = memory_describe(device, fault->address);
    for (int i = 0; i < 2 && fault->kind != FAULT_VOLATILE; i++) {
        Actor reader = i ? fault->other : fault->actor, writer = i ? fault->actor : fault->other;
        if (!site_is_plain_wait(device, reader.site)) continue;
        Finding *finding = finding_of_plain_wait(device, reader.site, memory);
        finding_locate(finding, device_site_line(device, writer.site), "the write that it waits for");
        return finding;
    }
    Finding *broken = race_after_breach(device, fault, memory),
            *finding = broken ? broken : headline(device, fault, memory);
    locate_both(device, finding, fault);
    if (broken) race_locate_breach(device, finding);
    return finding;
}
