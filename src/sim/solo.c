#include "sim/solo.h"

/* What one launch has read of one allocation. */
typedef struct {
    Allocation *allocation;
    ThreadId first;
    unsigned solos; /* a bit for each Solo that still holds */
    GHashTable
        *lanes; /* from a warp's first thread to the lanes of it that have read, while SOLO_LANE holds */
    uint64_t bytes, lowest, end;
} Reading;

static void clear_reading(void *data) {
    g_clear_pointer(&((Reading *)data)->lanes, g_hash_table_unref);
}

static Reading *reading_of(Launch *launch, Allocation *allocation, ThreadId thread) {
    if (!launch->readings) {
        launch->readings = g_array_new(false, false, sizeof(Reading));
        g_array_set_clear_func(launch->readings, clear_reading);
    }
    for (guint i = 0; i < launch->readings->len; i++)
        if (g_array_index(launch->readings, Reading, i).allocation == allocation)
            return &g_array_index(launch->readings, Reading, i);
    Reading reading = {allocation, thread, (1U << SOLO_COUNT) - 1, .lowest = UINT64_MAX};
    if (launch->threads > 1) reading.solos &= ~(1U << SOLO_IN_BLOCK);
    g_array_append_val(launch->readings, reading);
    return &g_array_index(launch->readings, Reading, launch->readings->len - 1);
}

static bool has_company(Reading *reading, const Step *step) {
    if (lane_count(step->lanes) > 1) return true;
    if (!reading->lanes) reading->lanes = g_hash_table_new(NULL, NULL);
    void *warp = GUINT_TO_POINTER(step->warp->first_thread), *lanes = GUINT_TO_POINTER(step->lanes);
    void *earlier = g_hash_table_lookup(reading->lanes, warp);
    if (!earlier) g_hash_table_insert(reading->lanes, warp, lanes);
    return earlier && earlier != lanes;
}

void solo_note_read(const Step *step, Region *region, const uint64_t *addresses, unsigned size) {
    Allocation *allocation = (Allocation *)(void *)((char *)region - offsetof(Allocation, region));
    if (allocation->on_heap) return;
    ThreadId thread = step->warp->first_thread + first_lane(step->lanes);
    Reading *reading = reading_of(step->warp->block->launch, allocation, thread);
    if (!same_block(reading->first, thread)) reading->solos &= ~(1U << SOLO_BLOCK);
    if (reading->first != thread || lane_count(step->lanes) > 1) reading->solos &= ~(1U << SOLO_THREAD);
    if (reading->solos & 1U << SOLO_LANE && has_company(reading, step)) reading->solos &= ~(1U << SOLO_LANE);
    FOR_LANES(lane, reading->solos ? step->lanes : 0) {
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
        /* Neither one word that is read again and again, nor two that lie far apart, is much. */
        uint64_t covered = MIN(reading->bytes, reading->end - reading->lowest);
        for (Solo solo = 0; solo < SOLO_COUNT; solo++) {
            if (!(reading->solos & 1U << solo)) continue;
            reading->allocation->view.read_solo[solo] += covered;
            launch->view.read_solo[solo] += covered;
        }
    }
}
