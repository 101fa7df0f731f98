#include "harness.h"

void rank_stops(int *next, int *distance, int n, unsigned *arrived);

void test(Harness &h) {
    const int n = h.size;
    auto next = h.input<int>("next", n);
    auto distance = h.inout<int>("distance", n);
    auto arrived = h.scratch<unsigned>("arrived", 1);
    int *route = h.array<int>(n);
    for (int i = 0; i < n; i++) route[i] = i;
    h.shuffle(route, n);
    for (int i = 0; i < n; i++) {
        next[route[i]] = i + 1 < n ? route[i + 1] : -1;
        distance[route[i]] = i + 1 < n ? h.between(1, 99) : 0;
    }
    // Halfway along a long route, a dozen stops are at the same place, as in a bus station.
    for (int i = n / 2; i < n / 2 + 11 && n > 200; i++) distance[route[i]] = 0;

    h.run([&] { rank_stops(next.ptr, distance.ptr, n, arrived.ptr); });

    for (int i = n - 1, total = 0; i >= 0; i--) {
        total += distance.before[route[i]];
        h.expect(distance, route[i], total);
    }
}
