#include "sim/late.h"

#include "sim/fault.h"
#include "sim/stale.h"

/* An add that finds no room is seen at once. */
enum { LATE_LIMIT = 32 };

/* All that one block has added to a word, and no other has seen. */
typedef struct {
    uint64_t address, sum;
    Actor first;
    uint8_t size;
    bool missed;
} Late;

/* Lanes that missed it may have parked, and memory will not change to wake them. */
static bool arrive(Device *device, guint index) {
    bool missed = g_array_index(device->late, Late, index).missed;
    device->releases += missed;
    g_array_remove_index_fast(device->late, index);
    return missed;
}

bool late_arrive(Device *device, const Block *block) {
    bool missed = false;
    for (guint i = device->late ? device->late->len : 0; i-- > 0;)
        if (!block ||
            same_block(g_array_index(device->late, Late, i).first.thread, block->warps->first_thread))
            missed |= arrive(device, i);
    return missed;
}

static bool is_integer_add(const Step *step, unsigned lane, uint64_t value) {
    const PtxInstr *instr = step->instr;
    if (instr->op != PTX_ATOMIC || instr->variant != PTX_ATOM_ADD) return false;
    uint64_t operand = step_source(step, 1)[lane];
    return !low_bytes(ptx_combine(instr, value, operand, 0) - value - operand, instr->size);
}

/* If all adds were late, none would overtake another. So a schedule delays the rises, or else the falls. */
static bool may_be_late(const Step *step, unsigned lane, uint64_t value) {
    const PtxInstr *instr = step->instr;
    if (instr->flags & PTX_RESULT_USED || instr->order >= PTX_ACQUIRE || !is_integer_add(step, lane, value))
        return false;
    bool falls = step_source(step, 1)[lane] >> (8 * instr->size - 1) & 1;
    return falls == schedule_delays_falls(step->device->config.schedule);
}

static bool overlaps(const Late *late, uint64_t address, unsigned size) {
    return late->address < address + size && address < late->address + late->size;
}

/* Could this access give the same as it does if it came before that add? */
static bool may_overtake(const Step *step, unsigned lane, const Late *late, uint64_t address,
                         uint64_t value) {
    const PtxInstr *instr = step->instr;
    if (late->address != address || late->size != instr->size || step->device->hashing) return false;
    if (same_block(late->first.thread, step->warp->first_thread)) return may_be_late(step, lane, value);
    return (instr->op == PTX_LOAD || is_integer_add(step, lane, value)) &&
           (!(instr->flags & PTX_RESULT_USED) || stale_is_allowed(step));
}

bool late_read(const Step *step, unsigned lane, uint64_t address, uint64_t *value) {
    Device *device = step->device;
    uint64_t unseen = 0;
    bool missed = false;
    for (guint i = device->late ? device->late->len : 0; i-- > 0;) {
        Late *late = &g_array_index(device->late, Late, i);
        if (!overlaps(late, address, step->instr->size)) continue;
        if (!may_overtake(step, lane, late, address, *value)) {
            arrive(device, i);
        } else if (step->instr->flags & PTX_RESULT_USED) {
            unseen += late->sum;
            missed = late->missed = true;
            fault_report(device,
                         (Fault){FAULT_STALE, step_actor(step, lane), late->first, .address = address});
        }
    }
    *value = low_bytes(*value - unseen, step->instr->size);
    return missed;
}

static Late *late_of(const Step *step, unsigned lane, uint64_t address) {
    GArray **all = &step->device->late;
    if (!*all) *all = g_array_new(false, false, sizeof(Late));
    for (guint i = 0; i < (*all)->len; i++) {
        Late *late = &g_array_index(*all, Late, i);
        if (late->address == address && same_block(late->first.thread, step->warp->first_thread)) return late;
    }
    if ((*all)->len == LATE_LIMIT) return NULL;
    Late late = {address, .first = step_actor(step, lane), .size = step->instr->size};
    g_array_append_val(*all, late);
    return &g_array_index(*all, Late, (*all)->len - 1);
}

void late_note_write(const Step *step, unsigned lane, uint64_t address, uint64_t before, uint64_t after) {
    if (step->instr->op == PTX_STORE) late_read(step, lane, address, &before);
    if (before == after || step->device->hashing || !may_be_late(step, lane, before)) return;
    Late *late = late_of(step, lane, address);
    if (late) late->sum += after - before;
}
