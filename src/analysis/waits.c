/* Sorts the threads of a stuck device by what they wait for. */
#include "analysis/causes.h"
#include "sim/access.h"
#include "sim/lock.h"
#include "sim/sync.h"

/* A thread that tries this many words in turn is searching a table, not waiting for a lock. */
enum { SEARCH_WORDS = 3, VICTIM_LINES = 4 };

static const PtxInstr *instr_at(const Device *device, Site site) {
    return site_instr(&device->contexts, site);
}

static bool loop_can_take(const Device *device, Site site) {
    const PtxFunction *function = context_of_site(&device->contexts, site)->function;
    uint32_t index = instr_at(device, site)->loop;
    if (index == PTX_NOWHERE) return false;
    if (function->loops[index].parent != PTX_NOWHERE) index = function->loops[index].parent;
    for (uint32_t pc = function->loops[index].first; pc <= function->loops[index].last; pc++)
        if (lock_can_take(&function->code[pc])) return true;
    return false;
}

/* A counter that is claimed by compare-and-swap only goes up, where a lock is given back. */
static bool only_climbs(const Word *word) {
    for (uint32_t i = 0; word->history && i < MIN(word->changes, WORD_HISTORY); i++)
        if (word->history[i].after <= word->history[i].before) return false;
    return word->history && word->changes >= WORD_HISTORY / 2;
}

static bool loop_compares_with(const Device *device, const Waiter *waiter, unsigned lane, uint64_t value) {
    const PtxLoop *loop = waiter->spin->loop;
    PtxFrame frame = warp_frame(device, waiter->warp, waiter->spin->context);
    for (uint32_t pc = loop->first; pc <= loop->last; pc++) {
        const PtxInstr *instr = &waiter->spin->context->function->code[pc];
        for (unsigned i = 0; instr->flags & PTX_COMPARES && i < 2; i++)
            if (instr->src[i].kind == PTX_REGISTER &&
                low_bytes(ptx_row(&frame, instr->src[i])[lane], instr->size) == value)
                return true;
    }
    return false;
}

/* A thread whose turn had come at once was never seen to wait. It is the one that drew the number being
 * served. */
static Actor ticket_holder(const Device *device, const Waiter *waiter, unsigned lane) {
    const Ticket *own = lock_ticket_of(device, waiter->warp->first_thread + lane);
    if (!own || !waiter->spin->loop || !lock_only_poll(waiter->spin->polls, lane) ||
        own->address == waiter->poll->address || own->number <= waiter->poll->value ||
        !loop_compares_with(device, waiter, lane, own->number))
        return (Actor){0};
    return lock_ticket_drawer(device, own->address, waiter->poll->value);
}

/* A word is a lock if the waiter is trying to do to it what its holder did. */
static bool is_lock(const Device *device, Waiter *waiter) {
    const Word *word = waiter->word;
    const Touch *poll = waiter->poll;
    if (!word) return false;
    int bit = lock_wanted_bit(word, poll);
    waiter->holder = bit < 0 ? word->holder : word->bit_holders[bit];
    if (!waiter->holder.thread || (word->passed_on && bit < 0)) return false;
    bool same_line =
        device_site_line(device, poll->site).line == device_site_line(device, waiter->holder.site).line;
    if (word->by_ticket) return same_line;
    if (only_climbs(word) && !lock_can_take(instr_at(device, poll->site))) return false;
    if (site_in_library(device, poll->site, "semaphore")) return true;
    return same_line || lock_can_take(instr_at(device, poll->site)) || loop_can_take(device, poll->site);
}

/* An update by compare-and-swap starts from a plain read, or goes round again after a swap that worked. */
static bool is_update(const Device *device, const Waiter *waiter) {
    const PtxInstr *instr = instr_at(device, waiter->site);
    if (instr->op != PTX_ATOMIC || instr->variant != PTX_ATOM_CAS) return false;
    /* A swap that only polls succeeds too, but carries nothing from pass to pass. */
    if (waiter->poll->swapped) return waiter->spin->loop && waiter->spin->loop->deciding.count;
    return waiter->word && waiter->word->guessed;
}

