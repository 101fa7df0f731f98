#include "course/expression.h"

#include "base/text.h"
#include "course/lesson.h"

/* No rule that a person writes nests so deep, and the parser recurses. */
enum { MAX_DEPTH = 64 };

typedef struct {
    const char *at;
    Observation *observed, *reference;
    int depth;
    GError *error;
} Parser;

/* Each comes before any that is a prefix of it. */
static const struct {
    const char *text;
    int precedence;
} OPERATORS[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<=", 4}, {">=", 4}, {"<", 4},
                 {">", 4},  {"+", 5},  {"-", 5},  {"*", 6},  {"/", 6},  {"%", 6}};

G_GNUC_PRINTF(2, 3) static int64_t fail(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!parser->error)
        parser->error = g_error_new_valist(COURSE_ERROR, COURSE_ERROR_PACK, format, arguments);
    va_end(arguments);
    parser->at = "";
    return 0;
}

static bool peek(Parser *parser, const char *text) {
    while (g_ascii_isspace(*parser->at)) parser->at++;
    return g_str_has_prefix(parser->at, text);
}

static bool take(Parser *parser, const char *text) {
    if (!peek(parser, text)) return false;
    parser->at += strlen(text);
    return true;
}

static int64_t wanted(Parser *parser, const char *what) {
    return *parser->at ? fail(parser, "write %s before '%s'", what, parser->at)
                       : fail(parser, "write %s at the end", what);
}

static void need(Parser *parser, const char *text) {
    if (!take(parser, text)) wanted(parser, text);
}

static char *name(Parser *parser) {
    peek(parser, "");
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_') parser->at++;
    return g_strndup(start, parser->at - start);
}

static int64_t binary(Parser *parser, int lowest);

static int64_t closed(Parser *parser, const char *closer) {
    int64_t value = binary(parser, 1);
    need(parser, closer);
    return value;
}

static int64_t in_reference(Parser *parser) {
    Observation *observed = parser->observed;
    parser->observed = parser->reference;
    int64_t value = closed(parser, ")");
    parser->observed = observed;
    return value;
}

static int64_t term(Parser *parser, const char *word, const char *buffer) {
    const char *const *known = buffer ? OBSERVED_OF_BUFFER : OBSERVED_OF_RUN;
    if (g_strv_contains(known, word)) {
        if (!parser->observed) return 1;
        if (observation_has(parser->observed, word, buffer)) return observed(parser->observed, word, buffer);
        return fail(parser,
                    "the harness has no buffer '%s' that kernels can reach; write a name that it gives to "
                    "h.input, h.output, h.inout or h.scratch",
                    buffer);
    }
    if (g_strv_contains(OBSERVED_OF_BUFFER, word)) return fail(parser, "name a buffer, as in %s(out)", word);
    const char *nearest = text_nearest(word, known);
    return nearest ? fail(parser, "'%s' is not a term; did you mean '%s'?", word, nearest)
                   : fail(parser, "'%s' is not a term; docs/author.md lists them", word);
}

static int64_t call(Parser *parser, const char *function) {
    if (g_str_equal(function, "ref")) return in_reference(parser);
    if (g_str_equal(function, "min") || g_str_equal(function, "max")) {
        int64_t a = closed(parser, ","), b = closed(parser, ")");
        return g_str_equal(function, "min") ? MIN(a, b) : MAX(a, b);
    }
    g_autofree char *buffer = take(parser, ALL_MEMORY) ? g_strdup(ALL_MEMORY) : name(parser);
    need(parser, ")");
    return term(parser, function, buffer);
}

static int64_t primary(Parser *parser) {
    if (take(parser, "(")) return closed(parser, ")");
    if (take(parser, "!")) return !binary(parser, INT_MAX);
    g_autofree char *word = name(parser);
    gint64 number;
    if (!*word) return wanted(parser, "a number or a term");
    if (g_ascii_string_to_signed(word, 10, 0, INT64_MAX, &number, NULL)) return number;
    return take(parser, "(") ? call(parser, word) : term(parser, word, NULL);
}

/* Arithmetic wraps, and dividing by zero gives zero, since a learner's run decides the operands. */
static int64_t apply(const char *symbol, int64_t a, int64_t b) {
    switch (symbol[0]) {
    case '|': return a || b;
    case '&': return a && b;
    case '=': return a == b;
    case '!': return a != b;
    case '<': return symbol[1] ? a <= b : a < b;
    case '>': return symbol[1] ? a >= b : a > b;
    case '+': return (int64_t)((uint64_t)a + (uint64_t)b);
    case '-': return (int64_t)((uint64_t)a - (uint64_t)b);
    case '*': return (int64_t)((uint64_t)a * (uint64_t)b);
    case '/': return b == 0 || a == INT64_MIN ? 0 : a / b;
    default: return b == 0 || a == INT64_MIN ? 0 : a % b;
    }
}

static int64_t binary(Parser *parser, int lowest) {
    if (++parser->depth > MAX_DEPTH) return fail(parser, "it is nested too deeply; split it into two rules");
    int64_t value = primary(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATORS);) {
        if (OPERATORS[i].precedence < lowest || !take(parser, OPERATORS[i].text)) {
            i++;
            continue;
        }
        value = apply(OPERATORS[i].text, value, binary(parser, OPERATORS[i].precedence + 1));
        i = 0;
    }
    parser->depth--;
    return value;
}

bool expression_evaluate(const char *text, Observation *mine, Observation *reference, int64_t *value,
                         GError **error) {
    Parser parser = {.at = text, .observed = mine, .reference = reference};
    *value = binary(&parser, 1);
    if (*parser.at) wanted(&parser, "an operator, such as == or &&,");
    if (!parser.error) return true;
    g_propagate_error(error, parser.error);
    return false;
}
