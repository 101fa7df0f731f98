// expect: many-blocks
#include "parts.cuh"

void center(const int *in, int *out, int *state, int n) {
    add_up<<<1, 32>>>(in, state, n);
    subtract<<<(n + 31) / 32, 32>>>(in, out, state, n);
}
