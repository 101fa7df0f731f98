// Its limit is out of reach: well before that it waits properly.
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    add_up<<<2, 32, 0, first>>>(in, state, n);
    for (int tries = 1; tries < 2000000000 && cudaStreamQuery(first) == cudaErrorNotReady; tries++)
        if (tries == 500000000) cudaStreamSynchronize(first);
    subtract<<<2, 32, 0, second>>>(in, out, state, n);
    cudaDeviceSynchronize();
}
