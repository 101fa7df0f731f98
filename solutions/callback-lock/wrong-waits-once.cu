// expect: wrong-result
// A condition variable may wake a thread that nobody has signalled.
#include <condition_variable>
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
static std::condition_variable returned;

static void give_back(void *buffer) {
    std::lock_guard<std::mutex> guard(pool_mutex);
    static_cast<Buffer *>(buffer)->busy = false;
    returned.notify_one();
}

static Buffer *borrow(cudaStream_t stream) {
    std::unique_lock<std::mutex> guard(pool_mutex);
    if (pool[0].busy && pool[1].busy) returned.wait(guard);
    Buffer *buffer = &pool[pool[0].busy];
    buffer->busy = true;
    return buffer;
}

__global__ void scramble(unsigned *words, int at, unsigned key) {
    int i = at + threadIdx.x;
    unsigned pad = (key + i) * 2654435761u;
    words[i] ^= pad ^ pad >> 15;
}

// `message` is in ordinary host memory, and `out` on the device.
// `pinned` has room for two chunks.
void scramble_message(const unsigned *message, int n, unsigned key, unsigned *pinned, unsigned *out) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    for (int b = 0; b < BUFFERS; b++) pool[b].words = pinned + b * CHUNK;

    for (int at = 0; at < n; at += CHUNK) {
        int count = min(CHUNK, n - at);
        size_t bytes = count * sizeof(unsigned);
        Buffer *buffer = borrow(stream);
        memcpy(buffer->words, message + at, bytes);
        cudaMemcpyAsync(out + at, buffer->words, bytes, cudaMemcpyHostToDevice, stream);
        scramble<<<1, count, 0, stream>>>(out, at, key);
        cudaLaunchHostFunc(stream, give_back, buffer);
    }

    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
}
