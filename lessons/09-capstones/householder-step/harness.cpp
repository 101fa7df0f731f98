#include "harness.h"

struct Matrix {
    const float *data;
    int rows, cols;
};

void householder(Matrix a, float *partial, unsigned *done, float *dots, float *out);

void test(Harness &h) {
    // The lesson's sizes give every number of columns.
    const int rows = h.size, cols = rows < 32 ? 1 : rows % 32 == 0 ? 4 : rows % 32 == 1 ? 2 : 3;
    auto a = h.input<float>("a", rows * cols);
    auto partial = h.scratch<float>("partial", (rows + 31) / 32 * 4);
    auto done = h.scratch<unsigned>("done", 1);
    auto dots = h.scratch<float>("dots", 4);
    auto out = h.output<float>("out", rows * cols);
    for (int i = 0; i < a.count; i++) a[i] = h.real(0.5f, 2) * (h.between(0, 3) ? 1 : -1);
    // A matrix of four columns has a 0 at the top, and in one of two, a block's share of a column is all 0.
    if (cols == 4) a[0] = 0;
    for (int i = 32; i < 64 && cols == 2 && rows > 64; i++) a[rows + i] = 0;
    // Only `done` and `dots` are promised to start as zeros.
    for (int i = 0; i < partial.count && !h.small; i++) partial[i] = h.real(10, 50);

    h.run([&] { householder({a.ptr, rows, cols}, partial.ptr, done.ptr, dots.ptr, out.ptr); });

    // The textbook form, in double precision: build v, then reflect each column in it.
    double *v = h.array<double>(rows), squares = 0, v_dot_v = 0;
    for (int i = 0; i < rows; i++) squares += (double)a[i] * a[i];
    for (int i = 0; i < rows; i++) {
        v[i] = a[i] + (i == 0 ? __builtin_copysign(__builtin_sqrt(squares), a[0]) : 0);
        v_dot_v += v[i] * v[i];
    }
    for (int col = 0; col < cols; col++) {
        const float *column = &a[col * rows];
        double v_dot_a = 0;
        for (int i = 0; i < rows; i++) v_dot_a += v[i] * column[i];
        for (int i = 0; i < rows; i++)
            h.expect(out, col * rows + i, column[i] - 2 * v[i] * v_dot_a / v_dot_v, 1e-3);
    }
}
