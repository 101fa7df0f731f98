#include "harness.h"

struct Bid {
    int lot, amount;
};

void auction(const Bid *bids, int n, int *highest, int *second, int *winner, int *locks);

void test(Harness &h) {
    const int n = h.size, busy_lots = n < 12 ? 1 : 12, lots = n < 12 ? 1 : 14;
    auto bids = h.input<Bid>("bids", n);
    auto highest = h.inout<int>("highest", lots);
    auto second = h.inout<int>("second", lots);
    auto winner = h.inout<int>("winner", lots);
    auto locks = h.scratch<int>("locks", lots);
    for (int i = 0; i < n; i++) bids[i] = {i % busy_lots, 100 * i + h.between(1, 99)};
    h.shuffle(bids.host, n);
    // One lot gets no bid. Another gets only the last, which is huge.
    if (lots > busy_lots) bids[n - 1] = {lots - 1, h.between(1000000000, 2000000000)};

    h.run([&] { auction(bids.ptr, n, highest.ptr, second.ptr, winner.ptr, locks.ptr); });

    for (int lot = 0; lot < lots; lot++) {
        int best = -1, runner_up = 0;
        for (int i = 0; i < n; i++)
            if (bids[i].lot == lot && (best < 0 || bids[i].amount > bids[best].amount)) best = i;
        for (int i = 0; i < n; i++)
            if (bids[i].lot == lot && i != best && bids[i].amount > runner_up) runner_up = bids[i].amount;
        h.expect(highest, lot, best < 0 ? 0 : bids[best].amount);
        h.expect(second, lot, runner_up);
        h.expect(winner, lot, best < 0 ? 0 : best);
    }
}
