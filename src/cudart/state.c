/* Hashes the state of a thread and of the process, and takes call stacks. A thread that comes back to the
 * same registers and stack is probably waiting. If all memory is the same too, it will do the same for ever.
 */
#include "base/random.h"
#include "cudart/runtime.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    NEAR_STACK = 2048, /* hashed at every call, so it must be cheap; the rest is in the process's hash */
    TRACE_DEPTH = 48,
};

/* From the linker: the bounds of the program's own code. */
extern const char __executable_start[], etext[];

typedef struct {
    uint64_t hash, bytes;
} Digest;

static void digest(Digest *sum, const char *low, const char *high) {
    uint64_t hash = sum->hash, word = 0;
    sum->bytes += high > low ? high - low : 0;
    for (; low + sizeof word <= high; low += sizeof word) {
        memcpy(&word, low, sizeof word);
        hash = (((hash << 29) | (hash >> 35)) ^ word) * 0x9e3779b97f4a7c15U;
    }
    for (; low < high; low++) hash = hash_add(hash, (uint8_t)*low);
    sum->hash = hash_mix(hash);
}

static int find_locals(struct dl_phdr_info *object, size_t size, void *data) {
    Thread *thread = data;
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS && object->dlpi_tls_data) {
            thread->locals = object->dlpi_tls_data;
            thread->locals_size = object->dlpi_phdr[i].p_memsz;
        }
    return 1; /* the program itself comes first */
}

void tutor_find_locals(Thread *thread) {
    dl_iterate_phdr(find_locals, thread);
}

uint64_t tutor_hash_thread(const Thread *thread) {
    Digest sum = {tutor_runtime.outside_reads, 0};
    const char *near = thread->stack_low + NEAR_STACK;
    digest(&sum, thread->stack_low, near < thread->stack_high ? near : thread->stack_high);
    return sum.hash;
}

static int digest_variables(struct dl_phdr_info *object, size_t size, void *data) {
    const char *ours = (const char *)&tutor_runtime;
    (void)size;
    /* The loader keeps there which thread is asking it now. */
    if (object->dlpi_addr == getauxval(AT_BASE)) return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        const char *low = (const char *)(object->dlpi_addr + segment->p_vaddr),
                   *high = low + segment->p_memsz;
        if (low <= ours && ours < high) {
            digest(data, low, ours);
            low = ours + sizeof tutor_runtime;
        }
        digest(data, low, high);
    }
    return 0;
}

uint64_t tutor_hash_process(bool with_threads, uint64_t *work) {
    const Runtime *runtime = &tutor_runtime;
    Digest sum = {with_threads ? runtime->outside_reads : 0, 0};
    dl_iterate_phdr(digest_variables, &sum);
    digest(&sum, runtime->heap, sbrk(0));
    for (uint32_t i = 0; with_threads && i < runtime->thread_count; i++) {
        const Thread *thread = runtime->threads[i];
        if (thread->ended || !thread->stack_low) continue;
        digest(&sum, thread->stack_low, thread->stack_high);
        digest(&sum, thread->locals, thread->locals + thread->locals_size);
    }
    for (uint32_t i = 0; i < runtime->mapping_count; i++) {
        const char *low = (const char *)runtime->mappings[i].host;
        if (runtime->mappings[i].host == runtime->mappings[i].device)
            digest(&sum, low, low + runtime->mappings[i].size);
    }
    *work += sum.bytes / sizeof(uint64_t);
    return sum.hash;
}

static bool is_program(const char *code) {
    return __executable_start <= code && code < etext;
}

/* A return address belongs to the line after the call, so each is moved back into the call. */
static void trace_slowly(uint32_t *frames) {
    void *stack[TRACE_DEPTH];
    tutor_runtime.inside = true;
    int depth = backtrace(stack, TRACE_DEPTH);
    tutor_runtime.inside = false;
    for (int i = 2, kept = 0; i < depth && kept < PROTOCOL_FRAMES; i++) {
        bool interrupted = stack[i] == tutor_runtime.interrupted_at;
        if (is_program(stack[i])) frames[kept++] = (uint32_t)(uintptr_t)stack[i] - !interrupted;
    }
}

__attribute__((noinline)) void tutor_trace(uint32_t *frames, bool slow) {
    if (slow || !tutor_self) {
        trace_slowly(frames);
        return;
    }
    const char *const *frame = __builtin_frame_address(0);
    for (int kept = -1; kept < PROTOCOL_FRAMES && is_program(frame[1]); kept++) {
        if (kept >= 0) frames[kept] = (uint32_t)(uintptr_t)frame[1] - 1;
        const char *outer = frame[0];
        if (outer <= (const char *)frame || outer + 2 * sizeof *frame > tutor_self->stack_high) break;
        frame = (const char *const *)outer;
    }
}
