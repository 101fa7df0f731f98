#include "sim/recurrence.h"

#include "sim/drift.h"
#include "sim/lock.h"
#include "sim/scheduler.h"
#include "sim/spin.h"
#include "sim/stall.h"
#include "sim/warp.h"

enum {
    FIRST_WAIT =
        8192, /* warp instructions with no exit before the first search, which doubles with each failure */
    WAIT_PER_WARP = 256,
    SEARCH_SHARE = 4,  /* a search may take this fraction of the wait, which bounds what a long kernel pays */
    FIRST_SPAN = 8,    /* rounds between the first two checkpoints */
    TOUCH_LIMIT = 512, /* in one warp's record, which is only for the report */
    ESCAPE_LENGTH = 40000,
    FIRST_LAPS = 3, /* lengths of lap that the first search tries, for a state that drifts */
};

typedef enum { SEARCHING, ESCAPING, PROVED } Stage;

/* What has happened since the checkpoint. */
typedef struct {
    GHashTable *changes;  /* hashes of a place with a value that it took */
    GHashTable *changed;  /* places */
    GHashTable *tallies;  /* places that are added to with the result unused, and are left out of the hash */
    GArray *mapped_polls; /* of Touch */
    bool spoiled;         /* the host may have had a hand in it */
    bool backs_off;       /* a thread failed to take one lock while it held another */
    bool slept, slept_unevenly;
    uint32_t sleep;
} Span;

typedef struct Recurrence {
    Stage stage;
    Strategy strategy; /* to go back to */
    uint64_t began_at, ends_at;
    uint64_t rounds, span_rounds;
    const Warp *witness; /* comparing one warp first saves hashing all of them in every round */
    uint64_t witness_print, device_print, clock_reads, outside_changes, releases;
    bool counts_tallies; /* someone reads one, so they are state like any other */
    bool escaped, tried_escape;
    uint32_t visits; /* 0 until a plain repeat has been given up; then see drift_new */
    Drift *drift;
    Span span;
} Recurrence;

static uint64_t wait_length(const Device *device) {
    return (FIRST_WAIT + (uint64_t)WAIT_PER_WARP * device->scheduler->running_warps)
           << MIN(device->recurrence_failures, 30);
}

static void forget_cycle(Warp *warp, G_GNUC_UNUSED void *data) {
    g_clear_pointer(&warp->cycle, spin_free);
    warp->moved = 0;
}

static void clear_span(Span *span) {
    g_clear_pointer(&span->changes, g_hash_table_unref);
    g_clear_pointer(&span->changed, g_hash_table_unref);
    g_clear_pointer(&span->tallies, g_hash_table_unref);
    g_clear_pointer(&span->mapped_polls, g_array_unref);
}

static void checkpoint(Device *device, uint64_t rounds) {
    Recurrence *recurrence = device->recurrence;
    clear_span(&recurrence->span);
    recurrence->span =
        (Span){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
               .mapped_polls = g_array_new(false, false, sizeof(Touch))};
    each_warp(device, forget_cycle, NULL);
    recurrence->rounds = 0;
    recurrence->span_rounds = rounds;
    recurrence->witness = scheduler_front(device->scheduler);
    recurrence->witness_print = fingerprint_warp(device, recurrence->witness) + device->memory_hash;
    recurrence->device_print = fingerprint_device(device);
    recurrence->clock_reads = device->clock_reads;
    recurrence->outside_changes = device->outside_changes;
    recurrence->releases = device->releases;
}

static void start_lap(Device *device, uint64_t rounds) {
    Recurrence *recurrence = device->recurrence;
    g_clear_pointer(&recurrence->drift, drift_free);
    if (recurrence->visits) recurrence->drift = drift_new(device, recurrence->visits);
    device->drift = recurrence->drift;
    checkpoint(device, rounds);
}

