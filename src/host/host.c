#include "host/graph.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PRINT_LIMIT = 1 << 20,   /* the size of CUDA's own printf buffer */
    STRING_LIMIT = 16 << 20, /* names come from the program, so it could make up any number */
    MISUSE_LIMIT = 32,       /* more than anyone reads */
    /* The host may make ten memory accesses for each warp instruction of the budget, which takes about as
     * long, and never fewer than a second or two's worth. */
    ACCESSES_PER_INSTRUCTION = 10,
    LEAST_ACCESSES = 400000000,
};

static bool launches_ordered(void *data, uint32_t earlier, uint32_t later) {
    const Host *host = data;
    if (earlier >= host->launches->len || later >= host->launches->len) return false;
    return clock_covers(&((Work *)host->launches->pdata[later])->after, host->launches->pdata[earlier]);
}

static void device_printed(void *data, const char *text) {
    Host *host = data;
    if (host->printed->len < PRINT_LIMIT) g_string_append(host->printed, text);
}

/* Sealed, because a program that shrank it would crash the tutor at its next access. */
static int open_memory(GError **error) {
    int fd = memfd_create("mapped", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0) return fd;
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), "cannot make shared memory: %s",
                g_strerror(errno));
    if (fd >= 0) close(fd);
    return -1;
}

static void clear_misuse(void *data) {
    g_free(((Misuse *)data)->message);
}

static void make_containers(Host *host) {
    host->threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_free);
    host->streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_free);
    host->graphs = g_ptr_array_new_with_free_func((GDestroyNotify)work_graph_free);
    host->works = g_ptr_array_new_with_free_func((GDestroyNotify)work_free);
    host->sites = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    GPtrArray **lists[] = {&host->live,    &host->busy,     &host->blocking, &host->ready,
                           &host->running, &host->launches, &host->captures};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) *lists[i] = g_ptr_array_new();
    host->lost_signals = g_array_new(false, false, sizeof(LostSignal));
    host->events = g_array_new(false, false, sizeof(Event));
    g_array_set_clear_func(host->events, (GDestroyNotify)event_clear);
    host->timeline = g_array_new(false, false, sizeof(HostEvent));
    host->races = g_array_new(false, false, sizeof(HostRace));
    host->reliances = g_array_new(false, false, sizeof(Reliance));
    host->misuses = g_array_new(false, false, sizeof(Misuse));
    g_array_set_clear_func(host->misuses, clear_misuse);
    host->refused = g_hash_table_new(NULL, NULL);
    host->kept_strings = g_hash_table_new(NULL, NULL);
    host->conditions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    host->buffers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)buffer_free);
    host->site_numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    host->probe.sightings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    host->kernels = g_new0(Kernel, host->config.module->function_count);
    host->strings = g_string_chunk_new(1024);
    host->printed = g_string_new("");
}

Host *host_new(const HostConfig *config, GError **error) {
    int memory_fd = open_memory(error);
    if (memory_fd < 0) return NULL;
    Host *host = g_new(Host, 1);
    *host = (Host){.config = *config, .memory_fd = memory_fd, .in_learner = true, .probe.epoch = 1};
    host->config.device.ordered = launches_ordered;
    host->config.device.print = device_printed;
    host->config.device.data = host;
    uint64_t budget = MIN(config->device.budget, UINT64_MAX / 2 / ACCESSES_PER_INSTRUCTION);
    host->allowance = MAX(budget * ACCESSES_PER_INSTRUCTION, LEAST_ACCESSES);
    make_containers(host);
    host->device = device_new(config->module, &host->config.device);
    turns_begin(host);
    stream_new(host, 0, "the default stream");
    host->current = host->previous = thread_new(host, HOST_NONE, false);
    return host;
}

void host_free(Host *host) {
    if (!host) return;
    device_free(host->device);
    for (uint32_t i = 0; i < host->config.module->function_count; i++)
        g_clear_pointer(&host->kernels[i].loads_after, g_ptr_array_unref);
    GHashTable *tables[] = {host->refused,      host->kept_strings, host->buffers,
                            host->site_numbers, host->conditions,   host->probe.sightings};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    GPtrArray *lists[] = {host->threads,  host->streams,  host->works,  host->sites,
                          host->live,     host->blocking, host->ready,  host->running,
                          host->launches, host->busy,     host->graphs, host->captures};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) g_ptr_array_unref(lists[i]);
    GArray *arrays[] = {host->lost_signals, host->events,  host->timeline,
                        host->reliances,    host->misuses, host->races};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
    clock_clear(&host->known);
    clock_clear(&host->told);
    g_string_chunk_free(host->strings);
    g_string_free(host->printed, true);
    close(host->memory_fd);
    g_free(host->kernels);
    g_free(host->reason);
    g_free(host);
}

Device *host_device(const Host *host) {
    return host->device;
}

int host_memory_fd(const Host *host) {
    return host->memory_fd;
}

bool host_program_has_gone(const Host *host) {
    return host->gone;
}

const char *host_unprinted(const Host *host) {
    return host->printed->str;
}

HostEnd host_run(Host *host) {
    while (!host->end) {
        if (g_cancellable_is_cancelled(host->config.cancellable))
            host->end = HOST_CANCELLED;
        else if (host->spent > host->allowance)
            host->end = HOST_EXHAUSTED;
        else if (host->current)
            serve_current(host);
        else
            take_turn(host);
    }
    return host->end;
}

void host_stop(Host *host, HostEnd end, const char *format, ...) {
    if (host->end) return;
    va_list arguments;
    va_start(arguments, format);
    g_free(host->reason);
    host->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    host->end = end;
    host->end_thread = host->previous->id;
    host->end_site = host->previous->site;
}

int garbled(const Message *message) {
    host_stop(message->host, HOST_GARBLED, "request %u makes no sense", message->request->call);
    return CUDA_INVALID_VALUE;
}

void host_misuse(Host *host, HostSite site, bool is_error, char *message) {
    Misuse record = {site, is_error, .message = message};
    bool known = host->misuses->len == MISUSE_LIMIT;
    for (guint i = 0; i < host->misuses->len; i++)
        known |= g_array_index(host->misuses, Misuse, i).site == site;
    if (known)
        g_free(message);
    else
        g_array_append_val(host->misuses, record);
}

int misuse(const Message *message, CudaError status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GArray *misuses = message->host->misuses;
    guint next = misuses->len;
    host_misuse(message->host, message->site, true,
                g_strdup_printf("%s fails with error %d: %s", message->name, status, why));
    if (misuses->len > next)
        g_array_index(misuses, Misuse, next).is_no_room = status == CUDA_COOPERATIVE_TOO_LARGE;
    return (int)status;
}

const char *host_string(Host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (host->string_bytes > STRING_LIMIT) return "something";
    const char *kept = g_string_chunk_insert_const(host->strings, text);
    if (g_hash_table_add(host->kept_strings, (void *)kept)) host->string_bytes += strlen(kept) + sizeof kept;
    return kept;
}
