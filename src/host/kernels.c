/* What the program may ask about kernels and the device, and launching, with CUDA's checks and lazy loading.
 */
#include "host/graph.h"

enum {
    MOST_THREADS = 1024,
    MOST_THREADS_Z = 64,
    MOST_BLOCKS_YZ = 65535,
    DEFAULT_SHARED = 48 << 10, /* a kernel must opt in to more */
};

int on_profile(Message *message) {
    const DeviceProfile *profile = message->host->config.device.profile;
    ProtocolProfile facts = {
        .memory = DEVICE_MEMORY_LIMIT,
        .major = profile->major,
        .minor = profile->minor,
        .sm_count = (int32_t)profile->sm_count,
        .threads_per_sm = (int32_t)profile->threads_per_sm,
        .blocks_per_sm = (int32_t)profile->blocks_per_sm,
        .shared_per_sm = (int32_t)profile->shared_per_sm,
        .shared_per_block = (int32_t)profile->shared_per_block,
    };
    g_snprintf(facts.title, sizeof facts.title, "%s (simulated)", profile->title);
    give_result(message->thread, &facts, sizeof facts);
    return CUDA_SUCCESS;
}

static uint64_t parameter_bytes(const PtxFunction *kernel) {
    const PtxSlot *last = kernel->parameter_count ? &kernel->parameters[kernel->parameter_count - 1] : NULL;
    return last ? (uint64_t)last->offset + last->size : 0;
}

int on_find_kernel(Message *message) {
    G_STATIC_ASSERT(sizeof(PtxSlot) == sizeof(ProtocolSlot));
    const PtxModule *module = message->host->config.module;
    if (!*message->bytes)
        return misuse(message, CUDA_INVALID_FUNCTION, "the function is not a __global__ one");
    uint32_t index = ptx_find_kernel(module, (uint32_t)message->request->value, (char *)message->bytes);
    if (index == PTX_NOWHERE) {
        host_stop(message->host, HOST_UNSUPPORTED, "the PTX has no kernel %.200s", (char *)message->bytes);
        return CUDA_INVALID_FUNCTION;
    }
    const PtxFunction *kernel = &module->functions[index];
    message->thread->reply.values[0] = index;
    message->thread->reply.values[1] = kernel->parameter_count;
    give_result(message->thread, kernel->parameters, kernel->parameter_count * sizeof(PtxSlot));
    return CUDA_SUCCESS;
}

static const PtxFunction *function_of(const Message *message) {
    const PtxModule *module = message->host->config.module;
    uint32_t index = message->request->launch.kernel;
    const PtxFunction *function = index < module->function_count ? &module->functions[index] : NULL;
    return function && function->is_kernel && function->code ? function : NULL;
}

static Kernel *kernel_of(const Message *message) {
    return &message->host->kernels[message->request->launch.kernel];
}

static uint32_t dynamic_shared_limit(const Message *message, const PtxFunction *function) {
    uint32_t allowed = kernel_of(message)->dynamic_shared_limit;
    return allowed ? allowed : DEFAULT_SHARED - MIN(function->shared_size, DEFAULT_SHARED);
}

static uint32_t most_threads(const PtxFunction *function) {
    return function->max_threads ? MIN(function->max_threads, MOST_THREADS) : MOST_THREADS;
}

static bool is_too_wide(const Message *message, const PtxFunction *function, uint64_t threads) {
    return threads > most_threads(function) ||
           message->request->launch.shared > dynamic_shared_limit(message, function);
}

static uint32_t blocks_per_sm(const Message *message, const PtxFunction *function, uint64_t threads) {
    uint64_t shared = message->request->launch.shared;
    if (is_too_wide(message, function, threads)) return 0;
    return profile_blocks_per_sm(message->host->config.device.profile, (uint32_t)threads,
                                 function->shared_size + (uint32_t)shared);
}

/* Loading a kernel waits for all that were launched before, and for host functions. On a real GPU the kernel
 * then starts late, and the call that loads it may or may not return meanwhile. */
static void load(const Message *message) {
    Kernel *kernel = kernel_of(message);
    if (kernel->loads_after) return;
    kernel->loads_after = g_ptr_array_new();
    if (message->request->launch.eager || message->host->eager) return;
    const GPtrArray *busy = busy_streams(message->host);
    for (guint i = 0; i < busy->len; i++) {
        Work *earlier = ((Stream *)busy->pdata[i])->last_code;
        if (earlier && earlier->state != WORK_DONE) g_ptr_array_add(kernel->loads_after, earlier);
    }
    if (message->request->call == CALL_LAUNCH)
        message->thread->call =
            host_string(message->host, "the first launch of %s", function_of(message)->display);
    thread_await_kernels_softly(message->host, message->thread);
}

int on_kernel_info(Message *message) {
    const PtxFunction *function = function_of(message);
    if (!function) return garbled(message);
    ProtocolKernel facts = {function->shared_size, dynamic_shared_limit(message, function),
                            function->frame_size, most_threads(function),
                            blocks_per_sm(message, function, message->request->launch.block[0])};
    give_result(message->thread, &facts, sizeof facts);
    load(message);
    return CUDA_SUCCESS;
}

