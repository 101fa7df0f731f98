#include "harness.h"

void normalise(const float *samples, int frames, int n, float *levelled);

void test(Harness &h) {
    const int frames = h.small ? 1 : 4, n = h.size;
    auto samples = h.input<float>("samples", frames * n);
    auto levelled = h.output<float>("levelled", frames * n);
    float *peaks = h.array<float>(frames);
    for (int i = 0; i < frames * n; i++) samples[i] = h.real(-0.4f, 0.4f);
    // In the third frame, some samples are exactly 0.
    for (int i = 0; i < n && !h.small; i += 3) samples[2 * n + i] = 0;
    // Each frame has its peak at a different place, so that no warp can be left out.
    for (int frame = 0; frame < frames; frame++) {
        peaks[frame] = h.real(0.5f, 0.9f);
        samples[frame * n + (n - 1) * (3 - frame) / 3] = frame % 2 ? -peaks[frame] : peaks[frame];
    }
    // The second frame is very quiet, but not silent.
    if (!h.small) {
        for (int i = n; i < 2 * n; i++) samples[i] *= 1e-5f;
        peaks[1] *= 1e-5f;
    }

    h.run([&] { normalise(samples.ptr, frames, n, levelled.ptr); });

    for (int i = 0; i < frames * n; i++) h.expect(levelled, i, samples[i] / peaks[i / n], 1e-5);
}
