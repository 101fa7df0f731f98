/* Threads and memory in the words that findings use. Every string returned is the caller's to free. */
#pragma once

#include "analysis/finding.h"
#include "sim/state.h"

/* "block 0 threads 0-15, 20", with coordinates where the launch has more than one dimension. */
char *lanes_describe(const LaunchView *launch, WarpId warp, LaneMask lanes);
char *thread_describe(const Device *device, ThreadId thread);

/* A GArray of ThreadId. */
GArray *threads_new(void);
void threads_add(GArray *threads, const Warp *warp, LaneMask lanes);
/* "blocks 0-3 threads 32-63", or a count and an example where ranges would be long. Sorts `threads`. */
char *threads_describe(const Device *device, GArray *threads);

/* The object that holds an address, with no index. */
char *memory_describe(const Device *device, uint64_t address);
/* Small numbers in decimal, and others in hexadecimal. */
char *value_describe(uint64_t value, unsigned size);

static inline const char *plural(uint64_t count, const char *one, const char *many) {
    return count == 1 ? one : many;
}

/* Locates a finding at a site's own line, and then at the calls that led there. */
void finding_locate_site(Finding *finding, const Device *device, Site site, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void finding_locate_calls(Finding *finding, const Device *device, Site site);
/* The innermost line of `site` that `other` does not share: the call, when both are in one helper. */
SourceLine line_apart(const Device *device, Site site, Site other);
