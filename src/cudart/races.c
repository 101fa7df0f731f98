/* Races between host threads, on variables, stacks, the heap and mapped memory. A race that is told is a real
 * one. */
#include "cudart/runtime.h"

#include <unistd.h>

/* From the linker: the program's variables, and then its heap, lie above this. */
extern const char etext[];

/* Of a longer access only the start is watched, or it would push all else out of the cells. */
enum { WATCHED_BYTES = 1024 };

static bool is_unordered(const Stamp *stamp) {
    return stamp->time && stamp->thread != tutor_self->id &&
           stamp->time >= tutor_runtime.races.threads[tutor_self->id].of[stamp->thread];
}

/* Host functions that did overlap would each have a stack of their own. */
static bool is_another_functions(const Cell *cell, const Stamp *stamp) {
    const Spell *spell = &tutor_runtime.races.unordered[tutor_self->id];
    const char *address = (const char *)cell->address;
    return stamp->time < spell->end && stamp->time >= spell->first && stamp->thread == tutor_self->id &&
           (address < tutor_self->stack_low || address >= tutor_self->stack_high);
}

static bool clashes(const Cell *cell, const Stamp *stamp, const Stamp *now) {
    return (is_unordered(stamp) || is_another_functions(cell, stamp)) &&
           !(stamp->is_atomic && now->is_atomic);
}

/* Only the tutor knows whether the copy has been made, or still waits for this very access, and whether the
 * work that was waited for came after it. */
static void tell_of_copy(const Cell *cell, const Stamp *copy, bool writes) {
    if (!copy->time || copy->thread != RACE_COPIES) return;
    bool may_have_heard = !is_unordered(copy);
    uint32_t *told = &tutor_runtime.races.told_copies[may_have_heard][copy->copy % RACES_TOLD];
    if (*told == copy->copy) return;
    *told = copy->copy;
    Request note = {.call = NOTE_REUSE,
                    .race = {cell->address, copy->copy, copy == &cell->write, writes, {0}, may_have_heard}};
    tutor_note(NULL, note, NULL);
}

__attribute__((noinline)) static void tell(const Cell *cell, const Stamp *earlier, bool writes,
                                           const void *const *frame) {
    Races *races = &tutor_runtime.races;
    uint32_t site = (uint32_t)(uintptr_t)frame[1] - 1;
    /* nvcc's own launch code stores one value to one variable from every thread. Where the program does the
     * like with different values, a read of them races too. */
    if (writes && earlier == &cell->write && earlier->frames[0] == site) return;
    for (uint32_t i = 0; i < races->told_count; i++)
        if (races->told[i] == site) return;
    if (races->told_count == RACES_TOLD) return;
    races->told[races->told_count++] = site;
    Request note = {.call = NOTE_RACE,
                    .race = {cell->address, earlier->thread, earlier == &cell->write, writes, {0}, false}};
    for (int i = 0; i < PROTOCOL_RACE_FRAMES; i++) note.race.frames[i] = earlier->frames[i];
    tutor_note(NULL, note, NULL);
}

/* Code with no frame pointer ends the walk, or sends it astray within the stack. */
static void stamp_now(Stamp *stamp, const char *const *frame, bool is_atomic) {
    *stamp = (Stamp){(uint16_t)tutor_self->id, is_atomic, tutor_runtime.races.ticks + 1, {{0}}};
    for (int i = 0; i < PROTOCOL_RACE_FRAMES && frame[1] < etext; i++) {
        stamp->frames[i] = (uint32_t)(uintptr_t)frame[1] - 1;
        if (frame[0] <= (const char *)frame || frame[0] + 2 * sizeof *frame > tutor_self->stack_high) break;
        frame = (const char *const *)frame[0];
    }
}

/* Other memory could be mapped again at the same address, unseen. */
static bool may_be_shared(const char *address) {
    if ((etext <= address && address < (char *)sbrk(0)) || tutor_is_mapped(address)) return true;
    for (uint32_t i = 0; i < tutor_runtime.thread_count; i++) {
        const Thread *thread = tutor_runtime.threads[i];
        if (!thread->ended && thread->stack_low <= address && address < thread->stack_high) return true;
    }
    return false;
}

/* Neighbouring words get neighbouring cells, so that few pages of cells are ever touched. */
static Cell *place_of(uintptr_t address) {
    uint64_t run = hash_mix(address >> 12 << 2 | address % 4);
    return &tutor_runtime.races.cells[(run + address / 4) % RACE_CELLS];
}

