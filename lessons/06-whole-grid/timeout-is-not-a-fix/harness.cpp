#include "harness.h"

struct Range {
    int darkest, brightest;
};

void auto_contrast(int *image, int width, int height, Range *range, unsigned *arrived);

void test(Harness &h) {
    // The starter takes at most 32 rows, so larger sizes grow sideways.
    const int height = h.size < 32 ? h.size : 32, width = h.small ? 8 : 19 * h.size / height;
    auto image = h.inout<int>("image", width * height);
    auto range = h.scratch<Range>("range", 1);
    auto arrived = h.scratch<unsigned>("arrived", 1);
    for (int i = 0; i < image.count; i++) image[i] = h.between(80, 170);
    // The extremes lie in the first band and the last, so no block can do without the others.
    image[h.between(0, width - 1)] = h.between(30, 70);
    image[image.count - h.between(1, width)] = h.between(180, 230);
    // With an odd height they change ends, so the very first pixel to be counted can be the brightest.
    if (height % 2) {
        image[0] = h.between(231, 250);
        image[image.count - 1] = h.between(5, 29);
    }
    // An image of two bands already spans the whole range.
    if (!h.small && height > 4 && height <= 8) {
        image[0] = 0;
        image[image.count - 1] = 255;
    }
    // An image of one band is flat, so its range has no width.
    for (int i = 1; height <= 4 && i < image.count; i++) image[i] = image[0];
    range[0] = {255, 0};

    h.run([&] { auto_contrast(image.ptr, width, height, range.ptr, arrived.ptr); });
}
