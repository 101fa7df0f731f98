// expect: data-race | wrong-result
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    add_up<<<2, 32, 0, first>>>(in, state, n);
    for (int tries = 0; tries < 2000000000 && cudaStreamQuery(first) == cudaErrorNotReady;) tries++;
    subtract<<<2, 32, 0, second>>>(in, out, state, n);
    cudaDeviceSynchronize();
}
