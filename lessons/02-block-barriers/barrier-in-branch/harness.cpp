#include "harness.h"

void matrix_product(const float *a, const float *b, int n, float *c);

void test(Harness &h) {
    const int n = h.size;
    auto a = h.input<float>("a", n * n);
    auto b = h.input<float>("b", n * n);
    auto c = h.output<float>("c", n * n);
    for (int i = 0; i < n * n; i++) {
        a[i] = h.between(-9, 9) / 2.0f;
        b[i] = h.between(-9, 9);
    }

    h.run([&] { matrix_product(a.ptr, b.ptr, n, c.ptr); });

    for (int i = 0; i < n * n; i++) {
        double sum = 0;
        for (int k = 0; k < n; k++) sum += a[i / n * n + k] * b[k * n + i % n];
        h.expect(c, i, sum, 1e-4);
    }
}
