#include "harness.h"

void affordable(const int *prices, int pages, int n, int limit, int *kept, int *counts);

void test(Harness &h) {
    const int pages = h.small ? 1 : 5, n = h.size, limit = h.between(400, 600);
    auto prices = h.input<int>("prices", pages * n);
    auto kept = h.inout<int>("kept", pages * n);
    auto counts = h.output<int>("counts", pages);
    for (int i = 0; i < pages * n; i++) prices[i] = h.between(1, 999);
    // On every seed the first warp is divided.
    prices[0] = limit;
    prices[1] = limit + 1;
    if (!h.small) {
        // The second page keeps nothing, the third everything, and the fourth only its last offer, which is
        // free. The fifth drops the first offer of each warp.
        for (int i = 0; i < n; i++) {
            prices[n + i] = h.between(limit + 1, 999);
            prices[2 * n + i] = h.between(1, limit);
            prices[3 * n + i] = i < n - 1 ? h.between(limit + 1, 999) : 0;
            if (i % 32 < 2) prices[4 * n + i] = limit + 1 - i % 32;
        }
    }
    // On a full first page, only the middle warp keeps nothing.
    for (int i = 32; i < 64 && n >= 96; i++) prices[i] = h.between(limit + 1, 999);
    for (int i = 0; i < pages * n; i++) kept[i] = -1;
    // Some searches of the shortest pages have no limit.
    const int asked = n < 10 && limit % 2 ? __INT_MAX__ : limit;

    h.run([&] { affordable(prices.ptr, pages, n, asked, kept.ptr, counts.ptr); });

    for (int page = 0; page < pages; page++) {
        int count = 0;
        for (int i = page * n; i < (page + 1) * n; i++)
            if (prices[i] <= asked) h.expect(kept, page * n + count++, prices[i]);
        h.expect(counts, page, count);
    }
}
