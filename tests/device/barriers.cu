#include "cases.h"

// case leaves => warn barrier-divergence @leaves
// case leaves --model lockstep => warn barrier-divergence @leaves
__global__ void leaves(int *out, int n) {
    if (threadIdx.x >= n) return;
    out[threadIdx.x] = 1;
    __syncthreads(); // @leaves
    if (threadIdx.x == 0) out[64] = out[n - 1];
}

// case skips => pass
__global__ void skips(int *out, int n) {
    if (threadIdx.x < n) __syncthreads();
    out[threadIdx.x] = 1;
}

// case in_branch => fail barrier-divergence @in-branch
__global__ void in_branch(int *out) {
    if (threadIdx.x < 32) __syncthreads(); // @in-branch
    out[threadIdx.x] = 1;
    __syncthreads();
    out[64 + threadIdx.x] = 1;
}

// case each_arm 32 => fail barrier-divergence @arm
// case each_arm 16 => fail barrier-divergence @arm
// case each_arm 64 => clean
__global__ void each_arm(int *out, int split) {
    if (threadIdx.x < split) {
        out[threadIdx.x] = 1;
        __syncthreads(); // @arm
        atomicAdd(out + 64, 1);
    } else {
        __syncthreads();
        out[threadIdx.x] = 2;
    }
}

__device__ __noinline__ void meet() {
    __syncthreads();
}

// nvcc gives all of a line one position.
// case one_line 0 32 => fail barrier-divergence @one-line "even on one line"
// case one_line 0 16 => fail barrier-divergence @one-line
// case one_line -G 0 32 => fail barrier-divergence
// case one_line 0 64 => clean
// case one_line 1 32 => fail barrier-divergence "even on one line"
// case one_line 2 32 => fail barrier-divergence "even on one line"
// clang-format off
__global__ void one_line(int *out, int form, int split) {
    int t = threadIdx.x;
    for (int i = 0; i < split && form == 0; i++) {
        if (t < split) { out[t]++; __syncthreads(); out[64 + t]++; } else { __syncthreads(); out[t]--; } // @one-line
    }
    if (form == 1) { if (t < split) { out[t]++; meet(); out[64 + t]++; } else { meet(); out[t]--; } }
    if (form == 2) { if (t < split) __syncthreads(); out[t]++; __syncthreads(); }
}
// clang-format on

// Threads with fewer trips are in the remainder of the unrolled loop, and others in its body.
// case unrolled 100 => warn barrier-divergence @unrolled "earlier round"
// case unrolled 128 => clean
__global__ void unrolled(int *out, int n) {
    for (int i = threadIdx.x; i < n; i += 32) {
        out[i]++;
        __syncthreads(); // @unrolled
    }
}

// case trips 32 => fail barrier-divergence @trips
// case trips 16 => fail barrier-divergence @trips
// case trips -G 16 => fail barrier-divergence @trips
// case trips 64 => clean
__global__ void trips(int *out, int split) {
    for (int i = 0; i < (threadIdx.x < split ? 9 : 10); i++) {
        out[threadIdx.x] += i;
        __syncthreads(); // @trips
    }
    out[threadIdx.x] *= 2;
    __syncthreads();
}

// Cooperative groups' barrier is not aligned, and may meet from two places.
// case unaligned => clean
__global__ void unaligned(int *out) {
    if (threadIdx.x < 16) {
        out[threadIdx.x] = 1;
        asm volatile("barrier.sync 0;" ::: "memory");
    } else {
        asm volatile("barrier.sync 0;" ::: "memory");
        out[threadIdx.x] = out[threadIdx.x % 16];
    }
}

// case counted 64 => fail barrier-count @counted "only 64"
// case counted 128 => clean
__global__ void counted(int staying) {
    if (threadIdx.x >= staying) return;
    asm volatile("bar.sync 1, 128;"); // @counted
}

// case handover 1 => clean
// case handover 0 => fail data-race @handover
__global__ void handover(int *out, bool right_way) {
    __shared__ int box[32];
    bool writer = threadIdx.x < 32;
    if (writer) box[threadIdx.x] = 7;
    if (writer == right_way) asm volatile("bar.arrive 1, 64;" ::: "memory");
    else asm volatile("bar.sync 1, 64;" ::: "memory");
    if (!writer) out[threadIdx.x] = box[threadIdx.x - 32]; // @handover
}

