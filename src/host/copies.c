/* Copies and fills: which are refused, which make the host wait, and doing them. */
#include "host/graph.h"

enum {
    NULL_PAGE = 4096,
    /* An asynchronous copy of pageable memory returns at once only if it is no larger than this. */
    STAGING_BYTES = 64 << 10,
};

static bool is_host_memory(Host *host, uint64_t address) {
    const Buffer *buffer = buffer_at(host, address);
    return !buffer || buffer->kind != MEMORY_DEVICE;
}

bool copy_goes_to_host(Host *host, const ProtocolCopy *copy) {
    return is_host_memory(host, copy->to);
}

static uint64_t extent_of(const ProtocolCopy *copy, uint64_t pitch, uint64_t gap) {
    uint64_t rows = 0, gaps = 0;
    bool overflows = __builtin_mul_overflow(pitch, copy->height - 1, &rows) ||
                     __builtin_mul_overflow(gap, copy_slice_of(copy, copy->height - 1), &gaps) ||
                     __builtin_add_overflow(rows, gaps, &rows) ||
                     __builtin_add_overflow(rows, copy->width, &rows);
    return overflows ? UINT64_MAX : rows;
}

static int check_side(const Message *message, bool writes, bool on_device) {
    const ProtocolCopy *copy = &message->request->copy;
    const char *side = writes ? "destination" : "source";
    uint64_t address = writes ? copy->to : copy->from, pitch = writes ? copy->to_pitch : copy->from_pitch;
    uint64_t gap = writes ? copy->to_gap : copy->from_gap, extent = extent_of(copy, pitch, gap);
    if (gap > INT64_MAX)
        return misuse(message, message->request->call == CALL_FILL ? CUDA_INVALID_VALUE : CUDA_INVALID_PITCH,
                      "the %s's slices have fewer rows than the height", side);
    if (pitch < copy->width)
        return misuse(message, CUDA_INVALID_PITCH, "the %s's pitch is less than the width", side);
    if (address < NULL_PAGE) return misuse(message, CUDA_INVALID_VALUE, "the %s is a null pointer", side);
    if (!is_device_address(address))
        return on_device ? misuse(message, CUDA_INVALID_VALUE,
                                  "the %s must be device memory, and is not. If it is a __device__ "
                                  "variable, get its address with cudaGetSymbolAddress",
                                  side)
                         : 0;
    if (!buffer_at(message->host, address))
        return misuse(message, CUDA_INVALID_VALUE, "the %s has been freed, or lies outside every allocation",
                      side);
    const AllocationView *view = device_find(message->host->device, address);
    uint64_t room = view->size - MIN(address - view->base, view->size);
    if (extent <= room) return CUDA_SUCCESS;
    return misuse(message, CUDA_INVALID_VALUE,
                  "it covers %" G_GUINT64_FORMAT " bytes, and the %s has %" G_GUINT64_FORMAT, extent, side,
                  room);
}

static bool is_empty(const ProtocolCopy *copy) {
    return copy->width == 0 || copy->height == 0;
}

int on_check_copy(Message *message) {
    const ProtocolCopy *copy = &message->request->copy;
    uint32_t direction = copy->direction;
    if (direction > COPY_INFERRED)
        return misuse(message, CUDA_INVALID_DIRECTION, "there is no such kind of copy");
    if (!stream_of(message, copy->stream)) return CUDA_INVALID_HANDLE;
    if (is_empty(copy)) return CUDA_SUCCESS;
    message->thread->reply.values[0] = goes_into_graph(message, copy->stream);
    int status = check_side(message, true, direction == COPY_TO_DEVICE || direction == COPY_ON_DEVICE);
    if (status != CUDA_SUCCESS) return status;
    return check_side(message, false, direction == COPY_TO_HOST || direction == COPY_ON_DEVICE);
}

static bool copy_stays_on_host(Host *host, const ProtocolCopy *copy) {
    const Buffer *to = buffer_at(host, copy->to), *from = buffer_at(host, copy->from);
    return is_host_memory(host, copy->to) && is_host_memory(host, copy->from) &&
           !(to && to->kind == MEMORY_MANAGED) && !(from && from->kind == MEMORY_MANAGED);
}

static bool host_waits(const Message *message, const ProtocolCopy *copy) {
    Host *host = message->host;
    if (!is_device_address(copy->to) || (copy_stays_on_host(host, copy) && !message->is_node)) return true;
    if (!copy->asynchronous) return is_host_memory(host, copy->to) || is_host_memory(host, copy->from);
    return !is_device_address(copy->from) && copy->width * copy->height > STAGING_BYTES;
}

