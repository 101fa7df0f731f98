#include "harness.h"

struct Heap {
    const int *first, *refs;
    int objects;
};

void mark_live(Heap heap, int *slots, int *marked);

void test(Harness &h) {
    // In some of the smallest heaps the root points to nothing, so the first piece of work is the last.
    const bool bare_root = !h.small && h.size <= 8 && h.between(0, 2) == 0;
    // A heap of odd size has no garbage, so its queue fills to the last slot.
    const int n = h.size, live = bare_root ? 1 : n % 2 ? n : n - h.between(2, n / 3), most_refs = 3;
    // The root of the tree has these references ahead of its children, so a warp needs several trips.
    const int extra_refs = n > 8 ? n + 5 : 0;
    auto first = h.input<int>("first", n + 1);
    auto refs = h.input<int>("refs", most_refs * n + extra_refs);
    auto slots = h.scratch<int>("slots", n);
    auto marked = h.inout<int>("marked", n);

    // The live objects form a list that ends in a binary tree, with some references back into them. Garbage
    // points anywhere. Along the list there is only one piece of work at a time, or one and a leaf, so a
    // count that is early or late shows.
    const int list = live < 1200 ? live / 3 : 400, leaves = list * 2 / 3, tree_end = live - leaves;
    int *at = h.array<int>(n), *place = h.array<int>(n);
    for (int i = 0; i < n; i++) at[i] = i;
    h.shuffle(at + 1, n - 1);
    for (int i = 0; i < n; i++) place[at[i]] = i;
    for (int i = 0, count = 0; i < n; i++) {
        int p = place[i];
        if (p < list || (h.between(0, 1) && !(bare_root && p == 0)))
            refs[count++] = at[h.between(0, p < live ? p : n - 1)];
        if (p < list) refs[count++] = at[p + 1];
        if (p < list && p >= list - leaves) refs[count++] = at[live - list + p];
        // In a large heap they reach the whole tree, which makes one level wider than any block.
        for (int r = 0; p == list && r < extra_refs; r++)
            refs[count++] = at[n > 1000 ? r % tree_end : h.between(0, p)];
        for (int child = 2 * p - list + 1; p >= list && child <= 2 * p - list + 2 && child < tree_end;
             child++)
            refs[count++] = at[child];
        first[i + 1] = count;
        slots[i] = -1;
    }

    h.run([&] { mark_live({first.ptr, refs.ptr, n}, slots.ptr, marked.ptr); });

    for (int i = 0; i < n; i++) h.expect(marked, i, place[i] < live);
}
