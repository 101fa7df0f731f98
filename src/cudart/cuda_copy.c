/* Copies and fills. The tutor does them, in stream order; only pageable bytes travel over the socket. */
#include "cudart/cuda_graph.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_PAGE = 4096 };

static bool is_pageable(uint64_t address) {
    return address - PROTOCOL_DEVICE_BASE >= PROTOCOL_DEVICE_SPAN;
}

/* A wild pointer should crash here, at the user's line, and not fail in the middle of a message. */
static void touch_pages(uint64_t address, uint64_t size, bool writes) {
    volatile char *bytes = (volatile char *)address;
    for (uint64_t at = 0; at < size + SMALLEST_PAGE && size; at += SMALLEST_PAGE) {
        volatile char *byte = bytes + (at < size ? at : size - 1);
        char value = *byte;
        if (writes) *byte = value;
    }
}

void tutor_copy_rows(const ProtocolCopy *copy) {
    for (uint64_t row = 0; row < copy->height; row++)
        memmove((char *)copy_row_to(copy, row), (char *)copy_row_from(copy, row), copy->width);
}

static int send_pageable(const char *name, const Request *request, uint64_t size) {
    const ProtocolCopy *copy = &request->copy;
    char *packed = copy->height > 1 ? malloc(size) : NULL;
    ProtocolCopy packing = packing_into(packed, *copy);
    if (packed) tutor_copy_rows(&packing);
    if (!packed) touch_pages(copy->from, size, false);
    tutor_race_argument((void *)copy->from, copy->width, false);
    int status =
        tutor_cuda(name, request, &(Bytes){.out = packed ? packed : (char *)copy->from, .out_size = size});
    free(packed);
    return status;
}

static int receive_pageable(const char *name, const Request *request, uint64_t size) {
    const ProtocolCopy *copy = &request->copy;
    char *packed = copy->height > 1 ? malloc(size) : NULL;
    if (!packed) touch_pages(copy->to, size, true);
    int status =
        tutor_cuda(name, request, &(Bytes){.in = packed ? packed : (char *)copy->to, .in_size = size});
    tutor_race_argument((void *)copy->to, copy->width, true);
    ProtocolCopy unpacking = unpacking_from(packed, *copy);
    if (packed && status == CUDA_SUCCESS) tutor_copy_rows(&unpacking);
    free(packed);
    return status;
}

static void watch_copy(const ProtocolCopy *copy, uint32_t number) {
    tutor_race_copy(copy->from, copy->width, false, number);
    tutor_race_copy(copy->to, copy->width, true, number);
}

/* The tutor is asked first, without the bytes, so that a copy that CUDA would refuse never touches them. */
int tutor_copy(const char *name, ProtocolCopy copy) {
    copy.to = tutor_device_address((void *)copy.to);
    copy.from = tutor_device_address((void *)copy.from);
    Request request = {.call = CALL_CHECK_COPY, .copy = copy};
    bool sends = is_pageable(copy.from), receives = is_pageable(copy.to);
    int status = sends || receives ? tutor_cuda(name, &request, NULL) : CUDA_SUCCESS;
    if (status != CUDA_SUCCESS) return status;
    if ((sends || receives) && tutor_self->reply.values[0]) return tutor_graph_stage_copy(name, &copy);
    request.call = CALL_COPY;
    if (sends && !receives) return send_pageable(name, &request, copy.width * copy.height);
    if (receives && !sends) return receive_pageable(name, &request, copy.width * copy.height);
    status = tutor_cuda(name, &request, NULL);
    if (sends && status == CUDA_SUCCESS) tutor_copy_rows(&copy);
    if (status == CUDA_SUCCESS && copy.asynchronous && !sends) watch_copy(&copy, tutor_self->reply.values[0]);
    return status;
}

static ProtocolCopy rows(const void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                         size_t height, uint32_t direction) {
    return (ProtocolCopy){(uintptr_t)to, (uintptr_t)from,       to_pitch, from_pitch, width,
                          height,        .direction = direction};
}

static ProtocolCopy line(const void *to, const void *from, size_t size, uint32_t direction) {
    return rows(to, size, from, size, size, 1, direction);
}

static ProtocolCopy blocking(ProtocolCopy copy, uint64_t fallback) {
    copy.stream = fallback;
    return copy;
}

static ProtocolCopy queued(ProtocolCopy copy, uint64_t stream, uint64_t fallback) {
    copy.stream = stream_or(stream, fallback);
    copy.asynchronous = true;
    return copy;
}

STREAM_API(cudaMemcpy, _ptds, (void *to, const void *from, size_t size, uint32_t kind),
           (to, from, size, kind)) {
    return tutor_copy(name, blocking(line(to, from, size, kind), fallback));
}

STREAM_API(cudaMemcpyAsync, _ptsz, (void *to, const void *from, size_t size, uint32_t kind, uint64_t stream),
           (to, from, size, kind, stream)) {
    return tutor_copy(name, queued(line(to, from, size, kind), stream, fallback));
}

STREAM_API(cudaMemcpy2D, _ptds,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            uint32_t kind),
           (to, to_pitch, from, from_pitch, width, height, kind)) {
    return tutor_copy(name, blocking(rows(to, to_pitch, from, from_pitch, width, height, kind), fallback));
}

STREAM_API(cudaMemcpy2DAsync, _ptsz,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            uint32_t kind, uint64_t stream),
           (to, to_pitch, from, from_pitch, width, height, kind, stream)) {
    return tutor_copy(name,
                      queued(rows(to, to_pitch, from, from_pitch, width, height, kind), stream, fallback));
}

