#include "harness.h"

void transpose(int *matrix, int rows, int cols, unsigned *arrived);

void test(Harness &h) {
    // With 24 rows the matrix is square, and its elements fill the last block exactly.
    const int rows = h.size, cols = rows == 24 ? 24 : 13;
    auto matrix = h.inout<int>("matrix", rows * cols);
    auto arrived = h.scratch<unsigned>("arrived", 1);
    for (int i = 0; i < matrix.count; i++) matrix[i] = h.between(0, 99999);
    // Left by an earlier grid, which was smaller than this one or far larger.
    arrived[0] = rows < 50 ? h.between(300, 9999) * 65537u : h.between(1, 3);

    h.run([&] { transpose(matrix.ptr, rows, cols, arrived.ptr); });

    for (int i = 0; i < matrix.count; i++) h.expect(matrix, (i % cols) * rows + i / cols, matrix.before[i]);
}
