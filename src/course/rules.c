#include "course/expression.h"
#include "course/rules_parts.h"

#include <inttypes.h>

#define RULE_NOTE "the lesson's rule: "
#define FETCH_NOTE "the host fetched "

Finding *rule_broken(const char *name, const char *message) {
    Finding *finding = finding_new(KIND_LESSON_RULE, SEVERITY_ERROR, "%s", message);
    finding_note(finding, RULE_NOTE "%s", name);
    return finding;
}

bool rule_made(const char *name, const Finding *finding) {
    g_autofree char *note = g_strconcat(RULE_NOTE, name, NULL);
    return g_ptr_array_find_with_equal_func(finding->notes, note, g_str_equal, NULL);
}

bool rule_is_about_fetching(const Finding *finding) {
    return g_ptr_array_find_with_equal_func(finding->notes, FETCH_NOTE, (GEqualFunc)g_str_has_prefix, NULL);
}

bool rule_is_among(const char *name, const GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++)
        if (rule_made(name, findings->pdata[i])) return true;
    return false;
}

bool rules_alone_fail(const GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_ERROR && finding->kind != KIND_LESSON_RULE) return false;
    }
    return findings_have_error(findings);
}

Finding *rule_finishes_broken(void) {
    return rule_broken(RULE_FINISHES,
                       "the program ended before its results were collected. Leaving early does "
                       "not fix a hang: return from your function with the work done");
}

/* How much more of it the learner's run has than the reference's. */
static int64_t excess(const Evidence *evidence, const char *term, const char *buffer) {
    return observed(evidence->mine, term, buffer) - observed(evidence->reference, term, buffer);
}

bool data_starts_on_host(const HarnessCall *call) {
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++)
        if (is_data(buffer) && buffer->memory != 'd' && buffer->bytes >= LEAST_DATA) return true;
    return false;
}

/* In bytes. What the host moved is counted beyond what the reference's did. */
typedef struct {
    int64_t largest_input, outputs, inputs_read, inputs_needed;
    int64_t fetched, fetched_outputs, uploaded;
    const char *uploaded_output;
    bool starts_on_host; /* so any right answer moves the data to and fro, in pieces of its own choosing */
} Traffic;

static void count_output(Traffic *traffic, const Evidence *evidence, const HarnessBuffer *buffer) {
    const char *name = buffer->name;
    traffic->outputs += (int64_t)buffer->bytes;
    traffic->fetched_outputs += CLAMP(excess(evidence, "host_read", name), 0, (int64_t)buffer->bytes);
    /* Thrust returns a reduction's result to the host, which has then only to pass it on. */
    int64_t returned = traffic->fetched - MAX(excess(evidence, "host_read", name), 0);
    bool is_passed_on = returned > 0 && returned <= (int64_t)buffer->bytes &&
                        observed(evidence->mine, LIBRARY_LAUNCHES, NULL);
    if (!is_passed_on && observed(evidence->mine, "host_written", name) > 0 &&
        observed(evidence->mine, "bytes_written", name) == 0 &&
        observed(evidence->reference, "bytes_written", name) > 0)
        traffic->uploaded_output = name;
}

static Traffic traffic_of(const Evidence *evidence) {
    Traffic traffic = {.fetched = excess(evidence, "host_read", ALL_MEMORY),
                       .uploaded = excess(evidence, "host_written", ALL_MEMORY),
                       .starts_on_host = data_starts_on_host(evidence->call)};
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(evidence->call, i)); i++) {
        if (buffer->role == ROLE_INPUT || buffer->role == ROLE_INOUT)
            traffic.largest_input = MAX(traffic.largest_input, (int64_t)buffer->bytes);
        if (buffer->role == ROLE_INPUT) {
            traffic.inputs_read += observed(evidence->mine, "bytes_read", buffer->name);
            traffic.inputs_needed += observed(evidence->reference, "bytes_read", buffer->name);
        }
        if (buffer->data) count_output(&traffic, evidence, buffer);
    }
    return traffic;
}

/* Fetching the outputs and sending nothing back is allowed, since that is how people print them as they
 * debug. */
