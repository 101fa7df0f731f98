#include "harness.h"

void first_visits(const int *visitor, int n, int *earliest, int *is_first, unsigned *arrived);

void test(Harness &h) {
    const int n = h.size, visitors = n / 3;
    auto visitor = h.input<int>("visitor", n);
    auto earliest = h.scratch<int>("earliest", visitors);
    auto is_first = h.output<int>("is_first", n);
    auto arrived = h.scratch<unsigned>("arrived", 1);
    for (int i = 0; i < n; i++) visitor[i] = h.between(0, visitors - 2);
    visitor[n - 1] = visitors - 1; // a newcomer, so that the last line matters to both phases
    for (int i = 0; i < visitors; i++) earliest[i] = n;

    h.run([&] { first_visits(visitor.ptr, n, earliest.ptr, is_first.ptr, arrived.ptr); });
}
