/* Global and shared memory, with what the simulator remembers of each byte. A region owns all its parts but
 * mapped bytes, which are the host's. */
#pragma once

#include "sim/fault.h"
#include "sim/knowledge.h"

/* One access to one cell. */
typedef struct {
    ThreadId thread;
    uint32_t time; /* by its block's clock */
    uint32_t what; /* the site, above eight bits of AccessFlag */
} Stamp;

typedef struct {
    Actor by;
    uint64_t before, after;
} Change;

enum { WORD_HISTORY = 8 };

/* A location that threads synchronise through. */
typedef struct Word {
    uint64_t address;
    Knowledge *released; /* what an acquire of its value learns */
    Knowledge *gathered; /* of an mbarrier: what the phase in progress will release */
    Actor holder;        /* who has it, if it behaves as a lock that is taken */
    Site holder_left_at; /* the holder's last branch, if it has exited */
    uint64_t free_value; /* what the holder found in it */
    bool guessed;        /* it was read plainly before a compare-and-swap, as in an update */
    bool passed_on;      /* one thread has given back what another took, as with a signal */
    bool by_ticket;      /* the holder waited for its turn, rather than changing the word */
    bool not_by_ticket;  /* it has been seen to let several through, or to be changed by outsiders */
    bool was_wiped;      /* a copy or a fill has replaced what threads had changed */
    uint32_t changes;
    Change last;
    Actor *bit_holders; /* where an `atomicOr` takes bits of a word with a history: who set each last */
    Change *history;    /* the latest changes, in a ring, for the words that a report may need */
} Word;

/* The host's last write and read of a byte of mapped memory, and the time up to which that write released. */
typedef struct {
    uint32_t written, read, releases;
} HostStamp;

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS };

/* Cells are four bytes wide until a narrower access needs less. Each array is made when first needed, so
 * that memory which is only read, by one thread a cell, costs one stamp. */
typedef struct {
    Stamp *write, *read;
    Stamp *rival;      /* an earlier read that is not ordered before `read` */
    Word **words;      /* one for every four bytes */
    HostStamp *host;   /* one for every byte */
    uint8_t narrowing; /* a cell is 4 >> narrowing bytes */
} ShadowPage;

/* What a byte holds. Higher values say that it was computed from an undefined value, and number its Origin.
 */
enum { BYTE_UNWRITTEN, BYTE_DEFINED, FIRST_ORIGIN };

typedef struct {
    uint8_t *bytes;
    uint8_t *definition; /* one for each byte, or NULL when all are defined */
    ShadowPage *pages;
    uint64_t size;
    bool has_words, has_host_stamps;
    uint64_t signalled_at; /* see order_hear_launches */
    uint32_t signaller;    /* a launch, counted from 1; 0 for a copy or fill */
} Region;

typedef struct {
    AllocationView view;
    Region region;
    bool live, read_only;
    bool is_set_aside; /* see device_set_aside */
    bool on_heap;      /* made by malloc in a kernel */
    AllocationUse use; /* kept when it is freed */
} Allocation;

static inline bool allocation_is_freed(const Allocation *allocation) {
    return !allocation->live || allocation->is_set_aside;
}

typedef struct {
    GPtrArray *all;      /* owns them */
    GPtrArray *slots[3]; /* small, large, and the module's variables */
    GQueue vacant[2];    /* freed allocations, whose addresses are reused as late as possible */
    GStringChunk *names;
    uint64_t in_use;
    uint32_t histories; /* how many words have been given one */
} Memory;

void memory_init(Memory *memory, const PtxModule *module);
void memory_clear(Memory *memory);
/* The allocation, live or freed, that `address` is in or nearest to. */
Allocation *memory_near(const Memory *memory, uint64_t address);
/* The live allocation that holds the whole range, or NULL. */
Allocation *memory_holding(const Memory *memory, uint64_t address, uint64_t size);

void region_init(Region *region, uint64_t size, uint8_t *mapped);
void region_clear(Region *region, bool mapped);
void region_forget_words(Region *region);
Word *region_word(const Region *region, uint64_t offset); /* or NULL */
Word *region_make_word(Region *region, uint64_t offset, uint64_t address);

static inline uint64_t bytes_load(const uint8_t *bytes, unsigned size) {
    uint64_t value = 0;
    switch (size) {
    case 4: memcpy(&value, bytes, 4); break;
    case 8: memcpy(&value, bytes, 8); break;
    case 2: memcpy(&value, bytes, 2); break;
    default: value = *bytes;
    }
    return value;
}

static inline void bytes_store(uint8_t *bytes, uint64_t value, unsigned size) {
    switch (size) {
    case 4: memcpy(bytes, &value, 4); break;
    case 8: memcpy(bytes, &value, 8); break;
    case 2: memcpy(bytes, &value, 2); break;
    default: *bytes = (uint8_t)value;
    }
}

static inline uint64_t low_bytes(uint64_t value, unsigned size) {
    return size >= 8 ? value : value & ((UINT64_C(1) << (8 * size)) - 1);
}
