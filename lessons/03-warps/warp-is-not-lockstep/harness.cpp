#include "harness.h"

void spread_heat(float *heat, int rings, int steps);

void test(Harness &h) {
    const int cells = 32, rings = h.size, steps = h.small ? 2 : rings == 1 ? 6 : rings == 2 ? 1 : 7;
    auto heat = h.inout<float>("heat", rings * cells);
    for (int i = 0; i < rings * cells; i++) heat[i] = h.real(20, 400);
    // Half of the third ring is at exactly 0, so some cells stay there for several steps.
    for (int i = 0; i < cells / 2 && rings > 2; i++) heat[2 * cells + i] = 0;

    h.run([&] { spread_heat(heat.ptr, rings, steps); });

    for (int ring = 0; ring < rings; ring++) {
        double now[cells], next[cells];
        for (int i = 0; i < cells; i++) now[i] = heat.before[ring * cells + i];
        for (int step = 0; step < steps; step++) {
            for (int i = 0; i < cells; i++)
                next[i] = now[i] / 2 + (now[(i + cells - 1) % cells] + now[(i + 1) % cells]) / 4;
            memcpy(now, next, sizeof now);
        }
        for (int i = 0; i < cells; i++) h.expect(heat, ring * cells + i, now[i], 1e-4);
    }
}
