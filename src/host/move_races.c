/* Races that a copy, a fill or an allocation in a stream is part of. Only its first row counts.
 */
#include "host/state.h"

enum {
    CHECKED_BYTES = 4096,
    /* A move of so few bytes may be a signal, which is meant to meet other accesses. */
    SIGNAL_BYTES = 8,
};

static bool follows(const Work *later, const Work *earlier) {
    return later == earlier || clock_covers(&later->after, earlier);
}

/* Flags are not followed, so any kernel that could pass one from `first` to `second` is taken to. */
static bool may_be_signalled(const Host *host, const Work *first, const Work *second) {
    for (guint i = host->launches->len; i-- > 0 && host->launches->len - i <= LATEST_MOVES;) {
        const Work *kernel = host->launches->pdata[i];
        const LaunchView *launch = device_launch_view(host->device, kernel->launch);
        bool signals = launch->fences || launch->signals_host || (launch->atomics && kernel != first);
        if (launch->polls && follows(second, kernel) && !follows(first, kernel)) return true;
        if (signals && follows(kernel, first) && kernel->id < second->id) return true;
    }
    return false;
}

/* `is_unawaited` says that the other did not wait for the move, as one that finished before it cannot have.
 */
static void keep_unless_signalled(Host *host, const Work *other, bool is_unawaited, HostRace race) {
    if ((is_unawaited || !may_be_signalled(host, race.move, other)) &&
        !may_be_signalled(host, other, race.move))
        races_keep(host, race);
}

/* Of size 0 if it has no such side, or if that is pageable. */
static HostAccess side_of(const Work *move, bool writes) {
    uint64_t address = writes ? move->copy.to : move->copy.from;
    bool exists = (writes || move->kind == WORK_COPY) && is_device_address(address);
    return (HostAccess){address, exists ? move->copy.width : 0, writes, false};
}

static bool clash(const HostAccess *a, const HostAccess *b) {
    return (a->writes || b->writes) &&
           MAX(a->address, b->address) < MIN(a->address + a->size, b->address + b->size);
}

/* A kernel does not wait for zeros that were queued before it, unless a signal can follow them. */
static bool is_lone_reset(const Host *host, const Work *move, const Work *kernel) {
    if (!move->is_reset || move->id > kernel->id || clock_covers(&host->known, move)) return false;
    for (guint id = move->id + 1; id <= host->works->len && id <= move->id + LATEST_MOVES; id++) {
        const Work *later = host_work(host, id);
        if (later->state != WORK_QUEUED && !later->is_reset && follows(later, move) &&
            !follows(later, kernel))
            return false;
    }
    return host->works->len <= move->id + LATEST_MOVES;
}

/* A program may watch or steer a kernel's atomics with copies, but one that it queued first is meant to come
 * first. */
static void check_against_kernel(Host *host, const Work *move, const Work *kernel, bool move_is_later) {
    if (follows(move, kernel) || follows(kernel, move)) return;
    for (int writes = 1; writes >= 0; writes--) {
        HostAccess side = side_of(move, writes);
        side.size = MIN(side.size, CHECKED_BYTES);
        KernelAccess rival;
        if (!device_launch_clashes(host->device, kernel->launch, &side, writes && move->id < kernel->id,
                                   &rival))
            continue;
        keep_unless_signalled(host, kernel, move_is_later || is_lone_reset(host, move, kernel),
                              (HostRace){rival.address, move->thread, HOST_NONE, move->site,
                                         .kernel_site = rival.site, .writes = writes,
                                         .other_writes = rival.writes, .move = move});
    }
}

static void check_against_move(Host *host, const Work *move, const Work *other) {
    if (follows(move, other) || follows(other, move) ||
        MAX(move->copy.width, other->copy.width) <= SIGNAL_BYTES)
        return;
    for (int sides = 1; sides < 4; sides++) {
        HostAccess own = side_of(move, sides & 1), others = side_of(other, sides & 2);
        if (!clash(&own, &others)) continue;
        keep_unless_signalled(host, other, true,
                              (HostRace){MAX(own.address, others.address), move->thread, HOST_NONE,
                                         move->site, .writes = own.writes, .other_writes = others.writes,
                                         .move = move, .other_move = other});
    }
}

