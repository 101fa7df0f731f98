#include "sim/shadow.h"

#include "sim/lock.h"
#include "sim/order.h"

static size_t cell_count(const ShadowPage *page) {
    return (size_t)PAGE_BYTES / 4 << page->narrowing;
}

static void narrow_stamps(Stamp **stamps, size_t cells, unsigned by) {
    if (!*stamps) return;
    Stamp *finer = g_new(Stamp, cells << by);
    for (size_t i = 0; i < cells << by; i++) finer[i] = (*stamps)[i >> by];
    g_free(*stamps);
    *stamps = finer;
}

static void narrow_page(ShadowPage *page, unsigned narrowing) {
    unsigned by = narrowing - page->narrowing;
    narrow_stamps(&page->write, cell_count(page), by);
    narrow_stamps(&page->read, cell_count(page), by);
    narrow_stamps(&page->rival, cell_count(page), by);
    page->narrowing = narrowing;
}

static Stamp *stamp_at(const ShadowPage *page, Stamp **stamps, size_t cell) {
    if (!*stamps) *stamps = g_new0(Stamp, cell_count(page));
    return &(*stamps)[cell];
}

/* PTX lets two strong accesses meet unordered if each one's scope holds the other's thread. */
static bool morally_strong(const Stamp *stamp, const Accessor *by) {
    return (stamp->what & by->what & ACCESS_STRONG) &&
           (!((stamp->what | by->what) & ACCESS_BLOCK_SCOPE) || same_block(stamp->thread, by->first_thread));
}

static void check(const Accessor *by, unsigned lane, const Stamp *stamp, uint64_t address) {
    if (stamp_plainly_before(stamp, by, by->first_thread + lane)) return;
    bool strong = morally_strong(stamp, by);
    if (strong && !((stamp->what | by->what) & ACCESS_VOLATILE)) return;
    Ordering ordering = order_of(by->step, lane, stamp);
    if (ordering == ORDERED) return;
    FaultKind kind = strong                            ? FAULT_VOLATILE
                     : ordering == ORDERED_IF_ACQUIRED ? FAULT_NO_ACQUIRE
                                                       : FAULT_RACE;
    if (kind == FAULT_RACE && by->rewrites && stamp->what & ACCESS_WRITES &&
        sites_alike(&by->step->device->contexts, stamp->what >> 8, by->step->site))
        kind = FAULT_SAME_VALUE;
    Fault fault = {kind,
                   step_actor(by->step, lane),
                   {stamp->thread, stamp->what >> 8},
                   address,
                   stamp->what & 0xff,
                   .wanted = by->what & 0xff,
                   .released = ordering == ORDERED_IF_ACQUIRED};
    if (stamp->what & by->what & ACCESS_LOCKED)
        fault.sharing = lock_sharing(by->step, lane, stamp->thread, &fault.lock);
    fault_report(by->step->device, fault);
}

static void note_read(const Accessor *by, ThreadId thread, ShadowPage *page, size_t cell) {
    Stamp *read = stamp_at(page, &page->read, cell);
    if (!stamp_plainly_before(read, by, thread))
        keep_rival(read, stamp_at(page, &page->rival, cell), by, thread);
    *read = (Stamp){thread, by->time, by->what};
}

static void note_write(const Accessor *by, unsigned lane, ShadowPage *page, size_t cell, uint64_t address) {
    if (page->read) check(by, lane, &page->read[cell], address);
    if (page->rival) check(by, lane, &page->rival[cell], address);
    *stamp_at(page, &page->write, cell) = (Stamp){by->first_thread + lane, by->time, by->what};
}

/* An access is aligned to its size, so it lies within one page. */
void shadow_access_slowly(const Accessor *by, unsigned lane, Region *region, uint64_t offset, unsigned size,
                          uint64_t address) {
    ShadowPage *page = &region->pages[offset >> PAGE_BITS];
    unsigned narrowing = size == 1 ? 2 : size == 2;
    if (narrowing > page->narrowing) narrow_page(page, narrowing);
    unsigned shift = 2 - page->narrowing;
    size_t first = offset % PAGE_BYTES >> shift;
    for (size_t cell = first; cell < first + (size >> shift); cell++) {
        if (page->write) check(by, lane, &page->write[cell], address);
        if (by->what & ACCESS_WRITES)
            note_write(by, lane, page, cell, address);
        else
            note_read(by, by->first_thread + lane, page, cell);
    }
}

const Stamp *shadow_last_write(const Region *region, uint64_t offset) {
    const ShadowPage *page = &region->pages[offset >> PAGE_BITS];
    const Stamp *stamp = page->write ? &page->write[offset % PAGE_BYTES >> (2 - page->narrowing)] : NULL;
    return stamp && stamp->thread ? stamp : NULL;
}

void shadow_check_invariant(const Accessor *by, unsigned lane, const Region *region, uint64_t offset,
                            unsigned size, uint64_t address) {
    const Step *step = by->step;
    for (unsigned at = 0; at < size; at += sizeof(uint32_t)) {
        const Stamp *write = shadow_last_write(region, offset + at);
        if (!write || write->thread < by->settled_below ||
            thread_block(step->device, write->thread)->launch !=
                thread_block(step->device, by->first_thread)->launch)
            continue;
        fault_report(step->device, (Fault){FAULT_NOT_INVARIANT,
                                           step_actor(step, lane),
                                           {write->thread, write->what >> 8},
                                           .address = address + at});
        return;
    }
}

