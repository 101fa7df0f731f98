/* The rules that keep the work spread over many threads, or many blocks. */
#include "course/rules_parts.h"

/* An input that more threads than a warp were the last to read is shared out, and not read by all. */
enum { SHARED_OUT = 33 };

typedef struct {
    const char *rule, *launched, *reading, *writing, *solo, *message, *step_message;
} Unit;

static const Unit UNITS[] = {
    [MANY_THREADS] =
        {RULE_MANY_THREADS, "threads", "reading_threads", "writing_threads", "read_by_one_thread",
         "one thread does all the work. A thread alone has nobody to wait for, but it gives up the "
         "GPU: keep the work spread over many threads, and mend how they meet",
         "one thread does a whole step of the work. A thread alone has nobody to wait for, but the GPU "
         "stands idle meanwhile: keep every step spread over many threads, and mend how they meet"},
    [MANY_BLOCKS] =
        {RULE_MANY_BLOCKS, "blocks", "reading_blocks", "writing_blocks", "read_by_one_block",
         "one block does all the work. That leaves most of the GPU idle, and this lesson is about "
         "several blocks: keep the work spread over them, and mend how they meet",
         "one block does a whole step of the work. Most of the GPU stands idle meanwhile, and this lesson is "
         "about several blocks: keep every step spread over them, and mend how they meet"},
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
    if (observed(evidence->reference, unit->launched, NULL) < 2) return false;
    if (observed(evidence->mine, unit->launched, NULL) == 1) return true;
    if (spread(evidence->reference, evidence->call, unit) < 2) return false;
    return spread(evidence->mine, evidence->call, unit) == 1 || reads_alone(evidence, unit);
}

static const HarnessBuffer *largest_input(const HarnessCall *call) {
    const HarnessBuffer *buffer, *largest = NULL;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++)
        if ((buffer->role == ROLE_INPUT || buffer->role == ROLE_INOUT) &&
            buffer->bytes >= (largest ? largest->bytes + 1 : LEAST_DATA))
            largest = buffer;
    return largest;
}

/* One block may well add up the others' sums, or prepare a table, so only the largest input counts. */
static Finding *step_has_shrunk(const Evidence *evidence, const Unit *unit) {
    const HarnessBuffer *input = largest_input(evidence->call);
    if (!input || observed(evidence->reference, unit->launched, NULL) < 2) return NULL;
    int64_t half = (int64_t)input->bytes / 2;
    if (observed(evidence->reference, unit->solo, input->name) >= half / 2 ||
        observed(evidence->mine, unit->solo, input->name) < half)
        return NULL;
    Finding *finding = rule_broken(unit->rule, unit->step_message);
    finding_note(finding, "it goes through `%s` by itself", input->name);
    return finding;
}

/* At a smaller size, an honest fix with larger blocks than the reference's needs only one. */
void rules_check_spread(const Evidence *evidence, GPtrArray *broken) {
    if (evidence->call->size < lesson_largest_size(evidence->lesson)) return;
    for (Many many = MANY_THREADS; many <= evidence->lesson->many; many++) {
        const Unit *unit = &UNITS[many];
        Finding *finding = has_shrunk(evidence, unit) ? rule_broken(unit->rule, unit->message)
                                                      : step_has_shrunk(evidence, unit);
        if (finding) g_ptr_array_add(broken, finding);
    }
}

bool rules_used_blocks(const HarnessCall *call, Observation *mine) {
    const HarnessBuffer *input = largest_input(call);
    return observed(mine, "blocks", NULL) > 1 &&
           (!input || observed(mine, "read_by_one_block", input->name) < (int64_t)input->bytes / 2);
}

uint32_t rules_growth_to_spread(Observation *mine, Observation *reference) {
    int64_t block = observed(mine, "block_threads", NULL);
    if (observed(mine, "blocks", NULL) != 1 || observed(reference, "blocks", NULL) < 2 ||
        block <= observed(reference, "block_threads", NULL))
        return 0;
    /* A two-dimensional grid has many threads for each unit of the size, and a fix may launch it row by row.
     */
    int64_t width = MIN(observed(reference, "threads", NULL), observed(reference, "size", NULL));
    return (uint32_t)MIN(block / MAX(width, 1) + 2, MOST_GROWTH);
}
