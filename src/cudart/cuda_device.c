/* What the program may ask and set of the one device. Its size is the profile's; the rest is an A100's. */
#include "cudart/runtime.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    KIB = 1024,
    ATTRIBUTE_COUNT = 160,
    MAJOR = 75,
    MINOR = 76,
    SM_COUNT = 16,
    THREADS_PER_SM = 39,
    BLOCKS_PER_SM = 106,
    SHARED_PER_SM = 81,
    SHARED_OPT_IN = 97,
    SHARED_RESERVED = 111,
    LIMIT_COUNT = 7,
};

/* By the numbers of cudaDeviceAttr. Those left out are 0, the textures' too, since textures are not
 * simulated. */
static const int FIXED_ATTRIBUTES[ATTRIBUTE_COUNT] = {
    [1] = 1024,        /* threads in a block */
    [2] = 1024,        /* a block's x */
    [3] = 1024,        /* y */
    [4] = 64,          /* z */
    [5] = INT_MAX,     /* a grid's x */
    [6] = 65535,       /* y */
    [7] = 65535,       /* z */
    [8] = 48 * KIB,    /* shared memory in a block */
    [9] = 64 * KIB,    /* constant memory */
    [10] = 32,         /* threads in a warp */
    [11] = INT_MAX,    /* pitch */
    [12] = 64 * KIB,   /* registers in a block */
    [13] = 1000000,    /* kHz: a warp instruction takes a nanosecond */
    [14] = 512,        /* texture alignment */
    [15] = 1,          /* copies overlap kernels */
    [19] = 1,          /* maps host memory */
    [30] = 512,        /* surface alignment */
    [31] = 1,          /* concurrent kernels */
    [36] = 1215000,    /* memory kHz */
    [37] = 5120,       /* bus width */
    [38] = 40 << 20,   /* L2 */
    [40] = 2,          /* copy engines */
    [41] = 1,          /* unified addressing */
    [51] = 32,         /* pitch alignment */
    [78] = 1,          /* stream priorities */
    [79] = 1,          /* L1 for global memory */
    [80] = 1,          /* and for local */
    [82] = 64 * KIB,   /* registers in an SM */
    [83] = 1,          /* managed memory */
    [87] = 2,          /* float to double speed */
    [89] = 1,          /* concurrent managed access */
    [90] = 1,          /* preemption */
    [91] = 1,          /* host pointers to registered memory */
    [95] = 1,          /* cooperative launch */
    [99] = 1,          /* cudaHostRegister */
    [108] = 30 << 20,  /* L2 that may persist, which changes nothing */
    [109] = 128 << 20, /* and the window for that */
    [115] = 1,         /* cudaMallocAsync */
    [126] = 1,         /* memory synchronisation domains */
};

/* cudaDeviceProp from totalGlobalMem on, as the attribute that each field holds. WIDE is a size_t, OLD a
 * field that CUDA 13 dropped, and ZEROS so many ints that are 0. */
enum { WIDE = 1 << 8, OLD = 1 << 9, ZEROS = 1 << 10, NUMBER = 0xff, MEMORY_OFFSET = 288 };
// clang-format off
static const uint16_t PROPERTIES[] = {
    WIDE | 8, 12, 10, WIDE | 11, 1, 2, 3, 4, 5, 6, 7, OLD | 13, WIDE | 9, MAJOR, MINOR, WIDE | 14,
    WIDE | 51, OLD | 15, SM_COUNT, OLD | 17, 18, 19, OLD | 20, ZEROS | 2, OLD | 69, ZEROS | 37, WIDE | 30,
    31, 32, 33, 34, 50, 35, 40, 41, OLD | 36, 37, 38, 108, THREADS_PER_SM, 78, 79, 80, WIDE | SHARED_PER_SM,
    82, 83, 84, 85, 86, OLD | 87, 88, 89, 90, 91, 95, OLD | 96, WIDE | SHARED_OPT_IN, 100, 101,
    BLOCKS_PER_SM, 109, WIDE | SHARED_RESERVED, 99, 112, 113, 114, 115,
};
// clang-format on
enum { OLD_PROPERTIES_SIZE = 1032, PROPERTIES_SIZE = 1008 };

