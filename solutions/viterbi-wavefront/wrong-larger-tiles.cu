// expect: uninitialized-read | wrong-result
// The Viterbi algorithm: the cheapest way through a chain of states
// that explains a series of observations. At each step a path stays
// in its state, or moves on by one or two.

constexpr int THREADS = 256;
constexpr int HALO = 2;
constexpr int NEVER = 1 << 28;

struct Model {
    int states, steps;
    const int *emit;    // [step][state]: the cost of being there
    int move[HALO + 1]; // the cost of moving on by 0, 1 or 2
};

// Fills one tile of column k from column k - 1.
__device__ void fill_tile(const Model &m, int *cost, int k, int tile) {
    __shared__ int before[HALO + THREADS];
    const int *previous = cost + (k - 1) * m.states;
    int t = threadIdx.x, s = tile * THREADS + t;

    if (s >= m.states) return;
    before[HALO + t] = previous[s];
    if (t < HALO) before[t] = s >= HALO ? previous[s - HALO] : NEVER;
    __syncthreads();

    if (s < m.states) {
        int best = NEVER;
        for (int by = 0; by <= HALO; by++) {
            best = min(best, before[HALO + t - by] + m.move[by]);
        }
        cost[k * m.states + s] = best + m.emit[k * m.states + s];
    }
}

__global__ void fill_column(Model m, int *cost, int k) {
    fill_tile(m, cost, k, blockIdx.x);
}

// Walks back from the last state, along the moves that were cheapest.
__global__ void trace_back(Model m, const int *cost, int *path) {
    int s = path[m.steps - 1] = m.states - 1;
    for (int k = m.steps - 2; k >= 0; k--) {
        const int *here = cost + k * m.states + s;
        int best = 0;
        for (int by = 1; by <= min(HALO, s); by++) {
            if (here[-by] + m.move[by] < here[-best] + m.move[best]) best = by;
        }
        path[k] = s -= best;
    }
}

// `cost` is [step][state], with column 0 filled in.
void viterbi(Model m, int *cost, int *path, unsigned *) {
    int tiles = (m.states + THREADS - 1) / THREADS;
    // The end of each launch is the barrier between columns.
    for (int k = 1; k < m.steps; k++) {
        fill_column<<<tiles, THREADS>>>(m, cost, k);
    }
    trace_back<<<1, 1>>>(m, cost, path);
}
