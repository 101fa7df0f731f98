#include "course/inspector.h"

#include "course/rules.h"

/* A search that stops at a fault may have seen too few runs of a size to say how the work is spread. */
enum { RUNS_TO_JUDGE_SPREAD = 3 };

struct Inspector {
    const InputPlan *plan;
    Baseline *baseline;
    GMutex lock;
    GPtrArray **broken; /* for each schedule, the rules that it broke; NULL if it did not get that far */
    uint32_t growth, own_block_size;
    int64_t block_sizes; /* in the latest run */
    bool inputs_fetched, spreads_when_long, blocks_vary;
    GError *error;
};

Inspector *inspector_new(const InputPlan *plan, Baseline *baseline) {
    Inspector *inspector = g_new(Inspector, 1);
    *inspector =
        (Inspector){.plan = plan, .baseline = baseline, .broken = g_new0(GPtrArray *, plan->schedules)};
    g_mutex_init(&inspector->lock);
    return inspector;
}

static void forget_runs(Inspector *inspector) {
    for (uint32_t i = 0; i < inspector->plan->schedules; i++)
        g_clear_pointer(&inspector->broken[i], g_ptr_array_unref);
}

void inspector_free(Inspector *inspector) {
    if (!inspector) return;
    forget_runs(inspector);
    g_free((void *)inspector->broken);
    g_clear_error(&inspector->error);
    g_mutex_clear(&inspector->lock);
    g_free(inspector);
}

char **inspector_arguments(void *data, uint32_t index) {
    const InputPlan *plan = ((Inspector *)data)->plan;
    return input_arguments(input_at(plan, index % plan->schedules));
}

static bool residency_is_promised(const Lesson *lesson, const Device *device) {
    const LaunchView *launch;
    for (uint32_t i = 0; (launch = device_launch_view(device, i)); i++)
        if ((uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2] > lesson->resident) return false;
    return true;
}

static void weigh_warnings(const Lesson *lesson, SimRun *run) {
    for (guint i = run->findings->len; i-- > 0;) {
        Finding *finding = run->findings->pdata[i];
        if (finding->severity != SEVERITY_WARNING || finding->kind == KIND_UNSUPPORTED) continue;
        bool promised = finding->kind == KIND_NOT_RESIDENT && residency_is_promised(lesson, run->device);
        bool is_accepted = finding_listing(lesson->accept, finding);
        if (!promised &&
            (finding_listing(lesson->raise, finding) || (finding->fails_lessons && !is_accepted)))
            finding->severity = SEVERITY_ERROR;
        else if (promised || is_accepted)
            g_ptr_array_remove_index(run->findings, i);
    }
}

void inspector_weigh(void *data, SimRun *run) {
    weigh_warnings(((Inspector *)data)->plan->lesson, run);
}

/* The simulator's warning says where the threads were; here it becomes the lesson's verdict. */
static void fail_exhausted(const Lesson *lesson, SimRun *run) {
    for (guint i = 0; i < run->findings->len; i++) {
        Finding *finding = run->findings->pdata[i];
        if (finding->kind != KIND_UNSUPPORTED) continue;
        /* Its advice, to raise the budget, is no way to pass a lesson. */
        for (guint j = finding->notes->len; j-- > 0;)
            if (strstr(finding->notes->pdata[j], "--budget")) g_ptr_array_remove_index(finding->notes, j);
        finding_note(finding, "%s", finding->message);
        g_free(finding->message);
        finding->message =
            g_strdup_printf("it was still running after at least %u times the work that the "
                            "reference needs; no hang was proved, but that is too long to pass",
                            lesson->budget);
        finding->kind = KIND_ENDLESS_LOOP;
        finding->severity = SEVERITY_ERROR;
    }
}

Finding *unfinished_finding(const Outputs *outputs) {
    if (!outputs->cuda_error) return rule_finishes_broken();
    return finding_new(KIND_API_MISUSE, SEVERITY_ERROR, "CUDA reported an error: %s", outputs->cuda_error);
}

/* A fix may try a launch, and do the work another way when that is refused. */
static void excuse_handled(GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR && !finding->may_be_handled) return;
    }
    for (guint i = findings->len; i-- > 0;)
        if (((const Finding *)findings->pdata[i])->may_be_handled) g_ptr_array_remove_index(findings, i);
}

