// expect: data-race
// The hang is mended, but device scope does not include the host.

// Converts a scanned page to a small palette. The kernel starts first,
// and converts each row as soon as the host has read it.
#include <cuda/atomic>
#include <string.h>

using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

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
    // `rgb` is freed at this block's end, before anything waits for us.
    {
        DeviceArray rgb(COLOURS);
        cudaMemcpyAsync(rgb.data, palette, COLOURS * sizeof(int), cudaMemcpyHostToDevice, stream);
        brightness<<<1, COLOURS, 0, stream>>>(rgb.data, grey);
        cudaStreamSynchronize(stream);
    }
    convert<<<1, width, 0, stream>>>(feed, height, grey, page);
}

// `scanner` and `palette` are in ordinary host memory.
void scan_page(const int *scanner, const int *palette, Feed feed, int width, int height, int *page) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    DeviceArray grey(COLOURS);
    start(palette, feed, width, height, grey.data, page, stream);

    for (int y = 0; y < height; y++) {
        memcpy(feed.pixels + y * width, scanner + y * width, width * sizeof(int));
        Counter(*feed.rows).store(y + 1, cuda::memory_order_release);
    }

    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
}
