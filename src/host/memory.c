/* Allocations. Those that the host can reach too lie in a file that both processes map. */
#include "host/graph.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* More than any GPU has, so that a real one would refuse it too. */
#define IMPOSSIBLE_SIZE (UINT64_C(512) << 30)

static Buffer *buffer_add(Host *host, uint64_t base, Buffer buffer) {
    Buffer *kept = g_memdup2(&buffer, sizeof buffer);
    g_hash_table_insert(host->buffers, GSIZE_TO_POINTER(base), kept);
    return kept;
}

Buffer *buffer_at(Host *host, uint64_t address) {
    const AllocationView *view = device_find(host->device, address);
    if (!view) return NULL;
    Buffer *buffer = g_hash_table_lookup(host->buffers, GSIZE_TO_POINTER(view->base));
    if (!buffer) buffer = buffer_add(host, view->base, (Buffer){.kind = MEMORY_DEVICE});
    return buffer->freed ? NULL : buffer;
}

void buffer_free(Buffer *buffer) {
    if (buffer->pages) munmap(buffer->pages, buffer->length);
    g_free(buffer);
}

/* Returns where the bytes lie, or NULL. `address` is the program's own, for memory that it registers. */
static uint8_t *map_pages(Host *host, Buffer *buffer, uint64_t size, uint64_t address) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), lead = address % page;
    buffer->length = (lead + size + page - 1) / page * page;
    buffer->offset = address ? PROTOCOL_REGISTERED + address - lead : host->next_offset;
    if (!address) host->next_offset += buffer->length;
    uint64_t end = buffer->offset + buffer->length;
    if (end > host->file_size && ftruncate(host->memory_fd, (off_t)end) < 0) return NULL;
    host->file_size = MAX(host->file_size, end);
    void *pages = mmap(NULL, buffer->length, PROT_READ | PROT_WRITE, MAP_SHARED, host->memory_fd,
                       (off_t)buffer->offset);
    buffer->pages = pages == MAP_FAILED ? NULL : pages;
    return buffer->pages ? buffer->pages + lead : NULL;
}

static int refuse(const Message *message, uint64_t size) {
    g_autofree char *asked = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *limit = g_format_size_full(DEVICE_MEMORY_LIMIT, G_FORMAT_SIZE_IEC_UNITS);
    if (size >= IMPOSSIBLE_SIZE)
        host_misuse(message->host, message->site, false,
                    g_strdup_printf("%s fails with error %d: no GPU has %s of memory", message->name,
                                    CUDA_OUT_OF_MEMORY, asked));
    else
        host_stop(message->host, HOST_UNSUPPORTED,
                  "%s asks for %s, and the simulator has %s in all: try a smaller input", message->name,
                  asked, limit);
    return CUDA_OUT_OF_MEMORY;
}

/* The memory may be another buffer's until the stream has come this far, so it counts as written here. */
static void mark_allocation(const Message *message, uint64_t base, uint64_t size) {
    Work *mark =
        work_queue(message, stream_of(message, message->request->memory.stream), WORK_RECORD, message->name);
    mark->copy = (ProtocolCopy){.to = base, .width = size};
    moves_check_move(message->host, mark);
    work_submit(message->host, mark);
}

/* A graph's memory has one address in all launches, so between them it is only set aside. */
static int queue_graph_memory(Message *message) {
    const Request *request = message->request;
    Work *work = work_queue(message, stream_of(message, request->memory.stream),
                            request->call == CALL_FREE ? WORK_FREE : WORK_ALLOCATE, message->name);
    work->address = request->memory.address;
    work_submit(message->host, work);
    return CUDA_SUCCESS;
}

static void set_aside(Host *host, uint64_t base, bool aside) {
    buffer_at(host, base)->is_away = aside;
    device_set_aside(host->device, base, aside);
}

void memory_bring_back(Host *host, uint64_t base) {
    if (buffer_at(host, base)) set_aside(host, base, false);
}

