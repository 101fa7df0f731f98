// Kernels, streams and the host waiting for each other.
#include "streams.h"

#include <cuda/atomic>
#include <mutex>
#include <semaphore.h>
#include <thread>
#include <unistd.h>

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

__global__ void consume(int *flag) {
    while (!Flag(*flag).load()) continue; // @first_launch @loaded @default_stream @same_stream @free_waits
}

__global__ void produce(int *flag) {
    Flag(*flag).store(1);
}

__global__ void put(int *cell, int value) {
    *cell = value; // @unordered_streams
}

__global__ void echo(int *ping, int *pong, int rounds) {
    for (int round = 1; round <= rounds; round++) {
        while (Flag(*ping).load() < round) continue; // @both_wait
        Flag(*pong).store(round);
    }
}

static int *host_flag() {
    int *flag;
    OK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    *flag = 0;
    return flag;
}

static void load_kernels() {
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, produce));
    OK(cudaFuncGetAttributes(&attributes, put));
}

// expect: fail stream-wait is not loaded yet
SCENARIO(first_launch) {
    int *flag = device_flag();
    consume<<<1, 1, 0, new_stream()>>>(flag);
    produce<<<1, 1, 0, new_stream()>>>(flag); // @first_launch
    OK(cudaDeviceSynchronize());
}

// expect: fail host-deadlock is not loaded yet
SCENARIO(first_launch_after_a_host_function) {
    static sem_t gate;
    int *flag = device_flag();
    cudaStream_t stream = new_stream();
    sem_init(&gate, 0, 0);
    OK(cudaLaunchHostFunc(
        new_stream(), [](void *) { sem_wait(&gate); }, nullptr));
    produce<<<1, 1, 0, stream>>>(flag); // @first_launch_after_a_host_function
    OK(cudaStreamSynchronize(stream));
    sem_post(&gate);
}

// expect: pass stream-wait does not promise
SCENARIO(loaded) {
    int *flag = device_flag();
    load_kernels();
    consume<<<1, 1, 0, new_stream()>>>(flag);
    produce<<<1, 1, 0, new_stream()>>>(flag); // @loaded
    OK(cudaDeviceSynchronize());
}

// expect: pass stream-wait does not promise
SCENARIO(loaded_eagerly) {
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    int *flag = device_flag();
    consume<<<1, 1, 0, new_stream()>>>(flag);
    produce<<<1, 1, 0, new_stream()>>>(flag); // @loaded_eagerly
    OK(cudaDeviceSynchronize());
}

// Being launched first is no promise of running first.
// expect: pass stream-wait does not promise
SCENARIO(producer_first) {
    int *flag = device_flag();
    produce<<<1, 1, 0, new_stream()>>>(flag); // @producer_first
    consume<<<1, 1, 0, new_stream()>>>(flag);
    OK(cudaDeviceSynchronize());
}

// expect: fail stream-wait cudaStreamNonBlocking
SCENARIO(default_stream) {
    int *flag = device_flag();
    load_kernels();
    consume<<<1, 1, 0, new_stream()>>>(flag);
    produce<<<1, 1>>>(flag); // @default_stream
    OK(cudaDeviceSynchronize());
}

// expect: pass stream-wait does not promise
SCENARIO(per_thread_stream) {
    int *flag = device_flag();
    load_kernels();
    consume<<<1, 1, 0, new_stream()>>>(flag);
    produce<<<1, 1, 0, cudaStreamPerThread>>>(flag); // @per_thread_stream
    OK(cudaDeviceSynchronize());
}

// expect: fail stream-wait is queued behind
SCENARIO(same_stream) {
    int *flag = device_flag(), *other = device_flag();
    load_kernels();
    consume<<<1, 1>>>(flag);
    put<<<1, 1>>>(other, 1);
    produce<<<1, 1>>>(flag); // @same_stream
}

__global__ void meet(int *flags, int rank) {
    Flag(flags[rank]).store(1);
    while (!Flag(flags[1 - rank]).load()) continue; // @ranks_in_one_stream
}