static void search(Device *device) {
    Recurrence *recurrence = device->recurrence;
    recurrence->stage = SEARCHING;
    recurrence->ends_at = device->instructions + wait_length(device) / SEARCH_SHARE;
    device->scheduler->strategy = recurrence->strategy;
    start_lap(device, FIRST_SPAN);
}

void recurrence_end(Device *device) {
    Recurrence *recurrence = device->recurrence;
    if (!recurrence) return;
    device->scheduler->strategy = recurrence->strategy;
    device->recurrence_tried_at = device->instructions;
    device->hashing = false;
    device->drift = NULL;
    g_clear_pointer(&recurrence->drift, drift_free);
    each_warp(device, forget_cycle, NULL);
    clear_span(&recurrence->span);
    g_clear_pointer(&device->recurrence, g_free);
}

static Spin *cycle_of(Warp *warp) {
    if (!warp->cycle) warp->cycle = spin_new();
    return warp->cycle;
}

static void record(GArray *touches, Touch touch) {
    for (guint i = touches->len; i-- > 0 && touches->len - i <= 2 * WARP_SIZE;) {
        Touch *known = &g_array_index(touches, Touch, i);
        if (known->bytes != touch.bytes || known->site != touch.site || known->changed != touch.changed)
            continue;
        known->lanes |= touch.lanes;
        return;
    }
    if (touches->len < TOUCH_LIMIT) g_array_append_val(touches, touch);
}

void recurrence_note_read(const Step *step, Touch touch, bool decides) {
    Recurrence *recurrence = step->device->recurrence;
    Span *span = &recurrence->span;
    if (recurrence->stage != SEARCHING || !(step->instr->flags & PTX_RESULT_USED)) return;
    if (g_hash_table_contains(span->tallies, touch.bytes)) span->spoiled = recurrence->counts_tallies = true;
    if (touch.mapped) touches_add(span->mapped_polls, touch);
    if (decides && !drift_covers(recurrence->drift, &touch)) record(cycle_of(step->warp)->polls, touch);
}

static bool is_tally(const Recurrence *recurrence, const PtxInstr *instr) {
    return !recurrence->counts_tallies && !recurrence->drift && instr->op == PTX_ATOMIC &&
           instr->variant == PTX_ATOM_ADD && !(instr->flags & PTX_RESULT_USED);
}

void recurrence_note_write(const Step *step, Touch touch) {
    Recurrence *recurrence = step->device->recurrence;
    Span *span = &recurrence->span;
    if (!touch.changed) {
        span->backs_off |= lock_can_take(step->instr) && step->warp->locks_held[first_lane(touch.lanes)];
        return;
    }
    span->spoiled |= touch.mapped;
    if (drift_covers(recurrence->drift, &touch)) return;
    if (is_tally(recurrence, step->instr)) {
        g_hash_table_add(span->tallies, (void *)touch.bytes);
        return;
    }
    uint64_t where = GPOINTER_TO_SIZE(touch.bytes);
    void *change = GSIZE_TO_POINTER(hash_add(where, touch.value));
    step->device->memory_hash ^=
        hash_of_change(where, touch.bytes, (const uint8_t *)&touch.value, touch.size);
    if (recurrence->stage == ESCAPING) {
        recurrence->escaped |= !g_hash_table_contains(span->changes, change);
        return;
    }
    g_hash_table_add(span->changes, change);
    g_hash_table_add(span->changed, (void *)touch.bytes);
    record(cycle_of(step->warp)->writes, touch);
}

/* On a GPU, lanes that sleep at one instruction come back together, whatever each asked for. */
void recurrence_note_sleep(const Step *step) {
    Span *span = &step->device->recurrence->span;
    uint32_t sleep = 0;
    FOR_LANES(lane, step->lanes) sleep = MAX(sleep, (uint32_t)step_source(step, 0)[lane]);
    span->slept_unevenly |= span->slept && sleep != span->sleep;
    span->slept = true;
    span->sleep = sleep;
}

