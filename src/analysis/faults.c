/* Puts the device's faults into words. */
#include "analysis/causes.h"
#include "analysis/explain.h"
#include "sim/access.h"

/* Who wrote what was read too soon, with nothing to order the two. */
static bool note_late_writer(const Device *device, Finding *finding, Actor reader, uint64_t address) {
    for (guint i = 0; i < device->faults->len; i++) {
        const Fault *race = &g_array_index(device->faults, Fault, i);
        if ((race->kind != FAULT_RACE && race->kind != FAULT_VOLATILE) || race->other.site != reader.site)
            continue;
        /* The race that was kept for these two lines may be that of other threads. */
        bool in_one_warp = race->address == address && (race->actor.thread ^ reader.thread) < WARP_SIZE;
        finding_locate_site(finding, device, race->actor.site, "another thread writes it, but %s",
                            in_one_warp ? "the lanes of a warp need not run in step"
                                        : "nothing makes the read wait for that write");
        return true;
    }
    return false;
}

static Finding *tell_undefined(const Device *device, const Fault *fault) {
    g_autofree char *reader = thread_describe(device, fault->other.thread);
    g_autofree char *name = device_describe_address(device, fault->address);
    g_autofree char *memory = memory_describe(device, fault->address);
    bool shuffled = fault->kind == FAULT_ABSENT_LANE;
    Finding *finding =
        shuffled
            ? finding_new(KIND_WARP_MASK, SEVERITY_ERROR,
                          "a value is shuffled from a lane that takes no part, and then used")
            : finding_new(KIND_UNINITIALIZED_READ, SEVERITY_ERROR,
                          "a value is read from %s before anything was written there, and then used", memory);
    if (shuffled)
        finding_locate_site(finding, device, fault->other.site,
                            "%s reads lane %u, which is not in the mask or has exited", reader,
                            (unsigned)fault->address);
    else
        finding_locate_site(finding, device, fault->other.site, "%s reads %s", reader, name);
    SourceLine use = device_site_line(device, fault->actor.site);
    if (!finding_has_line(finding, use)) finding_locate(finding, use, "what comes of it is used here");
    if (!shuffled && !note_late_writer(device, finding, fault->other, fault->address))
        finding_note(
            finding,
            is_shared_address(fault->address)
                ? "shared memory starts with whatever the last block left in it"
                : "new device memory is not cleared, and no copy, memset or kernel had yet "
                  "written these bytes; a memset counts in bytes, and one in another stream may come later");
    return finding;
}

static Finding *tell_unset_field(const Device *device, const Fault *fault) {
    g_autofree char *reader = thread_describe(device, fault->other.thread),
                    *name = device_describe_address(device, fault->address),
                    *memory = memory_describe(device, fault->address);
    Finding *finding = finding_new(KIND_UNINITIALIZED_READ, SEVERITY_WARNING,
                                   "a field that was never written is copied from the records in %s", memory);
    finding_locate_site(finding, device, fault->other.site, "%s reads %s", reader, name);
    finding_note(finding, "that is harmless only if nothing uses the copy of that field");
    return finding;
}

static Finding *tell_early_use(const Device *device, const Fault *fault) {
    g_autofree char *user = thread_describe(device, fault->actor.thread);
    g_autofree char *memory = memory_describe(device, fault->address);
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                    "a value from %s is used while an asynchronous copy may still be bringing it", memory);
    finding_locate_site(finding, device, fault->actor.site, "%s uses it", user);
    finding_locate_site(finding, device, fault->other.site, "the copy starts here");
    finding_note(finding, "a barrier does not wait for copies: the thread that started one must wait for it "
                          "first, or a thread for the cuda::barrier that it ends on");
    return finding;
}

static Finding *tell_not_invariant(const Device *device, const Fault *fault) {
    g_autofree char *reader = thread_describe(device, fault->actor.thread),
                    *writer = fault->other.thread ? thread_describe(device, fault->other.thread) : NULL,
                    *name = device_describe_address(device, fault->address),
                    *memory = memory_describe(device, fault->address);
    Finding *finding = finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                                   "%s is read through the read-only cache, in a launch %s writes it", memory,
                                   writer ? "that also" : "during which the host");
    finding->lacks_fence = true;
    finding_locate_site(finding, device, fault->actor.site, "%s reads %s as if it never changed", reader,
                        name);
    if (writer) finding_locate_site(finding, device, fault->other.site, "%s has written it", writer);
    finding_note(
        finding,
        "__ldg(), like a `const __restrict__` pointer, promises that the data does not change while the "
        "kernel runs. No barrier or fence keeps such a read from getting a stale value: use a plain one");
    return finding;
}

