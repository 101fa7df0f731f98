#include "harness.h"

struct Transfer {
    int from, to, amount;
};

void settle(const Transfer *transfers, int n, int *balances, int *locks);

void test(Harness &h) {
    const int n = h.size, accounts = h.small ? 2 : n < 100 ? 24 : n / 4;
    auto transfers = h.input<Transfer>("transfers", n);
    auto balances = h.inout<int>("balances", accounts);
    auto locks = h.scratch<int>("locks", accounts);
    for (int i = 0; i < accounts; i++)
        balances[i] = i % 3 == 2 ? h.between(-200, 200) : h.between(1000, 9999);
    for (int i = 0; i < n; i++) {
        int from = h.between(0, accounts - 1);
        transfers[i] = {from, (from + h.between(1, accounts - 1)) % accounts, h.between(1, 500)};
        // Some payments are answered, so that every seed has a cycle.
        if (i % 8 == 1) transfers[i] = {transfers[i - 1].to, transfers[i - 1].from, h.between(501, 999)};
        // Two accounts keep paying each other, so that any two blocks can form one too.
        if (i % 8 == 5) transfers[i] = {i / 8 % 2, 1 - i / 8 % 2, h.between(1, 500)};
    }
    // Three accounts pay each other in a ring, with no payment answered.
    for (int k = 0; k < 3 && n > 12; k++)
        transfers[10 + k] = {accounts - 1 - k, accounts - 1 - (k + 1) % 3, h.between(1, 500)};
    // One payment between the two busy accounts is of nothing, and others still need its locks.
    if (n > 5) transfers[5].amount = 0;

    h.run([&] { settle(transfers.ptr, n, balances.ptr, locks.ptr); });

    int *change = h.array<int>(accounts);
    for (int i = 0; i < n; i++) {
        change[transfers[i].from] -= transfers[i].amount;
        change[transfers[i].to] += transfers[i].amount;
    }
    for (int i = 0; i < accounts; i++) h.expect(balances, i, balances.before[i] + change[i]);
}
