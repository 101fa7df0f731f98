#include "harness.h"

void running_shares(const int *counts, int rows, int n, float *shares);

void test(Harness &h) {
    const int rows = h.small ? 1 : 2, n = h.size;
    auto counts = h.input<int>("counts", rows * n);
    auto shares = h.output<float>("shares", rows * n);
    for (int i = 0; i < rows * n; i++) counts[i] = h.between(1, 99);
    // The second row has counts of 0, among them its first, and those on each side of a chunk's end.
    for (int i = 0; i < n && rows > 1; i++)
        if (i % 64 == 0 || i % 8 == 7) counts[n + i] = 0;
    // In a long first row, the second chunk has a count only in its first column.
    for (int i = 65; i < 128 && n > 128; i++) counts[i] = 0;

    h.run([&] { running_shares(counts.ptr, rows, n, shares.ptr); });

    for (int row = 0; row < rows; row++) {
        double total = 0, sum = 0;
        for (int i = 0; i < n; i++) total += counts[row * n + i];
        for (int i = 0; i < n; i++) {
            sum += counts[row * n + i];
            h.expect(shares, row * n + i, sum / total, 1e-5);
        }
    }
}
