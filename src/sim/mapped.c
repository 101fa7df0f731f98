#include "sim/mapped.h"

#include "sim/order.h"
#include "sim/shadow.h"

/* 16 MiB. Once the host has touched more beside running kernels, its accesses are no longer checked. */
enum { STAMPED_PAGES = 4096 };

static bool acquires(const PtxInstr *instr) {
    return instr->scope == PTX_SCOPE_SYSTEM && instr->order >= PTX_ACQUIRE && instr->order != PTX_RELEASE;
}

static bool releases(const PtxInstr *instr) {
    return instr->scope == PTX_SCOPE_SYSTEM && instr->order > PTX_ACQUIRE;
}

static void news_join(News *into, const News *from) {
    knowledge_join(&into->signalled, from->signalled);
    knowledge_join(&into->fenced, from->fenced);
}

static void news_clear(News *news) {
    knowledge_clear(&news->signalled);
    knowledge_clear(&news->fenced);
}

static void news_free(void *news) {
    news_clear(news);
    g_free(news);
}

static void *word_key(uint64_t address) {
    return GSIZE_TO_POINTER(address / 4);
}

void mapped_clear(Mapped *mapped) {
    knowledge_clear(&mapped->fenced);
    g_clear_pointer(&mapped->heard, g_ptr_array_unref);
    g_clear_pointer(&mapped->signals, g_hash_table_unref);
    news_clear(&mapped->known);
    news_clear(&mapped->seen);
}

void mapped_before_fence(const Step *step) {
    FOR_LANES(lane, acquires(step->instr) ? step->lanes : 0)
    order_learn_host_time(step, lane, HOST_ACQUIRED, order_host_time(step, lane, HOST_SEEN));
}

void mapped_after_fence(const Step *step) {
    if (releases(step->instr)) order_share(step->warp, step->lanes, &step->device->mapped.fenced);
}

static void check_plain_access(const Step *step, unsigned lane, uint32_t time, uint64_t address) {
    if (time > step->device->mapped.met_at && time > order_host_time(step, lane, HOST_ACQUIRED))
        fault_report(step->device, (Fault){FAULT_HOST_NO_ACQUIRE, step_actor(step, lane), .address = address,
                                           .wanted = step->instr->op == PTX_STORE ? ACCESS_WRITES : 0,
                                           .released = time <= order_host_time(step, lane, HOST_SEEN)});
}

/* An access is aligned to its size, so it lies within one page. */
static HostStamp latest_stamp(const Step *step, const Region *region, uint64_t offset) {
    const HostStamp *stamps = region->pages[offset >> PAGE_BITS].host;
    HostStamp last = {0};
    for (unsigned i = 0; stamps && i < step->instr->size * step->instr->count; i++) {
        const HostStamp *stamp = &stamps[offset % PAGE_BYTES + i];
        last = (HostStamp){MAX(last.written, stamp->written), MAX(last.read, stamp->read),
                           MAX(last.releases, stamp->releases)};
    }
    return last;
}

void mapped_note_read(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                      uint64_t address) {
    HostStamp last = latest_stamp(step, region, offset);
    step->device->mapped.noticed_at = MAX(step->device->mapped.noticed_at, last.written);
    if (step->instr->flags & PTX_INVARIANT && last.written > step->warp->block->launch->host_time)
        fault_report(step->device, (Fault){FAULT_NOT_INVARIANT, step_actor(step, lane), .address = address});
    if (step->instr->order == PTX_WEAK) {
        check_plain_access(step, lane, last.written, address);
        return;
    }
    order_learn_host_time(step, lane, HOST_SEEN, last.releases);
    if (acquires(step->instr)) order_learn_host_time(step, lane, HOST_ACQUIRED, last.releases);
}

/* Until some thread has read that write or a later one, nothing can have held the atomic back. */
void mapped_check_atomic(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                         uint64_t address) {
    const Mapped *mapped = &step->device->mapped;
    if (latest_stamp(step, region, offset).written > MAX(mapped->met_at, mapped->noticed_at) &&
        device_find(step->device, address)->is_pinned)
        fault_report(step->device,
                     (Fault){FAULT_HOST_WRITE_LOST, step_actor(step, lane), .address = address});
}

/* PTX wants the fence in the thread that signals. Working code often has each writer fence before a barrier
 * instead, so who fenced is not asked. */
