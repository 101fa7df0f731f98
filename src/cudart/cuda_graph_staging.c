/* A graph copies pageable memory when it runs, and the tutor cannot reach that memory. So such a copy becomes
 * a child graph: a host function between the memory and a pinned buffer, and a copy to or from that. */
#include "cudart/cuda_graph.h"

#include <stdlib.h>

/* Adds a node after `*last`, if there is one. What a host function is given must last as long as any graph.
 */
static int add_leg(const char *name, uint64_t graph, uint64_t *last, const ProtocolCopy *copy, bool on_host) {
    uint64_t before = *last;
    int status = tutor_graph_add_node(name, last, graph, &before, before != 0);
    if (status != CUDA_SUCCESS) return status;
    ProtocolCopy leg = *copy;
    leg.stream = *last;
    if (!on_host) return tutor_copy(name, leg);
    ProtocolCopy *kept = malloc(sizeof *kept);
    *kept = *copy;
    return tutor_host_function(name, *last, (uintptr_t)tutor_copy_rows, (uintptr_t)kept, true);
}

int tutor_graph_stage_copy(const char *name, const ProtocolCopy *copy) {
    void *pinned = NULL;
    uint64_t graph = 0, last = 0;
    int status = tutor_allocate(name, &pinned, copy->width * copy->height, MEMORY_PINNED, copy->stream);
    ProtocolCopy in = packing_into(pinned, *copy), out = unpacking_from(pinned, *copy);
    if (status == CUDA_SUCCESS) status = cudaGraphCreate(&graph);
    if (status == CUDA_SUCCESS)
        status = add_leg(name, graph, &last, &in, !tutor_is_mapped((void *)copy->from));
    if (status == CUDA_SUCCESS)
        status = add_leg(name, graph, &last, &out, !tutor_is_mapped((void *)copy->to));
    if (status == CUDA_SUCCESS) status = tutor_graph_embed(name, graph, copy->stream, copy);
    return status == CUDA_SUCCESS ? cudaGraphDestroy(graph) : status;
}
