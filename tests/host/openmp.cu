// OpenMP threads that drive streams.
#include "scenario.h"

#include <cuda/atomic>
#include <omp.h>

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

__global__ void square(int *cell) {
    *cell *= *cell;
}

__global__ void consume(int *flag) {
    while (!Flag(*flag).load()) continue; // @held_across_sync
}

static void report(int *sum, int value) {
#pragma omp critical // @reentry
    *sum += value;
}

static void report_apart(int *sum, int value) {
#pragma omp critical(results)
    *sum += value;
}

static void squares(void (*add)(int *, int)) {
    int sum = 0;
#pragma omp parallel for schedule(dynamic)
    for (int item = 0; item < 6; item++) {
#pragma omp critical // @reentry
        {
            int *cell, value = item;
            OK(cudaMalloc(&cell, sizeof value));
            OK(cudaMemcpyAsync(cell, &value, sizeof value, cudaMemcpyHostToDevice, cudaStreamPerThread));
            square<<<1, 1, 0, cudaStreamPerThread>>>(cell);
            OK(cudaMemcpyAsync(&value, cell, sizeof value, cudaMemcpyDeviceToHost, cudaStreamPerThread));
            OK(cudaStreamSynchronize(cudaStreamPerThread));
            add(&sum, value);
        }
    }
    REQUIRE(sum == 55);
}

// expect: fail host-deadlock the critical section, which it already holds
SCENARIO(reentry) {
    squares(report);
}

// expect: pass
SCENARIO(reentry_fixed) {
    squares(report_apart);
}

static void pipeline(bool waits_inside) {
    int *flag;
    cudaStream_t stream;
    OK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    OK(cudaStreamCreate(&stream));
    *flag = 0;
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 1) {
#pragma omp critical(gpu) // @held_across_sync
        {
            consume<<<1, 1, 0, stream>>>(flag);
            if (waits_inside) OK(cudaStreamSynchronize(stream)); // @held_across_sync
        }
        OK(cudaStreamSynchronize(stream));
    } else if (omp_get_thread_num() == 2) {
#pragma omp critical(gpu)     // @held_across_sync
        Flag(*flag).store(1); // @held_across_sync
    }
}

// expect: fail host-deadlock holds the critical section `gpu` and waits in cudaStreamSynchronize
SCENARIO(held_across_sync) {
    pipeline(true);
}

// expect: pass
SCENARIO(held_across_sync_fixed) {
    pipeline(false);
}

static void meet(){
#pragma omp barrier // @barrier_in_branch @barrier_in_critical
}

// expect: fail host-deadlock at an OpenMP barrier
SCENARIO(barrier_in_branch) {
#pragma omp parallel
    if (omp_get_thread_num() == 2) meet();
}

// expect: fail host-deadlock holds the critical section
SCENARIO(barrier_in_critical) {
#pragma omp parallel
#pragma omp critical // @barrier_in_critical
    meet();
}

// expect: fail host-deadlock two host threads each hold
SCENARIO(lock_order) {
    omp_lock_t locks[2];
    for (omp_lock_t &lock : locks) omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        int me = omp_get_thread_num();
        omp_set_lock(&locks[me]);     // @lock_order
        omp_set_lock(&locks[1 - me]); // @lock_order
        for (omp_lock_t &lock : locks) omp_unset_lock(&lock);
    }
}

// expect: pass
SCENARIO(sharing) {
    long sum = 0, order = 0, singles = 0, sections = 0, inner = 0;
    double half = 0;
#pragma omp parallel reduction(+ : sum, half)
    {
        int copied = 0;
#pragma omp for schedule(guided, 3) nowait
        for (int i = 20; i > 0; i -= 2) sum += i;
#pragma omp for schedule(runtime)
        for (size_t i = 0; i < (size_t)omp_get_num_threads(); i++) half += 0.5;
#pragma omp for ordered
        for (int i = 1; i <= 6; i++)
#pragma omp ordered
            order = order * 10 + i;
#pragma omp for ordered schedule(dynamic, 2)
        for (int i = 7; i <= 9; i++)
#pragma omp ordered
            order = order * 10 + i;
#pragma omp single copyprivate(copied)
        copied = ++singles + 4;
        REQUIRE(copied == 5);
#pragma omp sections
        {
#pragma omp atomic
            sections += 1;
#pragma omp section
#pragma omp atomic
            sections += 10;
        }
#pragma omp parallel
#pragma omp atomic
        inner += omp_get_num_threads();
    }
    REQUIRE(sum == 110 && half == 2 && order == 123456789 && singles == 1 && sections == 11 && inner == 4);
}

