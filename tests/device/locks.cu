#include "cases.h"
#include <initializer_list>

__device__ void take(int *lock) {
    while (atomicCAS(lock, 0, 1)) {} // @take
    __threadfence();
}
__device__ void give(int *lock) {
    __threadfence();
    atomicExch(lock, 0);
}

// case bare 2 => fail data-race @bare-count
// case bare --model lockstep 2 => fail warp-spin @bare-spin
// case bare 1024 => fail data-race @bare-count
__global__ void bare(int *lock, int *count) {
    while (atomicExch(lock, 1)) {} // @bare-spin
    *count += 1; // @bare-count
    atomicExch(lock, 0);
}

// case fenced 1024 => clean
// case fenced --model lockstep 2 => fail warp-spin @take
__global__ void fenced(int *lock, int *count) {
    take(lock);
    *count += 1;
    give(lock);
}

// case release_inside --model lockstep => clean
// case release_inside => clean
__global__ void release_inside(int *lock, int *count) {
    for (volatile bool finished = false; !finished;) {
        if (atomicCAS(lock, 0, 1) == 0) {
            __threadfence();
            *count += 1;
            give(lock);
            finished = true;
        }
    }
}

// No barrier in the loop lets the holder on, which waits for the others at the loop's end.
// case yields --model lockstep 0 => fail warp-spin @yields
// case yields --model lockstep 1 => fail warp-spin @yields
// case yields 0 => clean
template <bool WHOLE_BLOCK> __global__ void yields(int *lock, int *count) {
    while (atomicCAS(lock, 0, 1)) WHOLE_BLOCK ? __syncthreads() : __syncwarp(); // @yields
    __threadfence();
    *count += 1;
    give(lock);
}

// With a second way out, the sides meet only at the kernel's end, and the holder's may go second.
// case may_quit --model lockstep => fail warp-spin @may-quit
// case may_quit => clean
__global__ void may_quit(int *lock, int *count, bool quits) {
    while (atomicCAS(lock, 0, 1)) // @may-quit
        if (__any_sync(~0u, quits)) return;
    __threadfence();
    *count += 1;
    give(lock);
}

// case votes_inside --model lockstep => clean
__global__ void votes_inside(int *lock, int *count) {
    for (bool finished = false; __any_sync(~0u, !finished);) {
        if (finished || atomicCAS(lock, 0, 1)) continue;
        __threadfence();
        *count += 1;
        give(lock);
        finished = true;
    }
}

// case across_barrier => fail lock-cycle @across "holds"
__global__ void across_barrier(int *lock) {
    take(lock);
    __syncthreads(); // @across
    give(lock);
}

// case opposite => fail lock-cycle @second "each hold the lock"
// case opposite -G => fail lock-cycle @second
__global__ void opposite(int *locks) {
    take(&locks[blockIdx.x]);
    take(&locks[!blockIdx.x]); // @second
    give(&locks[!blockIdx.x]);
    give(&locks[blockIdx.x]);
}

// case twice => fail lock-cycle @again "holds itself"
__global__ void twice(int *lock) {
    take(lock);
    take(lock); // @again
}

// case tested_first => fail lock-leak @tested
__global__ void tested_first(int *lock, int *count) {
    do {
        while (*(volatile int *)lock) {} // @tested
    } while (atomicExch(lock, 1));
    __threadfence();
    if (++*count == 3) return;
    give(lock);
}

// case ticket 99 => pass
// case ticket 5 => fail lock-leak @ticket
__global__ void ticket(int *next, int *serving, int *count, int leaver) {
    int mine = atomicAdd(next, 1);
    while (atomicAdd(serving, 0) != mine) {} // @ticket
    __threadfence();
    *count += 1;
    if (mine == leaver) return;
    __threadfence();
    atomicAdd(serving, 1);
}

// case waits_holding => fail lock-cycle @holding
__global__ void waits_holding(int *lock, int *flag) {
    take(lock);
    if (blockIdx.x == 0) while (!atomicAdd(flag, 0)) {} // @holding
    else atomicExch(flag, 1);
    give(lock);
}

// case polite 0 => fail livelock @polite
// case polite 1 => fail livelock @polite
// case polite 2 => pass
__global__ void polite(int *locks, int *retries, int manner) {
    int me = (blockIdx.x + threadIdx.x) % 2;
    for (unsigned luck = me + 1;;) {
        take(&locks[me]);
        if (atomicCAS(&locks[!me], 0, 1) == 0) break;
        give(&locks[me]); // @polite
        if (manner == 1) atomicAdd(retries, 1);
        if (manner == 2) __nanosleep((luck = luck * 1664525 + 1013904223) >> 22);
    }
    give(&locks[!me]);
    give(&locks[me]);
}

