#include "harness.h"

void codon_usage(const char *bases, int samples, int n, int *counts, int *ready, int *usage);

void test(Harness &h) {
    const int n = h.size, samples = h.small ? 1 : n % 64 == 0 ? 2 : n == 65 ? 6 : 3;
    auto bases = h.input<char>("bases", samples * 3 * n);
    auto counts = h.scratch<int>("counts", samples * 64);
    auto ready = h.scratch<int>("ready", samples);
    auto usage = h.output<int>("usage", samples * 64);
    for (int i = 0; i < bases.count; i++) bases[i] = h.between(0, 3);
    for (int i = 0; i < counts.count; i++) counts[i] = h.between(1, 9);

    h.run([&] { codon_usage(bases.ptr, samples, n, counts.ptr, ready.ptr, usage.ptr); });
}
