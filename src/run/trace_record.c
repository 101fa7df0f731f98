/* Cuts the device's stream of events into steps. */
#include "run/trace.h"
#include "run/trial.h"

/* A loop written on one line would otherwise be one endless step. This is four accesses by a whole warp. */
enum { STEP_EVENT_LIMIT = 4 * WARP_SIZE };

typedef struct {
    Trace *trace;
    size_t bytes, limit;
    bool keep_fault, has_fault;
    bool mid_turn;
    bool open;         /* the last step can take more events */
    DeviceEvent begun; /* a line that some lanes have begun and have done nothing on yet, or no lanes */
} Recorder;

static TraceStep *last_step(const Recorder *recorder) {
    GArray *steps = recorder->trace->steps;
    return steps->len ? &g_array_index(steps, TraceStep, steps->len - 1) : NULL;
}

static size_t step_bytes(const TraceStep *step) {
    enum { ARRAY_HEADERS = 128 };
    size_t bytes = sizeof *step + ARRAY_HEADERS + step->events->len * sizeof(DeviceEvent);
    for (guint i = 0; i < step->swaps->len; i++)
        bytes += sizeof(TraceWarp) + g_array_index(step->swaps, TraceWarp, i).count * sizeof(GroupView);
    return bytes;
}

/* Dropping a half at a time keeps the cost of each step constant. */
static void make_room(Recorder *recorder) {
    Trace *trace = recorder->trace;
    if (trace->steps->len) recorder->bytes += step_bytes(last_step(recorder));
    if (recorder->bytes <= recorder->limit) return;
    trace->cut_short = recorder->keep_fault && recorder->has_fault;
    if (trace->cut_short) return;
    guint half = trace->steps->len / 2;
    for (guint i = 0; i < half; i++)
        recorder->bytes -= MIN(recorder->bytes, step_bytes(trace_step(trace, i + 1)));
    g_array_remove_range(trace->steps, 0, half);
    trace->dropped += half;
}

/* NULL once the trace is cut short. */
static TraceStep *add_step(Recorder *recorder, TraceStep step) {
    make_room(recorder);
    if (recorder->trace->cut_short) return NULL;
    step.events = g_array_new(FALSE, FALSE, sizeof(DeviceEvent));
    step.swaps = g_array_new(FALSE, FALSE, sizeof(TraceWarp));
    g_array_append_val(recorder->trace->steps, step);
    recorder->open = !step.on_host;
    return last_step(recorder);
}

static const TraceWarp *find_warp(const Recorder *recorder, WarpId id) {
    return g_tree_lookup(recorder->trace->warps, &(TraceWarp){.id = id});
}

static TraceWarp *saved_warp(const TraceStep *step, WarpId id) {
    for (guint i = 0; i < step->swaps->len; i++)
        if (same_warp(g_array_index(step->swaps, TraceWarp, i).id, id))
            return &g_array_index(step->swaps, TraceWarp, i);
    return NULL;
}

/* The last step keeps the warp as it was before that step's first change to it. */
static void set_groups(Recorder *recorder, WarpId id, const GroupView *groups, uint32_t count) {
    TraceWarp warp = {id, count, g_memdup2(groups, count * sizeof *groups)};
    TraceStep *step = last_step(recorder);
    trace_swap_warp(recorder->trace, &warp);
    if (step && !saved_warp(step, id))
        g_array_append_val(step->swaps, warp);
    else
        g_free(warp.groups);
}

/* The device reports groups only between turns, and one turn can cross many lines. */
static void move_lanes(Recorder *recorder, const DeviceEvent *line) {
    const TraceWarp *warp = find_warp(recorder, line->warp);
    GroupView groups[WARP_SIZE + 1] = {{.warp = line->warp, .lanes = line->lanes, .site = line->site}};
    uint32_t count = 1;
    for (uint32_t i = 0; warp && i < warp->count; i++) {
        GroupView rest = warp->groups[i];
        groups[0].holding |= rest.holding & line->lanes;
        rest.lanes &= ~line->lanes;
        rest.holding &= ~line->lanes;
        if (rest.lanes) groups[count++] = rest;
    }
    set_groups(recorder, line->warp, groups, count);
}

static TraceStep *step_for(Recorder *recorder, const DeviceEvent *event, LaneMask lanes) {
    return add_step(recorder, (TraceStep){.warp = event->warp, .lanes = lanes, .site = event->site});
}

static void begin_line(Recorder *recorder, const DeviceEvent *line) {
    if (recorder->begun.lanes && !step_for(recorder, &recorder->begun, recorder->begun.lanes)) return;
    const TraceStep *step = last_step(recorder);
    if (step && !step->on_host && same_warp(step->warp, line->warp)) move_lanes(recorder, line);
    recorder->begun = *line;
    recorder->open = false;
}

static bool is_block_event(const DeviceEvent *event) {
    return event->kind == EVENT_BARRIER_RELEASED || event->kind == EVENT_BLOCK_FINISHED;
}

