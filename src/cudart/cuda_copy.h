/* What the files that copy and fill share. */
#pragma once

#include "cudart/runtime.h"

/* cudaPitchedPtr, cudaExtent and cudaMemcpy3DParms. */
typedef struct {
    char *pointer;
    size_t pitch, width, height;
} Pitched;

typedef struct {
    size_t width, height, depth;
} Extent;

typedef struct {
    const void *array;
    size_t x, y, z;
    Pitched memory;
} CopySide;

typedef struct {
    CopySide from, to;
    Extent extent;
    uint32_t kind;
} Copy3D;

/* cuda_copy.c */
int tutor_copy(const char *name, ProtocolCopy copy);
int tutor_fill(const char *name, ProtocolCopy rows, uint32_t element, uint32_t element_size);
/* Does a copy here and now. */
void tutor_copy_rows(const ProtocolCopy *copy);

/* cuda_copy_3d.c */
int tutor_copy_3d(const char *name, const Copy3D *copy, uint64_t stream, bool asynchronous);
Copy3D tutor_copy_as_3d(const ProtocolCopy *copy);

/* The same copy, with its rows side by side in `buffer` in place of one of its ends. */
static inline ProtocolCopy packing_into(void *buffer, ProtocolCopy copy) {
    copy.to = (uintptr_t)buffer;
    copy.to_pitch = copy.width;
    copy.to_gap = 0;
    return copy;
}

static inline ProtocolCopy unpacking_from(const void *buffer, ProtocolCopy copy) {
    copy.from = (uintptr_t)buffer;
    copy.from_pitch = copy.width;
    copy.from_gap = 0;
    return copy;
}
