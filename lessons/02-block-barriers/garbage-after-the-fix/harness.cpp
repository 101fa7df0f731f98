#include "harness.h"

void calibrate(const float *spectra, int batches, int channels, float *scaled);

void test(Harness &h) {
    const int batches = h.small ? 1 : 3, channels = h.size, batch = 4 * channels;
    auto spectra = h.input<float>("spectra", batches * batch);
    auto scaled = h.output<float>("scaled", batches * batch);
    for (int i = 0; i < batches * batch; i++) spectra[i] = h.real(1, 9);
    // With the dark current taken off, a reading can be below zero.
    for (int i = 0; i < batches * batch && !h.small; i += 3) spectra[i] = -spectra[i];
    // In the second batch, one channel is dead and reads exactly 0.
    for (int i = batch + 1; i < 2 * batch && !h.small && channels > 1; i += channels) spectra[i] = 0;

    h.run([&] { calibrate(spectra.ptr, batches, channels, scaled.ptr); });

    for (int start = 0; start < batches * batch; start += batch) {
        double sum = 0;
        for (int i = start; i < start + channels; i++) sum += spectra[i] * spectra[i];
        for (int i = start; i < start + batch; i++)
            h.expect(scaled, i, spectra[i] / __builtin_sqrt(sum), 1e-4);
    }
}
