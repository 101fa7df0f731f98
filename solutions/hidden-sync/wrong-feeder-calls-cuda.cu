// expect: host-deadlock
// Converts a scanned page to a small palette. The kernel starts first,
// and converts each row as soon as the host has read it.
#include <cuda/atomic>
#include <thread>

using Counter = cuda::atomic_ref<int, cuda::thread_scope_system>;

constexpr int COLOURS = 8;

// Device memory that frees itself.
struct DeviceArray {
    int *data;
    explicit DeviceArray(int n) {
        cudaMalloc(&data, n * sizeof *data);
    }
    ~DeviceArray() {
        cudaFree(data);
    }
};

// Both point to mapped memory. `rows` starts as 0.
struct Feed {
    int *pixels, *rows;
};

__global__ void brightness(const int *rgb, int *grey) {
    int c = rgb[threadIdx.x];
    grey[threadIdx.x] = ((c >> 16) + 2 * (c >> 8 & 255) + (c & 255)) / 4;
}

__global__ void convert(Feed feed, int height, const int *grey, int *page) {
    for (int y = 0; y < height; y++) {
        while (Counter(*feed.rows).load(cuda::memory_order_acquire) <= y) {
        }
        int i = y * blockDim.x + threadIdx.x;
        int pixel = feed.pixels[i], best = 0;
        for (int c = 1; c < COLOURS; c++) {
            if (abs(grey[c] - pixel) < abs(grey[best] - pixel)) best = c;
        }
        page[i] = best;
    }
}

static void start(const int *palette, Feed feed, int width, int height, int *grey, int *page,
                  cudaStream_t stream) {
    DeviceArray rgb(COLOURS);
    cudaMemcpyAsync(rgb.data, palette, COLOURS * sizeof(int), cudaMemcpyHostToDevice, stream);
    brightness<<<1, COLOURS, 0, stream>>>(rgb.data, grey);
    convert<<<1, width, 0, stream>>>(feed, height, grey, page);
}

// `scanner` and `palette` are in ordinary host memory.
void scan_page(const int *scanner, const int *palette, Feed feed, int width, int height, int *page) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    DeviceArray grey(COLOURS);
    std::thread feeder([&] {
        cudaStream_t copies;
        cudaStreamCreateWithFlags(&copies, cudaStreamNonBlocking);
        for (int y = 0; y < height; y++) {
            cudaMemcpyAsync(feed.pixels + y * width, scanner + y * width, width * sizeof(int),
                            cudaMemcpyDefault, copies);
            cudaStreamSynchronize(copies);
            Counter(*feed.rows).store(y + 1, cuda::memory_order_release);
        }
        cudaStreamDestroy(copies);
    });
    start(palette, feed, width, height, grey.data, page, stream);
    feeder.join();

    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
}
