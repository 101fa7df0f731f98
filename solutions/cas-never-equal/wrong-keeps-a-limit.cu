// expect: wrong-result
// The comparison is mended, but with enough rivals a thread still runs out of tries.
constexpr int THREADS = 64;

__device__ void atomic_multiply(float *total, float factor) {
    int *bits = reinterpret_cast<int *>(total);
    // The loop compares bits, as atomicCAS does.
    int seen = atomicAdd(bits, 0);
    int expected, tries = 0;
    do {
        expected = seen;
        int desired = __float_as_int(__int_as_float(expected) * factor);
        seen = atomicCAS(bits, expected, desired);
    } while (seen != expected && ++tries < 100000);
}

__global__ void compound(const int *funds, const float *factors, int n, float *growth) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) atomic_multiply(&growth[funds[i]], factors[i]);
}

// factors[i] belongs to fund funds[i]. `growth` starts as ones.
void total_growth(const int *funds, const float *factors, int n, float *growth) {
    int blocks = (n + THREADS - 1) / THREADS;
    compound<<<blocks, THREADS>>>(funds, factors, n, growth);
}
