#include "sim/stall.h"

#include "sim/scheduler.h"
#include "sim/warp.h"

enum {
    LEAST_REPEATS = 16,   /* of a word that is waited on, and not just looked at */
    WORD_LIMIT = 1 << 14, /* a kernel that polls more is working through them */
};

typedef struct {
    uint64_t value, seen_at;
    Actor waiter;
    WarpId warp;
    uint32_t repeats;
    uint32_t blocks_before; /* that had started when it stalled the device, or 0 */
} Polled;

typedef struct Stall {
    GHashTable *words; /* by address */
    uint64_t news_at;  /* when a poll last found a value that was new */
} Stall;

void stall_free(Device *device) {
    if (device->stall) g_hash_table_unref(device->stall->words);
    g_clear_pointer(&device->stall, g_free);
}

static Polled *polled_at(Device *device, uint64_t address) {
    if (!device->stall) {
        device->stall = g_new0(Stall, 1);
        device->stall->words = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    GHashTable *words = device->stall->words;
    Polled *word = g_hash_table_lookup(words, GSIZE_TO_POINTER(address));
    if (word) return word;
    if (g_hash_table_size(words) == WORD_LIMIT) g_hash_table_remove_all(words);
    g_hash_table_insert(words, GSIZE_TO_POINTER(address), word = g_new0(Polled, 1));
    return word;
}

void stall_note_read(const Step *step, unsigned lane, const Touch *touch) {
    Device *device = step->device;
    bool polls = step->instr->flags & PTX_DECIDES && step->instr->order != PTX_WEAK;
    if (!polls || is_shared_address(touch->address) || is_private_address(touch->address)) return;
    Polled *word = polled_at(device, touch->address);
    if (!word->seen_at || word->value != touch->value) {
        *word = (Polled){.value = touch->value};
        device->stall->news_at = device->instructions;
    }
    word->repeats += word->seen_at != device->instructions + 1;
    word->seen_at = step->warp->block->polled_at = device->instructions + 1;
    if (word->blocks_before) return;
    word->waiter = step_actor(step, lane);
    word->warp = warp_id(step->warp);
}

static bool is_waiting(const Block *block, uint64_t since) {
    bool runs = false;
    for (const Warp *warp = block->warps; warp < block->warps + block->launch->warps; warp++)
        runs |= warp_lanes_in(warp, LANES_RUNNING) != 0;
    return !runs || block->polled_at > since;
}

/* Returns since when, or 0 if it has not stalled. By then every block has had turns enough to show news. */
static uint64_t stalled_since(const Device *device) {
    if (!device->stall) return 0;
    uint64_t since = 1 + device->stall->news_at;
    if (device->instructions < since + (uint64_t)device->scheduler->running_warps * QUANTUM / 2) return 0;
    for (guint i = 0; i < device->blocks->len; i++)
        if (!is_waiting(device->blocks->pdata[i], since)) return 0;
    return since;
}

static bool is_awaited(const Device *device, const Polled *word, uint64_t since) {
    return word->repeats >= LEAST_REPEATS && word->seen_at > since + (device->instructions - since) / 4;
}

bool stall_needs_a_block(Device *device) {
    uint64_t since = stalled_since(device);
    if (!since) return false;
    bool any = false;
    GHashTableIter each;
    void *value = NULL;
    for (g_hash_table_iter_init(&each, device->stall->words); g_hash_table_iter_next(&each, NULL, &value);) {
        Polled *word = value;
        if (!is_awaited(device, word, since)) continue;
        if (!word->blocks_before) word->blocks_before = device->block_records->len;
        any = true;
    }
    return any;
}

void stall_note_change(const Step *step, unsigned lane, uint64_t address, uint64_t before) {
    Device *device = step->device;
    const Block *block = step->warp->block;
    Polled *word = g_hash_table_lookup(device->stall->words, GSIZE_TO_POINTER(address));
    /* A lock that is taken and given back shows one value to every try, and yet is not waited on. */
    if (word) word->repeats = 0;
    if (word && block->serial < word->blocks_before) word->blocks_before = 0;
    if (!word || !word->blocks_before || word->value != before || block->launch->view.cooperative ||
        word->warp.launch != block->launch->number)
        return;
    fault_report(device,
                 (Fault){FAULT_NEEDS_RESIDENT, word->waiter, step_actor(step, lane), .address = address});
}

bool device_stalled_poll(const Device *device, GroupView *poll) {
    uint64_t since = stalled_since(device);
    uint32_t most = 0;
    GHashTableIter each;
    void *address = NULL, *value = NULL;
    if (since) g_hash_table_iter_init(&each, device->stall->words);
    while (since && g_hash_table_iter_next(&each, &address, &value)) {
        const Polled *word = value;
        if (!is_awaited(device, word, since) || word->repeats <= most) continue;
        most = word->repeats;
        *poll = (GroupView){word->warp, .site = word->waiter.site, .awaited = GPOINTER_TO_SIZE(address)};
    }
    return most > 0;
}
