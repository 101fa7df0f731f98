// expect: livelock
// Each lane asks for its own time, and the warp wakes as one.

// Gives each match the first week in which both its teams are free.
// Bit w of busy[team] says that the team plays in week w.

constexpr int THREADS = 32;

struct Match {
    int home, away;
};

__device__ bool try_lock(int *lock) {
    if (atomicCAS(lock, 0, 1) != 0) return false;
    __threadfence();
    return true;
}

__device__ void unlock(int *lock) {
    __threadfence();
    atomicExch(lock, 0);
}

__device__ void lock_both(int *first, int *second) {
    unsigned luck = blockIdx.x * THREADS + threadIdx.x;
    while (true) {
        if (try_lock(first)) {
            if (try_lock(second)) return;
            unlock(first);
            luck = luck * 1664525 + 1013904223;
            __nanosleep(luck >> 22);
        }
    }
}

__global__ void book(const Match *matches, int n, int *weeks, unsigned *busy, int *locks) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= n) return;
    auto [home, away] = matches[i];

    lock_both(&locks[home], &locks[away]);
    int week = __ffs(~(busy[home] | busy[away])) - 1;
    busy[home] |= 1u << week;
    busy[away] |= 1u << week;
    unlock(&locks[home]);
    unlock(&locks[away]);
    weeks[i] = week;
}

// `busy` and `locks` hold one element for each team, and start as zeros.
// Matches may be booked in any order, and 32 weeks are enough.
void plan_season(const Match *matches, int n, int *weeks, unsigned *busy, int *locks) {
    int blocks = (n + THREADS - 1) / THREADS;
    book<<<blocks, THREADS>>>(matches, n, weeks, busy, locks);
}
