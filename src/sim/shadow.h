/* Race detection. Each cell of memory remembers its last write and two of its reads, and each new access is
 * checked against them by happens-before. The common case, that they are ordered by a launch or a barrier, is
 * decided inline. */
#pragma once

#include "sim/state.h"

/* What all the lanes of one memory instruction share. */
typedef struct {
    const Step *step;
    ThreadId
        settled_below; /* accesses by lower threads are from earlier launches, or earlier blocks' memory */
    ThreadId first_thread;
    uint32_t synced_at, time, what;
    bool rewrites; /* this lane stores the value that was there */
} Accessor;

static inline Accessor shadow_accessor(const Step *step, unsigned flags, bool shared) {
    const Block *block = step->warp->block;
    return (Accessor){step,
                      shared ? block->serial << THREAD_BITS : block->launch->settled_below,
                      step->warp->first_thread,
                      block->synced_at,
                      block->clock,
                      step->site << 8 | flags,
                      false};
}

static inline bool stamp_plainly_before(const Stamp *stamp, const Accessor *by, ThreadId thread) {
    return stamp->thread < by->settled_below || stamp->thread == thread ||
           (same_block(stamp->thread, thread) && stamp->time < by->synced_at);
}

/* A read is worth keeping for being plain, and for being far away, since less can then order it. */
static inline uint64_t stamp_worth(const Stamp *stamp, ThreadId thread) {
    return (uint64_t)(~stamp->what & ACCESS_STRONG) << 32 | (stamp->thread ^ thread) >> 5;
}

/* `read` is about to be replaced by one that does not follow it. */
static inline void keep_rival(const Stamp *read, Stamp *rival, const Accessor *by, ThreadId thread) {
    if (stamp_plainly_before(rival, by, thread) || stamp_worth(read, thread) >= stamp_worth(rival, thread))
        *rival = *read;
}

void shadow_access_slowly(const Accessor *by, unsigned lane, Region *region, uint64_t offset, unsigned size,
                          uint64_t address);

/* Returns whether the cell's last write was plainly before this access. */
__attribute__((always_inline)) static inline bool shadow_access(const Accessor *by, unsigned lane,
                                                                Region *region, uint64_t offset,
                                                                unsigned size, uint64_t address) {
    const ShadowPage *page = &region->pages[offset >> PAGE_BITS];
    bool writes = by->what & ACCESS_WRITES;
    Stamp *own = writes ? page->write : page->read;
    size_t cell = offset % PAGE_BYTES / 4;
    ThreadId thread = by->first_thread + lane;
    bool quick = size == 4 && own && !page->narrowing &&
                 (!page->write || stamp_plainly_before(&page->write[cell], by, thread));
    if (quick && page->read && !stamp_plainly_before(&page->read[cell], by, thread)) {
        quick = !writes && page->rival;
        if (quick) keep_rival(&page->read[cell], &page->rival[cell], by, thread);
    } else if (quick && writes && page->rival) {
        quick = stamp_plainly_before(&page->rival[cell], by, thread);
    }
    if (quick)
        own[cell] = (Stamp){thread, by->time, by->what};
    else
        shadow_access_slowly(by, lane, region, offset, size, address);
    return quick;
}

/* For a load that takes its memory to be constant. */
void shadow_check_invariant(const Accessor *by, unsigned lane, const Region *region, uint64_t offset,
                            unsigned size, uint64_t address);
/* The last write by a thread to the byte at `offset`, if there is one. */
const Stamp *shadow_last_write(const Region *region, uint64_t offset);
/* Likewise, a read of it that is neither atomic nor volatile. */
const Stamp *shadow_plain_read(const Region *region, uint64_t offset);
/* The host has replaced these bytes, so no thread holds a lock in them. */
void shadow_overwritten(Region *region, uint64_t offset, uint64_t size);
AllocationUse shadow_use(const Device *device, const Region *region);
