// Turns each row of counts into running shares of the row's total:
// 1 3 0 4 becomes 0.125 0.5 0.5 1.

constexpr int THREADS = 64;

// Each thread takes one stretch of the row, so no loop holds a barrier.
__global__ void scan_rows(const int *counts, int n, float *shares) {
    __shared__ int before[THREADS + 1];
    int t = threadIdx.x, stretch = (n + THREADS - 1) / THREADS;
    int first = min(n, t * stretch), end = min(n, first + stretch);
    counts += blockIdx.x * n;
    shares += blockIdx.x * n;

    int sum = 0;
    for (int i = first; i < end; i++) sum += counts[i];
    before[t + 1] = sum;
    __syncthreads();
    if (t == 0) {
        before[0] = 0;
        for (int i = 1; i <= THREADS; i++) before[i] += before[i - 1];
    }
    __syncthreads();

    sum = before[t];
    for (int i = first; i < end; i++) {
        sum += counts[i];
        shares[i] = (float)sum / before[THREADS];
    }
}

void running_shares(const int *counts, int rows, int n, float *shares) {
    scan_rows<<<rows, THREADS>>>(counts, n, shares);
}
