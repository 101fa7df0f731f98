/* Races that a host thread is part of, and the order that passes through the host. */
#include "host/state.h"

/* A person reads the first few. */
enum { RACE_LIMIT = 8 };

void races_keep(Host *host, HostRace race) {
    for (guint i = 0; i < host->races->len; i++)
        if (g_array_index(host->races, HostRace, i).site == race.site) return;
    if (host->races->len < RACE_LIMIT) g_array_append_val(host->races, race);
}

int on_race(Message *message) {
    Host *host = message->host;
    const Request *request = message->request;
    if (request->race.other >= host->threads->len) return garbled(message);
    uint32_t frames[PROTOCOL_FRAMES] = {0};
    memcpy(frames, request->race.frames, sizeof request->race.frames);
    races_keep(host, (HostRace){request->race.address, message->thread->id, request->race.other,
                                message->site, host_site(host, frames), .writes = request->race.writes,
                                .other_writes = request->race.other_writes});
    return 0;
}

/* The device stands still while a thread runs, so it is as the thread found it. */
int on_access(Message *message) {
    Host *host = message->host;
    const Request *request = message->request;
    HostAccess access = {request->access.address, request->access.size, request->access.writes != 0,
                         request->access.relaxed != 0};
    KernelAccess rival;
    host->spent += MIN(access.size, DEVICE_MEMORY_LIMIT) / sizeof(uint32_t);
    moves_check_host(message, &access);
    if (!host->running->len) return 0;
    /* This may be what the device waits for, so the clock must not race ahead as if it were still stuck. */
    if (access.writes && host->device_status == DEVICE_STUCK) host->device_status = DEVICE_RUNNING;
    if (access.size == 0)
        device_host_fences(host->device, access.writes);
    else if (!device_host_accesses(host->device, &access, &rival))
        races_keep(host, (HostRace){rival.address, message->thread->id, HOST_NONE, message->site,
                                    .kernel_site = rival.site, .writes = access.writes,
                                    .other_writes = rival.writes});
    return 0;
}

/* A thread that reads mapped memory may learn of any work that has written there. */
void races_hear_device(Host *host) {
    host->heard = device_host_listens(host->device);
    clock_join(host, &host->known, &host->told);
    for (guint i = 0; i < host->running->len; i++) {
        const Work *kernel = host->running->pdata[i];
        if (device_launch_view(host->device, kernel->launch)->writes_mapped)
            clock_join(host, &host->known, &kernel->after);
    }
}

static void note_move(Host *host, Work *move) {
    moves_check_move(host, move);
    if (!copy_goes_to_host(host, &move->copy)) return;
    clock_learn(host, &host->told, move);
    if (move->kind != WORK_COPY) return;
    device_host_fetches(host->device, move->copy.from, move->copy.width);
    host->heard = device_host_listens(host->device);
}

/* What a kernel has told by signals is followed thread by thread. Its plain writes are taken to tell all. */
static void note_kernel(Host *host, Work *kernel) {
    moves_check_kernel(host, kernel);
    const LaunchView *launch = device_launch_view(host->device, kernel->launch);
    if (launch->signals_host)
        clock_join(host, &host->told, &kernel->after);
    else if (launch->writes_mapped)
        clock_learn(host, &host->told, kernel);
}

void races_note_finished(Host *host, Work *work) {
    device_meets_host(host->device);
    if (work->kind == WORK_KERNEL) note_kernel(host, work);
    if (work->kind == WORK_COPY || work->kind == WORK_FILL) note_move(host, work);
}