static WaitKind kind_of_poll(const Device *device, Waiter *waiter, unsigned lane) {
    const Touch *poll = waiter->poll;
    const PtxInstr *instr = instr_at(device, poll->site);
    Window window;
    if (!window_open(device, waiter->warp->block, poll->address, &window)) return WAITS_FOR_NOTHING;
    waiter->word = region_word(window.region, window_offset(&window, poll->address));
    if (instr->op == PTX_MBARRIER || site_in_library(device, poll->site, "barrier")) return WAITS_FOR_PHASE;
    if (site_in_library(device, poll->site, "cooperative_groups"))
        return is_shared_address(poll->address) ? WAITS_FOR_PHASE : WAITS_FOR_GRID;
    if (is_update(device, waiter)) return WAITS_FOR_NOTHING;
    if (is_lock(device, waiter)) return WAITS_FOR_LOCK;
    waiter->holder =
        waiter->word && instr->order != PTX_WEAK ? ticket_holder(device, waiter, lane) : (Actor){0};
    if (waiter->holder.thread) return WAITS_FOR_LOCK;
    /* In a loop with a barrier, a plain load can be a proper way to wait for one's own block. */
    bool plain = instr->order == PTX_WEAK &&
                 (waiter->spin != waiter->warp->cycle || !is_shared_address(poll->address));
    return plain ? WAITS_FOR_NOTHING : WAITS_FOR_SIGNAL;
}

/* Of several polls, the telling one is of a lock, or of a word that nobody has written. */
static int interest(const Waiter *waiter) {
    if (waiter->kind == WAITS_FOR_NOTHING) return 0;
    if (waiter->kind != WAITS_FOR_SIGNAL) return 5;
    return 1 + (is_shared_address(waiter->poll->address) ? 0 : 2) +
           (waiter->word && waiter->word->changes ? 0 : 1);
}

static Waiter lane_waiter(const Device *device, Waiter base, unsigned lane) {
    Waiter best = base;
    unsigned attempts = 0;
    for (guint i = 0; i < base.spin->polls->len; i++) {
        Waiter waiter = base;
        waiter.poll = &g_array_index(base.spin->polls, Touch, i);
        if (!(waiter.poll->lanes & lane_bit(lane))) continue;
        waiter.site = waiter.poll->site;
        waiter.kind = kind_of_poll(device, &waiter, lane);
        /* A chain of tests stops at the one that fails. */
        bool follows = best.poll && waiter.kind == WAITS_FOR_SIGNAL && waiter.site != best.site;
        if (!best.poll || interest(&waiter) + follows > interest(&best)) best = waiter;
        attempts += lock_can_take(instr_at(device, waiter.site)) && waiter.site == best.site;
        if (attempts == SEARCH_WORDS) break;
    }
    if (attempts == SEARCH_WORDS) best.kind = WAITS_FOR_NOTHING;
    return best;
}

static void add(GArray *waiters, guint first, Waiter waiter) {
    for (guint i = first; i < waiters->len; i++) {
        Waiter *known = &g_array_index(waiters, Waiter, i);
        if (known->kind != waiter.kind || known->site != waiter.site ||
            known->holder.thread != waiter.holder.thread ||
            (known->poll ? known->poll->address : 0) != (waiter.poll ? waiter.poll->address : 0))
            continue;
        known->lanes |= waiter.lanes;
        return;
    }
    g_array_append_val(waiters, waiter);
}

static const Touch *strong_change(const Device *device, const Spin *cycle, unsigned lane) {
    for (guint i = 0; i < cycle->writes->len; i++) {
        const Touch *write = &g_array_index(cycle->writes, Touch, i);
        if (write->lanes & lane_bit(lane) && instr_at(device, write->site)->order != PTX_WEAK) return write;
    }
    return NULL;
}

static void add_spinners(const Device *device, GArray *waiters, Waiter base) {
    guint first = waiters->len;
    FOR_LANES(lane, base.lanes) {
        Waiter waiter = lane_waiter(device, base, lane);
        const Touch *change = base.spin == base.warp->cycle ? strong_change(device, base.spin, lane) : NULL;
        if (change && waiter.poll && base.group->state == LANES_RUNNING) {
            waiter.kind = WAITS_BY_RETRYING;
            waiter.poll = change;
            waiter.site = change->site;
        }
        waiter.lanes = lane_bit(lane);
        add(waiters, first, waiter);
    }
}

static void add_group(const Device *device, GArray *waiters, const Warp *warp, const Group *group) {
    static const GArray none;
    static const Spin idle = {.polls = (GArray *)&none, .writes = (GArray *)&none};
    Waiter waiter = {WAITS_FOR_NOTHING, warp, group, group->lanes, group_site(group), .spin = group->spin};
    if (!waiter.spin && device->recurrence && group->lanes & warp->moved)
        waiter.spin = warp->cycle ? warp->cycle : &idle;
    if (waiter.spin) {
        add_spinners(device, waiters, waiter);
        return;
    }
    waiter.kind = group->state == LANES_AT_BARRIER     ? WAITS_AT_BARRIER
                  : group->state == LANES_AT_WARP_SYNC ? WAITS_FOR_LANES
                                                       : WAITS_IN_LOCKSTEP;
    g_array_append_val(waiters, waiter);
}

