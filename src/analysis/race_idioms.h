/* Recognises, from the code around two unordered accesses, the idioms that decide how grave they are. */
#pragma once

#include "analysis/causes.h"

bool race_is_first_guess(const Device *device, const Fault *fault);
bool race_is_on_signal(const Device *device, const Fault *fault);
/* Both are the stores of a read, a change and a write back. */
bool race_loses_update(const Device *device, const Fault *fault);
bool race_shares_temp_storage(const Device *device, const Fault *fault);
bool race_is_librarys_own(const Device *device, const Fault *fault);
/* 1 + the launch, if both accesses are in one of a library's kernel, and in none of the user's code; else 0.
 */
uint32_t race_library_launch(const Device *device, const Fault *fault);