static Finding *tell_bad_address(const Device *device, const Fault *fault) {
    const char *verb = fault->found & ACCESS_WRITES ? "writes" : "reads";
    g_autofree char *name = device_describe_address(device, fault->address);
    g_autofree char *memory = memory_describe(device, fault->address);
    const Allocation *allocation = memory_near(&device->memory, fault->address);
    int64_t offset;
    const PtxVariable *shared = shared_variable_near(device->module, fault->address, &offset);
    if (allocation && allocation_is_freed(allocation))
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR, "a thread %s %s after it was freed", verb, name);
    if (allocation || shared) {
        const Launch *launch = device->launches->pdata[thread_block(device, fault->actor.thread)->launch];
        uint64_t size = allocation                                              ? allocation->view.size
                        : shared == &device->module->shared[PTX_DYNAMIC_SHARED] ? launch->dynamic_shared
                                                                                : shared->size;
        Finding *finding = finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR,
                                       "a thread %s %s, which is out of bounds", verb, name);
        finding_note(finding, "%s has %" G_GUINT64_FORMAT " bytes", memory, size);
        return finding;
    }
    if (is_private_address(fault->address))
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR, "a thread %s outside %s", verb, name);
    if (fault->address < PAGE_BYTES || fault->address == PTX_SHARED_WINDOW)
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR, "a thread %s through a null pointer", verb);
    /* A host address differs from run to run, so it is not shown. */
    return finding_new(
        KIND_BAD_ACCESS, SEVERITY_ERROR,
        "a thread %s through a pointer that is to no device memory: a host pointer, or a wild one", verb);
}

static Finding *headline(const Device *device, const Fault *fault) {
    g_autofree char *name = device_describe_address(device, fault->address);
    switch (fault->kind) {
    case FAULT_BAD_ADDRESS: return tell_bad_address(device, fault);
    case FAULT_MISALIGNED:
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR,
                           "an access of %u bytes at %s is not aligned to its size", (unsigned)fault->wanted,
                           name);
    case FAULT_READ_ONLY:
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR, "a thread writes %s, which kernels can only read",
                           name);
    case FAULT_BAD_CALL:
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR,
                           "a thread calls through a pointer that is to no device function");
    case FAULT_BAD_FREE:
        return finding_new(KIND_BAD_ACCESS, SEVERITY_ERROR,
                           "a thread frees %s, which is not live memory from malloc in a kernel", name);
    case FAULT_STACK_OVERFLOW:
        return finding_new(KIND_CRASH, SEVERITY_ERROR,
                           "a thread overflows its stack: over 2,048 calls deep, or over 512 KiB");
    case FAULT_ASSERT:
        return finding_new(KIND_CRASH, SEVERITY_ERROR, "an assertion fails in a kernel: %s", fault->text);
    case FAULT_NOT_COOPERATIVE:
        return finding_new(
            KIND_API_MISUSE, SEVERITY_ERROR,
            "grid.sync() traps, because its kernel was not started with cudaLaunchCooperativeKernel");
    case FAULT_LIVELOCK_BROKEN:
        return finding_new(KIND_LIVELOCK, SEVERITY_WARNING,
                           "threads can keep taking and giving back %s in step; only uneven timing ends it",
                           name);
    case FAULT_UNSUPPORTED:
        return finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING, "the simulator does not support %s",
                           fault->text);
    case FAULT_LIMIT:
        return finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING, "this is past the simulator's limits: %s",
                           fault->text);
    default: return finding_new(KIND_CRASH, SEVERITY_ERROR, "a thread traps, which ends the kernel");
    }
}

static Finding *tell_lost_write(const Device *device, const Fault *fault) {
    g_autofree char *memory = memory_describe(device, fault->address),
                    *who = thread_describe(device, fault->actor.thread);
    Finding *finding =
        finding_new(KIND_DATA_RACE, SEVERITY_ERROR,
                    "an atomic on pinned memory can wipe out what the host writes to %s", memory);
    finding_locate_site(finding, device, fault->actor.site, "%s updates it while the host may be writing it",
                        who);
    finding_note(finding,
                 "over PCIe a kernel's atomic is a read and then a write, at any scope, even if it adds 0 or "
                 "its comparison fails; a write that the host makes between the two is lost");
    finding_note(finding, "give each word one writer, and poll with an acquire load of a cuda::atomic_ref at "
                          "thread_scope_system");
    return finding;
}

static Finding *tell_unacquired(const Device *device, const Fault *fault) {
    g_autofree char *memory = memory_describe(device, fault->address),
                    *who = thread_describe(device, fault->actor.thread);
    Finding *finding = finding_new(
        KIND_DATA_RACE, SEVERITY_WARNING, "the host hands %s to a running kernel with no %s", memory,
        fault->released ? "acquire at system scope" : "release at system scope after its own access");
    finding->lacks_fence = fault->released;
    finding->fails_lessons = true;
    finding_locate_site(finding, device, fault->actor.site, "%s %s while the kernel ran", who,
                        fault->wanted & ACCESS_WRITES ? "overwrites what the host used"
                                                      : "reads what the host wrote");
    finding_note(
        finding, "%s",
        fault->released
            ? "load the host's signal with memory_order_acquire at thread_scope_system, or call "
              "__threadfence_system() between seeing it and this access"
            : "either this thread has not waited for the host's signal, or met one that did at a barrier; or "
              "the host stores that signal before it is done, or without memory_order_release");
    return finding;
}

