#include "harness.h"

void simulate_spill(float *levels, int n, int steps, float *outflow, int *sent);

void test(Harness &h) {
    const int n = h.size, blocks = (n + 31) / 32,
              steps = h.small   ? 2
                      : n == 96 ? 1
                      : n == 65 ? 20
                      : n < 96  ? 6
                                : 7;
    auto levels = h.inout<float>("levels", n);
    auto outflow = h.scratch<float>("outflow", blocks * steps);
    auto sent = h.scratch<int>("sent", blocks);
    for (int i = 0; i < n; i++) levels[i] = h.real(0, 100);
    // A level that is handed over can be 0, so it cannot serve as its own flag.
    if (n > 64) levels[31] = 0;

    h.run([&] { simulate_spill(levels.ptr, n, steps, outflow.ptr, sent.ptr); });

    double *level = h.array<double>(n);
    for (int i = 0; i < n; i++) level[i] = levels.before[i];
    for (int step = 0; step < steps; step++)
        for (int i = n - 1; i >= 0; i--) level[i] = (level[i] + (i > 0 ? level[i - 1] : 0)) / 2;
    for (int i = 0; i < n; i++) h.expect(levels, i, level[i], 1e-4);
}
