// expect: wrong-result
// The padding's exp is multiplied by 0, but it can be infinite.

// Softmax over the first lengths[row] scores of each row.
// The rest of a row is padding, and gets a weight of 0.

constexpr int WIDTH = 64;

__device__ float block_max(float value) {
    __shared__ float maxima[WIDTH];
    int t = threadIdx.x;
    maxima[t] = value;
    for (int half = WIDTH / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) maxima[t] = fmaxf(maxima[t], maxima[t + half]);
    }
    __syncthreads();
    value = maxima[0];
    __syncthreads();
    return value;
}

__device__ float block_sum(float value) {
    __shared__ float sums[WIDTH];
    int t = threadIdx.x;
    sums[t] = value;
    for (int half = WIDTH / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) sums[t] += sums[t + half];
    }
    __syncthreads();
    value = sums[0];
    __syncthreads();
    return value;
}

__global__ void softmax_rows(const float *scores, const int *lengths, int rows, float *weights) {
    int t = threadIdx.x;
    for (int row = blockIdx.x; row < rows; row += gridDim.x) {
        bool real = t < lengths[row];
        float score = scores[row * WIDTH + t];

        // Subtracting the highest score keeps expf from overflowing.
        float top = block_max(real ? score : -INFINITY);
        float e = real * expf(score - top);
        float sum = block_sum(e);
        weights[row * WIDTH + t] = e / sum;
    }
}

// Every row has at least one real score.
void softmax(const float *scores, const int *lengths, int rows, float *weights) {
    int blocks = (rows + 1) / 2;
    softmax_rows<<<blocks, WIDTH>>>(scores, lengths, rows, weights);
}
