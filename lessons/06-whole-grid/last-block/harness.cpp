#include "harness.h"

void add_loss(const float *guess, const float *truth, int n, float *partial, unsigned *done, float *loss);

void test(Harness &h) {
    const int n = h.size;
    auto guess = h.input<float>("guess", n);
    auto truth = h.input<float>("truth", n);
    auto partial = h.scratch<float>("partial", (n + 31) / 32); // enough for blocks of one warp
    auto done = h.scratch<unsigned>("done", 1);
    auto loss = h.inout<float>("loss", 1);
    for (int i = 0; i < n; i++) {
        truth[i] = h.real(-4, 4);
        guess[i] = truth[i] + h.real(0.5f, 1.5f);
    }
    // A stretch of perfect guesses, over which a whole block's sum is zero.
    for (int i = 256; i < 768 && n > 768; i++) guess[i] = truth[i];
    for (int i = 0; i < partial.count; i++) partial[i] = h.real(10, 50); // left by the batch before
    done[0] = h.between(1, 3);
    // After a far larger batch, no byte of the count is 0.
    if (!h.small && n % 64 == 0) done[0] += 0x01010100;
    loss[0] = h.real(10, 50);

    h.run([&] { add_loss(guess.ptr, truth.ptr, n, partial.ptr, done.ptr, loss.ptr); });
}