static int by_warp(const void *left, const void *right) {
    const Waiter *a = left, *b = right;
    int order = warp_id_compare(warp_id(a->warp), warp_id(b->warp));
    return order ? order : (int)first_lane(a->lanes) - (int)first_lane(b->lanes);
}

Waits waits_gather(const Device *device) {
    GArray *waiters = g_array_sized_new(false, false, sizeof(Waiter), 1);
    for (guint i = 0; i < device->blocks->len; i++) {
        const Block *block = device->blocks->pdata[i];
        for (const Warp *warp = block->warps; warp < block->warps + block->launch->warps; warp++)
            for (uint32_t j = 0; j < warp->group_count; j++)
                add_group(device, waiters, warp, &warp->groups[j]);
    }
    g_array_sort(waiters, by_warp);
    const Waiter *all = (const Waiter *)waiters->data;
    Waits waits = {device, all, all + waiters->len, waiters, g_hash_table_new(NULL, NULL)};
    for (guint i = waiters->len; i-- > 0;)
        g_hash_table_insert(waits.first_of_block, GUINT_TO_POINTER(all[i].warp->block->serial),
                            (void *)&all[i]);
    return waits;
}

void waits_clear(Waits *waits) {
    g_array_unref(waits->storage);
    g_hash_table_unref(waits->first_of_block);
}

const Waiter *waits_first(const Waits *waits, WaitKind kind) {
    FOR_WAITERS(waiter, waits) if (waiter->kind == kind) return waiter;
    return NULL;
}

const Waiter *waits_of_thread(const Waits *waits, ThreadId thread) {
    const Waiter *first = g_hash_table_lookup(waits->first_of_block, GUINT_TO_POINTER(thread >> THREAD_BITS));
    if (!first) return NULL;
    FOR_BLOCK_WAITERS(waiter, waits, first->warp->block)
    if (waiter->warp->first_thread == (thread & ~(WARP_SIZE - 1U)) &&
        waiter->lanes & lane_bit(thread % WARP_SIZE))
        return waiter;
    return NULL;
}

bool waiter_needs(const Waits *waits, const Waiter *waiter, const Waiter *other) {
    const Device *device = waits->device;
    if (waiter->kind == WAITS_AT_BARRIER)
        return other->kind != WAITS_AT_BARRIER || barrier_id(device, other->warp, other->group) !=
                                                      barrier_id(device, waiter->warp, waiter->group);
    if (other->warp != waiter->warp || other == waiter) return false;
    if (waiter->kind == WAITS_IN_LOCKSTEP) return other->spin;
    LaneMask named = 0;
    FOR_LANES(lane, waiter->kind == WAITS_FOR_LANES ? waiter->lanes : 0)
    named |= collective_mask(device, waiter->warp, waiter->group, lane);
    return named & other->lanes;
}

char *waiters_describe(const Waits *waits, const Waiter *waiter, bool only_its_block, guint *count) {
    g_autoptr(GArray) threads = threads_new();
    FOR_WAITERS(other, waits)
    if (other->kind == waiter->kind && (!only_its_block || other->warp->block == waiter->warp->block) &&
        (waiter->kind == WAITS_AT_BARRIER ? sites_are_copies : sites_alike)(&waits->device->contexts,
                                                                            other->site, waiter->site))
        threads_add(threads, other->warp, other->lanes);
    if (count) *count = threads->len;
    return threads_describe(waits->device, threads);
}

static const char *doing(WaitKind kind) {
    switch (kind) {
    case WAITS_AT_BARRIER: return "at the barrier";
    case WAITS_FOR_LANES: return "at the warp operation";
    case WAITS_IN_LOCKSTEP: return "for the rest of the warp";
    case WAITS_FOR_LOCK: return "for a lock";
    case WAITS_FOR_PHASE:
    case WAITS_FOR_GRID: return "at the barrier";
    default: return "in the loop";
    }
}

void note_victims(const Waits *waits, Finding *finding) {
    struct {
        uint32_t line, threads;
        WaitKind kind;
    } places[VICTIM_LINES] = {0};
    FOR_WAITERS(waiter, waits) {
        SourceLine at = device_site_line(waits->device, waiter->site);
        int i = 0;
        while (i < VICTIM_LINES && places[i].line && places[i].line != at.line) i++;
        if (i == VICTIM_LINES || waiter->kind == WAITS_BY_RETRYING || !at.file ||
            finding_has_line(finding, at))
            continue;
        places[i].line = at.line;
        places[i].kind = waiter->kind;
        places[i].threads += lane_count(waiter->lanes);
    }
    for (int i = 0; i < VICTIM_LINES && places[i].line; i++)
        finding_note(finding, "%u more %s %s on line %u", places[i].threads,
                     plural(places[i].threads, "thread waits", "threads wait"), doing(places[i].kind),
                     places[i].line);
}
