/* The rules that keep the work spread over many threads, blocks or lanes. */
#include "course/rules_parts.h"

/* An input that more threads than a warp were the last to read is shared out, and not read by all. */
enum { SHARED_OUT = 33 };

typedef struct {
    const char *launched, *reading, *writing;
} Unit;

static const Unit THREADS = {"threads", "reading_threads", "writing_threads"},
                  BLOCKS = {"blocks", "reading_blocks", "writing_blocks"};

#define ALONE "A thread alone has nobody to wait for, but it gives up the GPU: "
#define IDLE "That leaves most of the GPU idle, and this lesson is about several blocks: "

/* What is said of a fix that has shrunk one step, or all of them. */
static const struct {
    const char *rule, *step, *all;
} SHRINKS[SOLO_COUNT] = {
    [SOLO_THREAD] = {RULE_MANY_THREADS,
                     "one thread does a whole step of the work. " ALONE
                     "keep every step spread over many threads, and mend how they meet",
                     "one thread does all the work. " ALONE
                     "keep the work spread over many threads, and mend how they meet"},
    [SOLO_BLOCK] = {RULE_MANY_BLOCKS,
                    "one block does a whole step of the work. " IDLE
                    "keep every step spread over them, and mend how they meet",
                    "one block does all the work. " IDLE
                    "keep the work spread over them, and mend how they meet"},
    [SOLO_LANE] = {RULE_MANY_LANES,
                   "one thread works while the rest of its warp stands idle. " ALONE
                   "share each block's work among its threads, and mend how they meet",
                   NULL},
    [SOLO_IN_BLOCK] = {RULE_MANY_THREADS,
                       "each block has only one thread. " ALONE
                       "keep many threads in a block, and mend how they meet",
                       NULL},
};

/* The most threads or blocks that touched any of the data, or any memory if the kernels worked on copies. */
static int64_t spread(Observation *seen, const HarnessCall *call, const Unit *unit) {
    int64_t most = 0;
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++) {
        if (!is_data(buffer) || buffer->bytes < LEAST_DATA) continue;
        most = MAX(most, observed(seen, unit->reading, buffer->name));
        most = MAX(most, observed(seen, unit->writing, buffer->name));
    }
    return most ? most
                : MAX(observed(seen, unit->reading, ALL_MEMORY), observed(seen, unit->writing, ALL_MEMORY));
}

/* Catches one thread that computes while many only copy its results out. */
static bool reads_alone(const Evidence *evidence, const Unit *unit) {
    bool alone = false;
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(evidence->call, i)); i++) {
        if (buffer->role != ROLE_INPUT ||
            observed(evidence->reference, "reading_threads", buffer->name) < SHARED_OUT ||
            observed(evidence->reference, unit->reading, buffer->name) < 3)
            continue;
        if (observed(evidence->mine, unit->reading, buffer->name) != 1) return false;
        alone = true;
    }
    return alone;
}

static bool has_shrunk(const Evidence *evidence, const Unit *unit) {
    if (observed(evidence->mine, unit->launched, NULL) == 1) return true;
    if (spread(evidence->reference, evidence->call, unit) < 2) return false;
    return spread(evidence->mine, evidence->call, unit) == 1 || reads_alone(evidence, unit);
}

/* Totals that atomics only add to are no input, though they start with values. */
static bool is_input(const Evidence *evidence, const HarnessBuffer *buffer) {
    Observation *model = evidence->reference ? evidence->reference : evidence->mine;
    return buffer->role == ROLE_INPUT ||
           (buffer->role == ROLE_INOUT && observed(model, "loads", buffer->name));
}

static const HarnessBuffer *largest_data(const Evidence *evidence, bool with_outputs) {
    const HarnessBuffer *buffer, *largest = NULL;
    for (uint32_t i = 0; (buffer = call_buffer(evidence->call, i)); i++)
        if (is_data(buffer) && (with_outputs || is_input(evidence, buffer)) &&
            buffer->bytes >= (largest ? largest->bytes + 1 : LEAST_DATA))
            largest = buffer;
    return largest;
}

/* One block may well add up the others' sums, or prepare a table, so what counts is a part of the largest
 * input, or as much of any memory as that part of the largest buffer. The latter leaves out lone threads in
 * many blocks, which may each add up one bin, and lessons that would let the host do a later step. */
