/* Data that passes through mapped memory while a kernel runs needs a release and an acquire at system scope,
 * each in its place. All the host's threads count as one. */
#pragma once

#include "sim/state.h"

/* A fence passes on what it acquires, from the host or to it, so these go on either side of its own work. */
void mapped_before_fence(const Step *step);
void mapped_after_fence(const Step *step);
void mapped_note_read(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                      uint64_t address);
/* Over PCIe an atomic is a read and then a write, even a compare-and-swap that fails, and a write of the
 * host's between the two is lost. */
void mapped_check_atomic(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                         uint64_t address);
void mapped_note_write(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                       uint64_t address);
void mapped_clear(Mapped *mapped);
