#include "run/diagnostics.h"

#include "base/text.h"
#include "run/compile.h"
#include "run/encoding.h"

enum {
    MOST_ERRORS = 20,    /* later ones mostly follow from the first */
    LONGEST_LINE = 2000, /* templates can make one message of megabytes */
};

/* In each, 1 is the file, 2 the line, 3 the column and 4 the message; any but the last may be empty. */
static const char *const ERRORS[] = {
    "^(.+?)\\((\\d+)\\)(): (?:catastrophic |internal )?[Ee]rror(?: #\\d+(?:-D)?)?: (.*)",
    "^(.+?):(\\d+)(?::(\\d+))?: (?:fatal )?[Ee]rror: (.*)",
    "^(?:\\S*ld: )?(.+?):(?:(\\d+)|\\(\\S+\\))()(?::\\(\\S+\\))?: ((?:undefined reference to|multiple "
    "definition of) [^;]*)",
    "^()()()(?:ptxas|nvlink|nvcc|fatbinary).*? (?:error|fatal) *: (.*)",
    "^()()()(?:\\S*ld: (?=cannot)|(?!collect2)\\S+: (?:fatal )?error: |[Ee]rror: |(?=\\S+: out of "
    "memory)|(?=virtual memory)|\\(\\S+\\): )(.*)",
};

/* What ties an error inside a library's header to the user's line: after it from nvcc, before it from gcc. */
static const char CAUSE_AFTER[] = "at line (?<line>\\d+) of (?<file>.+?) ?$";
static const char CAUSE_BEFORE[] =
    "^(?:In file included from | +from )?(?<file>/.+?):(?<line>\\d+)(?::\\d+)?(?:[,:]$|: +required from)";

typedef struct {
    const Toolkit *toolkit;
    const char *source;
    GPtrArray *findings;
    char **lines;
} Reader;

static GMatchInfo *match(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    return g_regex_match(regex, text, 0, &info) ? g_steal_pointer(&info) : NULL;
}

static uint32_t number_of(char *text) {
    uint32_t number = (uint32_t)g_ascii_strtoull(text, NULL, 10);
    g_free(text);
    return number;
}

static bool is_users(const Toolkit *toolkit, const char *file) {
    return *file == '/' && !toolkit_owns(toolkit, file) && g_file_test(file, G_FILE_TEST_IS_REGULAR);
}

static GMatchInfo *match_error(const char *line) {
    GMatchInfo *info = NULL;
    for (size_t i = 0; !info && *line != ' ' && i < G_N_ELEMENTS(ERRORS); i++) info = match(ERRORS[i], line);
    return info;
}

/* The nearest line of the user's, going by `step` from the error, and no further than the next error. */
static char *find_cause(const Reader *reader, int at, int step, uint32_t *line) {
    for (at += step; at >= 0 && reader->lines[at]; at += step) {
        g_autoptr(GMatchInfo) error = match_error(reader->lines[at]);
        if (error) break;
        g_autoptr(GMatchInfo) info = match(step > 0 ? CAUSE_AFTER : CAUSE_BEFORE, reader->lines[at]);
        g_autofree char *file = info ? g_match_info_fetch_named(info, "file") : NULL;
        if (!file || !is_users(reader->toolkit, file)) continue;
        *line = number_of(g_match_info_fetch_named(info, "line"));
        return g_steal_pointer(&file);
    }
    return NULL;
}

/* The compiler's words for a stray character do not say what it is, and a stray one causes errors nearby. */
static char *cause_in_text(SourceLine *at) {
    g_autoptr(GBytes) bytes = text_read_bytes(at->file, NULL);
    if (!bytes || !g_bytes_get_size(bytes)) return NULL;
    const char *whole = encoding_fault_of_file(bytes);
    if (whole) {
        *at = (SourceLine){at->file, 1, 1};
        return g_strdup(whole);
    }
    g_autofree char *text = text_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return at->line && at->line <= g_strv_length(lines)
               ? encoding_fault_of_line(lines[at->line - 1], &at->column)
               : NULL;
}

static void note_what_is_too_new(Finding *finding) {
    if (g_regex_match_simple("\"std(::.*)?\" has no member", finding->message, 0, 0))
        finding_note(finding, "is its header included? If it is newer than C++17, which is the default here, "
                              "look for it in cuda::std");
    if (g_regex_match_simple("requires \\.target|not_supported_before_SM|this GPU architecture",
                             finding->message, 0, 0))
        finding_note(finding,
                     "whatever GPU you have, the simulator's code is compiled for sm_%d, unless the lesson "
                     "or -arch names another. Use what that has, such as mbarrier.test_wait for try_wait, "
                     "and grid.sync() for a cluster",
                     COMPILE_DEFAULT_ARCH);
    if (strstr(finding->message, "requires separate compilation mode"))
        finding_note(
            finding,
            "launches from a kernel are not simulated, and no lesson allows them: launch from the host");
}

static void add_error(const Reader *reader, SourceLine at, const char *message) {
    g_autofree char *cause = cause_in_text(&at);
    Finding *finding = finding_new(KIND_COMPILE_ERROR, SEVERITY_ERROR, "%s", cause ? cause : message);
    note_what_is_too_new(finding);
    g_autofree char *plain = g_canonicalize_filename(at.file, NULL);
    finding_locate(finding, (SourceLine){plain, at.line, at.column}, "%s", "");
    findings_add(reader->findings, finding);
}

