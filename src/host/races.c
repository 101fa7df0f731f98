/* Keeps the races that a host thread is part of, for the analysis. */
#include "host/state.h"

/* A person reads the first few. */
enum { RACE_LIMIT = 8 };

static void keep(Host *host, HostRace race) {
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
    keep(host, (HostRace){request->race.address, message->thread->id, request->race.other, message->site,
                          host_site(host, frames), .writes = request->race.writes,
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
    if (access.size == 0)
        device_host_fences(host->device);
    else if (!device_host_accesses(host->device, &access, &rival))
        keep(host,
             (HostRace){rival.address, message->thread->id, HOST_NONE, message->site,
                        .kernel_site = rival.site, .writes = access.writes, .other_writes = rival.writes});
    return 0;
}
