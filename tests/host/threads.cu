// Host threads, their locks and their clocks.
#include "scenario.h"

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <pthread.h>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using Guard = std::lock_guard<std::mutex>;
using Clock = std::chrono::steady_clock;

static std::mutex first, second, third;
static std::condition_variable changed;

static void both(std::mutex &outer, std::mutex &inner) {
    Guard a(outer); // @lock_order @lock_order_after_a_sleep @three_locks
    Guard b(inner); // @lock_order @lock_order_after_a_sleep @three_locks
}

// expect: fail host-deadlock two host threads each hold
SCENARIO(lock_order) {
    std::thread other([] { both(second, first); });
    both(first, second);
    other.join();
}

// On a real machine the sleep hides it nearly every time.
// expect: fail host-deadlock two host threads each hold
SCENARIO(lock_order_after_a_sleep) {
    std::thread other([] {
        std::this_thread::sleep_for(200ms);
        for (int i = 0; i < 20; i++) Guard warm_up(third);
        both(second, first);
    });
    both(first, second);
    other.join();
}

// expect: fail host-deadlock 3 host threads each hold
SCENARIO(three_locks) {
    std::thread a([] { both(second, third); }), b([] { both(third, first); });
    both(first, second);
    a.join();
    b.join();
}

// expect: pass
SCENARIO(locks_taken_together) {
    int sum = 0;
    auto add = [&](std::mutex &a, std::mutex &b) {
        for (int i = 0; i < 20; i++) {
            std::scoped_lock hold(a, b);
            sum++;
        }
    };
    std::thread other([&] { add(second, first); });
    add(first, second);
    other.join();
    REQUIRE(sum == 40);
}

// Each takes one, finds the other taken, and backs off. Only a fixed rule keeps them in step for ever.
// expect: pass
SCENARIO(locks_are_retried_in_step) {
    auto take_turns = [] {
        for (int i = 0; i < 3; i++) {
            std::scoped_lock{first, second}, cudaStreamQuery(0);
            std::scoped_lock{second, first}, cudaDeviceSynchronize();
        }
    };
    std::thread one(take_turns), two(take_turns);
    take_turns();
    one.join();
    two.join();
}

// expect: fail host-deadlock which it already holds
SCENARIO(relock) {
    first.lock(); // @relock
    first.lock(); // @relock
}

// expect: pass
SCENARIO(recursive_and_shared) {
    std::recursive_mutex recursive;
    std::shared_mutex table;
    std::scoped_lock outer(recursive);
    std::scoped_lock inner(recursive);
    std::shared_lock reading(table);
    std::thread([&] {
        std::shared_lock too(table);
        REQUIRE(!recursive.try_lock());
    }).join();
}

// expect: fail host-deadlock read-write lock
SCENARIO(upgrade) {
    std::shared_mutex table;
    std::shared_lock reading(table); // @upgrade
    std::unique_lock writing(table); // @upgrade
}

// expect: fail host-deadlock to end
SCENARIO(join_while_holding) {
    Guard hold(first);                          // @join_while_holding
    std::thread other([] { Guard in(first); }); // @join_while_holding
    other.join();                               // @join_while_holding
}

// expect: fail host-deadlock never released
SCENARIO(holder_has_ended) {
    std::thread([] { first.lock(); }).join(); // @holder_has_ended
    first.lock();                             // @holder_has_ended
}

// expect: fail missed-signal when nobody was waiting
SCENARIO(lost_wakeup) {
    std::thread other([] { changed.notify_one(); }); // @lost_wakeup
    std::unique_lock hold(first);
    changed.wait(hold); // @lost_wakeup
    other.join();
}

// expect: fail missed-signal when nobody was waiting
SCENARIO(flag_set_outside_the_mutex) {
    std::atomic<bool> ready{false};
    std::thread other([&] {
        std::this_thread::sleep_for(10ms);
        ready = true;
        changed.notify_one(); // @flag_set_outside_the_mutex
    });
    std::unique_lock hold(first);
    changed.wait(hold, [&] { return ready.load(); }); // @flag_set_outside_the_mutex
    other.join();
}

// expect: fail host-deadlock needs its lock
SCENARIO(waits_inside_another_lock) {
    bool ready = false;
    Guard outer(second); // @waits_inside_another_lock
    std::thread other([&] {
        std::scoped_lock hold(second); // @waits_inside_another_lock
        ready = true;
        changed.notify_one();
    });
    std::unique_lock hold(first);
    changed.wait(hold, [&] { return ready; }); // @waits_inside_another_lock
    other.join();
}

// expect: pass
SCENARIO(queue) {
    int waiting = 0, taken = 0;
    std::thread consumer([&] {
        for (std::unique_lock hold(first); taken < 30; taken++, waiting--) {
            changed.wait(hold, [&] { return waiting > 0; });
            changed.notify_all();
        }
    });
    for (int i = 0; i < 30; i++) {
        std::unique_lock hold(first);
        REQUIRE(changed.wait_for(hold, 5s, [&] { return waiting < 2; }));
        waiting++;
        changed.notify_all();
    }
    consumer.join();
}

