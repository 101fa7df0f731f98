#include "harness.h"

void best_prices(const int *price, int days, int *best, int *carry, int *ready);

void test(Harness &h) {
    const int days = h.size, tiles = (days + 31) / 32;
    auto price = h.input<int>("price", days);
    auto best = h.output<int>("best", days);
    auto carry = h.scratch<int>("carry", tiles);
    auto ready = h.scratch<int>("ready", tiles);
    // Prices drift down, so the answer changes all along; one late peak reaches back over many tiles.
    for (int i = 0; i < days; i++) price[i] = days - i + h.between(1, 200);
    price[days - h.between(1, 5)] += days / 2;
    // Over an odd number of days, prices are so high that they need every bit of a positive int.
    for (int i = 0; i < days && days % 2; i++) price[i] += 2000000000;

    h.run([&] { best_prices(price.ptr, days, best.ptr, carry.ptr, ready.ptr); });

    for (int i = days - 1, most = 0; i >= 0; i--) {
        if (price[i] > most) most = price[i];
        h.expect(best, i, most);
    }
}
