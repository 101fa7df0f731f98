/* Who does the work, where the data starts in host memory and every right answer moves it to the GPU. The
 * program runs with kernels that do nothing, so all that it hands the GPU is the host's own doing. */
#pragma once

#include "course/prepared.h"

/* Sets `why` if the host hands over the answer, plain or disguised, and otherwise leaves it. False if the
 * machine failed. */
bool handed_answer(Prepared *prepared, char **why, GError **error);
