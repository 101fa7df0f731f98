// expect: own-part
// Packs the affordable offers of each page. A block takes a page.

constexpr int THREADS = 96;

__global__ void pack(const int *prices, int n, int limit, int *kept, int *counts) {
    int t = threadIdx.x, place = 0;
    if (t >= n) return;
    prices += blockIdx.x * n;
    for (int i = 0; i < t; i++) place += prices[i] <= limit;
    if (prices[t] <= limit) kept[blockIdx.x * n + place++] = prices[t];
    if (t == n - 1) counts[blockIdx.x] = place;
}

void affordable(const int *prices, int pages, int n, int limit, int *kept, int *counts) {
    pack<<<pages, THREADS>>>(prices, n, limit, kept, counts);
}
