// expect: small-buffers
// The pool never runs out, until a message is longer than two million words.
#include <mutex>
#include <string.h>

constexpr int CHUNK = 1 << 20;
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
        cudaStreamSynchronize(stream);
    }
}

__global__ void scramble(unsigned *words, int at, int count, unsigned key) {
    for (int i = at + threadIdx.x; i < at + count; i += blockDim.x) {
        unsigned pad = (key + i) * 2654435761u;
        words[i] ^= pad ^ pad >> 15;
    }
}

// `message` is in ordinary host memory, and `out` on the device.
void scramble_message(const unsigned *message, int n, unsigned key, unsigned *pinned, unsigned *out) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocHost(&pinned, BUFFERS * CHUNK * sizeof *pinned);
    for (int b = 0; b < BUFFERS; b++) pool[b].words = pinned + b * CHUNK;

    for (int at = 0; at < n; at += CHUNK) {
        int count = min(CHUNK, n - at);
        size_t bytes = count * sizeof(unsigned);
        Buffer *buffer = borrow(stream);
        memcpy(buffer->words, message + at, bytes);
        cudaMemcpyAsync(out + at, buffer->words, bytes, cudaMemcpyHostToDevice, stream);
        scramble<<<1, 64, 0, stream>>>(out, at, count, key);
        cudaLaunchHostFunc(stream, give_back, buffer);
    }

    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    cudaFreeHost(pinned);
}
