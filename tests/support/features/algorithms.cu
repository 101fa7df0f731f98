// Whole algorithms of CUB's that work in place, on inputs of several tiles. With an argument, one that may
// not.
#include <cstdlib>
#include <cub/device/device_for.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

enum { COUNT = 9000, ROOM = 1 << 16 };

struct Number {
    int *values;
    __device__ void operator()(int i) const {
        values[i] = i;
    }
};

struct IsOdd {
    __device__ bool operator()(int value) const {
        return value % 2;
    }
};

int main(int argc, char **) {
    int *values, *kept, results[2];
    void *room;
    size_t bytes = ROOM;
    cudaMalloc(&values, COUNT * sizeof(int));
    cudaMalloc(&kept, sizeof(int));
    cudaMalloc(&room, ROOM);
    cub::DeviceFor::Bulk(+COUNT, Number{values});
    if (argc > 1)
        thrust::transform(thrust::device, values, values + COUNT - 1, values + 1, thrust::negate<int>());
    cub::DeviceSelect::If(room, bytes, values, kept, +COUNT, IsOdd{});
    cudaMemcpy(results, kept, sizeof(int), cudaMemcpyDeviceToHost);
    cudaMemcpy(results + 1, values + COUNT / 2 - 1, sizeof(int), cudaMemcpyDeviceToHost);
    if (argc == 1 && (results[0] != COUNT / 2 || results[1] != COUNT - 1)) abort();
}
