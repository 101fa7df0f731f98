// expect: data-race
// One thread can wait for the other's record, and so not for its own upload.
#include <mutex>

constexpr int WIDTH = 9, HEIGHT = 5;
constexpr int PIXELS = WIDTH * HEIGHT;
constexpr int MAX_IN_FLIGHT = 2;

__device__ int pixel(const int *image, int x, int y) {
    x = min(max(x, 0), WIDTH - 1);
    y = min(max(y, 0), HEIGHT - 1);
    return image[y * WIDTH + x];
}

__global__ void blur(const int *in, int *out) {
    int x = threadIdx.x, y = threadIdx.y;
    int across = pixel(in, x - 1, y) + pixel(in, x + 1, y);
    int down = pixel(in, x, y - 1) + pixel(in, x, y + 1);
    out[y * WIDTH + x] = (4 * pixel(in, x, y) + across + down) / 8;
}

__global__ void gradient(const int *in, int *out) {
    int x = threadIdx.x, y = threadIdx.y;
    int across = pixel(in, x + 1, y) - pixel(in, x - 1, y);
    int down = pixel(in, x, y + 1) - pixel(in, x, y - 1);
    out[y * WIDTH + x] = abs(across) + abs(down);
}

struct Streams {
    cudaStream_t copy, compute;
};

static cudaEvent_t uploaded;

static std::mutex flight_mutex;
static int in_flight;

// Keeps a thread from running far ahead of the GPU.
static void throttle(Streams streams) {
    std::unique_lock<std::mutex> guard(flight_mutex);
    bool full = in_flight++ >= MAX_IN_FLIGHT;
    guard.unlock(); // frame_done needs the mutex
    if (full) cudaStreamSynchronize(streams.compute);
}

static void frame_done(void *) {
    std::lock_guard<std::mutex> guard(flight_mutex);
    in_flight--;
}

// Room for a frame and its blurred copy.
static int *new_workspace(cudaStream_t stream) {
    int *workspace;
    cudaMallocAsync(&workspace, 2 * PIXELS * sizeof(int), stream);
    return workspace;
}

static void submit(const int *frame, int *edges, Streams streams) {
    int *raw = new_workspace(streams.copy), *smooth = raw + PIXELS;
    dim3 threads(WIDTH, HEIGHT);
    cudaMemcpyAsync(raw, frame, PIXELS * sizeof(int), cudaMemcpyHostToDevice, streams.copy);
    cudaEventRecord(uploaded, streams.copy);
    cudaStreamWaitEvent(streams.compute, uploaded);
    blur<<<1, threads, 0, streams.compute>>>(raw, smooth);
    gradient<<<1, threads, 0, streams.compute>>>(smooth, edges);
    cudaFreeAsync(raw, streams.compute);
    cudaLaunchHostFunc(streams.compute, frame_done, nullptr);
}

// `video` is in pinned host memory, and `edges` on the device.
void find_edges(const int *video, int frames, int *edges) {
    cudaEventCreate(&uploaded);
#pragma omp parallel num_threads(2)
    {
        Streams streams;
        cudaStreamCreate(&streams.copy);
        cudaStreamCreate(&streams.compute);

#pragma omp for
        for (int f = 0; f < frames; f++) {
            throttle(streams);
            submit(video + f * PIXELS, edges + f * PIXELS, streams);
        }

        cudaStreamSynchronize(streams.compute);
        cudaStreamDestroy(streams.copy);
        cudaStreamDestroy(streams.compute);
    }
    cudaEventDestroy(uploaded);
}
