#include "sim/late.h"

#include "sim/fault.h"

/* An update that finds no room is seen at once. */
enum { LATE_LIMIT = 32 };

/* All that one block has done to a word, and no other has seen. Those of a word are of one operation. */
typedef struct {
    uint64_t address, operand;
    uint64_t visible; /* the word without any of them */
    uint64_t outside_changes;
    const PtxInstr *instr;
    Actor first;
    bool missed;
} Late;

static Late *late_at(const Device *device, guint index) {
    return &g_array_index(device->late, Late, index);
}

static guint late_count(const Device *device) {
    return device->late ? device->late->len : 0;
}

static uint64_t applied(const Late *late, uint64_t value) {
    return low_bytes(ptx_combine(late->instr, value, late->operand, 0), late->instr->size);
}

/* Returns what the word then holds with those that are still late. */
static uint64_t show(Device *device, uint64_t address, uint64_t visible) {
    uint64_t whole = visible;
    for (guint i = 0; i < late_count(device); i++) {
        if (late_at(device, i)->address != address) continue;
        late_at(device, i)->visible = visible;
        whole = applied(late_at(device, i), whole);
    }
    return whole;
}

/* Lanes that missed it may have parked, and memory will not change to wake them. */
static bool arrive(Device *device, guint index) {
    Late late = *late_at(device, index);
    device->releases += late.missed;
    g_array_remove_index_fast(device->late, index);
    show(device, late.address, applied(&late, late.visible));
    return late.missed;
}

bool late_arrive(Device *device, const Block *block) {
    bool missed = false;
    for (guint i = late_count(device); i-- > 0;)
        if (!block || same_block(late_at(device, i)->first.thread, block->warps->first_thread))
            missed |= arrive(device, i);
    return missed;
}

/* Several of these come to the same in any order. If all adds were late, none would overtake another, so a
 * schedule delays the rises, or else the falls. */
static bool may_be_late(const Step *step, unsigned lane) {
    const PtxInstr *instr = step->instr;
    if (instr->op != PTX_ATOMIC || instr->flags & PTX_RESULT_USED || instr->order >= PTX_ACQUIRE ||
        instr->variant == PTX_ATOM_INC || instr->variant == PTX_ATOM_DEC || instr->variant >= PTX_ATOM_EXCH)
        return false;
    bool falls = step_source(step, 1)[lane] >> (8 * instr->size - 1) & 1;
    return instr->variant != PTX_ATOM_ADD || falls == schedule_delays_falls(step->device->config.schedule);
}

static bool is_alike(const PtxInstr *a, const PtxInstr *b) {
    return a->op == b->op && a->variant == b->variant && a->mode == b->mode;
}

static bool may_overtake(const Step *step, unsigned lane, const Late *late, uint64_t address) {
    const PtxInstr *instr = step->instr;
    if (late->address != address || late->instr->size != instr->size || step->device->hashing ||
        late->outside_changes != step->device->outside_changes)
        return false;
    if (same_block(late->first.thread, step->warp->first_thread))
        return is_alike(instr, late->instr) && may_be_late(step, lane);
    return instr->flags & PTX_RESULT_USED ? stale_is_allowed(step) : is_alike(instr, late->instr);
}

/* Lets those arrive that this access must follow, and returns one of the rest. */
static const Late *sort_out(const Step *step, unsigned lane, uint64_t address) {
    Device *device = step->device;
    for (guint i = late_count(device); i-- > 0;) {
        const Late *late = late_at(device, i);
        bool overlaps =
            late->address < address + step->instr->size && address < late->address + late->instr->size;
        if (overlaps && !may_overtake(step, lane, late, address)) arrive(device, i);
    }
    const Late *one = NULL;
    for (guint i = 0; i < late_count(device); i++) {
        Late *late = late_at(device, i);
        if (late->address != address) continue;
        one = late;
        if (!(step->instr->flags & PTX_RESULT_USED)) continue;
        late->missed = true;
        fault_report(device, (Fault){FAULT_STALE, step_actor(step, lane), late->first, .address = address});
    }
    return one;
}

static Late *own_late(const Step *step, uint64_t address) {
    for (guint i = 0; i < late_count(step->device); i++) {
        Late *late = late_at(step->device, i);
        if (late->address == address && same_block(late->first.thread, step->warp->first_thread)) return late;
    }
    return NULL;
}

static bool will_be_late(const Step *step, unsigned lane, uint64_t address) {
    return may_be_late(step, lane) && !step->device->hashing &&
           (late_count(step->device) < LATE_LIMIT || own_late(step, address));
}

bool late_read(const Step *step, unsigned lane, uint64_t address, Seen *seen) {
    const Late *late = sort_out(step, lane, address);
    if (!late || will_be_late(step, lane, address)) return false;
    uint64_t held = seen->value, visible = seen->value = late->visible,
             after = access_result(step, lane, visible);
    seen->leaves = after == visible ? held : show(step->device, address, after);
    return true;
}

void late_note_write(const Step *step, unsigned lane, uint64_t address, uint64_t before) {
    Device *device = step->device;
    if (step->instr->op == PTX_STORE) sort_out(step, lane, address);
    if (!will_be_late(step, lane, address)) return;
    uint64_t operand = step_source(step, 1)[lane];
    Late *own = own_late(step, address);
    if (own) {
        own->operand = applied(own, operand);
        return;
    }
    const Late *other = sort_out(step, lane, address);
    Late late = {address,
                 operand,
                 other ? other->visible : before,
                 device->outside_changes,
                 step->instr,
                 step_actor(step, lane),
                 false};
    if (!device->late) device->late = g_array_new(false, false, sizeof(Late));
    g_array_append_val(device->late, late);
}