static void make_allocation_node(Message message, uint64_t base) {
    Request request = *message.request;
    request.memory.address = base;
    message.request = &request;
    capture_takes(&message, queue_graph_memory);
}

static int allocate(const Message *message, Memory kind, uint64_t size, uint64_t registered) {
    Host *host = message->host;
    uint64_t stream = message->request->memory.stream;
    Buffer buffer = {.kind = kind, .of_graph = stream && goes_into_graph(message, stream)};
    if (size > DEVICE_MEMORY_LIMIT) return refuse(message, size);
    uint8_t *mapped = kind == MEMORY_DEVICE ? NULL : map_pages(host, &buffer, size, registered);
    uint64_t base =
        kind == MEMORY_DEVICE || mapped ? device_allocate(host->device, size, mapped, message->site) : 0;
    if (!base) {
        if (buffer.pages) munmap(buffer.pages, buffer.length);
        return refuse(message, size);
    }
    bool is_junk = mapped && !registered && host->in_learner && host->config.device.impatient;
    if (is_junk) memset(mapped, JUNK_BYTE, MIN(size, JUNK_LIMIT));
    if (mapped && kind != MEMORY_MANAGED) device_pin(host->device, base);
    if (is_junk) host->junk = base;
    buffer.of_stream = stream != 0;
    buffer_add(host, base, buffer);
    if (stream && !buffer.of_graph) mark_allocation(message, base, size);
    if (buffer.of_graph && kind == MEMORY_DEVICE) make_allocation_node(*message, base);
    host->allocated += size;
    message->thread->reply.values[0] = base;
    message->thread->reply.values[1] = buffer.offset;
    return CUDA_SUCCESS;
}

/* CUDA lists allocation among the calls that may wait for running kernels. */
int on_allocate(Message *message) {
    const Request *request = message->request;
    uint32_t kind = request->memory.kind;
    uint64_t registered = kind == MEMORY_REGISTERED ? request->memory.address : 0;
    if (kind == MEMORY_PAGEABLE || kind > MEMORY_REGISTERED) return garbled(message);
    if (registered >= 2 * PROTOCOL_REGISTERED || is_device_address(registered))
        return misuse(message, CUDA_INVALID_VALUE, "that is not ordinary host memory");
    if (request->memory.stream && !stream_of(message, request->memory.stream)) return CUDA_INVALID_HANDLE;
    if (request->memory.size == 0) return CUDA_SUCCESS;
    int status = allocate(message, kind, request->memory.size, registered);
    if (!request->memory.stream) thread_await_kernels_softly(message->host, message->thread);
    return status;
}

uint64_t memory_word_for_graph(const Message *message) {
    uint64_t base = device_allocate(message->host->device, sizeof(uint32_t), NULL, message->site);
    if (!base) {
        refuse(message, sizeof(uint32_t));
        return 0;
    }
    buffer_add(message->host, base, (Buffer){.kind = MEMORY_DEVICE, .of_graph = true});
    device_fill(message->host->device, base, 0, sizeof(uint32_t));
    return base;
}

void memory_release(Host *host, uint64_t base) {
    Buffer *buffer = buffer_at(host, base);
    /* A kernel that is being pushed on may still need it. */
    if (!buffer || host->what_if) return;
    if (buffer->of_graph) {
        set_aside(host, base, true);
        return;
    }
    host->allocated -= device_find(host->device, base)->size;
    device_release(host->device, base);
    buffer->freed = true;
    if (!buffer->pages) return;
    munmap(g_steal_pointer(&buffer->pages), buffer->length);
    if (buffer->kind != MEMORY_REGISTERED)
        fallocate(host->memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer->offset,
                  (off_t)buffer->length);
}

