/* Virtual time, and the other things that would make two runs of a program differ. */
#include "base/random.h"
#include "cudart/runtime.h"

#include <signal.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    CLOCK_COST = 64,       /* in fuel, so that a loop that watches the clock soon gives way */
    CALENDAR = 1700000000, /* the second at which every run begins */
    UPTIME = 1000,         /* likewise for clocks that never jump; programs may take 0 to mean "not set" */
    HOUR = 3600,
    LONGEST_WAIT = 1 << 30, /* seconds; a longer one stands for no limit */
};

uint64_t tutor_clock(void) {
    if (!tutor_scheduled()) return tutor_runtime.now;
    tutor_runtime.fuel -= CLOCK_COST;
    if (tutor_runtime.fuel < 0) tutor_yield(YIELD_FUEL);
    tutor_runtime.outside_reads++;
    /* A wait that is limited by the clock is hurried too: each look finds it a sixteenth later. */
    if (tutor_runtime.hurry.on && tutor_runtime.now < PROTOCOL_HURRIED_UNTIL)
        tutor_runtime.now += tutor_runtime.now / 16;
    return tutor_runtime.now += tutor_runtime.pace;
}

static time_t origin(clockid_t clock) {
    if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) return 0;
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ? CALENDAR
                                                                                           : UPTIME;
}

static uint64_t nanoseconds(time_t seconds, long rest) {
    if (seconds > LONGEST_WAIT) return PROTOCOL_FOREVER;
    return seconds < 0 || rest < 0 ? 0 : (uint64_t)seconds * BILLION + rest;
}

/* Never 0, which would mean "only try". */
uint64_t tutor_deadline(clockid_t clock, const struct timespec *time) {
    uint64_t deadline = nanoseconds(time->tv_sec < 0 ? -1 : time->tv_sec - origin(clock), time->tv_nsec);
    return deadline ? deadline : 1;
}

uint64_t tutor_deadline_after(const struct timespec *duration) {
    uint64_t length = nanoseconds(duration->tv_sec, duration->tv_nsec);
    return length == PROTOCOL_FOREVER ? length : tutor_runtime.now + length;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    uint64_t now = tutor_clock();
    *time = (struct timespec){origin(clock) + (time_t)(now / BILLION), (long)(now % BILLION)};
    return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timespec now;
    (void)zone;
    clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(time, &now);
    return 0;
}

int timespec_get(struct timespec *time, int base) {
    clock_gettime(CLOCK_REALTIME, time);
    return base;
}

time_t time(time_t *result) {
    time_t now = CALENDAR + (time_t)(tutor_clock() / BILLION);
    if (result) *result = now;
    return now;
}

clock_t clock(void) {
    return (clock_t)(tutor_clock() / (BILLION / CLOCKS_PER_SEC));
}

/* The time of day stays out of this frame, where it would hide that a loop of sleeps repeats itself. */
static int sleep_for(time_t seconds, long rest) {
    /* A back-off that grows with a hurried counter must not become a sleep for ever. */
    if (tutor_runtime.hurry.has_leapt && seconds > HOUR) seconds = HOUR;
    Request request = {.call = CALL_BLOCK,
                       .sync = {.nanoseconds = nanoseconds(seconds, rest), .kind = SYNC_SLEEP}};
    if (tutor_scheduled()) tutor_call(NULL, &request, NULL);
    return 0;
}

int nanosleep(const struct timespec *duration, struct timespec *left) {
    (void)left;
    return sleep_for(duration->tv_sec, duration->tv_nsec);
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (!(flags & TIMER_ABSTIME)) return nanosleep(time, left);
    tutor_block(NULL, SYNC_SLEEP, NULL, 0, tutor_deadline(clock, time));
    return 0;
}

int usleep(useconds_t microseconds) {
    return sleep_for(0, microseconds * 1000L);
}

__attribute__((weak)) unsigned sleep(unsigned seconds) {
    return sleep_for(seconds, 0);
}

__attribute__((weak)) int pause(void) {
    tutor_block(NULL, SYNC_SLEEP, NULL, 0, PROTOCOL_FOREVER);
    return 0;
}

static void *ring(void *number) {
    tutor_block(NULL, SYNC_SLEEP, NULL, 0, tutor_runtime.alarm_deadline);
    /* A real handler would run on one of the program's own threads, and race with none of its accesses. */
    tutor_runtime.races.on = false;
    if ((uintptr_t)number == tutor_runtime.alarms) raise(SIGALRM);
    return NULL;
}

/* With no handler, an alarm is a guard against hanging, and would only take away the explanation. */
__attribute__((weak)) unsigned alarm(unsigned seconds) {
    struct sigaction action;
    uintptr_t number = ++tutor_runtime.alarms;
    sigaction(SIGALRM, NULL, &action);
    tutor_runtime.alarm_deadline = tutor_deadline_after(&(struct timespec){seconds, 0});
    if (seconds && action.sa_handler != SIG_DFL) tutor_spawn(NULL, ring, (void *)number, false);
    return 0;
}

/* Reading a file moves on through it, though memory may look the same. */
__attribute__((weak)) ssize_t read(int fd, void *bytes, size_t size) {
    static __typeof__(&read) real;
    if (!real) real = REAL(read);
    ssize_t got = real(fd, bytes, size);
    tutor_runtime.outside_reads += got > 0;
    return got;
}

/* Another process can make a file appear or change, so a loop that asks about one is never proved. */
#define LOOKS_AT_FILES(Result, function)                                                                     \
    __attribute__((weak)) Result tutor_##function(long, long, long, long, long) __asm__(#function);          \
    Result tutor_##function(long a, long b, long c, long d, long e) {                                        \
        tutor_runtime.outside_reads++;                                                                       \
        return ((__typeof__(&tutor_##function))tutor_real(#function))(a, b, c, d, e);                        \
    }

LOOKS_AT_FILES(int, access)
LOOKS_AT_FILES(int, stat)
LOOKS_AT_FILES(int, lstat)
LOOKS_AT_FILES(int, open)
LOOKS_AT_FILES(void *, fopen)
LOOKS_AT_FILES(void *, fopen64)
LOOKS_AT_FILES(void *, opendir)

/* std::random_device::operator(). */
unsigned tutor_random_device(void) __asm__("_ZNSt13random_device9_M_getvalEv");
__attribute__((weak)) unsigned tutor_random_device(void) {
    tutor_runtime.outside_reads++;
    return (unsigned)hash_mix(++tutor_runtime.random);
}

int get_nprocs(void) {
    return tutor_cores();
}

long sysconf(int name) {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? tutor_cores() : REAL(sysconf)(name);
}