// expect: fail stream-wait is queued behind
SCENARIO(ranks_in_one_stream) {
    int *flags;
    OK(cudaMalloc(&flags, 2 * sizeof *flags));
    OK(cudaMemset(flags, 0, 2 * sizeof *flags));
    for (int rank = 0; rank < 2; rank++) meet<<<1, 1>>>(flags, rank); // @ranks_in_one_stream
}

__global__ void count_to_five(int *count, int round) {
    Flag(*count) += round;
    while (Flag(*count).load() < 5) continue; // @next_round_is_no_cure
}

// The second launch would end the wait, but it is not what the first was meant to wait for.
// expect: fail missed-signal
SCENARIO(next_round_is_no_cure) {
    int *count = device_flag();
    for (int round = 1; round < 3; round++) count_to_five<<<1, 4>>>(count, round);
}

// expect: fail stream-wait waits for an event
SCENARIO(event_cycle) {
    int *flag = device_flag();
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t done;
    OK(cudaEventCreate(&done));
    load_kernels();
    consume<<<1, 1, 0, first>>>(flag);
    OK(cudaEventRecord(done, first));
    OK(cudaStreamWaitEvent(second, done)); // @event_cycle
    produce<<<1, 1, 0, second>>>(flag);    // @event_cycle
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(event_order) {
    int *flag = device_flag(), *cell = device_flag(), value = 0;
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t done;
    OK(cudaEventCreate(&done));
    put<<<1, 1, 0, first>>>(cell, 1);
    produce<<<1, 1, 0, first>>>(flag);
    OK(cudaEventRecord(done, first));
    OK(cudaStreamWaitEvent(second, done));
    consume<<<1, 1, 0, second>>>(flag);
    put<<<1, 1, 0, second>>>(cell, 2);
    OK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
    REQUIRE(value == 2);
}

// expect: fail data-race
SCENARIO(unordered_streams) {
    int *cell = device_flag();
    put<<<1, 1, 0, new_stream()>>>(cell, 1);
    put<<<1, 1, 0, new_stream()>>>(cell, 2);
}

// expect: fail stream-wait cudaMemcpy
SCENARIO(flag_by_blocking_copy) {
    int *flag = device_flag(), one = 1;
    consume<<<1, 1, 0, new_stream()>>>(flag);
    OK(cudaMemcpy(flag, &one, sizeof one, cudaMemcpyHostToDevice)); // @flag_by_blocking_copy
}

// expect: pass stream-wait does not promise
SCENARIO(flag_by_overlapping_copy) {
    int *flag = device_flag(), one = 1;
    consume<<<1, 1, 0, new_stream(cudaStreamNonBlocking)>>>(flag);
    OK(cudaMemcpy(flag, &one, sizeof one, cudaMemcpyHostToDevice)); // @flag_by_overlapping_copy
}

// expect: fail host-deadlock cudaFree waits for all work
SCENARIO(free_waits) {
    int *flag = host_flag(), *spare = device_flag();
    consume<<<1, 1, 0, new_stream(cudaStreamNonBlocking)>>>(flag);
    OK(cudaFree(spare));  // @free_waits
    Flag(*flag).store(1); // @free_waits
}

// expect: pass
SCENARIO(free_in_stream) {
    int *flag = host_flag(), *spare;
    cudaStream_t side = new_stream();
    OK(cudaMallocAsync(&spare, sizeof *spare, side));
    consume<<<1, 1, 0, new_stream()>>>(flag);
    OK(cudaFreeAsync(spare, side));
    usleep(1000);
    Flag(*flag).store(1);
}

// expect: pass stream-wait cudaHostAlloc returns
SCENARIO(allocation_may_wait) {
    int *flag = host_flag(), *more;
    consume<<<1, 1, 0, new_stream()>>>(flag);
    OK(cudaHostAlloc(&more, sizeof *more, 0)); // @allocation_may_wait
    Flag(*flag).store(1);
}

static void queue_behind_gate(int launches) {
    int *gate = host_flag(), *cell = device_flag();
    load_kernels();
    consume<<<1, 1>>>(gate);
    for (int i = 0; i < launches; i++) put<<<1, 1>>>(cell, i); // @queue_full
    Flag(*gate).store(1);                                      // @queue_full
}

// expect: fail host-deadlock finds it full
SCENARIO(queue_full) {
    queue_behind_gate(3000);
}

// expect: pass
SCENARIO(queue_with_room) {
    queue_behind_gate(100);
}

static void pairs_behind_gate(int pairs, void (*follow)()) {
    int *gate = host_flag(), *cell = device_flag();
    load_kernels();
    consume<<<1, 1>>>(gate);
    for (int i = 0; i < pairs; i++) put<<<1, 1>>>(cell, i), follow();
    Flag(*gate).store(1);
}

template <unsigned FLAGS> static void record_event() {
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, FLAGS));
    OK(cudaEventRecord(event));
}

