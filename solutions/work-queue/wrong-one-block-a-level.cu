// expect: wide-level

constexpr int THREADS = 128;

// Object i points to refs[first[i]] ... refs[first[i + 1] - 1].
struct Heap {
    const int *first, *refs;
    int objects;
};

__device__ int tail;

__global__ void start(int *slots, int *marked) {
    marked[0] = 1;
    slots[0] = 0;
    tail = 1;
}

__global__ void visit(Heap heap, int *slots, int *marked, int from, int to) {
    for (int slot = from + threadIdx.x; slot < to; slot += THREADS) {
        int object = slots[slot];
        for (int r = heap.first[object]; r < heap.first[object + 1]; r++) {
            int child = heap.refs[r];
            if (atomicExch(&marked[child], 1) == 0) slots[atomicAdd(&tail, 1)] = child;
        }
    }
}

void mark_live(Heap heap, int *slots, int *marked) {
    start<<<1, 1>>>(slots, marked);
    for (int from = 0, to = 1; from < to;) {
        visit<<<1, THREADS>>>(heap, slots, marked, from, to);
        from = to;
        cudaMemcpyFromSymbol(&to, tail, sizeof to);
    }
}
