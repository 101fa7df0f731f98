// The everyday runtime API, its misuse, and the ways in which a program ends.
#include "scenario.h"

#include <cassert>
#include <csignal>
#include <unistd.h>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int total = 5;

__global__ void scale(int *cells) {
    cells[threadIdx.x] = table[threadIdx.x] * factor + total;
}

__global__ void count(int *cells) {
    atomicAdd(cells + threadIdx.x, 1);
}

__global__ void greet() {
    printf("from the kernel\n");
}

__global__ void __launch_bounds__(128) tiled() {
    extern __shared__ int tile[];
    tile[threadIdx.x] = 0;
}

// expect: pass
SCENARIO(symbols) {
    int *cells, three = 3, nine = 9, got[4];
    size_t size;
    OK(cudaMallocManaged(&cells, sizeof got));
    OK(cudaMemcpyToSymbol(factor, &three, sizeof three));
    OK(cudaMemcpyToSymbol(table, &nine, sizeof nine, 2 * sizeof(int)));
    total += 1;
    scale<<<1, 4>>>(cells);
    OK(cudaMemcpyFromSymbol(got, table, sizeof got));
    OK(cudaGetSymbolSize(&size, table));
    REQUIRE(cells[0] == 9 && cells[2] == 33 && got[2] == 9 && got[3] == 4 && size == sizeof table);
    OK(cudaMemcpyFromSymbol(got, total, sizeof total));
    REQUIRE(got[0] == 6);
    OK(cudaFree(cells));
}

// expect: pass
SCENARIO(pitched) {
    char *image, in[3][5] = {"abcd", "efgh", "ijkl"}, out[3][8] = {};
    size_t pitch;
    OK(cudaMallocPitch(&image, &pitch, 5, 3));
    OK(cudaMemcpy2D(image, pitch, in, 5, 5, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(image + 1, pitch, '-', 2, 2));
    OK(cudaMemcpy2D(out, 8, image, pitch, 5, 3, cudaMemcpyDefault));
    REQUIRE(!strcmp(out[0], "a--d") && !strcmp(out[1], "e--h") && !strcmp(out[2], "ijkl"));
}

// expect: pass
SCENARIO(large_copies) {
    const size_t size = 3 << 20;
    char *host = (char *)calloc(2, size), *a, *b;
    host[0] = 1, host[size - 1] = 2;
    OK(cudaMalloc(&a, size));
    OK(cudaMalloc(&b, size));
    OK(cudaMemcpyAsync(a, host, size, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(b, a, size, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(host + size, b, size, cudaMemcpyDeviceToHost));
    REQUIRE(memcmp(host, host + size, size) == 0);
}

// expect: pass
SCENARIO(registered) {
    int on_stack[2] = {1, 2}, beside[2] = {3, 4}, *on_heap = new int[2]{5, 6}, *mapped;
    cudaPointerAttributes attributes;
    for (int *cells : {on_stack, beside, on_heap}) OK(cudaHostRegister(cells, 8, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, on_heap, 0));
    for (int *cells : {on_stack, beside, mapped}) count<<<1, 2>>>(cells);
    OK(cudaDeviceSynchronize());
    REQUIRE(on_stack[1] == 3 && beside[0] == 4 && on_heap[1] == 7);
    OK(cudaPointerGetAttributes(&attributes, on_heap));
    REQUIRE(attributes.type == cudaMemoryTypeHost && attributes.hostPointer == on_heap);
    OK(cudaHostUnregister(on_heap));
    OK(cudaPointerGetAttributes(&attributes, on_heap));
    REQUIRE(attributes.type == cudaMemoryTypeUnregistered);
}

// expect: pass
SCENARIO(properties) {
    struct {
        cudaDeviceProp gpu;
        int after = 7;
    } kept;
    cudaDeviceProp &gpu = kept.gpu;
    int count, blocks, threads;
    OK(cudaGetDeviceProperties(&gpu, 0));
    OK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    REQUIRE(kept.after == 7 && strstr(gpu.name, "A100") && gpu.major == 8 && gpu.warpSize == 32);
    REQUIRE(gpu.multiProcessorCount == count && count == 108 && gpu.maxGridSize[2] == 65535);
    REQUIRE(gpu.maxThreadsPerMultiProcessor == 2048 && gpu.cooperativeLaunch && gpu.concurrentKernels);
    REQUIRE(gpu.sharedMemPerBlockOptin == 163 << 10 && gpu.maxBlocksPerMultiProcessor == 32);
    REQUIRE(gpu.reservedSharedMemPerBlock == 1024 && gpu.memoryPoolsSupported && gpu.managedMemory);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scale, 256, 0));
    REQUIRE(blocks == 8);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, tiled));
    REQUIRE(threads == 128 && blocks == 16 * count);
    REQUIRE(cudaSetDevice(1) == cudaErrorInvalidDevice && cudaPeekAtLastError() == cudaErrorInvalidDevice);
    REQUIRE(!strcmp(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidDevice"));
    OK(cudaGetLastError());
}

// expect: pass
SCENARIO(extended_launch) {
    cudaEvent_t start, end;
    float milliseconds;
    cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};
    cooperative.val.cooperative = 1;
    cudaLaunchAttribute attributes[] = {{cudaLaunchAttributeIgnore}, cooperative};
    cudaLaunchConfig_t config = {2, 32, 100 << 10, 0, attributes, 2};
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
    OK(cudaEventRecord(start));
    OK(cudaLaunchKernelEx(&config, tiled));
    OK(cudaEventRecord(end));
    OK(cudaEventSynchronize(end));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    REQUIRE(milliseconds > 0);
}

