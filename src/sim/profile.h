/* The sizes of the GPUs that the simulator can stand in for. Profiles are static data. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;  /* for --device */
    const char *title; /* for people, and cudaDeviceProp.name */
    int major, minor;
    uint32_t sm_count, threads_per_sm, blocks_per_sm;
    uint32_t shared_per_sm, shared_per_block; /* the latter after opting in beyond 48 KiB */
    bool is_made_up;
} DeviceProfile;

/* Those for lessons, "small" first, and then real ones by size. One with no name ends them. */
extern const DeviceProfile DEVICE_PROFILES[];

const DeviceProfile *profile_find(const char *name); /* NULL if there is none */
const DeviceProfile *profile_default(void);
const DeviceProfile *profile_largest(void);

uint32_t profile_blocks_per_sm(const DeviceProfile *profile, uint32_t threads, uint32_t shared_bytes);
