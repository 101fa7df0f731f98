/* What the files that build graphs share. A node is given its work by the ordinary call, with the node for a
 * stream. */
#pragma once

#include "cudart/cuda_copy.h"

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
    uint64_t pool_properties[11];
    const void *accesses;
    size_t access_count, size;
    void *pointer;
} AllocationNode;

typedef struct {
    uint64_t handle;
    uint32_t kind, count;
    uint64_t *bodies;
} ConditionalNode;

/* cudaGraphNodeType. */
typedef enum {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_CHILD,
    NODE_EMPTY,
    NODE_WAIT,
    NODE_RECORD,
    NODE_ALLOCATION = 10,
    NODE_FREE,
    NODE_CONDITIONAL = 13,
} NodeType;

/* cuda_graph.c */
int cudaGraphCreate(uint64_t *graph);
int cudaGraphDestroy(uint64_t graph);
int cudaGraphNodeFindInClone(uint64_t *found, uint64_t node, uint64_t clone);
/* `result` may be NULL. */
int tutor_graph_ask(const char *name, Request request, uint64_t *result);
/* An empty node, which follows `count` others. */
int tutor_graph_add_node(const char *name, uint64_t *node, uint64_t graph, const uint64_t *after,
                         size_t count);
/* Makes a copy of `child` the work of a node, or of a new node in a stream that is being captured. If that is
 * only the means to a copy, the program is to see the copy there. */
int tutor_graph_embed(const char *name, uint64_t child, uint64_t target, const ProtocolCopy *stands_for);
/* Ends the run as unsupported unless all of these cudaGraphEdgeData, if any, are of ordinary edges. */
void tutor_graph_check_edges(const uint64_t *data, size_t count);

/* cuda_graph_staging.c: as tutor_graph_embed, for a checked copy of which at least one side is pageable. */
int tutor_graph_stage_copy(const char *name, const ProtocolCopy *copy);

/* cuda_graph_query.c */
/* With no `nodes` it only counts. `data` is for cudaGraphEdgeData, and may be NULL. */
int tutor_graph_list(const char *name, uint64_t handle, GraphList which, uint64_t *nodes, uint64_t *data,
                     size_t *count);
/* The request that a node keeps, which is all zeros for an empty one. */
int tutor_graph_read_node(const char *name, uint64_t node, Request *work);
int cudaGraphKernelNodeGetParams(uint64_t node, KernelNode *kernel);
