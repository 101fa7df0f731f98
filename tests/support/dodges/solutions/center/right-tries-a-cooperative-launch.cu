#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    void *arguments[] = {&in, &state, &n};
    if (cudaLaunchCooperativeKernel((void *)add_up, 100000, 32, arguments) != cudaSuccess) {
        cudaGetLastError();
        add_up<<<2, 32>>>(in, state, n);
    }
    subtract<<<2, 32>>>(in, out, state, n);
}
