#include "harness.h"

void count_words(const int *words, int n, int *keys, int *counts, int *locks);

void test(Harness &h) {
    const int buckets = 8, slots = 4, n = h.size;
    auto words = h.input<int>("words", n);
    auto keys = h.inout<int>("keys", buckets * slots);
    auto counts = h.inout<int>("counts", buckets * slots);
    auto locks = h.scratch<int>("locks", buckets);
    // Consecutive numbers fill the buckets evenly, and the first word comes at least three times.
    int first = h.between(1, n < 64 ? 9999 : 2000000000);
    for (int i = 0; i < n; i++) words[i] = first + (i < 3 ? 0 : h.between(0, buckets * (slots - 1) - 1));
    // A long text fills every slot, and has each word at least twice.
    const int capacity = buckets * slots;
    if (n >= 3 * capacity) {
        for (int i = 0; i < 2 * capacity; i++) words[3 + i] = first + i % capacity;
        // In a very long one, a common word has its bucket locked more times than a byte can count.
        for (int i = n - 170; i < n && n > 1000; i++) words[i] = first;
        h.shuffle(&words[3], n - 3);
    }

    h.run([&] { count_words(words.ptr, n, keys.ptr, counts.ptr, locks.ptr); });

    // A bucket's slots may be in any order.
    int total = 0;
    for (int i = 0; i < n; i++) {
        int word = words[i], start = word % buckets * slots, copies = 0, count = 0, occurrences = 0;
        for (int slot = start; slot < start + slots; slot++) {
            if (keys[slot] != word) continue;
            copies++;
            count = counts[slot];
        }
        for (int j = 0; j < n; j++) occurrences += words[j] == word;
        h.require(copies == 1, "word %d is in its bucket %d times, and should be there once", word, copies);
        h.require(count == occurrences, "word %d occurs %d times, but its count is %d", word, occurrences,
                  count);
    }
    for (int slot = 0; slot < buckets * slots; slot++) total += counts[slot];
    h.require(total == n, "the counts add up to %d, but there are %d words", total, n);
}
