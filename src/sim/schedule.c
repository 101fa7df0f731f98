#include "sim/schedule.h"

#include "base/random.h"

#define STALE_PREFIX "stale-"

static const char *const STRATEGY_NAMES[] = {
    [STRATEGY_IN_ORDER] = "in-order",
    [STRATEGY_REVERSED] = "reversed",
    [STRATEGY_ROUND_ROBIN] = "round-robin",
    [STRATEGY_RANDOM] = "random",
    [STRATEGY_SPLIT] = "split",
    [STRATEGY_PRIORITY] = "priority",
    [STRATEGY_STARVE] = "starve",
    [STRATEGY_AHEAD] = "ahead",
    [STRATEGY_PROMPT] = "prompt",
    [STRATEGY_LAG] = "lag",
    [STRATEGY_HESITATE] = "hesitate",
};

int warp_id_compare(WarpId a, WarpId b) {
    if (a.launch != b.launch) return a.launch < b.launch ? -1 : 1;
    if (a.block != b.block) return a.block < b.block ? -1 : 1;
    return (a.warp > b.warp) - (a.warp < b.warp);
}

Schedule schedule_nth(uint64_t seed, uint32_t index) {
    /* Threads that keep in step may do so only if the higher block leads. */
    static const Schedule first[PLAIN_SCHEDULES] = {{.strategy = STRATEGY_IN_ORDER},
                                                    {.strategy = STRATEGY_REVERSED},
                                                    {.strategy = STRATEGY_ROUND_ROBIN},
                                                    {.strategy = STRATEGY_ROUND_ROBIN, .seed = 1}};
    static const Strategy then[SCHEDULE_CYCLE] = {STRATEGY_SPLIT, STRATEGY_PRIORITY, STRATEGY_STARVE,
                                                  STRATEGY_AHEAD, STRATEGY_RANDOM,   STRATEGY_PROMPT,
                                                  STRATEGY_LAG,   STRATEGY_HESITATE, STRATEGY_STARVE};
    /* Six digits are enough to tell schedules apart, and can still be typed. */
    uint64_t own = hash_mix(hash_add(seed, index)) % 1000000;
    if (index < PLAIN_SCHEDULES) return first[index];
    return (Schedule){then[(index - G_N_ELEMENTS(first)) % G_N_ELEMENTS(then)], own, .script = NULL};
}

/* Under the first two a wait may never have to last, as where one worker can do all the work. */
bool schedule_outwaits(const Schedule *schedule) {
    Strategy strategy = schedule->strategy;
    return strategy <= STRATEGY_REVERSED || strategy == STRATEGY_STARVE || strategy == STRATEGY_PRIORITY;
}

bool schedule_delays_falls(const Schedule *schedule) {
    return (schedule->seed / 2 + schedule->strategy) % 2;
}

Schedule schedule_other_delays(const Schedule *schedule) {
    return (Schedule){schedule->strategy, schedule->seed ^ 2, NULL, schedule->stale};
}

Schedule schedule_copy(const Schedule *schedule) {
    return (Schedule){schedule->strategy, schedule->seed,
                      schedule->script ? g_array_copy(schedule->script) : NULL, schedule->stale};
}

void schedule_clear(Schedule *schedule) {
    g_clear_pointer(&schedule->script, g_array_unref);
}

/* Such as k1b3w0mffn12: launch 1, block 3, warp 0, lane mask ff, 12 turns. Defaults are left out, and no
 * character means anything to a shell. */
static void format_move(GString *text, const Move *move) {
    if (move->warp.launch) g_string_append_printf(text, "k%u", move->warp.launch);
    g_string_append_printf(text, "b%uw%u", move->warp.block, move->warp.warp);
    if (move->lanes != ALL_LANES) g_string_append_printf(text, "m%x", move->lanes);
    if (move->turns != 1) g_string_append_printf(text, "n%u", move->turns);
}

char *schedule_format(const Schedule *schedule) {
    GString *text = g_string_new(schedule->stale ? STALE_PREFIX : "");
    g_string_append(text, STRATEGY_NAMES[schedule->strategy]);
    if (schedule->seed) g_string_append_printf(text, ":%" G_GUINT64_FORMAT, schedule->seed);
    if (schedule->script) g_string_append_c(text, '/');
    for (guint i = 0; schedule->script && i < schedule->script->len; i++) {
        if (i) g_string_append_c(text, ',');
        format_move(text, &g_array_index(schedule->script, Move, i));
    }
    return g_string_free(text, false);
}

static bool read_field(const char **text, char letter, unsigned base, uint32_t *value) {
    if (**text != letter || !g_ascii_isxdigit((*text)[1])) return false;
    char *end;
    uint64_t number = g_ascii_strtoull(*text + 1, &end, base);
    if (end == *text + 1 || number > UINT32_MAX) return false;
    *value = (uint32_t)number;
    *text = end;
    return true;
}

static bool read_script(const char *text, GArray *script) {
    while (*text) {
        Move move = {.lanes = ALL_LANES, .turns = 1};
        read_field(&text, 'k', 10, &move.warp.launch);
        if (!read_field(&text, 'b', 10, &move.warp.block) || !read_field(&text, 'w', 10, &move.warp.warp))
            return false;
        read_field(&text, 'm', 16, &move.lanes);
        read_field(&text, 'n', 10, &move.turns);
        if (*text && *text++ != ',') return false;
        g_array_append_val(script, move);
    }
    return true;
}

static bool read_schedule(const char *text, Schedule *schedule) {
    schedule->stale = g_str_has_prefix(text, STALE_PREFIX);
    if (schedule->stale) text += strlen(STALE_PREFIX);
    size_t length = strcspn(text, ":/");
    while (strlen(STRATEGY_NAMES[schedule->strategy]) != length ||
           strncmp(STRATEGY_NAMES[schedule->strategy], text, length) != 0)
        if (++schedule->strategy == G_N_ELEMENTS(STRATEGY_NAMES)) return false;
    char *rest = (char *)text + length;
    if (*rest == ':' && g_ascii_isdigit(rest[1])) schedule->seed = g_ascii_strtoull(rest + 1, &rest, 10);
    if (*rest != '/') return !*rest;
    schedule->script = g_array_new(false, false, sizeof(Move));
    return read_script(rest + 1, schedule->script);
}

bool schedule_parse(const char *text, Schedule *schedule, GError **error) {
    *schedule = (Schedule){0};
    if (read_schedule(text, schedule)) return true;
    schedule_clear(schedule);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "'%s' is not a schedule; copy one from a finding, such as in-order or random:42", text);
    return false;
}
