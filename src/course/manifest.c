#include "base/text.h"
#include "course/expectation.h"
#include "course/expression.h"
#include "course/lesson_parts.h"
#include "course/target.h"

#define RULE_PREFIX "rule "

enum {
    DEFAULT_SCHEDULES = 56,
    DEFAULT_BUDGET = 200,
    MAX_NUMBER = 1 << 30, /* a harness holds a size in an int */
    MAX_SIZES = 16,       /* the reference runs on each, for every seed */
};

/* Reading goes on after a fault, with harmless values, and the first fault is the one reported. */
typedef struct {
    GKeyFile *file;
    const char *path, *group;
    GError *error;
} Reader;

static const char *const GROUPS[] = {"lesson", "starter", "simulator", "compare", "rules", "rule NAME", NULL};

G_GNUC_PRINTF(3, 4) static void fault(Reader *reader, const char *key, const char *format, ...) {
    if (reader->error) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *mend = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reader->error = g_error_new(COURSE_ERROR, COURSE_ERROR_PACK, "%s: [%s]%s%s: %s", reader->path,
                                reader->group, *key ? " " : "", key, mend);
}

static void unknown(Reader *reader, const char *key, const char *word, const char *const *known) {
    const char *nearest = text_nearest(word, known);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    if (nearest)
        fault(reader, key, "'%s' is not known; did you mean '%s'?", word, nearest);
    else
        fault(reader, key, "'%s' is not known; write one of: %s", word, all);
}

/* `known` is NULL where any key will do. */
static void enter(Reader *reader, const char *group, const char *const *known) {
    reader->group = group;
    g_auto(GStrv) keys = g_key_file_get_keys(reader->file, group, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        if (known && !g_strv_contains(known, *key)) unknown(reader, *key, *key, known);
        if (g_strv_contains((const char *const *)key + 1, *key))
            fault(reader, *key, "it is set twice; keep one");
    }
}

/* Habits from other kinds of settings file. Prose may hold anything. */
static void check_plain(Reader *reader, const char *key, const char *value) {
    if (g_strv_contains((const char *[]){"title", "reminder", "message", NULL}, key)) return;
    if (strchr(value, '#')) fault(reader, key, "put the comment on a line of its own");
    if (strchr("\"'[", *value)) fault(reader, key, "write the value without quotes or brackets");
}

/* NULL if the key is absent or empty, which is a fault if there is an `example` of what to write. */
static char *string(Reader *reader, const char *key, const char *example) {
    g_autofree char *value = g_key_file_get_value(reader->file, reader->group, key, NULL);
    if (value && *g_strstrip(value)) {
        check_plain(reader, key, value);
        return g_steal_pointer(&value);
    }
    if (example) fault(reader, key, "it is missing; add a line such as `%s = %s`", key, example);
    return NULL;
}

static char **list(Reader *reader, const char *key, const char *example) {
    g_autofree char *value = string(reader, key, example);
    return list_split(value, ";");
}

static uint32_t to_number(Reader *reader, const char *key, const char *text, uint32_t least) {
    guint64 number = least;
    if (!g_ascii_string_to_unsigned(text, 10, least, MAX_NUMBER, &number, NULL))
        fault(reader, key, "'%s' will not do; write a whole number of at least %u, with ';' between several",
              text, least);
    return (uint32_t)number;
}

static uint32_t number(Reader *reader, const char *key, uint32_t least, uint32_t otherwise,
                       const char *example) {
    g_autofree char *value = string(reader, key, example);
    return value ? to_number(reader, key, value, least) : otherwise;
}

static GArray *sizes(Reader *reader, const char *key, const char *example) {
    g_auto(GStrv) words = list(reader, key, example);
    GArray *numbers = g_array_new(false, false, sizeof(uint32_t));
    for (char **word = words; *word; word++) {
        uint32_t size = to_number(reader, key, *word, 0);
        g_array_append_val(numbers, size);
    }
    if (numbers->len > MAX_SIZES || (example && numbers->len == 0))
        fault(reader, key, "give from 1 to %d sizes", MAX_SIZES);
    return numbers;
}

static int to_choice(Reader *reader, const char *key, const char *word, const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(word, choices[i]) == 0) return i;
    unknown(reader, key, word, choices);
    return 0;
}

static int choice(Reader *reader, const char *key, const char *const *choices, int otherwise) {
    g_autofree char *value = string(reader, key, NULL);
    return value ? to_choice(reader, key, value, choices) : otherwise;
}

