// expect: data-race
// Lets heat spread round rings of 32 cells. A warp takes a ring.

constexpr int CELLS = 32;
constexpr int WARPS = 2;

__global__ void diffuse(float *heat, int rings, int steps) {
    __shared__ float cells[WARPS][CELLS];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int index = blockIdx.x * WARPS + warp;
    if (index >= rings) return;

    volatile float *ring = cells[warp];
    ring[lane] = heat[index * CELLS + lane];
    for (int step = 0; step < steps; step++) {
        __ballot_sync(0xffffffff, true);
        float left = ring[lane == 0 ? CELLS - 1 : lane - 1];
        float right = ring[lane == CELLS - 1 ? 0 : lane + 1];
        __ballot_sync(0xffffffff, true);
        ring[lane] = 0.5f * ring[lane] + 0.25f * (left + right);
    }
    heat[index * CELLS + lane] = ring[lane];
}

void spread_heat(float *heat, int rings, int steps) {
    int blocks = (rings + WARPS - 1) / WARPS;
    diffuse<<<blocks, WARPS * 32>>>(heat, rings, steps);
}