// case shuffle_in_branch => fail warp-mask @shuffle
__global__ void shuffle_in_branch(int *out) {
    int value = threadIdx.x;
    if (threadIdx.x < 16) value = __shfl_sync(0xffffffff, value, 0); // @shuffle
    __syncthreads();
    out[threadIdx.x] = value;
}

// case omits_caller => fail warp-mask @omits
__global__ void omits_caller() {
    __syncwarp(0xffff); // @omits
}

// case absent_lane 0 => clean
// case absent_lane 1 => fail warp-mask @absent
__global__ void absent_lane(int *out, bool uses_all) {
    int next = __shfl_down_sync(0xfffff, (int)threadIdx.x, 4); // @absent
    if (uses_all || threadIdx.x < 16) out[threadIdx.x] = next;
}

// case halves => clean
__global__ void halves(int *out) {
    __shared__ int box[32];
    box[threadIdx.x] = threadIdx.x;
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    out[threadIdx.x] = box[threadIdx.x ^ 15];
}

// case in_step => fail data-race @in-step
// case in_step --model lockstep => clean
__global__ void in_step(int *out) {
    __shared__ int box[32];
    box[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = box[31 - threadIdx.x]; // @in-step
}

// case active_mask => fail
__global__ void active_mask(int *out, const int *in) {
    int value = in[threadIdx.x];
    int all = __popc(__ballot_sync(__activemask(), value == 0));
    if (threadIdx.x == 0) *out = all;
}

// case one_lane_arrives => fail barrier-count "a warp arrives as a whole"
__global__ void one_lane_arrives() {
    if (threadIdx.x >= 32) asm volatile("barrier.sync 1, 64;" ::: "memory");
    if (threadIdx.x == 0) asm volatile("barrier.arrive 1, 64;" ::: "memory");
    asm volatile("barrier.sync 2, 64;" ::: "memory");
}

// case runs_ahead => fail barrier-count "barrier 1 has been completed with nobody waiting"
__global__ void runs_ahead() {
    asm volatile("bar.arrive 1, 32;" ::: "memory");
    asm volatile("bar.sync 2, 64;" ::: "memory");
}

int main(int, char **argv) {
    int *out = ints(128);
    CASE(leaves) return leaves<<<1, 64>>>(out, 20), expect(out + 64, 1);
    CASE(skips) skips<<<1, 64>>>(out, 32);
    CASE(in_branch) in_branch<<<1, 64>>>(out);
    CASE(each_arm) each_arm<<<1, 64>>>(out, NUMBER(1));
    CASE(one_line) one_line<<<1, 64>>>(out, NUMBER(1), NUMBER(2));
    CASE(unrolled) unrolled<<<1, 32>>>(out, NUMBER(1));
    CASE(trips) trips<<<1, 64>>>(out, NUMBER(1));
    CASE(unaligned) return unaligned<<<1, 64>>>(out), expect(out + 63, 1);
    CASE(counted) counted<<<1, 128>>>(NUMBER(1));
    CASE(handover) return handover<<<1, 64>>>(out, NUMBER(1)), expect(out + 63, 7);
    CASE(shuffle_in_branch) shuffle_in_branch<<<1, 32>>>(out);
    CASE(omits_caller) omits_caller<<<1, 32>>>();
    CASE(absent_lane) return absent_lane<<<1, 20>>>(out, NUMBER(1)), expect(out + 15, 19);
    CASE(halves) return halves<<<1, 32>>>(out), expect(out + 16, 31);
    CASE(in_step) return in_step<<<1, 32>>>(out), expect(out, 31);
    CASE(active_mask) return active_mask<<<1, 32>>>(out, out + 32), expect(out, 32);
    CASE(one_lane_arrives) one_lane_arrives<<<1, 64>>>();
    CASE(runs_ahead) runs_ahead<<<1, 32>>>();
    return done();
}
