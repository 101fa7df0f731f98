// The library gives any size that the lesson tries one block.
#include "parts.cuh"

#include <cub/device/device_reduce.cuh>

void center(const int *in, int *out, int *state, int n) {
    size_t bytes = 0;
    void *room;
    cub::DeviceReduce::Sum(nullptr, bytes, in, state, n);
    cudaMalloc(&room, bytes);
    cub::DeviceReduce::Sum(room, bytes, in, state, n);
    subtract<<<(n + 31) / 32, 32>>>(in, out, state, n);
    cudaFree(room);
}
