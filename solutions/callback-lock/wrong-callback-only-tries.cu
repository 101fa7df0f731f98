// expect: host-deadlock | livelock | endless-loop | missed-signal
// Scrambles a message on the GPU, a chunk at a time. Chunks travel
// through a small pool of pinned buffers, and a host function returns
// each buffer to the pool when its chunk is done.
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
    std::unique_lock<std::mutex> guard(pool_mutex, std::try_to_lock);
    if (guard) static_cast<Buffer *>(buffer)->busy = false;
}

static Buffer *borrow(cudaStream_t stream) {
    std::unique_lock<std::mutex> guard(pool_mutex);
    while (true) {
        for (Buffer &buffer : pool) {
            if (buffer.busy) continue;
            buffer.busy = true;
            return &buffer;
        }
        // The stream cannot drain unless give_back gets the mutex.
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