static bool belongs(const Recorder *recorder, const DeviceEvent *event) {
    const TraceStep *step = last_step(recorder);
    if (!step || step->on_host || event->kind == EVENT_BLOCK_STARTED) return false;
    if (is_block_event(event)) return true;
    if (!recorder->open || !step->lanes || !same_warp(step->warp, event->warp)) return false;
    return recorder->mid_turn || (!(event->lanes & ~step->lanes) && step->events->len < STEP_EVENT_LIMIT);
}

static TraceStep *open_step(Recorder *recorder, const DeviceEvent *event) {
    DeviceEvent begun = recorder->begun;
    recorder->begun.lanes = 0;
    if (event->kind == EVENT_BLOCK_STARTED) return add_step(recorder, (TraceStep){.warp = event->warp});
    bool same_line = same_warp(begun.warp, event->warp) && begun.lanes & event->lanes;
    if (begun.lanes && !same_line && !step_for(recorder, &begun, begun.lanes)) return NULL;
    /* An access has an event for each lane, so the lanes of the step grow as those arrive. */
    return step_for(recorder, event, event->lanes);
}

static void remove_block(Recorder *recorder, WarpId id) {
    for (id.warp = 0; id.warp < WARP_SIZE; id.warp++)
        if (find_warp(recorder, id)) set_groups(recorder, id, NULL, 0);
}

static void on_event(void *data, const DeviceEvent *event) {
    Recorder *recorder = data;
    if (recorder->trace->cut_short) return;
    if (event->kind == EVENT_LINE) {
        begin_line(recorder, event);
        return;
    }
    TraceStep *step = belongs(recorder, event) ? last_step(recorder) : open_step(recorder, event);
    if (!step) return;
    g_array_append_val(step->events, *event);
    if (step->lanes && !is_block_event(event)) step->lanes |= event->lanes;
    recorder->mid_turn = true;
    recorder->has_fault |= event->kind == EVENT_FAULT;
    step->faults |= event->kind == EVENT_FAULT;
    step->synchronises |= event_is_access(event) ? event->strong || event->kind == EVENT_ATOMIC
                                                 : event->kind >= EVENT_FENCE && event->kind != EVENT_EXITED;
    trace_mark_block(recorder->trace, event, true);
    if (event->kind == EVENT_BLOCK_FINISHED) remove_block(recorder, event->warp);
}

static LaneMask holders(const GroupView *groups, uint32_t count) {
    LaneMask lanes = 0;
    for (uint32_t i = 0; i < count; i++) lanes |= groups[i].holding;
    return lanes;
}

static bool changes_memory(const TraceStep *step) {
    for (guint i = 0; i < step->events->len; i++)
        if (event_changes(&g_array_index(step->events, DeviceEvent, i))) return true;
    return false;
}

/* A lock changes hands at the turn's access, which can be some lines before the turn's end. */
static void backdate_locks(Recorder *recorder, WarpId id, LaneMask before, LaneMask after) {
    GArray *steps = recorder->trace->steps;
    for (guint i = steps->len; i-- > 0;) {
        TraceStep *step = &g_array_index(steps, TraceStep, i);
        if (step->on_host || !same_warp(step->warp, id)) return;
        if (changes_memory(step)) {
            step->took |= after & ~before;
            step->released |= before & ~after;
            step->synchronises = true;
            return;
        }
        const TraceWarp *saved = saved_warp(step, id);
        for (uint32_t j = 0; saved && j < saved->count; j++)
            saved->groups[j].holding = after & saved->groups[j].lanes;
    }
}

/* The device has no event for this, though it is where a wrong mask shows. */
static void note_held_up(Recorder *recorder, const GroupView *group) {
    const TraceWarp *warp = find_warp(recorder, group->warp);
    LaneMask lanes = group->state == LANES_AT_WARP_SYNC || group->state == LANES_AT_JOIN ? group->lanes : 0;
    for (uint32_t i = 0; warp && i < warp->count; i++)
        if (warp->groups[i].state == group->state && warp->groups[i].site == group->site)
            lanes &= ~warp->groups[i].lanes;
    if (!lanes) return;
    add_step(
        recorder,
        (TraceStep){
            .warp = group->warp, .lanes = lanes, .site = group->site, .synchronises = true, .held_up = true});
    recorder->open = false;
}

static bool still_together(const TraceStep *step, const GroupView *groups, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (groups[i].lanes == step->lanes) return true;
    return !same_warp(step->warp, groups->warp);
}

static void on_warp(void *data, const GroupView *groups, uint32_t count) {
    Recorder *recorder = data;
    if (recorder->trace->cut_short || !count) return;
    WarpId id = groups[0].warp;
    recorder->mid_turn = false;
    if (same_warp(recorder->begun.warp, id)) recorder->begun.lanes = 0;
    if (trace_block(recorder->trace, id.launch, id.block) == BLOCK_FINISHED) return;
    const TraceWarp *warp = find_warp(recorder, id);
    LaneMask before = warp ? holders(warp->groups, warp->count) : 0, after = holders(groups, count);
    if (before != after) backdate_locks(recorder, id, before, after);
    if (recorder->open) recorder->open = still_together(last_step(recorder), groups, count);
    for (uint32_t i = 0; i < count; i++) note_held_up(recorder, &groups[i]);
    if (!recorder->trace->cut_short) set_groups(recorder, id, groups, count);
}

