// expect: data-race
// Both sides fence, but the writer's fence is not between the sum and the flag.

// y = a * x. Blocks with blockIdx.y == 0 sum the left half of each row,
// and those with blockIdx.y == 1 sum the right half and finish the row.

constexpr int THREADS = 32;

__global__ void half_products(const float *a, const float *x, int rows, int columns, float *y, float *partial,
                              int *ready) {
    int row = blockIdx.x * THREADS + threadIdx.x;
    if (row >= rows) return;
    bool left = blockIdx.y == 0;
    int begin = left ? 0 : columns / 2;
    int end = left ? columns / 2 : columns;

    float sum = 0;
    for (int k = begin; k < end; k++) sum += a[row * columns + k] * x[k];

    if (left) {
        atomicExch(&partial[row], sum);
        atomicExch(&ready[row], 1);
        __threadfence();
    } else {
        while (atomicAdd(&ready[row], 0) == 0) {
        }
        __threadfence();
        y[row] = atomicAdd(&partial[row], 0.0f) + sum;
    }
}

// `partial` and `ready` hold one element for each row, and start as zeros.
void matrix_vector(const float *a, const float *x, int rows, int columns, float *y, float *partial,
                   int *ready) {
    dim3 grid((rows + THREADS - 1) / THREADS, 2);
    half_products<<<grid, THREADS>>>(a, x, rows, columns, y, partial, ready);
}
