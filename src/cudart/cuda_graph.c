/* Stream capture, and graphs as wholes. */
#include "cudart/cuda_graph.h"

/* `result` may be NULL. */
static int ask(const char *name, Request request, uint64_t *result) {
    int status = tutor_cuda(name, &request, NULL);
    if (result) *result = tutor_self->reply.values[0];
    return status;
}

static int graph_call(const char *name, Call call, uint64_t from, uint64_t to) {
    return ask(name, (Request){.call = call, .graph = {from, to, false, 0}}, NULL);
}

STREAM_API(cudaStreamBeginCapture, _ptsz, (uint64_t stream, unsigned mode), (stream, mode)) {
    return ask(name,
               (Request){.call = CALL_CAPTURE_BEGIN, .queue = {stream_or(stream, fallback), 0, mode, 0}},
               NULL);
}

STREAM_API(cudaStreamEndCapture, _ptsz, (uint64_t stream, uint64_t *graph), (stream, graph)) {
    return ask(name, (Request){.call = CALL_CAPTURE_END, .queue.stream = stream_or(stream, fallback)}, graph);
}

int cudaGraphCreate(uint64_t *graph) {
    return ask(__func__, (Request){.call = CALL_GRAPH_CREATE}, graph);
}

int cudaGraphClone(uint64_t *clone, uint64_t graph) {
    return ask(__func__, (Request){.call = CALL_GRAPH_CREATE, .graph.from = graph}, clone);
}

int cudaGraphInstantiate(uint64_t *executable, uint64_t graph) {
    return ask(__func__, (Request){.call = CALL_GRAPH_CREATE, .graph = {graph, 0, true, 0}}, executable);
}

int cudaGraphInstantiateWithFlags(uint64_t *executable, uint64_t graph)
    __attribute__((alias("cudaGraphInstantiate")));

/* cudaGraphInstantiateParams. */
typedef struct {
    uint64_t flags, upload_stream, failed_node;
    enum { INSTANTIATED, NOT_INSTANTIATED } result;
} Instantiation;

int cudaGraphInstantiateWithParams(uint64_t *executable, uint64_t graph, Instantiation *instantiation) {
    int status = cudaGraphInstantiate(executable, graph);
    instantiation->failed_node = 0;
    instantiation->result = status == CUDA_SUCCESS ? INSTANTIATED : NOT_INSTANTIATED;
    return status;
}

int cudaGraphDestroy(uint64_t graph) {
    return graph_call(__func__, CALL_GRAPH_DESTROY, graph, 0);
}

int cudaGraphExecDestroy(uint64_t executable) {
    return graph_call(__func__, CALL_GRAPH_DESTROY, executable, 0);
}

STREAM_API(cudaGraphLaunch, _ptsz, (uint64_t executable, uint64_t stream), (executable, stream)) {
    return graph_call(name, CALL_GRAPH_LAUNCH, executable, stream_or(stream, fallback));
}

STREAM_API(cudaGraphUpload, _ptsz, (uint64_t executable), (executable)) {
    (void)fallback;
    return graph_call(name, CALL_GRAPH_GROW, executable, 0);
}

/* cudaGraphExecUpdateResultInfo. */
typedef struct {
    enum { UPDATED, TOPOLOGY_CHANGED = 2 } result;
    uint64_t node, from_node;
} UpdateResult;

int cudaGraphExecUpdate(uint64_t executable, uint64_t graph, UpdateResult *result) {
    int status = graph_call(__func__, CALL_GRAPH_UPDATE, graph, executable);
    *result = (UpdateResult){.result = status == CUDA_SUCCESS ? UPDATED : TOPOLOGY_CHANGED};
    return status;
}

int cudaGraphGetNodes(uint64_t graph, uint64_t *nodes, size_t *count) {
    uint64_t all = 0;
    int status = ask(__func__, (Request){.call = CALL_GRAPH_GROW, .graph.from = graph}, &all);
    for (size_t i = 0; nodes && i < *count; i++) nodes[i] = i < all ? graph + 1 + i : 0;
    if (!nodes || all < *count) *count = all;
    return status;
}

/* CUDA 13 has a pointer to the edges' data where CUDA 12 has the count, under one name. */
int cudaGraphAddDependencies(uint64_t graph, const uint64_t *from, const uint64_t *to, size_t data,
                             size_t count) {
    enum { LOWEST_POINTER = 1 << 20 };
    (void)graph;
    if (data >= LOWEST_POINTER) tutor_unsupported("an edge with data");
    int status = CUDA_SUCCESS;
    for (size_t i = 0; from && i < (data ? data : count) && status == CUDA_SUCCESS; i++)
        status = graph_call(__func__, CALL_GRAPH_EDGE, from[i], to[i]);
    return status;
}

int tutor_graph_add_node(const char *name, uint64_t *node, uint64_t graph, const uint64_t *after,
                         size_t count) {
    int status = ask(name, (Request){.call = CALL_GRAPH_GROW, .graph = {graph, 0, false, 1}}, node);
    *node += graph;
    for (size_t i = 0; i < count && status == CUDA_SUCCESS; i++)
        status = graph_call(name, CALL_GRAPH_EDGE, after[i], *node);
    return status;
}

int tutor_graph_embed(const char *name, uint64_t child, uint64_t target) {
    uint64_t copy = 0;
    int status = ask(name, (Request){.call = CALL_GRAPH_CREATE, .graph = {child, 0, true, 0}}, &copy);
    if (status != CUDA_SUCCESS) return status;
    return ask(name, (Request){.call = CALL_GRAPH_LAUNCH, .graph = {copy, target, false, 1}}, NULL);
}
