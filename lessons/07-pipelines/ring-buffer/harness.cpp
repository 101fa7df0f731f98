#include "harness.h"

struct Run {
    int length, colour;
};

void decode(const Run *runs, const int *first_run, const int *palette, int *image, int width, int height);

void test(Harness &h) {
    const int width = h.size, height = h.small ? 1 : 3, colours = 16;
    auto runs = h.input<Run>("runs", width * height);
    auto first_run = h.input<int>("first_run", height);
    auto palette = h.input<int>("palette", colours);
    auto image = h.output<int>("image", width * height);
    for (int i = 0; i < colours; i++) palette[i] = h.between(0, 0xffffff);
    // The longest run, after each kind of remainder: the most that a batch can leave, and the least.
    // Where the rows are whole batches, one of them starts with no remainder at all.
    const int openings[] = {31, 1, width % 32 == 0 ? 64 : 20};
    for (int y = 0, count = 0; y < height; y++) {
        first_run[y] = count;
        for (int x = 0, i = 0; x < width; i++) {
            int length = i == 0 ? openings[y] : i == 1 ? 64 : h.between(1, 64);
            if (width < 32 && y == 1) length = 1; // a row of nothing but the shortest run
            // A row of a wide image has every length in turn, each after the largest remainder.
            if (width > 256 && y == 2) length = i % 2 ? (32 + i / 2) % 64 + 1 : (62 - x % 32) % 32 + 1;
            if (length > width - x) length = width - x;
            runs[count++] = {length, h.between(0, colours - 1)};
            x += length;
        }
    }

    h.run([&] { decode(runs.ptr, first_run.ptr, palette.ptr, image.ptr, width, height); });
}