// expect: fail missed-signal nobody is left
SCENARIO(promise_never_kept) {
    std::promise<int> promise;
    promise.get_future().get(); // @promise_never_kept
}

// expect: pass
SCENARIO(futures_and_once) {
    static std::once_flag once;
    static int runs;
    auto job = [] {
        try {
            std::call_once(once, [] {
                if (runs++ == 0) throw 1;
            });
        } catch (int) {
        }
        static thread_local std::unique_ptr<int> own(new int(21));
        return *own;
    };
    auto a = std::async(std::launch::async, job), b = std::async(std::launch::async, job);
    REQUIRE(a.get() + b.get() + job() == 63 && runs == 2);
}

// expect: fail missed-signal barrier
SCENARIO(barrier_too_large) {
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, nullptr, 2);
    pthread_barrier_wait(&meeting); // @barrier_too_large
}

// expect: pass
SCENARIO(long_sleep_beside_pollers) {
    std::atomic<bool> done{false};
    bool locked_done = false;
    std::thread spinner([&] {
        while (!done) continue;
    });
    std::thread poller([&] {
        for (;; std::this_thread::sleep_for(1ms))
            if (Guard hold(first); locked_done) return;
    });
    auto start = Clock::now();
    std::this_thread::sleep_for(1h);
    REQUIRE(Clock::now() - start >= 1h);
    done = true;
    if (Guard hold(first); true) locked_done = true;
    spinner.join();
    poller.join();
}

// expect: pass
SCENARIO(watches_the_clock) {
    for (auto end = Clock::now() + 3s; Clock::now() < end;) continue;
    for (time_t end = time(nullptr) + 2; time(nullptr) < end;) continue;
    std::unique_lock hold(first);
    REQUIRE(changed.wait_for(hold, 1min) == std::cv_status::timeout);
}

static volatile long counter;

// Their registers and stacks repeat, and all their progress is elsewhere.
// expect: pass
SCENARIO(progress_out_of_sight) {
    while (counter < 300) {
        Guard hold(first);
        counter = counter + 1;
        std::this_thread::yield();
    }
    while (counter && rand() % 100000 != 0) continue;
}

// expect: fail host-deadlock waiting too
SCENARIO(spin_for_each_other) {
    static std::atomic<bool> mine, yours;
    std::thread other([] {
        while (!mine) std::this_thread::yield(); // @spin_for_each_other
        yours = true;
    });
    while (!yours) continue; // @spin_for_each_other
    mine = true;
    other.join();
}

// expect: fail host-deadlock two host threads each hold
SCENARIO(watchdog_gives_up) {
    std::thread([] {
        std::this_thread::sleep_for(30s);
        abort();
    }).detach();
    lock_order();
}

static int tally;

// expect: pass data-race host threads race on tally
SCENARIO(one_side_locks) {
    std::thread other([] { tally++; }); // @one_side_locks
    {
        Guard guard(first);
        tally++; // @one_side_locks
    }
    other.join();
}

// expect: pass data-race host threads race
SCENARIO(two_different_locks) {
    int local = 0;
    std::thread other([&] { Guard{first}, local++; }); // @two_different_locks
    Guard{second}, local++;                            // @two_different_locks
    other.join();
}

// expect: pass data-race host threads race
SCENARIO(on_the_heap) {
    std::vector<char> bytes(16), copy(16);
    std::thread other([&] { bytes[4] = 1; }); // @on_the_heap
    memcpy(&copy[0], &bytes[0], copy.size()); // @on_the_heap
    other.join();
}

// expect: pass data-race host threads race
SCENARIO(on_another_stack) {
    std::thread([] {
        int local = 0;
        std::thread other([&] { local++; }); // @on_another_stack
        local++;                             // @on_another_stack
        other.join();
    }).join();
}

static void hand_over(std::memory_order storing, std::memory_order loading, bool fences = false) {
    std::atomic<bool> ready{false};
    std::thread other([&] {
        tally = 1; // @relaxed_store @relaxed_load
        if (fences) std::atomic_thread_fence(std::memory_order_release);
        ready.store(true, storing);
    });
    while (!ready.load(loading)) continue;
    if (fences) std::atomic_thread_fence(std::memory_order_acquire);
    REQUIRE(tally == 1); // @relaxed_store @relaxed_load
    other.join();
}

// expect: pass data-race host threads race on tally
SCENARIO(relaxed_store) {
    hand_over(std::memory_order_relaxed, std::memory_order_acquire);
}

// expect: pass data-race host threads race on tally
SCENARIO(relaxed_load) {
    hand_over(std::memory_order_release, std::memory_order_relaxed);
}

// expect: pass
SCENARIO(relaxed_between_fences) {
    hand_over(std::memory_order_relaxed, std::memory_order_relaxed, true);
}

// expect: pass data-race host threads race on tally
SCENARIO(written_under_a_read_lock) {
    std::shared_mutex table;
    auto count = [&] { std::shared_lock{table}, tally++; }; // @written_under_a_read_lock
    std::thread other(count);
    count();
    other.join();
}

