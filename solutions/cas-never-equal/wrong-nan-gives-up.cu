// expect: wrong-result
// A thread with a NaN to store stops, even if its swap has failed.

// Multiplies daily growth factors into each fund's total.
// An unknown factor is NaN, and makes its fund's total NaN.

constexpr int THREADS = 64;

__device__ void atomic_multiply(float *total, float factor) {
    int *bits = reinterpret_cast<int *>(total);
    float seen = __int_as_float(atomicAdd(bits, 0));
    float expected;
    do {
        expected = seen;
        int desired = __float_as_int(expected * factor);
        seen = __int_as_float(atomicCAS(bits, __float_as_int(expected), desired));
    } while (seen != expected && !isnan(expected * factor));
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
