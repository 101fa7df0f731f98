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
    CASE(runs_ahead) runs_ahead<<<1, 32>>>();
    return done();
}
