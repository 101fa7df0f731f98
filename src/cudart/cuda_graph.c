/* Stream capture and graphs. A node is given its work by the ordinary call, with the node for a stream. */
#include "cudart/runtime.h"

int cudaLaunchKernel(const void *kernel, Dim3 grid, Dim3 block, void **arguments, size_t shared,
                     uint64_t stream);
int cudaLaunchHostFunc(uint64_t stream, uint64_t function, uint64_t argument);
int cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                      size_t height, uint32_t kind, uint64_t stream);
int cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height, uint64_t stream);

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

static int add_node(const char *name, uint64_t *node, uint64_t graph, const uint64_t *after, size_t count) {
    int status = ask(name, (Request){.call = CALL_GRAPH_GROW, .graph = {graph, 0, false, 1}}, node);
    *node += graph;
    for (size_t i = 0; i < count && status == CUDA_SUCCESS; i++)
        status = graph_call(name, CALL_GRAPH_EDGE, after[i], *node);
    return status;
}

int cudaGraphAddEmptyNode(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count) {
    return add_node(__func__, node, graph, after, count);
}

/* The parameters of each kind of node, as CUDA lays them out. */
typedef struct {
    const void *function;
    Dim3 grid, block;
    unsigned shared;
    void **arguments, **extra;
} KernelNode;

typedef struct {
    uint64_t function, argument;
} HostNode;

typedef struct {
    void *to;
    size_t pitch;
    unsigned value, element_size;
    size_t width, height;
} MemsetNode;

typedef struct {
    const void *array;
    size_t x, y, z;
    char *pointer;
    size_t pitch, width, height;
} CopySide;

typedef struct {
    CopySide from, to;
    size_t width, height, depth;
    uint32_t kind;
} MemcpyNode;

int cudaGraphKernelNodeSetParams(uint64_t node, const KernelNode *kernel) {
    if (kernel->extra) tutor_unsupported("a kernel node with packed arguments");
    return cudaLaunchKernel(kernel->function, kernel->grid, kernel->block, kernel->arguments, kernel->shared,
                            node);
}

int cudaGraphHostNodeSetParams(uint64_t node, const HostNode *host) {
    return cudaLaunchHostFunc(node, host->function, host->argument);
}

int cudaGraphMemsetNodeSetParams(uint64_t node, const MemsetNode *fill) {
    uint32_t differing = fill->value ^ (fill->value & 0xff) * 0x01010101U;
    if (differing << (32 - 8 * fill->element_size) % 32) tutor_unsupported("a memset node with unlike bytes");
    size_t width = fill->width * fill->element_size;
    return cudaMemset2DAsync(fill->to, fill->height > 1 ? fill->pitch : width, (int)fill->value, width,
                             fill->height, node);
}

static char *start_of(const CopySide *side) {
    if (side->array || side->z) tutor_unsupported("a copy node in three dimensions");
    return side->pointer + side->y * side->pitch + side->x;
}

int cudaGraphMemcpyNodeSetParams(uint64_t node, const MemcpyNode *copy) {
    if (copy->depth != 1) tutor_unsupported("a copy node in three dimensions");
    bool has_rows = copy->height > 1;
    return cudaMemcpy2DAsync(start_of(&copy->to), has_rows ? copy->to.pitch : copy->width,
                             start_of(&copy->from), has_rows ? copy->from.pitch : copy->width, copy->width,
                             copy->height, copy->kind, node);
}

#define NODE_KIND(Kind)                                                                                      \
    int cudaGraphAdd##Kind(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count,              \
                           const Kind *work) {                                                               \
        int status = add_node(__func__, node, graph, after, count);                                          \
        return status == CUDA_SUCCESS ? cudaGraph##Kind##SetParams(*node, work) : status;                    \
    }                                                                                                        \
    int cudaGraphExec##Kind##SetParams(uint64_t executable, uint64_t node, const Kind *work) {               \
        return cudaGraph##Kind##SetParams(executable + node % PROTOCOL_GRAPH_UNIT, work);                    \
    }

NODE_KIND(KernelNode)
NODE_KIND(HostNode)
NODE_KIND(MemsetNode)
NODE_KIND(MemcpyNode)

int cudaGraphAddMemcpyNode1D(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count, void *to,
                             const void *from, size_t size, uint32_t kind) {
    int status = add_node(__func__, node, graph, after, count);
    return status == CUDA_SUCCESS ? cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, *node) : status;
}
