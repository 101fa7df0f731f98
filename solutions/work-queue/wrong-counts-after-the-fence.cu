// expect: data-race
// The count is raised just before the slot is filled, with no fence between the two.

// The mark phase of a garbage collector: marks every object that can
// be reached from object 0. Each block is a worker of one warp.

constexpr int WARP = 32;
constexpr int WORKERS = 4;
constexpr int NONE = -1;

// Object i points to refs[first[i]] ... refs[first[i + 1] - 1].
struct Heap {
    const int *first, *refs;
    int objects;
};

// The next slot to take from, and the next to fill. An object is
// queued at most once, so a slot for each is enough.
__device__ int head, tail;

// Objects that are in the queue, or in a worker's hands.
__device__ int unfinished;

__device__ void push(int *slots, int object) {
    int slot = atomicAdd(&tail, 1);
    __threadfence();
    atomicAdd(&unfinished, 1);
    atomicExch(&slots[slot], object);
}

// Returns NONE when there is no more work.
__device__ int take(int *slots, int objects) {
    int slot = atomicAdd(&head, 1);
    if (slot >= objects) return NONE;
    int object;
    while ((object = atomicAdd(&slots[slot], 0)) == NONE) {
        if (atomicAdd(&unfinished, 0) == 0) return NONE;
    }
    __threadfence();
    return object;
}

__global__ void start(int *slots, int *marked) {
    head = tail = unfinished = 0;
    marked[0] = 1;
    push(slots, 0);
}

__global__ void work(Heap heap, int *slots, int *marked) {
    while (true) {
        int object = NONE;
        if (threadIdx.x == 0) object = take(slots, heap.objects);
        __syncwarp();
        object = __shfl_sync(0xffffffff, object, 0);
        if (object == NONE) return;

        int end = heap.first[object + 1];
        for (int r = heap.first[object] + threadIdx.x; r < end; r += WARP) {
            int child = heap.refs[r];
            if (atomicExch(&marked[child], 1) == 0) push(slots, child);
        }

        // Only now, when every lane has counted its children.
        __syncwarp();
        if (threadIdx.x == 0) atomicSub(&unfinished, 1);
    }
}

// Every slot starts as NONE, and every mark as 0.
void mark_live(Heap heap, int *slots, int *marked) {
    start<<<1, 1>>>(slots, marked);
    work<<<WORKERS, WARP>>>(heap, slots, marked);
}
