#include "course/observation.h"

#include "host/view.h"

const char *const OBSERVED_OF_RUN[] = {
    "size",
    "launches",
    "cooperative_launches",
    "blocks",
    "threads",
    "block_threads",
    "barriers",
    "named_barriers",
    "mbarrier_arrivals",
    "warp_syncs",
    "shuffles",
    "votes",
    "atomics",
    "fences",
    "sleeps",
    "shared_accesses",
    "locks_taken",
    "instructions",
    "accesses",
    "lone_accesses",
    "shared_bytes",
    "local_bytes",
    "own_bytes",
    "streams",
    "host_threads",
    "host_functions",
    "critical_sections",
    "host_locks",
    "device_syncs",
    "host_sleeps",
    NULL,
};

const char *const OBSERVED_OF_BUFFER[] = {
    "reading_threads",
    "reading_blocks",
    "writing_threads",
    "writing_blocks",
    "bytes_read",
    "bytes_written",
    "host_read",
    "host_written",
    "read_by_one_block",
    "read_by_one_thread",
    "read_by_one_lane",
    "loads",
    NULL,
};

const char *const SOLO_TERMS[SOLO_COUNT] = {
    [SOLO_THREAD] = "read_by_one_thread",
    [SOLO_BLOCK] = "read_by_one_block",
    [SOLO_LANE] = "read_by_one_lane",
    [SOLO_IN_BLOCK] = "read_by_blocks_of_one",
};

typedef enum { TOTAL, MOST } Combine;

static char *key_of(const char *term, const char *buffer) {
    return buffer ? g_strdup_printf("%s(%s)", term, buffer) : g_strdup(term);
}

static void add(GVariantDict *seen, const char *term, const char *buffer, Combine how, uint64_t value) {
    g_autofree char *key = key_of(term, buffer);
    gint64 old = 0;
    g_variant_dict_lookup(seen, key, "x", &old);
    g_variant_dict_insert(seen, key, "x", how == TOTAL ? old + (gint64)value : MAX(old, (gint64)value));
}

static void add_launch(GVariantDict *seen, const LaunchView *launch) {
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
    add(seen, "launches", NULL, TOTAL, 1);
    add(seen, "cooperative_launches", NULL, TOTAL, launch->cooperative);
    add(seen, LIBRARY_LAUNCHES, NULL, TOTAL, launch->is_librarys);
    add(seen, "blocks", NULL, MOST, blocks);
    add(seen, "threads", NULL, MOST, blocks * threads);
    add(seen, "block_threads", NULL, MOST, threads);
    add(seen, "shared_bytes", NULL, MOST, launch->is_librarys ? 0 : launch->shared_bytes);
    add(seen, "local_bytes", NULL, MOST, launch->is_librarys ? 0 : launch->kernel->frame_size);
    add(seen, "barriers", NULL, TOTAL, launch->barriers);
    add(seen, "named_barriers", NULL, TOTAL, launch->named_barriers);
    add(seen, "mbarrier_arrivals", NULL, TOTAL, launch->mbarrier_arrivals);
    add(seen, "warp_syncs", NULL, TOTAL, launch->warp_syncs);
    add(seen, ROW_BLOCKS, NULL, MOST, launch->grid[0]);
    add(seen, "shuffles", NULL, TOTAL, launch->shuffles);
    add(seen, "votes", NULL, TOTAL, launch->votes);
    add(seen, "atomics", NULL, TOTAL, launch->atomics);
    add(seen, "fences", NULL, TOTAL, launch->fences);
    add(seen, "sleeps", NULL, TOTAL, launch->sleeps);
    add(seen, "shared_accesses", NULL, TOTAL, launch->shared_accesses);
    add(seen, "locks_taken", NULL, TOTAL, launch->locks_taken);
    add(seen, "instructions", NULL, TOTAL, launch->instructions);
    add(seen, "accesses", NULL, TOTAL, launch->accesses);
    add(seen, "lone_accesses", NULL, TOTAL, launch->lone_accesses);
}

static uint64_t block_sizes(const Device *device) {
    g_autoptr(GHashTable) largest = g_hash_table_new(NULL, NULL);
    uint64_t total = 0;
    const LaunchView *launch;
    for (uint32_t i = 0; (launch = device_launch_view(device, i)); i++) {
        size_t size = (size_t)launch->block[0] * launch->block[1] * launch->block[2] + launch->shared_bytes +
                      launch->grid[1] + launch->grid[2];
        size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(largest, launch->kernel));
        if (launch->is_librarys || size <= known) continue;
        g_hash_table_insert(largest, (void *)launch->kernel, GSIZE_TO_POINTER(size));
        total += size - known;
    }
    return total;
}

/* A thread whose kernels do next to nothing has no share in the work. */
static uint32_t working_threads(const SimRun *run) {
    enum { LEAST_PART = 64 };
    g_autoptr(GArray) shares = g_array_new(false, true, sizeof(uint64_t));
    uint64_t most = 0;
    const LaunchView *launch;
    for (uint32_t i = 0; (launch = device_launch_view(run->device, i)); i++) {
        uint32_t thread = host_launch(run->host, i).thread;
        g_array_set_size(shares, MAX(shares->len, thread + 1));
        g_array_index(shares, uint64_t, thread) += 1 + launch->accesses;
        most = MAX(most, g_array_index(shares, uint64_t, thread));
    }
    uint32_t count = 0;
    for (guint i = 0; i < shares->len; i++) count += g_array_index(shares, uint64_t, i) * LEAST_PART >= most;
    return count;
}

