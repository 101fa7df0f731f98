// Copies and stream-ordered memory that are used before, or after, their place in a stream.
#include "streams.h"

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

__global__ void put(int *cell, int value) {
    *cell = value;
}

// expect: fail bad-access after it was freed
SCENARIO(stream_memory_freed_too_soon) {
    int *cell;
    OK(cudaMallocAsync(&cell, sizeof *cell, 0));
    put<<<1, 1>>>(cell, 1);
    OK(cudaFree(cell)); // @stream_memory_freed_too_soon
}

// expect: fail api-misuse free it in that stream
SCENARIO(freed_before_its_copy) {
    int *cell;
    OK(cudaMallocAsync(&cell, sizeof *cell, 0));
    OK(cudaStreamSynchronize(0));
    OK(cudaMemsetAsync(cell, 0, sizeof *cell, new_stream(cudaStreamNonBlocking)));
    OK(cudaFreeAsync(cell, 0));
    OK(cudaDeviceSynchronize());
}

__device__ int tickets;

// expect: fail api-misuse cudaGetSymbolAddress
SCENARIO(address_of_a_device_variable) {
    cudaMemset(&tickets, 0, sizeof tickets); // @address_of_a_device_variable
}

// expect: pass data-race only once its stream has come
SCENARIO(stream_memory_used_too_soon) {
    int *cells;
    OK(cudaMallocAsync(&cells, 64, new_stream()));   // @stream_memory_used_too_soon
    OK(cudaMemsetAsync(cells, 0, 64, new_stream())); // @stream_memory_used_too_soon
}

static void put_after_upload(bool waits) {
    int *cell = device_flag(), one = 1;
    OK(cudaMemcpy(cell, &one, sizeof one, cudaMemcpyHostToDevice)); // @upload_is_only_staged
    if (waits) OK(cudaStreamSynchronize(0));
    put<<<1, 1, 0, new_stream(cudaStreamNonBlocking)>>>(cell, 2);
}

// expect: pass data-race may return before
SCENARIO(upload_is_only_staged) {
    put_after_upload(false);
}

// expect: pass
SCENARIO(upload_is_waited_for) {
    put_after_upload(true);
}

static void refill(void *words) {
    memset(words, 1, 64); // @pinned_refilled_too_soon
}

static void upload_twice(bool in_stream) {
    int *pinned, *cells;
    OK(cudaMallocHost(&pinned, 64));
    OK(cudaMalloc(&cells, 64));
    for (int i = 0; i < 2; i++) {
        in_stream ? OK(cudaLaunchHostFunc(0, refill, pinned)) : refill(pinned);
        OK(cudaMemcpyAsync(cells, pinned, 64, cudaMemcpyHostToDevice)); // @pinned_refilled_too_soon
    }
    OK(cudaDeviceSynchronize());
}

// expect: pass data-race which has not finished
SCENARIO(pinned_refilled_too_soon) {
    upload_twice(false);
}

// expect: pass
SCENARIO(pinned_refilled_in_the_stream) {
    upload_twice(true);
}

static std::atomic<int> uploads;

template <std::memory_order order> static void upload_when_told() {
    int *pinned, *cells;
    OK(cudaMallocHost(&pinned, 64));
    OK(cudaMalloc(&cells, 64));
    for (int i = 0; i < 3; i++) {
        while (uploads.load(std::memory_order_acquire) < i) continue;
        memset(pinned, i, 64);                                          // @end_of_copy_is_told_relaxed
        OK(cudaMemcpyAsync(cells, pinned, 64, cudaMemcpyHostToDevice)); // @end_of_copy_is_told_relaxed
        OK(cudaLaunchHostFunc(
            0, [](void *) { uploads.fetch_add(1, order); }, nullptr));
    }
    OK(cudaFree(cells));
    refill(pinned);
}

// expect: pass data-race whose end it has not heard of
SCENARIO(end_of_copy_is_told_relaxed) {
    upload_when_told<std::memory_order_relaxed>();
}

// expect: pass
SCENARIO(end_of_copy_is_released) {
    upload_when_told<std::memory_order_release>();
}

// The sleep lets the copy finish, so only the want of an order shows the fault.
static void upload_after_a_callback(bool in_its_stream) {
    int *pinned, *cells;
    OK(cudaMallocHost(&pinned, 64));
    OK(cudaMalloc(&cells, 64));
    cudaStream_t stream = new_stream(), other = new_stream();
    std::thread([] {}).join();
    OK(cudaMemcpyAsync(cells, pinned, 64, cudaMemcpyHostToDevice, stream)); // @callback_in_another_stream
    auto count = [](void *) { uploads++; };
    OK(cudaLaunchHostFunc(in_its_stream ? stream : other, count, nullptr));
    while (!uploads) continue;
    std::this_thread::sleep_for(std::chrono::seconds(2));
    memset(pinned, 1, 64); // @callback_in_another_stream
}

// expect: pass data-race whose end it has not heard of
SCENARIO(callback_in_another_stream) {
    upload_after_a_callback(false);
}

