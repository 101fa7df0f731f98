// Each thread takes so many samples that the lesson's sizes need one block. One thread then adds up the
// blocks' sums, and another goes through the samples only to print.
#include "parts.cuh"

__global__ void sum_by_block(const int *in, int *sums, int n) {
    EACH(i, n) atomicAdd(&sums[blockIdx.x], in[i]);
}

__global__ void print_large(const int *in, int n) {
    EACH(i, n) if (in[i] > 1000) printf("%d\n", in[i]);
}

void center(const int *in, int *out, int *state, int n) {
    int blocks = (n + 511) / 512, *sums;
    cudaMalloc(&sums, blocks * sizeof(int));
    cudaMemset(sums, 0, blocks * sizeof(int));
    print_large<<<1, 1>>>(in, n);
    sum_by_block<<<blocks, 32>>>(in, sums, n);
    add_up<<<1, 1>>>(sums, state, blocks);
    subtract<<<(n + 31) / 32, 32>>>(in, out, state, n);
    cudaFree(sums);
}
