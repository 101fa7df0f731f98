// Data that passes between the host and a kernel while the kernel runs.
#include "scenario.h"

#include <cuda/atomic>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;
constexpr auto RELAXED = cuda::memory_order_relaxed;

enum Way { RIGHT, BY_FENCES, FENCE_TOO_EARLY, FENCE_TOO_LATE, NO_BARRIER, NARROW };

struct Box {
    int data[64], ready, done;
};

// Thread 0 waits for the host, and all then read what it wrote.
__global__ void receive(Box *box, int *out, Way way) {
    if (threadIdx.x == 0) {
        Flag(box->done).store(1);
        if (way == FENCE_TOO_EARLY) __threadfence_system();
        while (
            !(way == RIGHT || way == NO_BARRIER ? Flag(box->ready).load() : Flag(box->ready).load(RELAXED)))
            continue;
        if (way == BY_FENCES) __threadfence_system();
        if (way == NARROW) __threadfence();
    }
    if (way != NO_BARRIER) __syncthreads();
    while (!Flag(box->ready).load(RELAXED)) continue;
    out[threadIdx.x] = box->data[threadIdx.x]; // @acquire_too_early @acquire_too_narrow @acquired_by_another
    if (way == FENCE_TOO_LATE) __threadfence_system();
}

// All write, and thread 0 tells the host.
__global__ void send(Box *box, Way way) {
    if (way == FENCE_TOO_EARLY) __threadfence_system();
    box->data[threadIdx.x] = 1; // @release_too_early @release_too_late @released_by_another
    if (way == BY_FENCES || way == NO_BARRIER) __threadfence_system();
    if (way != NO_BARRIER) __syncthreads();
    if (threadIdx.x == 0) way == RIGHT ? Flag(box->ready).store(1) : Flag(box->ready).store(1, RELAXED);
    if (way == FENCE_TOO_LATE) __threadfence_system();
    while (!Flag(box->done).load()) continue;
}

static Box *new_box() {
    Box *box;
    OK(cudaMallocHost(&box, sizeof *box));
    return (Box *)memset(box, 0, sizeof *box);
}

static void release(Box *box) {
    memset(box->data, 1, sizeof box->data);
    Flag(box->ready).store(1, cuda::memory_order_release);
}

static void to_kernel(Way way, void (*hand_over)(Box *) = release, Box *box = new_box()) {
    int *out;
    OK(cudaMalloc(&out, sizeof box->data));
    receive<<<1, 64>>>(box, out, way);
    while (!Flag(box->done).load()) continue;
    hand_over(box);
    OK(cudaDeviceSynchronize());
}

static void acquire(Box *box) {
    while (!Flag(box->ready).load(cuda::memory_order_acquire)) continue;
}

static void to_host(Way way, void (*await)(Box *) = acquire) {
    Box *box = new_box();
    send<<<1, 64>>>(box, way);
    await(box);
    int copy[64];
    memcpy(copy, box->data, sizeof copy); // @release_too_early @release_too_late @host_does_not_acquire
    Flag(box->done).store(1);
    OK(cudaDeviceSynchronize());
}

static void fence() {
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst);
}

// expect: pass
SCENARIO(acquire_and_release) {
    to_kernel(RIGHT);
    to_host(RIGHT);
}

// expect: pass
SCENARIO(fences_on_both_sides) {
    to_kernel(BY_FENCES, [](Box *box) { box->data[40] = 1, fence(), Flag(box->ready).store(1, RELAXED); });
    to_host(BY_FENCES, [](Box *box) {
        while (!Flag(box->ready).load(RELAXED)) continue;
        fence();
    });
}

// expect: pass
SCENARIO(volatile_on_the_host) {
    to_kernel(RIGHT, [](Box *box) { box->data[40] = 1, fence(), *(volatile int *)&box->ready = 1; });
    to_host(RIGHT, [](Box *box) {
        while (!*(volatile int *)&box->ready) continue;
    });
}

static void raise_flag(Box *box) {
    *(volatile int *)&box->ready = 1;
}

// expect: pass
SCENARIO(fences_of_the_processor) {
    to_kernel(RIGHT, [](Box *box) { box->data[40] = 1, __sync_synchronize(), raise_flag(box); });
    to_kernel(RIGHT, [](Box *box) {
        box->data[40] = 1;
        asm volatile("" ::: "cc", "memory");
        raise_flag(box);
    });
#ifdef __x86_64__
    to_kernel(RIGHT, [](Box *box) { box->data[40] = 1, _mm_sfence(), raise_flag(box); });
    to_kernel(RIGHT, [](Box *box) {
        box->data[40] = 1;
        asm("mfence");
        raise_flag(box);
    });
    to_kernel(RIGHT, [](Box *box) {
        box->data[40] = 1;
        asm volatile("lock; orl $0, (%%rsp)" ::: "memory");
        raise_flag(box);
    });
#endif
}

// expect: pass data-race no release at system scope
SCENARIO(assembly_that_is_no_fence) {
    to_kernel(RIGHT, [](Box *box) {
        box->data[40] = 1;
        asm volatile("nop");
        raise_flag(box);
    });
}

// expect: pass data-race no release at system scope
SCENARIO(volatile_with_no_fence) {
    to_kernel(RIGHT, [](Box *box) { box->data[40] = 1, raise_flag(box); });
}

// expect: pass data-race no acquire at system scope
SCENARIO(acquire_too_early) {
    to_kernel(FENCE_TOO_EARLY);
}

// expect: pass data-race no acquire at system scope
SCENARIO(acquire_too_late) {
    to_kernel(FENCE_TOO_LATE);
}

