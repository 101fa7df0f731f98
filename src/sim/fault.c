#include "sim/observe.h"

/* A person reads the first few; a broken program can make thousands. */
enum { FAULT_LIMIT_COUNT = 200, SITE_BITS = 24 };

static void *key_of(const Fault *fault) {
    /* Libraries race with themselves within a warp, which must not hide the same two lines in two warps. */
    bool apart = fault->kind == FAULT_VOLATILE && (fault->actor.thread ^ fault->other.thread) >= WARP_SIZE;
    return GSIZE_TO_POINTER(((2 * (uint64_t)fault->kind + apart) << SITE_BITS | fault->actor.site)
                                << SITE_BITS |
                            fault->other.site);
}

Fault *fault_report(Device *device, Fault fault) {
    bool fatal = fault.kind >= FAULT_FATAL;
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(device->fault_index, key_of(&fault)));
    bool is_error = fatal || fault.kind == FAULT_RACE || fault.kind == FAULT_UNINITIALIZED ||
                    fault.kind == FAULT_ABSENT_LANE || fault.kind == FAULT_STILL_COPYING ||
                    fault.kind == FAULT_NOT_INVARIANT || fault.kind == FAULT_HOST_WRITE_LOST;
    /* Warnings get only half of the room, so that they can never crowd out an error. */
    bool full = !fatal && device->faults->len >= FAULT_LIMIT_COUNT / (is_error ? 1 : 2);
    if (known || full || device->faulted) {
        g_free(fault.text);
        return known ? &g_array_index(device->faults, Fault, known - 1) : NULL;
    }
    device->faulted = fatal;
    g_array_append_val(device->faults, fault);
    g_hash_table_insert(device->fault_index, key_of(&fault), GUINT_TO_POINTER(device->faults->len));
    if (is_error || fault.kind == FAULT_STALE) observe_fault(device, &fault);
    return &g_array_index(device->faults, Fault, device->faults->len - 1);
}

void faults_free(Device *device) {
    for (guint i = 0; i < device->faults->len; i++) g_free(g_array_index(device->faults, Fault, i).text);
    g_array_unref(device->faults);
    g_hash_table_unref(device->fault_index);
}
