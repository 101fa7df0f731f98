#include "harness.h"

void softmax(const float *scores, const int *lengths, int rows, float *weights);

void test(Harness &h) {
    const int width = 64, rows = h.size;
    auto scores = h.input<float>("scores", rows * width);
    auto lengths = h.input<int>("lengths", rows);
    auto weights = h.output<float>("weights", rows * width);
    for (int i = 0; i < rows * width; i++) scores[i] = h.real(-3, 3);
    for (int row = 0; row < rows; row++) lengths[row] = h.between(2, width - 1);
    lengths[0] = 40;
    if (rows > 6) {
        lengths[2] = width;
        lengths[3] = 1;
        lengths[4] = 32;
        lengths[5] = 33;
        // Unless the highest real score is subtracted, exp overflows in rows 0, 1, 2 and 5, and is all 0 in
        // row 4.
        scores[35] += 200;
        for (int i = 0; i < lengths[1]; i++) scores[width + i] += 200;
        scores[3 * width - 1] += 200;
        for (int i = 0; i < lengths[4]; i++) scores[4 * width + i] -= 2000;
        scores[5 * width] += 200;
        // Padding may hold anything.
        for (int i = lengths[6]; i < width; i++) scores[6 * width + i] += 200;
    }

    h.run([&] { softmax(scores.ptr, lengths.ptr, rows, weights.ptr); });

    for (int row = 0; row < rows; row++) {
        const float *score = &scores[row * width];
        double top = score[0], sum = 0;
        for (int i = 0; i < lengths[row]; i++) top = __builtin_fmax(top, score[i]);
        for (int i = 0; i < lengths[row]; i++) sum += __builtin_exp(score[i] - top);
        for (int i = 0; i < width; i++)
            h.expect(weights, row * width + i, i < lengths[row] ? __builtin_exp(score[i] - top) / sum : 0,
                     1e-4);
    }
}