static void queue_function() {
    OK(cudaLaunchHostFunc(
        0, [](void *) {}, nullptr));
}

// expect: fail host-deadlock finds it full
SCENARIO(queue_full_of_timed_events) {
    pairs_behind_gate(520, record_event<cudaEventDefault>);
}

// expect: pass
SCENARIO(queue_with_untimed_events) {
    pairs_behind_gate(520, record_event<cudaEventDisableTiming>);
}

// expect: fail host-deadlock finds it full
SCENARIO(queue_full_of_host_functions) {
    pairs_behind_gate(60, queue_function);
}

// expect: pass
SCENARIO(queue_with_some_host_functions) {
    pairs_behind_gate(50, queue_function);
}

// expect: pass stream-wait dozens of streams
SCENARIO(many_streams_beside_a_spin) {
    pairs_behind_gate(40, [] { new_stream(); });
}

// expect: pass
SCENARIO(short_lived_streams_beside_a_spin) {
    pairs_behind_gate(40, [] { OK(cudaStreamDestroy(new_stream())); });
}

static void copy_on_host_behind_gate(bool in_graph) {
    int *gate = host_flag(), *from = host_flag(), *to = host_flag();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t launchable;
    if (in_graph) OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    consume<<<1, 1, 0, stream>>>(gate);
    OK(cudaMemcpyAsync(to, from, sizeof *to, cudaMemcpyHostToDevice, stream)); // @pinned_to_pinned_waits
    if (in_graph) {
        OK(cudaStreamEndCapture(stream, &graph));
        OK(cudaGraphInstantiate(&launchable, graph));
        OK(cudaGraphLaunch(launchable, stream));
    }
    Flag(*gate).store(1);
}

// expect: fail host-deadlock both sides are host memory
SCENARIO(pinned_to_pinned_waits) {
    copy_on_host_behind_gate(false);
}

// expect: pass
SCENARIO(pinned_to_pinned_in_a_graph) {
    copy_on_host_behind_gate(true);
}

// expect: inconclusive missed-signal it seems that
SCENARIO(polls_and_counts) {
    int *flag = host_flag();
    unsigned long polls = 0;
    while (!Flag(*flag).load()) polls++; // @polls_and_counts
    printf("%lu\n", polls);
}

// The other thread might yet set the flag, for all that can be proved.
// expect: inconclusive host-deadlock it seems that the main thread waits in cudaFree
SCENARIO(beside_a_heartbeat) {
    std::thread([] {
        for (;; usleep(100000)) time(nullptr);
    }).detach();
    free_waits();
}

// expect: fail host-deadlock not pinned
SCENARIO(pageable_copy_waits) {
    int *flag = host_flag(), *cell = device_flag(), value;
    cudaStream_t stream = new_stream();
    consume<<<1, 1, 0, stream>>>(flag);
    OK(cudaMemcpyAsync(&value, cell, sizeof value, cudaMemcpyDeviceToHost, stream)); // @pageable_copy_waits
    *(volatile int *)flag = 1;                                                       // @pageable_copy_waits
}