/* Cooperative groups clear their own scratch space a bit at a time, and libcu++ changes a byte by swapping
 * the whole word around it. */
static bool is_librarys_read(const Device *device, const Fault *fault) {
    return (fault->actor.site == fault->other.site &&
            site_in_library(device, fault->actor.site, "cooperative_groups")) ||
           (site_in_library(device, fault->other.site, "cuda_ptx_derived") &&
            site_in_library(device, fault->actor.site, "cuda_ptx_derived"));
}

static bool is_in_a_wait(const Device *device, Site site) {
    const PtxFunction *function = context_of_site(&device->contexts, site)->function;
    uint32_t index = site_instr(&device->contexts, site)->loop;
    if (index == PTX_NOWHERE) return false;
    for (uint32_t pc = function->loops[index].first; pc <= function->loops[index].last; pc++)
        if (function->code[pc].flags & PTX_DECIDES && function->code[pc].order != PTX_WEAK) return true;
    return false;
}

/* `other` is the last branch before the trap. */
static void note_why_trapped(const Device *device, Finding *finding, const Fault *fault) {
    if (fault->other.site && is_in_a_wait(device, fault->other.site))
        finding_note(finding, "this follows a loop that waits. If the wait ran into its limit, either what "
                              "it waits for never comes, or a thread is late, as one may be by any amount. "
                              "Take the limit out, and a check tells which");
    else if (fault->kind == FAULT_TRAP && site_in_library(device, fault->actor.site, "awbarrier"))
        finding_note(finding,
                     "CUDA's header traps here if the call needs a newer GPU than the code is compiled "
                     "for. The waits on a parity need sm_90, though mbarrier.test_wait.parity does not");
    else if (fault->kind == FAULT_TRAP)
        finding_note(finding, "if you wrote no __trap(), nvcc put it in place of something undefined, such "
                              "as an atomic on a local variable");
}

static Finding *finding_of(const Device *device, const Fault *fault) {
    switch (fault->kind) {
    case FAULT_RACE:
    case FAULT_NO_ACQUIRE:
    case FAULT_SAME_VALUE:
    case FAULT_VOLATILE: return finding_of_race(device, fault);
    case FAULT_HOST_NO_ACQUIRE: return tell_unacquired(device, fault);
    case FAULT_HOST_WRITE_LOST: return tell_lost_write(device, fault);
    case FAULT_NOT_INVARIANT: return tell_not_invariant(device, fault);
    case FAULT_STALE: return NULL; /* harmless, unless the run then goes wrong */
    case FAULT_UNINITIALIZED: return is_librarys_read(device, fault) ? NULL : tell_undefined(device, fault);
    case FAULT_UNSET_FIELD: return tell_unset_field(device, fault);
    case FAULT_ABSENT_LANE: return tell_undefined(device, fault);
    case FAULT_STILL_COPYING: return tell_early_use(device, fault);
    /* What a kernel of NVIDIA's own relies on is NVIDIA's to promise, and no line of the user's could mend
     * it. */
    case FAULT_NEEDS_RESIDENT:
        return site_in_library(device, fault->actor.site, "cub/agent") ? NULL
                                                                       : finding_of_reliance(device, fault);
    case FAULT_EXITED_EARLY:
    case FAULT_BARRIER_SITES:
    case FAULT_BARRIER_OPERAND:
    case FAULT_BARRIER_COUNTS:
    case FAULT_MASK_OMITS_CALLER:
    case FAULT_MBARRIER_INVALID:
    case FAULT_MBARRIER_OVERRUN:
    case FAULT_MBARRIER_PHASE: return finding_of_barrier_fault(device, fault);
    default: break;
    }
    Finding *finding = headline(device, fault);
    g_autofree char *who =
        fault->actor.thread ? thread_describe(device, fault->actor.thread) : g_strdup("this kernel");
    finding_locate_site(finding, device, fault->actor.site, "%s", who);
    if (fault->kind == FAULT_TRAP || fault->kind == FAULT_ASSERT) note_why_trapped(device, finding, fault);
    return finding;
}

/* What ended the run is told first: the races before it are often only its effects. */
bool explain_faults(const Device *device, GPtrArray *findings) {
    const Fault *faults = (const Fault *)device->faults->data;
    guint count = device->faults->len;
    for (guint i = 0; i < count; i++) {
        Finding *finding = finding_of(device, &faults[device->faulted ? (i + count - 1) % count : i]);
        if (finding) findings_add(findings, finding);
    }
    return !device->faulted ||
           (faults[count - 1].kind != FAULT_UNSUPPORTED && faults[count - 1].kind != FAULT_LIMIT);
}

uint64_t freed_memory_used(const Device *device) {
    if (!device->faulted) return 0;
    const Fault *fault = &g_array_index(device->faults, Fault, device->faults->len - 1);
    const Allocation *allocation = memory_near(&device->memory, fault->address);
    return fault->kind == FAULT_BAD_ADDRESS && allocation && allocation_is_freed(allocation)
               ? allocation->view.base
               : 0;
}
