// expect: own-part
// Turns each row of counts into running shares of the row's total:
// 1 3 0 4 becomes 0.125 0.5 0.5 1.

constexpr int THREADS = 64;

__global__ void scan_rows(const int *counts, int n, float *shares) {
    counts += blockIdx.x * n;
    shares += blockIdx.x * n;
    int total = 0;
    for (int i = 0; i < n; i++) {
        total += counts[i];
        if (i % THREADS == threadIdx.x) shares[i] = total;
    }
    for (int i = threadIdx.x; i < n; i += THREADS) shares[i] /= total;
}

void running_shares(const int *counts, int rows, int n, float *shares) {
    scan_rows<<<rows, THREADS>>>(counts, n, shares);
}
