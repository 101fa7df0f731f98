/* What the device shows of itself: groups, source lines and the names of memory. */
#include "sim/access.h"
#include "sim/observe.h"

static GroupView view_of(const Warp *warp, const Group *group) {
    GroupView view = {
        .warp = warp_id(warp), .lanes = group->lanes, .state = group->state, .site = group_site(group)};
    FOR_LANES(lane, group->lanes) view.holding |= warp->locks_held[lane] ? lane_bit(lane) : 0;
    if (group->spin && group->spin->polls->len) {
        const Touch *poll = &g_array_index(group->spin->polls, Touch, 0);
        view.awaited = poll->address;
        view.site = poll->site;
    }
    return view;
}

static uint32_t views_of(const Warp *warp, GroupView views[WARP_SIZE + 1]) {
    uint32_t count = 0;
    for (; count < warp->group_count; count++) views[count] = view_of(warp, &warp->groups[count]);
    LaneMask exited = launch_lanes(warp->block->launch, warp->index) & ~warp->live;
    if (exited) views[count++] = (GroupView){.warp = warp_id(warp), .lanes = exited, .state = LANES_EXITED};
    return count;
}

void observe_groups(const Device *device, const Warp *warp) {
    GroupView views[WARP_SIZE + 1];
    device->config.observer.warp(device->config.observer.data, views, views_of(warp, views));
}

void observe_line(const Step *step) {
    uint32_t line = device_site_line(step->device, step->site).line;
    if (line && line != step->group->line) observe_step(step, EVENT_LINE, step->group->lanes);
    if (line) step->group->line = line;
}

void observe_fault(const Device *device, const Fault *fault) {
    if (!observed(device) || !fault->actor.thread) return;
    const BlockRecord *block = thread_block(device, fault->actor.thread);
    uint32_t index = fault->actor.thread & THREAD_INDEX_MASK;
    observe(device, (DeviceEvent){.kind = EVENT_FAULT,
                                  .warp = {block->launch, block->index, index / WARP_SIZE},
                                  .lanes = lane_bit(index % WARP_SIZE),
                                  .site = fault->actor.site,
                                  .address = fault->address});
}

static int by_warp(const void *left, const void *right) {
    return warp_id_compare(((const GroupView *)left)->warp, ((const GroupView *)right)->warp);
}

static void collect(const Device *device, GArray *out, void (*add)(const Warp *warp, GArray *views)) {
    g_autoptr(GArray) views = g_array_new(false, false, sizeof(GroupView));
    for (guint i = 0; i < device->blocks->len; i++) {
        const Block *block = device->blocks->pdata[i];
        for (uint32_t j = 0; j < block->launch->warps; j++) add(&block->warps[j], views);
    }
    g_array_sort(views, by_warp);
    g_array_append_vals(out, views->data, views->len);
}

static void add_groups(const Warp *warp, GArray *out) {
    GroupView views[WARP_SIZE + 1];
    g_array_append_vals(out, views, views_of(warp, views));
}

void device_groups(const Device *device, GArray *out) {
    collect(device, out, add_groups);
}

static void add_polls(const Warp *warp, GArray *out) {
    for (uint32_t i = 0; i < warp->group_count; i++) {
        const Group *group = &warp->groups[i];
        const Spin *spin = group->spin ? group->spin : warp->cycle;
        for (guint j = 0; spin && j < spin->polls->len; j++) {
            const Touch *poll = &g_array_index(spin->polls, Touch, j);
            GroupView view = view_of(warp, group);
            view.lanes &= poll->lanes;
            view.state = LANES_SPINNING;
            view.awaited = poll->address;
            view.site = poll->site;
            if (view.lanes) g_array_append_val(out, view);
        }
    }
}

void device_polls(const Device *device, GArray *out) {
    collect(device, out, add_polls);
}

