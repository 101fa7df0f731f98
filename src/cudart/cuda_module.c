/* What nvcc's generated code calls to register kernels and variables, and launching. */
#include "cudart/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    ENTRY_BUCKETS = 256,
    ATTRIBUTE_DYNAMIC_SHARED = 8,
    LAUNCH_CLUSTER = 4,
    LAUNCH_PROGRAMMATIC_EVENT = 7,
    LAUNCH_COMPLETION_EVENT = 12,
};

/* A kernel or variable. The tutor is asked about it when it is first used. */
typedef struct Entry {
    struct Entry *next;
    const void *host;
    const char *name;
    uint32_t unit;
    bool is_kernel, known;
    uint64_t address, size; /* of a kernel: its number, and how many parameters it has */
    ProtocolSlot *slots;
} Entry;

static Entry *entries[ENTRY_BUCKETS];
static uintptr_t unit_count;

static Entry **bucket(const void *host) {
    return &entries[(uintptr_t)host / sizeof(int) % ENTRY_BUCKETS];
}

static Entry *add_entry(void *unit, const void *host, const char *name, bool is_kernel) {
    Entry *entry = malloc(sizeof *entry);
    *entry =
        (Entry){*bucket(host), host, name, (uint32_t)((uintptr_t)unit - 1), is_kernel, false, 0, 0, NULL};
    return *bucket(host) = entry;
}

static int describe(const char *name, Entry *entry) {
    static ProtocolSlot slots[PROTOCOL_PARAMETER_BYTES / sizeof(int)];
    Request request = {.call = entry->is_kernel ? CALL_FIND_KERNEL : CALL_FIND_VARIABLE,
                       .value = entry->unit};
    int status = tutor_cuda(name, &request, &(Bytes){entry->name, slots, strlen(entry->name), sizeof slots});
    if (status != CUDA_SUCCESS) return status;
    const Reply *reply = &tutor_self->reply;
    entry->known = true;
    entry->address = reply->values[0];
    entry->size = reply->values[1];
    entry->slots = memcpy(malloc(reply->size + 1), slots, reply->size);
    return CUDA_SUCCESS;
}

/* What was never registered is asked for by an empty name, so that the tutor can report it. */
static int find(const char *name, const void *host, bool is_kernel, const Entry **found) {
    Entry *entry = *bucket(host);
    while (entry && (entry->host != host || entry->is_kernel != is_kernel)) entry = entry->next;
    if (!entry) entry = add_entry(NULL, host, "", is_kernel);
    *found = entry;
    return entry->known ? CUDA_SUCCESS : describe(name, entry);
}

int tutor_find_symbol(const char *name, const void *symbol, uint64_t *address, uint64_t *size) {
    const Entry *entry = NULL;
    int status = find(name, symbol, false, &entry);
    *address = entry->address;
    *size = entry->size;
    return status;
}

void **tutor_kernel_arguments(uint32_t number, char *bytes, const void **function) {
    for (size_t i = 0; i < ENTRY_BUCKETS; i++)
        for (const Entry *entry = entries[i]; entry; entry = entry->next) {
            if (!entry->is_kernel || !entry->known || entry->address != number) continue;
            void **arguments = (void **)calloc(entry->size + 1, sizeof *arguments);
            for (uint64_t slot = 0; slot < entry->size; slot++)
                arguments[slot] = bytes + entry->slots[slot].offset;
            *function = entry->host;
            return arguments;
        }
    return NULL;
}

void *__cudaRegisterFatBinary(void) {
    return (void *)++unit_count;
}

/* For relocatable device code, the linker points each unit's own registration function here. */
void tutor_register_linked(void (*register_all)(void *)) {
    register_all(__cudaRegisterFatBinary());
}

void __cudaRegisterFatBinaryEnd(void) {
}

void __cudaUnregisterFatBinary(void) {
}

char __cudaInitModule(void) {
    return 1;
}

void __cudaRegisterFunction(void *unit, const void *host, const char *name) {
    add_entry(unit, host, name, true);
}

void __cudaRegisterVar(void *unit, const void *host, const char *device, const char *name) {
    (void)device;
    add_entry(unit, host, name, false);
}

