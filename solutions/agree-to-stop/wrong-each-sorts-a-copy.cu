// expect: own-part
// Sorts lists of up to 128 timestamps that are nearly in order.
// A block takes a list.

constexpr int THREADS = 64;

__global__ void sort_list(int *times, int n) {
    int list[2 * THREADS];
    times += blockIdx.x * n;
    for (int i = 0; i < n; i++) {
        int time = times[i], place = i;
        for (; place > 0 && list[place - 1] > time; place--) list[place] = list[place - 1];
        list[place] = time;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += THREADS) times[i] = list[i];
}

void sort_timestamps(int *times, int lists, int n) {
    sort_list<<<lists, THREADS>>>(times, n);
}