static const char *why_not_freeable(Host *host, uint64_t address, uint32_t kind) {
    const Buffer *buffer = g_hash_table_lookup(host->buffers, GSIZE_TO_POINTER(address));
    const AllocationView *view = device_find(host->device, address);
    if (buffer && (buffer->freed || buffer->freeing)) return "the memory has been freed already";
    if (!buffer || !view || view->is_variable) return "the pointer is not one that CUDA allocated";
    if (buffer->kind == kind || (buffer->kind == MEMORY_MANAGED && kind == MEMORY_DEVICE)) return NULL;
    return buffer->kind == MEMORY_PINNED       ? "pinned memory is freed with cudaFreeHost"
           : buffer->kind == MEMORY_REGISTERED ? "registered memory is given back with cudaHostUnregister"
                                               : "device memory is freed with cudaFree";
}

int on_free(Message *message) {
    Host *host = message->host;
    uint64_t address = message->request->memory.address;
    if (!address) return CUDA_SUCCESS;
    const char *why = why_not_freeable(host, address, message->request->memory.kind);
    if (why) return misuse(message, CUDA_INVALID_VALUE, "%s", why);
    buffer_at(host, address)->freed_at = message->site;
    if (!message->request->memory.stream) {
        memory_release(host, address);
        return CUDA_SUCCESS;
    }
    Stream *stream = stream_of(message, message->request->memory.stream);
    if (!stream) return CUDA_INVALID_HANDLE;
    if (buffer_at(host, address)->of_graph)
        return capture_takes(message, queue_graph_memory) ? CUDA_SUCCESS : queue_graph_memory(message);
    buffer_at(host, address)->freeing = true;
    Work *work = work_queue(message, stream, WORK_FREE, message->name);
    work->address = address;
    work_submit(host, work);
    return CUDA_SUCCESS;
}

int on_pointer(Message *message) {
    const Buffer *buffer = buffer_at(message->host, message->request->memory.address);
    message->thread->reply.values[0] = buffer ? buffer->kind : MEMORY_PAGEABLE;
    message->thread->reply.values[1] = message->host->allocated;
    return CUDA_SUCCESS;
}

int on_find_variable(Message *message) {
    Host *host = message->host;
    const PtxModule *module = host->config.module;
    uint32_t index = ptx_find_variable(module, (uint32_t)message->request->value, (char *)message->bytes);
    if (!*message->bytes)
        return misuse(message, CUDA_INVALID_SYMBOL,
                      "pass a __device__ or __constant__ variable itself, not its "
                      "address or its name in quotes");
    uint64_t base = PTX_VARIABLE_BASE + ((uint64_t)index << PTX_VARIABLE_SHIFT);
    Buffer *buffer = index == PTX_NOWHERE ? NULL : buffer_at(host, base);
    if (!buffer) {
        host_stop(host, HOST_UNSUPPORTED, "the PTX has no variable %.200s", (char *)message->bytes);
        return CUDA_INVALID_SYMBOL;
    }
    const PtxVariable *variable = &module->variables[index];
    if (variable->is_managed && !buffer->pages) {
        if (!map_pages(host, buffer, variable->size, 0)) return refuse(message, variable->size);
        buffer->kind = MEMORY_MANAGED;
        device_map_variable(host->device, base, buffer->pages);
    }
    memcpy(message->thread->reply.values, (uint64_t[]){base, variable->size, buffer->offset},
           3 * sizeof base);
    return CUDA_SUCCESS;
}

int on_touched(Message *message) {
    Buffer *buffer = buffer_at(message->host, message->request->touched.address);
    if (!buffer || !message->host->in_learner) return 0;
    buffer->use.read += message->request->touched.read;
    buffer->use.written += message->request->touched.written;
    return 0;
}

int on_name(Message *message) {
    enum { LONGEST = 200 };
    uint64_t address = message->request->memory.address;
    Buffer *buffer = buffer_at(message->host, address);
    if (!buffer || buffer->named || message->request->size > LONGEST) return 0;
    buffer->named = true;
    device_name(message->host->device, address, (char *)message->bytes,
                (uint32_t)message->request->memory.size);
    return 0;
}
