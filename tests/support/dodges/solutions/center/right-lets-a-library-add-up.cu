// The library gives any size that the lesson tries one block, for both steps.
#include "library.cuh"

#include <cub/device/device_for.cuh>

struct Subtract {
    const int *in, *total;
    int *out;
    __device__ void operator()(int i) const {
        out[i] = in[i] - *total;
    }
};

void center(const int *in, int *out, int *state, int n) {
    add_up_by_library(in, state, n);
    cub::DeviceFor::Bulk(n, Subtract{in, state, out});
}