/* An error that has no line of the user's shares one with others, which findings_add would take for one bug.
 */
static void add_unplaced(const Reader *reader, const char *message) {
    Finding *last = reader->findings->len ? reader->findings->pdata[reader->findings->len - 1] : NULL;
    if (!last) {
        last = finding_new(KIND_COMPILE_ERROR, SEVERITY_ERROR, "%s", message);
        note_what_is_too_new(last);
        finding_locate(last, (SourceLine){reader->source, 1, 0}, "%s", "");
        findings_add(reader->findings, last);
    } else if (!g_str_equal(last->message, message) && last->notes->len < MOST_ERRORS &&
               !g_ptr_array_find_with_equal_func(last->notes, message, g_str_equal, NULL)) {
        finding_note(last, "%s", message);
    }
}

static void read_line(const Reader *reader, int at) {
    g_autoptr(GMatchInfo) info = match_error(reader->lines[at]);
    if (!info) return;
    g_autofree char *file = g_match_info_fetch(info, 1), *message = g_match_info_fetch(info, 4);
    uint32_t line = number_of(g_match_info_fetch(info, 2)), column = number_of(g_match_info_fetch(info, 3));
    if (strstr(message, "aborted due to errors")) return;
    if (line && is_users(reader->toolkit, file)) {
        add_error(reader, (SourceLine){file, line, column}, message);
        return;
    }
    g_autofree char *cause = *file ? find_cause(reader, at, 1, &line) : NULL;
    if (*file && !cause) cause = find_cause(reader, at, -1, &line);
    if (cause)
        add_error(reader, (SourceLine){cause, line, 0}, message);
    else
        add_unplaced(reader, message);
}

static char **lines_of(const char *log) {
    char **lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++)
        if (strlen(*line) > LONGEST_LINE) (*line)[LONGEST_LINE] = '\0';
    return lines;
}

bool diagnostics_start_with_user(const char *log, const Toolkit *toolkit) {
    g_auto(GStrv) lines = lines_of(log);
    g_autoptr(GMatchInfo) info = NULL;
    for (char **line = lines; *line && !info; line++) info = match_error(*line);
    g_autofree char *file = info ? g_match_info_fetch(info, 1) : NULL;
    return file && is_users(toolkit, file);
}

void diagnostics_read(const char *log, const char *source, const Toolkit *toolkit, GPtrArray *findings) {
    g_auto(GStrv) lines = lines_of(log);
    Reader reader = {toolkit, source, findings, lines};
    guint before = findings->len;
    for (int at = 0; lines[at] && findings->len < MOST_ERRORS; at++) read_line(&reader, at);
    if (findings->len > before || before) return;
    add_unplaced(&reader, "the compiler refused this file");
    for (int at = 0; lines[at]; at++)
        if (*lines[at]) add_unplaced(&reader, lines[at]);
}

static char *file_numbered(const char *ptx, uint32_t number) {
    g_autofree char *pattern = g_strdup_printf("\\.file\\s+%u \"((?:[^\"\\\\]|\\\\.)*)\"", number);
    g_autoptr(GMatchInfo) info = match(pattern, ptx);
    g_autofree char *escaped = info ? g_match_info_fetch(info, 1) : g_strdup("");
    return g_strcompress(escaped);
}

/* The last place in a file of the user's that a .loc gave, up to line `line` of the PTX. */
static char *place_of(const char *ptx, uint32_t line, const Toolkit *toolkit) {
    g_auto(GStrv) lines = g_strsplit(ptx, "\n", -1);
    for (guint at = MIN(line, g_strv_length(lines)); at-- > 0;) {
        g_autoptr(GMatchInfo) info =
            strstr(lines[at], ".loc") ? match("\\.loc\\s+(\\d+) ([1-9]\\d*)", lines[at]) : NULL;
        g_autofree char *file = info ? file_numbered(ptx, number_of(g_match_info_fetch(info, 1))) : NULL;
        if (file && is_users(toolkit, file))
            return g_strdup_printf("%s:%u", file, number_of(g_match_info_fetch(info, 2)));
    }
    return NULL;
}

char *diagnostics_without_tally(const char *log) {
    g_autoptr(GRegex) tally = g_regex_new("^\\d+ [a-z ]*errors? detected in the compilation of .*\\n?",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(tally, log, -1, 0, "", 0, NULL);
}

void diagnostics_place_assembler_errors(GString *log, const char *ptx, const Toolkit *toolkit) {
    g_auto(GStrv) lines = g_strsplit(log->str, "\n", -1);
    g_string_truncate(log, 0);
    int placed = 0;
    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) info = match("^ptxas .*, line (\\d+); (?:error|fatal) *: (.*)", *line);
        g_autofree char *place = info && placed++ < MOST_ERRORS
                                     ? place_of(ptx, number_of(g_match_info_fetch(info, 1)), toolkit)
                                     : NULL;
        g_autofree char *message = place ? g_match_info_fetch(info, 2) : NULL;
        if (place)
            g_string_append_printf(log, "%s: error: %s\n", place, message);
        else
            g_string_append_printf(log, "%s\n", *line);
    }
}
