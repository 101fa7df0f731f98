#include "sim/profile.h"

#include <glib.h>

enum { KIB = 1024 };

const DeviceProfile DEVICE_PROFILES[] = {
    {"small", "a small teaching GPU", 8, 0, 4, 1024, 4, 96 * KIB, 96 * KIB, true},
    {"tiny", "a tiny teaching GPU", 8, 0, 3, 1024, 4, 96 * KIB, 96 * KIB, true},
    {"t4", "T4", 7, 5, 40, 1024, 16, 64 * KIB, 64 * KIB, false},
    {"rtx3060", "RTX 3060", 8, 6, 28, 1536, 16, 100 * KIB, 99 * KIB, false},
    {"rtx4090", "RTX 4090", 8, 9, 128, 1536, 24, 100 * KIB, 99 * KIB, false},
    {"a100", "A100", 8, 0, 108, 2048, 32, 164 * KIB, 163 * KIB, false},
    {"h200", "H200", 9, 0, 132, 2048, 32, 228 * KIB, 227 * KIB, false},
    {0},
};

const DeviceProfile *profile_find(const char *name) {
    for (const DeviceProfile *profile = DEVICE_PROFILES; profile->name; profile++)
        if (g_ascii_strcasecmp(profile->name, name) == 0) return profile;
    return NULL;
}

/* The GPU whose architecture the PTX is compiled for. */
const DeviceProfile *profile_default(void) {
    return profile_find("a100");
}

const DeviceProfile *profile_largest(void) {
    return &DEVICE_PROFILES[G_N_ELEMENTS(DEVICE_PROFILES) - 2];
}

/* Registers do not limit residency here: PTX does not say how many a kernel will get. */
uint32_t profile_blocks_per_sm(const DeviceProfile *profile, uint32_t threads, uint32_t shared_bytes) {
    if (threads == 0 || threads > 1024 || shared_bytes > profile->shared_per_block) return 0;
    uint32_t blocks = MIN(profile->blocks_per_sm, profile->threads_per_sm / ((threads + 31) & ~31U));
    uint32_t reserved = profile->shared_per_sm - profile->shared_per_block;
    return shared_bytes ? MIN(blocks, profile->shared_per_sm / (shared_bytes + reserved)) : blocks;
}