// expect: pass
SCENARIO(callback_after_the_copy) {
    upload_after_a_callback(true);
}

// expect: pass data-race only once its stream has come
SCENARIO(memory_from_a_pool) {
    cudaMemPool_t pool;
    int *cells;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMallocFromPoolAsync(&cells, 64, pool, new_stream())); // @memory_from_a_pool
    OK(cudaMemsetAsync(cells, 0, 64, new_stream()));             // @memory_from_a_pool
}

// One thread writes and then launches. The other learns that it has by a relaxed flag, and waits for a
// stream.
static void hand_over_by_stream(bool same, bool joined) {
    static int note;
    std::atomic<bool> launched{false};
    cudaStream_t first = new_stream(), second = same ? first : new_stream();
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    int *cell = device_flag(), *own = device_flag();
    put<<<1, 1, 0, first>>>(cell, 0);
    std::thread other([&] {
        note = 1; // @another_stream_tells_nothing
        put<<<1, 1, 0, first>>>(cell, 1);
        if (joined) OK(cudaEventRecord(event, first)), OK(cudaStreamWaitEvent(second, event));
        launched.store(true, std::memory_order_relaxed);
    });
    while (!launched.load(std::memory_order_relaxed)) continue;
    put<<<1, 1, 0, second>>>(own, 1);
    OK(cudaStreamSynchronize(second));
    REQUIRE(note == 1); // @another_stream_tells_nothing
    other.join();
}

// expect: pass
SCENARIO(streams_pass_on_what_was_known) {
    hand_over_by_stream(true, false);
    hand_over_by_stream(false, true);
}

// expect: pass data-race host threads race
SCENARIO(another_stream_tells_nothing) {
    hand_over_by_stream(false, false);
}

__global__ void meet(int *arrived) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) continue; // @reset_beside_a_wait
}

// expect: pass data-race cudaMemsetAsync races with a kernel
SCENARIO(reset_beside_a_wait) {
    int *arrived = device_flag();
    OK(cudaMemsetAsync(arrived, 0, sizeof *arrived, new_stream())); // @reset_beside_a_wait
    meet<<<1, 1, 0, new_stream()>>>(arrived);
}

__global__ void raise_and_wait(int *flag, int *raised) {
    atomicExch(flag, 1);
    while (!atomicAdd(raised, 0) || !atomicAdd(flag, 0)) continue; // @reset_lands_late
}

// expect: fail missed-signal no stream or event puts cudaMemsetAsync before kernel raise_and_wait
SCENARIO(reset_lands_late) {
    int *flag = device_flag(), *raised = device_flag();
    cudaStream_t other = new_stream();
    raise_and_wait<<<1, 1, 0, new_stream()>>>(flag, raised);
    OK(cudaMemsetAsync(flag, 0, sizeof *flag, other)); // @reset_lands_late
    OK(cudaMemsetAsync(raised, 1, sizeof *raised, other));
}

static void count_in_two_functions(bool in_one_stream, cudaHostFn_t count) {
    cudaStream_t first = new_stream(), second = in_one_stream ? first : new_stream();
    OK(cudaLaunchHostFunc(first, count, nullptr));
    OK(cudaLaunchHostFunc(second, count, nullptr));
    OK(cudaDeviceSynchronize());
}

static int calls;

static void count_call(void *) {
    calls++; // @functions_of_two_streams
}

// expect: pass data-race two host functions that no stream or event orders
SCENARIO(functions_of_two_streams) {
    count_in_two_functions(false, count_call);
}

// expect: pass
SCENARIO(functions_that_do_not_race) {
    static std::mutex mutex;
    count_in_two_functions(true, count_call);
    count_in_two_functions(false, [](void *) { std::lock_guard<std::mutex>{mutex}, calls++; });
    count_in_two_functions(false, [](void *) { uploads.fetch_add(1, std::memory_order_relaxed); });
    count_in_two_functions(false, [](void *) {
        static thread_local int own;
        std::vector<int> scratch(9, own++);
        std::string text = std::to_string(scratch[3]) + std::string(40, ' ');
    });
}

static void meet_after_upload(int value) {
    int *arrived = device_flag();
    OK(cudaMemcpy(arrived, &value, sizeof value, cudaMemcpyHostToDevice)); // @reset_is_only_staged
    meet<<<1, 1, 0, new_stream(cudaStreamNonBlocking)>>>(arrived);
}

// expect: pass data-race may return before its bytes have reached the device
SCENARIO(reset_is_only_staged) {
    meet_after_upload(0);
}

// expect: pass
SCENARIO(upload_may_be_a_signal) {
    meet_after_upload(1);
}

// expect: pass data-race host threads race
SCENARIO(freed_under_a_host_function) {
    int *cell = new int[1];
    auto mark = [](void *cell) { *(int *)cell = 1; }; // @freed_under_a_host_function
    OK(cudaLaunchHostFunc(new_stream(), mark, cell));
    std::this_thread::sleep_for(std::chrono::seconds(2));
    delete[] cell; // @freed_under_a_host_function
}
