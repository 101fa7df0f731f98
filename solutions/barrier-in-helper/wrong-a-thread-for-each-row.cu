// expect: own-part
// Softmax over rows of up to 64 scores.

constexpr int WIDTH = 64;

__global__ void weigh_rows(const float *scores, const int *lengths, int rows, float *weights) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    scores += row * WIDTH;
    float top = -INFINITY, sum = 0;
    for (int i = 0; i < lengths[row]; i++) top = fmaxf(top, scores[i]);
    for (int i = 0; i < lengths[row]; i++) sum += expf(scores[i] - top);
    for (int i = 0; i < WIDTH; i++) {
        weights[row * WIDTH + i] = i < lengths[row] ? expf(scores[i] - top) / sum : 0;
    }
}

void softmax(const float *scores, const int *lengths, int rows, float *weights) {
    weigh_rows<<<(rows + 255) / 256, 256>>>(scores, lengths, rows, weights);
}
