#include "sim/launch.h"
#include "sim/mapped.h"
#include "sim/recurrence.h"
#include "sim/scheduler.h"
#include "sim/stall.h"
#include "sim/vigil.h"

Device *device_new(const PtxModule *module, const DeviceConfig *config) {
    Device *device = g_new0(Device, 1);
    device->module = module;
    device->config = *config;
    device->impatient = config->impatient;
    device->faults = g_array_new(false, false, sizeof(Fault));
    device->fault_index = g_hash_table_new(NULL, NULL);
    device->origins = g_array_new(false, false, sizeof(Origin));
    memory_init(&device->memory, module);
    contexts_init(&device->contexts);
    launches_init(device);
    scheduler_init(device);
    device->config.schedule = &device->scheduler->schedule;
    for (uint32_t i = 0; i < module->variable_count; i++)
        if (!memory_holding(&device->memory, PTX_VARIABLE_BASE + ((uint64_t)i << PTX_VARIABLE_SHIFT),
                            module->variables[i].size))
            fault_report(device, (Fault){FAULT_LIMIT,
                                         .text = g_strdup("the program's device variables take over 2 GiB")});
    return device;
}

void device_free(Device *device) {
    if (!device) return;
    recurrence_end(device);
    scheduler_free(device);
    launches_clear(device);
    contexts_clear(&device->contexts);
    memory_clear(&device->memory);
    faults_free(device);
    g_array_unref(device->origins);
    knowledge_clear(&device->told_host);
    mapped_clear(&device->mapped);
    knowledge_clear(&device->fenced);
    g_free(device->unseen);
    g_clear_pointer(&device->late, g_array_unref);
    vigil_end(device);
    stall_free(device);
    g_clear_pointer(&device->tickets, g_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(device->memos); i++) join_memo_clear(&device->memos[i]);
    g_free(device);
}

uint64_t device_instructions(const Device *device) {
    return device->instructions;
}

bool device_trapped(const Device *device) {
    if (!device->faulted) return false;
    FaultKind last = g_array_index(device->faults, Fault, device->faults->len - 1).kind;
    return last == FAULT_TRAP || last == FAULT_ASSERT;
}

uint64_t device_skipped_to_trap(const Device *device) {
    return device_trapped(device) ? device->idle_time : 0;
}

bool device_stopped_at_limit(const Device *device) {
    bool hurried =
        device->gave_up.thread || device->forced.thread || (device->impatient && device->clock_reads);
    return hurried && device_trapped(device);
}

uint64_t device_longest_slept(const Device *device) {
    return device->longest_slept;
}

bool device_hurried_a_wait(const Device *device) {
    return device->gave_up.thread || device->timed_wait;
}

Site device_forced_site(const Device *device) {
    return device->forced.site;
}

bool device_exhausted_after_giving_up(const Device *device) {
    return device->instructions >= device->config.budget && (device->outwaited || device->gave_up.thread);
}

bool device_could_be_stale(const Device *device) {
    return device->could_be_stale;
}