// expect: fail host-deadlock would queue kernel produce
SCENARIO(launch_after_sync) {
    int *flag = device_flag();
    consume<<<1, 1, 0, new_stream()>>>(flag);
    OK(cudaDeviceSynchronize());              // @launch_after_sync
    produce<<<1, 1, 0, new_stream()>>>(flag); // @launch_after_sync
}

// expect: fail host-deadlock keeps calling cudaStreamQuery
SCENARIO(query_before_flag) {
    int *flag = host_flag();
    consume<<<1, 1>>>(flag);
    while (cudaStreamQuery(0) == cudaErrorNotReady) usleep(50); // @query_before_flag
    Flag(*flag).store(1);                                       // @query_before_flag
}

// expect: pass
SCENARIO(query_and_count) {
    int *flag = host_flag();
    long polls = 0;
    consume<<<1, 1>>>(flag);
    while (cudaStreamQuery(0) == cudaErrorNotReady)
        if (++polls == 3000) Flag(*flag).store(1);
    REQUIRE(polls >= 3000);
}

// expect: pass
SCENARIO(ping_pong) {
    volatile int *ping = host_flag(), *pong = host_flag();
    echo<<<1, 1>>>((int *)ping, (int *)pong, 50);
    for (int round = 1; round <= 50; round++) {
        *ping = round;
        while (*pong != round) continue;
    }
}

// expect: fail host-deadlock spins on ping in host memory while the main thread spins on pong
SCENARIO(both_wait) {
    volatile int *ping = host_flag(), *pong = host_flag();
    echo<<<1, 1>>>((int *)ping, (int *)pong, 1);
    while (*pong != 1) continue; // @both_wait
    *ping = 1;
}

// expect: fail missed-signal every kernel has finished
SCENARIO(host_waits_for_wrong_value) {
    volatile int *flag = host_flag();
    produce<<<1, 1>>>((int *)flag);
    while (*flag != 2) continue; // @host_waits_for_wrong_value
}

// expect: fail missed-signal keeps calling cudaMemcpy
SCENARIO(polls_by_copying) {
    int *flag = device_flag(), value = 0;
    produce<<<1, 1>>>(flag);
    while (value != 2)
        OK(cudaMemcpy(&value, flag, sizeof value, cudaMemcpyDeviceToHost)); // @polls_by_copying
}

// expect: fail crash status 1
SCENARIO(reads_before_the_copy) {
    int *cell = device_flag(), *result = host_flag();
    put<<<1, 1>>>(cell, 7);
    OK(cudaMemcpyAsync(result, cell, sizeof *cell, cudaMemcpyDeviceToHost));
    REQUIRE(*result == 7); // @reads_before_the_copy
}

static std::mutex journal;

static void CUDART_CB write_journal(void *) {
    std::lock_guard<std::mutex> hold(journal); // @callback_wants_mutex
}

// expect: fail host-deadlock the mutex `journal`
SCENARIO(callback_wants_mutex) {
    std::lock_guard<std::mutex> hold(journal);         // @callback_wants_mutex
    OK(cudaLaunchHostFunc(0, write_journal, nullptr)); // @callback_wants_mutex
    OK(cudaStreamSynchronize(0));                      // @callback_wants_mutex
}

static void CUDART_CB free_it(cudaStream_t, cudaError_t, void *memory) {
    REQUIRE(cudaFree(memory) == cudaErrorNotPermitted); // @cuda_in_callback
}

// expect: fail api-misuse error 800
SCENARIO(cuda_in_callback) {
    OK(cudaStreamAddCallback(0, free_it, device_flag(), 0));
    OK(cudaDeviceSynchronize());
}

static sem_t ready;

static void CUDART_CB wait_until_ready(void *) {
    sem_wait(&ready); // @callback_waits_for_main @callbacks_in_two_streams
}

static void CUDART_CB say_ready(void *) {
    sem_post(&ready);
}