/* The simulator calls an early exit a crash, and knows its line. */
static void explain_unfinished(GPtrArray *findings, const Outputs *outputs) {
    Finding *exit = NULL;
    for (guint i = 0; i < findings->len && !exit; i++)
        if (((Finding *)findings->pdata[i])->kind == KIND_CRASH) exit = g_ptr_array_steal_index(findings, i);
    /* A program that ends after a refusal has not done without the call. */
    for (guint i = 0; i < findings->len; i++) ((Finding *)findings->pdata[i])->may_be_handled = false;
    if (!findings_have_error(findings)) {
        Finding *finding = unfinished_finding(outputs);
        for (guint i = 0; exit && i < exit->locations->len; i++) {
            const Location *at = &g_array_index(exit->locations, Location, i);
            finding_locate(finding, (SourceLine){at->file, at->line, at->column}, "%s", at->note);
        }
        findings_add(findings, finding);
    }
    finding_free(exit);
}

/* What came over the descriptor must be what the device holds, or the learner's code wrote it itself. */
static bool is_genuine(Device *device, const HarnessCall *call) {
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++) {
        if (!buffer->data || buffer->memory != 'd' || buffer->bytes == 0) continue;
        const AllocationView *view = allocation_of(device, buffer);
        g_autofree void *held = g_malloc(buffer->bytes);
        if (!view || !device_read(device, view->base, held, buffer->bytes) ||
            memcmp(held, g_bytes_get_data(buffer->data, NULL), buffer->bytes) != 0)
            return false;
    }
    return true;
}

static void note_block_sizes(Inspector *inspector, Observation *seen) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&inspector->lock);
    int64_t sizes = 1 + observed(seen, BLOCK_SIZES, NULL);
    inspector->blocks_vary |= inspector->block_sizes && inspector->block_sizes != sizes;
    inspector->block_sizes = sizes;
}

static void note_shape(Inspector *inspector, Observation *seen, Observation *reference) {
    inspector->growth = MAX(inspector->growth, rules_growth_to_spread(seen, reference));
    int64_t threads = observed(seen, "block_threads", NULL);
    if (threads != observed(reference, "block_threads", NULL))
        inspector->own_block_size = MAX(inspector->own_block_size, threads);
}

static bool apply_rules(Inspector *inspector, uint32_t index, SimRun *run, const HarnessCall *call,
                        GError **error) {
    const Expected *expected = baseline_expected(inspector->baseline, input_at(inspector->plan, index));
    const HarnessCall *declared = outputs_call(expected->outputs, 0);
    g_autoptr(GVariant) seen = observe(run, declared);
    note_block_sizes(inspector, seen);
    if (input_at(inspector->plan, index).is_long) {
        inspector->spreads_when_long = rules_used_blocks(inspector->plan->lesson, declared, seen);
        return rules_apply_when_long(inspector->plan->lesson, declared, seen, expected->observation,
                                     run->findings, error);
    }
    if (!is_genuine(run->device, call)) findings_add(run->findings, rule_finishes_broken());
    g_autoptr(GPtrArray) broken = findings_new();
    if (!rules_apply(inspector->plan->lesson, declared, seen, expected->observation, broken, error))
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&inspector->lock);
    if (declared->size == lesson_largest_size(inspector->plan->lesson))
        note_shape(inspector, seen, expected->observation);
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(declared, i)); i++)
        inspector->inputs_fetched |= is_device_input(buffer) && observed(seen, "host_read", buffer->name) > 0;
    if (!inspector->broken[index]) inspector->broken[index] = g_steal_pointer(&broken);
    return true;
}

/* A variable that kernels have written, and the host never has. */
static const char *unreset_variable(const Device *device) {
    const AllocationView *view;
    for (uint32_t i = 0; (view = device_allocation(device, i)); i++)
        if (view->is_variable && !view->host_written &&
            device_allocation_use(device, view->base).bytes_written)
            return view->name;
    return NULL;
}

static void note_earlier_calls(const SimRun *run) {
    const char *variable = unreset_variable(run->device);
    for (guint i = 0; i < run->findings->len; i++) {
        GPtrArray *notes = ((Finding *)run->findings->pdata[i])->notes;
        if (variable)
            g_ptr_array_insert(
                notes, 0,
                g_strdup_printf("your function had been called before in this process, and a variable such "
                                "as `%s` keeps its value from call to call: is it reset for each?",
                                variable));
        else
            g_ptr_array_add(notes,
                            g_strdup("your function had been called before in this process; does a call "
                                     "leave a variable in a state that the next one does not expect?"));
    }
}

