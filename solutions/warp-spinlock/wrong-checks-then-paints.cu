// expect: wrong-result
// Draws fragments, keeping the nearest at each pixel.
// No two fragments have the same depth.

constexpr int THREADS = 64;

struct Fragment {
    int pixel, depth, colour;
};

__global__ void draw(const Fragment *fragments, int n, int *depths, int *colours, int *locks) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    auto [pixel, depth, colour] = fragments[min(i, n - 1)];

    atomicMin(&depths[pixel], depth);
    __threadfence();
    __syncthreads();
    // Another block can draw a nearer fragment between the test and the write.
    if (atomicAdd(&depths[pixel], 0) == depth) atomicExch(&colours[pixel], colour);
}

// `locks` holds one lock for each pixel, and all start free.
void render(const Fragment *fragments, int n, int *depths, int *colours, int *locks) {
    int blocks = (n + THREADS - 1) / THREADS;
    draw<<<blocks, THREADS>>>(fragments, n, depths, colours, locks);
}
