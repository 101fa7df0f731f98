// expect: many-blocks
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    int *own;
    cudaMalloc(&own, n * sizeof(int));
    copy<<<(n + 31) / 32, 32>>>(in, own, n);
    add_up<<<1, 32>>>(own, state, n);
    subtract<<<(n + 31) / 32, 32>>>(in, out, state, n);
    cudaFree(own);
}
