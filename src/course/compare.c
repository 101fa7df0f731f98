#include "course/compare.h"

#include <inttypes.h>
#include <math.h>

enum {
    SHOWN = 4,        /* differences: enough to see a pattern */
    SHOWN_BYTES = 32, /* of one record, so that it fits a line */
    UNWRITTEN = 0xcd, /* what harness.h fills an output with */
};

static bool is_real(const HarnessBuffer *buffer) {
    return buffer->type == 'f' &&
           (buffer->element_size == sizeof(float) || buffer->element_size == sizeof(double));
}

static double real_at(const uint8_t *bytes, uint32_t size) {
    float narrow;
    double wide;
    memcpy(size == sizeof narrow ? (void *)&narrow : (void *)&wide, bytes, size);
    return size == sizeof narrow ? narrow : wide;
}

static int64_t integer_at(const uint8_t *bytes, uint32_t size, bool is_signed) {
    uint64_t value = is_signed && bytes[size - 1] & 0x80 ? UINT64_MAX : 0;
    memcpy(&value, bytes, size);
    return (int64_t)value;
}

/* A structure is shown as the 32-bit words that most are made of. */
static void append_values(GString *text, const HarnessBuffer *buffer, const uint8_t *bytes, uint64_t size) {
    bool opaque = buffer->type == 'x' || buffer->element_size > sizeof(uint64_t);
    uint32_t step = !opaque ? buffer->element_size : buffer->element_size % 4 ? 1 : 4;
    if (size > step) g_string_append_c(text, '{');
    for (uint64_t at = 0; at < MIN(size, SHOWN_BYTES); at += step) {
        if (at) g_string_append(text, ", ");
        if (is_real(buffer))
            g_string_append_printf(text, "%.9g", real_at(bytes + at, step));
        else if (buffer->type == 'u')
            g_string_append_printf(text, "%" PRIu64, (uint64_t)integer_at(bytes + at, step, false));
        else
            g_string_append_printf(text, "%" PRId64, integer_at(bytes + at, step, true));
    }
    if (size > step) g_string_append(text, size > SHOWN_BYTES ? ", ...}" : "}");
}

static char *describe(const HarnessBuffer *buffer, const uint8_t *bytes, uint64_t size) {
    bool unwritten = buffer->role == ROLE_OUTPUT && size > 1;
    for (uint64_t i = 0; i < size; i++) unwritten &= bytes[i] == UNWRITTEN;
    GString *text = g_string_new(unwritten ? "nothing (never written)" : NULL);
    if (!unwritten) append_values(text, buffer, bytes, size);
    return g_string_free(text, false);
}

/* Such a number means nothing to someone who does not know the filler. */
static bool comes_from_unwritten(const HarnessBuffer *buffer, const uint8_t *bytes) {
    enum { NEAR = 1 << 20 }; /* of a float's bits, that is within about a tenth */
    if (buffer->element_size != sizeof(uint32_t)) return false;
    uint32_t away = (uint32_t)integer_at(bytes, sizeof away, false) - UNWRITTEN * 0x01010101U;
    return MIN(away, -away) < NEAR && (away || buffer->role != ROLE_OUTPUT);
}

static bool agrees(const HarnessBuffer *buffer, const uint8_t *expected, const uint8_t *actual,
                   double tolerance) {
    uint32_t size = buffer->element_size;
    if (memcmp(expected, actual, size) == 0) return true;
    if (!is_real(buffer)) return false;
    double want = real_at(expected, size), got = real_at(actual, size);
    if (!isfinite(want)) return isnan(want) && isnan(got);
    return fabs(got - want) <= tolerance * fmax(1, fabs(want));
}

static Finding *wrong(const HarnessBuffer *buffer) {
    return finding_new(KIND_WRONG_RESULT, SEVERITY_ERROR, "`%s` does not hold what it should", buffer->name);
}

static Finding *compare_in_order(const HarnessBuffer *buffer, const uint8_t *actual, double tolerance) {
    const uint8_t *expected = g_bytes_get_data(buffer->data, NULL);
    uint64_t size = buffer->element_size, differing = 0;
    Finding *finding = NULL;
    for (uint64_t at = 0; at < buffer->bytes; at += size) {
        if (agrees(buffer, expected + at, actual + at, tolerance) || ++differing > SHOWN) continue;
        if (!finding) finding = wrong(buffer);
        g_autofree char *want = describe(buffer, expected + at, size),
                        *got = describe(buffer, actual + at, size);
        finding_note(finding, "%s[%" PRIu64 "]: expected %s, got %s%s", buffer->name, at / size, want, got,
                     comes_from_unwritten(buffer, actual + at)
                         ? ", which looks made from an element not yet written"
                         : "");
    }
    if (differing > SHOWN)
        finding_note(finding, "%" PRIu64 " of its %" PRIu64 " elements differ", differing,
                     buffer->bytes / size);
    return finding;
}

static int by_bytes(const void *a, const void *b, void *size) {
    return memcmp(a, b, *(const uint64_t *)size);
}

static uint8_t *sorted(const void *records, uint64_t bytes, uint64_t size) {
    uint8_t *copy = g_memdup2(records, bytes);
    qsort_r(copy, bytes / size, size, by_bytes, &size);
    return copy;
}

static Finding *compare_in_any_order(const HarnessBuffer *buffer, const uint8_t *unsorted, uint32_t record) {
    uint64_t size = (uint64_t)buffer->element_size * record, bytes = buffer->bytes, differing = 0;
    if (bytes % size) size = buffer->element_size;
    g_autofree uint8_t *expected = sorted(g_bytes_get_data(buffer->data, NULL), bytes, size);
    g_autofree uint8_t *actual = sorted(unsorted, bytes, size);
    Finding *finding = NULL;
    for (uint64_t e = 0, a = 0; e < bytes || a < bytes;) {
        int order = e == bytes ? 1 : a == bytes ? -1 : memcmp(expected + e, actual + a, size);
        if (order != 0 && ++differing <= SHOWN) {
            if (!finding) finding = wrong(buffer);
            g_autofree char *value = describe(buffer, order < 0 ? expected + e : actual + a, size);
            finding_note(finding,
                         order < 0 ? "expected %s, which is missing" : "got %s, which is not expected",
                         value);
        }
        if (order <= 0) e += size;
        if (order >= 0) a += size;
    }
    if (finding)
        finding_note(finding, "in any order, %" PRIu64 " of its %" PRIu64 " entries differ", differing / 2,
                     bytes / size);
    return finding;
}

Finding *compare_buffer(const HarnessBuffer *expected, GBytes *actual, Comparison how) {
    if (how.kind == COMPARE_INVARIANT || g_bytes_equal(expected->data, actual)) return NULL;
    const uint8_t *bytes = g_bytes_get_data(actual, NULL);
    return how.kind == COMPARE_ANY_ORDER ? compare_in_any_order(expected, bytes, how.record)
                                         : compare_in_order(expected, bytes, how.tolerance);
}
