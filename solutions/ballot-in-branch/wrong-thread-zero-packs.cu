// expect: shared-places
// Packs the prices that are within `limit` at the front of each page,
// in their original order. A block takes a page of up to 96 offers.

constexpr int THREADS = 96;

__global__ void filter_page(const int *prices, int n, int limit, int *kept, int *counts) {
    __shared__ int page[THREADS], total;
    int t = threadIdx.x;
    if (t < n) page[t] = prices[blockIdx.x * n + t];
    __syncthreads();
    if (t == 0) {
        int place = 0;
        for (int i = 0; i < n; i++)
            if (page[i] <= limit) page[place++] = page[i];
        counts[blockIdx.x] = total = place;
    }
    __syncthreads();
    if (t < total) kept[blockIdx.x * n + t] = page[t];
}

// The rest of each page in `kept` is left as it was.
void affordable(const int *prices, int pages, int n, int limit, int *kept, int *counts) {
    filter_page<<<pages, THREADS>>>(prices, n, limit, kept, counts);
}
