/* Compares one lap with the next. */
#include "sim/drift_parts.h"
#include "sim/recurrence.h"

enum {
    STATE_LIMIT = 64 << 20,
    LAP_LIMIT = 8, /* marks spread at least one step a lap, and a counter has few copies */
};

static void free_copy(void *data) {
    Copy *copy = data;
    g_free(copy->registers);
    g_free(copy->predicates);
    g_free(copy);
}

static void copy_warp(Warp *warp, void *data) {
    uint32_t registers = warp->register_capacity, predicates = warp->predicate_capacity;
    Copy *copy = g_malloc0(sizeof *copy + (registers + predicates) * sizeof(Marks));
    *copy = (Copy){registers,
                   predicates,
                   warp->local_size,
                   g_memdup2(warp->registers, registers * sizeof(PtxRow)),
                   g_memdup2(warp->predicates, predicates * sizeof(LaneMask)),
                   .aside = {0}};
    g_hash_table_insert(data, warp, copy);
}

Drift *drift_new(const Device *device, uint32_t visits) {
    if (device->state_bytes > STATE_LIMIT) return NULL;
    Drift *drift = g_new(Drift, 1);
    *drift = (Drift){g_hash_table_new_full(NULL, NULL, NULL, free_copy),
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL),
                     fingerprint_places(device),
                     .visits = visits,
                     .visits_left = visits};
    each_warp(device, copy_warp, drift->copies);
    return drift;
}

void drift_free(Drift *drift) {
    g_hash_table_unref(drift->copies);
    g_hash_table_unref(drift->drifts);
    g_hash_table_unref(drift->marked);
    g_hash_table_unref(drift->before);
    g_free(drift);
}

Copy *drift_copy_of(const Drift *drift, const Warp *warp) {
    Copy *copy = g_hash_table_lookup(drift->copies, warp);
    bool fits = copy && copy->register_count == warp->register_capacity &&
                copy->predicate_count == warp->predicate_capacity && copy->local_size == warp->local_size;
    return fits ? copy : NULL;
}

/* The end of a lap, at which all that differs or is marked comes to drift. */
typedef struct {
    Device *device;
    Drift *drift;
    bool grew;
} Lap;

static void settle_marks(Lap *lap, Marks *marks, LaneMask differs) {
    lap->grew |= ((marks->marked | differs) & ~marks->drifts) != 0;
    marks->marked = marks->drifts |= marks->marked | differs;
}

static void settle_warp(Warp *warp, void *data) {
    Lap *lap = data;
    Copy *copy = drift_copy_of(lap->drift, warp);
    lap->drift->decides |= !copy;
    for (uint32_t i = 0; copy && i < copy->register_count; i++) {
        LaneMask differs = 0;
        FOR_LANES(lane, warp->live)
        differs |= warp->registers[i].lane[lane] != copy->registers[i].lane[lane] ? lane_bit(lane) : 0;
        settle_marks(lap, &copy->marks[i], differs);
        copy->registers[i] = warp->registers[i];
    }
    for (uint32_t i = 0; copy && i < copy->predicate_count; i++) {
        settle_marks(lap, &copy->marks[copy->register_count + i], warp->predicates[i] ^ copy->predicates[i]);
        copy->predicates[i] = warp->predicates[i];
    }
}

static void settle_memory(Lap *lap) {
    Drift *drift = lap->drift;
    GHashTableIter each;
    void *byte, *before;
    for (g_hash_table_iter_init(&each, drift->before); g_hash_table_iter_next(&each, &byte, &before);)
        if (*(const uint8_t *)byte != GPOINTER_TO_UINT(before) || g_hash_table_contains(drift->marked, byte))
            lap->grew |= g_hash_table_add(drift->drifts, byte);
    g_hash_table_remove_all(drift->before);
    for (g_hash_table_iter_init(&each, drift->drifts); g_hash_table_iter_next(&each, &byte, NULL);)
        g_hash_table_add(drift->marked, byte);
}

/* Lanes that wait take no step, but have an instruction half done, or memory that they watch. */
static void follow_waiters(Warp *warp, void *data) {
    Lap *lap = data;
    for (Group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        for (guint i = 0; group->spin && i < group->spin->polls->len; i++)
            lap->drift->decides |= drift_covers(lap->drift, &g_array_index(group->spin->polls, Touch, i));
        if (group->spin || group->state == LANES_RUNNING) continue;
        Step step = group_step(lap->device, warp, group);
        if (step.instr->op == PTX_WARP || step.instr->op == PTX_BARRIER) drift_step(&step);
    }
}

DriftStatus drift_review(Drift *drift, Device *device) {
    if (drift->decides) return DRIFT_DECIDES;
    if (fingerprint_places(device) != drift->places || --drift->visits_left) return DRIFT_IN_LAP;
    Lap lap = {device, drift, false};
    each_warp(device, settle_warp, &lap);
    if (drift->decides) return DRIFT_DECIDES;
    settle_memory(&lap);
    each_warp(device, follow_waiters, &lap);
    drift->visits_left = drift->visits;
    if (drift->decides || ++drift->laps > LAP_LIMIT) return DRIFT_DECIDES;
    return lap.grew ? DRIFT_NEW_LAP : DRIFT_RECURS;
}
