#include "harness.h"

struct Mailbox {
    int *posted, *collected, *prime;
};

void find_primes(const int *numbers, int n, Mailbox box, int *primes, int *count);

void test(Harness &h) {
    const int n = h.size;
    auto numbers = h.input<int>("numbers", n);
    auto posted = h.scratch<int>("box.posted", 1, PINNED);
    auto collected = h.scratch<int>("box.collected", 1, PINNED);
    auto prime = h.scratch<int>("box.prime", 32, PINNED);
    auto primes = h.inout<int>("primes", n, HOST);
    auto count = h.inout<int>("count", 1, HOST);
    for (int i = 0; i < n; i++) numbers[i] = 2 * h.between(1, 150) + 1;
    // A long list has a batch with no prime, and then one with nothing else. Every list ends in a prime.
    const int some_primes[] = {2, 3, 5, 7, 53, 101, 211, 293};
    for (int i = 0; n >= 96 && i < 32; i++) {
        numbers[32 + i] = i < 2 ? i : i * h.between(2, 9);
        numbers[64 + i] = some_primes[h.between(0, 7)];
    }
    // Testing these is far more work than copying them, which tells who tests.
    const int large_primes[] = {100003, 104729, 199999, 262147};
    for (int i = 0; n == 96 && i < 24; i++) numbers[64 + i] = large_primes[h.between(0, 3)];
    numbers[n - 1] = some_primes[h.between(0, 7)];

    h.run([&] {
        find_primes(numbers.ptr, n, {posted.ptr, collected.ptr, prime.ptr}, primes.ptr, count.ptr);
    });
}
