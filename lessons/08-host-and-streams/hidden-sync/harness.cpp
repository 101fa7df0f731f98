#include "harness.h"

struct Feed {
    int *pixels, *rows;
};

void scan_page(const int *scanner, const int *palette, Feed feed, int width, int height, int *page);

void test(Harness &h) {
    // A row may be narrower than the palette, a whole number of warps, or ragged.
    const int height = h.size, width = height == 1 ? 5 : height == 3 ? 64 : 45, colours = 8;
    auto scanner = h.input<int>("scanner", width * height, HOST);
    auto palette = h.input<int>("palette", colours, HOST);
    auto pixels = h.scratch<int>("feed.pixels", width * height, PINNED);
    auto rows = h.scratch<int>("feed.rows", 1, PINNED);
    auto page = h.output<int>("page", width * height);
    for (int i = 0; i < scanner.count; i++) scanner[i] = h.between(0, 255);
    for (int i = 0; i < colours; i++) palette[i] = h.between(0, 0xffffff);

    h.run([&] { scan_page(scanner.ptr, palette.ptr, {pixels.ptr, rows.ptr}, width, height, page.ptr); });
}
