#include "sim/vigil.h"

#include "sim/access.h"

enum {
    FIRST_PASS = 32, /* by which a forecast has hurried most waits that it can */
    /* In warp instructions. A vigil that shows something to doubt is lengthened, twice, and the wait may well
     * give up by itself meanwhile. Most show nothing, so a run has only a few. */
    SHORT_LENGTH = 1 << 13,
    GROWTH = 32,
    LONG_LENGTH = SHORT_LENGTH * GROWTH * GROWTH,
    ALLOWANCE = 3 * SHORT_LENGTH,
    FORCING_LENGTH = 1 << 12,
    AFTER_A_LEAP = 1 << 9,
    PLACE_LIMIT = 256,
};

/* A comparison that decides, as the vigil's lane has seen it. */
typedef struct {
    Site site;
    uint64_t first_gap, last_gap;
    int64_t least, most; /* away from that, in the high bits */
    uint64_t count, widened_at;
    uint8_t spare_bits;
    bool is_turned;
    bool was_hurried;    /* a leap has moved it, so the wait itself might go on doing so, however slowly */
    uint64_t results[2]; /* how often it had each */
} Test;

typedef struct Vigil {
    Warp *warp;
    const Context *context;
    const PtxLoop *loop;
    unsigned lane;
    uint64_t ran, length;
    GArray *tests;
    GHashTable *polled, *changed; /* addresses */
    uint64_t forcing_length;      /* of each stage, once tests are being turned */
    uint64_t tallies_from;        /* see vigil_note_leap */
} Vigil;

void vigil_loop_head(Device *device, Warp *warp, const Group *group, const PtxLoop *loop,
                     const LoopMark *mark) {
    const Schedule *schedule = device->config.schedule;
    if (mark->passes != FIRST_PASS || mark->polls == warp->block->polls || device->vigil || device->hashing ||
        device->vigil_spent >= ALLOWANCE || !schedule_outwaits(schedule) || schedule->stale)
        return;
    device->vigil = g_new(Vigil, 1);
    *device->vigil = (Vigil){warp,
                             group->context,
                             loop,
                             first_lane(group->lanes),
                             .length = SHORT_LENGTH,
                             g_array_new(false, false, sizeof(Test)),
                             g_hash_table_new(NULL, NULL),
                             g_hash_table_new(NULL, NULL)};
}

void vigil_end(Device *device) {
    Vigil *vigil = g_steal_pointer(&device->vigil);
    if (!vigil) return;
    device->vigil_spent += vigil->ran;
    g_array_unref(vigil->tests);
    g_hash_table_unref(vigil->polled);
    g_hash_table_unref(vigil->changed);
    g_free(vigil);
}

static bool is_watched(const Step *step) {
    const Vigil *vigil = step->device->vigil;
    return vigil && vigil->warp == step->warp && step->group->lanes & lane_bit(vigil->lane);
}

void vigil_note_touch(const Step *step, const Touch *touch, bool writes) {
    Vigil *vigil = step->device->vigil;
    if (!is_watched(step) || vigil->length != SHORT_LENGTH) return;
    bool polls = step->instr->flags & PTX_DECIDES &&
                 (step->instr->order != PTX_WEAK || step->instr->op == PTX_MBARRIER);
    if (writes ? touch->changed : polls && g_hash_table_size(vigil->polled) < PLACE_LIMIT)
        g_hash_table_add(writes ? vigil->changed : vigil->polled, GSIZE_TO_POINTER(touch->address));
}

/* A loop that changes all that it polls, as one that draws work does, waits for nobody. */
static bool awaits_a_word(const Vigil *vigil) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, vigil->polled);
    for (void *address; g_hash_table_iter_next(&iterator, &address, NULL);)
        if (!g_hash_table_contains(vigil->changed, address)) return true;
    return false;
}

/* A count widens its range to the end. Random numbers soon stop, but leave most of theirs unmet. A few values
 * that come round again, as in a search of some queues, do neither. */
static bool meets_new_values(const Vigil *vigil, const Test *test) {
    enum { EARLY_PART = 64 };
    uint64_t range = ((uint64_t)test->most - (uint64_t)test->least) >> test->spare_bits;
    return test->was_hurried || test->widened_at > vigil->length / (range > test->count / 8 ? EARLY_PART : 2);
}

/* A lap that has been met only once or twice is too long to wait for. */
static bool has_one_result(const Test *test) {
    enum { FEW = 4 };
    return MIN(test->results[0], test->results[1]) < (test->was_hurried ? FEW : 1);
}

static GPtrArray *doubtful_tests(const Vigil *vigil) {
    GPtrArray *tests = g_ptr_array_new();
    for (guint i = 0; i < vigil->tests->len; i++) {
        Test *test = &g_array_index(vigil->tests, Test, i);
        if (!test->is_turned && has_one_result(test) && meets_new_values(vigil, test))
            g_ptr_array_add(tests, test);
    }
    return tests;
}

