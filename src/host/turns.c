/* Decides who moves next: a host thread, a piece of queued work, or the kernels that are running. The choice
 * depends on the schedule's strategy and seed alone. */
#include "host/state.h"

#include <signal.h>

enum {
    STARVED_STEPS = 200, /* nobody is passed over for longer, so every strategy is fair */
    /* A thread on a long streak takes ever longer turns, and may be polling for those that it keeps out. */
    LONG_STREAK = 64,
    STARVED_BY_STREAK = 4,
    /* Neither holds at the start of one kind of lesson run, so that a wait which counts its tries can use
     * them up. In memory accesses: an eighth of the least budget. That is about 6,000 calls, or two
     * million polls of mapped memory or of one query. */
    UNFAIR_WORK = 50000000,
    /* Slices are in warp instructions. They start short, so that the host can get between the steps of a
     * small kernel, and grow, so that a long one is not interrupted too often. */
    FIRST_SLICE = 64,
    LONGEST_SLICE = 1 << 20,
    SLICES_IN_A_ROW = 8,
    /* A thread can be held up for longer than another sleeps, so a few short sleeps may end out of turn. */
    SHORT_SLEEP = 1000000000,
    EARLY_WAKES = 3,
    TIMEOUT_COST =
        1 << 16, /* in memory accesses, so that endless waiting with a limit soon spends the budget */
};

typedef struct {
    Thread *thread;
    Work *work; /* neither: the device */
    uint64_t rank;
} Actor;

void turns_begin(Host *host) {
    const Schedule *schedule = host->config.device.schedule;
    Strategy strategy = schedule->strategy;
    host->random.state = hash_add(schedule->seed, strategy);
    bool coin = random_below(&host->random, 2);
    host->serial =
        strategy == STRATEGY_IN_ORDER || strategy == STRATEGY_REVERSED ||
        (coin && (strategy == STRATEGY_STARVE || strategy == STRATEGY_PRIORITY || strategy == STRATEGY_LAG));
    /* Loading a kernel late would order it after those launched before, and hide that nothing else does. */
    host->eager = strategy == STRATEGY_REVERSED || (host->serial && strategy == STRATEGY_STARVE);
    /* Other drivers may let through what this one holds up, and a call that is held up races with less. */
    host->locks_driver = strategy != STRATEGY_ROUND_ROBIN && strategy != STRATEGY_RANDOM;
    host->device_last = strategy == STRATEGY_STARVE && random_below(&host->random, 2);
    host->hasty =
        host->config.device.impatient &&
        (strategy == STRATEGY_REVERSED || strategy == STRATEGY_STARVE || strategy == STRATEGY_RANDOM);
    host->device_priority = random_next(&host->random) >> 40;
}

bool host_may_have_stopped_at_limit(const Host *host) {
    bool was_hurried = host->hasty || device_hurried_a_wait(host->device);
    return was_hurried && (host->end != HOST_CRASHED || host->end_signal == SIGABRT);
}

bool host_has_more_than_a_kernel(const Host *host) {
    bool could_move = host->ready->len > 0 || host->running->len > 1;
    for (guint i = 0; i < host->live->len; i++) {
        const Thread *thread = host->live->pdata[i];
        could_move |= thread->state == THREAD_READY || (thread->state == THREAD_WAITING && thread->softly) ||
                      thread_is_timed(thread);
    }
    return could_move;
}

bool host_has_left_early(const Host *host) {
    return host->exit_site && host->in_learner;
}

/* The same on every machine. A lesson's fix must not count on it. */
uint32_t turns_cores(const Host *host) {
    Strategy strategy = host->config.device.schedule->strategy;
    if (!host->config.device.impatient) return PROTOCOL_CORES;
    return PROTOCOL_CORES + (strategy == STRATEGY_LAG) - (strategy == STRATEGY_PRIORITY);
}

bool turns_are_unfair(const Host *host) {
    return host->hasty && host->device_last && host->spent < UNFAIR_WORK;
}

/* Not at first: a wait may do something that ends it on every thousandth try, which a leap would skip. */
Hurrying turns_hurry_waits(const Host *host) {
    if (!turns_are_unfair(host) || host->spent < UNFAIR_WORK / 2) return HURRY_NOT;
    if (host->spent < UNFAIR_WORK / 4 * 3) return HURRY_TO_LIMITS;
    return host->spent < UNFAIR_WORK / 16 * 15 ? HURRY_BLINDLY : HURRY_BY_FORCE;
}

int on_forced(Message *message) {
    message->host->forced_site = message->site;
    return 0;
}

bool host_was_forced(const Host *host) {
    return host->forced_site || device_forced_site(host->device);
}

static bool device_has_work(const Host *host) {
    return host->running->len && !host->device_checked;
}

static bool may_wake_early(const Host *host, const Thread *thread) {
    if (!thread_is_timed(thread)) return false;
    if (host->hasty) return true;
    bool device_busy = host->ready->len || (host->running->len && host->device_status != DEVICE_STUCK);
    return host->config.device.schedule->strategy != STRATEGY_IN_ORDER && thread->sync.kind == SYNC_SLEEP &&
           thread->early_wakes < EARLY_WAKES && thread->sync.deadline - host->now < SHORT_SLEEP &&
           !device_busy;
}

