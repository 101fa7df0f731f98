/* Graphs as wholes, and their edges. */
#include "cudart/cuda_graph.h"

int tutor_graph_ask(const char *name, Request request, uint64_t *result) {
    int status = tutor_cuda(name, &request, NULL);
    if (result) *result = tutor_self->reply.values[0];
    return status;
}

static int graph_call(const char *name, Call call, uint64_t from, uint64_t to) {
    return tutor_graph_ask(name, (Request){.call = call, .graph = {.from = from, .to = to}}, NULL);
}

int cudaGraphCreate(uint64_t *graph) {
    return tutor_graph_ask(__func__, (Request){.call = CALL_GRAPH_CREATE}, graph);
}

int cudaGraphClone(uint64_t *clone, uint64_t graph) {
    return tutor_graph_ask(__func__, (Request){.call = CALL_GRAPH_CREATE, .graph.from = graph}, clone);
}

int cudaGraphInstantiate(uint64_t *executable, uint64_t graph) {
    return tutor_graph_ask(__func__,
                           (Request){.call = CALL_GRAPH_CREATE, .graph = {.from = graph, .executable = true}},
                           executable);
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

int cudaGraphNodeFindInClone(uint64_t *found, uint64_t node, uint64_t clone) {
    return tutor_graph_ask(__func__, (Request){.call = CALL_GRAPH_FIND, .graph = {.from = node, .to = clone}},
                           found);
}

static int change(const char *name, GraphChange which, uint64_t from, uint64_t to) {
    return tutor_graph_ask(name, (Request){.call = CALL_GRAPH_CHANGE, .graph = {from, to, .which = which}},
                           NULL);
}

void tutor_graph_check_edges(const uint64_t *data, size_t count) {
    for (size_t i = 0; data && i < count; i++)
        if (data[i]) tutor_unsupported("a programmatic dependency");
}

#define EDGE_CHANGE(function, which)                                                                         \
    int function(uint64_t graph, const uint64_t *from, const uint64_t *to, const uint64_t *data,             \
                 size_t count) {                                                                             \
        (void)graph;                                                                                         \
        tutor_graph_check_edges(data, count);                                                                \
        int status = CUDA_SUCCESS;                                                                           \
        for (size_t i = 0; from && i < count && status == CUDA_SUCCESS; i++)                                 \
            status = change(#function, which, from[i], to[i]);                                               \
        return status;                                                                                       \
    }

EDGE_CHANGE(cudaGraphAddDependencies, ADD_EDGE)
EDGE_CHANGE(cudaGraphRemoveDependencies, REMOVE_EDGE)

int cudaGraphDestroyNode(uint64_t node) {
    return change(__func__, REMOVE_NODE, node, 0);
}

int cudaGraphNodeSetEnabled(uint64_t executable, uint64_t node, unsigned is_enabled) {
    int status = cudaGraphNodeFindInClone(&node, node, executable);
    return status == CUDA_SUCCESS ? change(__func__, is_enabled ? ENABLE_NODE : DISABLE_NODE, node, 0)
                                  : status;
}

int cudaGraphConditionalHandleCreate(uint64_t *handle, uint64_t graph, unsigned initial, unsigned flags) {
    return tutor_graph_ask(
        __func__, (Request){.call = CALL_CONDITION_CREATE, .graph = {graph, initial, .grows = flags}},
        handle);
}

int tutor_graph_add_node(const char *name, uint64_t *node, uint64_t graph, const uint64_t *after,
                         size_t count) {
    uint64_t added = 0;
    int status = tutor_graph_ask(
        name, (Request){.call = CALL_GRAPH_GROW, .graph = {.from = graph, .grows = true}}, &added);
    for (size_t i = 0; i < count && status == CUDA_SUCCESS; i++)
        status = change(name, ADD_EDGE, after[i], graph + added);
    *node = graph + added; /* only now, for it may be one of `after` */
    return status;
}

int tutor_graph_embed(const char *name, uint64_t child, uint64_t target, const ProtocolCopy *stands_for) {
    Request shown = {.call = CALL_COPY, .copy = stands_for ? *stands_for : (ProtocolCopy){0}};
    return tutor_cuda(name, &(Request){.call = CALL_GRAPH_LAUNCH, .graph = {child, target, .grows = true}},
                      &(Bytes){.out = &shown, .out_size = stands_for ? sizeof shown : 0});
}
