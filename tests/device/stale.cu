// Data handed over in atomics never races. Each case fails its own check exactly if PTX lets it see an old value.
#include "cases.h"

#include <cuda/atomic>

using Word = cuda::atomic_ref<int, cuda::thread_scope_device>;

enum { BEFORE_DATA = 1, BEFORE_FLAG = 2, AFTER_FLAG = 4, BEFORE_READ = 8, AT_BLOCK_SCOPE = 16 };

__device__ void fence(int fences, int here) {
    if (fences & here) fences & AT_BLOCK_SCOPE ? __threadfence_block() : __threadfence();
}

// case message 2 0 => warn data-race @message "stale value"
// case message 2 9 => warn data-race @message "stale value"
// case message 2 12 => warn data-race @message "stale value"
// case message 2 26 => warn data-race @message "stale value"
// case message 2 2 => warn data-race @message "no acquire"
// case message 2 10 => unraced
// case message 1 0 => warn data-race @message "stale value"
// case message 1 26 => clean
__global__ void message(int *data, int *flag, int fences, int *bad) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread == 0) {
        fence(fences, BEFORE_DATA);
        atomicExch(data, 7);
        fence(fences, BEFORE_FLAG);
        atomicExch(flag, 1);
        fence(fences, AFTER_FLAG);
    } else if (thread == 32) {
        while (!atomicAdd(flag, 0)) {}
        fence(fences, BEFORE_READ);
        *bad = atomicAdd(data, 0) != 7; // @message
    }
}

// A barrier passes the data on to the thread that releases it, and from the one that acquires it.
// case by_proxy => unraced
__global__ void by_proxy(int *data, int *flag, int *bad) {
    Word mine(data[threadIdx.x]);
    if (blockIdx.x == 0) mine.store(7, cuda::memory_order_relaxed);
    __syncthreads();
    if (threadIdx.x == 0 && blockIdx.x == 0) Word(*flag).store(1, cuda::memory_order_release);
    while (threadIdx.x == 0 && !Word(*flag).load(cuda::memory_order_acquire)) {}
    __syncthreads();
    if (mine.load(cuda::memory_order_relaxed) != 7) atomicExch(bad, 1);
}

// case after_a_barrier 1 => clean
// case after_a_barrier 0 => warn data-race @after "stale value"
__global__ void after_a_barrier(int *data, bool meets, int *bad) {
    __shared__ volatile int cells[64];
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    cells[threadIdx.x] = 0;
    __syncthreads();
    cells[threadIdx.x] = 7;
    atomicExch(&data[threadIdx.x], 7);
    atomicAdd(&count, 1);
    if (meets) __syncthreads();
    while (atomicAdd(&count, 0) < 64) {}
    if (cells[63 - threadIdx.x] + atomicAdd(&data[63 - threadIdx.x], 0) != 14) atomicExch(bad, 1); // @after
}

// Each says that it is coming and looks for the other. Only fences keep both from missing it.
// case both_enter 0 => warn data-race @looks "stale value"
// case both_enter 1 => clean
__global__ void both_enter(int *coming, int *inside, bool fences, int *bad) {
    Word(coming[blockIdx.x]).store(1, cuda::memory_order_relaxed);
    if (fences) __threadfence();
    bool alone = !Word(coming[1 - blockIdx.x]).load(cuda::memory_order_relaxed); // @looks
    if (alone && atomicAdd(inside, 1)) *bad = 1;
}

// One word never goes back, even for a thread that only heard of its value from another.
// case never_back => clean
__global__ void never_back(int *count, int *heard, int *bad) {
    for (int i = 1; i <= 4; i++) {
        if (blockIdx.x == 0) atomicAdd(count, 1);
        if (blockIdx.x == 1) Word(*heard).store(atomicAdd(count, 0), cuda::memory_order_release);
        if (blockIdx.x < 2) continue;
        int least = Word(*heard).load(cuda::memory_order_acquire), first = atomicAdd(count, 0);
        if (first < least || atomicAdd(count, 0) < first) *bad = 1;
    }
}