void moves_check_move(Host *host, Work *move) {
    for (uint32_t i = 0; i < MIN(host->moves, LATEST_MOVES); i++)
        check_against_move(host, move, host->latest_moves[i]);
    host->latest_moves[host->moves++ % LATEST_MOVES] = move;
    for (guint i = host->launches->len; i-- > 0 && host->launches->len - i <= LATEST_MOVES;) {
        const Work *kernel = host->launches->pdata[i];
        if (kernel->state == WORK_DONE) check_against_kernel(host, move, kernel, true);
    }
}

void moves_check_kernel(Host *host, const Work *kernel) {
    for (uint32_t i = 0; i < MIN(host->moves, LATEST_MOVES); i++)
        check_against_kernel(host, host->latest_moves[i], kernel, false);
}

const Work *moves_writer_beside(const Host *host, const Work *kernel, uint64_t address) {
    for (uint32_t i = 1; i <= MIN(host->moves, LATEST_MOVES); i++) {
        const Work *move = host->latest_moves[(host->moves - i) % LATEST_MOVES];
        HostAccess side = side_of(move, true);
        if (clash(&side, &(HostAccess){address, 1, false, false})) return follows(kernel, move) ? NULL : move;
    }
    return NULL;
}

/* A copy that is still held up may be waiting for the very thread that fills its buffer. */
static const Work *ready_copy(const Host *host, guint index) {
    const Work *work = host->ready->pdata[index];
    return work->kind == WORK_COPY && work->copy.width > SIGNAL_BYTES ? work : NULL;
}

bool moves_may_meet_host(const Host *host) {
    for (guint i = 0; i < host->ready->len; i++)
        if (ready_copy(host, i)) return true;
    return false;
}

void moves_check_host(const Message *message, const HostAccess *access) {
    Host *host = message->host;
    for (guint i = 0; i < host->ready->len; i++) {
        const Work *copy = ready_copy(host, i);
        for (int writes = 0; copy && writes < 2; writes++) {
            HostAccess side = side_of(copy, writes);
            if (!clash(access, &side)) continue;
            races_keep(host, (HostRace){MAX(access->address, side.address), message->thread->id, HOST_NONE,
                                        message->site, .writes = access->writes, .other_writes = writes,
                                        .other_move = copy});
        }
    }
}

/* Flags are not followed here either, so whatever could set one after the copy is taken to have told. */
static bool host_may_know_of(const Host *host, const Work *copy) {
    if (clock_covers(&host->known, copy) || clock_covers(&host->told, copy)) return true;
    for (guint i = host->launches->len; i-- > 0 && host->launches->len - i <= LATEST_MOVES;) {
        const Work *kernel = host->launches->pdata[i];
        const LaunchView *launch = device_launch_view(host->device, kernel->launch);
        bool signals = launch->fences || launch->atomics || launch->writes_mapped;
        if (launch->polls || (signals && follows(kernel, copy))) return true;
    }
    for (uint32_t i = 0; i < MIN(host->moves, LATEST_MOVES); i++) {
        const Work *move = host->latest_moves[i];
        if (move->copy.width <= SIGNAL_BYTES && follows(move, copy)) return true;
    }
    return false;
}

int on_reuse(Message *message) {
    Host *host = message->host;
    const Request *request = message->request;
    for (uint32_t i = 0; i < MIN(host->moves, LATEST_MOVES); i++) {
        const Work *copy = host->latest_moves[i];
        if (copy->id != request->race.other || copy->state != WORK_DONE || copy->copy.width <= SIGNAL_BYTES)
            continue;
        bool is_known = host_may_know_of(host, copy);
        if (request->race.may_have_heard && is_known) continue;
        races_keep(host,
                   (HostRace){request->race.address, message->thread->id, HOST_NONE, message->site,
                              .writes = request->race.writes, .other_writes = request->race.other_writes,
                              .other_move = copy, .is_unheard = true, .another_has_heard = is_known});
    }
    return 0;
}
