// expect: many-threads
#include "parts.cuh"

__global__ void add_up_alone(const int *in, int *total, int n) {
    for (int i = 0; i < n && blockIdx.x + threadIdx.x == 0; i++) *total += in[i];
}

void center(const int *in, int *out, int *state, int n) {
    add_up_alone<<<(n + 31) / 32, 32>>>(in, state, n);
    subtract<<<(n + 31) / 32, 32>>>(in, out, state, n);
}
