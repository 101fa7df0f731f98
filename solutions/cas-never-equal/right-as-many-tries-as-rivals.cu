// A thread loses only when another wins, and each wins once, so this limit is never reached.
constexpr int THREADS = 64;

__device__ void atomic_multiply(float *total, float factor, int tries) {
    int *bits = reinterpret_cast<int *>(total);
    // The loop compares bits, as atomicCAS does.
    int seen = atomicAdd(bits, 0);
    int expected;
    do {
        expected = seen;
        int desired = __float_as_int(__int_as_float(expected) * factor);
        seen = atomicCAS(bits, expected, desired);
    } while (seen != expected && --tries > 0);
}

__global__ void compound(const int *funds, const float *factors, int n, float *growth) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) atomic_multiply(&growth[funds[i]], factors[i], n);
}

// factors[i] belongs to fund funds[i]. `growth` starts as ones.
void total_growth(const int *funds, const float *factors, int n, float *growth) {
    int blocks = (n + THREADS - 1) / THREADS;
    compound<<<blocks, THREADS>>>(funds, factors, n, growth);
}
