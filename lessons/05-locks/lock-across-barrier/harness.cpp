#include "harness.h"

void train(const int *words, const float *gradients, int n, float *table, int *locks);

void test(Harness &h) {
    const int columns = 32, n = h.size, rows = h.small ? 2 : 5;
    auto words = h.input<int>("words", n);
    auto gradients = h.input<float>("gradients", n * columns);
    auto table = h.inout<float>("table", rows * columns);
    auto locks = h.scratch<int>("locks", rows);
    for (int i = 0; i < n; i++) words[i] = h.between(0, rows - 1);
    words[1] = words[0]; // on every seed, one block has a word twice
    for (int i = 0; i < n * columns; i++) gradients[i] = h.between(-9, 9);
    for (int i = 0; i < rows * columns; i++) table[i] = h.between(-20, 20);
    if (n > 6) {
        // Two more blocks want that word and another, in opposite orders.
        words[2] = words[5] = words[0];
        words[3] = words[4] = (words[0] + 1) % rows;
        // The last word has the row that a warp with no word falls back on.
        words[n - 1] = 0;
    }
    // In a long sentence, one use of the repeated word changes nothing, and others still need its lock.
    for (int i = 0; i < columns && n > 8; i++) gradients[2 * columns + i] = 0;

    h.run([&] { train(words.ptr, gradients.ptr, n, table.ptr, locks.ptr); });

    double *change = h.array<double>(rows * columns);
    for (int i = 0; i < n * columns; i++)
        change[words[i / columns] * columns + i % columns] += gradients[i] / 8;
    for (int i = 0; i < rows * columns; i++) h.expect(table, i, table.before[i] - change[i], 1e-5);
}
