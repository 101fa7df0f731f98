#include "run/search.h"

#include "run/trial.h"

enum {
    DEFAULT_EFFORT = 16 * 1000 * 1000, /* about a second of one core */
    MOST_SCHEDULES = 200,
    WITH_HOST_THREADS = 24,
    FEWEST_SCHEDULES = 3,
    /* After an error that lets a run finish, such as a race, a hang would tell more, so the search goes on
     * for a while. A caller that sets the number of schedules wants its answer sooner. */
    AFTER_ERROR = 64,
    AFTER_ERROR_WHEN_SET = 16,
    RACES_SHOWN = 5,
};

/* What is kept of a run once its device is gone. */
typedef struct {
    GPtrArray *findings;
    GBytes *output;
    GError *error;
    RunEnd end;
    uint64_t instructions;
} Outcome;

typedef struct {
    const Search *search;
    Simulation simulation;
    GMutex lock;
    GArray *outcomes;
    uint32_t next, count; /* the count only falls, and only for a reason that a lower schedule gave */
} Progress;

uint32_t search_rank(const Search *search, uint32_t index) {
    uint32_t inputs = MAX(search->inputs, 1);
    return index < PLAIN_SCHEDULES * inputs ? index % PLAIN_SCHEDULES
                                            : index - PLAIN_SCHEDULES * (inputs - 1);
}

const DeviceProfile *search_other_profile(const Search *search, uint32_t index) {
    return search_rank(search, index) == STRATEGY_ROUND_ROBIN ? search->other_profile : NULL;
}

static uint32_t schedules_worth_trying(const Search *search, const SimRun *first) {
    if (search->only) return 1;
    if (search->schedules) return search->schedules;
    HostCounts host = host_counts(first->host);
    uint64_t effort = search->effort ? search->effort : DEFAULT_EFFORT;
    uint64_t affordable = effort / (1 + device_instructions(first->device) + host.work);
    bool host_has_choices = host.threads > 1 || host.streams > 1;
    uint32_t least = host_has_choices ? WITH_HOST_THREADS : EVERY_STRATEGY;
    if (!device_launch_view(first->device, 0) && !host_has_choices && !host.host_functions) return 1;
    return affordable ? CLAMP(affordable, least, MOST_SCHEDULES) : FEWEST_SCHEDULES;
}

static uint32_t last_worth_running(const Search *search, uint32_t index, const Outcome *outcome) {
    if (outcome->error || outcome->end != RUN_FINISHED) return index;
    if (!findings_have_error(outcome->findings)) return UINT32_MAX - 1;
    return index + (search->schedules ? AFTER_ERROR_WHEN_SET : AFTER_ERROR);
}

static void run_one(Progress *progress, Simulation *simulation, uint32_t index) {
    const Search *search = progress->search;
    bool in_order = search->last_in_order && index + search->last_in_order >= search->schedules;
    Schedule schedule =
        search->only ? *search->only : schedule_nth(search->seed, in_order ? 0 : search_rank(search, index));
    Outcome outcome = {0};
    SimRun *run = trial_run(search, simulation, index, &schedule, &outcome.error);
    if (run) {
        outcome = (Outcome){g_ptr_array_ref(run->findings), g_bytes_ref(run->output), NULL, run->end,
                            device_instructions(run->device)};
        for (guint i = 0; i < run->findings->len; i++) {
            Finding *finding = run->findings->pdata[i];
            if (!finding->schedule) finding->schedule = schedule_format(&schedule);
        }
        if (index == 0) progress->count = schedules_worth_trying(search, run);
        sim_run_free(run);
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&progress->lock);
    if (index >= progress->outcomes->len) g_array_set_size(progress->outcomes, index + 1);
    g_array_index(progress->outcomes, Outcome, index) = outcome;
    progress->count = MIN(progress->count, last_worth_running(search, index, &outcome) + 1);
}

static bool claim(Progress *progress, uint32_t *index) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&progress->lock);
    *index = progress->next++;
    return *index < progress->count;
}

static void *work(void *data) {
    Progress *progress = data;
    for (uint32_t index; claim(progress, &index);) {
        Simulation simulation = progress->simulation;
        run_one(progress, &simulation, index);
    }
    return NULL;
}

static void run_rest(Progress *progress) {
    g_autoptr(GPtrArray) threads =
        g_ptr_array_new_with_free_func((GDestroyNotify)(void (*)(void))g_thread_join);
    uint32_t jobs = MIN(progress->search->jobs, progress->count - 1);
    for (uint32_t i = 1; i < jobs; i++) g_ptr_array_add(threads, g_thread_new("search", work, progress));
    work(progress);
}

/* A plain wait races with the write that it waits for, and orders nothing after it: all the same bug. */
static void drop_echoes(GPtrArray *findings) {
    guint room = RACES_SHOWN;
    for (guint i = 0; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->kind == KIND_STALE_READ) room = 0;
    for (guint i = 0, races = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->kind == KIND_DATA_RACE && finding->severity == SEVERITY_ERROR && ++races > room)
            g_ptr_array_remove_index(findings, i--);
    }
}

static uint32_t index_of_first(const Progress *progress, const GPtrArray *findings) {
    for (uint32_t index = 0; findings->len && index < progress->count; index++) {
        const GPtrArray *own = g_array_index(progress->outcomes, Outcome, index).findings;
        if (own->len &&
            g_str_equal(((Finding *)own->pdata[0])->schedule, ((Finding *)findings->pdata[0])->schedule))
            return index;
    }
    return 0;
}

static SearchResult *merge(const Progress *progress, GError **error) {
    const Outcome *outcomes = (const Outcome *)progress->outcomes->data,
                  *last = &outcomes[progress->count - 1];
    if (last->error) {
        g_propagate_error(error, g_error_copy(last->error));
        return NULL;
    }
    SearchResult *result = g_new0(SearchResult, 1);
    result->findings = findings_new();
    result->schedules = progress->count;
    result->exhausted = last->end == RUN_EXHAUSTED;
    result->inconclusive = result->exhausted || last->end == RUN_UNSUPPORTED;
    for (const Outcome *outcome = outcomes; outcome <= last; outcome++) {
        for (guint i = 0; i < outcome->findings->len; i++)
            findings_add(result->findings, finding_copy(outcome->findings->pdata[i]));
        result->instructions = MAX(result->instructions, outcome->instructions);
    }
    findings_sort(result->findings);
    drop_echoes(result->findings);
    result->failing_index = index_of_first(progress, result->findings);
    result->output = g_bytes_ref(outcomes[result->failing_index].output);
    return result;
}

static void clear_outcome(void *data) {
    Outcome *outcome = data;
    g_clear_pointer(&outcome->findings, g_ptr_array_unref);
    g_clear_pointer(&outcome->output, g_bytes_unref);
    g_clear_error(&outcome->error);
}

/* The first schedule runs alone: it says how many more are affordable, and on which device. */
SearchResult *search(const Search *search, GError **error) {
    g_autoptr(GArray) outcomes = g_array_new(false, true, sizeof(Outcome));
    g_array_set_clear_func(outcomes, clear_outcome);
    Progress progress = {search, search->simulation, .outcomes = outcomes, .next = 1, .count = 1};
    g_mutex_init(&progress.lock);
    run_one(&progress, &progress.simulation, 0);
    run_rest(&progress);
    g_mutex_clear(&progress.lock);
    return merge(&progress, error);
}

void search_result_free(SearchResult *result) {
    if (!result) return;
    g_ptr_array_unref(result->findings);
    g_bytes_unref(result->output);
    g_free(result);
}