static bool inspect_finished(Inspector *inspector, uint32_t index, SimRun *run, const Outputs *outputs,
                             GError **error) {
    Input input = input_at(inspector->plan, index);
    for (uint32_t i = 0; i < input.count; i++) {
        Input part = input_part(input, i);
        const HarnessCall *expected = outputs_call(baseline_expected(inspector->baseline, part)->outputs, 0);
        const HarnessCall *actual = outputs_call(outputs, i);
        if (!actual || !calls_match(expected, actual)) {
            explain_unfinished(run->findings, outputs);
            return true;
        }
        if (!baseline_compare(inspector->baseline, part, expected, actual, run->findings, error))
            return false;
    }
    return input.count > 1 || input.is_more ||
           apply_rules(inspector, index, run, outputs_call(outputs, 0), error);
}

void inspector_inspect(void *data, uint32_t index, SimRun *run) {
    Inspector *inspector = data;
    /* The budget and the simulator's limits were not made for so long an input, so meeting one says nothing.
     */
    if ((run->end == RUN_EXHAUSTED || run->end == RUN_UNSUPPORTED) &&
        input_at(inspector->plan, index % inspector->plan->schedules).is_long) {
        g_ptr_array_set_size(run->findings, 0);
        run->end = RUN_FINISHED;
        return;
    }
    weigh_warnings(inspector->plan->lesson, run);
    if (run->end == RUN_EXHAUSTED) fail_exhausted(inspector->plan->lesson, run);
    /* Such a run hands over no outputs, so it must not pass on warnings alone. */
    if ((run->end == RUN_HUNG || run->end == RUN_FAULTED) && !findings_have_error(run->findings))
        findings_add(run->findings,
                     finding_new(KIND_UNSUPPORTED, SEVERITY_WARNING,
                                 "a simulated run did not finish, so its results could not be checked"));
    g_autoptr(Outputs) outputs = outputs_parse(run->results);
    g_autoptr(GError) error = NULL;
    if (run->end == RUN_FINISHED)
        inspect_finished(inspector, index % inspector->plan->schedules, run, outputs, &error);
    if (run->end == RUN_FINISHED && !outputs->cuda_error) excuse_handled(run->findings);
    if (findings_have_error(run->findings) && outputs->calls->len > 1) note_earlier_calls(run);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&inspector->lock);
    if (!inspector->error) inspector->error = g_steal_pointer(&error);
}

uint32_t inspector_growth(const Inspector *inspector) {
    return inspector->growth;
}

uint32_t inspector_own_block_size(const Inspector *inspector) {
    return inspector->own_block_size;
}

bool inspector_saw_blocks_when_long(const Inspector *inspector) {
    return inspector->spreads_when_long;
}

bool inspector_saw_blocks_vary(const Inspector *inspector) {
    return inspector->blocks_vary;
}

bool inspector_saw_inputs_fetched(const Inspector *inspector) {
    return inspector->inputs_fetched;
}

static bool has_message(const GPtrArray *findings, const char *message) {
    for (guint i = 0; i < findings->len; i++)
        if (g_str_equal(((Finding *)findings->pdata[i])->message, message)) return true;
    return false;
}

/* How many runs of the size of run `first` there were, or 0 if any of them kept the rule. */
static uint32_t runs_breaking(const Inspector *inspector, uint32_t schedules, uint32_t first,
                              const Finding *rule) {
    uint32_t size = *input_at(inspector->plan, first).sizes, runs = 0;
    for (uint32_t i = 0; i < schedules; i++) {
        if (!inspector->broken[i] || *input_at(inspector->plan, i).sizes != size) continue;
        if (!has_message(inspector->broken[i], rule->message)) return 0;
        runs++;
    }
    return runs;
}

bool inspector_conclude(Inspector *inspector, uint32_t schedules, GPtrArray *findings, GError **error) {
    schedules = MIN(schedules, inspector->plan->schedules);
    bool stopped_early = schedules < inspector->plan->schedules;
    for (uint32_t i = 0; i < schedules; i++)
        for (guint j = 0; inspector->broken[i] && j < inspector->broken[i]->len; j++) {
            const Finding *rule = inspector->broken[i]->pdata[j];
            uint32_t needed = stopped_early && !rule_made(RULE_ON_DEVICE, rule) ? RUNS_TO_JUDGE_SPREAD : 1;
            if (!has_message(findings, rule->message) &&
                runs_breaking(inspector, schedules, i, rule) >= needed)
                findings_add(findings, finding_copy(rule));
        }
    forget_runs(inspector);
    if (!inspector->error) return true;
    g_propagate_error(error, g_steal_pointer(&inspector->error));
    return false;
}
