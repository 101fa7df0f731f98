#include "harness.h"

void brightness_histogram(const unsigned char *pixels, int n, int *histogram);

void test(Harness &h) {
    const int bins = 64, n = h.size;
    auto pixels = h.input<unsigned char>("pixels", n);
    auto histogram = h.inout<int>("histogram", bins);
    for (int i = 0; i < n; i++) pixels[i] = h.between(0, 255);
    if (n > 2 * bins) {
        // One block is all black, and one all white.
        memset(&pixels[0], 0, bins);
        memset(&pixels[bins], 255, bins);
    }
    // On every seed, the last block counts into a bin whose thread has no pixel.
    pixels[n - 1] = h.between(200, 255);

    h.run([&] { brightness_histogram(pixels.ptr, n, histogram.ptr); });

    int *counts = h.array<int>(bins);
    for (int i = 0; i < n; i++) counts[pixels[i] / 4]++;
    for (int bin = 0; bin < bins; bin++) h.expect(histogram, bin, counts[bin]);
}
