/* The bytes and the shadow of one allocation, or of one block's shared memory. */
#include "sim/memory.h"

/* An atomic on a byte or a short works on the whole word around it. */
enum { SLACK = 16 };

static uint64_t page_count(const Region *region) {
    return (region->size + SLACK + PAGE_BYTES - 1) >> PAGE_BITS;
}

/* Zeroed memory costs nothing until it is touched, so a large allocation that is barely used stays cheap. */
void region_init(Region *region, uint64_t size, uint8_t *mapped) {
    *region = (Region){.size = size, .bytes = mapped};
    region->pages = g_new0(ShadowPage, page_count(region));
    if (mapped) return;
    region->bytes = g_malloc0(size + SLACK);
    region->definition = g_malloc0(size + SLACK);
}

static void free_word(Word *word) {
    if (!word) return;
    knowledge_clear(&word->released);
    knowledge_clear(&word->gathered);
    g_free(word->history);
    g_free(word->bit_holders);
    g_free(word);
}

void region_forget_words(Region *region) {
    for (uint64_t i = 0; region->has_words && i < page_count(region); i++) {
        ShadowPage *page = &region->pages[i];
        for (unsigned j = 0; page->words && j < PAGE_BYTES / 4; j++) free_word(page->words[j]);
        g_clear_pointer(&page->words, g_free);
    }
    region->has_words = false;
}

void region_clear(Region *region, bool mapped) {
    if (!region->pages) return;
    region_forget_words(region);
    for (uint64_t i = 0; i < page_count(region); i++) {
        g_free(region->pages[i].write);
        g_free(region->pages[i].read);
        g_free(region->pages[i].rival);
        g_free(region->pages[i].host);
    }
    g_free(region->pages);
    g_free(region->definition);
    if (!mapped) g_free(region->bytes);
    *region = (Region){0};
}

Word *region_word(const Region *region, uint64_t offset) {
    Word **words = region->pages[offset >> PAGE_BITS].words;
    return words ? words[offset % PAGE_BYTES / 4] : NULL;
}

Word *region_make_word(Region *region, uint64_t offset, uint64_t address) {
    ShadowPage *page = &region->pages[offset >> PAGE_BITS];
    if (!page->words) page->words = g_new0(Word *, PAGE_BYTES / 4);
    region->has_words = true;
    Word **word = &page->words[offset % PAGE_BYTES / 4];
    if (!*word) {
        *word = g_new0(Word, 1);
        (*word)->address = address;
    }
    return *word;
}
