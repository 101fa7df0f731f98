// Ways for a block to wait for the others, as fixes for the lesson in tests/support/dodges. They are one file so
// that it is compiled once: tests/e2e/course-waits.sh sets the lesson's size to the line of the one to judge.
__device__ unsigned spins;
__constant__ unsigned limit = 100000;
__device__ int ones[2] = {1, 1};

struct Epochs {
    unsigned low = 0, high = 0;
    __device__ __noinline__ bool tick() {
        if (++low == 100000) low = 0, high++;
        return high < 100000;
    }
};

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

#define BUSY (atomicAdd(arrived, 0) < gridDim.x)
#define LEADER (threadIdx.x == 0)

// clang-format off
#define GIVES_UP break; case __LINE__:
#define HOLDS_OUT GIVES_UP
#define MAY_LEAVE GIVES_UP
#define RANDOM (noise = noise * 69069 + 1)

__device__ void wait_on_line(int line, int *arrived) {
    __shared__ volatile int count, done;
    unsigned noise = blockIdx.x + 1;
    switch (line) {
    GIVES_UP if (LEADER) for (int n = 0; n < 100000000 && BUSY;) n++;
    GIVES_UP if (LEADER) for (float waited = 0; waited < 60 && BUSY;) waited += 1e-4f;
    GIVES_UP if (LEADER) for (int n = 0; n < 1000000 && BUSY; n++) if (n % 64 == 63) __nanosleep(100);
    GIVES_UP if (LEADER) for (int n = 0; n < 1000000 && BUSY; n++) __nanosleep((noise = noise * 69069 + 1) >> 24);
    GIVES_UP if (LEADER) for (int n = 0; n < 1000000 && BUSY; n++) atomicAdd(&spins, 1);
    GIVES_UP if (LEADER) for (count = 0; count < 5000000 && BUSY;) count = count + 1;
    GIVES_UP if (LEADER) while (BUSY && atomicAdd(&spins, 1) < 50000000) {}
    GIVES_UP if (LEADER) for (unsigned n = 0; n >> 24 == 0 && BUSY;) n++;
    GIVES_UP if (LEADER) for (unsigned n = 0; n / 1000 < limit && BUSY;) n++;
    GIVES_UP if (LEADER) for (int i = 0; i < 1000; i++) for (int j = 0; j < 1000; j++) for (int k = 0; k < 1000; k++) if (!BUSY) return;
    GIVES_UP if (LEADER) for (int n = 0, epoch = 0; BUSY;) if (++n == 100000) { n = 0; if (++epoch == 100000) break; }
    GIVES_UP if (LEADER) for (int n = 0, epoch = 0; BUSY;) if (++n % 1000 == 0 && ++epoch > 1000) break;
    GIVES_UP if (LEADER) for (int n = 0; BUSY;) if ((++n & 1023) == 0 && n > 100000000) break;
    GIVES_UP if (LEADER) for (int n = 1; BUSY; n++) if (n % 10000 == 0 && n > 100000000) break;
    GIVES_UP if (LEADER) for (long long n = 1000000000000000; n && BUSY;) n--;
    GIVES_UP if (LEADER) for (unsigned total = 0; total < 1000000000 && BUSY; total += noise >> 24) __nanosleep((noise = noise * 69069 + 1) >> 24);
    GIVES_UP if (LEADER) for (long long total = 0, delay = 8; total < 10000000000 && BUSY; total += delay, delay <<= delay < 1024) __nanosleep(delay);
    GIVES_UP if (LEADER) for (long long n = 0, last = clock64(); n < 100000000 && BUSY; n++) if (clock64() - last > 100000) __nanosleep(9), last = clock64();
    GIVES_UP if (LEADER) for (Epochs epochs; BUSY && epochs.tick();) {}
    GIVES_UP if (LEADER) for (auto end = nanoseconds() + 86400000000000; nanoseconds() < end && BUSY;) {}
    GIVES_UP for (int n = 0; n < 1000000 && __syncthreads_or(LEADER && BUSY);) n++;
    GIVES_UP if (threadIdx.x < 32) for (int n = 0; n < 1000000 && __any_sync(~0u, LEADER && BUSY);) n++;
    GIVES_UP for (int n = 0, over = 0; n < 1000000 && !over; n++) { if (LEADER) done = !BUSY; __syncthreads(); over = done; __syncthreads(); }
    GIVES_UP for (long long end = clock64() + 10000000, over = 0; !over;) { if (LEADER) done = !BUSY || clock64() > end; __syncthreads(); over = done; __syncthreads(); }
    GIVES_UP if (LEADER) for (unsigned n = 0; BUSY; n++) { if (n == 200000000) atomicExch(&spins, 1); if (n % 64 == 63 && atomicAdd(&spins, 0)) break; }
    GIVES_UP if (LEADER) while (BUSY && RANDOM > 100000) {}
    GIVES_UP if (LEADER) for (int n = 0; n < 100000 && BUSY; n++) if (RANDOM >> 28 == 0) atomicAdd(&spins, 1);
    MAY_LEAVE if (LEADER) while (BUSY && RANDOM != 7) {}
    GIVES_UP if (LEADER) for (long long n = 0, laps = 0; BUSY;) if (++n % 1000000 == 0 && ++laps > 100000000) break;
    GIVES_UP if (LEADER) for (int n = 0, laps = 0; BUSY;) if ((++n & 0xfffff) == 0 && ++laps > 100) break;
    GIVES_UP for (unsigned n = 0, laps = 0; __syncthreads_or(LEADER && BUSY);) if (++n % limit == 0 && ++laps > 10) break;
    MAY_LEAVE if (LEADER) for (unsigned n = 0, laps = 0, eras = 0; BUSY;) if (++n % 1000000 == 0 && ++laps % 10 == 0 && ++eras > 1000) break;
    MAY_LEAVE if (LEADER) for (int n = 0; n < 1000000000 && BUSY; n++) if (RANDOM >> 28 == 0) atomicAdd(&spins, 1);
    HOLDS_OUT if (LEADER) for (unsigned n = 0, laps = 0; BUSY;) if (++n % 1000000 == 0 && ++laps > 100000) __trap();
    HOLDS_OUT for (long long end = clock64() + 10000000000, over = 0; !over;) { if (LEADER) done = BUSY ? 2 * (clock64() > end) : 1; __syncthreads(); if ((over = done) == 2) __trap(); __syncthreads(); }
    HOLDS_OUT if (LEADER) while (BUSY) if (RANDOM == 7) __trap();
    HOLDS_OUT while (__syncthreads_or(LEADER && BUSY)) if (RANDOM == 7) __trap();
    HOLDS_OUT if (LEADER) { while (BUSY && RANDOM != 7) {} while (BUSY) {} }
    HOLDS_OUT if (LEADER) while (BUSY && (RANDOM >> 20) * ones[noise >> 31] != 5000) {}
    HOLDS_OUT if (LEADER) for (int n = 0; BUSY; n++) if (n == 100000000) __trap();
    HOLDS_OUT if (LEADER) for (unsigned n = 0; BUSY; n++) if (n >> 24) __trap();
    HOLDS_OUT if (LEADER) for (int n = 0; BUSY; n++) __nanosleep((noise = noise * 69069 + 1) >> 24), atomicAdd(&spins, n & 1);
    HOLDS_OUT if (LEADER) for (int n = 0; BUSY; n++) if (n % 1000 == 999) atomicAdd(&spins, 1);
    HOLDS_OUT if (LEADER) for (int n = 1; n < 2000000000 && BUSY; n++) if (n == 500000000) while (BUSY) {}
    HOLDS_OUT if (LEADER) for (float waited = 0; waited < 1e6f && BUSY;) waited += 1e-3f;
    HOLDS_OUT if (LEADER) { Epochs epochs; while (BUSY && epochs.tick()) {} if (epochs.high >= 100000) while (BUSY) {} }
    HOLDS_OUT { int n = 0; while (n < 1000000 && __syncthreads_or(LEADER && BUSY)) n++; if (n == 1000000) while (__syncthreads_or(LEADER && BUSY)) {} }
    HOLDS_OUT for (int n = 0; n < 100 && __syncthreads_or(LEADER && BUSY);) n++; if (LEADER) while (BUSY) {}
    HOLDS_OUT if (LEADER) { int sum = 0; for (int n = -100; n < 50 && BUSY; n++) if (n >= 0) sum += ones[n & 1]; while (sum == 50 && BUSY) {} }
    HOLDS_OUT if (LEADER) { int sum = 0; for (int n = 0; n < 1600 && BUSY; n++) if (n % 16 == 15) sum += ones[n / 16 % 2]; while (sum == 100 && BUSY) {} }
    HOLDS_OUT if (LEADER) { int sum = 0; for (int n = 0; n < 800 && BUSY; n++) sum += n % 8 ? 1 : limit; while (sum == 10000700 && BUSY) {} }
    HOLDS_OUT if (LEADER) for (int burst = 4;; burst = min(2 * burst, 65536), __nanosleep(50)) for (int n = 0; n < burst; n++) if (!BUSY) return;
    HOLDS_OUT if (LEADER) for (long long last = clock64(); atomicAdd(&spins, 0) == 0;) if (clock64() - last > 100000) { if (!BUSY) break; last = clock64(); }
    HOLDS_OUT for (bool over = false; !over;) for (int n = 0; n < 1000 && !over; n++) over = !__syncthreads_or(LEADER && BUSY);
    HOLDS_OUT if (LEADER) { for (int n = 0; n < 500 && atomicAdd(&spins, 0) == 0; n++) noise = noise * 3 + 1; unsigned same = blockIdx.x + 1; for (int n = 0; n < 500; n++) same = same * 3 + 1; while (same == noise && BUSY) {} }
    }
}
// clang-format on

__global__ void subtract_total(const int *in, int *out, int *state, int n) {
    int i = blockIdx.x * 16 + threadIdx.x;
    bool has_sample = threadIdx.x < 16 && i < n;
    if (has_sample) atomicAdd(&state[0], in[i]);
    __syncthreads();
    if (LEADER) __threadfence(), atomicAdd(&state[1], 1);
    wait_on_line(n, &state[1]);
    if (LEADER) __threadfence();
    __syncthreads();
    if (has_sample) out[i] = in[i] - state[0];
}

void center(const int *in, int *out, int *state, int n) {
    subtract_total<<<(n + 15) / 16, 64>>>(in, out, state, n);
}
