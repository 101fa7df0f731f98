// expect: lanes-exchange
// Lets heat spread round rings of 32 cells. A thread takes a ring.

constexpr int CELLS = 32;
constexpr int THREADS = 64;

__global__ void diffuse(float *heat, int rings, int steps) {
    int index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= rings) return;

    float *ring = heat + index * CELLS;
    for (int step = 0; step < steps; step++) {
        float first = ring[0], left = ring[CELLS - 1];
        for (int i = 0; i < CELLS; i++) {
            float own = ring[i], right = i == CELLS - 1 ? first : ring[i + 1];
            ring[i] = 0.5f * own + 0.25f * (left + right);
            left = own;
        }
    }
}

void spread_heat(float *heat, int rings, int steps) {
    diffuse<<<(rings + THREADS - 1) / THREADS, THREADS>>>(heat, rings, steps);
}