static void count_copy(Host *host, const ProtocolCopy *copy) {
    if (!host->in_learner) return;
    Buffer *to = buffer_at(host, copy->to), *from = buffer_at(host, copy->from);
    host->counts.copies++;
    if (to && is_host_memory(host, copy->from)) to->use.copied_to_device += copy->width * copy->height;
    if (from && is_host_memory(host, copy->to)) from->use.copied_to_host += copy->width * copy->height;
}

static Work *queue_copy(Message *message, WorkKind kind, bool waits) {
    Work *work = work_queue(message, stream_of(message, message->request->copy.stream), kind, message->name);
    work->copy = message->request->copy;
    work->is_staged = waits && kind == WORK_COPY && !is_device_address(work->copy.from) &&
                      !copy_goes_to_host(message->host, &work->copy);
    work_submit(message->host, work);
    if (!waits) return work;
    HOST_COUNT(message->host, syncs);
    message->thread->staging = work->is_staged ? work : NULL;
    g_ptr_array_add(message->thread->awaited, work);
    thread_await(message->host, message->thread, false);
    return work;
}

int on_copy(Message *message) {
    Host *host = message->host;
    const ProtocolCopy *copy = &message->request->copy;
    int status = on_check_copy(message);
    if (status != CUDA_SUCCESS || is_empty(copy)) return status;
    bool sends = !is_device_address(copy->from) && is_device_address(copy->to);
    if (message->request->size != (sends ? copy->width * copy->height : 0)) return garbled(message);
    if (capture_takes(message, on_copy)) return CUDA_SUCCESS;
    count_copy(host, copy);
    Work *work = queue_copy(message, WORK_COPY, host_waits(message, copy));
    message->thread->reply.values[0] = work->id;
    work->stays_on_host = copy_stays_on_host(host, copy);
    if (sends) work->bytes = g_steal_pointer(&message->bytes);
    if (!is_device_address(copy->to) && is_device_address(copy->from)) message->thread->receiving = work;
    return CUDA_SUCCESS;
}

int on_fill(Message *message) {
    const ProtocolCopy *copy = &message->request->copy;
    if (!stream_of(message, copy->stream)) return CUDA_INVALID_HANDLE;
    if (is_empty(copy)) return CUDA_SUCCESS;
    int status = check_side(message, true, true);
    if (status != CUDA_SUCCESS || capture_takes(message, on_fill)) return status;
    queue_copy(message, WORK_FILL, !copy->asynchronous && is_host_memory(message->host, copy->to));
    return CUDA_SUCCESS;
}

static uint32_t pattern_of(const ProtocolCopy *fill) {
    return fill->direction == sizeof(uint32_t)   ? (uint32_t)fill->from
           : fill->direction == sizeof(uint16_t) ? (uint16_t)fill->from * 0x10001U
                                                 : (uint8_t)fill->from * 0x1010101U;
}

static bool perform_row(Device *device, const Work *work, uint64_t row) {
    const ProtocolCopy *copy = &work->copy;
    uint64_t to = copy_row_to(copy, row), from = copy_row_from(copy, row);
    if (work->kind == WORK_FILL) return device_fill(device, to, pattern_of(copy), copy->width);
    if (!is_device_address(copy->to))
        return device_read(device, from, work->bytes + row * copy->width, copy->width);
    if (!is_device_address(copy->from))
        return device_write(device, to, work->bytes + row * copy->width, copy->width);
    return device_copy(device, to, from, copy->width);
}

static bool is_away(Host *host, uint64_t address) {
    const Buffer *buffer = buffer_at(host, address);
    return buffer && buffer->is_away;
}

/* Only what is known without reading the device counts. */
static bool writes_zeros(const Work *work) {
    if (work->kind == WORK_FILL) return !pattern_of(&work->copy);
    return work->bytes && !work->bytes[0] && !memcmp(work->bytes, work->bytes + 1, work->copy.width - 1);
}

/* The program does a copy between two pageable buffers itself, once the stream has come to it. */
void copy_perform(Host *host, Work *work) {
    const ProtocolCopy *copy = &work->copy;
    bool receives = !is_device_address(copy->to),
         done = !is_away(host, copy->to) && !is_away(host, copy->from);
    if (receives && !is_device_address(copy->from)) return;
    work->is_reset = writes_zeros(work);
    if (receives) work->bytes = g_malloc0(copy->width * copy->height);
    for (uint64_t row = 0; row < copy->height && done; row++) done = perform_row(host->device, work, row);
    host->spent += copy->height * (1 + copy->width / 64);
    if (!receives) g_clear_pointer(&work->bytes, g_free);
    if (!done)
        host_misuse(host, work->site, true,
                    g_strdup_printf("the memory that %s uses is freed before its stream comes to it; free it "
                                    "in that stream, or after an event of it",
                                    work->subject));
}
