/* What the files that build graphs share. A node is given its work by the ordinary call, with the node for a
 * stream. */
#pragma once

#include "cudart/runtime.h"

int cudaGraphCreate(uint64_t *graph);
int cudaGraphDestroy(uint64_t graph);
int cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                      size_t height, uint32_t kind, uint64_t stream);

/* An empty node, which follows `count` others. */
int tutor_graph_add_node(const char *name, uint64_t *node, uint64_t graph, const uint64_t *after,
                         size_t count);
/* Makes a copy of `child` the work of a node, or of a new node in a stream that is being captured. */
int tutor_graph_embed(const char *name, uint64_t child, uint64_t target);
/* Likewise for a checked copy, of which at least one side is pageable. */
int tutor_graph_stage_copy(const char *name, const ProtocolCopy *copy);
