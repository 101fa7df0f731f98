/* Tells the tutor how much of each mapped buffer the program touches and, while a kernel runs, in what order.
 */
#include "cudart/runtime.h"

Mapping *tutor_mapping(uint64_t host) {
    Runtime *runtime = &tutor_runtime;
    for (uint32_t i = 0, at = runtime->last_mapping; i < runtime->mapping_count; i++, at++) {
        if (at >= runtime->mapping_count) at = 0;
        if (host - runtime->mappings[at].host < runtime->mappings[at].size) {
            runtime->last_mapping = at;
            return &runtime->mappings[at];
        }
    }
    return NULL;
}

void tutor_count_touch(const Access *access) {
    Mapping *mapping = tutor_mapping((uintptr_t)access->address);
    if (!mapping) return;
    *(access->writes ? &mapping->written : &mapping->read) += access->size;
    tutor_runtime.touched = true;
}

void tutor_report_touches(void) {
    tutor_runtime.touched = false;
    for (uint32_t i = 0; i < tutor_runtime.mapping_count; i++) {
        Mapping *mapping = &tutor_runtime.mappings[i];
        if (!mapping->read && !mapping->written) continue;
        Request note = {.call = NOTE_TOUCHED, .touched = {mapping->device, mapping->read, mapping->written}};
        tutor_note(NULL, note, NULL);
        mapping->read = mapping->written = 0;
    }
}

static bool is_alike(const Request *note, const Access *access) {
    return note->call == NOTE_ACCESS && note->access.size && note->access.writes == access->writes &&
           note->access.relaxed == access->relaxed;
}

/* The device stands still until the outbox is sent, so a poll need be told only once. */
static bool repeats_a_read(const Access *access, uint64_t address) {
    for (uint32_t i = 0; !access->writes && i < tutor_runtime.note_count; i++) {
        const Request *note = &tutor_runtime.outbox[i];
        if (is_alike(note, access) && note->access.address == address && note->access.size >= access->size)
            return true;
    }
    return false;
}

static bool extends_the_last(const Access *access, uint64_t address) {
    if (!tutor_runtime.note_count || tutor_runtime.access_site != access->frame[1]) return false;
    Request *note = &tutor_runtime.outbox[tutor_runtime.note_count - 1];
    if (!is_alike(note, access) || note->access.address + note->access.size != address) return false;
    note->access.size += access->size;
    return true;
}

void tutor_tell_access(const Access *access) {
    uint64_t address = tutor_device_address((const void *)access->address);
    if (access->size && (!tutor_is_mapped((void *)address) || access->is_idle ||
                         extends_the_last(access, address) || repeats_a_read(access, address)))
        return;
    tutor_runtime.access_site = access->frame[1];
    Request note = {.call = NOTE_ACCESS, .access = {address, access->size, access->writes, access->relaxed}};
    tutor_note(NULL, note, NULL);
}
