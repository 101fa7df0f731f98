#include "analysis/finding.h"

static const char *const KIND_NAMES[KIND_COUNT] = {
    [KIND_BARRIER_DIVERGENCE] = "barrier-divergence",
    [KIND_BARRIER_COUNT] = "barrier-count",
    [KIND_WARP_MASK] = "warp-mask",
    [KIND_WARP_SPIN] = "warp-spin",
    [KIND_LOCK_CYCLE] = "lock-cycle",
    [KIND_LOCK_LEAK] = "lock-leak",
    [KIND_STALE_READ] = "stale-read",
    [KIND_MISSED_SIGNAL] = "missed-signal",
    [KIND_NOT_RESIDENT] = "not-resident",
    [KIND_LIVELOCK] = "livelock",
    [KIND_ENDLESS_LOOP] = "endless-loop",
    [KIND_STREAM_WAIT] = "stream-wait",
    [KIND_HOST_DEADLOCK] = "host-deadlock",
    [KIND_DATA_RACE] = "data-race",
    [KIND_UNINITIALIZED_READ] = "uninitialized-read",
    [KIND_BAD_ACCESS] = "bad-access",
    [KIND_API_MISUSE] = "api-misuse",
    [KIND_COMPILE_ERROR] = "compile-error",
    [KIND_CRASH] = "crash",
    [KIND_WRONG_RESULT] = "wrong-result",
    [KIND_LESSON_RULE] = "lesson-rule",
    [KIND_UNSUPPORTED] = "unsupported",
};

const char *finding_kind_name(FindingKind kind) {
    return KIND_NAMES[kind];
}

bool finding_kind_parse(const char *name, FindingKind *kind) {
    for (*kind = 0; *kind < KIND_COUNT; (*kind)++)
        if (g_str_equal(KIND_NAMES[*kind], name)) return true;
    return false;
}

static void clear_location(void *data) {
    Location *location = data;
    g_free(location->file);
    g_free(location->note);
}

static void clear_edge(void *data) {
    WaitEdge *edge = data;
    g_free(edge->from);
    g_free(edge->label);
    g_free(edge->to);
}

Finding *finding_new(FindingKind kind, Severity severity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){
        .kind = kind,
        .severity = severity,
        .message = g_strdup_vprintf(format, arguments),
        .locations = g_array_new(false, false, sizeof(Location)),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .edges = g_array_new(false, false, sizeof(WaitEdge)),
    };
    va_end(arguments);
    g_array_set_clear_func(finding->locations, clear_location);
    g_array_set_clear_func(finding->edges, clear_edge);
    return finding;
}

Finding *finding_copy(const Finding *finding) {
    Finding *copy = finding_new(finding->kind, finding->severity, "%s", finding->message);
    copy->hangs = finding->hangs;
    copy->schedule = g_strdup(finding->schedule);
    copy->lacks_fence = finding->lacks_fence;
    copy->gave_up = finding->gave_up;
    copy->is_stale = finding->is_stale;
    copy->fails_lessons = finding->fails_lessons;
    copy->may_be_handled = finding->may_be_handled;
    copy->lesson = g_strdup(finding->lesson);
    copy->ptx = g_strdup(finding->ptx);
    for (guint i = 0; i < finding->locations->len; i++) {
        const Location *at = &g_array_index(finding->locations, Location, i);
        Location location = {g_strdup(at->file), at->line, at->column, g_strdup(at->note)};
        g_array_append_val(copy->locations, location);
    }
    for (guint i = 0; i < finding->notes->len; i++)
        finding_note(copy, "%s", (char *)finding->notes->pdata[i]);
    for (guint i = 0; i < finding->edges->len; i++) {
        const WaitEdge *edge = &g_array_index(finding->edges, WaitEdge, i);
        finding_edge(copy, edge->from, edge->label, edge->to);
    }
    return copy;
}

