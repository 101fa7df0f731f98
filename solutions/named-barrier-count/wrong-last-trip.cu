// expect: barrier-count
// Both roles skip the last DRAINED, but they disagree about it when the last tile is full.

// A five-tap filter over audio, one block for each channel. One warp
// loads a tile of samples, and two more warps filter it.

constexpr int LOADERS = 32;
constexpr int WORKERS = 64;
// Each barrier counts those who arrive and those who wait.
constexpr int BOTH = LOADERS + WORKERS;
constexpr int TAPS = 5;
constexpr int TILE = WORKERS;

// Barrier 0 belongs to __syncthreads().
enum Barrier { FILLED = 1, DRAINED = 2 };

__device__ void arrive(Barrier name, int count) {
    asm volatile("barrier.arrive %0, %1;" ::"r"(name), "r"(count) : "memory");
}

__device__ void arrive_and_wait(Barrier name, int count) {
    asm volatile("barrier.sync %0, %1;" ::"r"(name), "r"(count) : "memory");
}

__device__ void load(float *tile, const float *in, int start, int n) {
    for (int i = threadIdx.x; i < TILE + TAPS - 1; i += LOADERS) {
        tile[i] = start + i < n ? in[start + i] : 0;
    }
}

__device__ void filter(const float *tile, float *out, int start, int n) {
    const float weight[TAPS] = {0.1f, 0.2f, 0.4f, 0.2f, 0.1f};
    int i = threadIdx.x - LOADERS;
    float sum = 0;
    for (int t = 0; t < TAPS; t++) sum += weight[t] * tile[i + t];
    if (start + i < n) out[start + i] = sum;
}

__global__ void smooth_channel(const float *in, float *out, int n) {
    __shared__ float tile[TILE + TAPS - 1];
    in += blockIdx.x * n;
    out += blockIdx.x * n;

    if (threadIdx.x < LOADERS) {
        for (int start = 0; start < n; start += TILE) {
            load(tile, in, start, n);
            arrive(FILLED, BOTH);
            if (start + TILE <= n) arrive_and_wait(DRAINED, BOTH);
        }
    } else {
        for (int start = 0; start < n; start += TILE) {
            arrive_and_wait(FILLED, BOTH);
            filter(tile, out, start, n);
            if (start + TILE < n) arrive(DRAINED, BOTH);
        }
    }
}

// Each channel has n samples.
void smooth(const float *in, float *out, int channels, int n) {
    smooth_channel<<<channels, LOADERS + WORKERS>>>(in, out, n);
}
