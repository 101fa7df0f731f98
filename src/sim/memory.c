/* Allocations, and the host's access to them. */
#include "sim/handover.h"
#include "sim/shadow.h"

/* Each allocation has a slot of the address space to itself, at least twice its size, so that an address
 * a little before or after it can be blamed on it. */
static const struct {
    uint64_t base;
    unsigned shift;
    uint32_t count;
} CLASSES[] = {
    {0x100000000000U, 20, 1 << 22},
    {0x200000000000U, 32, 1 << 13},
    {PTX_VARIABLE_BASE, PTX_VARIABLE_SHIFT, 1 << 14},
};
enum { SMALL, LARGE, VARIABLES };

/* An address is given out again only after this many later frees, so that a stale pointer is caught. */
enum { QUARANTINE = 4096 };

static void free_allocation(void *data) {
    Allocation *allocation = data;
    region_clear(&allocation->region, allocation->view.mapped);
    g_free(allocation);
}

static Allocation *add(Memory *memory, int class, uint64_t size, uint8_t *mapped) {
    GPtrArray *slots = memory->slots[class];
    guint slot = slots->len;
    if (class != VARIABLES && memory->vacant[class].length > QUARANTINE) {
        const Allocation *freed = g_queue_pop_head(&memory->vacant[class]);
        slot = (freed->view.base - CLASSES[class].base) >> CLASSES[class].shift;
    } else if (slot < CLASSES[class].count) {
        g_ptr_array_add(slots, NULL);
    } else {
        return NULL;
    }
    Allocation *allocation = g_new0(Allocation, 1);
    allocation->view =
        (AllocationView){.base = CLASSES[class].base + ((uint64_t)slot << CLASSES[class].shift),
                         .size = size,
                         .mapped = mapped};
    allocation->live = true;
    region_init(&allocation->region, size, mapped);
    g_ptr_array_add(memory->all, allocation);
    slots->pdata[slot] = allocation;
    memory->in_use += size;
    return allocation;
}

static void add_variable(Memory *memory, const PtxVariable *variable) {
    bool fits = variable->size <= DEVICE_MEMORY_LIMIT - memory->in_use;
    Allocation *allocation = add(memory, VARIABLES, fits ? variable->size : 0, NULL);
    if (!allocation) return;
    allocation->view.name = variable->display;
    allocation->view.is_variable = true;
    allocation->read_only = variable->is_constant;
    g_clear_pointer(&allocation->region.definition, g_free);
    if (fits && variable->initial_size)
        memcpy(allocation->region.bytes, variable->initial, MIN(variable->initial_size, variable->size));
}

void memory_init(Memory *memory, const PtxModule *module) {
    *memory =
        (Memory){.all = g_ptr_array_new_with_free_func(free_allocation), .names = g_string_chunk_new(256)};
    for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) memory->slots[i] = g_ptr_array_new();
    for (uint32_t i = 0; i < module->variable_count; i++) add_variable(memory, &module->variables[i]);
}

void memory_clear(Memory *memory) {
    g_ptr_array_unref(memory->all);
    for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) g_ptr_array_unref(memory->slots[i]);
    g_queue_clear(&memory->vacant[SMALL]);
    g_queue_clear(&memory->vacant[LARGE]);
    g_string_chunk_free(memory->names);
}

Allocation *memory_near(const Memory *memory, uint64_t address) {
    for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) {
        uint64_t margin = UINT64_C(1) << (CLASSES[i].shift - 3);
        uint64_t slot = (address + margin - CLASSES[i].base) >> CLASSES[i].shift;
        if (slot < memory->slots[i]->len) return memory->slots[i]->pdata[slot];
    }
    return NULL;
}

Allocation *memory_holding(const Memory *memory, uint64_t address, uint64_t size) {
    Allocation *allocation = memory_near(memory, address);
    if (!allocation || !allocation->live) return NULL;
    uint64_t offset = address - allocation->view.base;
    return offset <= allocation->view.size && size <= allocation->view.size - offset ? allocation : NULL;
}

uint64_t device_allocate(Device *device, uint64_t size, uint8_t *mapped, uint64_t origin) {
    Memory *memory = &device->memory;
    if (size > DEVICE_MEMORY_LIMIT - memory->in_use) return 0;
    Allocation *allocation = add(memory, size >> (CLASSES[SMALL].shift - 1) ? LARGE : SMALL, size, mapped);
    if (!allocation) return 0;
    allocation->view.origin = origin;
    return allocation->view.base;
}

bool device_release(Device *device, uint64_t base) {
    Memory *memory = &device->memory;
    Allocation *allocation = memory_holding(memory, base, 0);
    if (!allocation || allocation->view.base != base || allocation->view.is_variable) return false;
    if (allocation->view.mapped) handover_mapped(device);
    device->releases++;
    /* Only lessons, which are the impatient runs, ask who used memory that has no name. */
    if (allocation->view.name || device->config.impatient)
        allocation->use = shadow_use(device, &allocation->region);
    region_clear(&allocation->region, allocation->view.mapped);
    allocation->live = false;
    memory->in_use -= allocation->view.size;
    g_queue_push_tail(&memory->vacant[base >= CLASSES[LARGE].base], allocation);
    return true;
}

