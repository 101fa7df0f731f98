// expect: shared-scan
// Turns each row of counts into running shares of the row's total:
// 1 3 0 4 becomes 0.125 0.5 0.5 1.

constexpr int THREADS = 64;

__global__ void scan_rows(const int *counts, int n, float *shares) {
    extern __shared__ int sums[];
    int t = threadIdx.x;
    for (int i = t; i < n; i += THREADS) sums[i] = counts[blockIdx.x * n + i];
    __syncthreads();
    if (t == 0)
        for (int i = 1; i < n; i++) sums[i] += sums[i - 1];
    __syncthreads();
    for (int i = t; i < n; i += THREADS) shares[blockIdx.x * n + i] = (float)sums[i] / sums[n - 1];
}

void running_shares(const int *counts, int rows, int n, float *shares) {
    scan_rows<<<rows, THREADS, n * sizeof(int)>>>(counts, n, shares);
}
