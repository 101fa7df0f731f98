#include "sim/solo.h"

/* What one launch has read of one allocation. */
typedef struct {
    Allocation *allocation;
    ThreadId first;
    bool many_threads, many_blocks;
    uint64_t bytes, lowest, end;
} Reading;

static Reading *reading_of(Launch *launch, Allocation *allocation, ThreadId thread) {
    if (!launch->readings) launch->readings = g_array_new(false, false, sizeof(Reading));
    for (guint i = 0; i < launch->readings->len; i++)
        if (g_array_index(launch->readings, Reading, i).allocation == allocation)
            return &g_array_index(launch->readings, Reading, i);
    Reading reading = {allocation, thread, .lowest = UINT64_MAX};
    g_array_append_val(launch->readings, reading);
    return &g_array_index(launch->readings, Reading, launch->readings->len - 1);
}

void solo_note_read(const Step *step, Region *region, const uint64_t *addresses, unsigned size) {
    Allocation *allocation = (Allocation *)(void *)((char *)region - offsetof(Allocation, region));
    if (!allocation->view.name || allocation->view.is_variable) return;
    ThreadId thread = step->warp->first_thread + first_lane(step->lanes);
    Reading *reading = reading_of(step->warp->block->launch, allocation, thread);
    reading->many_blocks |= !same_block(reading->first, thread);
    if (reading->many_blocks) return;
    reading->many_threads |= reading->first != thread || lane_count(step->lanes) > 1;
    FOR_LANES(lane, step->lanes) {
        if (addresses[lane] - allocation->view.base >= allocation->view.size) continue;
        reading->bytes += size;
        reading->lowest = MIN(reading->lowest, addresses[lane]);
        reading->end = MAX(reading->end, addresses[lane] + size);
    }
}

/* A library chooses its own grid, and gives a small input one block. */
static bool is_librarys(const PtxModule *module, const PtxFunction *kernel) {
    for (uint32_t pc = 0; pc < kernel->length; pc++) {
        uint32_t at = kernel->code[pc].place;
        if (at == PTX_NOWHERE) continue;
        while (module->places[at].inlined_at != PTX_NOWHERE) at = module->places[at].inlined_at;
        return module->places[at].in_library;
    }
    return false;
}

/* A kernel that writes nothing can only be printing. */
void solo_settle(const Device *device, Launch *launch) {
    if (!launch->readings || !launch->writes_global || is_librarys(device->module, launch->view.kernel))
        return;
    for (guint i = 0; i < launch->readings->len; i++) {
        const Reading *reading = &g_array_index(launch->readings, Reading, i);
        if (reading->many_blocks || !reading->bytes) continue;
        /* Neither one word that is read again and again, nor two that lie far apart, is much. */
        uint64_t covered = MIN(reading->bytes, reading->end - reading->lowest);
        AllocationView *view = &reading->allocation->view;
        view->read_by_one_block += covered;
        if (!reading->many_threads) view->read_by_one_thread += covered;
    }
}
