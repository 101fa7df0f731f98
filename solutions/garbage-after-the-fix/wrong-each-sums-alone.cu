// expect: own-part
// Divides each batch of spectra by the strength of its first spectrum.
// A block takes a batch, and a row of threads takes a spectrum.

constexpr int MAX_CHANNELS = 32;
constexpr int BATCH = 4;

__global__ void scale_batch(const float *spectra, int channels, float *scaled) {
    int x = threadIdx.x, y = threadIdx.y;
    int i = (blockIdx.x * BATCH + y) * channels + x;
    float value = x < channels ? spectra[i] : 0;

    const float *first = spectra + blockIdx.x * BATCH * channels;
    float sum = 0;
    for (int c = 0; c < channels; c++) sum += first[c] * first[c];

    if (x < channels) scaled[i] = value / sqrtf(sum);
}

void calibrate(const float *spectra, int batches, int channels, float *scaled) {
    dim3 threads(MAX_CHANNELS, BATCH);
    scale_batch<<<batches, threads>>>(spectra, channels, scaled);
}
