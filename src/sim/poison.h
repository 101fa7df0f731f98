/* Follows undefined values. Compilers and libraries load padding and spare lanes that they never use, so
 * reading one is no fault; deciding, addressing or storing a result with one is. A warp pays for this only
 * once it holds such a value. Each is marked with the number of its Origin, or 0 if it is defined. */
#pragma once

#include "sim/access.h"

uint8_t poison_origin(Device *device, Origin origin);
uint8_t poison_of(const Step *step, PtxOperand operand, unsigned lane);
void poison_set(const Step *step, PtxOperand operand, unsigned lane, uint8_t origin);

/* Before each instruction of a warp that has any. */
void poison_step(const Step *step);

void poison_loaded(const Step *step, PtxOperand to, unsigned lane, uint64_t address,
                   const uint8_t *definition, unsigned size);
void poison_load_local(const Step *step, PtxOperand to, unsigned lane, size_t index);
/* Returns what the stored bytes now hold. */
uint8_t poison_stored(const Step *step, PtxOperand from, unsigned lane, const Window *window,
                      uint64_t address, unsigned size);
void poison_updated(const Step *step, unsigned lane, const Window *window, uint64_t address);
void poison_copy_local(Warp *warp, unsigned lane, uint32_t to, uint32_t from, uint32_t size);

/* The warp's registers or stack have grown. */
void poison_resize(Warp *warp);
void poison_free(Warp *warp);
