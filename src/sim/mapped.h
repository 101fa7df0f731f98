/* Data that passes through mapped memory while a kernel runs needs a release and an acquire at system scope.
 * The host's own accesses are seen only in part, so these checks ask no more than that there was one. */
#pragma once

#include "sim/access.h"

/* A fence, or a strong access to mapped memory, by the step's lanes. */
void mapped_note_sync(const Step *step);
/* After a plain load of mapped memory. */
void mapped_note_read(const Step *step, unsigned lane, const Window *window, uint64_t address);