// expect: fail host-deadlock would signal it
SCENARIO(callback_waits_for_main) {
    OK(cudaLaunchHostFunc(0, wait_until_ready, nullptr));
    OK(cudaDeviceSynchronize()); // @callback_waits_for_main
    sem_post(&ready);            // @callback_waits_for_main
}

// expect: fail host-deadlock one at a time
SCENARIO(callbacks_in_two_streams) {
    OK(cudaLaunchHostFunc(new_stream(), wait_until_ready, nullptr));
    OK(cudaLaunchHostFunc(new_stream(), say_ready, nullptr)); // @callbacks_in_two_streams
    OK(cudaDeviceSynchronize());
}

static void CUDART_CB raise_flag(void *flag) {
    Flag(*(int *)flag).store(1); // @callback_behind_kernel
}

// expect: fail stream-wait is queued behind
SCENARIO(callback_behind_kernel) {
    int *flag = host_flag();
    consume<<<1, 1>>>(flag);
    OK(cudaLaunchHostFunc(0, raise_flag, flag)); // @callback_behind_kernel
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(callback_wakes_main) {
    OK(cudaLaunchHostFunc(new_stream(), say_ready, nullptr));
    sem_wait(&ready);
}

// expect: fail host-deadlock finds no room
SCENARIO(server_fills_the_gpu) {
    int *stop = host_flag(), *cell = device_flag();
    cudaStream_t side = new_stream();
    load_kernels();
    consume<<<2 * 108, 1024, 0, new_stream()>>>(stop); // @server_fills_the_gpu
    put<<<1, 1, 0, side>>>(cell, 1);                   // @server_fills_the_gpu
    OK(cudaStreamSynchronize(side));                   // @server_fills_the_gpu
    Flag(*stop).store(1);
}

// expect: fail not-resident fills the GPU
SCENARIO(no_room_for_the_producer) {
    int *flag = device_flag();
    load_kernels();
    cudaDeviceProp gpu;
    OK(cudaGetDeviceProperties(&gpu, 0));
    consume<<<2 * gpu.multiProcessorCount, 1024, 0, new_stream()>>>(flag);
    produce<<<1, 1, 0, new_stream()>>>(flag); // @no_room_for_the_producer
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(free_of_stream_memory_waits_for_nothing) {
    int *flag = host_flag(), *cell;
    cudaStream_t stream = new_stream();
    OK(cudaMallocAsync(&cell, sizeof *cell, stream));
    OK(cudaStreamSynchronize(stream));
    consume<<<1, 1, 0, stream>>>(flag);
    OK(cudaFree(cell));
    Flag(*flag).store(1);
}

__global__ void read_after(int *flag, int *cell) {
    while (!Flag(*flag).load()) continue;
    *cell += 1;
}

static void signal_behind_a_kernel(bool by_kernel) {
    int *flag = device_flag(), *cell = device_flag();
    cudaStream_t stream = new_stream();
    load_kernels();
    read_after<<<1, 1, 0, new_stream()>>>(flag, cell);
    put<<<1, 1, 0, stream>>>(cell, 1);
    if (by_kernel)
        produce<<<1, 1, 0, stream>>>(flag);
    else
        OK(cudaMemsetAsync(flag, 1, sizeof *flag, stream));
}

// expect: pass stream-wait does not promise
SCENARIO(kernel_signals_for_the_one_before) {
    signal_behind_a_kernel(true);
}

// expect: pass stream-wait does not promise
SCENARIO(fill_signals_for_the_kernel_before) {
    signal_behind_a_kernel(false);
}

__global__ void watch(int *flag) {
    for (long long start = clock64(); !cuda::atomic_ref<int>(*flag).load();)
        if (clock64() - start > 2000000000) __trap();
}

static void release_watcher_after(int milliseconds) {
    int *flag;
    OK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    *flag = 0;
    watch<<<1, 1>>>(flag);
    usleep(1000 * milliseconds);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(watchdog_outlasts_the_host) {
    release_watcher_after(100);
}

// expect: fail crash traps
SCENARIO(host_outlasts_the_watchdog) {
    release_watcher_after(9000);
}