// expect: fail crash
SCENARIO(ready_too_early) {
    static bool ready;
    int *table, one = 1;
    OK(cudaMalloc(&table, sizeof one));
    OK(cudaMemset(table, 0, sizeof one));
#pragma omp parallel num_threads(2)
    {
        if (!ready) {
            ready = true;
            cudaMemcpy(table, &one, sizeof one, cudaMemcpyHostToDevice);
        }
        int got = 0;
        cudaMemcpy(&got, table, sizeof got, cudaMemcpyDeviceToHost);
        REQUIRE(got == 1);
    }
}

static int fibonacci(int n) {
    if (n < 2) return n;
    int a, b;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 3)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

// expect: pass
SCENARIO(tasks) {
    int results[5] = {}, chained = 1;
#pragma omp parallel num_threads(3)
    {
#pragma omp single
        for (int i = 0; i < 4; i++)
#pragma omp task
            results[i] = fibonacci(i + 3);
        REQUIRE(results[0] == 2 && results[3] == 8);
#pragma omp single nowait
        {
            for (int i = 2; i < 5; i++)
#pragma omp task depend(inout : chained)
                chained = chained * i + 1;
#pragma omp task
            results[4] = 1;
        }
    }
    REQUIRE(chained == 41 && results[4]);
}

// Readers of one item run side by side, between its writers. There are more than are ever compared.
// expect: pass
SCENARIO(tasks_with_dependences) {
    int item = 0, met = 0, sum = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int round = 1; round <= 20; round++) {
#pragma omp task depend(out : item) if (round % 5)
        REQUIRE(++item == round);
        for (int reader = 0; reader < 2; reader++)
#pragma omp task depend(in : item)
        {
            Flag(met)++;
            while (round == 1 && Flag(met) < 2) continue;
            REQUIRE(item == round);
        }
#pragma omp task depend(in : item) depend(mutexinoutset : sum)
        sum += item;
    }
    REQUIRE(sum == 210 && met == 40);
}

// expect: fail crash exited with status 1
SCENARIO(taskwait_leaves_grandchildren) {
    int done = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
#pragma omp task
        Flag{done} = 1;
#pragma omp taskwait
        REQUIRE(Flag(done));
    }
}

// expect: fail crash exited with status 1
SCENARIO(exclusion_is_no_order) {
    int last = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 2; i++)
#pragma omp task depend(mutexinoutset : last)
        REQUIRE(last++ == i);
}

// expect: pass
SCENARIO(loops_of_tasks) {
    int hits[11] = {}, tasks = 0;
    bool is_new = true;
    volatile unsigned long long last = 10;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp taskloop grainsize(3) firstprivate(is_new)
        for (int i = -1; i < 10; i++) hits[i + 1]++, Flag(tasks) += is_new, is_new = false;
#pragma omp taskloop num_tasks(20)
        for (int i = 10; i >= 0; i -= 2) hits[i]++;
#pragma omp taskloop nogroup
        for (unsigned long long i = 1; i < last; i += 2) hits[i]++;
#pragma omp taskloop
        for (int i = 10; i < (int)last; i++) hits[i]++;
    }
    for (int count : hits) REQUIRE(count == 2);
    REQUIRE(tasks == 3);
}

// expect: fail host-deadlock two host threads each hold
SCENARIO(tasks_take_two_locks) {
    omp_lock_t locks[2];
    for (omp_lock_t &lock : locks) omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 2; i++)
#pragma omp task
    {
        omp_set_lock(&locks[i]);
        omp_set_lock(&locks[1 - i]); // @tasks_take_two_locks
        for (omp_lock_t &lock : locks) omp_unset_lock(&lock);
    }
}

// expect: fail crash exited with status 1
SCENARIO(taskgroup_leaves_earlier_tasks) {
    int done = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        Flag{done} = 1;
#pragma omp taskgroup
#pragma omp task
        Flag{done} |= 0;
        REQUIRE(Flag(done));
    }
}