// A loan is counted and then handed on, and whoever gets it takes it off the count. With the lender's own share,
// the count stays above zero, unless the borrower's subtraction overtakes the addition.
// case loan 0 1 => warn data-race @loan "stale value"
// case loan 0 -1 => warn data-race @loan "stale value"
// case loan 1 1 => warn data-race @loan "stale value"
// case loan 18 1 => warn data-race @loan "stale value"
// case loan 10 1 => unraced
__global__ void loan(int *count, int *flag, int fences, int amount, int *bad) {
    if (blockIdx.x == 0) {
        fence(fences, BEFORE_DATA);
        atomicAdd(count, amount);
        fence(fences, BEFORE_FLAG);
        atomicExch(flag, 1);
        while (atomicAdd(flag, 0) != 2) {}
    } else {
        while (!atomicAdd(flag, 0)) {}
        fence(fences, BEFORE_READ);
        atomicSub(count, amount);
        *bad = atomicAdd(count, 0) != 0; // @loan
        atomicExch(flag, 2);
    }
}

// An add that is late still arrives, though everyone waits for it and its thread does nothing more.
// case arrives => unraced
__global__ void arrives(int *count, int *flag) {
    if (blockIdx.x == 0) atomicAdd(count, 1), atomicSub(count + 1, 1);
    while (blockIdx.x == 1 && Word(count[0]).load(cuda::memory_order_relaxed) - atomicAdd(count + 1, 0) != 2) {}
    if (blockIdx.x == 1) atomicExch(flag, 1);
    while (!atomicAdd(flag, 0)) {}
}

// Whoever is let go adds to a count that has just been reset.
// case reset 0 0 => warn data-race @reset "stale value"
// case reset 0 1 => warn data-race @reset "stale value"
// case reset 2 0 => unraced
__global__ void reset(int *count, int *flag, int fences, bool stores, int *bad) {
    if (blockIdx.x == 0) {
        if (stores) Word(*count).store(5, cuda::memory_order_relaxed);
        else atomicExch(count, 5);
        fence(fences, BEFORE_FLAG);
        atomicExch(flag, 1);
    } else {
        while (!atomicAdd(flag, 0)) {}
        *bad = atomicAdd(count, 1) != 5; // @reset
    }
}

// The block that counts last takes the total.
// case last_takes 0 0 => warn data-race @takes "stale value"
// case last_takes 0 1 => warn data-race @takes "stale value"
// case last_takes 10 0 => clean
// case last_takes 10 1 => clean
__global__ void last_takes(int *total, int *done, int fences, bool as_bits, int *bad) {
    as_bits ? atomicOr(total, 1 << blockIdx.x) : atomicAdd(total, 1 << blockIdx.x);
    fence(fences, BEFORE_FLAG);
    if (atomicAdd(done, 1) < 2) return;
    fence(fences, BEFORE_READ);
    *bad = atomicExch(total, 0) != 7; // @takes
}

int main(int, char **argv) {
    int *data = ints(64), *flag = ints(1), *bad = ints(1);
    CASE(message) message<<<NUMBER(1), 64 / NUMBER(1)>>>(data, flag, NUMBER(2), bad);
    CASE(after_a_barrier) after_a_barrier<<<1, 64>>>(data, NUMBER(1), bad);
    CASE(by_proxy) by_proxy<<<2, 64>>>(data, flag, bad);
    CASE(both_enter) both_enter<<<2, 1>>>(data, flag, NUMBER(1), bad);
    CASE(never_back) never_back<<<3, 1>>>(data, flag, bad);
    CASE(loan) loan<<<2, 1>>>(data, flag, NUMBER(1), NUMBER(2), bad);
    CASE(arrives) arrives<<<2, 1>>>(data, flag);
    CASE(reset) reset<<<2, 1>>>(data, flag, NUMBER(1), NUMBER(2), bad);
    CASE(last_takes) last_takes<<<3, 1>>>(data, flag, NUMBER(1), NUMBER(2), bad);
    return expect(bad, 0);
}
