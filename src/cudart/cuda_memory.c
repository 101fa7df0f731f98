/* Allocating and freeing. Memory that both sides can reach is a part of one file, which the tutor maps too.
 */
#include "cudart/runtime.h"

#include <alloca.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { PITCH_ALIGNMENT = 512 };

static void add_mapping(uint64_t host, uint64_t device, uint64_t size) {
    if (tutor_runtime.mapping_count == MAPPINGS)
        tutor_unsupported("more than 4096 pinned or managed buffers");
    tutor_runtime.mappings[tutor_runtime.mapping_count++] = (Mapping){host, device, size, 0, 0};
}

static void remove_mapping(Mapping *mapping) {
    *mapping = tutor_runtime.mappings[--tutor_runtime.mapping_count];
}

static void *map_file(uint64_t address, uint64_t size, uint64_t offset) {
    int flags = MAP_SHARED | (address ? MAP_FIXED : 0);
    void *memory =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, PROTOCOL_MEMORY_FD, (off_t)offset);
    if (memory == MAP_FAILED) tutor_unsupported("so much pinned or managed memory");
    return memory;
}

void tutor_map(uint64_t address, uint64_t size, uint64_t offset) {
    map_file(address, size, offset);
    add_mapping(address, address, size);
}

uint64_t tutor_device_address(const void *pointer) {
    const Mapping *mapping = tutor_runtime.registered_count ? tutor_mapping((uintptr_t)pointer) : NULL;
    return (uintptr_t)pointer + (mapping ? mapping->device - mapping->host : 0);
}

int tutor_allocate(const char *name, void **pointer, size_t size, Memory kind, uint64_t stream) {
    if (!pointer) return tutor_fail(CUDA_INVALID_VALUE);
    int status = tutor_cuda(name, &(Request){.call = CALL_ALLOCATE, .memory = {0, size, stream, kind}}, NULL);
    const uint64_t *values = tutor_self->reply.values;
    if (values[0] && kind != MEMORY_DEVICE) tutor_map(values[0], size, values[1]);
    *pointer = (void *)values[0];
    tutor_writes(pointer);
    tutor_race_argument((const void *)pointer, sizeof *pointer, true);
    return status;
}

int cudaMalloc(void **pointer, size_t size) {
    return tutor_allocate(__func__, pointer, size, MEMORY_DEVICE, 0);
}

int cudaMallocManaged(void **pointer, size_t size) {
    return tutor_allocate(__func__, pointer, size, MEMORY_MANAGED, 0);
}

int cudaMallocHost(void **pointer, size_t size) {
    return tutor_allocate(__func__, pointer, size, MEMORY_PINNED, 0);
}

int cudaHostAlloc(void **pointer, size_t size) {
    return tutor_allocate(__func__, pointer, size, MEMORY_PINNED, 0);
}

int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    size_t size = 0;
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    if (__builtin_mul_overflow(*pitch, height, &size)) size = SIZE_MAX;
    return tutor_allocate(__func__, pointer, size, MEMORY_DEVICE, 0);
}

STREAM_API(cudaMallocAsync, _ptsz, (void **pointer, size_t size, uint64_t stream), (pointer, size, stream)) {
    return tutor_allocate(name, pointer, size, MEMORY_DEVICE, stream_or(stream, fallback));
}

/* All pools are one. */
STREAM_API(cudaMallocFromPoolAsync, _ptsz, (void **pointer, size_t size, uint64_t pool, uint64_t stream),
           (pointer, size, pool, stream)) {
    if (!pool) return tutor_fail(CUDA_INVALID_VALUE);
    return tutor_allocate(name, pointer, size, MEMORY_DEVICE, stream_or(stream, fallback));
}

static int release(const char *name, uint64_t address, Memory kind, uint64_t stream) {
    int status = address && !stream
                     ? tutor_cuda(name, &(Request){.call = CALL_DEVICE_SYNC, .memory.address = address}, NULL)
                     : CUDA_SUCCESS;
    if (status != CUDA_SUCCESS) return status;
    return tutor_cuda(name, &(Request){.call = CALL_FREE, .memory = {address, 0, stream, kind}}, NULL);
}

