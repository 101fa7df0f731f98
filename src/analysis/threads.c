#include "analysis/threads.h"

#include "sim/access.h"

/* More ranges or calls than this are no longer read. */
enum { RANGE_LIMIT = 4, CALL_LIMIT = 3, DEPTH_LIMIT = 16 };

static void append_index(GString *text, const uint32_t size[3], uint32_t index) {
    if (size[1] == 1 && size[2] == 1) {
        g_string_append_printf(text, "%u", index);
        return;
    }
    g_string_append_printf(text, "(%u,%u", index % size[0], index / size[0] % size[1]);
    if (size[2] > 1) g_string_append_printf(text, ",%u", index / size[0] / size[1]);
    g_string_append_c(text, ')');
}

/* "0, 3, ..., 30", if the indices are that. */
static bool append_stride(GString *text, const uint32_t size[3], const uint32_t *index, guint count) {
    if (count <= RANGE_LIMIT || index[1] == index[0] + 1) return false;
    for (guint i = 2; i < count; i++)
        if (index[i] - index[i - 1] != index[1] - index[0]) return false;
    append_index(text, size, index[0]);
    append_index(g_string_append(text, ", "), size, index[1]);
    append_index(g_string_append(text, ", ..., "), size, index[count - 1]);
    return true;
}

static void append_ranges(GString *text, const char *noun, const uint32_t size[3], const GArray *indices) {
    const uint32_t *index = (const uint32_t *)indices->data;
    g_string_append_printf(text, "%s%s ", noun, plural(indices->len, "", "s"));
    if (append_stride(text, size, index, indices->len)) return;
    for (guint i = 0, ranges = 0, last; i < indices->len; i = last + 1, ranges++) {
        for (last = i; last + 1 < indices->len && index[last + 1] == index[last] + 1;) last++;
        if (ranges == RANGE_LIMIT) {
            g_string_append_printf(text, " and %u more", indices->len - i);
            return;
        }
        if (i) g_string_append(text, ", ");
        append_index(text, size, index[i]);
        if (last == i) continue;
        g_string_append_c(text, '-');
        append_index(text, size, index[last]);
    }
}

static char *describe(const LaunchView *launch, const GArray *blocks, const GArray *threads) {
    GString *text = g_string_new(NULL);
    append_ranges(text, "block", launch->grid, blocks);
    append_ranges(text, " thread", launch->block, threads);
    return g_string_free(text, false);
}

GArray *threads_new(void) {
    return g_array_new(false, false, sizeof(uint32_t));
}

static void add_number(GArray *numbers, uint32_t number) {
    g_array_append_val(numbers, number);
}

char *lanes_describe(const LaunchView *launch, WarpId warp, LaneMask lanes) {
    g_autoptr(GArray) blocks = threads_new();
    g_autoptr(GArray) threads = threads_new();
    add_number(blocks, warp.block);
    FOR_LANES(lane, lanes) add_number(threads, warp.warp * WARP_SIZE + lane);
    return describe(launch, blocks, threads);
}

char *thread_describe(const Device *device, ThreadId thread) {
    const BlockRecord *block = thread_block(device, thread);
    uint32_t index = thread & THREAD_INDEX_MASK;
    return lanes_describe(device_launch_view(device, block->launch),
                          (WarpId){block->launch, block->index, index / WARP_SIZE},
                          lane_bit(index % WARP_SIZE));
}

void threads_add(GArray *threads, const Warp *warp, LaneMask lanes) {
    FOR_LANES(lane, lanes) add_number(threads, warp->first_thread + lane);
}

static int by_position(const void *left, const void *right, void *device) {
    ThreadId a = *(const ThreadId *)left, b = *(const ThreadId *)right;
    const BlockRecord *first = thread_block(device, a), *second = thread_block(device, b);
    return warp_id_compare((WarpId){first->launch, first->index, a & THREAD_INDEX_MASK},
                           (WarpId){second->launch, second->index, b & THREAD_INDEX_MASK});
}

/* The leading blocks that have the same threads as the first are told as one; the rest are counted. */
char *threads_describe(const Device *device, GArray *threads) {
    if (!threads->len) return g_strdup("no threads");
    g_array_sort_with_data(threads, by_position, (void *)device);
    const ThreadId *all = (const ThreadId *)threads->data;
    uint32_t launch = thread_block(device, all[0])->launch;
    g_autoptr(GArray) blocks = threads_new();
    g_autoptr(GArray) pattern = threads_new();
    while (pattern->len < threads->len && same_block(all[pattern->len], all[0]))
        add_number(pattern, all[pattern->len] & THREAD_INDEX_MASK);
    guint told = 0;
    for (guint end; (end = told + pattern->len) <= threads->len; told = end) {
        bool same = thread_block(device, all[told])->launch == launch &&
                    (end == threads->len || !same_block(all[end], all[told]));
        for (guint i = 0; same && i < pattern->len; i++)
            same = all[told + i] ==
                   (all[told] & ~(ThreadId)THREAD_INDEX_MASK) + g_array_index(pattern, uint32_t, i);
        if (!same) break;
        add_number(blocks, thread_block(device, all[told])->index);
    }
    g_autofree char *text = describe(device_launch_view(device, launch), blocks, pattern);
    guint rest = threads->len - told;
    return rest ? g_strdup_printf("%s and %u in other blocks", text, rest) : g_steal_pointer(&text);
}

char *memory_describe(const Device *device, uint64_t address) {
    int64_t offset;
    const PtxVariable *variable = shared_variable_near(device->module, address, &offset);
    if (variable == &device->module->shared[PTX_DYNAMIC_SHARED]) return g_strdup("dynamic shared memory");
    if (variable) return g_strdup(variable->display);
    const Allocation *allocation = memory_near(&device->memory, address);
    if (!allocation) return device_describe_address(device, address);
    return g_strdup(allocation->view.name ? allocation->view.name : "an allocation");
}

char *value_describe(uint64_t value, unsigned size) {
    enum { SMALL = 1 << 23 };
    unsigned spare = 64 - 8 * size;
    int64_t number = (int64_t)(value << spare) >> spare;
    return number > -SMALL && number < SMALL ? g_strdup_printf("%" G_GINT64_FORMAT, number)
                                             : g_strdup_printf("%#" G_GINT64_MODIFIER "x", value);
}

void finding_locate_site(Finding *finding, const Device *device, Site site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    finding_locate(finding, device_site_line(device, site), "%s", note);
    finding_locate_calls(finding, device, site);
}

void finding_locate_calls(Finding *finding, const Device *device, Site site) {
    SourceLine lines[CALL_LIMIT];
    uint32_t count = device_site_lines(device, site, lines, CALL_LIMIT);
    for (uint32_t i = 1; i < count; i++)
        if (!finding_has_line(finding, lines[i])) finding_locate(finding, lines[i], "called from here");
}

SourceLine line_apart(const Device *device, Site site, Site other) {
    SourceLine own[DEPTH_LIMIT], others[DEPTH_LIMIT];
    uint32_t count = device_site_lines(device, site, own, DEPTH_LIMIT);
    uint32_t other_count = device_site_lines(device, other, others, DEPTH_LIMIT);
    for (uint32_t i = 0; i < count; i++)
        if (i >= other_count || own[i].line != others[i].line || !g_str_equal(own[i].file, others[i].file))
            return own[i];
    return count ? own[0] : (SourceLine){0};
}
