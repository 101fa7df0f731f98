#include "cases.h"
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/scan.h>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/barrier>
#include <cuda/semaphore>

#pragma nv_diag_suppress static_var_with_dynamic_init

// case arrivals 64 => clean
// case arrivals 40 => fail barrier-count @arrivals "40 of its 64"
// case arrivals -G 40 => fail barrier-count @arrivals
// case arrivals -G 64 => clean
// case arrivals -arch=sm_75 40 => fail barrier-count @arrivals
// case arrivals -arch=sm_75 64 => clean
__global__ void arrivals(int *out, int staying) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0) init(&barrier, blockDim.x);
    __syncthreads();
    if (threadIdx.x >= staying) return;
    out[threadIdx.x] = 1;
    barrier.arrive_and_wait(); // @arrivals
    out[64 + threadIdx.x] = out[63 - threadIdx.x];
}

// case late_wait => fail barrier-count @late
__global__ void late_wait() {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    init(&barrier, 1);
    auto token = barrier.arrive();
    (void)barrier.arrive();
    barrier.wait(std::move(token)); // @late
}

// The last to arrive may be one that drops out, and the others need not wait for it to refill the count.
// case dropping 1 => clean
// case dropping 0 => fail barrier-count @dropping
__device__ cuda::barrier<cuda::thread_scope_device> grid_barrier(3);
__global__ void dropping(int *, int drops) {
    if (blockIdx.x == 2) return drops ? grid_barrier.arrive_and_drop() : void();
    for (int phase = 0; phase < 3; phase++) grid_barrier.arrive_and_wait(); // @dropping
}

// One lane signals for each warp of such a tile, and the library expects it to keep up with the rest.
// case wide_tile => clean
__global__ void wide_tile(int *out) {
    auto tile = cooperative_groups::tiled_partition<64>(cooperative_groups::this_thread_block());
    int carry = 0;
    for (int chunk = 0; chunk < 3; chunk++) {
        int sum = carry + cooperative_groups::inclusive_scan(tile, 1);
        carry = tile.shfl(sum, 63);
        out[64 * chunk + threadIdx.x] = sum;
    }
}

// case grid 4 => clean
// case grid 3 => fail barrier-divergence @grid "3 of 4 blocks"
__global__ void grid(int *out, int staying) {
    if (blockIdx.x >= staying) return;
    out[blockIdx.x * 32 + threadIdx.x] = 1;
    cooperative_groups::this_grid().sync(); // @grid
    out[128 + blockIdx.x * 32 + threadIdx.x] = out[127 - blockIdx.x * 32 - threadIdx.x];
}

// case semaphore 99 => clean
// case semaphore 3 => fail lock-leak @semaphore
__device__ cuda::binary_semaphore<cuda::thread_scope_device> gate(1);
__global__ void semaphore(int *count, int leaver) {
    gate.acquire(); // @semaphore
    if (++*count != leaver) gate.release();
}

// case crossed => fail lock-cycle @crossed
__device__ cuda::binary_semaphore<cuda::thread_scope_device> left(1), right(1);

__global__ void crossed() {
    (blockIdx.x ? left : right).acquire();
    (blockIdx.x ? right : left).acquire(); // @crossed
    left.release();
    right.release();
}

// case brought 1 => clean
// case brought 0 => fail data-race @brought "asynchronous copy"
__global__ void brought(int *data, bool waits_first) {
    __shared__ int tile[64];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0) init(&barrier, blockDim.x);
    __syncthreads();
    cuda::memcpy_async(&tile[threadIdx.x], &data[threadIdx.x], cuda::aligned_size_t<4>(4), barrier);
    if (waits_first) barrier.arrive_and_wait();
    data[64 + threadIdx.x] = tile[threadIdx.x]; // @brought
    if (!waits_first) barrier.arrive_and_wait();
}

// case ends_elsewhere 0 => fail data-race @elsewhere "asynchronous copy"
// case ends_elsewhere 1 => clean
__global__ void ends_elsewhere(int *data, bool follows) {
    __shared__ int tile[128];
    __shared__ cuda::barrier<cuda::thread_scope_block> first, second;
    if (threadIdx.x < 2) init(threadIdx.x ? &second : &first, blockDim.x);
    __syncthreads();
    cuda::memcpy_async(&tile[threadIdx.x], data, cuda::aligned_size_t<4>(4), first);
    if (follows) cuda::memcpy_async(&tile[64 + threadIdx.x], data, cuda::aligned_size_t<4>(4), second);
    second.arrive_and_wait();
    data[64 + threadIdx.x] = tile[63 - threadIdx.x]; // @elsewhere
}

// The library has spare lanes copy the last element again, and changes a byte by swapping a word.
// case ragged_copy => clean
__global__ void ragged_copy(int *data) {
    __shared__ int tile[61];
    auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
    cooperative_groups::memcpy_async(warp, tile, data, sizeof tile);
    cooperative_groups::wait(warp);
    data[64 + threadIdx.x] = tile[60 - threadIdx.x];
}

// case one_byte 1 => clean
// case one_byte 8 => clean
__global__ void one_byte(bool *flag) {
    cuda::atomic_ref<bool, cuda::thread_scope_device>(*flag).store(true);
}

// case scratch 1 => clean
// case scratch 0 => fail data-race @scratch "TempStorage"
__global__ void scratch(int *sums, bool own) {
    using Reduce = cub::WarpReduce<int, 24>;
    __shared__ Reduce::TempStorage storage[2];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    if (lane >= 24) return;
    int sum = Reduce(storage[own ? warp : 0]).Sum(lane); // @scratch
    if (lane == 0) sums[warp] = sum;
}

int main(int, char **argv) {
    int *out = ints(256), number = argv[2] ? NUMBER(1) : 0;
    void *arguments[] = {&out, &number};
    CASE(arrivals) return arrivals<<<1, 64>>>(out, number), expect(out + 64, 1);
    CASE(ragged_copy) ragged_copy<<<1, 32>>>(out);
    CASE(one_byte) {
        cudaMalloc(&out, number);
        one_byte<<<1, 1>>>((bool *)out);
    }
    CASE(crossed) crossed<<<2, 1>>>();
    CASE(brought) brought<<<1, 64>>>(out, number);
    CASE(ends_elsewhere) ends_elsewhere<<<1, 64>>>(out, number);
    CASE(scratch) scratch<<<1, 64>>>(out, number);
    CASE(wide_tile) return wide_tile<<<1, 64>>>(out), expect(out + 191, 192);
    CASE(late_wait) late_wait<<<1, 1>>>();
    CASE(grid) return cudaLaunchCooperativeKernel((void *)grid, 4, 32, arguments), expect(out + 255, 1);
    CASE(dropping) return cudaLaunchCooperativeKernel((void *)dropping, 3, 1, arguments), done();
    CASE(semaphore) return semaphore<<<2, 8>>>(out, number), expect(out, 16);
    return done();
}
