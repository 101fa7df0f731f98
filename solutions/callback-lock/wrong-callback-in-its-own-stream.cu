// expect: data-race | wrong-result
// The host functions get a stream of their own, out of the way of the copies.
#include <mutex>
#include <string.h>

constexpr int CHUNK = 64;
constexpr int BUFFERS = 2;

struct Buffer {
    unsigned *words;
    bool busy;
};

static Buffer pool[BUFFERS];
static std::mutex pool_mutex;

static void give_back(void *buffer) {
    std::lock_guard<std::mutex> guard(pool_mutex);
    static_cast<Buffer *>(buffer)->busy = false;
}

static Buffer *borrow(cudaStream_t stream) {
    std::unique_lock<std::mutex> guard(pool_mutex);
    while (true) {
        for (Buffer &buffer : pool) {
            if (buffer.busy) continue;
            buffer.busy = true;
            return &buffer;
        }
        guard.unlock();
        cudaStreamSynchronize(stream);
        guard.lock();
    }
}

__global__ void scramble(unsigned *words, int at, unsigned key) {
    int i = at + threadIdx.x;
    unsigned pad = (key + i) * 2654435761u;
    words[i] ^= pad ^ pad >> 15;
}

// `message` is in ordinary host memory, and `out` on the device.
// `pinned` has room for two chunks.
void scramble_message(const unsigned *message, int n, unsigned key, unsigned *pinned, unsigned *out) {
    cudaStream_t stream, returns;
    cudaStreamCreate(&stream);
    cudaStreamCreate(&returns);
    for (int b = 0; b < BUFFERS; b++) pool[b].words = pinned + b * CHUNK;

    for (int at = 0; at < n; at += CHUNK) {
        int count = min(CHUNK, n - at);
        size_t bytes = count * sizeof(unsigned);
        Buffer *buffer = borrow(stream);
        memcpy(buffer->words, message + at, bytes);
        cudaMemcpyAsync(out + at, buffer->words, bytes, cudaMemcpyHostToDevice, stream);
        scramble<<<1, count, 0, stream>>>(out, at, key);
        cudaLaunchHostFunc(returns, give_back, buffer);
    }

    cudaStreamSynchronize(stream);
    cudaStreamSynchronize(returns);
    cudaStreamDestroy(stream);
    cudaStreamDestroy(returns);
}
