#include "harness.h"

struct Bracket {
    int floor, tax_at_floor, percent;
};

void compute_taxes(const Bracket *brackets, int count, const int *incomes, int n, int *taxes);

void test(Harness &h) {
    const int n = h.size, count = n == 65 ? 1 : n == 5 || n == 64 ? 8 : n > 70 ? 13 : n;
    auto brackets = h.input<Bracket>("brackets", count);
    auto incomes = h.input<int>("incomes", n);
    auto taxes = h.output<int>("taxes", n);
    if (count == 1) brackets[0].percent = h.between(10, 40); // a flat tax
    for (int i = 1; i < count; i++) {
        Bracket below = brackets[i - 1];
        int width = 100 * h.between(50, 200);
        brackets[i] = {below.floor + width, below.tax_at_floor + width * below.percent / 100,
                       below.percent + h.between(3, 8)};
    }
    for (int i = 0; i < n; i++) incomes[i] = brackets[i % count].floor + h.between(0, 4999);
    // Each bracket has an income at its floor, which is 0 for the first, and one at its very top.
    for (int i = 0; i < count && n >= 3 * count; i++) {
        incomes[count + i] = brackets[i].floor;
        incomes[2 * count + i] = i + 1 < count ? brackets[i + 1].floor - 1 : h.between(17000000, 20000000);
    }
    h.shuffle(incomes.host, n);

    h.run([&] { compute_taxes(brackets.ptr, count, incomes.ptr, n, taxes.ptr); });

    for (int i = 0; i < n; i++) {
        Bracket b = brackets[0];
        for (int j = 1; j < count && brackets[j].floor <= incomes[i]; j++) b = brackets[j];
        h.expect(taxes, i, b.tax_at_floor + (incomes[i] - b.floor) * b.percent / 100);
    }
}
