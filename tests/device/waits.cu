#include "cases.h"

#include <cassert>

// case plain => fail stale-read @plain
// case plain -G => fail stale-read @plain
__global__ void plain(int *flag, int *out) {
    if (threadIdx.x == 32) *flag = 1;
    while (*flag == 0) {} // @plain
    out[threadIdx.x] = 1;
}

// case equal_barrier => fail missed-signal @equal "went past"
__global__ void equal_barrier(int *count) {
    for (int round = 1; round <= 1000; round++) {
        atomicAdd(count, 1);
        while (*(volatile int *)count != round * gridDim.x) {} // @equal
    }
}

// case counter_barrier 4 1 => fail missed-signal @zeroed "overwritten"
// case counter_barrier 100 1 => fail missed-signal @counter
// case counter_barrier 100 0 => warn not-resident @counter "needs 100 resident blocks"
// case counter_barrier 1000 0 => warn not-resident @counter "A100"
// case counter_barrier 1057 0 => fail not-resident @counter "1056 fit"
__global__ void counter_barrier(int *count, bool zeroes) {
    if (threadIdx.x == 0) {
        if (zeroes) atomicExch(count, 0); // @zeroed
        atomicAdd(count, 1);
        while (atomicAdd(count, 0) < gridDim.x) {} // @counter
    }
    __syncthreads();
}

// case neighbour 100 1 => warn not-resident @neighbour
// case neighbour 5000 1 => fail not-resident @neighbour
// case neighbour 5000 -1 => warn not-resident @neighbour "lower blocks starting first"
__global__ void neighbour(int *flags, int step) {
    unsigned other = blockIdx.x + step;
    if (threadIdx.x == 0) {
        if (other < gridDim.x) while (!atomicAdd(&flags[other], 0)) {} // @neighbour
        atomicExch(&flags[blockIdx.x], 1);
    }
}

// A limit that traps only cuts a hang short, and the hang is what is explained.
// case guarded 0 => fail missed-signal @counted "the limit on line"
// case guarded 1 => fail missed-signal @timed "the limit on line"
// case guarded 2 => fail missed-signal @asserted "the limit on line"
// An assert on what the loop reads is no limit.
// case guarded 3 => fail crash @checked
__global__ void guarded(int *flag, int how) {
    long long start = clock64();
    if (how == 0)
        for (int n = 0; !atomicAdd(flag, 0); n++) // @counted
            if (n == 100) __trap();
    if (how == 1)
        while (!atomicAdd(flag, 0)) // @timed
            if (clock64() - start > 1000000) printf("late\n"), __trap();
    if (how == 2)
        for (int n = 0; !atomicAdd(flag, 0); n++) assert(n < 10000); // @asserted
    if (how == 3)
        for (int seen; (seen = atomicAdd(flag, 0)) != 5;) assert(seen > 0); // @checked
}

// case late_reset => fail missed-signal @late_reset "arrival was wiped out"
__global__ void late_reset(int *count, int *generation) {
    for (int round = 0; round < 3; round++) {
        if (atomicAdd(count, 1) == gridDim.x - 1) {
            atomicAdd(generation, 1);
            atomicExch(count, 0); // @late_reset
        }
        while (atomicAdd(generation, 0) == round) {}
    }
}

// case by_ticket => clean
__global__ void by_ticket(int *next, int *flags) {
    int mine = atomicAdd(next, 1);
    if (mine) while (!atomicAdd(&flags[mine - 1], 0)) {}
    atomicExch(&flags[mine], 1);
}

// The last lane has nothing to hand over, so nobody waits for it, and the turn that it waits for may pass.
// case idle_lane 0 => fail missed-signal @idle-lane
// case idle_lane 1 => pass
__global__ void idle_lane(int *turn, bool meets) {
    for (int round = 0; round < 6; round++) {
        while (atomicAdd(turn, 0) < round || (threadIdx.x == 31 && atomicAdd(turn, 0) > round + 4)) {} // @idle-lane
        if (meets) __syncwarp();
        if (threadIdx.x == 0) atomicAdd(turn, 1);
    }
}

// A warp that waits for nothing may get any distance ahead.
// case far_ahead --schedules 1 => fail
__global__ void far_ahead(int *progress, int *overrun) {
    for (int i = 1; i <= 5000; i++) {
        if (threadIdx.x == 0) atomicExch(&progress[0], i);
        if (threadIdx.x == 32 && i == 1 && atomicAdd(&progress[0], 0) == 5000) *overrun = 1;
    }
}

