#include "course/handed.h"

#include "course/rules.h"

enum {
    /* A stretch with this many different bytes is not met twice by chance. */
    TELLING_BYTES = 4,
    /* The values that one byte takes on this many seeds are its signature, by which a copy of it is known. */
    SEEDS = 3,
    /* The answer may be packed more tightly than the output holds it. */
    PACKING = 4,
    LEAST_GROWTH = 4,
};

/* One size, on each seed. */
typedef struct {
    GByteArray *bytes[SEEDS];
    bool aligned; /* the same calls were made on each, so a position means the same in all */
} Handed;

static void handed_clear(Handed *handed) {
    for (int i = 0; i < SEEDS; i++) g_clear_pointer(&handed->bytes[i], g_byte_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Handed, handed_clear)

static Input input_of(const uint32_t *size, int seed) {
    return (Input){.seed = 1 + seed, .sizes = size, .count = 1};
}

static bool collect(Simulation idle, const uint32_t *size, Handed *handed, GError **error) {
    uint64_t first_calls = 0;
    handed->aligned = true;
    for (int i = 0; i < SEEDS; i++) {
        g_auto(GStrv) arguments = input_arguments(input_of(size, i));
        idle.arguments = (const char *const *)arguments;
        idle.handed = handed->bytes[i] = g_byte_array_new();
        SimRun *run = simulate(&idle, &(Schedule){.strategy = STRATEGY_IN_ORDER}, error);
        if (!run) return false;
        uint64_t calls = host_hash_of_work(run->host);
        sim_run_free(run);
        if (i == 0) first_calls = calls;
        handed->aligned &= calls == first_calls && handed->bytes[i]->len == handed->bytes[0]->len;
    }
    return true;
}

/* Is the shortest telling stretch of whole elements, from one end of the output, among what was handed over?
 */
static bool end_was_handed(const GByteArray *handed, const HarnessBuffer *output, bool last) {
    const uint8_t *bytes = g_bytes_get_data(output->data, NULL);
    bool seen[UINT8_MAX + 1] = {[0] = true, [UINT8_MAX] = true};
    uint64_t length = 0;
    for (unsigned different = 0; different < TELLING_BYTES || length % output->element_size; length++) {
        if (length == output->bytes) return false;
        uint8_t byte = bytes[last ? output->bytes - 1 - length : length];
        different += !seen[byte];
        seen[byte] = true;
    }
    return handed->len &&
           memmem(handed->data, handed->len, last ? bytes + output->bytes - length : bytes, length);
}

static char *plain_answer(const GByteArray *handed, const HarnessCall *call) {
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++)
        if (buffer->role == ROLE_OUTPUT && end_was_handed(handed, buffer, false) &&
            end_was_handed(handed, buffer, true))
            return g_strdup_printf("with no kernel run at all, the host still hands the GPU the right `%s`",
                                   buffer->name);
    return NULL;
}

/* Of the bytes that depend on the seed. */
static void each_signature(const Handed *handed, gboolean (*apply)(GHashTable *, void *), GHashTable *set) {
    for (guint at = 0; handed->aligned && at < handed->bytes[0]->len; at++) {
        uint32_t signature = 0;
        for (int i = 0; i < SEEDS; i++) signature = signature << 8 | handed->bytes[i]->data[at];
        if (signature != (signature & UINT8_MAX) * 0x010101) apply(set, GUINT_TO_POINTER(signature));
    }
}

static gboolean leave_out(GHashTable *set, void *signature) {
    return g_hash_table_remove(set, signature);
}

/* In signatures, at one size. */
typedef struct {
    int64_t computed; /* that the host hands over, and the reference's host does not */
    int64_t answer;
    bool known;
} Amounts;

static bool measure_answer(Prepared *prepared, const uint32_t *size, const Handed *mine, Amounts *amounts,
                           char **why, GError **error) {
    g_auto(Handed) outputs = {.aligned = true};
    for (int i = 0; i < SEEDS; i++) {
        const Expected *expected = baseline_learn(prepared->baseline, input_of(size, i), error);
        if (!expected) return false;
        const HarnessCall *call = outputs_call(expected->outputs, 0);
        outputs.bytes[i] = g_bytes_unref_to_array(call_joined_outputs(call));
        outputs.aligned &= outputs.bytes[i]->len == outputs.bytes[0]->len;
        if (!*why) *why = plain_answer(mine->bytes[i], call);
    }
    g_autoptr(GHashTable) answer = g_hash_table_new(NULL, NULL);
    each_signature(&outputs, g_hash_table_add, answer);
    amounts->answer = g_hash_table_size(answer);
    return true;
}

static bool measure(Prepared *prepared, uint32_t size, Amounts *amounts, char **why, GError **error) {
    g_auto(Handed) mine = {0};
    g_auto(Handed) reference = {0};
    if (!collect(prepared->search.simulation, &size, &mine, error) ||
        !collect(baseline_simulation(prepared->baseline), &size, &reference, error) ||
        !measure_answer(prepared, &size, &mine, amounts, why, error))
        return false;
    g_autoptr(GHashTable) computed = g_hash_table_new(NULL, NULL);
    each_signature(&mine, g_hash_table_add, computed);
    each_signature(&reference, leave_out, computed);
    amounts->computed = g_hash_table_size(computed);
    amounts->known = reference.aligned;
    if (reference.aligned && !mine.aligned)
        findings_add(
            prepared->result->findings,
            finding_new(
                KIND_UNSUPPORTED, SEVERITY_WARNING,
                "which copies and launches the host makes depends on the values of the data, so the "
                "tutor cannot tell whether the kernels do the work; leave the values to the kernels"));
    amounts->known &= mine.aligned;
    return true;
}

/* An honest host may move the data about, or make a table from it. What it computes does not grow with the
 * answer, however that is disguised. */
bool handed_answer(Prepared *prepared, char **why, GError **error) {
    const Lesson *lesson = prepared->lesson;
    uint32_t largest = lesson_largest_size(lesson), smallest = largest;
    for (guint i = 0; i < lesson->sizes->len; i++)
        smallest = MIN(smallest, g_array_index(lesson->sizes, uint32_t, i));
    const Expected *expected = baseline_learn(prepared->baseline, input_of(&largest, 0), error);
    if (!expected || !data_starts_on_host(outputs_call(expected->outputs, 0))) return expected != NULL;
    Amounts large = {0}, small = {.known = true};
    if (!measure(prepared, largest, &large, why, error)) return false;
    if (*why || !large.known || large.computed < LEAST_GROWTH || smallest == largest) return true;
    if (!measure(prepared, smallest, &small, why, error)) return false;
    if (!*why && small.known &&
        large.computed - small.computed >= MAX(LEAST_GROWTH, (large.answer - small.answer) / PACKING))
        *why =
            g_strdup("the host computes from the data, in step with its size, and hands the GPU the results");
    return true;
}