static void on_host_event(void *data, const HostEvent *event) {
    Recorder *recorder = data;
    if (!recorder->trace->cut_short)
        add_step(recorder, (TraceStep){.on_host = true, .host = *event, .synchronises = true});
}

/* A wait and its end stand or fall together, as do the three events of a piece of work. `kept` holds those
 * that have begun and stand. */
static bool concerns_user(const Trace *trace, const TraceStep *step, GHashTable *kept) {
    const HostEvent *event = &step->host;
    bool waits = event->kind == HOST_THREAD_WAITS || event->kind == HOST_THREAD_RESUMED;
    void *key = GSIZE_TO_POINTER(waits ? (gsize)event->thread * 2 : (gsize)event->work * 2 + 1);
    if (event->kind == HOST_THREAD_STARTED || event->kind == HOST_THREAD_ENDED) return event->thread != 0;
    if (event->kind == HOST_WORK_STARTED) return g_hash_table_contains(kept, key);
    if (event->kind == HOST_THREAD_RESUMED || event->kind == HOST_WORK_FINISHED)
        return g_hash_table_remove(kept, key);
    SourceLine line;
    bool users = trace_step_lines(trace, step, &line, 1) || (waits && event->thread != 0);
    if (users && (waits || event->kind == HOST_WORK_QUEUED)) g_hash_table_add(kept, key);
    return users;
}

/* The compiler interleaves the arithmetic of neighbouring lines. Going back to a line without going back in
 * the code is that, and no loop. */
static bool is_echo(const Trace *trace, const TraceStep *step, const TraceStep *kept, guint count) {
    enum { LOOK_BACK = 8 };
    if (!step_is_quiet(step)) return false;
    uint32_t line = device_site_line(trace->run->device, step->site).line;
    for (guint back = 1; back <= MIN(count, LOOK_BACK); back++) {
        const TraceStep *earlier = &kept[count - back];
        if (earlier->on_host || !same_warp(earlier->warp, step->warp) || earlier->lanes != step->lanes) break;
        if (earlier->site >= step->site) break;
        if (device_site_line(trace->run->device, earlier->site).line == line) return true;
        if (!step_is_quiet(earlier)) break;
    }
    return false;
}

/* Gives `into` the changes of the step that follows it. */
static void absorb(TraceStep *into, const TraceStep *step) {
    for (guint i = 0; i < step->swaps->len; i++) {
        TraceWarp *warp = &g_array_index(step->swaps, TraceWarp, i);
        if (saved_warp(into, warp->id)) continue;
        g_array_append_val(into->swaps, *warp);
        warp->groups = NULL;
    }
}

/* Drops the echoes, and the copies and waits of a harness, whose code the learner never sees. */
static void tidy(Trace *trace) {
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
    TraceStep *steps = (TraceStep *)trace->steps->data;
    guint count = 0;
    for (guint i = 0; i < trace->steps->len; i++) {
        TraceStep step = steps[i];
        if (step.on_host ? !concerns_user(trace, &step, begun) : is_echo(trace, &step, steps, count)) {
            if (count) absorb(&steps[count - 1], &step);
            continue;
        }
        steps[i] = steps[count];
        steps[count++] = step;
    }
    g_array_set_size(trace->steps, count);
}

Trace *trace_record(const TraceRequest *request, GError **error) {
    const Search *search = request->search;
    g_autoptr(Trace) trace = trace_new();
    Recorder recorder = {.trace = trace,
                         .limit = request->byte_limit ? request->byte_limit : TRACE_BYTE_LIMIT,
                         .keep_fault = request->keep_fault};
    g_auto(GStrv) arguments = search->arguments ? search->arguments(search->data, request->index) : NULL;
    Simulation simulation = search->simulation;
    if (arguments) simulation.arguments = (const char *const *)arguments;
    simulation.profile = search_other_profile(search, request->index) ?: simulation.profile;
    simulation.cancellable = request->cancellable;
    /* The run to show is the one that the search believed. */
    if (!request->pause) sim_run_free(trial_past_limits(&simulation, request->schedule, NULL));
    simulation.observer = (DeviceObserver){on_event, on_warp, &recorder};
    simulation.host_observer = (HostObserver){on_host_event, &recorder};
    simulation.pause_after_script = request->pause;
    trace->run = simulate(&simulation, request->schedule, error);
    if (!trace->run) return NULL;
    if (search->inspect && trace->run->end != RUN_PAUSED)
        search->inspect(search->data, request->index, trace->run);
    findings_sort(trace->run->findings);
    tidy(trace);
    trace->cursor = trace->steps->len;
    return g_steal_pointer(&trace);
}
