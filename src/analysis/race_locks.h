/* Races between threads that each hold a lock. */
#pragma once

#include "analysis/causes.h"

/* Both have held `fault->lock`. */
Finding *race_under_one_lock(const Device *device, const Fault *fault);
/* NULL unless both hold a lock, and some lock was cleared while it was held. */
Finding *race_after_breach(const Device *device, const Fault *fault, const char *memory);
void race_locate_breach(const Device *device, Finding *finding);
