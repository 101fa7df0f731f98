// What the scenarios about graphs all need.
#pragma once

#include "scenario.h"

inline int *cells, *pinned;
inline cudaStream_t origin, side;
inline cudaEvent_t event;

inline void prepare() {
    OK(cudaMalloc(&cells, 4 * sizeof *cells));
    OK(cudaMemset(cells, 0, 4 * sizeof *cells));
    OK(cudaMallocHost(&pinned, 4 * sizeof *pinned));
    OK(cudaStreamCreate(&origin));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&event));
    OK(cudaDeviceSynchronize());
}

inline void begin() {
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
}

inline void follow(cudaStream_t later, cudaStream_t earlier) {
    OK(cudaEventRecord(event, earlier));
    OK(cudaStreamWaitEvent(later, event));
}

inline cudaGraph_t end() {
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(origin, &graph));
    return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    return executable;
}

inline int cell(int index) {
    int value;
    OK(cudaMemcpy(&value, cells + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

inline void double_it(void *value) {
    *(int *)value *= 2;
}