static bool disturbed(const Device *device) {
    const Recurrence *recurrence = device->recurrence;
    if (recurrence->outside_changes != device->outside_changes || recurrence->releases != device->releases)
        return true;
    for (guint i = 0; i < recurrence->span.mapped_polls->len; i++)
        if (touch_outdated(&g_array_index(recurrence->span.mapped_polls, Touch, i))) return true;
    return false;
}

typedef struct {
    const Device *device;
    bool unfair;  /* some lanes that could move have not */
    bool starved; /* some lanes only watch a word that others keep changing, and never look at the right time
                   */
    bool misses_tally;
} Review;

static void review_polls(Review *review, const Spin *spin, LaneMask watchers) {
    const Span *span = &review->device->recurrence->span;
    for (guint i = 0; spin && i < spin->polls->len; i++) {
        const Touch *poll = &g_array_index(spin->polls, Touch, i);
        review->starved |= poll->lanes & watchers && g_hash_table_contains(span->changed, poll->bytes);
        review->misses_tally |= g_hash_table_contains(span->tallies, poll->bytes);
    }
}

static void review_warp(Warp *warp, void *data) {
    Review *review = data;
    LaneMask watchers = ALL_LANES;
    for (guint i = 0; warp->cycle && i < warp->cycle->writes->len; i++)
        watchers &= ~g_array_index(warp->cycle->writes, Touch, i).lanes;
    review_polls(review, warp->cycle, watchers);
    for (const Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        review->unfair |= group_can_run(review->device, warp, group) && group->lanes & ~warp->moved;
        review_polls(review, group->spin, watchers);
    }
}

static void wake_all(Warp *warp, G_GNUC_UNUSED void *data) {
    warp->asleep = 0;
}

/* Warps that back off for different times come back one at a time. They will need that again, so it stays
 * so. */
static void follow_sleeps(Device *device) {
    each_warp(device, wake_all, NULL);
    device->scheduler->sleepers_lag = true;
    device->scheduler->strategy = device->recurrence->strategy = STRATEGY_LAG;
}

/* A repeat that needs one thread to be unlucky for ever, or that sleeps may break up, is not yet a hang on a
 * real GPU. It is one if random timing does not end it either. */
static void conclude(Device *device, const Review *review) {
    Recurrence *recurrence = device->recurrence;
    const Span *span = &recurrence->span;
    bool needs_luck = review->starved && !span->backs_off;
    device->drift = NULL;
    stall_needs_a_block(device);
    if (strategy_start_more(device, 1 + device->blocks->len, true) || wake_timed(device, true)) {
        search(device);
    } else if (g_hash_table_size(span->changed) && (needs_luck || span->slept) && !recurrence->tried_escape) {
        recurrence->stage = ESCAPING;
        recurrence->tried_escape = true;
        recurrence->ends_at = device->instructions + MAX(ESCAPE_LENGTH, wait_length(device));
        device->scheduler->strategy = needs_luck ? STRATEGY_SPLIT : STRATEGY_RANDOM;
        if (span->slept_unevenly && span->backs_off) follow_sleeps(device);
    } else {
        recurrence->stage = PROVED;
    }
}

/* The state has come back. Returns whether that counts. */
static bool weigh_repeat(Device *device) {
    Recurrence *recurrence = device->recurrence;
    if (recurrence->span.spoiled || recurrence->clock_reads != device->clock_reads || disturbed(device))
        return false;
    Review review = {.device = device};
    each_warp(device, review_warp, &review);
    if (review.misses_tally) recurrence->span.spoiled = recurrence->counts_tallies = true;
    if (review.unfair || review.misses_tally) return false;
    conclude(device, &review);
    return true;
}

static void compare(Device *device) {
    const Recurrence *recurrence = device->recurrence;
    if (recurrence->witness_print == fingerprint_warp(device, recurrence->witness) + device->memory_hash &&
        !recurrence->span.spoiled && recurrence->device_print == fingerprint_device(device))
        weigh_repeat(device);
}

