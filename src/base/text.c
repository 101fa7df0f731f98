#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

/* The overrides and isolates would reorder the rest of a line on the screen. */
static bool acts_on_terminal(gunichar c) {
    if (c == '\n' || c == '\t') return false;
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *text_safe(const char *text, gssize length) {
    const char *end = text + (length < 0 ? strlen(text) : (gsize)length);
    GString *safe = g_string_sized_new(end - text);
    while (text < end) {
        gunichar c = g_utf8_get_char_validated(text, end - text);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(safe, "\\x%02x", (guchar)*text++);
            continue;
        }
        text = g_utf8_next_char(text);
        if (c == '\r' && text < end && *text == '\n') continue;
        if (acts_on_terminal(c))
            g_string_append_printf(safe, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(safe, c);
    }
    return g_string_free(safe, false);
}

char *text_safe_line(const char *text) {
    g_autofree char *safe = text_safe(text, -1);
    g_auto(GStrv) lines = g_strsplit(g_strdelimit(safe, "\t", ' '), "\n", -1);
    return g_strjoinv("\\n", lines);
}

void text_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_safe(text, -1);
    fputs(safe, stream);
}

static char *to_utf8(const char *bytes, gsize length) {
    if (g_utf8_validate_len(bytes, length, NULL)) return g_strndup(bytes, length);
    bool wide = length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    char *text = g_convert(bytes, (gssize)length, "UTF-8", wide ? "UTF-16" : "CP1252", NULL, NULL, NULL);
    return text ? text : g_utf8_make_valid(bytes, (gssize)length);
}

char *text_decode(const char *bytes, gsize length) {
    char *text = length ? to_utf8(bytes, length) : g_strdup("");
    char *to = text;
    for (const char *from = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0); *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text;
}

static GBytes *unreadable(const char *path, GFileError code, const char *why, GError **error) {
    g_set_error(error, G_FILE_ERROR, code, "cannot read %s: %s", path, why);
    return NULL;
}

GBytes *text_read_bytes(const char *path, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return unreadable(path, g_file_error_from_errno(errno), g_strerror(errno), error);
    if (!S_ISREG(status.st_mode)) return unreadable(path, G_FILE_ERROR_INVAL, "it is not a file", error);
    if (status.st_size > TEXT_FILE_LIMIT)
        return unreadable(path, G_FILE_ERROR_INVAL, "it is larger than 16 MiB", error);
    char *bytes;
    gsize length;
    return g_file_get_contents(path, &bytes, &length, error) ? g_bytes_new_take(bytes, length) : NULL;
}

char *text_read(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = text_read_bytes(path, error);
    return bytes ? text_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

GKeyFile *text_read_key_file(const char *path, GError **error) {
    g_autofree char *text = text_read(path, error);
    if (!text) return NULL;
    /* Text pasted from a web page has no-break spaces, which GKeyFile would split in two. */
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (g_key_file_load_from_data(file, plain->str, plain->len, G_KEY_FILE_NONE, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: write each line as `key = value`, `[section]` or `# comment`: ", path);
    return NULL;
}

/* Edits needed to turn one word into the other, where swapping two neighbours is one edit. */
static gsize distance(const char *a, const char *b) {
    gsize rows = strlen(a) + 1, columns = strlen(b) + 1;
    g_autofree gsize *table = g_new0(gsize, rows * columns);
    for (gsize i = 0; i < rows; i++)
        for (gsize j = 0; j < columns; j++) {
            gsize *cell = &table[i * columns + j];
            *cell = i + j;
            if (i == 0 || j == 0) continue;
            bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            *cell = MIN(MIN(*(cell - 1), *(cell - columns)) + 1, *(cell - columns - 1) + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *cell = MIN(*cell, *(cell - 2 * columns - 2) + 1);
        }
    return table[rows * columns - 1];
}

const char *text_nearest(const char *word, const char *const *candidates) {
    gsize length = strlen(word), best = MAX(length / 3, 1) + 1;
    const char *nearest = NULL, *containing = NULL;
    for (; *candidates; candidates++) {
        if (length > 2 * strlen(*candidates) + 2) continue;
        gsize edits = distance(word, *candidates);
        if (edits < best) best = edits, nearest = *candidates;
        if (!containing && length >= 3 && strstr(*candidates, word)) containing = *candidates;
    }
    return nearest ? nearest : containing;
}

const char *text_plural(guint64 count) {
    return count == 1 ? "" : "s";
}
