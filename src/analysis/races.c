/* Data races, and the two kinds of unordered access that working code is full of. */
#include "analysis/causes.h"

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

static void note_what_is_missing(const Device *device, Finding *finding, const Fault *fault) {
    ThreadId a = fault->actor.thread, b = fault->other.thread;
    uint32_t first = thread_block(device, b)->launch, second = thread_block(device, a)->launch;

    if (fault->sharing == LOCK_DIFFERENT)
        finding_note(finding, "each holds a lock, but not the same one%s",
                     is_shared_address(fault->lock) && !same_block(a, b)
                         ? ": every block has its own copy of a lock in shared memory"
                         : "");
    else if (fault->found & fault->wanted & ACCESS_LOCKED && !device->narrow_release)
        finding_note(finding, "each holds a lock; that orders accesses only if it is the same one, with a "
                              "fence after taking it and before giving it back");
    else if (first != second)
        finding_note(finding, "they are in launches of %s and %s, which no stream or event orders",
                     device_launch_view(device, first)->kernel->display,
                     device_launch_view(device, second)->kernel->display);
    else if (fault->found & fault->wanted & ACCESS_STRONG)
        finding_note(finding, "an atomic at block scope is not atomic towards other blocks");
    else if (!same_block(a, b) && device->narrow_release)
        finding_note(
            finding,
            "they are in different blocks, and the fence or release for line %u reaches only its own",
            device_site_line(device, device->narrow_release).line);
    else if (!same_block(a, b))
        finding_note(finding, "they are in different blocks, which a barrier does not order: it takes a "
                              "release and an acquire, or the end of the kernel");
    else if ((a ^ b) < WARP_SIZE)
        finding_note(finding, "they are in one warp, whose lanes need not run in step: no __syncwarp(), "
                              "barrier, or release and acquire lies between them");
    else
        finding_note(finding, "no barrier, and no release and acquire, lies between them");
}

/* The CUDA guide's own update loop starts with a plain read, whose value the swap then checks. */
static bool is_first_guess(const Device *device, Site load, Site swap) {
    const PtxInstr *instr = site_instr(&device->contexts, swap);
    if (site_instr(&device->contexts, load)->op != PTX_LOAD || instr->op != PTX_ATOMIC ||
        instr->variant != PTX_ATOM_CAS)
        return false;
    const Context *reader = context_of_site(&device->contexts, load),
                  *context = context_of_site(&device->contexts, swap);
    for (uint32_t pc = swap - context->first_site; context;
         pc = context->call_pc, context = context->caller) {
        if (context->function != reader->function) continue;
        /* The reader may be in another inlined copy of the update than the writer. */
        const PtxInstr *code = reader->function->code;
        for (uint32_t next = load - reader->first_site; next < reader->function->length; next++) {
            if (code[next].op == code[pc].op && code[next].variant == code[pc].variant) return true;
            if (code[next].op == PTX_BARRIER || (code[next].op == PTX_STORE && code[next].space != PTX_FRAME))
                break;
        }
    }
    return false;
}

/* A volatile word that a loop waits on is a signal. Any other is data, which something else must order. */
static bool is_signal(const Device *device, const Fault *fault) {
    return (site_instr(&device->contexts, fault->actor.site)->flags |
            site_instr(&device->contexts, fault->other.site)->flags) &
           PTX_DECIDES;
}

static bool same_operand(PtxOperand a, PtxOperand b) {
    return a.kind == b.kind && a.index == b.index;
}

/* Does `value`, as `before` finds it, come from a load of the place that `store` writes, in one basic block?
 */
static bool comes_from_load(const PtxInstr *store, const PtxInstr *before, PtxOperand value, unsigned depth) {
    for (const PtxInstr *instr = before;
         depth && value.kind == PTX_REGISTER && !(instr->flags & PTX_LEADER);) {
        if (!same_operand((--instr)->dst[0], value)) continue;
        if (instr->op == PTX_LOAD)
            return same_operand(instr->src[0], store->src[0]) && instr->offset == store->offset;
        return instr->op == PTX_COMPUTE && (comes_from_load(store, instr, instr->src[0], depth - 1) ||
                                            comes_from_load(store, instr, instr->src[1], depth - 1));
    }
    return false;
}

static bool is_plain_update(const Device *device, Site site) {
    enum { LONGEST_UPDATE = 6 };
    const PtxInstr *store = site_instr(&device->contexts, site);
    return store->op == PTX_STORE && comes_from_load(store, store, store->src[1], LONGEST_UPDATE);
}

/* Those who wait for a word take turns at changing it, which orders their updates. */
static bool writes_a_signal(const Device *device, Site site) {
    for (guint i = 0; i < device->faults->len; i++) {
        const Fault *fault = &g_array_index(device->faults, Fault, i);
        if (fault->kind == FAULT_VOLATILE && (fault->actor.site == site || fault->other.site == site) &&
            is_signal(device, fault))
            return true;
    }
    return false;
}

static bool is_shared_temp_storage(const Device *device, const Fault *fault) {
    return (fault->actor.thread ^ fault->other.thread) >= WARP_SIZE &&
           site_in_library(device, fault->actor.site, "cub/warp") &&
           site_in_library(device, fault->other.site, "cub/warp");
}