/* There is one device. */
STREAM_API(cudaMemcpyPeerAsync, _ptsz,
           (void *to, int to_device, const void *from, int from_device, size_t size, uint64_t stream),
           (to, to_device, from, from_device, size, stream)) {
    if (to_device || from_device) return tutor_fail(CUDA_INVALID_DEVICE);
    return tutor_copy(name, queued(line(to, from, size, COPY_ON_DEVICE), stream, fallback));
}

STREAM_API(cudaMemcpyPeer, _ptds, (void *to, int to_device, const void *from, int from_device, size_t size),
           (to, to_device, from, from_device, size)) {
    if (to_device || from_device) return tutor_fail(CUDA_INVALID_DEVICE);
    return tutor_copy(name, blocking(line(to, from, size, COPY_ON_DEVICE), fallback));
}

/* The copies of a batch may run in any order, and here run in theirs. Its attributes are hints. */
STREAM_API(cudaMemcpyBatchAsync, _ptsz,
           (void *const *to, const void *const *from, const size_t *sizes, size_t count,
            const void *attributes, const size_t *firsts, size_t attribute_count, uint64_t stream),
           (to, from, sizes, count, attributes, firsts, attribute_count, stream)) {
    if (!attributes || !firsts || !attribute_count || stream_or(stream, fallback) == STREAM_LEGACY)
        return tutor_fail(CUDA_INVALID_VALUE);
    int status = tutor_cuda(
        name, &(Request){.call = CALL_STREAM_INFO, .queue.stream = stream_or(stream, fallback)}, NULL);
    if (tutor_self->reply.values[2]) tutor_unsupported("a batch of copies in a capture");
    for (size_t i = 0; i < count && status == CUDA_SUCCESS; i++)
        status = tutor_copy(name, queued(line(to[i], from[i], sizes[i], COPY_INFERRED), stream, fallback));
    return status;
}

/* `end` is the side of the copy that holds the offset into the symbol. */
static int copy_symbol(const char *name, const void *symbol, ProtocolCopy *copy, uint64_t *end) {
    uint64_t address = 0, size = 0;
    int status = tutor_find_symbol(name, symbol, &address, &size);
    if (status != CUDA_SUCCESS) return status;
    *end = address + (*end < size ? *end : size);
    return tutor_copy(name, *copy);
}

STREAM_API(cudaMemcpyToSymbol, _ptds,
           (const void *symbol, const void *from, size_t size, size_t offset, uint32_t kind),
           (symbol, from, size, offset, kind)) {
    ProtocolCopy copy = blocking(line((void *)offset, from, size, kind), fallback);
    return copy_symbol(name, symbol, &copy, &copy.to);
}

STREAM_API(cudaMemcpyToSymbolAsync, _ptsz,
           (const void *symbol, const void *from, size_t size, size_t offset, uint32_t kind, uint64_t stream),
           (symbol, from, size, offset, kind, stream)) {
    ProtocolCopy copy = queued(line((void *)offset, from, size, kind), stream, fallback);
    return copy_symbol(name, symbol, &copy, &copy.to);
}

STREAM_API(cudaMemcpyFromSymbol, _ptds,
           (void *to, const void *symbol, size_t size, size_t offset, uint32_t kind),
           (to, symbol, size, offset, kind)) {
    ProtocolCopy copy = blocking(line(to, (void *)offset, size, kind), fallback);
    return copy_symbol(name, symbol, &copy, &copy.from);
}

STREAM_API(cudaMemcpyFromSymbolAsync, _ptsz,
           (void *to, const void *symbol, size_t size, size_t offset, uint32_t kind, uint64_t stream),
           (to, symbol, size, offset, kind, stream)) {
    ProtocolCopy copy = queued(line(to, (void *)offset, size, kind), stream, fallback);
    return copy_symbol(name, symbol, &copy, &copy.from);
}

int tutor_fill(const char *name, ProtocolCopy rows, uint32_t element, uint32_t element_size) {
    rows.to = tutor_device_address((void *)rows.to);
    rows.from = element;
    rows.direction = element_size;
    return tutor_cuda(name, &(Request){.call = CALL_FILL, .copy = rows}, NULL);
}

static int fill(const char *name, ProtocolCopy copy, int byte) {
    return tutor_fill(name, copy, (uint8_t)byte, 1);
}

STREAM_API(cudaMemset, _ptds, (void *to, int byte, size_t size), (to, byte, size)) {
    return fill(name, blocking(line(to, NULL, size, 0), fallback), byte);
}

STREAM_API(cudaMemsetAsync, _ptsz, (void *to, int byte, size_t size, uint64_t stream),
           (to, byte, size, stream)) {
    return fill(name, queued(line(to, NULL, size, 0), stream, fallback), byte);
}

STREAM_API(cudaMemset2D, _ptds, (void *to, size_t pitch, int byte, size_t width, size_t height),
           (to, pitch, byte, width, height)) {
    return fill(name, blocking(rows(to, pitch, NULL, width, width, height, 0), fallback), byte);
}

STREAM_API(cudaMemset2DAsync, _ptsz,
           (void *to, size_t pitch, int byte, size_t width, size_t height, uint64_t stream),
           (to, pitch, byte, width, height, stream)) {
    return fill(name, queued(rows(to, pitch, NULL, width, width, height, 0), stream, fallback), byte);
}