const Stamp *shadow_plain_read(const Region *region, uint64_t offset) {
    const ShadowPage *page = &region->pages[offset >> PAGE_BITS];
    size_t cell = offset % PAGE_BYTES >> (2 - page->narrowing);
    for (int i = 0; i < 2; i++) {
        const Stamp *reads = i ? page->rival : page->read;
        if (reads && reads[cell].thread && !(reads[cell].what & ACCESS_STRONG)) return &reads[cell];
    }
    return NULL;
}

bool device_launch_clashes(const Device *device, uint32_t launch, const HostAccess *access, bool with_atomics,
                           KernelAccess *rival) {
    const Allocation *allocation = memory_holding(&device->memory, access->address, access->size);
    for (uint64_t at = access->address; allocation && at < access->address + access->size;
         at = (at | 3) + 1) {
        uint64_t offset = at - allocation->view.base;
        const Stamp *stamps[] = {shadow_last_write(&allocation->region, offset),
                                 access->writes ? shadow_plain_read(&allocation->region, offset) : NULL};
        for (size_t i = 0; i < G_N_ELEMENTS(stamps); i++) {
            const Stamp *stamp = stamps[i];
            if (!stamp || (stamp->what & ACCESS_STRONG && !with_atomics) ||
                thread_block(device, stamp->thread)->launch != launch)
                continue;
            *rival = (KernelAccess){at, stamp->what >> 8, stamp->what & ACCESS_WRITES};
            return true;
        }
    }
    return false;
}

bool device_was_wiped(const Device *device, uint64_t address) {
    const Allocation *allocation = memory_holding(&device->memory, address, 1);
    const Word *word = allocation ? region_word(&allocation->region, address - allocation->view.base) : NULL;
    return word && word->was_wiped;
}

void shadow_overwritten(Region *region, uint64_t offset, uint64_t size) {
    for (uint64_t at = offset; at < offset + size;) {
        Word *word = region_word(region, at);
        if (word) {
            word->holder = (Actor){0};
            word->was_wiped |= word->changes > 0;
            word->changes = 0;
        }
        at = region->pages[at >> PAGE_BITS].words ? at + 4 : (at | (PAGE_BYTES - 1)) + 1;
    }
}

typedef struct {
    GHashTable *threads, *blocks;
    uint64_t bytes;
} Users;

static void count_stamp(Users *users, const Stamp *stamp) {
    g_hash_table_add(users->threads, GUINT_TO_POINTER(stamp->thread));
    g_hash_table_add(users->blocks, GUINT_TO_POINTER(stamp->thread & ~(ThreadId)THREAD_INDEX_MASK));
}

/* An atomic reads as well as writes. */
static void count_page(const ShadowPage *page, Users *readers, Users *writers) {
    for (size_t cell = 0; cell < cell_count(page); cell++) {
        bool written = page->write && page->write[cell].thread, read = page->read && page->read[cell].thread;
        bool updated = written && page->write[cell].what & ACCESS_ATOMIC;
        if (written) count_stamp(writers, &page->write[cell]);
        if (read || updated) count_stamp(readers, read ? &page->read[cell] : &page->write[cell]);
        if (page->rival && page->rival[cell].thread) count_stamp(readers, &page->rival[cell]);
        writers->bytes += written ? 4 >> page->narrowing : 0;
        readers->bytes += read || updated ? 4 >> page->narrowing : 0;
    }
}

/* `threads` has one for each that counts. Those that take turns, a launch each, are as good as one. */
static uint32_t most_in_a_launch(const Device *device, GHashTable *threads) {
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    uint32_t most = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, threads);
    for (void *thread; g_hash_table_iter_next(&iterator, &thread, NULL);) {
        void *launch = GUINT_TO_POINTER(thread_block(device, GPOINTER_TO_UINT(thread))->launch);
        uint32_t count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, launch)) + 1;
        g_hash_table_insert(counts, launch, GUINT_TO_POINTER(count));
        most = MAX(most, count);
    }
    return most;
}

AllocationUse shadow_use(const Device *device, const Region *region) {
    g_autoptr(GHashTable) reading_threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reading_blocks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) writing_threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) writing_blocks = g_hash_table_new(NULL, NULL);
    Users readers = {reading_threads, reading_blocks, 0}, writers = {writing_threads, writing_blocks, 0};
    for (uint64_t offset = 0; offset < region->size; offset += PAGE_BYTES) {
        const ShadowPage *page = &region->pages[offset >> PAGE_BITS];
        if (page->read || page->write) count_page(page, &readers, &writers);
    }
    return (AllocationUse){readers.bytes,
                           writers.bytes,
                           most_in_a_launch(device, reading_threads),
                           most_in_a_launch(device, reading_blocks),
                           most_in_a_launch(device, writing_threads),
                           most_in_a_launch(device, writing_blocks)};
}