static void reset(Cell *cell, uintptr_t address) {
    cell->address = address;
    cell->write.time = cell->read.time = cell->rival.time = 0;
    cell->signals = SIGNALS_NONE;
}

static Cell *cell_of(uintptr_t address) {
    Cell *cell = place_of(address);
    if (cell->address != address) reset(cell, address);
    return cell;
}

static void access_cell(Cell *cell, const Access *access, const Stamp *now) {
    bool writes = access->writes;
    Stamp *own = writes ? &cell->write : &cell->read;
    if (!writes && is_unordered(own)) cell->rival = *own;
    const Stamp *earlier = clashes(cell, &cell->write, now)             ? &cell->write
                           : writes && clashes(cell, &cell->read, now)  ? &cell->read
                           : writes && clashes(cell, &cell->rival, now) ? &cell->rival
                                                                        : NULL;
    if (earlier && earlier->thread != RACE_COPIES) tell(cell, earlier, writes, access->frame);
    tell_of_copy(cell, &cell->write, writes);
    if (writes) tell_of_copy(cell, &cell->read, writes);
    if (writes) tell_of_copy(cell, &cell->rival, writes);
    /* Who has seen an atomic write may use the word for something else, as when a flag goes out of scope. */
    if (!writes && now->is_atomic && cell->write.is_atomic) cell->write.time = 0;
    *own = *now;
}

void tutor_race_access(const Access *access, bool is_atomic) {
    if (!may_be_shared((const char *)access->address)) return;
    Stamp now;
    stamp_now(&now, (const char *const *)access->frame, is_atomic);
    uintptr_t first = (uintptr_t)access->address;
    for (uintptr_t at = first; at - first < access->size && at - first < WATCHED_BYTES; at = (at | 3) + 1)
        access_cell(cell_of(at), access, &now);
}

void tutor_race_copy(uint64_t address, uint64_t size, bool writes, uint32_t copy) {
    if (!tutor_races_are_watched() || !tutor_mapping(address)) return;
    Stamp stamp = {RACE_COPIES, false, tutor_runtime.races.ticks + 1, {.copy = copy}};
    for (uintptr_t at = address; at - address < size && at - address < WATCHED_BYTES; at = (at | 3) + 1)
        *(writes ? &cell_of(at)->write : &cell_of(at)->read) = stamp;
}

void tutor_race_free(const void *address, size_t size, const void *const *frame) {
    uintptr_t first = (uintptr_t)address;
    for (uintptr_t at = first; tutor_races_are_watched() && at - first < size && at - first < WATCHED_BYTES;
         at += 4) {
        const Cell *cell = place_of(at);
        if (cell->address == at && is_unordered(&cell->write) && !cell->write.is_atomic &&
            cell->write.thread != RACE_COPIES)
            tell(cell, &cell->write, true, frame);
    }
}

void tutor_race_forget(const void *address, size_t size) {
    uintptr_t first = (uintptr_t)address;
    for (size_t i = 0; i < size && i < RACE_CELLS; i++) {
        Cell *cell = size < RACE_CELLS ? place_of(first + i) : &tutor_runtime.races.cells[i];
        if (cell->address - first < size) reset(cell, 0);
    }
}

/* A word that the program was never seen to write may be a library's, or updated by code that OpenMP made. */
void tutor_order_atomic(const Access *access) {
    tutor_self->has_fenced |= !access->size && access->writes;
    if (!tutor_races_are_watched()) return;
    if (!access->writes && tutor_is_a_guard(access->address)) {
        tutor_order_taken((const void *)access->address);
        return;
    }
    Cell *cell = cell_of((uintptr_t)access->address);
    bool is_unset = access->size == 1 && !*(const volatile char *)access->address;
    bool is_foreign = cell->signals == SIGNALS_NONE && !is_unordered(&cell->write) && !is_unset;
    bool acquires = is_foreign || (cell->signals == SIGNALS_RELEASE && !access->relaxed);
    if (!access->writes && acquires) tutor_order_after_all();
    if (access->writes && cell->signals != SIGNALS_RELEASE)
        cell->signals = access->relaxed && !tutor_self->has_fenced ? SIGNALS_RELAXED : SIGNALS_RELEASE;
}
