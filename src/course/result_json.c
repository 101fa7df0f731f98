#include "course/result.h"

enum { RESULT_FORMAT = 1 };

json_t *json_text(const char *text) {
    if (!text) return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *locations_json(const Result *result, const GArray *locations) {
    json_t *list = json_array();
    for (guint i = 0; i < locations->len; i++) {
        const Location *at = &g_array_index(locations, Location, i);
        json_array_append_new(list, json_pack("{so si si so so}", "file", json_text(at->file), "line",
                                              at->line, "column", at->column, "note", json_text(at->note),
                                              "source", json_text(result_excerpt(result, at))));
    }
    return list;
}

static json_t *finding_json(const Result *result, const Finding *finding) {
    json_t *notes = json_array(), *edges = json_array();
    for (guint i = 0; i < finding->notes->len; i++)
        json_array_append_new(notes, json_text(finding->notes->pdata[i]));
    for (guint i = 0; i < finding->edges->len; i++) {
        const WaitEdge *edge = &g_array_index(finding->edges, WaitEdge, i);
        json_array_append_new(edges, json_pack("{so so so}", "from", json_text(edge->from), "label",
                                               json_text(edge->label), "to", json_text(edge->to)));
    }
    json_t *json = json_object();
    json_object_set_new(json, "kind", json_string(finding_kind_name(finding->kind)));
    json_object_set_new(json, "severity",
                        json_string(finding->severity == SEVERITY_ERROR ? "error" : "warning"));
    json_object_set_new(json, "message", json_text(finding->message));
    json_object_set_new(json, "hangs", json_boolean(finding->hangs));
    json_object_set_new(json, "schedule", json_text(finding->schedule));
    json_object_set_new(json, "locations", locations_json(result, finding->locations));
    json_object_set_new(json, "notes", notes);
    json_object_set_new(json, "waits", edges);
    json_object_set_new(json, "ptx", json_text(finding->ptx));
    json_object_set_new(json, "lesson", json_text(finding->lesson));
    return json;
}

/* The members that are plain strings, at the top of the document and under "gpu". */
typedef struct {
    const char *name;
    size_t offset;
} TextMember;

static const TextMember TEXTS[] = {
    {"error", offsetof(Result, error)},
    {"lesson", offsetof(Result, lesson)},
    {"file", offsetof(Result, file)},
    {"sha256", offsetof(Result, hash)},
    {"replay", offsetof(Result, replay)},
    {"model", offsetof(Result, model)},
    {"device", offsetof(Result, device)},
    {"output", offsetof(Result, output)},
    {"compiler_output", offsetof(Result, compiler_output)},
    {"tutor_version", offsetof(Result, tutor_version)},
    {"toolkit_version", offsetof(Result, toolkit_version)},
    {0},
};

static const TextMember GPU_TEXTS[] = {
    {"device", offsetof(Result, gpu.device)},
    {"reason", offsetof(Result, gpu.reason)},
    {"post_mortem_text", offsetof(Result, gpu.post_mortem)},
    {0},
};

static json_t *with_texts(json_t *json, const Result *result, const TextMember *member) {
    for (; member->name; member++)
        json_object_set_new(json, member->name, json_text(G_STRUCT_MEMBER(char *, result, member->offset)));
    return json;
}

static json_t *milliseconds(double seconds) {
    return json_real((double)(int64_t)(seconds * 1000 + 0.5) / 1000);
}

json_t *result_to_json(const Result *result) {
    json_t *findings = json_array(), *seeds = json_array(), *backends = json_array();
    for (guint i = 0; i < result->findings->len; i++)
        json_array_append_new(findings, finding_json(result, result->findings->pdata[i]));
    for (guint i = 0; i < result->seeds->len; i++)
        json_array_append_new(seeds, json_integer((json_int_t)g_array_index(result->seeds, uint64_t, i)));
    if (result->simulated) json_array_append_new(backends, json_string("sim"));
    if (result->gpu.outcome != ON_GPU_SKIPPED) json_array_append_new(backends, json_string("gpu"));
    json_t *gpu = json_pack("{ss sb sO?}", "outcome", on_gpu_name(result->gpu.outcome), "can_insist",
                            result->gpu.can_insist, "post_mortem", result->gpu.post_mortem_detail);
    json_t *seconds =
        json_pack("{so so so}", "compile", milliseconds(result->seconds.compile), "simulate",
                  milliseconds(result->seconds.simulate), "gpu", milliseconds(result->seconds.gpu));
    json_t *credit = json_pack("{sb sb sb sb}", "compiles", result->credit.compiles, "terminates",
                               result->credit.terminates, "race_free", result->credit.race_free, "correct",
                               result->credit.correct);
    json_t *json = json_pack("{si ss so so so so si so so sb sb}", "format", RESULT_FORMAT, "verdict",
                             verdict_name(result->verdict), "findings", findings, "gpu",
                             with_texts(gpu, result, GPU_TEXTS), "seconds", seconds, "backends", backends,
                             "schedules", result->schedules, "seeds", seeds, "credit", credit, "cached",
                             result->cached, "altered", result->altered);
    return with_texts(json, result, TEXTS);
}

static const char *text_in(const json_t *json, const char *name) {
    return json_string_value(json_object_get(json, name));
}

static const char *text_or_empty(const json_t *json, const char *name) {
    return text_in(json, name) ? text_in(json, name) : "";
}

static uint32_t number_in(const json_t *json, const char *name) {
    return (uint32_t)json_integer_value(json_object_get(json, name));
}

static bool flag_in(const json_t *json, const char *name) {
    return json_is_true(json_object_get(json, name));
}

static void read_texts(Result *result, const json_t *json, const TextMember *member) {
    for (; member->name; member++) {
        g_free(G_STRUCT_MEMBER(char *, result, member->offset));
        G_STRUCT_MEMBER(char *, result, member->offset) = g_strdup(text_in(json, member->name));
    }
}

static bool read_finding(Result *result, const json_t *json) {
    FindingKind kind;
    if (!finding_kind_parse(text_or_empty(json, "kind"), &kind)) return false;
    Severity severity =
        g_str_equal(text_or_empty(json, "severity"), "error") ? SEVERITY_ERROR : SEVERITY_WARNING;
    Finding *finding = finding_new(kind, severity, "%s", text_or_empty(json, "message"));
    g_ptr_array_add(result->findings, finding);
    finding->hangs = flag_in(json, "hangs");
    finding->schedule = g_strdup(text_in(json, "schedule"));
    finding->ptx = g_strdup(text_in(json, "ptx"));
    finding->lesson = g_strdup(text_in(json, "lesson"));
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(json, "locations"), i, item) {
        Location at = {g_strdup(text_or_empty(item, "file")), number_in(item, "line"),
                       number_in(item, "column"), g_strdup(text_or_empty(item, "note"))};
        g_array_append_val(finding->locations, at);
        if (text_in(item, "source")) result_set_excerpt(result, &at, text_in(item, "source"));
    }
    json_array_foreach(json_object_get(json, "notes"), i, item) {
        if (json_is_string(item)) finding_note(finding, "%s", json_string_value(item));
    }
    json_array_foreach(json_object_get(json, "waits"), i, item) {
        finding_edge(finding, text_or_empty(item, "from"), text_or_empty(item, "label"),
                     text_or_empty(item, "to"));
    }
    return true;
}