// Drawing a number and then polling two words is no ticket lock.
// case two_counts => fail missed-signal @two-counts
__global__ void two_counts(int *next, int *served) {
    int mine = atomicAdd(next, 1);
    while (atomicAdd(next, 0) != 9 && atomicAdd(served, 0) != mine) {} // @two-counts
}

// More blocks than fit, but room is not what they lack.
// case nobody 2000 0 => fail missed-signal @nobody
// Nothing that a wait does on the side may hide it.
// case nobody 2 1 => fail missed-signal @nobody
// case nobody 2 2 => fail missed-signal @nobody
// case nobody 2 3 => fail missed-signal @nobody
// case nobody 2 4 => fail missed-signal @nobody
// case nobody -G 2 1 => fail missed-signal @nobody
template <int Manner> __global__ void nobody(int *flag, int *spins) {
    int passes = 0;
    while (threadIdx.x == 0 && atomicAdd(flag, 0) == 0) { // @nobody
        passes++;
        if constexpr (Manner == 1) __nanosleep(passes);
        if constexpr (Manner == 2) atomicAdd(spins, 1);
        if constexpr (Manner == 3) *(volatile int *)&spins[blockIdx.x] = passes;
        if constexpr (Manner == 4) for (long long start = clock64(); clock64() - start < 5000;) {}
    }
    if (threadIdx.x == 0) spins[blockIdx.x] = passes;
}

// case block_polls 0 => fail missed-signal @block-polls
// case block_polls 1 => pass
__global__ void block_polls(int *flag, int set) {
    __shared__ int seen;
    if (blockIdx.x == 1) return (void)atomicExch(flag, set);
    do {
        __syncthreads();
        if (threadIdx.x == 0) seen = atomicAdd(flag, 0); // @block-polls
        __syncthreads();
    } while (!seen);
}

// A spinning thread's own writes can be what another waits for.
// case feeds => pass
__global__ void feeds(int *count, int *stop) {
    if (blockIdx.x == 0) while (!atomicAdd(stop, 0)) atomicAdd(count, 1);
    else while (atomicAdd(count, 0) < 300) {}
    atomicExch(stop, 1);
}

// case delays => clean
__global__ void delays(int *flag, int *out) {
    long long start = clock64();
    if (threadIdx.x == 32) {
        while (clock64() - start < 100000000) {}
        atomicExch(flag, 1);
    }
    while (!atomicAdd(flag, 0)) if (clock64() - start > 20000000000) __trap();
    atomicExch(out, 1);
}

// case wraps 300 => fail endless-loop @wraps
__global__ void wraps(int *out, int limit) {
    int sum = 0;
    for (unsigned char i = 0; i < limit; i++) sum += out[i % 8]; // @wraps
    out[8] = sum;
}

// case full_table => fail endless-loop @table
__global__ void full_table(int *slots) {
    for (int at = threadIdx.x % 16; atomicCAS(&slots[at], 0, threadIdx.x + 1);) at = (at + 1) % 16; // @table
}

// case swap_polls => fail missed-signal @swap-polls
__global__ void swap_polls(int *flag) {
    while (atomicCAS(flag, 0, 0) == 0) {} // @swap-polls
}

// case never_refreshed => fail endless-loop @refreshed
__global__ void never_refreshed(int *sum) {
    int old = *sum;
    while (atomicCAS(sum, old, old + 1) != old) {} // @refreshed
}

// case long_work 100000 => clean
// case long_work --budget 200000 100000 => inconclusive unsupported @long "--budget"
__global__ void long_work(int *out, int rounds) {
    unsigned x = threadIdx.x;
    for (int i = 0; i < rounds; i++) x = x * x + i; // @long
    out[threadIdx.x] = x;
}

// case chatter 0 => fail missed-signal @chatter
// case chatter 1 => fail missed-signal @chatter
template <bool always> __global__ void chatter(int *flag) {
    long long spins = 0;
    while (!atomicAdd(flag, 0)) // @chatter
        if (++spins == 1000000 || always) printf("still waiting after %lld\n", spins);
}

// A table of 50 slots, with counters that never come back. With 64 keys it is full.
// case probes 0 50 => clean
// case probes 0 64 => fail endless-loop @probes
// case probes 1 50 => clean
// case probes 1 64 => fail endless-loop @probes
// case probes 2 50 => clean
// case probes 2 64 => fail endless-loop @probes
// case probes 3 32 => clean
// case probes 3 64 => fail endless-loop @probes
template <int MANNER> __global__ void probes(int *table, int size) {
    int hash = threadIdx.x * 7 % 5;
    for (int i = 0;; i++) {
        int slot = MANNER == 0   ? (hash + i) % size
                   : MANNER == 1 ? (hash + i) % 50
                   : MANNER == 2 ? (hash + 0xfffffff0U + i) % 50
                                 : (hash + 3 * i) & (size / 50 * 32 - 1);
        if (atomicCAS(&table[slot], 0, 1) == 0) return; // @probes
    }
}

