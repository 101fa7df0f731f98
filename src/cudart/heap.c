/* Memory that is freed may go to another thread next, in an order that only the allocator knows. */
#include "cudart/runtime.h"

#include <malloc.h>
#include <stdlib.h>

static __typeof__(&free) real_free;
static __typeof__(&realloc) real_realloc;

void tutor_heap_start(void) {
    real_free = REAL(free);
    real_realloc = REAL(realloc);
}

static void forget(void *memory) {
    if (memory && tutor_runtime.races.on) tutor_race_forget(memory, malloc_usable_size(memory));
}

extern const char etext[];

/* The program's own free is a write. A library's may rest on an order that is not seen. */
__attribute__((weak)) void free(void *memory) {
    if (memory && tutor_runtime.races.on && (const char *)__builtin_return_address(0) < etext)
        tutor_race_free(memory, malloc_usable_size(memory), __builtin_frame_address(0));
    forget(memory);
    if (real_free) real_free(memory);
}

__attribute__((weak)) void *realloc(void *memory, size_t size) {
    forget(memory);
    return real_realloc(memory, size);
}
