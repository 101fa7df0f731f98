#include "course/report.h"

#include "base/text.h"

#include <inttypes.h>

/* A screenful of each; --json has the rest. */
enum { FINDINGS_SHOWN = 10, OUTPUT_LINES = 24, OUTPUT_COLUMNS = 400 };

/* Appends one line, in which nothing can act on a terminal or begin another line. */
G_GNUC_PRINTF(2, 3) static void say(GString *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = text_safe_line(raw);
    g_string_append_printf(text, "%s\n", g_strchomp(line));
}

static void say_lines(GString *text, int margin, const char *first, const char *rest, const char *lines) {
    g_autofree char *trimmed = g_strchomp(g_strdup(lines));
    g_auto(GStrv) parts = g_strsplit(trimmed, "\n", -1);
    for (char **part = parts; *part; part++)
        say(text, "%*s%s%s", margin, "", part == parts ? first : rest, *part);
}

const char *report_path(const char *path) {
    g_autofree char *here = g_get_current_dir();
    size_t length = strlen(here);
    return strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

char *report_word(const char *word) {
    bool plain =
        g_regex_match_simple("^[A-Za-z0-9_./:=,+@-]+$", word, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
    return plain ? g_strdup(word) : g_shell_quote(word);
}

static void say_headline(GString *text, const Result *result, const Finding *finding) {
    const Location *at = finding->locations->len ? &g_array_index(finding->locations, Location, 0) : NULL;
    g_autofree char *place =
        at ? g_strdup_printf("%s:%u:%u", report_path(at->file), at->line, MAX(at->column, 1))
           : g_strdup(result->file ? report_path(result->file) : "program");
    say(text, "%s: %s: %s [%s]", place, finding->severity == SEVERITY_ERROR ? "error" : "warning",
        finding->message, finding_kind_name(finding->kind));
}

/* The headline's file comes first, and each file reads from the top. */
static int in_reading_order(const void *a, const void *b, void *first_file) {
    const Location *x = a, *y = b;
    int files = !g_str_equal(x->file, first_file) - !g_str_equal(y->file, first_file);
    if (files == 0) files = strcmp(x->file, y->file);
    return files ? files : (x->line > y->line) - (x->line < y->line);
}

static void say_locations(GString *text, const Result *result, const GArray *locations, int width) {
    if (locations->len == 0) return;
    g_autofree Location *sorted = g_memdup2(locations->data, locations->len * sizeof(Location));
    char *file = sorted->file;
    qsort_r(sorted, locations->len, sizeof(Location), in_reading_order, file);
    for (const Location *at = sorted; at < sorted + locations->len; at++) {
        if (!g_str_equal(file, at->file)) say(text, "%*s in %s:", width, "", report_path(file = at->file));
        const char *source = result_excerpt(result, at);
        if (!source) source = "";
        say(text, "%*u | %s", width, at->line, source);
        if (*at->note) say(text, "%*s | %*s%s", width, "", (int)strspn(source, " \t"), "", at->note);
    }
}

/* A chain of one or two arrows only repeats what the lines above it say. */
static void say_waits(GString *text, const Finding *finding, int margin) {
    if (finding->edges->len < 3) return;
    g_autoptr(GString) chain = g_string_new(NULL);
    const char *last = NULL;
    for (guint i = 0; i < finding->edges->len; i++) {
        const WaitEdge *edge = &g_array_index(finding->edges, WaitEdge, i);
        if (g_strcmp0(last, edge->from) != 0)
            g_string_append_printf(chain, "%s%s", last ? "; " : "", edge->from);
        g_string_append_printf(chain, " -> %s", last = edge->to);
    }
    if (chain->len && !g_ptr_array_find_with_equal_func(finding->notes, chain->str, g_str_equal, NULL))
        say(text, "%*s= %s", margin, "", chain->str);
}

static void say_next_steps(GString *text, const Result *result, const Finding *finding, const char *command,
                           int margin) {
    bool has_moment = finding->schedule && finding->kind != KIND_LESSON_RULE;
    if (has_moment && finding->severity == SEVERITY_ERROR && result->replay) {
        bool own = result->lesson || finding == result->findings->pdata[0];
        g_autofree char *schedule = report_word(finding->schedule);
        say(text, "%*s= watch it happen: %s replay %s%s%s%s", margin, "", command, own ? "" : "--schedule ",
            own ? "" : schedule, own ? "" : " ", result->replay);
    }
    const char *lesson = finding->lesson;
    if (lesson && g_strcmp0(lesson, result->lesson) != 0)
        say(text, "%*s= a lesson on %s: %s show %s", margin, "", finding_kind_name(finding->kind), command,
            lesson);
}

char *report_finding(const Result *result, const Finding *finding, const char *command) {
    GString *text = g_string_new(NULL);
    int width = 2;
    for (guint i = 0; i < finding->locations->len; i++)
        width = MAX(width, snprintf(NULL, 0, "%u", g_array_index(finding->locations, Location, i).line));
    say_headline(text, result, finding);
    say_locations(text, result, finding->locations, width);
    say_waits(text, finding, width + 1);
    for (guint i = 0; i < finding->notes->len; i++)
        say_lines(text, width + 1, "= ", "  ", finding->notes->pdata[i]);
    if (finding->ptx) {
        say(text, "%*s = the compiler made this of it:", width, "");
        say_lines(text, width + 5, "", "", finding->ptx);
    }
    if (command) say_next_steps(text, result, finding, command, width + 1);
    return g_string_free(text, false);
}

static char *one_line(GString *text) {
    g_autofree char *raw = g_string_free(text, false);
    return text_safe_line(raw);
}

static void add_count(GString *text, const Result *result, Severity severity, const char *before,
                      const char *noun) {
    guint count = 0;
    for (guint i = 0; i < result->findings->len; i++)
        count += ((Finding *)result->findings->pdata[i])->severity == severity;
    if (count) g_string_append_printf(text, "%s%u %s%s", before, count, noun, text_plural(count));
}

static void add_search(GString *text, const Result *result) {
    g_string_append_printf(text, " in %u simulated schedule%s", result->schedules,
                           text_plural(result->schedules));
    for (guint i = 0; result->lesson && i < result->seeds->len; i++)
        g_string_append_printf(text, "%s%" PRIu64,
                               i                        ? ", "
                               : result->seeds->len > 1 ? " on seeds "
                                                        : " on seed ",
                               g_array_index(result->seeds, uint64_t, i));
    if (g_strcmp0(result->model, "lockstep") == 0) g_string_append(text, " (lockstep model)");
}

char *report_summary(const Result *result) {
    GString *text = g_string_new(verdict_name(result->verdict));
    if (result->verdict == VERDICT_ERROR) {
        g_string_append_printf(text, ": %s", result->error ? result->error : "the tutor failed");
    } else if (result->verdict == VERDICT_INCONCLUSIVE) {
        g_string_append(text, ": no fault was found, but the tutor cannot tell that there is none");
    } else if (result->verdict == VERDICT_PASS) {
        g_string_append(text, ": no error");
        add_search(text, result);
        add_count(text, result, SEVERITY_WARNING, ", with ", "warning");
        g_string_append(text, "; that is evidence, not proof");
    } else {
        add_count(text, result, SEVERITY_ERROR, ": ", "error");
        add_count(text, result, SEVERITY_WARNING, " and ", "warning");
        if (result->simulated) add_search(text, result);
    }
    return one_line(text);
}

char *report_gpu(const Result *result) {
    if (!result->gpu.reason || (!result->credit.compiles && result->gpu.outcome == ON_GPU_SKIPPED))
        return NULL;
    GString *text = g_string_new("GPU: ");
    g_string_append_printf(text, "%s%s", result->gpu.outcome == ON_GPU_SKIPPED ? "not run: " : "",
                           result->gpu.reason);
    if (result->gpu.device) g_string_append_printf(text, " (%s)", result->gpu.device);
    if (result->gpu.outcome == ON_GPU_OK && result->verdict == VERDICT_FAIL)
        g_string_append(text, "; that was luck, and not a promise");
    return one_line(text);
}

static void say_output(GString *text, const char *output) {
    g_autofree char *trimmed = g_strchomp(g_strdup(output));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    guint count = g_strv_length(lines);
    if (count) say(text, "The program printed:");
    for (guint i = 0; i < count; i++) {
        if (count > OUTPUT_LINES && i == OUTPUT_LINES / 2) {
            say(text, "  [more lines left out]");
            i = count - OUTPUT_LINES / 2;
        }
        if (g_utf8_strlen(lines[i], -1) > OUTPUT_COLUMNS)
            *g_utf8_offset_to_pointer(lines[i], OUTPUT_COLUMNS) = '\0';
        say(text, "  > %s", lines[i]);
    }
    if (count) say(text, "%s", "");
}

char *report_findings(const Result *result, const char *command) {
    GString *text = g_string_new(NULL);
    if (result->output) say_output(text, result->output);
    for (guint i = 0; i < MIN(result->findings->len, FINDINGS_SHOWN); i++) {
        g_autofree char *finding = report_finding(result, result->findings->pdata[i], command);
        g_string_append_printf(text, "%s\n", finding);
    }
    if (result->findings->len > FINDINGS_SHOWN)
        say(text, "%u more are left out.", result->findings->len - FINDINGS_SHOWN);
    return g_string_free(text, false);
}

char *report_ending(const Result *result) {
    GString *text = g_string_new(NULL);
    g_autofree char *gpu = report_gpu(result), *summary = report_summary(result);
    if (gpu) say(text, "%s", gpu);
    if (result->gpu.post_mortem) say_lines(text, 2, "", "", result->gpu.post_mortem);
    say(text, "%s", summary);
    return g_string_free(text, false);
}

char *report_result(const Result *result, const char *command) {
    g_autofree char *findings = report_findings(result, command), *ending = report_ending(result);
    return g_strconcat(findings, ending, NULL);
}