static void note_signal(const Step *step, unsigned lane, uint64_t address) {
    Mapped *mapped = &step->device->mapped;
    if (releases(step->instr)) order_share(step->warp, lane_bit(lane), &mapped->fenced);
    if (!mapped->fenced) return;
    if (!mapped->signals) mapped->signals = g_hash_table_new_full(NULL, NULL, NULL, news_free);
    News *news = g_hash_table_lookup(mapped->signals, word_key(address));
    if (!news) g_hash_table_insert(mapped->signals, word_key(address), news = g_new0(News, 1));
    order_share(step->warp, lane_bit(lane), &news->signalled);
    knowledge_set(&news->fenced, mapped->fenced);
}

void mapped_note_write(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                       uint64_t address) {
    HostStamp last = latest_stamp(step, region, offset);
    if (step->instr->order == PTX_WEAK)
        check_plain_access(step, lane, MAX(last.written, last.read), address);
    else
        note_signal(step, lane, address);
}

static void stamp_bytes(Mapped *mapped, Region *region, uint64_t first, const HostAccess *access) {
    uint32_t time = ++mapped->time;
    region->has_host_stamps = true;
    for (uint64_t at = first; at < first + access->size && mapped->pages < STAMPED_PAGES; at++) {
        ShadowPage *page = &region->pages[at >> PAGE_BITS];
        mapped->pages += !page->host;
        if (!page->host) page->host = g_new0(HostStamp, PAGE_BYTES);
        HostStamp *stamp = &page->host[at % PAGE_BYTES];
        *(access->writes ? &stamp->written : &stamp->read) = time;
        if (access->writes)
            stamp->releases = access->relaxed ? MAX(stamp->releases, mapped->fenced_at) : time;
    }
    if (mapped->pages == STAMPED_PAGES) mapped->met_at = UINT32_MAX;
}

static bool has_reached_host(const Device *device, const Stamp *stamp) {
    const News *known = &device->mapped.known;
    return !stamp || stamp->what & ACCESS_STRONG ||
           device_launch_view(device, thread_block(device, stamp->thread)->launch)->finished ||
           (order_covers(known->signalled, stamp) && order_covers(known->fenced, stamp));
}

static const Stamp *rival_of_host(const Device *device, const Region *region, uint64_t offset, bool writes) {
    const Stamp *write = shadow_last_write(region, offset),
                *read = writes ? shadow_plain_read(region, offset) : NULL;
    return !has_reached_host(device, write) ? write : !has_reached_host(device, read) ? read : NULL;
}

bool device_host_accesses(Device *device, const HostAccess *access, KernelAccess *rival) {
    Mapped *mapped = &device->mapped;
    Allocation *allocation = memory_holding(&device->memory, access->address, access->size);
    if (!allocation) return true;
    Region *region = &allocation->region;
    uint64_t base = allocation->view.base;
    stamp_bytes(mapped, region, access->address - base, access);
    const Stamp *stamp = NULL;
    for (uint64_t at = access->address; at < access->address + access->size; at = (at | 3) + 1) {
        if (!stamp && (stamp = rival_of_host(device, region, at - base, access->writes)))
            *rival = (KernelAccess){at, stamp->what >> 8, stamp->what & ACCESS_WRITES};
        const News *news =
            !access->writes && mapped->signals ? g_hash_table_lookup(mapped->signals, word_key(at)) : NULL;
        if (news) news_join(access->relaxed ? &mapped->seen : &mapped->known, news);
    }
    return !stamp;
}

void device_host_fences(Device *device, bool releases) {
    if (releases)
        device->mapped.fenced_at = device->mapped.time;
    else
        news_join(&device->mapped.known, &device->mapped.seen);
}

uint32_t device_host_listens(Device *device) {
    GPtrArray **heard = &device->mapped.heard;
    if (!device->told_host) return 0;
    if (!*heard) *heard = g_ptr_array_new_with_free_func(knowledge_unref);
    if (!(*heard)->len || (*heard)->pdata[(*heard)->len - 1] != device->told_host)
        g_ptr_array_add(*heard, knowledge_ref(device->told_host));
    return (*heard)->len;
}

void device_host_fetches(Device *device, uint64_t address, uint64_t size) {
    const Allocation *allocation = memory_holding(&device->memory, address, size);
    for (uint64_t at = address; allocation && allocation->region.has_words && at < address + size;
         at = (at | 3) + 1) {
        const Word *word = region_word(&allocation->region, at - allocation->view.base);
        if (word) knowledge_join(&device->told_host, word->released);
    }
}

void device_meets_host(Device *device) {
    Mapped *mapped = &device->mapped;
    mapped->met_at = MAX(mapped->met_at, mapped->time);
    news_join(&mapped->known, &(News){mapped->fenced, mapped->fenced});
}
