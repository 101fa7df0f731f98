#include "harness.h"

struct Item {
    int weight, value;
};

void knapsack(const Item *items, int count, int columns, int *best, int *finished);

void test(Harness &h) {
    // The whole grid must be resident, so a wide table has fewer rows.
    const int count = h.small ? 2 : h.size > 128 ? 3 : 4, columns = h.size;
    auto items = h.input<Item>("items", count);
    auto best = h.output<int>("best", count * columns);
    auto finished = h.scratch<int>("finished", count);
    for (int i = 0; i < count; i++) items[i] = {h.between(9, columns / 2), h.between(1, 999)};
    if (columns >= 64) {
        // The lightest item, and one that fits only in the last column, or in none.
        items[1].weight = 1;
        items[2].weight = columns % 2 ? columns - 1 : columns;
    }
    // In a narrow table, the last item weighs nothing, and so fits in every column.
    if (columns < 32) items[count - 1].weight = 0;

    h.run([&] { knapsack(items.ptr, count, columns, best.ptr, finished.ptr); });

    int *row = h.array<int>(columns);
    for (int i = 0; i < count; i++) {
        for (int room = columns - 1; room >= items[i].weight; room--) {
            int take = row[room - items[i].weight] + items[i].value;
            if (take > row[room]) row[room] = take;
        }
        for (int room = 0; room < columns; room++) h.expect(best, i * columns + room, row[room]);
    }
}