int on_allow_shared(Message *message) {
    const PtxFunction *function = function_of(message);
    if (!function) return garbled(message);
    const DeviceProfile *profile = message->host->config.device.profile;
    uint64_t wanted = message->request->launch.shared;
    if (wanted > profile->shared_per_block - MIN(function->shared_size, profile->shared_per_block))
        return misuse(message, CUDA_INVALID_VALUE, "a block on %s can have %u bytes of shared memory in all",
                      profile->title, profile->shared_per_block);
    kernel_of(message)->dynamic_shared_limit = (uint32_t)wanted;
    load(message);
    return CUDA_SUCCESS;
}

static uint64_t volume(const uint32_t *size) {
    uint64_t product = 0;
    return __builtin_mul_overflow((uint64_t)size[0] * size[1], size[2], &product) ? UINT64_MAX : product;
}

static int check_shape(const Message *message, const PtxFunction *function) {
    const uint32_t *grid = message->request->launch.grid, *block = message->request->launch.block;
    if (volume(grid) == 0 || volume(block) == 0)
        return misuse(message, CUDA_INVALID_CONFIGURATION, "%s is given no %s", function->display,
                      volume(grid) ? "threads" : "blocks");
    if (volume(block) > most_threads(function) || block[2] > MOST_THREADS_Z)
        return misuse(message, CUDA_INVALID_CONFIGURATION,
                      "%s is given blocks of %u x %u x %u threads, and may have %u in all, %d of them in z",
                      function->display, block[0], block[1], block[2], most_threads(function),
                      MOST_THREADS_Z);
    if (grid[0] > INT32_MAX || grid[1] > MOST_BLOCKS_YZ || grid[2] > MOST_BLOCKS_YZ)
        return misuse(message, CUDA_INVALID_CONFIGURATION,
                      "%s is given %u x %u x %u blocks, and may have %d in x and %d in y and z",
                      function->display, grid[0], grid[1], grid[2], INT32_MAX, MOST_BLOCKS_YZ);
    return CUDA_SUCCESS;
}

static int check_room(const Message *message, const PtxFunction *function) {
    const ProtocolLaunch *launch = &message->request->launch;
    const DeviceProfile *profile = message->host->config.device.profile;
    uint64_t fit = (uint64_t)blocks_per_sm(message, function, volume(launch->block)) * profile->sm_count;
    if (fit == 0)
        return misuse(message, CUDA_INVALID_VALUE,
                      "%s asks for %" G_GUINT64_FORMAT
                      " bytes of dynamic shared memory, and may have %u unless "
                      "cudaFuncSetAttribute allows more",
                      function->display, launch->shared, dynamic_shared_limit(message, function));
    if (launch->cooperative && volume(launch->grid) > fit)
        return misuse(message, CUDA_COOPERATIVE_TOO_LARGE,
                      "all %" G_GUINT64_FORMAT
                      " blocks of %s must be resident at once, and %" G_GUINT64_FORMAT " fit on %s",
                      volume(launch->grid), function->display, fit, profile->title);
    if (volume(launch->grid) > UINT32_MAX)
        host_stop(message->host, HOST_UNSUPPORTED, "a grid of more than %u blocks is not simulated",
                  UINT32_MAX);
    return CUDA_SUCCESS;
}

static void queue_kernel(Message *message, const PtxFunction *function, Stream *stream) {
    Host *host = message->host;
    const ProtocolLaunch *launch = &message->request->launch;
    load(message);
    if (capture_takes(message, on_launch)) return;
    Work *work = work_queue(message, stream, WORK_KERNEL, host_string(host, "kernel %s", function->display));
    work->spec = (LaunchSpec){.kernel = function,
                              .dynamic_shared = (uint32_t)launch->shared,
                              .cooperative = launch->cooperative != 0,
                              .heard = host->heard};
    memcpy(work->spec.grid, launch->grid, sizeof launch->grid);
    memcpy(work->spec.block, launch->block, sizeof launch->block);
    for (uint64_t i = 0; i < message->request->size; i++)
        work->arguments = hash_add(work->arguments, message->bytes[i]);
    work->bytes = g_steal_pointer(&message->bytes);
    const GPtrArray *earlier = kernel_of(message)->loads_after;
    for (guint i = 0; i < earlier->len; i++) work_need(work, earlier->pdata[i], NEED_LOAD);
    stream->last_kernel = stream->last_code = work;
    stream->launched |= host->in_learner;
    HOST_COUNT(host, launches);
    work_submit(host, work);
}

int on_launch(Message *message) {
    const PtxFunction *function = function_of(message);
    if (!function || message->request->size != parameter_bytes(function)) return garbled(message);
    Stream *stream = stream_of(message, message->request->launch.stream);
    const ProtocolLaunch *launch = &message->request->launch;
    GArray *misuses = message->host->misuses;
    guint earlier = misuses->len;
    int status = stream ? check_shape(message, function) : CUDA_INVALID_HANDLE;
    if (status == CUDA_SUCCESS) status = check_room(message, function);
    if (misuses->len > earlier)
        g_array_index(misuses, Misuse, earlier).is_too_wide =
            is_too_wide(message, function, volume(launch->block)) ||
            MAX(launch->grid[1], launch->grid[2]) > MOST_BLOCKS_YZ;
    if (status == CUDA_SUCCESS && !message->host->end) queue_kernel(message, function, stream);
    return status;
}
