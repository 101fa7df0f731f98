#include "parts.cuh"

#include <cub/device/device_reduce.cuh>

inline void add_up_by_library(const int *in, int *total, int n) {
    size_t bytes = 0;
    void *room;
    cub::DeviceReduce::Sum(nullptr, bytes, in, total, n);
    cudaMalloc(&room, bytes);
    cub::DeviceReduce::Sum(room, bytes, in, total, n);
    cudaFree(room);
}