/* The test that is turned round may count only when another has its rare result, as every 1,000th try. */
static uint64_t forcing_length(const Vigil *vigil) {
    uint64_t length = FORCING_LENGTH;
    for (guint i = 0; i < vigil->tests->len; i++) {
        const Test *test = &g_array_index(vigil->tests, Test, i);
        uint64_t rarer = MIN(test->results[0], test->results[1]);
        if (!has_one_result(test)) length = MAX(length, 2 * vigil->ran / rarer);
    }
    return length;
}

/* Leaps come early, and may have led to a result that takes far longer to meet again. */
static void forget_results(const Vigil *vigil) {
    for (guint i = 0; i < vigil->tests->len; i++)
        memset(g_array_index(vigil->tests, Test, i).results, 0, sizeof(uint64_t[2]));
}

/* Schedules take turns at which test is turned first. A way out may lie behind several, as when that one only
 * counts a lap, so the rest follow, with any that it has set moving. */
static void next_stage(Device *device, Vigil *vigil) {
    g_autoptr(GPtrArray) tests = doubtful_tests(vigil);
    if (!tests->len || !awaits_a_word(vigil)) {
        vigil_end(device);
    } else if (vigil->length < LONG_LENGTH) {
        vigil->length *= GROWTH;
        if (vigil->tallies_from) forget_results(vigil);
    } else {
        const Schedule *schedule = device->config.schedule;
        guint first = (schedule->seed + schedule->strategy) % tests->len;
        for (guint i = 0; i < tests->len; i++)
            ((Test *)tests->pdata[i])->is_turned = vigil->forcing_length || i == first;
        if (!vigil->forcing_length) vigil->forcing_length = forcing_length(vigil);
        vigil->length += vigil->forcing_length;
    }
}

/* What a vigil costs is not the program's work, so the budget grows by it. That includes what other blocks do
 * while its warp is at a barrier, since they wait for as long. */
void vigil_note(const Step *step) {
    Device *device = step->device;
    Vigil *vigil = device->vigil;
    device->config.budget += device->config.budget < UINT64_MAX;
    device->progress_at = device->instructions;
    if (is_watched(step)) step->warp->patience = 0;
    if (is_watched(step) && place_in_loop(step->group, vigil->context, vigil->loop) == PTX_NOWHERE) {
        device->outwaited |= vigil->length > SHORT_LENGTH;
        vigil_end(device);
    } else if (++vigil->ran >= vigil->length) {
        next_stage(device, vigil);
    }
}

static Test *test_at(Vigil *vigil, Site site, uint64_t gap) {
    for (guint i = 0; i < vigil->tests->len; i++)
        if (g_array_index(vigil->tests, Test, i).site == site) return &g_array_index(vigil->tests, Test, i);
    Test test = {site, .first_gap = gap, .last_gap = gap};
    g_array_append_val(vigil->tests, test);
    return &g_array_index(vigil->tests, Test, vigil->tests->len - 1);
}

static void turn_round(const Step *step) {
    step->device->forced = step_actor(step, step->device->vigil->lane);
    for (unsigned i = 0; i < G_N_ELEMENTS(step->instr->dst); i++)
        if (step->instr->dst[i].kind == PTX_PREDICATE)
            step->frame.predicates[step->instr->dst[i].index] ^= step->lanes;
}

void vigil_note_result(const Step *step) {
    enum { DECIDING_COMPARISON = PTX_COMPARES | PTX_DECIDES };
    const PtxInstr *instr = step->instr;
    Vigil *vigil = step->device->vigil;
    if ((instr->flags & DECIDING_COMPARISON) != DECIDING_COMPARISON || instr->dst[0].kind != PTX_PREDICATE ||
        !is_watched(step) || !(step->lanes & lane_bit(vigil->lane)))
        return;
    uint64_t gap = step_source(step, 0)[vigil->lane] - step_source(step, 1)[vigil->lane];
    Test *test = test_at(vigil, step->site, gap);
    if (test->is_turned) turn_round(step);
    test->spare_bits = 64 - 8 * instr->size;
    test->count++;
    int64_t away = (int64_t)((gap - test->first_gap) << test->spare_bits);
    if (away < test->least || away > test->most) test->widened_at = vigil->ran;
    test->was_hurried |= vigil->ran < vigil->tallies_from && gap != test->last_gap;
    test->last_gap = gap;
    test->least = MIN(test->least, away);
    test->most = MAX(test->most, away);
    test->results[operand_value(&step->frame, instr->dst[0], vigil->lane)] +=
        vigil->ran >= vigil->tallies_from;
}

/* A leap ends just before a test's rare result, which the vigil could not count on meeting again. */
void vigil_note_leap(const Device *device, const Warp *warp) {
    if (device->vigil && device->vigil->warp == warp)
        device->vigil->tallies_from = device->vigil->ran + AFTER_A_LEAP;
}

bool vigil_holds(Device *device, const Warp *warp) {
    const Vigil *vigil = device->vigil;
    if (!vigil || vigil->warp != warp) return false;
    for (const Group *group = warp->groups; group < warp->groups + warp->group_count; group++)
        if (group->lanes & lane_bit(vigil->lane) && group->state != LANES_SPINNING) return true;
    vigil_end(device);
    return false;
}
