/* What code compiled with -fsanitize=thread calls before each access to memory. They let a thread that polls
 * be stopped, and show races and who touches mapped memory. */
#include "cudart/runtime.h"

Mapping *tutor_mapping(uint64_t host) {
    Runtime *runtime = &tutor_runtime;
    for (uint32_t i = 0, at = runtime->last_mapping; i < runtime->mapping_count; i++, at++) {
        if (at >= runtime->mapping_count) at = 0;
        if (host - runtime->mappings[at].host < runtime->mappings[at].size) {
            runtime->last_mapping = at;
            return &runtime->mappings[at];
        }
    }
    return NULL;
}

void tutor_report_touches(void) {
    tutor_runtime.touched = false;
    for (uint32_t i = 0; i < tutor_runtime.mapping_count; i++) {
        Mapping *mapping = &tutor_runtime.mappings[i];
        if (!mapping->read && !mapping->written) continue;
        Request note = {.call = NOTE_TOUCHED, .touched = {mapping->device, mapping->read, mapping->written}};
        tutor_note(NULL, note, NULL);
        mapping->read = mapping->written = 0;
    }
}

static bool is_mapped(const volatile void *address) {
    return (uintptr_t)address - PROTOCOL_DEVICE_BASE < PROTOCOL_DEVICE_SPAN;
}

static void count_touch(const volatile void *address, size_t size, bool writes) {
    Mapping *mapping = tutor_mapping((uintptr_t)address);
    if (!mapping) return;
    *(writes ? &mapping->written : &mapping->read) += size;
    tutor_runtime.touched = true;
    tutor_runtime.saw_mapped |= !writes;
    if (!writes) tutor_runtime.mapped_read = (uintptr_t)address;
    tutor_order_after_all();
}

__attribute__((noinline)) static void touch_slowly(const volatile void *address, size_t size, bool writes) {
    if (!tutor_scheduled()) return;
    if (!is_mapped(address)) {
        tutor_yield(YIELD_FUEL);
        return;
    }
    if (!writes) tutor_runtime.watched = (uintptr_t)address;
    tutor_point(YIELD_POINT);
    count_touch(address, size, writes);
}

__attribute__((noinline)) static void touch_hurriedly(const volatile void *address, bool writes) {
    if (!tutor_scheduled()) return;
    tutor_trail_add((uintptr_t)address, false);
    if (writes && !is_mapped(address) && tutor_is_off_stack(address))
        tutor_runtime.hurry.written = (char *)address;
}

__attribute__((always_inline)) static inline void touch(const volatile void *address, size_t size,
                                                        bool writes) {
    if (__builtin_expect(--tutor_runtime.fuel < 0 || is_mapped(address), 0))
        touch_slowly(address, size, writes);
    if (__builtin_expect(tutor_runtime.hurry.on, 0)) touch_hurriedly(address, writes);
    if (tutor_runtime.races.on) tutor_race_access(address, writes, __builtin_frame_address(0));
    if (writes) tutor_writes(address);
}

static void touch_atomically(const volatile void *address, size_t size, bool writes) {
    if (!tutor_scheduled()) return;
    tutor_runtime.watched = tutor_device_address((const void *)address);
    tutor_point(YIELD_POINT);
    tutor_order_after_all();
    if (is_mapped(address)) count_touch(address, size, writes);
    if (tutor_runtime.hurry.on) touch_hurriedly(address, false);
    if (writes) tutor_writes(address);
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

/* Newer clang turns these three calls into hooks. */
void *__tsan_memcpy(void *to, const void *from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

void *__tsan_memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

void *__tsan_memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

void __tsan_atomic_thread_fence(void) {
    tutor_runtime.signals = SIGNALS_RELEASE;
    tutor_order_after_all();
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

static void note_signal(const volatile void *address, int order) {
    if (is_mapped(address) && tutor_runtime.signals != SIGNALS_RELEASE)
        tutor_runtime.signals = order == __ATOMIC_RELAXED ? SIGNALS_RELAXED : SIGNALS_RELEASE;
}

/* Nothing else runs between a thread's calls, not even the device, so plain accesses are atomic. Memory
 * orders follow the arguments of each, and are mostly not needed. */
#define UPDATE(bits, Type, name, result)                                                                     \
    Type __tsan_atomic##bits##_##name(volatile Type *address, Type value, int order) {                       \
        touch_atomically(address, sizeof value, true);                                                       \
        note_signal(address, order);                                                                         \
        Type old = *address;                                                                                 \
        *address = (Type)(result);                                                                           \
        return old;                                                                                          \
    }
#define COMPARE(bits, Type, name)                                                                            \
    int __tsan_atomic##bits##_##name(volatile Type *address, Type *expected, Type value) {                   \
        Type wanted = *expected;                                                                             \
        *expected = __tsan_atomic##bits##_compare_exchange_val(address, wanted, value);                      \
        return *expected == wanted;                                                                          \
    }
#define ATOMICS(bits, Type)                                                                                  \
    Type __tsan_atomic##bits##_load(const volatile Type *address) {                                          \
        touch_atomically(address, sizeof *address, false);                                                   \
        return *address;                                                                                     \
    }                                                                                                        \
    Type __tsan_atomic##bits##_compare_exchange_val(volatile Type *address, Type wanted, Type value) {       \
        touch_atomically(address, sizeof value, true);                                                       \
        Type old = *address;                                                                                 \
        note_signal(address, __ATOMIC_SEQ_CST);                                                              \
        if (old == wanted) *address = value;                                                                 \
        return old;                                                                                          \
    }                                                                                                        \
    COMPARE(bits, Type, compare_exchange_strong)                                                             \
    COMPARE(bits, Type, compare_exchange_weak)                                                               \
    UPDATE(bits, Type, store, value)                                                                         \
    UPDATE(bits, Type, exchange, value)                                                                      \
    UPDATE(bits, Type, fetch_add, old + value)                                                               \
    UPDATE(bits, Type, fetch_sub, old - value)                                                               \
    UPDATE(bits, Type, fetch_and, (old & value))                                                             \
    UPDATE(bits, Type, fetch_or, old | value)                                                                \
    UPDATE(bits, Type, fetch_xor, old ^ value)                                                               \
    UPDATE(bits, Type, fetch_nand, ~(old & value))

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, __uint128_t)
