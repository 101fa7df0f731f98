// expect: many-lanes
// A histogram of brightness. A block takes 64 pixels.

constexpr int BINS = 64;

__global__ void count_pixels(const unsigned char *pixels, int n, int *histogram) {
    if (threadIdx.x != 0) return;
    int first = blockIdx.x * BINS;
    for (int i = first; i < min(n, first + BINS); i++) atomicAdd(&histogram[pixels[i] / 4], 1);
}

void brightness_histogram(const unsigned char *pixels, int n, int *histogram) {
    count_pixels<<<(n + BINS - 1) / BINS, BINS>>>(pixels, n, histogram);
}