static int get_profile(const char *name, int device, ProtocolProfile *profile) {
    if (device != 0) return tutor_fail(CUDA_INVALID_DEVICE);
    return tutor_cuda(name, &(Request){.call = CALL_PROFILE},
                      &(Bytes){.in = profile, .in_size = sizeof *profile});
}

static int attribute_of(const ProtocolProfile *profile, int attribute) {
    switch (attribute) {
    case MAJOR: return profile->major;
    case MINOR: return profile->minor;
    case SM_COUNT: return profile->sm_count;
    case THREADS_PER_SM: return profile->threads_per_sm;
    case BLOCKS_PER_SM: return profile->blocks_per_sm;
    case SHARED_PER_SM: return profile->shared_per_sm;
    case SHARED_OPT_IN: return profile->shared_per_block;
    case SHARED_RESERVED: return profile->shared_per_sm - profile->shared_per_block;
    default: return FIXED_ATTRIBUTES[attribute];
    }
}

int cudaDeviceGetAttribute(int *value, int attribute, int device) {
    ProtocolProfile profile = {0};
    if (attribute <= 0 || attribute >= ATTRIBUTE_COUNT) return tutor_fail(CUDA_INVALID_VALUE);
    int status = get_profile(__func__, device, &profile);
    if (status == CUDA_SUCCESS) *value = attribute_of(&profile, attribute);
    return status;
}

static int get_properties(char *out, int device, bool old) {
    ProtocolProfile profile = {0};
    int status = get_profile("cudaGetDeviceProperties", device, &profile);
    if (status != CUDA_SUCCESS) return status;
    memset(out, 0, old ? OLD_PROPERTIES_SIZE : PROPERTIES_SIZE);
    memcpy(out, profile.title, sizeof profile.title);
    memcpy(out + MEMORY_OFFSET, &profile.memory, sizeof profile.memory);
    size_t at = MEMORY_OFFSET + sizeof profile.memory;
    for (size_t i = 0; i < COUNT_OF(PROPERTIES); i++) {
        int field = PROPERTIES[i];
        if (field & OLD && !old) continue;
        size_t size = field & WIDE ? sizeof(size_t) : sizeof(int);
        size_t value = field & ZEROS ? 0 : (size_t)attribute_of(&profile, field & NUMBER);
        at = (at + size - 1) / size * size;
        memcpy(out + at, &value, size);
        at += field & ZEROS ? (field & NUMBER) * size : size;
    }
    return CUDA_SUCCESS;
}

int cudaGetDeviceProperties(void *properties, int device) {
    return get_properties(properties, device, false);
}

/* CUDA 12 calls it this. */
int cudaGetDeviceProperties_v2(void *properties, int device) {
    return get_properties(properties, device, true);
}

/* Even a call that needs nothing of the tutor is refused inside a host function. */
static int check_device(const char *name, int device) {
    ProtocolProfile profile = {0};
    return get_profile(name, device, &profile);
}

static int answer(const char *name, int *result, int value) {
    *result = value;
    return check_device(name, 0);
}

int cudaGetDeviceCount(int *count) {
    return answer(__func__, count, 1);
}

int cudaGetDevice(int *device) {
    return answer(__func__, device, 0);
}

int cudaChooseDevice(int *device) {
    return answer(__func__, device, 0);
}

int cudaDeviceCanAccessPeer(int *can) {
    return answer(__func__, can, 0);
}

int cudaRuntimeGetVersion(int *version) {
    enum { VERSION = 13000 };
    return answer(__func__, version, VERSION);
}

int cudaDriverGetVersion(int *version) __attribute__((alias("cudaRuntimeGetVersion")));

int cudaGetDeviceFlags(int *flags) {
    enum { MAP_HOST = 8 };
    return answer(__func__, flags, MAP_HOST);
}

int cudaDeviceGetCacheConfig(int *preference) {
    return answer(__func__, preference, 0);
}

int cudaDeviceGetSharedMemConfig(int *bank_size) {
    enum { FOUR_BYTES = 1 };
    return answer(__func__, bank_size, FOUR_BYTES);
}

int cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    enum { GREATEST = -5 };
    if (least) *least = 0;
    if (greatest) *greatest = GREATEST;
    return check_device(__func__, 0);
}

int cudaDeviceGetPCIBusId(char *text, int size, int device) {
    snprintf(text, (size_t)size, "0000:00:00.0");
    return check_device(__func__, device);
}

int cudaSetDevice(int device) {
    return check_device(__func__, device);
}

int cudaInitDevice(int device) {
    return check_device(__func__, device);
}

/* These change only how fast a program runs. */
#define HINT(function)                                                                                       \
    int function(void) {                                                                                     \
        return check_device(#function, 0);                                                                   \
    }

HINT(cudaSetDeviceFlags)
HINT(cudaDeviceSetCacheConfig)
HINT(cudaDeviceSetSharedMemConfig)
HINT(cudaProfilerStart)
HINT(cudaProfilerStop)
HINT(cudaMemAdvise)
HINT(cudaMemAdvise_v2)
HINT(cudaMemPrefetchAsync)
HINT(cudaMemPrefetchAsync_v2)
HINT(cudaMemPrefetchAsync_ptsz)
HINT(cudaMemPrefetchAsync_v2_ptsz)
HINT(cudaStreamAttachMemAsync)
HINT(cudaStreamAttachMemAsync_ptsz)
HINT(cudaStreamSetAttribute)
HINT(cudaStreamSetAttribute_ptsz)
HINT(cudaStreamCopyAttributes)
HINT(cudaStreamCopyAttributes_ptsz)
HINT(cudaCtxResetPersistingL2Cache)
HINT(cudaMemPoolSetAttribute)
HINT(cudaMemPoolTrimTo)
HINT(cudaMemPoolSetAccess)
HINT(cudaMemPoolDestroy)
HINT(cudaDeviceSetMemPool)
HINT(cudaDeviceGraphMemTrim)

int cudaDeviceGetDefaultMemPool(uint64_t *pool, int device) {
    *pool = 1;
    return check_device(__func__, device);
}

int cudaDeviceGetMemPool(uint64_t *pool, int device) __attribute__((alias("cudaDeviceGetDefaultMemPool")));

/* The start of cudaMemPoolProps. */
typedef struct {
    int allocation_type, handle_types;
    enum { ON_A_DEVICE = 1 } location;
    int device;
} PoolProperties;

int cudaMemPoolCreate(uint64_t *pool, const PoolProperties *properties) {
    if (properties->location != ON_A_DEVICE) tutor_unsupported("a pool of host memory");
    return cudaDeviceGetDefaultMemPool(pool, properties->device);
}

/* By the numbers of cudaLimit: stack, printf buffer, heap, nesting, pending launches, L2 fetch, L2
 * persistence. */
static size_t limits[LIMIT_COUNT] = {KIB, 1 << 20, 8 << 20, 2, 2048, 64, 0};

int cudaDeviceSetLimit(unsigned limit, size_t value) {
    if (limit >= LIMIT_COUNT) return tutor_fail(CUDA_INVALID_VALUE);
    limits[limit] = value;
    return tutor_cuda(__func__, &(Request){.call = CALL_DEVICE_SYNC}, NULL);
}

int cudaDeviceGetLimit(size_t *value, unsigned limit) {
    if (limit >= LIMIT_COUNT) return tutor_fail(CUDA_INVALID_VALUE);
    *value = limits[limit];
    return check_device(__func__, 0);
}

/* What was allocated stays valid, so that a use after this goes unreported. */
int cudaDeviceReset(void) {
    return tutor_cuda(__func__, &(Request){.call = CALL_DEVICE_SYNC}, NULL);
}

int cudaThreadExit(void) __attribute__((alias("cudaDeviceReset")));

int cudaMemGetInfo(size_t *available, size_t *total) {
    ProtocolProfile profile = {0};
    int status = get_profile(__func__, 0, &profile);
    if (status == CUDA_SUCCESS) status = tutor_cuda(__func__, &(Request){.call = CALL_POINTER}, NULL);
    if (status != CUDA_SUCCESS) return status;
    if (total) *total = profile.memory;
    if (available) *available = profile.memory - tutor_self->reply.values[1];
    return CUDA_SUCCESS;
}