void finding_free(Finding *finding) {
    if (!finding) return;
    g_free(finding->message);
    g_free(finding->schedule);
    g_free(finding->lesson);
    g_free(finding->ptx);
    g_array_unref(finding->locations);
    g_ptr_array_unref(finding->notes);
    g_array_unref(finding->edges);
    g_free(finding);
}

static Location *location_at(const Finding *finding, const char *file, uint32_t line) {
    for (guint i = 0; i < finding->locations->len; i++) {
        Location *location = &g_array_index(finding->locations, Location, i);
        if (location->line == line && g_str_equal(location->file, file)) return location;
    }
    return NULL;
}

bool finding_has_line(const Finding *finding, SourceLine at) {
    return at.file && location_at(finding, at.file, at.line);
}

void finding_locate(Finding *finding, SourceLine at, const char *format, ...) {
    if (!at.file) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Location *known = location_at(finding, at.file, at.line);
    if (!known) {
        Location location = {g_strdup(at.file), at.line, at.column, g_steal_pointer(&note)};
        g_array_append_val(finding->locations, location);
    } else if (!strstr(known->note, note)) {
        g_autofree char *first = known->note;
        known->note = g_strconcat(first, *first ? "; " : "", note, NULL);
    }
}

void finding_note(Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(finding->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void finding_edge(Finding *finding, const char *from, const char *label, const char *to) {
    WaitEdge edge = {g_strdup(from), g_strdup(label), g_strdup(to)};
    g_array_append_val(finding->edges, edge);
}

GPtrArray *findings_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
}

static bool lines_within(const Finding *part, const Finding *whole) {
    for (guint i = 0; i < part->locations->len; i++) {
        const Location *at = &g_array_index(part->locations, Location, i);
        if (!location_at(whole, at->file, at->line)) return false;
    }
    return true;
}

bool findings_alike(const Finding *a, const Finding *b) {
    if (a->kind != b->kind) return false;
    bool same_words = g_str_equal(a->message, b->message);
    if (a->locations->len == 0 || b->locations->len == 0) return same_words;
    if (same_words && MAX(a->severity, b->severity) == SEVERITY_WARNING) return true;
    /* A race's message names its memory, and one missing barrier or lock races on many lines. */
    if (a->kind == KIND_DATA_RACE && (same_words || MAX(a->severity, b->severity) == SEVERITY_WARNING))
        return same_words;
    return lines_within(a, b) || lines_within(b, a);
}

/* Causes come before what may be their effects. Harm that needs no stale value has some other cause than the
 * missing fence, and may be all that is wrong. */
static int weight(const Finding *finding) {
    if (finding->severity == SEVERITY_WARNING) return 0;
    if (finding->hangs) return 7;
    if (finding->is_stale) return 1;
    if (finding->kind == KIND_WRONG_RESULT) return 2 + finding->gave_up;
    return finding->kind < KIND_DATA_RACE || finding->kind == KIND_API_MISUSE ? 6 : 4 + finding->gave_up;
}

void findings_add(GPtrArray *findings, Finding *finding) {
    for (guint i = 0; i < findings->len; i++) {
        Finding *known = findings->pdata[i];
        if (!findings_alike(known, finding)) continue;
        bool replaces = weight(finding) > weight(known);
        findings->pdata[i] = replaces ? finding : known;
        finding_free(replaces ? known : finding);
        return;
    }
    g_ptr_array_add(findings, finding);
}

bool findings_have_error(const GPtrArray *findings) {
    for (guint i = 0; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->severity == SEVERITY_ERROR) return true;
    return false;
}

void findings_drop_errors(GPtrArray *findings) {
    for (guint i = findings->len; i-- > 0;)
        if (((const Finding *)findings->pdata[i])->severity == SEVERITY_ERROR)
            g_ptr_array_remove_index(findings, i);
}

static int by_weight(const void *a, const void *b) {
    return weight(*(Finding *const *)b) - weight(*(Finding *const *)a);
}

void findings_sort(GPtrArray *findings) {
    g_ptr_array_sort(findings, by_weight);
}