static void add_use(GVariantDict *seen, const char *name, AllocationUse use, uint64_t read,
                    uint64_t written) {
    add(seen, "reading_threads", name, MOST, use.reading_threads);
    add(seen, "reading_blocks", name, MOST, use.reading_blocks);
    add(seen, "writing_threads", name, MOST, use.writing_threads);
    add(seen, "writing_blocks", name, MOST, use.writing_blocks);
    add(seen, "bytes_read", name, TOTAL, use.bytes_read);
    add(seen, "bytes_written", name, TOTAL, use.bytes_written);
    add(seen, "host_read", name, TOTAL, read);
    add(seen, "host_written", name, TOTAL, written);
}

/* `buffer` is NULL for the learner's own allocations. */
static void add_allocation(GVariantDict *seen, const SimRun *run, const AllocationView *view,
                           const HarnessBuffer *buffer) {
    HostBufferUse host = host_buffer_use(run->host, view->base);
    uint64_t read = host.copied_to_host + host.read, written = host.copied_to_device + host.written;
    /* The host counts only while told that the learner's code runs, and that code can tell it otherwise. */
    uint64_t by_harness = buffer && buffer->data ? buffer->bytes : 0;
    if (!view->mapped && view->host_read > by_harness) read = MAX(read, view->host_read - by_harness);
    if (view->hidden) read = 0;
    AllocationUse use = device_allocation_use(run->device, view->base);
    add_use(seen, ALL_MEMORY, use, MIN(read, view->size), MIN(written, view->size));
    if (buffer)
        add_use(seen, buffer->name, use, read, written);
    else
        add(seen, "own_bytes", NULL, TOTAL, view->size);
    add(seen, "loads", ALL_MEMORY, TOTAL, view->loads);
    if (buffer) add(seen, "loads", buffer->name, TOTAL, view->loads);
    for (Solo solo = 0; solo < SOLO_COUNT; solo++) {
        add(seen, SOLO_TERMS[solo], ALL_MEMORY, TOTAL, MIN(view->read_solo[solo], view->size));
        if (buffer) add(seen, SOLO_TERMS[solo], buffer->name, TOTAL, view->read_solo[solo]);
    }
}

static void name_soloist(GVariantDict *seen, const Device *device, Solo solo) {
    const LaunchView *launch, *most = NULL;
    for (uint32_t i = 0; (launch = device_launch_view(device, i)); i++)
        if (launch->read_solo[solo] > (most ? most->read_solo[solo] : 0)) most = launch;
    if (most) g_variant_dict_insert(seen, SOLO_TERMS[solo], "s", most->kernel->display);
}

static bool is_for(const AllocationView *view, const HarnessBuffer *buffer) {
    return !view->is_variable && buffer->memory != 'h' && g_strcmp0(view->name, buffer->name) == 0;
}

/* The harness allocates before the learner does, so of two with one name the older is its own. */
const AllocationView *allocation_of(const Device *device, const HarnessBuffer *buffer) {
    const AllocationView *view;
    for (uint32_t i = 0; (view = device_allocation(device, i)); i++)
        if (is_for(view, buffer)) return view;
    return NULL;
}

static const HarnessBuffer *buffer_of(const Device *device, const HarnessCall *call,
                                      const AllocationView *view) {
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++)
        if (is_for(view, buffer) && allocation_of(device, buffer)->base == view->base) return buffer;
    return NULL;
}

Observation *observe(const SimRun *run, const HarnessCall *call) {
    g_auto(GVariantDict) seen = G_VARIANT_DICT_INIT(NULL);
    for (const char *const *term = OBSERVED_OF_RUN; *term; term++) add(&seen, *term, NULL, TOTAL, 0);
    add(&seen, "size", NULL, TOTAL, call->size);
    add(&seen, BLOCK_SIZES, NULL, TOTAL, block_sizes(run->device));
    HostCounts host = host_counts(run->host);
    add(&seen, "streams", NULL, TOTAL, host.launching_streams);
    add(&seen, "host_threads", NULL, TOTAL, working_threads(run));
    add(&seen, "host_functions", NULL, TOTAL, host.host_functions);
    add(&seen, "critical_sections", NULL, TOTAL, host.critical_sections);
    add(&seen, "host_locks", NULL, TOTAL, host.locks);
    add(&seen, "device_syncs", NULL, TOTAL, host.device_syncs);
    add(&seen, "host_sleeps", NULL, TOTAL, host.sleeps);
    const LaunchView *launch;
    for (uint32_t i = 0; (launch = device_launch_view(run->device, i)); i++) add_launch(&seen, launch);
    const AllocationView *view;
    for (uint32_t i = 0; (view = device_allocation(run->device, i)); i++)
        add_allocation(&seen, run, view, buffer_of(run->device, call, view));
    for (Solo solo = 0; solo < SOLO_COUNT; solo++) name_soloist(&seen, run->device, solo);
    return g_variant_ref_sink(g_variant_dict_end(&seen));
}

int64_t observed(Observation *observation, const char *term, const char *buffer) {
    g_autofree char *key = key_of(term, buffer);
    gint64 value = 0;
    g_variant_lookup(observation, key, "x", &value);
    return value;
}

const char *observed_soloist(Observation *observation, Solo solo) {
    const char *kernel = NULL;
    g_variant_lookup(observation, SOLO_TERMS[solo], "&s", &kernel);
    return kernel;
}

bool observation_has(Observation *observation, const char *term, const char *buffer) {
    g_autofree char *key = key_of(term, buffer);
    return g_variant_lookup(observation, key, "x", NULL);
}