/* Host code reaches the variable through `pointer`, and names it to the API by where that points. */
void __cudaRegisterManagedVar(void *unit, void **pointer, const char *device, const char *name) {
    (void)device;
    Entry *entry = add_entry(unit, pointer, name, false);
    if (describe("__managed__", entry) != CUDA_SUCCESS) return;
    tutor_map(entry->address, entry->size, tutor_self->reply.values[2]);
    *pointer = (void *)entry->address;
    add_entry(unit, *pointer, name, false);
}

unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared, uint64_t stream) {
    Thread *self = tutor_self;
    if (self->shape_count == COUNT_OF(self->shapes)) tutor_unsupported("launches nested so deeply");
    self->shapes[self->shape_count++] = (LaunchShape){grid, block, shared, stream};
    self->wrote_before_launch = tutor_runtime.wrote;
    return 0;
}

int __cudaPopCallConfiguration(Dim3 *grid, Dim3 *block, size_t *shared, uint64_t *stream) {
    if (tutor_self->shape_count == 0) return tutor_fail(CUDA_INVALID_CONFIGURATION);
    const LaunchShape *shape = &tutor_self->shapes[--tutor_self->shape_count];
    /* What nvcc's own stub has written since then is not the program's doing. */
    tutor_runtime.wrote = tutor_self->wrote_before_launch;
    *grid = shape->grid;
    *block = shape->block;
    *shared = shape->shared;
    *stream = shape->stream;
    return CUDA_SUCCESS;
}

/* A kernel's handle is its host function. */
int __cudaGetKernel(const void **handle, const void *function) {
    *handle = function;
    return CUDA_SUCCESS;
}

int cudaGetKernel(const void **handle, const void *function) __attribute__((alias("__cudaGetKernel")));

static bool loads_eagerly(void) {
    const char *mode = getenv("CUDA_MODULE_LOADING");
    return mode && strcmp(mode, "EAGER") == 0;
}

static Request kernel_request(Call call, const Entry *kernel, LaunchShape shape) {
    Request request = {.call = call};
    request.launch.kernel = (uint32_t)kernel->address;
    memcpy(request.launch.grid, &shape.grid, sizeof shape.grid);
    memcpy(request.launch.block, &shape.block, sizeof shape.block);
    request.launch.eager = loads_eagerly();
    request.launch.shared = shape.shared;
    request.launch.stream = shape.stream;
    return request;
}

/* A real GPU takes the host's own pointer to registered memory, so such pointers are translated. */
static void pack(const Entry *kernel, void **arguments, char *bytes, size_t size) {
    memset(bytes, 0, size);
    for (uint64_t i = 0; i < kernel->size; i++)
        memcpy(bytes + kernel->slots[i].offset, arguments[i], kernel->slots[i].size);
    for (size_t at = 0; tutor_runtime.registered_count && at + sizeof(void *) <= size; at += sizeof(void *)) {
        void *pointer = NULL;
        memcpy(&pointer, bytes + at, sizeof pointer);
        uint64_t address = tutor_device_address(pointer);
        memcpy(bytes + at, &address, sizeof address);
    }
}

int tutor_launch(const void *function, LaunchShape shape, void **arguments, bool cooperative) {
    const char *name = cooperative ? "cudaLaunchCooperativeKernel" : "a kernel launch";
    const Entry *kernel = NULL;
    int status = find(name, function, true, &kernel);
    if (status != CUDA_SUCCESS) return status;
    const ProtocolSlot *last = kernel->size ? &kernel->slots[kernel->size - 1] : &(ProtocolSlot){0};
    size_t size = last->offset + last->size;
    char bytes[size + 1];
    pack(kernel, arguments, bytes, size);
    Request request = kernel_request(CALL_LAUNCH, kernel, shape);
    request.launch.cooperative = cooperative;
    return tutor_cuda(name, &request, &(Bytes){.out = bytes, .out_size = size});
}

#define LAUNCHER(function, cooperative)                                                                      \
    STREAM_API(                                                                                              \
        function, _ptsz,                                                                                     \
        (const void *kernel, Dim3 grid, Dim3 block, void **arguments, size_t shared, uint64_t stream),       \
        (kernel, grid, block, arguments, shared, stream)) {                                                  \
        (void)name;                                                                                          \
        LaunchShape shape = {grid, block, shared, stream_or(stream, fallback)};                              \
        return tutor_launch(kernel, shape, arguments, cooperative);                                          \
    }