/* Each may be followed by a colon and words of a message. */
static char **kinds(Reader *reader, const char *key) {
    const char *names[KIND_COUNT + 1] = {0};
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) names[kind] = finding_kind_name(kind);
    char **entries = list(reader, key, NULL);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *name = g_strchomp(g_strndup(*entry, strcspn(*entry, ":")));
        if (!g_strv_contains(names, name)) unknown(reader, key, name, names);
    }
    return entries;
}

static void read_lesson(Reader *reader, Lesson *lesson) {
    enter(reader, "lesson",
          (const char *[]){"format", "title", "order", "teaches", "sizes", "more-sizes", "gpu-sizes",
                           "long-size", "huge-size", "small", "answer", "reminder", NULL});
    number(reader, "format", 1, 1, "1");
    lesson->title = string(reader, "title", "Two locks, two orders");
    lesson->order = number(reader, "order", 0, 0, "1");
    lesson->teaches = kinds(reader, "teaches");
    lesson->sizes = sizes(reader, "sizes", "2; 33; 200");
    lesson->more_sizes = sizes(reader, "more-sizes", NULL);
    lesson->gpu_sizes = sizes(reader, "gpu-sizes", NULL);
    uint32_t first = lesson->sizes->len ? g_array_index(lesson->sizes, uint32_t, 0) : 0;
    lesson->small = number(reader, "small", 0, first, NULL);
    lesson->long_size = number(reader, "long-size", 0, 0, NULL);
    lesson->huge_size = number(reader, "huge-size", 0, 0, NULL);
    lesson->answer = number(reader, "answer", 1, 1, "1");
    lesson->reminder = string(reader, "reminder", NULL);
}

static void read_models(Reader *reader, Lesson *lesson) {
    g_auto(GStrv) names = list(reader, "model", NULL);
    if (g_strv_length(names) > G_N_ELEMENTS(lesson->models)) fault(reader, "model", "name each model once");
    lesson->model_count = CLAMP(g_strv_length(names), 1, G_N_ELEMENTS(lesson->models));
    for (uint32_t i = 0; i < lesson->model_count && names[i]; i++)
        lesson->models[i] = (DeviceModel)to_choice(reader, "model", names[i], MODEL_NAMES);
}

static void read_simulator(Reader *reader, Lesson *lesson) {
    enter(reader, "simulator",
          (const char *[]){"model", "device", "other-device", "resident", "raise", "accept", "schedules",
                           "budget", "arch", NULL});
    read_models(reader, lesson);
    g_auto(GStrv) devices = profile_names();
    lesson->profile = &DEVICE_PROFILES[choice(reader, "device", (const char *const *)devices, 0)];
    int other = choice(reader, "other-device", (const char *const *)devices, -1);
    lesson->other_profile = other < 0 ? NULL : &DEVICE_PROFILES[other];
    lesson->resident = number(reader, "resident", 0, 0, NULL);
    lesson->raise = kinds(reader, "raise");
    lesson->accept = kinds(reader, "accept");
    lesson->schedules = number(reader, "schedules", 1, DEFAULT_SCHEDULES, NULL);
    lesson->budget = number(reader, "budget", 1, DEFAULT_BUDGET, NULL);
    lesson->arch = string(reader, "arch", NULL);
    if (lesson->arch && !arch_parse(lesson->arch)) fault(reader, "arch", "write a target such as sm_80");
}

static Comparison comparison(Reader *reader, const char *buffer) {
    static const char *const KINDS[] = {"exact", "tolerance", "any-order", "invariant", NULL};
    Comparison how = {.buffer = g_strdup(buffer), .record = 1};
    g_autofree char *value = string(reader, buffer, "exact");
    g_auto(GStrv) words = list_split(value, " \t");
    if (!words[0]) return how;
    how.kind = (CompareKind)to_choice(reader, buffer, words[0], KINDS);
    char *end = NULL;
    if (how.kind == COMPARE_TOLERANCE && words[1]) how.tolerance = g_ascii_strtod(words[1], &end);
    if (how.kind == COMPARE_TOLERANCE && (!end || *end || !(how.tolerance > 0 && how.tolerance <= 1)))
        fault(reader, buffer, "write the tolerance as in `tolerance 1e-4`");
    if (how.kind == COMPARE_ANY_ORDER && words[1]) how.record = to_number(reader, buffer, words[1], 1);
    guint allowed = how.kind == COMPARE_TOLERANCE || how.kind == COMPARE_ANY_ORDER ? 2 : 1;
    if (g_strv_length(words) > allowed)
        fault(reader, buffer, "remove '%s' and what follows it", words[allowed]);
    return how;
}

