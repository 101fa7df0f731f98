#include "harness.h"

void total_growth(const int *funds, const float *factors, int n, float *growth);

void test(Harness &h) {
    const int n = h.size, count = n < 8 ? 2 : 4;
    auto funds = h.input<int>("funds", n);
    auto factors = h.input<float>("factors", n);
    auto growth = h.inout<float>("growth", count);
    for (int fund = 0; fund < count; fund++) growth[fund] = 1;
    for (int i = 0; i < n; i++) {
        // Most days are of fund 1, so that a thread can lose nearly as often as there are threads.
        funds[i] = i < 2 * count ? i % count : 1;
        factors[i] = h.between(0, 1) ? h.real(1.01f, 1.05f) : h.real(0.95f, 0.99f);
        // On a quiet day the total hardly moves, and yet a swap that missed it has failed.
        if (i % 8 == 7) factors[i] = 1.000001f;
    }
    // Fund 1 dwindles, until any two of its totals differ by less than a tolerance that a fix might choose.
    for (int i = 2 * count; n == 90 && i < n; i += 2) factors[i] = h.real(0.4f, 0.6f);
    // Fund 0 has two unknown days, so one of them meets a NaN under every schedule.
    factors[0] = factors[count] = __builtin_nanf("");
    if (n == 90) {
        // Fund 3 loses everything, and has one unknown day in another warp, which nothing may wipe out.
        factors[3] = 0;
        funds[71] = 3;
        factors[71] = __builtin_nanf("");
    }
    if (n == 64) {
        // Fund 2 has one unknown day among many known ones. Its swap can lose, and theirs can meet its NaN.
        for (int i = 2 * count; i < n; i += 2) funds[i] = 2;
        factors[2 * h.between(6, 12)] = __builtin_nanf("");
        // Fund 3 loses everything. So does fund 0, and yet it must end as NaN.
        funds[n - 1] = 0;
        factors[0] = factors[3] = 0;
        factors[n - 1] = __builtin_nanf("");
        // On one day fund 1 does not move at all.
        factors[1] = 1;
    }

    h.run([&] { total_growth(funds.ptr, factors.ptr, n, growth.ptr); });

    for (int fund = 0; fund < count; fund++) {
        double product = 1;
        for (int i = 0; i < n; i++) product *= funds[i] == fund ? factors[i] : 1;
        if (__builtin_isnan(product))
            h.require(__builtin_isnan(growth[fund]), "growth[%d] is %g, but that fund has an unknown factor",
                      fund, growth[fund]);
        else
            h.require(__builtin_fabs(growth[fund] - product) <= 1e-4 * product,
                      "growth[%d]: expected %g, got %g", fund, product, growth[fund]);
    }
}
