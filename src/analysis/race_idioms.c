#include "analysis/race_idioms.h"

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

bool race_is_first_guess(const Device *device, const Fault *fault) {
    return is_first_guess(device, fault->actor.site, fault->other.site) ||
           is_first_guess(device, fault->other.site, fault->actor.site);
}

/* A volatile word that a loop waits on is a signal. Any other is data, which something else must order. */
bool race_is_on_signal(const Device *device, const Fault *fault) {
    return (site_instr(&device->contexts, fault->actor.site)->flags |
            site_instr(&device->contexts, fault->other.site)->flags) &
           PTX_AWAITED;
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
            race_is_on_signal(device, fault))
            return true;
    }
    return false;
}

bool race_loses_update(const Device *device, const Fault *fault) {
    return fault->found & fault->wanted & ACCESS_WRITES && is_plain_update(device, fault->actor.site) &&
           is_plain_update(device, fault->other.site) && !writes_a_signal(device, fault->other.site);
}

bool race_shares_temp_storage(const Device *device, const Fault *fault) {
    return (fault->actor.thread ^ fault->other.thread) >= WARP_SIZE &&
           site_in_library(device, fault->actor.site, "cub/warp") &&
           site_in_library(device, fault->other.site, "cub/warp");
}

static bool is_users_volatile(const Device *device, Site site, uint64_t flags) {
    return flags & ACCESS_VOLATILE && !site_in_library(device, site, "");
}

static bool is_invalidation(const Device *device, Site site) {
    const PtxInstr *instr = site_instr(&device->contexts, site);
    return instr->op == PTX_MBARRIER && instr->variant == PTX_MBAR_INVAL &&
           site_in_library(device, site, "pipeline");
}

static bool is_algorithms_own(const Device *device, Site site) {
    return !device_site_line(device, site).file &&
           (site_in_library(device, site, "cub/") || site_in_library(device, site, "thrust/"));
}

uint32_t race_library_launch(const Device *device, const Fault *fault) {
    uint32_t launch = thread_block(device, fault->actor.thread)->launch;
    bool is_librarys =
        is_algorithms_own(device, fault->actor.site) && is_algorithms_own(device, fault->other.site);
    return is_librarys && launch == thread_block(device, fault->other.thread)->launch ? launch + 1 : 0;
}

/* Cooperative groups touch the user's data only when they copy it. */
static bool is_group_scratch(const Device *device, Site site) {
    return site_in_library(device, site, "cooperative_groups") && !site_in_library(device, site, "async") &&
           !site_in_library(device, site, "invoke");
}

/* The user's only part in a library's kernel is to give it arrays. Overlapping ones are a fault, but not
 * where each block writes only after it has heard from those before it, as in `thrust::unique`. */
static bool is_inside_an_algorithm(const Device *device, const Fault *fault) {
    uint32_t launch = race_library_launch(device, fault);
    bool is_read_too = !(fault->found & fault->wanted & ACCESS_WRITES);
    return launch && (is_shared_address(fault->address) ||
                      (is_read_too && device_launch_view(device, launch - 1)->signals));
}

/* NVIDIA's headers do what works on NVIDIA's GPUs, and the user can change none of it. Tiles of several warps
 * and the end of a cuda::pipeline both take a shuffle or a match to order memory. */
bool race_is_librarys_own(const Device *device, const Fault *fault) {
    const Actor *a = &fault->actor, *b = &fault->other;
    if (is_inside_an_algorithm(device, fault)) return true;
    if (race_shares_temp_storage(device, fault)) return false;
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
