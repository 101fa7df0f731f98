/* Loads, stores and atomics: finding the memory behind an address, and telling race detection, the spin
 * proof and the observer of each access. */
#pragma once

#include "sim/shadow.h"

/* One object in memory. Lanes mostly use the same one, so it is looked up once for all of them. */
typedef struct {
    uint64_t base, size;
    uint8_t *bytes;
    size_t lane_stride; /* of local memory, where each lane has its own */
    Region *region;     /* NULL for local memory and parameters, which no other thread can change */
    uint64_t offset;    /* of `base` in the region */
    bool read_only, mapped;
} Window;

/* False if `address` is in no object. */
bool window_open(const Device *device, Block *block, uint64_t address, Window *window);
/* The same for a step's own accesses, which may be to its stack. On failure it reports the fault. */
bool window_for_step(const Step *step, unsigned lane, uint64_t address, unsigned size, unsigned flags,
                     Window *window);
/* The bytes from `address` to the end of its object, for what printf reads. NULL if there are none. */
const uint8_t *access_peek(const Step *step, unsigned lane, uint64_t address, uint64_t *size);
const PtxVariable *shared_variable_near(const PtxModule *module, uint64_t address, int64_t *offset);

uint64_t access_address(const Step *step, unsigned lane);
/* Can another thread see this instruction's access? */
bool access_is_visible(const Step *step);

void access_load(const Step *step);
void access_store(const Step *step);
void access_atomic(const Step *step);
/* Replaces `size` bytes and keeps all the books but race detection's. */
void access_commit(const Step *step, unsigned lane, const Window *window, uint64_t address, uint64_t value,
                   unsigned size);

static inline uint8_t *window_bytes(const Window *window, unsigned lane, uint64_t address) {
    return window->bytes + lane * window->lane_stride + (address - window->base);
}

static inline uint64_t window_offset(const Window *window, uint64_t address) {
    return window->offset + (address - window->base);
}

/* What an atomic or a load makes of a word that holds `value`. */
static inline uint64_t access_result(const Step *step, unsigned lane, uint64_t value) {
    const PtxInstr *instr = step->instr;
    if (instr->op == PTX_LOAD) return value;
    uint64_t swapped_in = instr->variant == PTX_ATOM_CAS ? step_source(step, 2)[lane] : 0;
    return low_bytes(ptx_combine(instr, value, step_source(step, 1)[lane], swapped_in), instr->size);
}
