/* Pitched memory in three dimensions. The tutor sees a box as rows, with a gap after each slice. */
#include "cudart/cuda_copy.h"

int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);

int cudaMalloc3D(Pitched *memory, Extent extent) {
    size_t rows = 0;
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) rows = SIZE_MAX;
    *memory = (Pitched){NULL, 0, extent.width, extent.height};
    return cudaMallocPitch((void **)&memory->pointer, &memory->pitch, extent.width, rows);
}

static uint64_t start_of(const CopySide *side) {
    if (side->array) tutor_unsupported("a copy of a CUDA array");
    return (uintptr_t)side->memory.pointer + (side->z * side->memory.height + side->y) * side->memory.pitch +
           side->x;
}

/* A single row needs no pitch. */
static uint64_t pitch_of(const Pitched *memory, Extent extent) {
    return extent.height == 1 && extent.depth == 1 ? extent.width : memory->pitch;
}

/* It is negative, and so refused, if the slices overlap. */
static uint64_t gap_of(const Pitched *memory, Extent extent) {
    return extent.depth > 1 ? (memory->height - extent.height) * memory->pitch : 0;
}

static ProtocolCopy box(const CopySide *to, Extent extent, uint64_t stream, bool asynchronous) {
    ProtocolCopy copy = {.to = start_of(to),
                         .to_pitch = pitch_of(&to->memory, extent),
                         .width = extent.width,
                         .stream = stream,
                         .asynchronous = asynchronous,
                         .slice_rows = extent.height,
                         .to_gap = gap_of(&to->memory, extent)};
    if (__builtin_mul_overflow(extent.height, extent.depth, &copy.height)) copy.height = UINT64_MAX;
    return copy;
}

static bool overruns_its_rows(const CopySide *side, Extent extent) {
    return side->x && side->memory.pitch && side->x + extent.width > side->memory.pitch;
}

int tutor_copy_3d(const char *name, const Copy3D *copy, uint64_t stream, bool asynchronous) {
    if (overruns_its_rows(&copy->from, copy->extent) || overruns_its_rows(&copy->to, copy->extent))
        return tutor_fail(CUDA_INVALID_VALUE);
    ProtocolCopy rows = box(&copy->to, copy->extent, stream, asynchronous);
    rows.from = start_of(&copy->from);
    rows.from_pitch = pitch_of(&copy->from.memory, copy->extent);
    rows.from_gap = gap_of(&copy->from.memory, copy->extent);
    rows.direction = copy->kind;
    return tutor_copy(name, rows);
}

static CopySide side_at(uint64_t address, uint64_t pitch, uint64_t gap, Extent extent) {
    if (extent.height == 1 && extent.depth == 1) return (CopySide){.memory.pointer = (char *)address};
    return (CopySide){.memory = {(char *)address, pitch, extent.width, extent.height + gap / pitch}};
}

Copy3D tutor_copy_as_3d(const ProtocolCopy *copy) {
    uint64_t rows = copy->slice_rows ? copy->slice_rows : copy->height;
    Extent extent = {copy->width, rows, copy->height / rows};
    return (Copy3D){side_at(copy->from, copy->from_pitch, copy->from_gap, extent),
                    side_at(copy->to, copy->to_pitch, copy->to_gap, extent), extent, copy->direction};
}

STREAM_API(cudaMemcpy3D, _ptds, (const Copy3D *copy), (copy)) {
    return tutor_copy_3d(name, copy, fallback, false);
}

STREAM_API(cudaMemcpy3DAsync, _ptsz, (const Copy3D *copy, uint64_t stream), (copy, stream)) {
    return tutor_copy_3d(name, copy, stream_or(stream, fallback), true);
}

STREAM_API(cudaMemset3D, _ptds, (Pitched to, int byte, Extent extent), (to, byte, extent)) {
    return tutor_fill(name, box(&(CopySide){.memory = to}, extent, fallback, false), (uint8_t)byte, 1);
}

STREAM_API(cudaMemset3DAsync, _ptsz, (Pitched to, int byte, Extent extent, uint64_t stream),
           (to, byte, extent, stream)) {
    return tutor_fill(name, box(&(CopySide){.memory = to}, extent, stream_or(stream, fallback), true),
                      (uint8_t)byte, 1);
}
