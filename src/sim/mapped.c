#include "sim/mapped.h"

#include "sim/order.h"
#include "sim/shadow.h"

/* 16 MiB. Once the host has written more beside running kernels, its writes are no longer checked. */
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
    g_clear_pointer(&mapped->signals, g_hash_table_unref);
    news_clear(&mapped->known);
    news_clear(&mapped->seen);
}

void mapped_note_fence(const Step *step) {
    FOR_LANES(lane, acquires(step->instr) ? step->lanes : 0)
    order_learn_host_time(step, lane, HOST_ACQUIRED, order_host_time(step, lane, HOST_SEEN));
    if (releases(step->instr)) order_share(step->warp, step->lanes, &step->device->mapped.fenced);
}

static void check_plain_read(const Step *step, unsigned lane, uint32_t written, uint64_t address) {
    if (written > step->device->mapped.met_at && written > order_host_time(step, lane, HOST_ACQUIRED))
        fault_report(step->device, (Fault){FAULT_HOST_NO_ACQUIRE, step_actor(step, lane), .address = address,
                                           .released = written <= order_host_time(step, lane, HOST_SEEN)});
}

/* An access is aligned to its size, so it lies within one page. */
void mapped_note_read(const Step *step, unsigned lane, const Region *region, uint64_t offset,
                      uint64_t address) {
    const HostStamp *stamps = region->pages[offset >> PAGE_BITS].host;
    HostStamp last = {0};
    for (unsigned i = 0; stamps && i < step->instr->size * step->instr->count; i++)
        if (stamps[offset % PAGE_BYTES + i].time > last.time) last = stamps[offset % PAGE_BYTES + i];
    if (step->instr->order == PTX_WEAK) {
        check_plain_read(step, lane, last.time, address);
        return;
    }
    order_learn_host_time(step, lane, HOST_SEEN, last.releases);
    if (acquires(step->instr)) order_learn_host_time(step, lane, HOST_ACQUIRED, last.releases);
}

/* PTX wants the fence in the thread that signals. Working code often has each writer fence before a barrier
 * instead, so who fenced is not asked. */
void mapped_note_signal(const Step *step, unsigned lane, uint64_t address) {
    Mapped *mapped = &step->device->mapped;
    if (releases(step->instr)) order_share(step->warp, lane_bit(lane), &mapped->fenced);
    if (!mapped->fenced) return;
    if (!mapped->signals) mapped->signals = g_hash_table_new_full(NULL, NULL, NULL, news_free);
    News *news = g_hash_table_lookup(mapped->signals, word_key(address));
    if (!news) g_hash_table_insert(mapped->signals, word_key(address), news = g_new0(News, 1));
    order_share(step->warp, lane_bit(lane), &news->signalled);
    knowledge_set(&news->fenced, mapped->fenced);
}

void device_host_writes(Device *device, HostAccess access) {
    Mapped *mapped = &device->mapped;
    Allocation *allocation = memory_holding(&device->memory, access.address, access.size);
    if (!allocation) return;
    uint32_t time = ++mapped->time;
    allocation->region.has_host_stamps = true;
    uint64_t first = access.address - allocation->view.base;
    for (uint64_t at = first; at < first + access.size && mapped->pages < STAMPED_PAGES; at++) {
        ShadowPage *page = &allocation->region.pages[at >> PAGE_BITS];
        mapped->pages += !page->host;
        if (!page->host) page->host = g_new0(HostStamp, PAGE_BYTES);
        HostStamp *stamp = &page->host[at % PAGE_BYTES];
        *stamp = (HostStamp){time, access.relaxed ? MAX(stamp->releases, mapped->fenced_at) : time};
    }
    if (mapped->pages == STAMPED_PAGES) mapped->met_at = UINT32_MAX;
}

static bool has_reached_host(const Device *device, const Stamp *write) {
    const News *known = &device->mapped.known;
    return !write || write->what & ACCESS_STRONG ||
           device_launch_view(device, thread_block(device, write->thread)->launch)->finished ||
           (order_covers(known->signalled, write) && order_covers(known->fenced, write));
}

bool device_host_reads(Device *device, HostAccess access, uint64_t *address, Site *site) {
    Mapped *mapped = &device->mapped;
    const Allocation *allocation = memory_holding(&device->memory, access.address, access.size);
    bool ordered = true;
    for (uint64_t at = access.address; allocation && at < access.address + access.size; at = (at | 3) + 1) {
        const Stamp *write = shadow_last_write(&allocation->region, at - allocation->view.base);
        if (ordered && !has_reached_host(device, write)) {
            ordered = false;
            *address = at;
            *site = write->what >> 8;
        }
        const News *news =
            write && mapped->signals ? g_hash_table_lookup(mapped->signals, word_key(at)) : NULL;
        if (news) news_join(access.relaxed ? &mapped->seen : &mapped->known, news);
    }
    return ordered;
}

void device_host_fences(Device *device) {
    device->mapped.fenced_at = device->mapped.time;
    news_join(&device->mapped.known, &device->mapped.seen);
}

void device_meets_host(Device *device) {
    Mapped *mapped = &device->mapped;
    mapped->met_at = MAX(mapped->met_at, mapped->time);
    news_join(&mapped->known, &(News){mapped->fenced, mapped->fenced});
}
