// expect: data-race
// One block is last, but nobody has published a sum to it.

// Adds one batch's squared error to the loss of a training run.

constexpr int THREADS = 64;

// Every thread of the block calls it. Thread 0 gets the sum.
__device__ float block_sum(float value) {
    __shared__ float sums[THREADS];
    sums[threadIdx.x] = value;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            sums[threadIdx.x] += sums[threadIdx.x + half];
        }
    }
    return sums[threadIdx.x];
}

__global__ void squared_error(const float *guess, const float *truth, int n, float *partial, unsigned *done,
                              float *loss) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float error = i < n ? guess[i] - truth[i] : 0;
    float sum = block_sum(error * error);
    if (threadIdx.x != 0) return;

    partial[blockIdx.x] = sum;
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        float batch = 0;
        for (int b = 0; b < gridDim.x; b++) batch += partial[b];
        *loss += batch;
    }
}

// `partial` has room for a sum from each block. It and `done` hold
// whatever the batch before left there.
void add_loss(const float *guess, const float *truth, int n, float *partial, unsigned *done, float *loss) {
    int blocks = (n + THREADS - 1) / THREADS;
    cudaMemset(done, 0, sizeof *done);
    squared_error<<<blocks, THREADS>>>(guess, truth, n, partial, done, loss);
}
