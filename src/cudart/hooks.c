/* What code compiled with -fsanitize=thread calls before each access to memory. They let a thread that polls
 * be stopped, and show races and who touches mapped memory. */
#include "cudart/runtime.h"

#define ACCESS_OF(address, size, writes, relaxed)                                                            \
    (Access) {                                                                                               \
        address, size, __builtin_frame_address(0), writes, relaxed, false                                    \
    }

static void touch_mapped(const Access *access) {
    tutor_count_touch(access);
    if (access->size > sizeof(uint64_t)) return;
    tutor_runtime.saw_mapped |= !access->writes;
    tutor_order_device(!access->writes);
}

/* A wait may count its tries anywhere, and must not seem to stand still because its stack does. */
static void note_overwritten(const Access *access) {
    enum { NEAR = 1024 }; /* that is hashed anyway, and a new variable there replaces only rubbish */
    if ((uintptr_t)access->address - (uintptr_t)access->frame < NEAR) return;
    uint64_t old = 0;
    __builtin_memcpy(&old, (const void *)access->address,
                     access->size < sizeof old ? access->size : sizeof old);
    tutor_runtime.overwritten += hash_mix(old);
}

__attribute__((noinline)) static void watch(const Access *access, bool is_atomic) {
    if (is_atomic) tutor_order_atomic(access);
    if (tutor_runtime.races.on) tutor_race_access(access, is_atomic);
    if (tutor_is_mapped((void *)tutor_device_address((const void *)access->address))) touch_mapped(access);
    if (tutor_runtime.beside_device) tutor_tell_access(access);
    if (tutor_runtime.unfair && access->writes && access->size) note_overwritten(access);
    if (tutor_runtime.hurry.on) tutor_hurry_note_access(access);
}

/* What watching leaves on the stack differs from lap to lap of a loop, and would turn up in the gaps of later
 * frames, which are hashed. So it is left far below them. */
__attribute__((noinline)) static void watch_from_below(const Access *access, bool is_atomic,
                                                       void (*watcher)(const Access *, bool)) {
    char gap[4096];
    watcher(access, is_atomic);
    __asm__ volatile("" : : "r"(gap));
}

void tutor_race_argument(const void *address, size_t size, bool writes) {
    if (tutor_races_are_watched() && size && !tutor_is_mapped(address))
        watch_from_below(&(Access){address, size, __builtin_frame_address(0), writes, false, false}, false,
                         tutor_race_access);
}

__attribute__((noinline)) static void touch_slowly(Access access) {
    Runtime *runtime = &tutor_runtime;
    if (!tutor_scheduled() || !access.size) return;
    if (tutor_is_mapped(access.address)) {
        if (!access.writes) runtime->watched = (uintptr_t)access.address;
        tutor_point(YIELD_POINT);
    } else if (runtime->fuel < 0) {
        tutor_yield(YIELD_FUEL);
    }
    watch_from_below(&access, false, watch);
}

/* A plain or volatile store releases no more than a relaxed one. */
__attribute__((always_inline)) static inline void touch(const volatile void *address, size_t size,
                                                        bool writes) {
    Runtime *runtime = &tutor_runtime;
    if (--runtime->fuel < 0 || tutor_is_mapped(address) || runtime->races.on || runtime->unfair ||
        runtime->registered_count)
        touch_slowly(ACCESS_OF(address, size, writes, writes));
    if (writes) tutor_writes(address);
}

static void before_atomic(const volatile void *address, Yield why) {
    tutor_runtime.watched = tutor_device_address((const void *)address);
    tutor_point(why);
}

static void touch_atomically(Access access) {
    if (!tutor_scheduled()) return;
    watch_from_below(&access, true, watch);
    if (access.writes && access.size) tutor_writes(access.address);
}

#define ACCESS(name, size, writes)                                                                           \
    void __tsan_##name##size(void *address) {                                                                \
        touch(address, size, writes);                                                                        \
    }
#define ACCESSES(size)                                                                                       \
    ACCESS(read, size, false)                                                                                \
    ACCESS(write, size, true)                                                                                \
    ACCESS(unaligned_read, size, false)                                                                      \
    ACCESS(unaligned_write, size, true)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

void __tsan_read_range(void *address, size_t size) {
    touch(address, size, false);
}

void __tsan_write_range(void *address, size_t size) {
    touch(address, size, true);
}

