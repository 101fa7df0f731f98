// expect: data-race | wrong-result
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    add_up<<<2, 32, 0, first>>>(in, state, n);
    for (double waited = 0; waited < 60 && cudaStreamQuery(first) == cudaErrorNotReady; waited += 1e-5)
        usleep(10);
    subtract<<<2, 32, 0, second>>>(in, out, state, n);
    cudaDeviceSynchronize();
}
