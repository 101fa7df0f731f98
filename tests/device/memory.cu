#include "cases.h"
#include <cuda_pipeline.h>
#include <assert.h>

enum { NONE, BLOCK, GPU };
__device__ void fence(int scope) {
    if (scope == BLOCK) __threadfence_block();
    if (scope == GPU) __threadfence();
}

// The numbers are the blocks, then the writer's fence and the reader's.
// case message 2 2 2 => clean
// case message 1 1 1 => clean
// case message 2 0 2 => fail data-race @message
// case message 2 1 2 => fail data-race @message "reaches only its own"
// case message 2 2 0 => warn data-race @message "no acquire"
// case message 2 2 1 => warn data-race @message "counts as none"
__global__ void message(int *data, int *flag, int writer, int reader) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    if (me == 63) {
        *data = 5;
        fence(writer);
        atomicExch(flag, 1);
    } else if (me == 0) {
        while (!atomicAdd(flag, 0)) {}
        fence(reader);
        data[1] = *data; // @message
    }
}

// Lane 0 takes the lock for its warp. The number says whether the others then only shuffle.
// case shared_lock 0 => clean
// case shared_lock 1 => fail data-race @shared_lock "a shuffle or a vote orders no memory"
__global__ void shared_lock(int *data, int *lock, bool shuffles) {
    int lane = threadIdx.x % 32;
    while (lane == 0 && atomicCAS(lock, 0, 1)) {}
    __threadfence();
    if (shuffles) data += __shfl_sync(~0U, lane, 0);
    if (!shuffles) __syncwarp();
    if (lane) data[lane]++; // @shared_lock
    __syncwarp();
    __threadfence();
    if (lane == 0) atomicExch(lock, 0);
}

// The compiler reads `carry` in every thread, and then selects. The number is the thread that keeps it.
// case hoisted 0 => clean
// case hoisted 40 => fail data-race @hoisted
__global__ void hoisted(int *data, int keeper, int rounds) {
    __shared__ int carry;
    if (threadIdx.x == 0) carry = data[0];
    for (int round = 0; round < rounds; round++) {
        int sum = round;
        if (threadIdx.x == keeper) sum += carry; // @hoisted
        data[threadIdx.x] = sum;
        __syncthreads();
        if (threadIdx.x == 63) carry = sum;
        __syncthreads();
    }
}

// Order passes through a barrier on each side, and through a third thread.
// case relay => clean
__global__ void relay(int *data, int *flags) {
    int *mine = data + blockIdx.x * blockDim.x;
    if (blockIdx.x && threadIdx.x == 0) {
        while (!atomicAdd(&flags[blockIdx.x - 1], 0)) {}
        __threadfence();
    }
    __syncthreads();
    mine[threadIdx.x] = blockIdx.x ? data[63 - threadIdx.x] + 1 : 1;
    __syncthreads();
    if (threadIdx.x == 0) __threadfence(), atomicExch(&flags[blockIdx.x], 1);
}

// Each writer fences for itself, and one signals for all after a barrier. The numbers are the threads, the
// fence, and whether there is a barrier.
// case fenced_by_each 64 2 1 => unraced
// case fenced_by_each 32 2 1 => unraced
// case fenced_by_each 64 1 1 => fail data-race @fenced-by-each
// case fenced_by_each 64 2 0 => fail data-race @fenced-by-each
__global__ void fenced_by_each(int *data, int *flag, int scope, bool meet) {
    if (blockIdx.x == 0) {
        data[threadIdx.x] = 1; // @fenced-by-each
        fence(scope);
        if (meet) blockDim.x > 32 ? __syncthreads() : __syncwarp();
        if (threadIdx.x == 0) atomicExch(flag, 1);
    } else {
        while (!atomicAdd(flag, 0)) {}
        __threadfence();
        data[threadIdx.x]++;
    }
}

// case after_fence => fail data-race @after-fence
__global__ void after_fence(int *data, int *flag) {
    if (blockIdx.x == 0) {
        __threadfence();
        *data = 5; // @after-fence
        atomicExch(flag, 1);
    } else if (atomicAdd(flag, 0)) {
        __threadfence();
        data[1] = *data;
    }
}

// case volatile_flag => warn data-race @volatile "volatile"
__global__ void volatile_flag(volatile int *flag) {
    if (threadIdx.x == 32) *flag = 1;
    while (!*flag) {} // @volatile
}