void device_set_aside(Device *device, uint64_t base, bool aside) {
    Allocation *allocation = memory_holding(&device->memory, base, 0);
    if (allocation) allocation->is_set_aside = aside;
    device->releases++;
}

void device_pin(Device *device, uint64_t base) {
    memory_holding(&device->memory, base, 0)->view.is_pinned = true;
}

void device_map_variable(Device *device, uint64_t base, uint8_t *mapped) {
    Allocation *allocation = memory_holding(&device->memory, base, 0);
    if (!allocation || allocation->view.mapped) return;
    device->releases++;
    memcpy(mapped, allocation->region.bytes, allocation->view.size);
    g_free(allocation->region.bytes);
    allocation->region.bytes = mapped;
    allocation->view.mapped = true;
}

void device_name(Device *device, uint64_t address, const char *name, uint32_t element_size) {
    Allocation *allocation = memory_near(&device->memory, address);
    if (!allocation) return;
    allocation->view.name = name ? g_string_chunk_insert_const(device->memory.names, name) : NULL;
    allocation->view.element_size = element_size;
    allocation->view.hidden |= name && device->config.hidden && g_strv_contains(device->config.hidden, name);
}

const AllocationView *device_find(const Device *device, uint64_t address) {
    const Allocation *allocation = memory_holding(&device->memory, address, 0);
    return allocation ? &allocation->view : NULL;
}

const AllocationView *device_allocation(const Device *device, uint32_t index) {
    const GPtrArray *all = device->memory.all;
    return index < all->len ? &((const Allocation *)all->pdata[index])->view : NULL;
}

AllocationUse device_allocation_use(const Device *device, uint64_t base) {
    const Allocation *allocation = memory_near(&device->memory, base);
    if (!allocation) return (AllocationUse){0};
    return allocation->live ? shadow_use(device, &allocation->region) : allocation->use;
}

/* Returns where the host's bytes go. */
static uint8_t *host_writes(Device *device, uint64_t address, uint64_t size) {
    Allocation *allocation = memory_holding(&device->memory, address, size);
    if (!allocation) return NULL;
    Region *region = &allocation->region;
    uint64_t offset = address - allocation->view.base;
    if (size == region->size)
        g_clear_pointer(&region->definition, g_free);
    else if (region->definition)
        memset(region->definition + offset, BYTE_DEFINED, size);
    region->signalled_at = device->instructions;
    region->signaller = 0;
    shadow_overwritten(region, offset, size);
    allocation->view.host_written += size;
    device->outside_changes++;
    return region->bytes + offset;
}

bool device_write(Device *device, uint64_t address, const void *bytes, uint64_t size) {
    uint8_t *to = host_writes(device, address, size);
    if (to && size) memmove(to, bytes, size);
    if (to) handover_bytes(device, bytes, size);
    return to;
}

bool device_fill(Device *device, uint64_t address, uint32_t pattern, uint64_t size) {
    uint8_t *to = host_writes(device, address, size);
    if (!to) return false;
    memcpy(to, &pattern, MIN(size, sizeof pattern));
    for (uint64_t done = sizeof pattern; done < size; done *= 2)
        memcpy(to + done, to, MIN(done, size - done));
    handover_bytes(device, &pattern, pattern == (pattern >> 8 | pattern << 24) ? 1 : sizeof pattern);
    return true;
}

bool device_read(Device *device, uint64_t address, void *bytes, uint64_t size) {
    Allocation *allocation = memory_holding(&device->memory, address, size);
    if (!allocation) return false;
    if (size) memmove(bytes, allocation->region.bytes + (address - allocation->view.base), size);
    if (size && allocation->view.hidden) memset(bytes, 0, size);
    allocation->view.host_read += size;
    return true;
}

/* A copy of undefined bytes is undefined, but is no fault until a thread uses it. */
static void copy_definition(Region *to, uint64_t to_offset, const Region *from, uint64_t from_offset,
                            uint64_t size) {
    if (!from->definition) {
        if (to->definition) memset(to->definition + to_offset, BYTE_DEFINED, size);
    } else if (to->definition) {
        memmove(to->definition + to_offset, from->definition + from_offset, size);
    }
}

bool device_copy(Device *device, uint64_t to, uint64_t from, uint64_t size) {
    Allocation *target = memory_holding(&device->memory, to, size);
    const Allocation *source = memory_holding(&device->memory, from, size);
    if (!target || !source) return false;
    uint64_t to_offset = to - target->view.base, from_offset = from - source->view.base;
    memmove(target->region.bytes + to_offset, source->region.bytes + from_offset, size);
    if (source->view.hidden && target->view.mapped) memset(target->region.bytes + to_offset, 0, size);
    handover_bytes(device, target->region.bytes + to_offset, size);
    copy_definition(&target->region, to_offset, &source->region, from_offset, size);
    target->region.signalled_at = device->instructions;
    target->region.signaller = 0;
    shadow_overwritten(&target->region, to_offset, size);
    device->outside_changes++;
    return true;
}