uint32_t device_site_lines(const Device *device, Site site, SourceLine *lines, uint32_t capacity) {
    uint32_t count = 0;
    if (!site || site >= device->contexts.next_site) return 0;
    const Context *context = context_of_site(&device->contexts, site);
    for (uint32_t pc = site - context->first_site; context && count < capacity;
         pc = context->call_pc, context = context->caller) {
        for (uint32_t at = context->function->code[pc].place; at != PTX_NOWHERE && count < capacity;) {
            const PtxPlace *place = &device->module->places[at];
            if (!place->in_library && place->line)
                lines[count++] = (SourceLine){place->file, place->line, place->column};
            at = place->inlined_at;
        }
    }
    return count;
}

SourceLine device_site_line(const Device *device, Site site) {
    SourceLine line = {0};
    device_site_lines(device, site, &line, 1);
    return line;
}

bool site_in_library(const Device *device, Site site, const char *part) {
    const Context *context = context_of_site(&device->contexts, site);
    for (uint32_t pc = site - context->first_site; context;
         pc = context->call_pc, context = context->caller) {
        for (uint32_t at = context->function->code[pc].place; at != PTX_NOWHERE;
             at = device->module->places[at].inlined_at) {
            const PtxPlace *place = &device->module->places[at];
            if (!place->in_library) return false;
            const char *own_path = g_strrstr(place->file, "include/");
            if (strstr(own_path ? own_path : place->file, part)) return true;
        }
    }
    return false;
}

static char *describe_within(const char *name, int64_t offset, uint64_t size, uint32_t element_size) {
    if (offset == 0 && size <= (element_size ? element_size : sizeof(uint64_t))) return g_strdup(name);
    if (element_size && offset % element_size == 0)
        return g_strdup_printf("%s[%" G_GINT64_FORMAT "]", name, offset / element_size);
    if (element_size && offset > 0)
        return g_strdup_printf("byte %" G_GINT64_FORMAT " of %s[%" G_GINT64_FORMAT "]", offset % element_size,
                               name, offset / element_size);
    return g_strdup_printf("byte %" G_GINT64_FORMAT " of %s", offset, name);
}

/* PTX gives a variable's size but not its type. Its alignment is the size of a scalar element. */
static uint32_t element_of(const PtxVariable *variable) {
    return variable->alignment <= 8 ? variable->alignment : 0;
}

const PtxVariable *shared_variable_near(const PtxModule *module, uint64_t address, int64_t *offset) {
    uint32_t slot = ((uint32_t)address + (1U << (PTX_SHARED_SHIFT - 2))) >> PTX_SHARED_SHIFT;
    *offset = (int64_t)(uint32_t)address - ((int64_t)slot << PTX_SHARED_SHIFT);
    return is_shared_address(address) && slot && slot < module->shared_count ? &module->shared[slot] : NULL;
}

char *device_describe_address(const Device *device, uint64_t address) {
    int64_t offset;
    const PtxVariable *variable = shared_variable_near(device->module, address, &offset);
    if (variable == &device->module->shared[PTX_DYNAMIC_SHARED])
        return g_strdup_printf("byte %" G_GINT64_FORMAT " of dynamic shared memory", offset);
    if (variable) return describe_within(variable->display, offset, variable->size, element_of(variable));
    const Allocation *allocation = memory_near(&device->memory, address);
    if (!allocation && is_private_address(address))
        return g_strdup(address < PTX_PARAM_WINDOW ? "the thread's stack" : "the kernel's parameters");
    if (!allocation) return g_strdup_printf("address %#" G_GINT64_MODIFIER "x", address);
    const AllocationView *view = &allocation->view;
    uint32_t element = view->element_size;
    if (view->is_variable && !element)
        element =
            element_of(&device->module->variables[(view->base - PTX_VARIABLE_BASE) >> PTX_VARIABLE_SHIFT]);
    return describe_within(view->name ? view->name : "an allocation", (int64_t)(address - view->base),
                           view->size, element);
}
