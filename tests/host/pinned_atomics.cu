// Atomics of a kernel on words that the host writes too.
#include "scenario.h"

#include <cuda/atomic>

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

static int *pinned_words() {
    int *words;
    OK(cudaMallocHost(&words, 2 * sizeof *words));
    return (int *)memset(words, 0, 2 * sizeof *words);
}

__global__ void poll_by_adding(int *flag) {
    while (!atomicAdd_system(flag, 0)) continue; // @adds_nothing @registered
}

__global__ void poll_by_swapping(int *flag) {
    while (!atomicCAS(flag, 1, 0)) continue; // @swap_that_fails
}

__global__ void look_then_take(int *flag) {
    while (!Flag(*flag).load()) continue;
    atomicExch_system(flag, 0);
}

static void release(void (*kernel)(int *), int *flag = pinned_words()) {
    kernel<<<1, 1>>>(flag);
    Flag(*flag).store(1);
    OK(cudaDeviceSynchronize());
}

// expect: fail data-race can wipe out
SCENARIO(adds_nothing) {
    release(poll_by_adding);
}

// expect: fail data-race can wipe out
SCENARIO(swap_that_fails) {
    release(poll_by_swapping);
}

// expect: fail data-race can wipe out
SCENARIO(registered) {
    static int flag;
    OK(cudaHostRegister(&flag, sizeof flag, cudaHostRegisterMapped));
    release(poll_by_adding, &flag);
}

// expect: pass
SCENARIO(managed) {
    int *flag;
    OK(cudaMallocManaged(&flag, sizeof *flag));
    *flag = 0;
    release(poll_by_adding, flag);
}

// expect: pass
SCENARIO(taken_after_a_load) {
    release(look_then_take);
}

__global__ void count(int *total) {
    Flag(*total).fetch_add(1); // @both_count
}

// expect: fail data-race can wipe out
SCENARIO(both_count) {
    int *total = pinned_words();
    count<<<4, 1>>>(total);
    for (int i = 0; i < 4; i++) Flag(*total).fetch_add(1);
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(each_counts_in_its_own_word) {
    int *totals = pinned_words();
    count<<<4, 1>>>(totals);
    for (int i = 0; i < 4; i++) Flag(totals[1]).fetch_add(1);
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(host_polls_by_adding) {
    int *total = pinned_words();
    count<<<4, 1>>>(total);
    while (Flag(*total).fetch_add(0) < 4) continue;
    OK(cudaDeviceSynchronize());
}

__global__ void count_when_told(int *words) {
    while (!Flag(words[1]).load()) continue;
    Flag(words[0]).fetch_add(1);
}

// expect: pass
SCENARIO(ordered_by_another_word) {
    int *words = pinned_words();
    count_when_told<<<4, 1>>>(words);
    Flag(words[0]).store(7);
    Flag(words[1]).store(1);
    OK(cudaDeviceSynchronize());
    if (words[0] != 11) exit(1);
}