static int release_and_unmap(const char *name, void *pointer, Memory kind) {
    int status = release(name, (uintptr_t)pointer, kind, 0);
    Mapping *mapping = status == CUDA_SUCCESS ? tutor_mapping((uintptr_t)pointer) : NULL;
    if (mapping) {
        munmap(pointer, mapping->size);
        remove_mapping(mapping);
    }
    return status;
}

int cudaFree(void *pointer) {
    return release_and_unmap(__func__, pointer, MEMORY_DEVICE);
}

int cudaFreeHost(void *pointer) {
    return release_and_unmap(__func__, pointer, MEMORY_PINNED);
}

STREAM_API(cudaFreeAsync, _ptsz, (void *pointer, uint64_t stream), (pointer, stream)) {
    return release(name, (uintptr_t)pointer, MEMORY_DEVICE, stream_or(stream, fallback));
}

__attribute__((noinline)) static void move_pages_to_file(uint64_t low, uint64_t size) {
    void *copy = map_file(0, size, PROTOCOL_REGISTERED + low);
    memcpy(copy, (void *)low, size);
    map_file(low, size, PROTOCOL_REGISTERED + low);
    munmap(copy, size);
}

/* The pages may be this stack's, so the work is done from well below them. */
__attribute__((noinline)) static void share_pages(uint64_t address, uint64_t size) {
    uint64_t page = getauxval(AT_PAGESZ), low = address & ~(page - 1);
    volatile char *gap = alloca(2 * page);
    *gap = 0;
    move_pages_to_file(low, (address + size - low + page - 1) & ~(page - 1));
    *gap = 0;
}

int cudaHostRegister(void *pointer, size_t size) {
    uint64_t address = (uintptr_t)pointer;
    if (!pointer || !size) return tutor_fail(CUDA_INVALID_VALUE);
    if (tutor_mapping(address) || tutor_mapping(address + size - 1))
        return tutor_fail(CUDA_ALREADY_REGISTERED);
    Request request = {.call = CALL_ALLOCATE, .memory = {address, size, 0, MEMORY_REGISTERED}};
    int status = tutor_cuda(__func__, &request, NULL);
    if (status != CUDA_SUCCESS) return status;
    share_pages(address, size);
    add_mapping(address, tutor_self->reply.values[0], size);
    tutor_runtime.registered_count++;
    return CUDA_SUCCESS;
}

int cudaHostUnregister(void *pointer) {
    uint64_t device = tutor_device_address(pointer);
    if (device == (uintptr_t)pointer) return tutor_fail(CUDA_NOT_REGISTERED);
    int status = release(__func__, device, MEMORY_REGISTERED, 0);
    if (status != CUDA_SUCCESS) return status;
    remove_mapping(tutor_mapping((uintptr_t)pointer));
    tutor_runtime.registered_count--;
    return CUDA_SUCCESS;
}

int cudaHostGetDevicePointer(void **device, void *host) {
    if (!tutor_mapping((uintptr_t)host)) return tutor_fail(CUDA_INVALID_VALUE);
    *device = (void *)tutor_device_address(host);
    return CUDA_SUCCESS;
}

/* cudaPointerAttributes, whose types are numbered as Memory is. */
typedef struct {
    int type, device;
    const void *device_pointer, *host_pointer;
} PointerAttributes;

int cudaPointerGetAttributes(PointerAttributes *attributes, const void *pointer) {
    enum { NO_DEVICE = -2 };
    uint64_t address = tutor_device_address(pointer);
    int status = tutor_cuda(__func__, &(Request){.call = CALL_POINTER, .memory.address = address}, NULL);
    Memory kind = (Memory)tutor_self->reply.values[0];
    *attributes = (PointerAttributes){
        .type = kind == MEMORY_REGISTERED ? MEMORY_PINNED : (int)kind,
        .device = kind == MEMORY_PAGEABLE ? NO_DEVICE : 0,
        .device_pointer = kind == MEMORY_PAGEABLE ? NULL : (void *)address,
        .host_pointer = kind == MEMORY_DEVICE ? NULL : pointer,
    };
    return status;
}

int cudaGetSymbolAddress(void **pointer, const void *symbol) {
    uint64_t address = 0, size = 0;
    int status = tutor_find_symbol(__func__, symbol, &address, &size);
    *pointer = (void *)address;
    return status;
}

int cudaGetSymbolSize(size_t *size, const void *symbol) {
    uint64_t address = 0;
    return tutor_find_symbol(__func__, symbol, &address, size);
}
