// One thread waits in a CUDA call for a kernel, which waits for a second thread to get through a call of its
// own. The arguments name the two calls. With a third, the kernel gives up after a while, and the program
// then exits with 1. driver_lock.txt has what an H200 gave for each pair.
#include <cstdlib>
#include <cstring>
#include <cuda/atomic>
#include <string>
#include <thread>
#include <unistd.h>

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

struct Flags {
    int started, open, gave_up;
};

__global__ void gate(Flags *flags, bool is_timed) {
    Flag(flags->started).store(1);
    while (!is_timed && !Flag(flags->open).load()) continue;
    for (long long start = clock64(); !Flag(flags->open).load();)
        if (clock64() - start > 300000000) return Flag(flags->gave_up).store(1);
}

__global__ void idle() {
}

static cudaStream_t gated, other;
static cudaEvent_t event;
static cudaGraphExec_t graph;
static int *spare, *cells, *pinned, pageable[2];

static void wait_in(const std::string &call) {
    if (call == "free") cudaFree(spare);
    if (call == "device-sync") cudaDeviceSynchronize();
    if (call == "stream-sync") cudaStreamSynchronize(gated);
    if (call == "default-sync") cudaStreamSynchronize(0);
    if (call == "copy") cudaMemcpy(pinned, cells, sizeof(int), cudaMemcpyDefault);
    if (call == "pinned-fill") cudaMemset(pinned, 0, sizeof(int));
    if (call == "stream-copy") cudaMemcpyAsync(pageable, cells, sizeof(int), cudaMemcpyDefault, gated);
    if (call == "default-copy") cudaMemcpyAsync(pageable, cells, sizeof(int), cudaMemcpyDefault, 0);
    for (int i = 0; call == "full-stream" && i < 1100; i++) idle<<<1, 1, 0, gated>>>();
}

static void get_through(const std::string &call) {
    int *memory;
    cudaStream_t stream;
    cudaEvent_t fresh;
    if (call == "launch") idle<<<1, 1, 0, other>>>();
    if (call == "same-launch") idle<<<1, 1, 0, gated>>>();
    if (call == "default-launch") idle<<<1, 1>>>();
    if (call == "copy") cudaMemcpyAsync(cells + 1, pinned + 1, sizeof(int), cudaMemcpyDefault, other);
    if (call == "fill") cudaMemsetAsync(cells + 1, 0, sizeof(int), other);
    if (call == "record") cudaEventRecord(event, other);
    if (call == "wait") cudaStreamWaitEvent(other, event);
    if (call == "graph") cudaGraphLaunch(graph, other);
    if (call == "function")
        cudaLaunchHostFunc(
            other, [](void *) {}, nullptr);
    if (call == "query") cudaStreamQuery(other);
    if (call == "sync") cudaStreamSynchronize(other);
    if (call == "malloc") cudaMalloc(&memory, sizeof(int));
    if (call == "malloc-host") cudaMallocHost(&memory, sizeof(int));
    if (call == "new-stream") cudaStreamCreate(&stream);
    if (call == "new-event") cudaEventCreate(&fresh);
}

static void prepare() {
    cudaGraph_t captured;
    cudaStreamCreate(&gated);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaMalloc(&spare, 1 << 20);
    cudaMalloc(&cells, sizeof pageable);
    cudaMemset(cells, 0, sizeof pageable);
    cudaMallocHost(&pinned, sizeof pageable);
    cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal);
    idle<<<1, 1, 0, other>>>();
    cudaStreamEndCapture(other, &captured);
    cudaGraphInstantiate(&graph, captured);
    cudaGraphLaunch(graph, other);
    cudaEventRecord(event, other);
    cudaDeviceSynchronize();
}

int main(int count, char **arguments) {
    Flags *flags;
    prepare();
    cudaMallocHost(&flags, sizeof *flags);
    *flags = {};
    gate<<<1, 1, 0, gated>>>(flags, count > 3);
    while (!Flag(flags->started).load()) continue;
    std::thread second([&] {
        usleep(30000);
        get_through(arguments[2]);
        Flag(flags->open).store(1);
    });
    wait_in(arguments[1]);
    second.join();
    return cudaDeviceSynchronize() != cudaSuccess ? 2 : flags->gave_up;
}
