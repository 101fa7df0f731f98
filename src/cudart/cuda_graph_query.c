/* Reading a graph back: its shape, and the work of its nodes, which is made from the requests that they keep.
 */
#include "cudart/cuda_graph.h"

#include <stdlib.h>
#include <string.h>

int tutor_graph_list(const char *name, uint64_t handle, GraphList which, uint64_t *nodes, uint64_t *data,
                     size_t *count) {
    size_t room = nodes ? *count : 0;
    if (nodes) memset(nodes, 0, room * sizeof *nodes);
    if (data) memset(data, 0, room * sizeof *data);
    int status =
        tutor_cuda(name, &(Request){.call = CALL_GRAPH_LIST, .graph = {handle, room, .which = which}},
                   &(Bytes){.in = nodes, .in_size = room * sizeof *nodes});
    if (!nodes || tutor_self->reply.values[0] < room) *count = tutor_self->reply.values[0];
    return status;
}

int cudaGraphGetNodes(uint64_t graph, uint64_t *nodes, size_t *count) {
    return tutor_graph_list(__func__, graph, ALL_NODES, nodes, NULL, count);
}

int cudaGraphGetRootNodes(uint64_t graph, uint64_t *nodes, size_t *count) {
    return tutor_graph_list(__func__, graph, ROOT_NODES, nodes, NULL, count);
}

int cudaGraphGetEdges(uint64_t graph, uint64_t *from, uint64_t *to, uint64_t *data, size_t *count) {
    size_t room = *count;
    int status = tutor_graph_list(__func__, graph, EDGE_STARTS, from, data, count);
    return status == CUDA_SUCCESS && to ? tutor_graph_list(__func__, graph, EDGE_ENDS, to, NULL, &room)
                                        : status;
}

int cudaGraphNodeGetDependencies(uint64_t node, uint64_t *nodes, uint64_t *data, size_t *count) {
    return tutor_graph_list(__func__, node, NODES_BEFORE, nodes, data, count);
}

int cudaGraphNodeGetDependentNodes(uint64_t node, uint64_t *nodes, uint64_t *data, size_t *count) {
    return tutor_graph_list(__func__, node, NODES_AFTER, nodes, data, count);
}

static int fetch(const char *name, uint64_t node, bool payload, void *bytes, size_t size) {
    return tutor_cuda(name, &(Request){.call = CALL_GRAPH_NODE, .graph = {.from = node, .grows = payload}},
                      &(Bytes){.in = bytes, .in_size = size});
}

int tutor_graph_read_node(const char *name, uint64_t node, Request *work) {
    *work = (Request){0};
    int status = fetch(name, node, false, work, sizeof *work);
    bool is_staged_copy = work->call == CALL_GRAPH_LAUNCH && work->size;
    return is_staged_copy ? fetch(name, node, true, work, sizeof *work) : status;
}

int cudaGraphNodeGetEnabled(uint64_t executable, uint64_t node, unsigned *is_enabled) {
    Request work;
    int status = cudaGraphNodeFindInClone(&node, node, executable);
    if (status == CUDA_SUCCESS) status = tutor_graph_read_node(__func__, node, &work);
    if (status == CUDA_SUCCESS) *is_enabled = !tutor_self->reply.values[0];
    return status;
}

int cudaGraphNodeGetType(uint64_t node, NodeType *type) {
    Request work;
    int status = tutor_graph_read_node(__func__, node, &work);
    switch (work.call) {
    case CALL_LAUNCH: *type = NODE_KERNEL; break;
    case CALL_COPY: *type = NODE_COPY; break;
    case CALL_FILL: *type = NODE_FILL; break;
    case CALL_HOST_FUNCTION: *type = NODE_HOST; break;
    case CALL_GRAPH_LAUNCH: *type = NODE_CHILD; break;
    case CALL_STREAM_WAIT: *type = NODE_WAIT; break;
    case CALL_EVENT_RECORD: *type = NODE_RECORD; break;
    case CALL_ALLOCATE: *type = NODE_ALLOCATION; break;
    case CALL_FREE: *type = NODE_FREE; break;
    case CALL_CONDITION: *type = NODE_CONDITIONAL; break;
    default: *type = NODE_EMPTY;
    }
    return status;
}

static int read_as(const char *name, uint64_t node, Call call, Request *work) {
    int status = tutor_graph_read_node(name, node, work);
    return status != CUDA_SUCCESS || work->call == call ? status : tutor_fail(CUDA_INVALID_VALUE);
}

/* The arguments are the runtime's, and are never freed. */
int cudaGraphKernelNodeGetParams(uint64_t node, KernelNode *kernel) {
    Request work;
    int status = read_as(__func__, node, CALL_LAUNCH, &work);
    if (status != CUDA_SUCCESS) return status;
    char *bytes = malloc(work.size + 1);
    *kernel = (KernelNode){.shared = (unsigned)work.launch.shared};
    kernel->arguments = tutor_kernel_arguments(work.launch.kernel, bytes, &kernel->function);
    memcpy(&kernel->grid, work.launch.grid, sizeof kernel->grid);
    memcpy(&kernel->block, work.launch.block, sizeof kernel->block);
    return fetch(__func__, node, true, bytes, work.size);
}

static MemsetNode fill_of(const ProtocolCopy *fill) {
    return (MemsetNode){(void *)fill->to, fill->height > 1 ? fill->to_pitch : 0, (unsigned)fill->from,
                        fill->direction,  fill->width / fill->direction,         fill->height};
}

#define READER(function, call, Result, value)                                                                \
    int function(uint64_t node, __typeof__(Result) *result) {                                                \
        Request work;                                                                                        \
        int status = read_as(#function, node, call, &work);                                                  \
        if (status == CUDA_SUCCESS) *result = value;                                                         \
        return status;                                                                                       \
    }

READER(cudaGraphMemcpyNodeGetParams, CALL_COPY, Copy3D, tutor_copy_as_3d(&work.copy))
READER(cudaGraphMemsetNodeGetParams, CALL_FILL, MemsetNode, fill_of(&work.copy))
READER(cudaGraphHostNodeGetParams, CALL_HOST_FUNCTION, HostNode,
       ((HostNode){work.callback.words[0], work.callback.words[1]}))
READER(cudaGraphChildGraphNodeGetGraph, CALL_GRAPH_LAUNCH, uint64_t, work.graph.from)
READER(cudaGraphEventRecordNodeGetEvent, CALL_EVENT_RECORD, uint64_t, work.queue.event)
READER(cudaGraphEventWaitNodeGetEvent, CALL_STREAM_WAIT, uint64_t, work.queue.event)
READER(cudaGraphMemFreeNodeGetParams, CALL_FREE, uint64_t, work.memory.address)
READER(cudaGraphMemAllocNodeGetParams, CALL_ALLOCATE, AllocationNode,
       ((AllocationNode){.size = work.memory.size, .pointer = (void *)work.memory.address}))