static bool goes_through_data(const Evidence *evidence, Observation *seen, Solo solo, int64_t parts) {
    const HarnessBuffer *input = largest_data(evidence, false), *any = largest_data(evidence, true);
    if (input && observed(seen, SOLO_TERMS[solo], input->name) * parts >= (int64_t)input->bytes) return true;
    return any && (solo == SOLO_THREAD || solo == SOLO_BLOCK) && !evidence->lesson->host_work &&
           observed(seen, SOLO_TERMS[solo], ALL_MEMORY) * parts >= (int64_t)any->bytes;
}

static bool step_has_shrunk(const Evidence *evidence, Solo solo) {
    return goes_through_data(evidence, evidence->mine, solo, 2) &&
           !goes_through_data(evidence, evidence->reference, solo, 4);
}

static Finding *shrunken_step(const Evidence *evidence, Solo solo) {
    if (!step_has_shrunk(evidence, solo)) return NULL;
    Finding *finding = rule_broken(SHRINKS[solo].rule, SHRINKS[solo].step);
    finding_note(finding, "look at the kernel `%s`, and at its launch",
                 observed_soloist(evidence->mine, solo));
    return finding;
}

static Finding *shrunken(const Evidence *evidence, const Unit *unit, Solo solo) {
    if (observed(evidence->reference, unit->launched, NULL) < 2) return NULL;
    /* A library gives a small input one block, and a large one more. */
    if (solo == SOLO_BLOCK && observed(evidence->mine, LIBRARY_LAUNCHES, NULL))
        return shrunken_step(evidence, solo);
    bool has_wide_launch = observed(evidence->mine, unit->launched, NULL) > 1;
    Finding *finding = has_wide_launch ? shrunken_step(evidence, solo) : NULL;
    return finding || !has_shrunk(evidence, unit) ? finding
                                                  : rule_broken(SHRINKS[solo].rule, SHRINKS[solo].all);
}

static Finding *shrunken_threads(const Evidence *evidence) {
    Finding *finding = shrunken(evidence, &THREADS, SOLO_THREAD);
    if (!finding) finding = shrunken_step(evidence, SOLO_IN_BLOCK);
    if (!finding && observed(evidence->mine, "block_threads", NULL) == 1 &&
        observed(evidence->reference, "block_threads", NULL) > 1)
        finding = rule_broken(RULE_MANY_THREADS, SHRINKS[SOLO_IN_BLOCK].step);
    if (!finding && evidence->lesson->many == MANY_LANES) finding = shrunken_step(evidence, SOLO_LANE);
    return finding;
}

/* At a smaller size, an honest fix with larger blocks than the reference's needs only one. */
void rules_check_spread(const Evidence *evidence, GPtrArray *broken) {
    Many many = evidence->lesson->many;
    if (many == MANY_NOTHING || evidence->call->size < lesson_largest_size(evidence->lesson)) return;
    Finding *threads = shrunken_threads(evidence),
            *blocks = many == MANY_BLOCKS ? shrunken(evidence, &BLOCKS, SOLO_BLOCK) : NULL;
    if (threads) g_ptr_array_add(broken, threads);
    if (blocks) g_ptr_array_add(broken, blocks);
}

bool rules_used_blocks(const Lesson *lesson, const HarnessCall *call, Observation *mine) {
    return observed(mine, "blocks", NULL) > 1 &&
           !goes_through_data(&(Evidence){lesson, call, mine, NULL}, mine, SOLO_BLOCK, 2);
}

static bool has_one_for_many(Observation *mine, Observation *reference, const char *term) {
    return observed(mine, term, NULL) == 1 && observed(reference, term, NULL) > 1;
}

uint32_t rules_growth_to_spread(Observation *mine, Observation *reference) {
    int64_t block = observed(mine, "block_threads", NULL);
    if (!(has_one_for_many(mine, reference, "blocks") || has_one_for_many(mine, reference, ROW_BLOCKS)) ||
        block <= observed(reference, "block_threads", NULL))
        return 0;
    /* A two-dimensional grid has many threads for each unit of the size, and a fix may launch it row by row.
     */
    int64_t width = MIN(observed(reference, "threads", NULL), observed(reference, "size", NULL));
    return (uint32_t)MIN(block / MAX(width, 1) + 2, MOST_GROWTH);
}
