/* Capturing a stream into a graph. */
#include "cudart/cuda_graph.h"

#include <stdlib.h>

static int in_stream(const char *name, Call call, uint64_t stream, uint64_t other, unsigned mode) {
    return tutor_cuda(name, &(Request){.call = call, .queue = {stream, other, mode, 0}}, NULL);
}

static int follow(const char *name, uint64_t stream, const uint64_t *nodes, const uint64_t *data,
                  size_t count) {
    tutor_graph_check_edges(data, count);
    int status = CUDA_SUCCESS;
    for (size_t i = 0; i < count && status == CUDA_SUCCESS; i++)
        status = in_stream(name, CALL_CAPTURE_FOLLOW, stream, nodes[i], 0);
    return status;
}

STREAM_API(cudaStreamBeginCapture, _ptsz, (uint64_t stream, unsigned mode), (stream, mode)) {
    return in_stream(name, CALL_CAPTURE_BEGIN, stream_or(stream, fallback), 0, mode);
}

STREAM_API(cudaStreamBeginCaptureToGraph, _ptsz,
           (uint64_t stream, uint64_t graph, const uint64_t *after, const uint64_t *data, size_t count,
            unsigned mode),
           (stream, graph, after, data, count, mode)) {
    if (!graph) return tutor_fail(CUDA_INVALID_VALUE);
    int status = in_stream(name, CALL_CAPTURE_BEGIN, stream_or(stream, fallback), graph, mode);
    return status == CUDA_SUCCESS ? follow(name, stream_or(stream, fallback), after, data, count) : status;
}

STREAM_API(cudaStreamEndCapture, _ptsz, (uint64_t stream, uint64_t *graph), (stream, graph)) {
    return tutor_graph_ask(
        name, (Request){.call = CALL_CAPTURE_END, .queue.stream = stream_or(stream, fallback)}, graph);
}

STREAM_API(cudaStreamUpdateCaptureDependencies, _ptsz,
           (uint64_t stream, const uint64_t *after, const uint64_t *data, size_t count, unsigned replaces),
           (stream, after, data, count, replaces)) {
    int status =
        replaces ? in_stream(name, CALL_CAPTURE_FOLLOW, stream_or(stream, fallback), 0, 0) : CUDA_SUCCESS;
    return status == CUDA_SUCCESS ? follow(name, stream_or(stream, fallback), after, data, count) : status;
}

/* The lists are the runtime's, and are never freed. */
STREAM_API(cudaStreamGetCaptureInfo, _ptsz,
           (uint64_t stream, int *is_capturing, uint64_t *id, uint64_t *graph, const uint64_t **after,
            const uint64_t **data, size_t *count),
           (stream, is_capturing, id, graph, after, data, count)) {
    int status = in_stream(name, CALL_STREAM_INFO, stream_or(stream, fallback), 0, 0);
    uint64_t captured = tutor_self->reply.values[2];
    if (is_capturing) *is_capturing = captured != 0;
    if (!captured) return status;
    if (id) *id = captured / PROTOCOL_GRAPH_UNIT;
    if (graph) *graph = captured;
    size_t length = 0;
    status = tutor_graph_list(name, stream_or(stream, fallback), LAST_CAPTURED, NULL, NULL, &length);
    if (count) *count = length;
    if (!after) return status;
    uint64_t *lists = calloc(2 * length + 1, sizeof *lists);
    *after = lists;
    if (data) *data = lists + length;
    return tutor_graph_list(name, stream_or(stream, fallback), LAST_CAPTURED, lists, NULL, &length);
}

STREAM_API(cudaStreamIsCapturing, _ptsz, (uint64_t stream, int *is_capturing), (stream, is_capturing)) {
    int status = in_stream(name, CALL_STREAM_INFO, stream_or(stream, fallback), 0, 0);
    *is_capturing = tutor_self->reply.values[2] != 0;
    return status;
}

int cudaThreadExchangeStreamCaptureMode(unsigned *mode) {
    int status = tutor_cuda(__func__, &(Request){.call = CALL_CAPTURE_MODE, .value = *mode}, NULL);
    if (status == CUDA_SUCCESS) *mode = (unsigned)tutor_self->reply.values[0];
    return status;
}