// expect: fail api-misuse error 720
SCENARIO(cooperative_too_large) {
    cudaLaunchCooperativeKernel((void *)greet, 1000, 1024, nullptr); // @cooperative_too_large
}

// expect: fail api-misuse error 9
SCENARIO(too_many_threads) {
    tiled<<<1, 256, 1024>>>(); // @too_many_threads
    REQUIRE(cudaGetLastError() == cudaErrorInvalidConfiguration);
}

// expect: fail api-misuse dynamic shared memory
SCENARIO(too_much_shared) {
    tiled<<<1, 32, 50 << 10>>>(); // @too_much_shared
}

// expect: fail api-misuse it covers 16 bytes, and the destination has 4
SCENARIO(copy_too_long) {
    int *cell, values[4] = {};
    OK(cudaMalloc(&cell, 4));
    cudaMemcpy(cell, values, sizeof values, cudaMemcpyHostToDevice); // @copy_too_long
}

// expect: fail api-misuse must be device memory
SCENARIO(copy_backwards) {
    int *cell, value = 0;
    OK(cudaMalloc(&cell, 4));
    cudaMemcpy(&value, cell, 4, cudaMemcpyHostToDevice); // @copy_backwards
}

// expect: fail api-misuse freed already
SCENARIO(double_free) {
    int *cell;
    OK(cudaMalloc(&cell, 4));
    OK(cudaFree(cell));
    cudaFree(cell); // @double_free
}

// expect: fail api-misuse has been destroyed
SCENARIO(dead_stream) {
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamDestroy(stream));
    greet<<<1, 1, 0, stream>>>(); // @dead_stream
}

// expect: inconclusive unsupported try a smaller input
SCENARIO(huge_allocation) {
    void *memory;
    cudaMalloc(&memory, 10UL << 30); // @huge_allocation
}

// expect: inconclusive unsupported cudaMallocArray is not simulated
SCENARIO(texture_memory) {
    cudaArray_t array;
    cudaChannelFormatDesc format = {};
    cudaMallocArray(&array, &format, 8); // @texture_memory
}

// expect: fail crash cells[2], which is device memory
SCENARIO(host_reads_device_memory) {
    int *cells;
    OK(cudaMalloc(&cells, 16));
    printf("%d\n", cells[2]); // @host_reads_device_memory
}

// expect: fail crash abort
SCENARIO(assertion) {
    assert(getpid() == 0); // @assertion
}

static int descend(int depth) {
    return depth < 0 ? 0 : descend(depth + 1) + 1;
}

// expect: fail crash segmentation fault
SCENARIO(runaway_recursion) {
    descend(0);
}

// expect: fail crash Killed
SCENARIO(killed) {
    raise(SIGKILL);
}

// expect: fail crash status 3
SCENARIO(early_exit) {
    exit(3); // @early_exit
}

// expect: fail bad-access
SCENARIO(kernel_left_at_exit) {
    count<<<1, 1>>>(nullptr);
    _exit(0);
}

// expect: inconclusive unsupported no hang proved
SCENARIO(waits_for_a_file) {
    while (access("made-by-another-process", F_OK) != 0) usleep(1000);
}

// expect: inconclusive unsupported calls fork
SCENARIO(forks) {
    if (fork() == 0) pause(); // @forks
}

// expect: fail crash damaged
SCENARIO(scribbles_on_the_socket) {
    char noise[1000];
    memset(noise, 0x7f, sizeof noise);
    REQUIRE(write(200, noise, sizeof noise) > 0);
    cudaDeviceSynchronize();
}

static volatile unsigned long steps;

// expect: inconclusive unsupported --budget
SCENARIO(long_loop) {
    while (steps != ~0UL) steps = steps + 1; // @long_loop
}

// expect: pass
SCENARIO(alarm_rings) {
    signal(SIGALRM, [](int) { steps = 1; });
    alarm(600);
    while (steps != 1) continue;
}

// expect: fail endless-loop never ends
SCENARIO(endless_loop) {
    while (steps != 1) continue; // @endless_loop
}

// expect: pass
SCENARIO(prints) {
    greet<<<1, 1>>>();
    puts("from the host");
    OK(cudaDeviceSynchronize());
    puts("after the wait");
}

// expect: pass
SCENARIO(reads_input) {
    long number, sum = 0;
    while (scanf("%ld", &number) == 1) sum += number;
    REQUIRE(sum == 0 || sum == 5000050000);
    printf("sum %ld\n", sum);
}