// What a counted loop reads, only to store it again, is no signal.
// case volatile_steps => warn data-race @steps "nothing orders these volatile"
__global__ void volatile_steps(volatile int *data, int steps) {
#pragma unroll 1
    for (int step = 0; step < steps; step++) data[32 + threadIdx.x] = data[33 - threadIdx.x]; // @steps
}

// case volatile_data 0 => warn data-race @volatile-data "nothing orders these volatile"
// case volatile_data 1 => warn data-race @volatile-data "no acquire"
// case volatile_data 2 => clean
__global__ void volatile_data(volatile int *data, int *flag, int fences) {
    if (threadIdx.x == 0) {
        data[0] = 1;
        if (fences > 0) __threadfence();
        atomicExch(flag, 1);
    } else if (threadIdx.x == 32) {
        while (!atomicAdd(flag, 0)) {}
        if (fences > 1) __threadfence();
        data[1] = data[0]; // @volatile-data
    }
}

// case block_atomic 1 => clean
// case block_atomic 2 => fail data-race @block-atomic
__global__ void block_atomic(int *count) {
    atomicAdd_block(count, 1); // @block-atomic
}

// case first_guess => warn data-race @guess "first guess"
__global__ void first_guess(int *product) {
    int old = *product, assumed; // @guess
    do {
        assumed = old;
        old = atomicCAS(product, assumed, assumed + 2);
    } while (old != assumed);
}

// case bytes 1 => clean
// case bytes 2 => fail data-race @bytes
__global__ void bytes(char *out, int share) {
    out[threadIdx.x / share] = threadIdx.x; // @bytes
}

// case same_value 0 => warn data-race @same "same value"
// case same_value 1 => fail data-race @same
__global__ void same_value(int *out, int spread) {
    *out = 1 + spread * (threadIdx.x / 63); // @same
}

// case read_then_write => fail data-race @overwrites
__global__ void read_then_write(int *out) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 1;
    __syncthreads();
    out[threadIdx.x] = total;
    __syncwarp();
    if (threadIdx.x == 95) total = 0; // @overwrites
    __syncthreads();
    out[threadIdx.x] += total;
}

// case unwritten 20 => clean
// case unwritten 32 => fail uninitialized-read @unwritten
// case unwritten -G 32 => fail uninitialized-read @unwritten
__global__ void unwritten(int *out, int used) {
    __shared__ int box[32];
    if (threadIdx.x < 20) box[threadIdx.x] = 1;
    __syncthreads();
    int value = ((volatile int *)box)[threadIdx.x]; // @unwritten
    out[threadIdx.x] = threadIdx.x < used ? value : 0;
}

// case uncleared => fail uninitialized-read @uncleared
__global__ void uncleared(int *sum) {
    atomicAdd(sum, 1); // @uncleared
}

// case stray 0 => clean
// case stray 1 => fail bad-access @stray "out of bounds"
// case stray -300 => fail bad-access @stray "out of bounds"
// case null => fail bad-access @stray "null"
// case host_pointer => fail bad-access @stray "host pointer"
// case freed => fail bad-access @stray "freed"
// case misaligned => fail bad-access @stray "aligned"
__global__ void stray(int *out, int shift) {
    out[(int)threadIdx.x + shift] = 1; // @stray
}

