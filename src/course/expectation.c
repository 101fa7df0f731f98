#include "course/expectation.h"

#include "base/text.h"
#include "course/rules.h"

char **list_split(const char *text, const char *separators) {
    g_auto(GStrv) parts = g_strsplit_set(text ? text : "", separators, -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part)) g_strv_builder_add(list, *part);
    return g_strv_builder_end(list);
}

static char **known_names(const Lesson *lesson) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) g_strv_builder_add(names, finding_kind_name(kind));
    g_strv_builder_add_many(names, RULE_FINISHES, RULE_ON_DEVICE, RULE_MANY_THREADS, RULE_MANY_BLOCKS,
                            RULE_MANY_LANES, NULL);
    for (guint i = 0; i < lesson->rules->len; i++)
        g_strv_builder_add(names, g_array_index(lesson->rules, Rule, i).name);
    return g_strv_builder_end(names);
}

bool expectation_check(const char *text, const Lesson *lesson, GError **error) {
    g_auto(GStrv) words = list_split(text, ";|"), known = known_names(lesson);
    char **word = words;
    while (*word && g_strv_contains((const char *const *)known, *word)) word++;
    if (*words && !*word) return true;
    const char *nearest = *word ? text_nearest(*word, (const char *const *)known) : NULL;
    g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK,
                "'%s' is neither a kind of finding nor a rule; write one, such as '%s'", *word ? *word : text,
                nearest ? nearest : finding_kind_name(KIND_DATA_RACE));
    return false;
}

static bool names_line(const Finding *finding, uint32_t line) {
    for (guint i = 0; i < finding->locations->len; i++)
        if (g_array_index(finding->locations, Location, i).line == line) return true;
    return false;
}

static bool part_met(const char *part, uint32_t line, const GPtrArray *findings) {
    g_auto(GStrv) names = list_split(part, "|");
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->severity != SEVERITY_ERROR || (line && !names_line(finding, line))) continue;
        for (char **name = names; *name; name++)
            if (g_str_equal(*name, finding_kind_name(finding->kind)) || rule_made(*name, finding))
                return true;
    }
    return false;
}

bool expectation_met(const char *text, uint32_t line, const GPtrArray *findings) {
    g_auto(GStrv) parts = list_split(text, ";");
    for (char **part = parts; *part; part++)
        if (!part_met(*part, part == parts ? line : 0, findings)) return false;
    return true;
}