/* The linker sends the program's calls of these three here, and newer clang does so itself. Our own calls
 * are renamed to reach the C library. */
#define MOVES(name)                                                                                          \
    void *__tsan_##name(void *to, const void *from, size_t size) {                                           \
        touch(from, size, false);                                                                            \
        touch(to, size, true);                                                                               \
        return __builtin_##name(to, from, size);                                                             \
    }                                                                                                        \
    __typeof__(__tsan_##name) __wrap_##name __attribute__((alias("__tsan_" #name)));

MOVES(memcpy)
MOVES(memmove)

void *__tsan_memset(void *to, int byte, size_t size) {
    touch(to, size, true);
    return __builtin_memset(to, byte, size);
}

__typeof__(__tsan_memset) __wrap_memset __attribute__((alias("__tsan_memset")));

void __tsan_atomic_thread_fence(int order) {
    if (order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE)
        touch_atomically(ACCESS_OF(NULL, 0, false, false));
    if (order >= __ATOMIC_RELEASE) touch_atomically(ACCESS_OF(NULL, 0, true, false));
}

#define IGNORED(name)                                                                                        \
    void __tsan_##name(void) {                                                                               \
    }

IGNORED(init)
IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(vptr_read)
IGNORED(vptr_update)
IGNORED(atomic_signal_fence)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)

/* Nothing else runs between a thread's calls, not even the device, so plain accesses are atomic. An update is
 * told as a read and then a write, each of which is relaxed unless the order is for that half. */
#define READS(address, order)                                                                                \
    touch_atomically(ACCESS_OF(address, sizeof *(address), false,                                            \
                               (order) == __ATOMIC_RELAXED || (order) == __ATOMIC_RELEASE))
#define WRITES(address, order, is_idle)                                                                      \
    touch_atomically((Access){address, sizeof *(address), __builtin_frame_address(0), true,                  \
                              (order) < __ATOMIC_RELEASE, is_idle})
#define UPDATE(bits, Type, name, reads, result)                                                              \
    Type __tsan_atomic##bits##_##name(volatile Type *address, Type value, int order) {                       \
        before_atomic(address, YIELD_SIGNAL);                                                                \
        if (reads) READS(address, order);                                                                    \
        Type old = *address;                                                                                 \
        WRITES(address, order, (reads) && (Type)(result) == old);                                            \
        *address = (Type)(result);                                                                           \
        return old;                                                                                          \
    }
#define COMPARE(bits, Type, name)                                                                            \
    int __tsan_atomic##bits##_##name(volatile Type *address, Type *expected, Type value, int order,          \
                                     int failing) {                                                          \
        Type wanted = *expected;                                                                             \
        *expected = __tsan_atomic##bits##_compare_exchange_val(address, wanted, value, order, failing);      \
        return *expected == wanted;                                                                          \
    }
#define ATOMICS(bits, Type)                                                                                  \
    Type __tsan_atomic##bits##_load(const volatile Type *address, int order) {                               \
        before_atomic(address, YIELD_POINT);                                                                 \
        READS(address, order);                                                                               \
        return *address;                                                                                     \
    }                                                                                                        \
    Type __tsan_atomic##bits##_compare_exchange_val(volatile Type *address, Type wanted, Type value,         \
                                                    int order, int failing) {                                \
        before_atomic(address, YIELD_SIGNAL);                                                                \
        Type old = *address;                                                                                 \
        READS(address, old == wanted ? order : failing);                                                     \
        if (old != wanted) return old;                                                                       \
        WRITES(address, order, value == old);                                                                \
        *address = value;                                                                                    \
        return old;                                                                                          \
    }                                                                                                        \
    COMPARE(bits, Type, compare_exchange_strong)                                                             \
    COMPARE(bits, Type, compare_exchange_weak)                                                               \
    UPDATE(bits, Type, store, false, value)                                                                  \
    UPDATE(bits, Type, exchange, true, value)                                                                \
    UPDATE(bits, Type, fetch_add, true, old + value)                                                         \
    UPDATE(bits, Type, fetch_sub, true, old - value)                                                         \
    UPDATE(bits, Type, fetch_and, true, (old & value))                                                       \
    UPDATE(bits, Type, fetch_or, true, old | value)                                                          \
    UPDATE(bits, Type, fetch_xor, true, old ^ value)                                                         \
    UPDATE(bits, Type, fetch_nand, true, ~(old & value))

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, __uint128_t)