static char *why_on_host(const Traffic *traffic) {
    if (traffic->uploaded_output)
        return g_strdup_printf("the host wrote `%s`, and no kernel did", traffic->uploaded_output);
    bool skips_inputs =
        traffic->largest_input == 0 || (traffic->inputs_needed > 0 && traffic->inputs_read == 0);
    if (skips_inputs && traffic->uploaded >= MAX(LEAST_DATA, traffic->outputs))
        return g_strdup("the host sent as much data as the whole answer, and the kernels read no input");
    int64_t fetched = traffic->fetched - (traffic->uploaded > 0 ? 0 : traffic->fetched_outputs);
    if (fetched < MAX(LEAST_DATA, traffic->largest_input / 2)) return NULL;
    return g_strdup_printf(FETCH_NOTE "%" PRId64 " bytes of the data, and does more than print them",
                           fetched);
}

/* A fix may work on a copy of its inputs, and a write hides the reads before it, so any access counts. */
static int64_t bytes_touched(Observation *seen) {
    return observed(seen, "bytes_read", ALL_MEMORY) + observed(seen, "bytes_written", ALL_MEMORY);
}

static char *why_off_device(const Evidence *evidence) {
    if (observed(evidence->mine, "launches", NULL) == 0)
        return observed(evidence->reference, "launches", NULL)
                   ? g_strdup_printf("no kernel was launched for the input of size %u", evidence->call->size)
                   : NULL;
    Traffic traffic = traffic_of(evidence);
    int64_t touched = bytes_touched(evidence->mine), usual = bytes_touched(evidence->reference);
    /* Data that passes through one small buffer, again and again, touches little memory. */
    int64_t least = traffic.starts_on_host ? MIN(usual / 32, LEAST_DATA) : traffic.inputs_needed / 4;
    if (usual >= LEAST_DATA && touched < MAX(least, 1))
        return g_strdup_printf("the kernels touched %" PRId64 " bytes, where the reference's touch %" PRId64,
                               touched, usual);
    return evidence->lesson->host_work || traffic.starts_on_host ? NULL : why_on_host(&traffic);
}

Finding *rule_on_device_broken(const char *why) {
    Finding *finding = rule_broken(
        RULE_ON_DEVICE,
        "work that belongs to the kernels is not done by them. An answer that is skipped, written in or "
        "computed on the host cannot hang, but the lesson is to make the GPU's threads cooperate");
    finding_note(finding, "%s", why);
    return finding;
}

static void check_on_device(const Evidence *evidence, GPtrArray *broken) {
    g_autofree char *why = why_off_device(evidence);
    if (why) g_ptr_array_add(broken, rule_on_device_broken(why));
}

static bool evaluate(const Evidence *evidence, const Rule *rule, const char *key, const char *text,
                     int64_t *value, GError **error) {
    if (!text || expression_evaluate(text, evidence->mine, evidence->reference, value, error)) return true;
    g_prefix_error(error, "%s: [rule %s] %s: ", evidence->lesson->manifest, rule->name, key);
    return false;
}

static bool check_own(const Evidence *evidence, const Rule *rule, GPtrArray *broken, GError **error) {
    int64_t applies = 1, holds = 1;
    if (!evaluate(evidence, rule, "when", rule->when, &applies, error) ||
        !evaluate(evidence, rule, "require", rule->require, &holds, error))
        return false;
    if (!applies || holds) return true;
    Finding *finding = rule_broken(rule->name, rule->message);
    finding_note(finding, "on the input of size %u", evidence->call->size);
    g_ptr_array_add(broken, finding);
    return true;
}

static bool check_all_own(const Evidence *evidence, bool is_long, GPtrArray *broken, GError **error) {
    for (guint i = 0; i < evidence->lesson->rules->len; i++) {
        const Rule *rule = &g_array_index(evidence->lesson->rules, Rule, i);
        if (rule->is_for_long_size == is_long && !check_own(evidence, rule, broken, error)) return false;
    }
    return true;
}

bool rules_apply_when_long(const Lesson *lesson, const HarnessCall *call, Observation *mine,
                           Observation *reference, GPtrArray *broken, GError **error) {
    return check_all_own(&(Evidence){lesson, call, mine, reference}, true, broken, error);
}

bool rules_apply(const Lesson *lesson, const HarnessCall *call, Observation *mine, Observation *reference,
                 GPtrArray *broken, GError **error) {
    Evidence evidence = {lesson, call, mine, reference};
    check_on_device(&evidence, broken);
    if (broken->len > 0) return true;
    rules_check_spread(&evidence, broken);
    return check_all_own(&evidence, false, broken, error);
}
