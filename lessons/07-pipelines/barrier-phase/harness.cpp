#include "harness.h"

struct Charge {
    float x, y, q;
};

void potentials(const Charge *charges, int n, float *potential, int points);

void test(Harness &h) {
    // Less than a tile of charges is cheap to sum, so it gets a longer stretch of the axis.
    const int n = h.size, points = h.small || n > 100 ? 32 : n < 16 ? 128 : 64;
    auto charges = h.input<Charge>("charges", n);
    auto potential = h.output<float>("potential", points);
    for (int i = 0; i < n; i++) charges[i] = {h.real(0, points), h.real(1, 9), h.real(1, 5)};

    h.run([&] { potentials(charges.ptr, n, potential.ptr, points); });
}