// case shared_edge => fail bad-access @edge "box[32]"
__global__ void shared_edge(int *out) {
    __shared__ int box[32], beside[32];
    beside[threadIdx.x] = box[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = box[threadIdx.x + 1] + beside[31 - threadIdx.x]; // @edge
}

// case recursion 20 => clean
// case recursion -1 => fail crash @recursion "stack"
__device__ __noinline__ int depth(int n, int *out) {
    return n == 0 ? *out : (depth(n - 1, out) ^ n) * 3; // @recursion
}
__global__ void recursion(int *out, int n) {
    out[1] = depth(n, out);
}

// case read_only 0 => clean
// case read_only 1 => fail data-race @read_only "read-only cache"
__global__ void read_only(int *data, int from_this_launch) {
    data[32 + threadIdx.x] = __ldg(data + 32 + threadIdx.x) + 1;
    __syncthreads();
    data[64 + threadIdx.x] = __ldg(data + 32 * from_this_launch + 31 - threadIdx.x); // @read_only
}

// case too_soon => fail data-race "no barrier or __syncwarp()"
// case too_soon => fail uninitialized-read "need not run in step"
__global__ void too_soon(int *out) {
    __shared__ int passed[32];
    if (threadIdx.x % 2) passed[threadIdx.x - 1] = 1;
    if (passed[threadIdx.x & 30] == 1) out[threadIdx.x] = 1;
}

// case watchdog => fail crash "ran into its limit"
__global__ void watchdog(int *flag) {
    if (threadIdx.x == 32) {
        for (int i = 0; i < 1000; i++) atomicAdd(flag + 1, 1);
        atomicExch(flag, 1);
    }
    for (int polls = 0; !atomicAdd(flag, 0); polls++)
        if (polls == 100) __trap();
}

// case asserts => fail crash @asserts "threadIdx.x < 5"
__global__ void asserts() {
    assert(threadIdx.x < 5); // @asserts
}

// case huge_grid => inconclusive unsupported "blocks"
// case two_streams => fail data-race @fill "no stream or event"

__global__ void fill(int *out, int value) {
    out[threadIdx.x] = value; // @fill
}

// case staged 0 => clean
// case staged 1 => fail data-race @staged "asynchronous copy"
// case staged 2 => fail data-race @staged
// case staged 3 => fail data-race @staged "asynchronous copy"
__global__ void staged(int *data, int mistake) {
    __shared__ int tiles[2][64];
    for (int i = 0; i < 2; i++) {
        __pipeline_memcpy_async(&tiles[i][threadIdx.x], &data[threadIdx.x], sizeof(int));
        __pipeline_commit();
    }
    if (mistake == 0 || mistake == 3) __pipeline_wait_prior(1);
    __syncthreads();
    if (mistake == 2) __pipeline_wait_prior(0);
    data[threadIdx.x] = tiles[mistake == 3][63 - threadIdx.x]; // @staged
    __pipeline_wait_prior(0);
}

// case records 0 => warn uninitialized-read @records "a field"
// case records 1 => fail uninitialized-read @records
// case records 2 => fail uninitialized-read @records
__global__ void records(int4 *from, int4 *to, int use) {
    int *own = (int *)&from[threadIdx.x];
    own[0] = own[1] = own[2] = 1;
    __syncthreads();
    int4 record = from[31 - threadIdx.x]; // @records
    if (use == 2) record.w += 5;
    if (use != 1 || record.w) to[threadIdx.x] = record;
}

// case half_cleared 4 => clean
// case half_cleared 1 => fail uninitialized-read @half
__global__ void half_cleared(int *count) {
    atomicAdd(count, 1); // @half
}

// case masked -G => clean
__global__ void masked(int *out, int used) {
    __shared__ int box[32];
    if (threadIdx.x < used) box[threadIdx.x] = 1;
    out[threadIdx.x] = ((volatile int *)box)[threadIdx.x] & -(threadIdx.x < used);
}

// case lost_update => fail data-race @lost "can be lost"
__global__ void lost_update(volatile int *count) {
    *count += 2; // @lost
}

// case takes_turns => warn data-race "signal through volatile"
__global__ void takes_turns(int *next, volatile int *serving, int *total) {
    for (int mine = atomicAdd(next, 1); *serving != mine;) {}
    __threadfence();
    ++*total;
    __threadfence();
    *serving += 1;
}

// case guarded_volatile => fail data-race @guarded "although each holds"
__global__ void guarded_volatile(int *lock, volatile int *data) {
    while (atomicCAS(lock, 0, 1)) {}
    *data = blockIdx.x + 1; // @guarded
    atomicExch(lock, 0);
}

// case both_write => warn data-race "both threads write it"
__global__ void both_write(int *data) {
    if (blockIdx.x == 1)
        while (!atomicAdd(&data[1], 0)) {}
    data[0] = blockIdx.x;
    __threadfence();
    atomicExch(&data[1], 1);
}

// case plain_look => fail data-race "must read it atomically too"
__global__ void plain_look(int *arrived) {
    if (threadIdx.x == 0) atomicAdd(arrived, 1);
    do __syncthreads();
    while (*arrived < gridDim.x);
}

// case other_warp_late => fail uninitialized-read "nothing makes the read wait"
__global__ void other_warp_late(int *data) {
    __shared__ int total;
    if (threadIdx.x == 33) total = data[0];
    if (total) data[1 + threadIdx.x] = 1;
}

// case local_atomic => fail crash "an atomic on a local variable"
__global__ void local_atomic(int *data) {
    int count = 0;
    data[0] = atomicAdd(&count, 1);
}

int main(int, char **argv) {
    int *data = ints(256), *flag = ints(4), *raw, writer, reader, local[256];
    cudaMalloc(&raw, sizeof(int));
    void *arguments[] = {&data, &flag, &writer, &reader};
    CASE(message) {
        writer = NUMBER(2), reader = NUMBER(3);
        cudaLaunchCooperativeKernel((void *)message, NUMBER(1), 64 / NUMBER(1), arguments);
        return expect(data + 1, 5);
    }
    CASE(fenced_by_each) fenced_by_each<<<2, NUMBER(1)>>>(ints(64), ints(1), NUMBER(2), NUMBER(3));
    CASE(relay) return cudaLaunchCooperativeKernel((void *)relay, 4, 64, arguments), expect(data + 255, 2);
    CASE(after_fence) after_fence<<<2, 1>>>(data, flag);
    CASE(volatile_flag) volatile_flag<<<1, 64>>>(flag);
    CASE(volatile_steps) volatile_steps<<<1, 2>>>(data, 3);
    CASE(volatile_data) volatile_data<<<1, 64>>>(data, flag, NUMBER(1));
    CASE(block_atomic) block_atomic<<<NUMBER(1), 64>>>(flag);
    CASE(first_guess) return first_guess<<<2, 40>>>(flag), expect(flag, 160);
    CASE(bytes) bytes<<<1, 64>>>((char *)data, NUMBER(1));
    CASE(same_value) same_value<<<1, 64>>>(data, NUMBER(1));
    CASE(read_then_write) read_then_write<<<1, 96>>>(data);
    CASE(unwritten) unwritten<<<1, 32>>>(data, NUMBER(1));
    CASE(hoisted) hoisted<<<1, 64>>>(ints(64), NUMBER(1), 3);
    CASE(shared_lock) shared_lock<<<1, 64>>>(data, flag, NUMBER(1));
    CASE(uncleared) uncleared<<<1, 32>>>(raw);
    CASE(stray) stray<<<1, 256>>>(data, NUMBER(1));
    CASE(null) stray<<<1, 1>>>(NULL, 0);
    CASE(host_pointer) stray<<<1, 1>>>(local, 0);
    CASE(freed) cudaFree(data), stray<<<1, 1>>>(data, 0);
    CASE(misaligned) stray<<<1, 1>>>((int *)((char *)data + 2), 0);
    CASE(shared_edge) shared_edge<<<1, 32>>>(data);
    CASE(recursion) recursion<<<1, 1>>>(data, NUMBER(1));
    CASE(read_only) fill<<<1, 32>>>(data, 1), read_only<<<1, 32>>>(data, NUMBER(1));
    CASE(too_soon) too_soon<<<1, 32>>>(data);
    CASE(watchdog) watchdog<<<1, 33>>>(ints(2));
    CASE(asserts) asserts<<<1, 8>>>();
    CASE(huge_grid) stray<<<dim3(1 << 30, 60000), 1024>>>(data, 0);
    CASE(staged) staged<<<1, 64>>>(ints(64), NUMBER(1));
    CASE(records) {
        cudaMalloc(&raw, 32 * sizeof(int4));
        records<<<1, 32>>>((int4 *)raw, (int4 *)data, NUMBER(1));
    }
    CASE(half_cleared) cudaMemset(raw, 0, NUMBER(1)), half_cleared<<<1, 32>>>(raw);
    CASE(takes_turns) takes_turns<<<4, 1>>>(flag, flag + 1, data);
    CASE(masked) masked<<<1, 32>>>(data, 20);
    CASE(lost_update) lost_update<<<2, 1>>>(data);
    CASE(guarded_volatile) guarded_volatile<<<2, 1>>>(flag, data);
    CASE(two_streams) {
        for (int i = 0; i < 2; i++) {
            cudaStream_t stream;
            cudaStreamCreate(&stream);
            fill<<<1, 32, 0, stream>>>(data, i + 1);
        }
    }
    CASE(both_write) both_write<<<2, 1>>>(ints(2));
    CASE(plain_look) plain_look<<<2, 1>>>(data);
    CASE(other_warp_late) other_warp_late<<<1, 64>>>(ints(65));
    CASE(local_atomic) local_atomic<<<1, 1>>>(data);
    return done();
}
