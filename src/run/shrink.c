/* Makes a failing schedule short enough to step through. The run's moves are recorded as a script, after
 * which warps run in order; then moves are dropped or joined for as long as the finding stays. */
#include "run/trial.h"

/* Someone is waiting for the replay to open. The limits are on work, not time, so that it is the same replay
 * on every machine. */
enum { ATTEMPT_LIMIT = 120, WORK_LIMIT = 8 * 1000 * 1000, LONGEST_SCRIPT = 2000 };

typedef struct {
    const Search *search;
    uint32_t index;
    const Finding *finding;
    Schedule best;
    uint32_t attempts;
    uint64_t work;
} Shrinker;

static bool shows(Shrinker *shrinker, const Schedule *schedule, GArray *record) {
    Simulation simulation = simulation_unwatched(shrinker->search->simulation);
    simulation.record = record;
    SimRun *run = trial_run(shrinker->search, &simulation, shrinker->index, schedule, NULL);
    shrinker->attempts++;
    if (!run) return false;
    bool found = false;
    for (guint i = 0; i < run->findings->len; i++) {
        const Finding *finding = run->findings->pdata[i];
        found |= finding->hangs == shrinker->finding->hangs && findings_alike(finding, shrinker->finding);
    }
    shrinker->work += device_instructions(run->device);
    sim_run_free(run);
    return found;
}

static bool spent(const Shrinker *shrinker) {
    return shrinker->attempts >= ATTEMPT_LIMIT || shrinker->work >= WORK_LIMIT;
}

static void join_neighbours(GArray *script) {
    guint kept = 0;
    Move *moves = (Move *)script->data;
    for (guint i = 0; i < script->len; i++) {
        if (kept && warp_id_compare(moves[kept - 1].warp, moves[i].warp) == 0 &&
            moves[kept - 1].lanes == moves[i].lanes)
            moves[kept - 1].turns += moves[i].turns;
        else
            moves[kept++] = moves[i];
    }
    g_array_set_size(script, kept);
}

/* Takes `script`. */
static bool try_script(Shrinker *shrinker, GArray *script) {
    join_neighbours(script);
    Schedule candidate = {shrinker->best.strategy, shrinker->best.seed, script, shrinker->best.stale};
    g_autoptr(GArray) record = g_array_new(false, false, sizeof(Move));
    bool kept = !spent(shrinker) && shows(shrinker, &candidate, record);
    schedule_clear(kept ? &shrinker->best : &candidate);
    if (kept) shrinker->best = candidate;
    return kept;
}

static bool try_without(Shrinker *shrinker, guint first, guint count) {
    GArray *script = g_array_copy(shrinker->best.script);
    return try_script(shrinker, g_array_remove_range(script, first, MIN(count, script->len - first)));
}

static void cut_tail(Shrinker *shrinker) {
    for (guint too_short = 0; too_short < shrinker->best.script->len && !spent(shrinker);) {
        guint length = too_short ? (too_short + shrinker->best.script->len) / 2 : 0;
        if (!try_without(shrinker, length, G_MAXUINT)) too_short = length + 1;
    }
}

static void cut_runs(Shrinker *shrinker) {
    for (guint size = MAX(shrinker->best.script->len / 2, 1); size && !spent(shrinker); size /= 2)
        for (guint first = 0; first < shrinker->best.script->len && !spent(shrinker);)
            if (!try_without(shrinker, first, size)) first += size;
}

/* Brings a warp's next move forward to follow its last, which saves two switches if they were not needed. */
static void gather_moves(Shrinker *shrinker) {
    for (guint i = 0; i + 2 < shrinker->best.script->len && !spent(shrinker); i++) {
        const Move *moves = (const Move *)shrinker->best.script->data;
        guint next = i + 1;
        while (next < shrinker->best.script->len && warp_id_compare(moves[next].warp, moves[i].warp) != 0)
            next++;
        if (next == i + 1 || next == shrinker->best.script->len) continue;
        GArray *script = g_array_remove_index(g_array_copy(shrinker->best.script), next);
        guint length = shrinker->best.script->len;
        if (try_script(shrinker, g_array_insert_val(script, i + 1, moves[next])) &&
            shrinker->best.script->len < length)
            i--;
    }
}

Schedule search_shrink(const Search *search, uint32_t index, const Schedule *failing,
                       const Finding *finding) {
    Shrinker shrinker = {search, index, finding,
                         .best = {failing->strategy, failing->seed, NULL, failing->stale}};
    bool plain = failing->strategy == STRATEGY_IN_ORDER || failing->strategy == STRATEGY_REVERSED;
    if (plain || failing->script) return schedule_copy(failing);
    g_autoptr(GArray) record = g_array_new(false, false, sizeof(Move));
    if (!shows(&shrinker, failing, record) || !try_script(&shrinker, g_array_copy(record)))
        return schedule_copy(failing);
    cut_tail(&shrinker);
    cut_runs(&shrinker);
    gather_moves(&shrinker);
    if (shrinker.best.script->len > LONGEST_SCRIPT) schedule_clear(&shrinker.best);
    return shrinker.best;
}
