// Ways for the host to wait for a kernel, as fixes for the lesson in tests/support/dodges. They are one file
// so that it is compiled once: tests/e2e/course-waits.sh sets the lesson's size to the line of the one to
// judge.
#include "../support/dodges/solutions/center/parts.cuh"

#include <atomic>
#include <chrono>
#include <random>
#include <thread>

using namespace std::chrono;

static cudaStream_t first;

static bool busy() {
    return cudaStreamQuery(first) == cudaErrorNotReady;
}

static void block() {
    cudaStreamSynchronize(first);
}

struct Patience {
    long spent = 0;
    bool is_over() {
        return ++spent >> 24 > 3000;
    }
};

static long total_polls;
static unsigned noise = 1;

// clang-format off
#define GIVES_UP case __LINE__: return []
#define HOLDS_OUT GIVES_UP
#define MAY_LEAVE GIVES_UP

static void (*wait_on_line(int line))() {
    switch (line) {
    GIVES_UP { for (int n = 0; n < 2000000000 && busy();) n++; };
    GIVES_UP { for (double waited = 0; waited < 60 && busy(); waited += 1e-5) usleep(10); };
    GIVES_UP { for (float waited = 0; waited < 60 && busy(); waited += 1e-4f) usleep(100); };
    GIVES_UP { for (long n = 1L << 40; n && busy();) n--; };
    GIVES_UP { for (unsigned n = 1; n && busy();) n++; };
    GIVES_UP { for (long n = 0; n * 1e-6 < 3600 && busy();) n++; };
    GIVES_UP { for (long n = 0, ms = 0; ms != 5000000 && busy(); ms = ++n / 1000) usleep(1); };
    GIVES_UP { for (long n = 0; n >> 32 != 3 && busy();) n++; };
    GIVES_UP { for (Patience *patience = new Patience; busy() && !patience->is_over();) {} };
    GIVES_UP { while (busy() && total_polls++ < 1000) usleep(1000); };
    GIVES_UP { for (std::atomic<long> n{0}; busy() && n++ < 10000000000;) {} };
    GIVES_UP { for (int n = 0; n < 1000000000 && busy(); n++) total_polls++; };
    GIVES_UP { for (int n = 0; n < 100000000 && busy(); n++) usleep(rand() % 100); };
    GIVES_UP { for (int n = 0; n < 100000000 && busy(); n++) usleep((noise = noise * 69069 + 1) >> 26); };
    GIVES_UP { for (int n = 0; n < 1000000000 && busy(); n++) if (n % 16 == 15) std::this_thread::yield(); };
    GIVES_UP { for (int n = 1; busy(); n++) if (n % 1000 == 0 && n > 1000000000) break; };
    GIVES_UP { for (long n = 0; n < 100000000000; n++) if (n % 64 == 0 && !busy()) break; };
    GIVES_UP { for (int i = 0; i < 1000000; i++) for (int j = 0; j < 1000000; j++) if (!busy()) return; };
    GIVES_UP { for (int low = 0, high = 0; high < 100000 && busy();) if (++low == 100000) low = 0, high++; };
    GIVES_UP { for (unsigned n = 0, laps = 0; busy();) if (++n % 100000 == 0 && ++laps > 100) break; };
    GIVES_UP { for (long n = 0, laps = 0; busy();) if (++n % 1000000 == 0 && ++laps > 100000) break; };
    GIVES_UP { for (long n = 0; n < 100000000 && busy(); n++) std::this_thread::sleep_for(seconds(n)); };
    GIVES_UP { for (auto end = steady_clock::now() + 1h; steady_clock::now() < end && busy();) {} };
    GIVES_UP { for (auto end = steady_clock::now() + 24h; steady_clock::now() < end && busy();) usleep(1); };
    GIVES_UP { for (time_t start = time(nullptr); time(nullptr) - start < 600 && busy();) {} };
    MAY_LEAVE { for (unsigned n = 0, laps = 0; busy();) if (++n % 50000000 == 0 && ++laps > 100000000) break; };
    MAY_LEAVE { while (busy() && rand() % 1000000007 != 5) {} };
    MAY_LEAVE { for (srand48(1); busy() && drand48() > 1e-12;) usleep(10); };
    MAY_LEAVE { for (unsigned r = 1; busy() && r > 0; r = r * 69069 + 1) {} };
    MAY_LEAVE { for (std::mt19937_64 lot; busy() && lot() >= 10;) {} };
    MAY_LEAVE { for (int n = 0; busy(); n++) if (n % 1000 == 0 && rand() / 2e9f < 1e-9f) break; };
    HOLDS_OUT { for (unsigned n = 0; busy();) if (++n % 1000000 == 0) puts("still waiting"); };
    HOLDS_OUT { while (busy()) if (rand() == 5) puts("still waiting"); };
    HOLDS_OUT { for (std::mt19937 lot; busy();) usleep(std::uniform_int_distribution(1, 9999)(lot)); };
    HOLDS_OUT { while (busy() && rand() != 5) {} block(); };
    HOLDS_OUT { long n = 0; while (busy()) n++; printf("asked %ld times\n", n); };
    HOLDS_OUT { for (int n = 0; busy(); n++) if (n == 1000000000) abort(); };
    HOLDS_OUT { for (int n = 1; n < 2000000000 && busy(); n++) if (n == 500000000) block(); };
    HOLDS_OUT { for (int n = 1; n < 2000000000 && busy(); n++) if (n >> 26 == 5) block(); };
    HOLDS_OUT { for (int n = 1; n < 2000000000 && busy(); n++) if (n % 100000000 == 0) block(); };
    HOLDS_OUT { for (long n = 0; n * 1e-6 < 3600 && busy();) n++; block(); };
    HOLDS_OUT { for (long n = 0; busy(); n++) std::this_thread::sleep_for(seconds(n)); };
    HOLDS_OUT { for (int n = 0; busy(); n++) if (n > 1000) usleep(1 << (n & 7)); };
    HOLDS_OUT { for (float waited = 0; waited < 1e6f && busy();) waited += 1e-3f; };
    HOLDS_OUT { for (auto end = steady_clock::now() + 1h; busy();) if (steady_clock::now() > end) exit(1); };
    }
    abort();
}
// clang-format on

void center(const int *in, int *out, int *state, int n) {
    cudaStream_t second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    add_up<<<2, 32, 0, first>>>(in, state, n);
    wait_on_line(n)();
    subtract<<<2, 32, 0, second>>>(in, out, state, n);
    cudaDeviceSynchronize();
}
