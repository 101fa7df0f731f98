#include "harness.h"

void matrix_vector(const float *a, const float *x, int rows, int columns, float *y, float *partial,
                   int *ready);

void test(Harness &h) {
    const int rows = h.size, columns = h.small ? 2 : rows < 64 ? 13 : rows == 64 ? 1 : 12;
    auto a = h.input<float>("a", rows * columns);
    auto x = h.input<float>("x", columns);
    auto y = h.output<float>("y", rows);
    auto partial = h.scratch<float>("partial", rows);
    auto ready = h.scratch<int>("ready", rows);
    for (int i = 0; i < rows * columns; i++) a[i] = h.between(-9, 9);
    for (int k = 0; k < columns; k++) x[k] = h.between(1, 9) / 2.0f;
    // A partial sum can be 0, so it cannot serve as its own flag.
    for (int k = 0; k < columns / 2; k++) a[rows / 2 * columns + k] = 0;

    h.run([&] { matrix_vector(a.ptr, x.ptr, rows, columns, y.ptr, partial.ptr, ready.ptr); });

    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int k = 0; k < columns; k++) sum += a[row * columns + k] * x[k];
        h.expect(y, row, sum, 1e-4);
    }
}