// These look like them for a long time, and do end.
// case late_slot 0 => clean
// case late_slot 1 => clean
// case late_slot 2 => clean
template <int MANNER> __global__ void late_slot(volatile int *table, int size) {
    table[5] = 1;
    for (int i = -3000;; i++) {
        if (MANNER == 0 && table[(i + 3000) / 1000 % size]) return;
        if (MANNER == 1 && table[0] + i % size == 5) return;
        if (MANNER == 2 && table[(i + 3000) - (i + 3000) / 4 * 4 + (i > 0) * 4]) return;
    }
}

// case now_and_then 1 => clean
// case now_and_then 0 => fail missed-signal @now-and-then
__global__ void now_and_then(int *flag, bool sent) {
    if (threadIdx.x == 32 && sent) atomicExch(flag, 1);
    for (unsigned pass = 0; threadIdx.x == 0; pass++) {
        if (pass % 64 == 0 && atomicAdd(flag, 0)) break; // @now-and-then
        __nanosleep(10);
    }
}

// Most lanes only vote, and all but one of the flags are set.
// case votes => fail missed-signal @votes "flag[3]"
__global__ void votes(int *flags) {
    if (blockIdx.x > 0 && blockIdx.x != 3) atomicExch(&flags[blockIdx.x], 1);
    bool listens = threadIdx.x > 0 && threadIdx.x < gridDim.x;
    while (blockIdx.x == 0 && __any_sync(~0U, listens && !atomicAdd(&flags[threadIdx.x], 0))) {} // @votes
}

// case two_ways_out => fail missed-signal "the loop also watches"
__global__ void two_ways_out(int *words) {
    while (!atomicAdd(&words[0], 0))
        if (atomicAdd(&words[1], 0)) return;
}

int main(int, char **argv) {
    int *flag = ints(5000), *other = ints(5000);
    void (*manners[])(int *, int *) = {nobody<0>, nobody<1>, nobody<2>, nobody<3>, nobody<4>};
    void (*probings[])(int *, int) = {probes<0>, probes<1>, probes<2>, probes<3>};
    void (*late[])(volatile int *, int) = {late_slot<0>, late_slot<1>, late_slot<2>};
    CASE(probes) probings[NUMBER(1)]<<<1, NUMBER(2)>>>(flag, 50);
    CASE(late_slot) late[NUMBER(1)]<<<1, 1>>>(flag, 10);
    CASE(now_and_then) now_and_then<<<1, 64>>>(flag, NUMBER(1));
    CASE(votes) votes<<<6, 32>>>(flag);
    CASE(plain) plain<<<1, 64>>>(flag, other);
    CASE(equal_barrier) equal_barrier<<<4, 1>>>(flag);
    CASE(counter_barrier) counter_barrier<<<NUMBER(1), 256>>>(flag, NUMBER(2));
    CASE(neighbour) neighbour<<<NUMBER(1), 256>>>(flag, NUMBER(2));
    CASE(idle_lane) idle_lane<<<1, 32>>>(flag, NUMBER(1));
    CASE(far_ahead) return far_ahead<<<1, 64>>>(flag, other), expect(other, 0);
    CASE(two_counts) two_counts<<<2, 1>>>(flag, other);
    CASE(guarded) guarded<<<1, 1>>>(flag, NUMBER(1));
    CASE(late_reset) late_reset<<<2, 1>>>(flag, other);
    CASE(by_ticket) by_ticket<<<50, 1>>>(flag, other);
    CASE(nobody) manners[NUMBER(2)]<<<NUMBER(1), 256>>>(flag, other);
    CASE(block_polls) block_polls<<<2, 64>>>(flag, NUMBER(1));
    CASE(feeds) feeds<<<2, 1>>>(flag, other);
    CASE(delays) return delays<<<1, 64>>>(flag, other), expect(other, 1);
    CASE(wraps) wraps<<<1, 1>>>(flag, NUMBER(1));
    CASE(full_table) full_table<<<1, 20>>>(flag);
    CASE(swap_polls) swap_polls<<<1, 8>>>(flag);
    CASE(never_refreshed) never_refreshed<<<1, 8>>>(flag);
    CASE(chatter)(NUMBER(1) ? chatter<true> : chatter<false>)<<<1, 1>>>(flag);
    CASE(long_work) long_work<<<1, 64>>>(flag, NUMBER(1));
    CASE(two_ways_out) two_ways_out<<<1, 1>>>(ints(2));
    return done();
}
