#include "course/result.h"

#include "base/text.h"
#include "base/version.h"

/* Of a source line: a generated one can be megabytes long. */
enum { EXCERPT_CHARACTERS = 300 };

Result *result_new(void) {
    Result *result = g_new(Result, 1);
    *result = (Result){.findings = findings_new(),
                       .excerpts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .seeds = g_array_new(false, false, sizeof(uint64_t)),
                       .tutor_version = g_strdup(TUTOR_VERSION)};
    return result;
}

Result *result_copy(const Result *result) {
    json_t *json = result_to_json(result);
    Result *copy = result_from_json(json);
    json_decref(json);
    return copy;
}

void result_free(Result *result) {
    if (!result) return;
    char *strings[] = {
        result->error,           result->lesson,          result->file,          result->hash,
        result->output,          result->compiler_output, result->model,         result->device,
        result->gpu.device,      result->gpu.reason,      result->tutor_version, result->toolkit_version,
        result->gpu.post_mortem, result->replay};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) g_free(strings[i]);
    json_decref(result->gpu.post_mortem_detail);
    g_ptr_array_unref(result->findings);
    g_hash_table_unref(result->excerpts);
    g_array_unref(result->seeds);
    g_free(result);
}

void result_set_error(Result *result, const char *message) {
    g_free(result->error);
    result->error = g_strdup(message);
    result->verdict = VERDICT_ERROR;
    result->credit = (Credit){0};
}

const char *verdict_name(Verdict verdict) {
    static const char *const NAMES[] = {"pass", "fail", "", [VERDICT_ERROR] = "error", "inconclusive"};
    return NAMES[verdict];
}

const char *on_gpu_name(OnGpu outcome) {
    static const char *const NAMES[] = {"skipped", "ok", "wrong", "hang", "error"};
    return NAMES[outcome];
}

static char *excerpt_key(const Location *location) {
    return g_strdup_printf("%u:%s", location->line, location->file);
}

const char *result_excerpt(const Result *result, const Location *location) {
    g_autofree char *key = excerpt_key(location);
    return g_hash_table_lookup(result->excerpts, key);
}

void result_set_excerpt(Result *result, const Location *location, const char *text) {
    g_hash_table_insert(result->excerpts, excerpt_key(location),
                        g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), EXCERPT_CHARACTERS)));
}

static char *source_line(const char *path, uint32_t line) {
    g_autofree char *text = line ? text_read(path, NULL) : NULL;
    const char *start = text;
    while (start && --line > 0)
        if ((start = strchr(start, '\n'))) start++;
    return start ? g_strndup(start, strcspn(start, "\n")) : NULL;
}

/* A `#line` directive can name any file, so a learner's findings quote only from beside their own. */
static bool may_quote(const Result *result, const char *path) {
    if (!result->lesson) return true;
    g_autofree char *own = g_canonicalize_filename(result->file, NULL),
                    *other = g_canonicalize_filename(path, NULL);
    g_autofree char *own_folder = g_path_get_dirname(own), *other_folder = g_path_get_dirname(other);
    return g_str_equal(own_folder, other_folder);
}

void result_take_excerpts(Result *result) {
    for (guint i = 0; i < result->findings->len; i++) {
        const GArray *locations = ((Finding *)result->findings->pdata[i])->locations;
        for (guint j = 0; j < locations->len; j++) {
            const Location *at = &g_array_index(locations, Location, j);
            if (result_excerpt(result, at) || !may_quote(result, at->file)) continue;
            g_autofree char *line = source_line(at->file, at->line);
            if (line) result_set_excerpt(result, at, line);
        }
    }
}
