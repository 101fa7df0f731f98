// expect: many-threads
// Turns each row of counts into running shares of the row's total:
// 1 3 0 4 becomes 0.125 0.5 0.5 1.

constexpr int THREADS = 1;

__global__ void scan_rows(const int *counts, int n, float *shares) {
    __shared__ int chunk[THREADS];
    __shared__ int carry, total;
    int t = threadIdx.x;
    counts += blockIdx.x * n;
    shares += blockIdx.x * n;

    if (t == 0) carry = 0;
    for (int i = t; i < n; i += THREADS) {
        __syncthreads(); // the last chunk has written carry
        int sum = counts[i];
        if (t == 0) sum += carry;
        for (int step = 1; step < THREADS; step *= 2) {
            chunk[t] = sum;
            __syncthreads();
            if (t >= step) sum += chunk[t - step];
            __syncthreads();
        }
        shares[i] = sum;
        if (t == THREADS - 1) carry = sum;
        if (i == n - 1) total = sum;
    }
    __syncthreads(); // total is known

    for (int i = t; i < n; i += THREADS) shares[i] /= total;
}

void running_shares(const int *counts, int rows, int n, float *shares) {
    scan_rows<<<rows, THREADS>>>(counts, n, shares);
}
