/* The kinds of node that a graph is built from. */
#include "cudart/cuda_graph.h"

int cudaLaunchKernel(const void *kernel, Dim3 grid, Dim3 block, void **arguments, size_t shared,
                     uint64_t stream);
int cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height, uint64_t stream);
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
    return tutor_host_function(__func__, node, host->function, host->argument, false);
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

int cudaGraphMemcpyNodeSetParams1D(uint64_t node, void *to, const void *from, size_t size, uint32_t kind) {
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, node);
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
    return tutor_graph_embed("cudaGraphAddChildGraphNode", child, node);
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
        return cudaGraph##Set(executable + node % PROTOCOL_GRAPH_UNIT, UNPACK arguments);                    \
    }

NODE_KIND(KernelNode, KernelNodeSetParams, (const KernelNode *work), (work))
NODE_KIND(HostNode, HostNodeSetParams, (const HostNode *work), (work))
NODE_KIND(MemsetNode, MemsetNodeSetParams, (const MemsetNode *work), (work))
NODE_KIND(MemcpyNode, MemcpyNodeSetParams, (const MemcpyNode *work), (work))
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

/* cudaMemAllocNodeParams. */
typedef struct {
    uint64_t pool_properties[11];
    const void *accesses;
    size_t access_count, size;
    void *pointer;
} AllocationNode;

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