// expect: pass
SCENARIO(reductions_over_tasks) {
    int sum = 0, product = 1, of_team = 0;
    volatile int none = 0;
#pragma omp parallel num_threads(3) reduction(task, + : of_team)
#pragma omp single
    {
#pragma omp taskloop reduction(+ : sum)
        for (int i = 1; i <= 10; i++) sum += i;
#pragma omp taskloop reduction(+ : sum)
        for (int i = 0; i < none; i++) sum++;
#pragma omp taskgroup task_reduction(* : product) task_reduction(+ : sum)
        for (int i = 2; i <= 4; i++)
#pragma omp task in_reduction(* : product) in_reduction(+ : of_team)
        {
            product *= i, of_team += i;
#pragma omp task in_reduction(* : product)
            product *= 2;
        }
    }
    REQUIRE(sum == 55 && product == 192 && of_team == 9);
}

// expect: pass
SCENARIO(depend_objects) {
    int item = 1;
    omp_depend_t updates, reads;
#pragma omp depobj(updates) depend(inout : item)
#pragma omp depobj(reads) depend(in : item)
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task depend(depobj : updates)
        item += 2;
#pragma omp task depend(depobj : reads)
        REQUIRE(item == 3);
#pragma omp task depend(depobj : updates)
        item *= 5;
#pragma omp taskwait depend(in : item)
        REQUIRE(item == 15);
    }
}

// expect: pass
SCENARIO(cancellation_is_off) {
    int runs = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp for
        for (int i = 0; i < 4; i++) {
#pragma omp cancel for
            Flag(runs)++;
        }
#pragma omp cancel parallel
#pragma omp barrier
        REQUIRE(runs == 4);
    }
}

static void square_in_a_detached_task(int threads, bool fulfils) {
    int *cell;
    OK(cudaMallocHost(&cell, sizeof *cell));
    *cell = 7;
#pragma omp parallel num_threads(threads)
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) depend(out : cell)
        {
            square<<<1, 1>>>(cell);
            auto fulfil = [](void *event) { omp_fulfill_event((omp_event_handle_t)(uintptr_t)event); };
            if (fulfils) OK(cudaLaunchHostFunc(0, fulfil, (void *)event));
        }
#pragma omp task depend(in : cell)
        REQUIRE(*cell == 49);
    }
}

// expect: pass
SCENARIO(detached_tasks) {
    for (int threads : {1, 2}) square_in_a_detached_task(threads, true);
}

// expect: fail missed-signal OpenMP tasks
SCENARIO(event_never_fulfilled) {
    square_in_a_detached_task(2, false);
}

// expect: pass
SCENARIO(wavefront_by_doacross) {
    int paths[6][5], chain[9] = {1};
    for (auto &row : paths)
        for (int &cell : row) cell = 1;
#pragma omp parallel
    {
#pragma omp for ordered(2)
        for (int i = 1; i < 6; i++)
            for (int j = 1; j < 5; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
                paths[i][j] = paths[i - 1][j] + paths[i][j - 1];
#pragma omp ordered depend(source)
            }
#pragma omp for ordered(1) schedule(dynamic, 2)
        for (size_t i = 1; i < (size_t)paths[1][4] + 4; i++) {
#pragma omp ordered depend(sink : i - 1)
            chain[i] = 2 * chain[i - 1];
#pragma omp ordered depend(source)
        }
    }
    REQUIRE(paths[5][4] == 126 && chain[8] == 256);
}

// expect: fail host-deadlock
SCENARIO(doacross_under_a_lock) {
    int chain[5] = {1};
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel for ordered(1)
    for (int i = 1; i < 5; i++) {
        omp_set_lock(&lock); // @doacross_under_a_lock
#pragma omp ordered depend(sink : i - 1)
        chain[i] = 2 * chain[i - 1];
#pragma omp ordered depend(source)
        omp_unset_lock(&lock);
    }
}

// expect: pass
SCENARIO(scan_and_reduction_over_tasks) {
    int running = 0, sum = 0, sums[9];
#pragma omp parallel
    {
#pragma omp for reduction(inscan, + : running)
        for (int i = 0; i < 9; i++) {
            running += i;
#pragma omp scan inclusive(running)
            sums[i] = running;
        }
#pragma omp for reduction(task, + : sum) schedule(dynamic)
        for (int i = 0; i < 9; i++) {
#pragma omp task in_reduction(+ : sum)
            sum += sums[i];
        }
    }
    REQUIRE(running == 36 && sums[4] == 10 && sum == 120);
}
