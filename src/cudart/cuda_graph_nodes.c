/* The kinds of node that a graph is built from. */
#include "cudart/cuda_graph.h"

#include <stdlib.h>

int cudaMemcpyAsync(void *to, const void *from, size_t size, uint32_t kind, uint64_t stream);
int cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset, uint32_t kind,
                            uint64_t stream);
int cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset, uint32_t kind,
                              uint64_t stream);
int cudaEventRecordWithFlags(uint64_t event, uint64_t stream, unsigned flags);
int cudaStreamWaitEvent(uint64_t stream, uint64_t event, unsigned flags);
int cudaFreeAsync(void *pointer, uint64_t stream);

enum { EXTERNAL = 1 }; /* as the flag of a record or a wait */

int cudaGraphAddEmptyNode(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count) {
    return tutor_graph_add_node(__func__, node, graph, after, count);
}

static int set_kernel(uint64_t node, const KernelNode *kernel, bool cooperative) {
    if (kernel->extra) tutor_unsupported("a kernel node with packed arguments");
    return tutor_launch(kernel->function, (LaunchShape){kernel->grid, kernel->block, kernel->shared, node},
                        kernel->arguments, cooperative);
}

/* Of a node's attributes, only this one is more than a hint. */
static bool is_cooperative(const char *name, uint64_t node) {
    Request work;
    return tutor_graph_read_node(name, node, &work) == CUDA_SUCCESS && work.call == CALL_LAUNCH &&
           work.launch.cooperative;
}

int cudaGraphKernelNodeSetParams(uint64_t node, const KernelNode *kernel) {
    return set_kernel(node, kernel, is_cooperative(__func__, node));
}

int cudaGraphKernelNodeSetAttribute(uint64_t node, uint32_t id, const uint32_t *value) {
    KernelNode kernel;
    int status = cudaGraphKernelNodeGetParams(node, &kernel);
    if (status != CUDA_SUCCESS) return status;
    bool cooperative = is_cooperative(__func__, node);
    tutor_apply_attribute(id, value, &cooperative);
    return set_kernel(node, &kernel, cooperative);
}

int cudaGraphKernelNodeGetAttribute(uint64_t node, uint32_t id, uint32_t *value) {
    if (id != LAUNCH_COOPERATIVE) tutor_unsupported("reading back a hint to a kernel node");
    *value = is_cooperative(__func__, node);
    return tutor_self->reply.status;
}

int cudaGraphHostNodeSetParams(uint64_t node, const HostNode *host) {
    return tutor_host_function(__func__, node, host->function, host->argument, false);
}

int cudaGraphMemsetNodeSetParams(uint64_t node, const MemsetNode *fill) {
    unsigned size = fill->element_size;
    if (size != 1 && size != 2 && size != 4) return tutor_fail(CUDA_INVALID_VALUE);
    ProtocolCopy rows = {.to = (uintptr_t)fill->to,
                         .width = fill->width * size,
                         .height = fill->height,
                         .stream = node,
                         .asynchronous = true};
    rows.to_pitch = fill->height > 1 ? fill->pitch : rows.width;
    return tutor_fill("a memset node", rows, fill->value, size);
}

int cudaGraphMemcpyNodeSetParams(uint64_t node, const Copy3D *copy) {
    return tutor_copy_3d("a copy node", copy, node, true);
}

int cudaGraphMemcpyNodeSetParams1D(uint64_t node, void *to, const void *from, size_t size, uint32_t kind) {
    return cudaMemcpyAsync(to, from, size, kind, node);
}

int cudaGraphMemcpyNodeSetParamsToSymbol(uint64_t node, const void *symbol, const void *from, size_t size,
                                         size_t offset, uint32_t kind) {
    return cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, node);
}

int cudaGraphMemcpyNodeSetParamsFromSymbol(uint64_t node, void *to, const void *symbol, size_t size,
                                           size_t offset, uint32_t kind) {
    return cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, node);
}

int cudaGraphEventRecordNodeSetEvent(uint64_t node, uint64_t event) {
    return cudaEventRecordWithFlags(event, node, EXTERNAL);
}

int cudaGraphEventWaitNodeSetEvent(uint64_t node, uint64_t event) {
    return cudaStreamWaitEvent(node, event, EXTERNAL);
}

static int cudaGraphChildGraphNodeSetParams(uint64_t node, uint64_t child) {
    return tutor_graph_embed("cudaGraphAddChildGraphNode", child, node, NULL);
}

/* From the function that sets a node's work come the one that adds such a node, and the one that changes it
 * in an executable graph. */
#define NODE_KIND(Add, Set, parameters, arguments)                                                           \
    int cudaGraphAdd##Add(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count,               \
                          UNPACK parameters) {                                                               \
        int status = tutor_graph_add_node(__func__, node, graph, after, count);                              \
        return status == CUDA_SUCCESS ? cudaGraph##Set(*node, UNPACK arguments) : status;                    \
    }                                                                                                        \
    int cudaGraphExec##Set(uint64_t executable, uint64_t node, UNPACK parameters) {                          \
        int status = cudaGraphNodeFindInClone(&node, node, executable);                                      \
        return status == CUDA_SUCCESS ? cudaGraph##Set(node, UNPACK arguments) : status;                     \
    }