// expect: pass
SCENARIO(static_variable_is_made_once) {
    auto use = [] {
        static int *made = (std::this_thread::yield(), new int(++tally));
        REQUIRE(*made == tally);
    };
    std::thread one(use), two(use);
    use();
    one.join();
    two.join();
}

// expect: pass
SCENARIO(readers_and_a_writer) {
    std::shared_mutex table;
    auto count = [&] {
        std::shared_lock{table}, REQUIRE(tally < 2);
        std::unique_lock{table}, tally++;
    };
    std::thread other(count);
    count();
    other.join();
}

// expect: pass data-race host threads race on tally
SCENARIO(atomic_against_plain) {
    std::thread other([] { __atomic_store_n(&tally, 1, __ATOMIC_RELEASE); }); // @atomic_against_plain
    REQUIRE(tally < 2);                                                       // @atomic_against_plain
    other.join();
}

// expect: pass data-race host threads race on tally
SCENARIO(plain_against_atomic) {
    std::thread other([] { tally = 1; });                        // @plain_against_atomic
    while (!__atomic_load_n(&tally, __ATOMIC_RELAXED)) continue; // @plain_against_atomic
    other.join();
}

// expect: pass
SCENARIO(flag_is_reused_once_seen) {
    std::thread other([] { __atomic_store_n(&tally, 1, __ATOMIC_RELAXED); });
    while (!__atomic_load_n(&tally, __ATOMIC_RELAXED)) continue;
    tally = 2;
    other.join();
}

// The allocator gives each thread what the other has just freed.
// expect: pass
SCENARIO(heap_is_reused) {
    auto shared = std::make_shared<std::string>(100, 'x');
    auto churn = [shared](std::mutex *own) {
        for (int round = 0; round < 8; round++) {
            std::vector<int> numbers;
            for (int i = 0; i < 600; i++) numbers.push_back(i);
            std::string text = *shared + std::to_string(round);
            text[0] = 'y';
            free(memset(realloc(memset(malloc(2000), 1, 2000), 4000), 2, 4000));
            Guard{*own};
        }
    };
    std::thread one(churn, &first), two(churn, &second);
    shared.reset();
    one.join();
    two.join();
}

// expect: fail missed-signal when nobody was waiting
SCENARIO(atomic_set_outside_the_mutex) {
    std::atomic<bool> stop{false};
    int jobs = 0;
    auto work = [&] {
        for (std::unique_lock hold(first); !stop || jobs; jobs -= jobs > 0)
            changed.wait(hold, [&] { return stop || jobs; });
    };
    std::thread one(work), two(work);
    for (int i = 0; i < 3; i++) Guard{first}, changed.notify_one();
    stop = true;
    changed.notify_all(); // @atomic_set_outside_the_mutex
    one.join();
    two.join();
}

// A CUDA call orders host threads only if it waits for what another queued.
// expect: pass data-race host threads race on tally
SCENARIO(checked_before_the_lock) {
    auto once = [] {
        cudaStream_t stream;
        OK(cudaStreamCreate(&stream));
        if (tally) return; // @checked_before_the_lock
        Guard hold(first);
        OK(cudaDeviceSynchronize());
        tally = 1; // @checked_before_the_lock
    };
    std::thread other(once);
    once();
    other.join();
}

static int first_use() {
    static int value = tally + 1;
    return value;
}

// expect: pass
SCENARIO(ordered_in_every_way) {
    static int by_lock, by_atomic, by_future;
    std::atomic<bool> ready{false};
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    std::thread other([&] {
        Guard{first}, by_lock += first_use();
        by_atomic = 1, ready = true;
        by_future = 1, promise.set_value();
        tally = 1;
    });
    Guard{first}, by_lock += first_use();
    while (!ready) {
    }
    REQUIRE(by_atomic);
    future.wait();
    REQUIRE(by_future);
    other.join();
    REQUIRE(tally && by_lock == 2);
}

// expect: fail missed-signal when nobody was waiting
SCENARIO(lock_dropped_before_the_wait) {
    static bool done;
    OK(cudaLaunchHostFunc(
        0, [](void *) { Guard{first}, done = true, changed.notify_one(); }, nullptr));
    if (Guard{first}, done) return;
    std::unique_lock hold(first);
    changed.wait(hold); // @lock_dropped_before_the_wait
}

// expect: pass data-race host threads race on table
SCENARIO(allocated_behind_a_check) {
    static int *table;
    auto once = [] {
        if (table) return; // @allocated_behind_a_check
        Guard hold(first);
        OK(cudaMalloc(&table, 64)); // @allocated_behind_a_check
    };
    std::thread other(once);
    once();
    other.join();
}

// expect: pass api-misuse unlocks what the main thread has locked
SCENARIO(unlocked_by_another_thread) {
    std::mutex mutex;
    mutex.lock();
    std::thread([&] { mutex.unlock(); }).join(); // @unlocked_by_another_thread
}
