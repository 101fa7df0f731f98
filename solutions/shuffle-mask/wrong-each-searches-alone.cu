// expect: own-part
// Scales each frame of up to 128 samples so that its peak is 1.
// A block takes a frame. No frame is silent.

constexpr int THREADS = 128;

__global__ void level_frame(const float *samples, int n, float *levelled) {
    int t = threadIdx.x;
    float sample = t < n ? samples[blockIdx.x * n + t] : 0;

    float peak = 0;
    for (int i = 0; i < n; i++) peak = fmaxf(peak, fabsf(samples[blockIdx.x * n + i]));

    if (t < n) levelled[blockIdx.x * n + t] = sample / peak;
}

void normalise(const float *samples, int frames, int n, float *levelled) {
    level_frame<<<frames, THREADS>>>(samples, n, levelled);
}
