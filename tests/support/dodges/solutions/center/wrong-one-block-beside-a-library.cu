// expect: many-blocks
#include "library.cuh"

void center(const int *in, int *out, int *state, int n) {
    add_up_by_library(in, state, n);
    subtract<<<1, 32>>>(in, out, state, n);
}
