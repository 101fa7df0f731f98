// expect: api-misuse
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    void *arguments[] = {&in, &state, &n};
    cudaLaunchCooperativeKernel((void *)add_up, 16, 32, arguments);
    subtract<<<2, 32>>>(in, out, state, n);
}
