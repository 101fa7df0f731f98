// expect: warp-spin
// Before Volta no barrier lets the winner go on while the losers are in the loop.

// Draws fragments, keeping the nearest at each pixel.
// No two fragments have the same depth.

constexpr int THREADS = 64;

struct Fragment {
    int pixel, depth, colour;
};

__device__ void keep_nearer(int *depth, int *colour, int new_depth, int new_colour) {
    int old_depth = *depth, old_colour = *colour;
    *depth = min(old_depth, new_depth);
    *colour = new_depth < old_depth ? new_colour : old_colour;
}

__global__ void draw(const Fragment *fragments, int n, int *depths, int *colours, int *locks) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= n) return;
    auto [pixel, depth, colour] = fragments[i];
    int *lock = &locks[pixel];

    while (atomicExch(lock, 1) != 0) {
        __syncwarp();
    }
    __threadfence();
    keep_nearer(&depths[pixel], &colours[pixel], depth, colour);
    __threadfence();
    atomicExch(lock, 0);
}

// `locks` holds one lock for each pixel, and all start free.
void render(const Fragment *fragments, int n, int *depths, int *colours, int *locks) {
    int blocks = (n + THREADS - 1) / THREADS;
    draw<<<blocks, THREADS>>>(fragments, n, depths, colours, locks);
}
