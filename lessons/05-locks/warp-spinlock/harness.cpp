#include "harness.h"

struct Fragment {
    int pixel, depth, colour;
};

void render(const Fragment *fragments, int n, int *depths, int *colours, int *locks);

void test(Harness &h) {
    const int n = h.size, busy_pixels = n < 12 ? 1 : 6, pixels = n < 12 ? 1 : 8, background = 1000000;
    auto fragments = h.input<Fragment>("fragments", n);
    auto depths = h.inout<int>("depths", pixels);
    auto colours = h.inout<int>("colours", pixels);
    auto locks = h.scratch<int>("locks", pixels);
    for (int pixel = 0; pixel < pixels; pixel++) depths[pixel] = background;
    for (int i = 0; i < n; i++)
        fragments[i] = {i % busy_pixels, 100 * i + h.between(1, 99), h.between(1, 0xffffff)};
    h.shuffle(fragments.host, n);
    // Warps that want overlapping sets of pixels can each hold what another spins on: the first wants one
    // pixel alone, and the next two want it with one more.
    for (int i = 0; i < 96 && n > 96; i++) fragments[i].pixel = i < 32 ? 0 : i % 2;
    // One pixel gets no fragment. Another gets only the last, at a depth of 0.
    if (pixels > busy_pixels) fragments[n - 1] = {pixels - 1, 0, h.between(1, 0xffffff)};
    // That fragment is black, or else has an opacity in its colour's top byte.
    if (pixels > busy_pixels) fragments[n - 1].colour = n % 2 ? fragments[n - 1].colour | 0x7f000000 : 0;

    h.run([&] { render(fragments.ptr, n, depths.ptr, colours.ptr, locks.ptr); });

    for (int pixel = 0; pixel < pixels; pixel++) {
        Fragment nearest = {pixel, background, 0};
        for (int i = 0; i < n; i++)
            if (fragments[i].pixel == pixel && fragments[i].depth < nearest.depth) nearest = fragments[i];
        h.expect(depths, pixel, nearest.depth);
        h.expect(colours, pixel, nearest.colour);
    }
}
