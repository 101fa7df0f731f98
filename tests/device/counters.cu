// Waits that count their passes where no slice can see that the count decides nothing: in memory, or behind a call.
#include "cases.h"

#include <cuda/semaphore>

struct Backoff {
    unsigned passes = 0;
    __device__ void pause() { __nanosleep(++passes); }
};

// case counts -G 0 => fail missed-signal @counts
// case counts -G 1 => fail missed-signal @counts
// case counts -G 2 => fail missed-signal @counts
// case counts -G 3 => fail missed-signal @counts
// case counts -G 4 => fail missed-signal @counts
// case counts -G 5 => fail missed-signal @counts
__global__ void counts(int *flag, int *spins, int manner) {
    Backoff backoff;
    int passes = 0, *mine = &spins[threadIdx.x];
    while (atomicAdd(flag, 0) == 0) { // @counts
        if (manner == 0) backoff.pause();
        if (manner == 1) atomicAdd(spins, 1);
        if (manner == 2) *(volatile int *)mine = ++passes;
        if (manner == 3) ++*mine;
        if (manner == 4 && ++passes % 1000000 == 0) printf("still waiting after %d\n", passes);
        if (manner == 5) __syncthreads(), *mine = ++passes;
    }
}

// Each of these looks like them for a long time, and ends because of its count.
// case decides -G --schedules 2 0 => pass
// case decides -G --schedules 2 1 => pass
// case decides -G --schedules 2 2 => pass
// case decides -G --schedules 2 3 => pass
// case decides -G --schedules 2 4 => pass
// case decides -G --schedules 2 5 => pass
// case decides -G --schedules 2 6 => pass
enum { LATE = 12 };

__device__ int is_late(int passes) {
    return passes >> LATE;
}

__global__ void decides(int *flag, volatile int *words, int manner) {
    if (blockIdx.x == 1) {
        while (manner == 0 && !words[0]) {}
        if (manner == 0) atomicExch(flag, 1);
        return;
    }
    int relay[3] = {0, 0, 0};
    for (int passes = 0; atomicAdd(flag, 0) == 0; passes++) {
        int late = is_late(passes);
        if (manner == 0) words[0] = late;
        if (manner == 1) atomicMax(flag, late);
        if (manner == 2) atomicExch(&flag[1 - late], 1);
        if (manner == 3) atomicExch(flag, __shfl_sync(1, late, 0));
        if (manner == 4) relay[2] = relay[1], relay[1] = relay[0], relay[0] = late;
        if (manner == 5 && late) relay[2] = 1;
        if (manner == 6 && late) atomicExch(flag, 1);
        if (relay[2]) return;
    }
}

// Several waiters that read the clock must not keep it from moving on.
// case kept -G => fail lock-leak @kept
__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

__global__ void kept() {
    semaphore.acquire(); // @kept
    if (blockIdx.x > 0) semaphore.release();
}

int main(int, char **argv) {
    int *flag = ints(2), *other = ints(64);
    CASE(counts) counts<<<1, 64>>>(flag, other, NUMBER(1));
    CASE(decides) decides<<<2, 1>>>(flag, other, NUMBER(1));
    CASE(kept) kept<<<4, 1>>>();
    return done();
}