static void read_gpu(Result *result, const json_t *gpu) {
    for (OnGpu outcome = 0; outcome <= ON_GPU_ERROR; outcome++)
        if (g_strcmp0(on_gpu_name(outcome), text_in(gpu, "outcome")) == 0) result->gpu.outcome = outcome;
    result->gpu.can_insist = flag_in(gpu, "can_insist");
    json_t *detail = json_object_get(gpu, "post_mortem");
    result->gpu.post_mortem_detail = json_is_object(detail) ? json_deep_copy(detail) : NULL;
    read_texts(result, gpu, GPU_TEXTS);
}

static void read_figures(Result *result, const json_t *json) {
    const json_t *seconds = json_object_get(json, "seconds"), *credit = json_object_get(json, "credit");
    result->seconds.compile = json_number_value(json_object_get(seconds, "compile"));
    result->seconds.simulate = json_number_value(json_object_get(seconds, "simulate"));
    result->seconds.gpu = json_number_value(json_object_get(seconds, "gpu"));
    result->credit = (Credit){flag_in(credit, "compiles"), flag_in(credit, "terminates"),
                              flag_in(credit, "race_free"), flag_in(credit, "correct")};
    result->schedules = number_in(json, "schedules");
    result->simulated =
        g_strcmp0(json_string_value(json_array_get(json_object_get(json, "backends"), 0)), "sim") == 0;
    result->cached = flag_in(json, "cached");
    result->altered = flag_in(json, "altered");
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(json, "seeds"), i, item) {
        uint64_t seed = (uint64_t)json_integer_value(item);
        g_array_append_val(result->seeds, seed);
    }
}

Result *result_from_json(const json_t *json) {
    if (number_in(json, "format") != RESULT_FORMAT || !*text_or_empty(json, "verdict")) return NULL;
    g_autoptr(Result) result = result_new();
    while (!g_str_equal(verdict_name(result->verdict), text_in(json, "verdict")))
        if (result->verdict++ == VERDICT_INCONCLUSIVE) return NULL;
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(json, "findings"), i, item) {
        if (!read_finding(result, item)) return NULL;
    }
    read_texts(result, json, TEXTS);
    read_gpu(result, json_object_get(json, "gpu"));
    read_figures(result, json);
    return g_steal_pointer(&result);
}
