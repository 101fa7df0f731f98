#include "harness.h"

void station_means(const int *readings, int stations, int thermometers, int *means);

void test(Harness &h) {
    const int OFFLINE = -9999, stations = h.small ? 1 : 5, n = h.size;
    auto readings = h.input<int>("readings", stations * n);
    auto means = h.output<int>("means", stations);
    for (int i = 0; i < stations * n; i++) readings[i] = h.between(-100, 400);
    // The first station loses one thermometer, the second none, and the third thread 0's among others.
    readings[h.between(1, n - 1)] = OFFLINE;
    for (int i = 2 * n; i < 3 * n && !h.small; i += h.between(2, 9)) readings[i] = OFFLINE;
    if (!h.small) {
        // The second's readings add up to nothing.
        readings[n + 1] = readings[n] = 0;
        for (int i = n + 2; i < 2 * n; i++)
            readings[i] = i % 2 == n % 2 ? (i + 1 < 2 * n) * h.between(1, 100) : -readings[i - 1];
        // The fourth loses them all. The fifth has only its last two, and they are below freezing.
        for (int i = 3 * n; i < 5 * n; i++) readings[i] = i < 5 * n - 2 ? OFFLINE : h.between(-300, -1);
        // Where the warps are full, it is down to one, in a polar winter.
        if (n % 32 == 0) {
            readings[5 * n - 2] = OFFLINE;
            readings[5 * n - 1] = h.between(-890, -600);
        }
    }

    h.run([&] { station_means(readings.ptr, stations, n, means.ptr); });

    for (int station = 0; station < stations; station++) {
        int sum = 0, working = 0;
        for (int i = station * n; i < (station + 1) * n; i++) {
            if (readings[i] == OFFLINE) continue;
            sum += readings[i];
            working++;
        }
        h.expect(means, station, working > 0 ? sum / working : OFFLINE);
    }
}