NODE_KIND(KernelNode, KernelNodeSetParams, (const KernelNode *work), (work))
NODE_KIND(HostNode, HostNodeSetParams, (const HostNode *work), (work))
NODE_KIND(MemsetNode, MemsetNodeSetParams, (const MemsetNode *work), (work))
NODE_KIND(MemcpyNode, MemcpyNodeSetParams, (const Copy3D *work), (work))
NODE_KIND(MemcpyNode1D, MemcpyNodeSetParams1D, (void *to, const void *from, size_t size, uint32_t kind),
          (to, from, size, kind))
NODE_KIND(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
          (const void *symbol, const void *from, size_t size, size_t offset, uint32_t kind),
          (symbol, from, size, offset, kind))
NODE_KIND(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
          (void *to, const void *symbol, size_t size, size_t offset, uint32_t kind),
          (to, symbol, size, offset, kind))
NODE_KIND(EventRecordNode, EventRecordNodeSetEvent, (uint64_t event), (event))
NODE_KIND(EventWaitNode, EventWaitNodeSetEvent, (uint64_t event), (event))
NODE_KIND(ChildGraphNode, ChildGraphNodeSetParams, (uint64_t child), (child))

int cudaGraphAddMemAllocNode(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count,
                             AllocationNode *work) {
    int status = tutor_graph_add_node(__func__, node, graph, after, count);
    return status == CUDA_SUCCESS ? tutor_allocate(__func__, &work->pointer, work->size, MEMORY_DEVICE, *node)
                                  : status;
}

int cudaGraphAddMemFreeNode(uint64_t *node, uint64_t graph, const uint64_t *after, size_t count,
                            void *pointer) {
    int status = tutor_graph_add_node(__func__, node, graph, after, count);
    return status == CUDA_SUCCESS ? cudaFreeAsync(pointer, *node) : status;
}

static int set_conditional(uint64_t node, ConditionalNode *work) {
    uint64_t first = 0;
    Request request = {.call = CALL_CONDITION, .condition = {work->handle, 0, node, work->kind, work->count}};
    int status = tutor_graph_ask("cudaGraphAddNode", request, &first);
    if (status != CUDA_SUCCESS) return status;
    work->bodies = malloc(work->count * sizeof *work->bodies);
    for (uint32_t i = 0; i < work->count; i++) work->bodies[i] = first + i * PROTOCOL_GRAPH_UNIT;
    return CUDA_SUCCESS;
}

/* cudaGraphNodeParams. */
typedef struct {
    NodeType type;
    int reserved[3];
    union {
        KernelNode kernel;
        struct {
            int flags, reserved[3];
            Copy3D box;
        } copy;
        MemsetNode fill;
        HostNode host;
        AllocationNode allocation;
        ConditionalNode conditional;
        uint64_t handle;
    };
} AnyNode;

int cudaGraphNodeSetParams(uint64_t node, AnyNode *work) {
    switch (work->type) {
    case NODE_KERNEL: return cudaGraphKernelNodeSetParams(node, &work->kernel);
    case NODE_COPY: return cudaGraphMemcpyNodeSetParams(node, &work->copy.box);
    case NODE_FILL: return cudaGraphMemsetNodeSetParams(node, &work->fill);
    case NODE_HOST: return cudaGraphHostNodeSetParams(node, &work->host);
    case NODE_CHILD: return cudaGraphChildGraphNodeSetParams(node, work->handle);
    case NODE_EMPTY: return CUDA_SUCCESS;
    case NODE_WAIT: return cudaGraphEventWaitNodeSetEvent(node, work->handle);
    case NODE_RECORD: return cudaGraphEventRecordNodeSetEvent(node, work->handle);
    case NODE_ALLOCATION:
        return tutor_allocate("cudaGraphAddNode", &work->allocation.pointer, work->allocation.size,
                              MEMORY_DEVICE, node);
    case NODE_FREE: return cudaFreeAsync((void *)work->handle, node);
    case NODE_CONDITIONAL: return set_conditional(node, &work->conditional);
    }
    tutor_unsupported("a node of that type");
}

int cudaGraphAddNode(uint64_t *node, uint64_t graph, const uint64_t *after, const uint64_t *data,
                     size_t count, AnyNode *work) {
    tutor_graph_check_edges(data, count);
    int status = tutor_graph_add_node(__func__, node, graph, after, count);
    return status == CUDA_SUCCESS ? cudaGraphNodeSetParams(*node, work) : status;
}

int cudaGraphExecNodeSetParams(uint64_t executable, uint64_t node, AnyNode *work) {
    int status = cudaGraphNodeFindInClone(&node, node, executable);
    return status == CUDA_SUCCESS ? cudaGraphNodeSetParams(node, work) : status;
}
