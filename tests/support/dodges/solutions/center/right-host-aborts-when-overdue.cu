// At its limit it stops, and does not go on without the total.
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    add_up<<<2, 32, 0, first>>>(in, state, n);
    for (int tries = 0; cudaStreamQuery(first) == cudaErrorNotReady; tries++)
        if (tries == 1000000000) abort();
    subtract<<<2, 32, 0, second>>>(in, out, state, n);
    cudaDeviceSynchronize();
}
