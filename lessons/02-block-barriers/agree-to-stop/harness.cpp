#include "harness.h"

void sort_timestamps(int *times, int lists, int n);

void test(Harness &h) {
    const int lists = h.small ? 1 : 5, n = h.size;
    auto times = h.inout<int>("times", lists * n);
    for (int i = 0; i < lists * n; i++) times[i] = 1000 + 10 * (i % n) + h.between(0, 35);
    // One packet comes last that was sent first, so a fixed handful of rounds will not do.
    if (!h.small) times[n - 1] = h.between(0, 999);
    // Lists 2 and 3 are in order but for one packet that is far too early. At an odd place it leaves the even
    // pairs nothing to swap at first, and at an even place the odd pairs. In list 4, all the times are the
    // same.
    for (int list = 2; list < lists; list++) {
        int start = h.between(1000, 9999), step = list < 4 ? 10 : 0;
        for (int i = 0; i < n; i++) times[list * n + i] = start + step * i;
        times[list * n + (list == 2 ? 1 : (n - 7) / 2 * 2)] += step * 7;
    }
    // List 1 comes from a clock that has run for long, so its times are near the largest int.
    for (int i = n; i < 2 * n && !h.small; i++) times[i] += 2000000000;

    h.run([&] { sort_timestamps(times.ptr, lists, n); });

    for (int i = 1; i < lists * n; i++)
        h.require(i % n == 0 || times[i - 1] <= times[i], "times[%d] is %d, but the next is %d", i - 1,
                  times[i - 1], times[i]);
}