/* A value that only seems to drift, such as a phase bit, repeats over a longer lap. */
static void compare_with_drift(Device *device) {
    Recurrence *recurrence = device->recurrence;
    DriftStatus status =
        recurrence->releases == device->releases ? drift_review(recurrence->drift, device) : DRIFT_DECIDES;
    if (status == DRIFT_NEW_LAP) checkpoint(device, recurrence->span_rounds);
    if (status < DRIFT_RECURS || (status == DRIFT_RECURS && weigh_repeat(device))) return;
    if (++recurrence->visits > FIRST_LAPS + 2 * device->recurrence_failures)
        recurrence->ends_at = device->instructions;
    else
        start_lap(device, recurrence->span_rounds);
}

static void run_round(Device *device) {
    Scheduler *scheduler = device->scheduler;
    for (guint left = scheduler_ready_count(scheduler); left && !device->faulted; left--) {
        scheduler_turn(device, warp_choose(device, scheduler_front(scheduler)));
        scheduler_yield(device);
    }
    wake_changed(device, G_MAXUINT, true);
}

static void search_round(Device *device) {
    Recurrence *recurrence = device->recurrence;
    run_round(device);
    if (device->faulted || device->progress_at > recurrence->began_at ||
        !scheduler_ready_count(device->scheduler))
        return;
    wake_writers(device);
    if (++recurrence->rounds > recurrence->span_rounds)
        start_lap(device, 2 * recurrence->span_rounds);
    else if (recurrence->drift)
        compare_with_drift(device);
    else
        compare(device);
}

/* Where a warp has several rivals, one takes the lock that another gives back, however long they sleep. */
static bool has_one_rival(const Warp *warp) {
    LaneMask lanes = 0;
    for (guint i = 0; i < warp->cycle->polls->len; i++)
        lanes |= g_array_index(warp->cycle->polls, Touch, i).lanes;
    return lane_count(lanes) <= 1;
}

static void note_escape(Warp *warp, void *data) {
    Device *device = data;
    const Span *span = &device->recurrence->span;
    if (!span->backs_off || !warp->cycle || !warp->cycle->writes->len ||
        (span->slept_unevenly && has_one_rival(warp)))
        return;
    const Touch *write = &g_array_index(warp->cycle->writes, Touch, 0);
    fault_report(device, (Fault){FAULT_LIVELOCK_BROKEN,
                                 {warp->first_thread + first_lane(write->lanes), write->site},
                                 .address = write->address});
}

static void begin(Device *device) {
    device->recurrence = g_new0(Recurrence, 1);
    device->recurrence->strategy = device->scheduler->strategy;
    device->recurrence->began_at = device->instructions;
    device->hashing = true;
    search(device);
}

bool recurrence_advance(Device *device) {
    if (!device->recurrence) {
        if (device->instructions - MAX(device->progress_at, device->recurrence_tried_at) <
            wait_length(device))
            return false;
        if (device->progress_at > device->recurrence_tried_at) device->recurrence_failures /= 2;
        begin(device);
    }
    Recurrence *recurrence = device->recurrence;
    bool moved_on = recurrence->escaped || device->progress_at > recurrence->began_at;
    bool over = device->instructions >= recurrence->ends_at;
    if (over && !moved_on && recurrence->stage == SEARCHING && !recurrence->visits) {
        recurrence->visits = 1;
    } else if (moved_on || (over && recurrence->stage == SEARCHING)) {
        if (recurrence->stage == ESCAPING) each_warp(device, note_escape, device);
        device->recurrence_failures += recurrence->stage == SEARCHING;
        recurrence_end(device);
        return false;
    }
    if (over) search(device);
    if (recurrence->stage == ESCAPING) return false;
    search_round(device);
    return true;
}

bool recurrence_holds(Device *device) {
    if (!device->recurrence || device->recurrence->stage != PROVED) return false;
    if (!disturbed(device) && !wake_changed(device, G_MAXUINT, false)) return true;
    recurrence_end(device);
    return false;
}