// As measured on an H100: lanes of one warp come back together from a sleep or a delay loop, however long
// each asked for. A sleep that only some lanes make parts them, and so do the sleeps of different warps
// if each has one rival. With a whole warp of them, it hung on an H200.
// case crowd 0 => fail livelock "come back together"
// case crowd 1 => fail livelock
// case crowd 2 => pass
// case crowd 3 => clean
// case crowd 4 => warn livelock
__global__ void crowd(int *locks, int manner) {
    int me = (manner >= 3 ? threadIdx.x / 32 : threadIdx.x) % 2;
    if (manner == 3 && threadIdx.x % 32) return;
    for (;;) {
        if (atomicCAS(&locks[me], 0, 1) != 0) continue;
        if (atomicCAS(&locks[!me], 0, 1) == 0) break;
        give(&locks[me]);
        if (manner == 0 || manner >= 3) __nanosleep(32 * (1 + threadIdx.x));
        for (volatile int i = 0; manner == 1 && i < 100 * threadIdx.x;) i = i + 1;
        if (manner == 2 && me) __nanosleep(2000);
    }
    give(&locks[!me]);
    give(&locks[me]);
}

// A thread that only polls under a lock can starve the writer on some orders, but no real GPU keeps to those.
// case polls_under_lock => clean
__global__ void polls_under_lock(int *lock, int *box) {
    for (bool finished = false; !finished;) {
        take(lock);
        if (blockIdx.x == gridDim.x - 1) *box = 1;
        finished = *box;
        give(lock);
    }
}

// case bits 1 => clean
// case bits 0 => fail lock-cycle @bits "bit 1 of"
__global__ void bits(int *locks, bool in_order) {
    int first = in_order ? 0 : blockIdx.x;
    for (int bit : {1 << first, 2 >> first})
        while (atomicOr(locks, bit) & bit) {} // @bits
    atomicAnd(locks, ~3);
}

// The thread that keeps this lock never had to wait for it.
// case served_at_once --schedules 1 => fail lock-leak @served "block 1"
__global__ void served_at_once(int *next, int *serving) {
    for (int mine = atomicAdd(next, 1); atomicAdd(serving, 0) != mine;) __nanosleep(20); // @served
    if (blockIdx.x != 1) atomicAdd(serving, 1);
}

// Claiming work with a swap is no lock.
// case claims => fail missed-signal @claims
__global__ void claims(int *next, int *finished) {
    for (;;) {
        int item = atomicAdd(next, 0);
        if (item == 20 && atomicAdd(finished, 0) == 20) return; // @claims
        if (item < 20 && atomicCAS(next, item, item + 1) == item && item != 7) atomicAdd(finished, 1);
    }
}

// They keep in step only if the one that sets the word goes first, whichever block that is.
// case in_step 0 => fail livelock
// case in_step 1 => fail livelock
__global__ void in_step(int *word, int setter) {
    int mine = blockIdx.x == setter;
    while (atomicExch(word, mine) != mine) {}
}

int main(int, char **argv) {
    int *lock = ints(2), *count = ints(1), *other = ints(1);
    CASE(bits) return bits<<<2, 1>>>(ints(1), NUMBER(1)), done();
    CASE(bare) return bare<<<1, NUMBER(1)>>>(lock, count), expect(count, NUMBER(1));
    CASE(fenced) return fenced<<<1, NUMBER(1)>>>(lock, count), expect(count, NUMBER(1));
    CASE(release_inside) return release_inside<<<2, 40>>>(lock, count), expect(count, 80);
    CASE(yields) return (NUMBER(1) ? yields<true> : yields<false>)<<<1, 32>>>(lock, count), expect(count, 32);
    CASE(may_quit) return may_quit<<<1, 32>>>(lock, count, false), expect(count, 32);
    CASE(votes_inside) return votes_inside<<<2, 32>>>(lock, count), expect(count, 64);
    CASE(ticket) return ticket<<<2, 20>>>(lock, other, count, NUMBER(1)), expect(count, 40);
    CASE(across_barrier) across_barrier<<<1, 64>>>(lock);
    CASE(opposite) opposite<<<2, 1>>>(lock);
    CASE(twice) twice<<<1, 1>>>(lock);
    CASE(tested_first) tested_first<<<2, 32>>>(lock, count);
    CASE(waits_holding) waits_holding<<<2, 1>>>(lock, other);
    CASE(crowd) crowd<<<1, NUMBER(1) == 1 || NUMBER(1) == 2 ? 2 : 64>>>(lock, NUMBER(1));
    CASE(polite) polite<<<2, 1>>>(lock, count, NUMBER(1));
    CASE(served_at_once) served_at_once<<<4, 1>>>(lock, count);
    CASE(claims) claims<<<2, 1>>>(lock, count);
    CASE(in_step) in_step<<<2, 1>>>(lock, NUMBER(1));
    void *arguments[] = {&lock, &count};
    CASE(polls_under_lock) cudaLaunchCooperativeKernel((void *)polls_under_lock, 3, 1, arguments);
    return done();
}