/* PTX allows volatile accesses in any order. These are the cases in which the code plainly needs one. */
static Finding *volatile_error(const Device *device, const Fault *fault, const char *memory) {
    if (fault->kind != FAULT_VOLATILE || fault->released) return NULL;
    if (is_shared_temp_storage(device, fault)) {
        Finding *finding = finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                                       "two warps use one TempStorage in %s at once", memory);
        finding_note(finding, "each warp needs its own, or a barrier before another reuses it");
        return finding;
    }
    if (!(fault->found & fault->wanted & ACCESS_WRITES) || !is_plain_update(device, fault->actor.site) ||
        !is_plain_update(device, fault->other.site) || writes_a_signal(device, fault->other.site))
        return NULL;
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                    "threads read, change and write back %s in no order, so an update can be lost", memory);
    finding_note(finding, "volatile does not make the three steps one: that takes an atomic, or a lock with "
                          "a fence on each side");
    return finding;
}

static Finding *headline(const Device *device, const Fault *fault, const char *memory) {
    Finding *finding = volatile_error(device, fault, memory);
    if (finding) return finding;
    bool unfenced_lock = fault->sharing == LOCK_SAME && !fault->released &&
                         (fault->kind != FAULT_VOLATILE || fault->address != fault->lock);
    if (fault->kind == FAULT_VOLATILE && is_signal(device, fault)) {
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
    } else if (is_first_guess(device, fault->actor.site, fault->other.site) ||
               is_first_guess(device, fault->other.site, fault->actor.site)) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "the first guess for a compare-and-swap is a plain read of %s", memory);
        finding_note(
            finding,
            "the swap checks the guess, so this works; a relaxed atomic load would make it defined too");
    } else if (unfenced_lock) {
        g_autofree char *lock = memory_describe(device, fault->lock);
        finding =
            finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                        "threads race although each holds %s: the lock does not order what it guards", lock);
        finding_note(finding,
                     "an atomic orders nothing by itself: a lock needs a fence or acquire after it is taken, "
                     "and a fence or release before it is given back, wide enough for both threads");
    } else if (fault->released) {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_WARNING,
                              "%s is used with no acquire after the signal that it is ready", memory);
        finding_note(finding, "the writer did fence, and today's GPUs forgive this, but only a fence or an "
                              "acquire on this side too promises the order");
    } else {
        finding = finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                              "threads race on %s: nothing orders these two accesses", memory);
        note_what_is_missing(device, finding, fault);
    }
    return finding;
}

static bool is_users_volatile(const Device *device, Site site, uint64_t flags) {
    return flags & ACCESS_VOLATILE && !site_in_library(device, site, "");
}

static bool is_invalidation(const Device *device, Site site) {
    const PtxInstr *instr = site_instr(&device->contexts, site);
    return instr->op == PTX_MBARRIER && instr->variant == PTX_MBAR_INVAL &&
           site_in_library(device, site, "pipeline");
}

/* Cooperative groups touch the user's data only when they copy it. */
static bool is_group_scratch(const Device *device, Site site) {
    return site_in_library(device, site, "cooperative_groups") && !site_in_library(device, site, "async") &&
           !site_in_library(device, site, "invoke");
}

/* NVIDIA's headers do what works on NVIDIA's GPUs, and the user can change none of it. Tiles of several warps
 * and the end of a cuda::pipeline both take a shuffle or a match to order memory. */
static bool is_librarys_own(const Device *device, const Fault *fault) {
    const Actor *a = &fault->actor, *b = &fault->other;
    if (is_shared_temp_storage(device, fault)) return false;
    if (fault->kind == FAULT_VOLATILE)
        return !is_users_volatile(device, a->site, fault->wanted) &&
               !is_users_volatile(device, b->site, fault->found);
    if (fault->kind == FAULT_SAME_VALUE) return site_in_library(device, a->site, "");
    /* A tile's spare lanes copy its last element again. */
    if (fault->found & fault->wanted & ACCESS_WRITES && (a->thread ^ b->thread) < WARP_SIZE &&
        site_in_library(device, a->site, "cooperative_groups") &&
        site_in_library(device, b->site, "cooperative_groups"))
        return true;
    if (is_group_scratch(device, a->site) && is_group_scratch(device, b->site)) return true;
    return is_invalidation(device, a->site) || is_invalidation(device, b->site);
}

Finding *finding_of_race(const Device *device, const Fault *fault) {
    if (is_librarys_own(device, fault)) return NULL;
    g_autofree char *memory = memory_describe(device, fault->address);
    for (int i = 0; i < 2 && fault->kind != FAULT_VOLATILE; i++) {
        Actor reader = i ? fault->other : fault->actor, writer = i ? fault->actor : fault->other;
        if (!site_is_plain_wait(device, reader.site)) continue;
        Finding *finding = finding_of_plain_wait(device, reader.site, memory);
        finding_locate(finding, device_site_line(device, writer.site), "the write that it waits for");
        return finding;
    }
    Finding *finding = headline(device, fault, memory);
    locate_both(device, finding, fault);
    return finding;
}