// expect: pass data-race no acquire at system scope
SCENARIO(acquire_too_narrow) {
    to_kernel(NARROW);
}

// expect: pass data-race no acquire at system scope
SCENARIO(acquired_by_another) {
    to_kernel(NO_BARRIER);
}

// expect: pass data-race no acquire at system scope
SCENARIO(registered_memory) {
    static Box box;
    OK(cudaHostRegister(&box, sizeof box, cudaHostRegisterMapped));
    to_kernel(RIGHT, release, &box);
    box = {};
    to_kernel(NARROW, release, &box);
}

// expect: pass data-race no release at system scope
SCENARIO(host_fences_too_early) {
    to_kernel(RIGHT, [](Box *box) { fence(), box->data[40] = 1, Flag(box->ready).store(1, RELAXED); });
}

// expect: pass data-race no release at system scope
SCENARIO(host_signals_too_early) {
    to_kernel(RIGHT, [](Box *box) { Flag(box->ready).store(1), box->data[40] = 1; });
}

// expect: pass data-race the host reads
SCENARIO(release_too_early) {
    to_host(FENCE_TOO_EARLY);
}

// expect: pass data-race the host reads
SCENARIO(release_too_late) {
    to_host(FENCE_TOO_LATE);
}

// expect: pass data-race the host reads
SCENARIO(released_by_another) {
    to_host(NO_BARRIER);
}

// expect: pass data-race the host reads
SCENARIO(host_does_not_acquire) {
    to_host(RIGHT, [](Box *box) {
        while (!Flag(box->ready).load(RELAXED)) continue;
    });
}

// The kernel reads a word that the host then refills, and refills one that the host has read.
__global__ void swap_words(Box *box, cuda::memory_order storing, cuda::memory_order loading) {
    int word = box->data[0]; // @host_refills_too_early
    Flag(box->ready).store(1 + word, storing);
    while (!Flag(box->done).load(loading)) continue;
    box->data[1] = word; // @kernel_refills_too_early
}

static void swap_with_kernel(cuda::memory_order storing, cuda::memory_order loading) {
    Box *box = new_box();
    swap_words<<<1, 1>>>(box, storing, loading);
    acquire(box);
    box->data[0] = box->data[1]; // @host_refills_too_early
    Flag(box->done).store(1);
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(refilled_in_turn) {
    swap_with_kernel(cuda::memory_order_release, cuda::memory_order_acquire);
}

// expect: pass data-race the host writes
SCENARIO(host_refills_too_early) {
    swap_with_kernel(RELAXED, cuda::memory_order_acquire);
}

// expect: pass data-race overwrites what the host used
SCENARIO(kernel_refills_too_early) {
    swap_with_kernel(cuda::memory_order_release, RELAXED);
}

// expect: pass data-race no release at system scope
SCENARIO(host_fence_only_acquires) {
    to_kernel(RIGHT, [](Box *box) {
        box->data[40] = 1;
        cuda::atomic_thread_fence(cuda::memory_order_acquire);
        Flag(box->ready).store(1, RELAXED);
    });
}

__global__ void fill_and_count(int *cells, int *count) {
    for (volatile int work = 0; work < 200 * blockIdx.x; work = work + 1) continue;
    cells[blockIdx.x] = 1; // @some_blocks_are_awaited
    Flag(*count).fetch_add(1);
}

__global__ void add_cells(int *cells) {
    cells[4] = cells[0] + cells[1] + cells[2] + cells[3]; // @some_blocks_are_awaited
}

// The host waits until so many of four blocks have counted themselves, and launches in another stream.
static void relay(int blocks, bool by_copying) {
    int *cells, *count = &new_box()->done;
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams) OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaMalloc(&cells, 6 * sizeof *cells));
    OK(cudaMemset(cells, 0, 6 * sizeof *cells));
    OK(cudaDeviceSynchronize());
    fill_and_count<<<4, 1, 0, streams[0]>>>(cells, by_copying ? cells + 5 : count);
    while (Flag(*count).load() < blocks)
        if (by_copying) OK(cudaMemcpy(count, cells + 5, sizeof *count, cudaMemcpyDeviceToHost));
    add_cells<<<1, 1, 0, streams[1]>>>(cells);
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(all_blocks_are_awaited) {
    relay(4, false);
    relay(4, true);
}

// One fence both receives the other blocks' writes and passes them on to the host.
__global__ void last_block_tells(Box *box, int *count) {
    box->data[blockIdx.x] = 1;
    __threadfence();
    if (atomicAdd(count, 1) < gridDim.x - 1) return;
    __threadfence_system();
    Flag(box->ready).store(1, RELAXED);
    while (!Flag(box->done).load()) continue;
}

// expect: pass
SCENARIO(told_by_the_last_block) {
    Box *box = new_box();
    last_block_tells<<<4, 1>>>(box, &new_box()->done);
    acquire(box);
    REQUIRE(box->data[0] + box->data[1] + box->data[2] + box->data[3] == 4);
    Flag(box->done).store(1);
    OK(cudaDeviceSynchronize());
}

// expect: fail data-race
SCENARIO(some_blocks_are_awaited) {
    relay(3, false);
}

// expect: pass data-race cudaMemsetAsync races with a kernel
SCENARIO(fill_in_another_stream) {
    int *cells;
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams) OK(cudaStreamCreate(&stream));
    OK(cudaMalloc(&cells, 5 * sizeof *cells));
    OK(cudaMemset(cells, 0, 5 * sizeof *cells));
    OK(cudaMemsetAsync(cells, 1, sizeof *cells, streams[0])); // @fill_in_another_stream
    add_cells<<<1, 1, 0, streams[1]>>>(cells);
}