static void clear_comparison(void *data) {
    g_free(((Comparison *)data)->buffer);
}

static void read_comparisons(Reader *reader, Lesson *lesson) {
    enter(reader, "compare", NULL);
    lesson->comparisons = g_array_new(false, false, sizeof(Comparison));
    g_array_set_clear_func(lesson->comparisons, clear_comparison);
    g_auto(GStrv) buffers = g_key_file_get_keys(reader->file, "compare", NULL, NULL);
    for (char **buffer = buffers; buffer && *buffer; buffer++) {
        Comparison how = comparison(reader, *buffer);
        g_array_append_val(lesson->comparisons, how);
    }
}

static char *expression(Reader *reader, const char *key, const char *example) {
    char *text = string(reader, key, example);
    g_autoptr(GError) error = NULL;
    int64_t value;
    if (text && !expression_evaluate(text, NULL, NULL, &value, &error))
        fault(reader, key, "%s", error->message);
    return text;
}

static void clear_rule(void *data) {
    Rule *rule = data;
    g_free(rule->name);
    g_free(rule->when);
    g_free(rule->require);
    g_free(rule->message);
}

static void read_rules(Reader *reader, Lesson *lesson, char **groups) {
    enter(reader, "rules", (const char *[]){"many", "host-work", NULL});
    lesson->many = (Many)choice(
        reader, "many", (const char *[]){"nothing", "threads", "blocks", "lanes", NULL}, MANY_THREADS);
    lesson->host_work = choice(reader, "host-work", (const char *[]){"false", "true", NULL}, false);
    lesson->rules = g_array_new(false, false, sizeof(Rule));
    g_array_set_clear_func(lesson->rules, clear_rule);
    for (char **group = groups; *group; group++) {
        if (!g_str_has_prefix(*group, RULE_PREFIX)) continue;
        enter(reader, *group, (const char *[]){"when", "require", "message", "long", NULL});
        Rule rule = {.name = g_strstrip(g_strdup(*group + strlen(RULE_PREFIX)))};
        rule.when = expression(reader, "when", NULL);
        rule.require = expression(reader, "require", "blocks >= 2");
        rule.message = string(reader, "message", "Keep the work spread over several blocks.");
        rule.is_for_long_size = choice(reader, "long", (const char *[]){"false", "true", NULL}, false);
        g_array_append_val(lesson->rules, rule);
    }
}

static void read_starter(Reader *reader, Lesson *lesson) {
    enter(reader, "starter", (const char *[]){"fails", "line", NULL});
    lesson->fails = string(reader, "fails", finding_kind_name(KIND_LOCK_CYCLE));
    lesson->fails_line = number(reader, "line", 1, 0, NULL);
    g_autoptr(GError) error = NULL;
    if (lesson->fails && !expectation_check(lesson->fails, lesson, &error))
        fault(reader, "fails", "%s", error->message);
}

/* The format comes first, since a newer one may have groups and keys that are not known here. */
static void check_outline(Reader *reader, char **groups) {
    reader->group = "lesson";
    if (number(reader, "format", 1, 1, NULL) > LESSON_FORMAT)
        fault(reader, "format", "this tutor reads format %d; install a newer tutor", LESSON_FORMAT);
    for (char **group = groups; *group; group++) {
        reader->group = *group;
        if (!g_strv_contains(GROUPS, *group) && !g_str_has_prefix(*group, RULE_PREFIX))
            unknown(reader, "", *group, GROUPS);
    }
}

bool manifest_read(Lesson *lesson, GError **error) {
    g_autoptr(GKeyFile) file = text_read_key_file(lesson->manifest, error);
    if (!file) return false;
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    Reader reader = {.file = file, .path = lesson->manifest};
    check_outline(&reader, groups);
    read_lesson(&reader, lesson);
    read_simulator(&reader, lesson);
    read_comparisons(&reader, lesson);
    read_rules(&reader, lesson, groups);
    read_starter(&reader, lesson);
    if (!reader.error) return true;
    g_propagate_error(error, reader.error);
    return false;
}