LAUNCHER(cudaLaunchKernel, false)
LAUNCHER(__cudaLaunchKernel, false)
LAUNCHER(cudaLaunchCooperativeKernel, true)

/* cudaLaunchAttribute and cudaLaunchConfig_t. */
typedef struct {
    uint32_t id, padding, value[16];
} LaunchAttribute;

typedef struct {
    LaunchShape shape;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

/* The attributes that are passed over are hints, or allow an overlap that is never promised. */
void tutor_apply_attribute(uint32_t id, const uint32_t *value, bool *cooperative) {
    if (id == LAUNCH_COOPERATIVE) *cooperative = value[0] != 0;
    if (id == LAUNCH_CLUSTER && value[0] * value[1] * value[2] > 1)
        tutor_unsupported("a launch with clusters");
    if (id == LAUNCH_PROGRAMMATIC_EVENT || id == LAUNCH_COMPLETION_EVENT)
        tutor_unsupported("a launch that records an event");
}

STREAM_API(cudaLaunchKernelExC, _ptsz, (const LaunchConfig *config, const void *kernel, void **arguments),
           (config, kernel, arguments)) {
    (void)name;
    bool cooperative = false;
    for (unsigned i = 0; i < config->attribute_count; i++)
        tutor_apply_attribute(config->attributes[i].id, config->attributes[i].value, &cooperative);
    LaunchShape shape = config->shape;
    shape.stream = stream_or(shape.stream, fallback);
    return tutor_launch(kernel, shape, arguments, cooperative);
}

static int ask(const char *name, Call call, const void *function, LaunchShape shape, ProtocolKernel *facts) {
    const Entry *kernel = NULL;
    int status = find(name, function, true, &kernel);
    if (status != CUDA_SUCCESS) return status;
    Request request = kernel_request(call, kernel, shape);
    return tutor_cuda(name, &request, &(Bytes){.in = facts, .in_size = sizeof *facts});
}

/* cudaFuncAttributes. */
typedef struct {
    size_t shared, constant, local;
    int max_threads, registers, ptx_version, binary_version, cache_mode, dynamic_shared_limit, carveout;
    int rest[6];
} KernelAttributes;

int cudaFuncGetAttributes(KernelAttributes *attributes, const void *function) {
    enum { REGISTERS = 32, ARCHITECTURE = 80 }; /* PTX does not say how many registers a kernel will get */
    ProtocolKernel facts;
    int status = ask(__func__, CALL_KERNEL_INFO, function, (LaunchShape){0}, &facts);
    if (status != CUDA_SUCCESS) return status;
    *attributes = (KernelAttributes){.shared = facts.static_shared,
                                     .local = facts.local,
                                     .max_threads = (int)facts.max_threads,
                                     .registers = REGISTERS,
                                     .ptx_version = ARCHITECTURE,
                                     .binary_version = ARCHITECTURE,
                                     .dynamic_shared_limit = (int)facts.dynamic_shared_limit,
                                     .carveout = -1};
    return CUDA_SUCCESS;
}

int cudaFuncSetAttribute(const void *function, int attribute, int value) {
    ProtocolKernel facts;
    Call call = attribute == ATTRIBUTE_DYNAMIC_SHARED ? CALL_ALLOW_SHARED : CALL_KERNEL_INFO;
    return ask(__func__, call, function, (LaunchShape){.shared = (size_t)value}, &facts);
}

int cudaFuncSetCacheConfig(const void *function) {
    ProtocolKernel facts;
    return ask(__func__, CALL_KERNEL_INFO, function, (LaunchShape){0}, &facts);
}

int cudaFuncSetSharedMemConfig(const void *function) __attribute__((alias("cudaFuncSetCacheConfig")));

int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function, int threads,
                                                  size_t shared) {
    ProtocolKernel facts;
    if (threads <= 0) return tutor_fail(CUDA_INVALID_VALUE);
    int status = ask(__func__, CALL_KERNEL_INFO, function,
                     (LaunchShape){.block = {threads, 1, 1}, .shared = shared}, &facts);
    if (status == CUDA_SUCCESS) *blocks = (int)facts.blocks_per_sm;
    return status;
}

int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int threads,
                                                           size_t shared)
    __attribute__((alias("cudaOccupancyMaxActiveBlocksPerMultiprocessor")));