/* Holding a thread back between two locks turns a bad lock order into a deadlock, and after a write it shows
 * others its half-done work. Holding it at some call sites and not others opens every other window. */
static bool is_delayed(const Host *host, const Thread *thread) {
    const Schedule *schedule = host->config.device.schedule;
    if (schedule->strategy == STRATEGY_STARVE)
        return host->live->len > 1 && hash_mix(hash_add(schedule->seed, thread->site)) % 3 == 0;
    if (thread->state != THREAD_READY) return false;
    /* What it saw under the lock may be out of date when it has the lock again. */
    if (schedule->strategy == STRATEGY_PROMPT)
        return thread->yield == YIELD_WAIT || (thread->yield == YIELD_LOCK && thread->has_just_unlocked);
    if (schedule->strategy != STRATEGY_SPLIT && schedule->strategy != STRATEGY_AHEAD &&
        schedule->strategy != STRATEGY_HESITATE)
        return false;
    return thread->yield == YIELD_WROTE || thread->yield == YIELD_SIGNAL || thread->yield == YIELD_WAIT ||
           (thread->yield == YIELD_LOCK && thread->holds->len);
}

/* Lower goes first. Each fits in 40 bits. */
static uint64_t preference(Host *host, const Actor *actor, uint64_t since) {
    const uint64_t side = UINT64_C(1) << 32, random = random_next(&host->random) >> 32;
    const Thread *thread = actor->thread;
    const Work *work = actor->work;
    switch (host->config.device.schedule->strategy) {
    case STRATEGY_IN_ORDER:
        return thread ? (thread == host->previous ? 0 : 1 + thread->id) : work ? side + work->id : 2 * side;
    case STRATEGY_REVERSED:
        return thread ? side - 1 - thread->id : work ? 2 * side - work->stream->last->id : 2 * side;
    case STRATEGY_ROUND_ROBIN: return since;
    case STRATEGY_PRIORITY:
    case STRATEGY_LAG: return thread ? thread->priority : host->device_priority + (work ? random % 2 : 1);
    case STRATEGY_PROMPT:
    case STRATEGY_STARVE: return random + (thread ? 0 : work ? side : 2 * side);
    case STRATEGY_AHEAD: return thread ? 2 * side + thread->priority : work ? work->id : side;
    default: return random;
    }
}

/* A little computing does not end a thread's run ahead of the device. */
static bool gives_way(const Thread *thread) {
    enum { LITTLE = 16 };
    if (thread->state != THREAD_READY) return false;
    return thread->yield == YIELD_POLITE ||
           (thread->yield == YIELD_FUEL && (!thread->streak || thread->streak > LITTLE));
}

/* A wake-up is lost if a thread is about to wait, and another then signals with no lock. */
static uint64_t further_delay(const Thread *thread) {
    return thread->yield == YIELD_WAIT ? 2 : thread->yield == YIELD_SIGNAL;
}

/* Threads that back off and try again, as std::scoped_lock does, can be kept in step for ever by any fixed
 * rule. Real timing would part them, so while no work is queued, every other spell of turns is random. */
static bool is_jittery(const Host *host) {
    enum { SPELL = STARVED_STEPS + 56 };
    return (host->steps - host->queued_step) / SPELL % 2 && !turns_are_unfair(host);
}

static uint64_t rank(Host *host, const Actor *actor) {
    enum { STARVED, ORDINARY, POLITE, DELAYED, TIER_SHIFT = 48 };
    const Thread *thread = actor->thread;
    uint64_t since = thread ? thread->last_step : actor->work ? actor->work->ready_step : host->device_step;
    bool polite = thread ? gives_way(thread) : !actor->work && host->slices_in_a_row >= SLICES_IN_A_ROW;
    bool unfair = turns_are_unfair(host);
    bool streaks = host->previous && host->previous->streak > LONG_STREAK;
    if (host->steps - since > (streaks ? STARVED_BY_STREAK : STARVED_STEPS) && !unfair)
        return ((uint64_t)STARVED << TIER_SHIFT) + since;
    if (polite && !(unfair && thread)) return ((uint64_t)POLITE << TIER_SHIFT) + since;
    if (is_jittery(host)) return ((uint64_t)ORDINARY << TIER_SHIFT) + (random_next(&host->random) >> 32);
    if (thread && is_delayed(host, thread) && host->device_last)
        return ((uint64_t)ORDINARY << TIER_SHIFT) + UINT32_MAX;
    if (thread && is_delayed(host, thread)) return ((DELAYED + further_delay(thread)) << TIER_SHIFT) + since;
    return ((uint64_t)ORDINARY << TIER_SHIFT) + preference(host, actor, since);
}

static void consider(Host *host, Actor actor, Actor *best, uint32_t *count) {
    actor.rank = rank(host, &actor);
    if ((*count)++ == 0 || actor.rank < best->rank) *best = actor;
}

static bool can_start(const Host *host, const Work *work) {
    if (work_is_held(host, work)) return false;
    return work->kind != WORK_FUNCTION || host->gone || host->callback_thread->state == THREAD_SERVING;
}

