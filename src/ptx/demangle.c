/* The names that the user gave to functions and variables. */
#include "ptx/program.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* Back-references let a short name demangle to gigabytes. Past this length, the mangled name reads as well.
 */
enum { MAX_DISPLAY = 2048, LONG_NAME = 80 };

typedef struct {
    char text[MAX_DISPLAY];
    size_t length;
    jmp_buf too_long;
} Demangled;

/* This form of the demangler allocates nothing, so leaving it by a jump loses nothing. */
static void collect(const char *piece, size_t length, void *data) {
    Demangled *out = data;
    if (out->length + length >= MAX_DISPLAY) longjmp(out->too_long, 1);
    memcpy(out->text + out->length, piece, length);
    out->text[out->length += length] = '\0';
}

static bool demangle(const char *name, Demangled *out) {
    if (setjmp(out->too_long)) return false;
    return g_str_has_prefix(name, "_Z") && cplus_demangle_v3_callback(name, DMGL_ANSI, collect, out);
}

static const char *after_last(const char *text, const char *separator) {
    const char *found = g_strrstr(text, separator);
    return found ? found + strlen(separator) : text;
}

/* A library's template arguments fill several lines. */
static const char *shortened(PtxStorage *storage, const char *text) {
    g_autofree char *brief = g_strdup_printf("%.*s<...>", (int)strcspn(text, "<"), text);
    return g_string_chunk_insert(storage->strings, brief);
}

const char *display_name(PtxStorage *storage, const char *name, bool is_function) {
    /* With -rdc, nvcc makes private names unique by a prefix. */
    const char *mangled = g_str_has_prefix(name, "__nv_static_") ? strstr(name, "__Z") : NULL;
    Demangled out = {.length = 0};
    if (!demangle(mangled ? mangled + 1 : name, &out)) return name;
    const char *text = out.text;
    if (g_str_has_prefix(text, "_INTERNAL_") && strstr(text, "::")) text = strstr(text, "::") + 2;
    if (g_str_has_prefix(text, "(anonymous namespace)::")) text = strstr(text, "::") + 2;
    /* A static or shared variable of a function is known by its own name alone. */
    if (!is_function && g_str_has_prefix(name, "_ZZ")) text = after_last(text, "::");
    if (is_function && strlen(text) > LONG_NAME && strchr(text, '<')) return shortened(storage, text);
    return g_string_chunk_insert(storage->strings, text);
}
