// expect: shared-steps
// Lets heat spread round rings of 32 cells. A warp takes a ring.

constexpr int CELLS = 32;
constexpr int WARPS = 2;

__global__ void diffuse(float *heat, int rings, int steps) {
    __shared__ float cells[WARPS][CELLS];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int index = blockIdx.x * WARPS + warp;
    if (index >= rings) return;

    float *ring = cells[warp];
    ring[lane] = heat[index * CELLS + lane];
    __syncwarp();
    for (int step = 0; lane == 0 && step < steps; step++) {
        float first = ring[0], left = ring[CELLS - 1];
        for (int i = 0; i < CELLS; i++) {
            float own = ring[i], right = i == CELLS - 1 ? first : ring[i + 1];
            ring[i] = 0.5f * own + 0.25f * (left + right);
            left = own;
        }
    }
    __syncwarp();
    heat[index * CELLS + lane] = ring[lane];
}

void spread_heat(float *heat, int rings, int steps) {
    int blocks = (rings + WARPS - 1) / WARPS;
    diffuse<<<blocks, WARPS * 32>>>(heat, rings, steps);
}
