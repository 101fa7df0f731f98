#include "sim/solo.h"

/* What one launch has read of one allocation. */
typedef struct {
    Allocation *allocation;
    ThreadId first;
    bool many_threads, many_blocks;
    uint64_t bytes, lowest, end, loads;
} Reading;

typedef struct Solos {
    GArray *readings;
    uint64_t accesses, alone[WARP_SIZE]; /* the latter by lane: those made with no other lane */
    bool writes_global;
} Solos;

void solo_free(Solos *solos) {
    if (solos) g_array_unref(solos->readings);
    g_free(solos);
}

static Reading *reading_of(Solos *solos, Allocation *allocation, ThreadId thread) {
    for (guint i = 0; i < solos->readings->len; i++)
        if (g_array_index(solos->readings, Reading, i).allocation == allocation)
            return &g_array_index(solos->readings, Reading, i);
    Reading reading = {allocation, thread, .lowest = UINT64_MAX};
    g_array_append_val(solos->readings, reading);
    return &g_array_index(solos->readings, Reading, solos->readings->len - 1);
}

static void note_read(Solos *solos, const Step *step, Allocation *allocation, const uint64_t *addresses,
                      unsigned size) {
    unsigned ends[] = {first_lane(step->lanes), WARP_SIZE - 1U - __builtin_clz(step->lanes)};
    ThreadId thread = step->warp->first_thread + ends[0];
    Reading *reading = reading_of(solos, allocation, thread);
    reading->many_blocks |= !same_block(reading->first, thread);
    reading->many_threads |= reading->first != thread || ends[0] != ends[1];
    reading->bytes += (uint64_t)size * lane_count(step->lanes);
    reading->loads += lane_count(step->lanes);
    for (int i = 0; i < 2; i++) {
        if (addresses[ends[i]] - allocation->view.base >= allocation->view.size) continue;
        reading->lowest = MIN(reading->lowest, addresses[ends[i]]);
        reading->end = MAX(reading->end, addresses[ends[i]] + size);
    }
}

void solo_note_access(const Step *step, const Window *window, const uint64_t *addresses, unsigned size) {
    Launch *launch = step->warp->block->launch;
    if (!launch->solos) {
        launch->solos = g_new0(Solos, 1);
        launch->solos->readings = g_array_new(false, false, sizeof(Reading));
    }
    Solos *solos = launch->solos;
    /* Waiting is no work. */
    if (step->instr->order == PTX_WEAK || !(step->instr->flags & PTX_DECIDES)) {
        solos->accesses += lane_count(step->lanes);
        solos->alone[first_lane(step->lanes)] += lane_count(step->lanes) == 1;
    }
    if (is_shared_address(window->base)) return;
    Allocation *allocation = (Allocation *)(void *)((char *)window->region - offsetof(Allocation, region));
    if (step->instr->op != PTX_LOAD)
        solos->writes_global = true;
    else if (!allocation->on_heap)
        note_read(solos, step, allocation, addresses, size);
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

/* One lane may well load the data for others to work on. */
static bool one_lane_works(const Solos *solos) {
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        if (solos->alone[lane] * 4 >= solos->accesses * 3) return true;
    return false;
}

/* A kernel that writes nothing can only be printing. */
void solo_settle(const Device *device, Launch *launch) {
    const Solos *solos = launch->solos;
    launch->view.is_librarys = is_librarys(device->module, launch->view.kernel);
    if (solos) launch->view.accesses = solos->accesses;
    if (!solos || !solos->writes_global || launch->view.is_librarys) return;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) launch->view.lone_accesses += solos->alone[lane];
    bool by_one_lane = one_lane_works(solos);
    for (guint i = 0; i < solos->readings->len; i++) {
        const Reading *reading = &g_array_index(solos->readings, Reading, i);
        bool holds[SOLO_COUNT] = {[SOLO_THREAD] = by_one_lane && !reading->many_threads,
                                  [SOLO_BLOCK] = !reading->many_blocks,
                                  [SOLO_LANE] = by_one_lane,
                                  [SOLO_IN_BLOCK] = launch->threads == 1};
        /* Neither one word that is read again and again, nor two that lie far apart, is much. */
        uint64_t covered = reading->end ? MIN(reading->bytes, reading->end - reading->lowest) : 0;
        reading->allocation->view.loads += reading->loads;
        for (Solo solo = 0; solo < SOLO_COUNT; solo++) {
            reading->allocation->view.read_solo[solo] += holds[solo] * covered;
            launch->view.read_solo[solo] += holds[solo] * covered;
        }
    }
}
