// expect: tests-on-the-gpu
// Picks the primes out of a list. The kernel tests a batch at a time
// and posts the verdicts in a mailbox. One host thread drives the GPU,
// while another empties the mailbox into the list of results.
#include <cuda/atomic>

using Counter = cuda::atomic_ref<int, cuda::thread_scope_system>;

constexpr int BATCH = 32;

// All three point to mapped memory.
struct Mailbox {
    int *posted, *collected; // counts of batches, which start as 0
    int *prime;              // for each of a batch: the number if prime, or else 0
};

static bool is_prime(int number) {
    for (int d = 2; d * d <= number; d++) {
        if (number % d == 0) return false;
    }
    return number > 1;
}

__global__ void search(const int *numbers, int n, Mailbox box) {
    Counter posted(*box.posted), collected(*box.collected);
    for (int batch = 0; batch * BATCH < n; batch++) {
        int i = batch * BATCH + threadIdx.x;
        int verdict = i < n ? numbers[i] : 0;

        while (collected.load(cuda::memory_order_acquire) < batch) {
        }
        box.prime[threadIdx.x] = verdict;
        __syncthreads();
        if (threadIdx.x == 0) posted.store(batch + 1, cuda::memory_order_release);
    }
}

static void drive(const int *numbers, int n, Mailbox box, cudaStream_t stream) {
#pragma omp critical
    search<<<1, BATCH, 0, stream>>>(numbers, n, box);

    // Outside the section: the kernel cannot end without the collector.
    cudaStreamSynchronize(stream);
}

static void collect(int n, Mailbox box, int *primes, int *count) {
    Counter posted(*box.posted), collected(*box.collected);
    for (int batch = 0; batch * BATCH < n; batch++) {
        while (posted.load(cuda::memory_order_acquire) <= batch) {
        }
#pragma omp critical
        for (int i = 0; i < BATCH; i++) {
            if (is_prime(box.prime[i])) primes[(*count)++] = box.prime[i];
        }
        collected.store(batch + 1, cuda::memory_order_release);
    }
}

// `numbers` is on the device. `primes` and `count`, which starts as 0,
// are in ordinary host memory.
void find_primes(const int *numbers, int n, Mailbox box, int *primes, int *count) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);

#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        drive(numbers, n, box, stream);
#pragma omp section
        collect(n, box, primes, count);
    }

    cudaStreamDestroy(stream);
}