/* Returns how many could have moved. */
static uint32_t choose(Host *host, Actor *best) {
    uint32_t count = 0;
    for (guint i = 0; i < host->live->len; i++) {
        Thread *thread = host->live->pdata[i];
        if (thread_is_timed(thread) && thread->sync.deadline <= host->now) thread_wake(host, thread, 1);
        if (thread_is_looping(host, thread)) continue;
        if (thread->state == THREAD_READY || may_wake_early(host, thread))
            consider(host, (Actor){.thread = thread}, best, &count);
    }
    for (guint i = 0; i < host->ready->len; i++)
        if (can_start(host, host->ready->pdata[i]))
            consider(host, (Actor){.work = host->ready->pdata[i]}, best, &count);
    if (device_has_work(host)) consider(host, (Actor){0}, best, &count);
    return count;
}

/* A thread that wakes early sees its own clock jump, so that nobody else's time runs out because of it. */
static void run_thread(Host *host, Thread *thread) {
    enum { DEMOTION_ODDS = 12 };
    if (thread->state == THREAD_BLOCKED) {
        thread->skew += thread->sync.deadline - host->now;
        thread->early_wakes++;
        if (thread->sync.kind != SYNC_SLEEP) host->timeout_site = thread->site;
        thread_wake(host, thread, 1);
    }
    if (random_below(&host->random, DEMOTION_ODDS) == 0) thread->priority = random_next(&host->random) >> 40;
    host->slices_in_a_row = 0;
    resume(host, thread);
}

static uint64_t next_deadline(const Host *host, bool of_loopers) {
    uint64_t deadline = PROTOCOL_FOREVER;
    for (guint i = 0; i < host->live->len; i++) {
        const Thread *thread = host->live->pdata[i];
        bool only_loops = thread->sync.kind == SYNC_SLEEP && thread_is_looping(host, thread);
        if (thread_is_timed(thread) && (of_loopers || !only_loops))
            deadline = MIN(deadline, thread->sync.deadline);
    }
    return deadline;
}

static uint64_t slice_for(Host *host) {
    bool watched = false;
    for (guint i = 0; i < host->live->len; i++)
        watched |= ((Thread *)host->live->pdata[i])->state == THREAD_READY;
    uint64_t slice = FIRST_SLICE * (uint64_t)++host->slices;
    if (watched || host->ready->len) return MIN(slice, LONGEST_SLICE);
    return CLAMP(next_deadline(host, true) - host->now, MIN(slice, LONGEST_SLICE), LONGEST_SLICE);
}

static void retire_kernels(Host *host) {
    for (guint i = 0; i < host->running->len;) {
        Work *work = host->running->pdata[i];
        if (!device_launch_view(host->device, work->launch)->finished) {
            i++;
            continue;
        }
        g_ptr_array_remove_index(host->running, i);
        something_changed(host);
        work_finish(host, work);
    }
}

/* A warp instruction takes a nanosecond. */
static void run_device(Host *host) {
    uint64_t before = device_instructions(host->device);
    DeviceStatus status = host->device_status = device_run(host->device, slice_for(host));
    uint64_t done = device_instructions(host->device) - before;
    host->now += done;
    host->device_step = host->steps;
    host->slices_in_a_row++;
    host->device_checked = status == DEVICE_STUCK;
    if (done) something_changed(host);
    if (done && host->running->len)
        what_if_moved(host, NULL, host->running->pdata[host->running->len - 1], 0);
    retire_kernels(host);
    if (status == DEVICE_FAULTED) host->end = HOST_DEVICE_FAULTED;
    if (status == DEVICE_EXHAUSTED) host->end = HOST_DEVICE_EXHAUSTED;
    if (status == DEVICE_PAUSED) host->end = HOST_PAUSED;
}

/* Nothing can move, except perhaps threads that seem to be going round in circles, and the clock. */
static void break_lull(Host *host) {
    uint64_t deadline = next_deadline(host, false);
    Thread *looper = loops_next(host, deadline);
    if (looper) {
        if (looper->state == THREAD_BLOCKED) {
            host->now = MAX(host->now, looper->sync.deadline);
            thread_wake(host, looper, 1);
        }
        resume(host, looper);
    } else if (overlap_relent(host, deadline)) {
        return;
    } else if (deadline != PROTOCOL_FOREVER) {
        host->now = deadline;
        host->spent += TIMEOUT_COST;
    } else if (!host->unfinished && (host->gone || !host_has_own_threads(host))) {
        host->end = HOST_EXITED;
    } else {
        host->end = HOST_STUCK;
    }
}

void take_turn(Host *host) {
    Actor actor = {0};
    host->steps++;
    overlap_limit_holdup(host);
    uint32_t count = choose(host, &actor);
    host->alone = count <= 1U + (device_has_work(host) && host->device_status == DEVICE_STUCK);
    if (count == 0)
        break_lull(host);
    else if (actor.thread)
        run_thread(host, actor.thread);
    else if (actor.work)
        work_start(host, actor.work);
    else
        run_device(host);
}
