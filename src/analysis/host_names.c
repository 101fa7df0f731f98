/* The user's own names for memory and locks, and the words for what a thread is doing. Names come from the
 * symbol table where there is one, and else from the text of the line. They are for people only: no verdict
 * rests on them.
 */
#include "analysis/host_graph.h"

enum {
    CALLERS = 2,             /* shown after a line; more is a backtrace, not an explanation */
    LABEL_LIMIT = 1024,      /* call stacks that allocate; only recursion makes more */
    DECLARATION_REACH = 200, /* lines searched for the type of a pointer */
    OTHER_GROUPS = 4,        /* of bystanders */
};

#define ALLOCATOR "cuda(?:Malloc|HostAlloc|HostRegister)\\w*\\s*\\("
#define EXPRESSION "([A-Za-z_]\\w*(?:(?:\\.|->)\\w+|\\[[^][]*\\])*)"

#define LOCK_IN_LINE                                                                                         \
    "(?:lock_guard|unique_lock|scoped_lock|shared_lock)[^(){};]*[({]\\s*" EXPRESSION "\\s*[)}]|" EXPRESSION  \
    "(?:\\.|->)(?:try_)?lock\\w*\\(|lock\\s*\\(\\s*&" EXPRESSION
#define WAIT_IN_LINE EXPRESSION "(?:\\.|->)(?:\\w*wait\\w*|acquire|get)\\(|wait\\s*\\(\\s*&" EXPRESSION

/* The last group that matched, of the first match. */
static char *find_in_text(const char *text, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match)) return NULL;
    return g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
}

static char *find_in_line(const Host *host, SourceLine at, const char *pattern) {
    return at.file ? find_in_text(host_lines_text(host->config.lines, at), pattern) : NULL;
}

static uint32_t size_of_type(const char *type) {
    static const struct {
        const char *names;
        uint32_t size;
    } TYPES[] = {{" char bool int8_t uint8_t ", 1},
                 {" short half __half int16_t uint16_t ", 2},
                 {" int unsigned float uint int32_t uint32_t ", 4},
                 {" long double size_t int64_t uint64_t ", 8}};
    g_autofree char *word = g_strdup_printf(" %s ", type);
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (strstr(TYPES[i].names, word)) return TYPES[i].size;
    return 0;
}

/* From the nearest declaration of the pointer at or above the line; 0 unless it is of a plain type. */
static uint32_t element_size(const Host *host, SourceLine at, const char *name) {
    g_autofree char *member = find_in_text(name, "(\\w+)(?:\\[[^][]*\\])*$");
    g_autofree char *pattern = g_strdup_printf(
        "(?:^|[;{(])\\s*(?:\\w+\\s+)*?(\\w+)\\s*(?:[*\\w][^;(){}]*,\\s*)?\\*\\s*%s\\s*[,;=[]", member);
    for (uint32_t looked = 0; at.line && looked < DECLARATION_REACH; at.line--, looked++) {
        const char *text = host_lines_text(host->config.lines, at);
        g_autofree char *type = strstr(text, member) ? find_in_text(text, pattern) : NULL;
        if (type) return size_of_type(type);
    }
    return 0;
}

/* For all that one call stack allocated. */
typedef struct {
    HostSite site;
    SourceLine lines[2]; /* the allocating line, and its caller */
    char *name;
    uint32_t element_size;
} Label;

static void label_clear(void *data) {
    g_free(((Label *)data)->name);
}

/* Of the pointers that a line sets from calls, as in `int *a = ints(1), *b = ints(2);`, the one at `index`.
 */
static char *assigned_pointer(const Host *host, SourceLine at, guint index) {
    if (!at.file) return NULL;
    g_autoptr(GRegex) regex = g_regex_new("(?:\\*|\\bauto\\s)\\s*(\\w+)\\s*=[^=,;]*\\(", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found = g_regex_match(regex, host_lines_text(host->config.lines, at), 0, &match);
    for (; found && index > 0; index--) found = g_match_info_next(match, NULL);
    return found ? g_match_info_fetch(match, 1) : NULL;
}

static bool same_line(SourceLine a, SourceLine b) {
    return a.file == b.file && a.line == b.line;
}

/* In a helper every buffer has the same name, and it is the caller's variable or line that tells them apart.
 * A line with two allocations on it does not say which is which. */
static void name_label(const Host *host, const GArray *labels, Label *label) {
    guint earlier = 0;
    bool in_helper = false;
    for (guint i = 0; i < labels->len; i++) {
        const Label *other = &g_array_index(labels, Label, i);
        earlier += other < label && same_line(other->lines[1], label->lines[1]);
        in_helper |=
            same_line(other->lines[0], label->lines[0]) && !same_line(other->lines[1], label->lines[1]);
    }
    SourceLine at = label->lines[1];
    char *name = assigned_pointer(host, at, earlier);
    if (!name && in_helper) name = find_in_line(host, at, "^[^&]*\\(\\s*&\\s*" EXPRESSION "[^&]*$");
    if (!name && !in_helper)
        name = find_in_line(host, at = label->lines[0],
                            "^(?!.*" ALLOCATOR ".*" ALLOCATOR ").*" ALLOCATOR "\\s*"
                            "(?:\\([^()]*\\)\\s*|\\w+_cast<[^()]*>\\s*\\()?&?\\s*" EXPRESSION "\\s*[,)]");
    label->element_size = name ? element_size(host, at, name) : 0;
    const char *how = in_helper ? "by the call on" : "on";
    label->name = name || !at.file ? name : g_strdup_printf("the memory allocated %s line %u", how, at.line);
}

static Label *label_at(GArray *labels, uint64_t site) {
    for (guint i = 0; i < labels->len; i++)
        if (g_array_index(labels, Label, i).site == site) return &g_array_index(labels, Label, i);
    return NULL;
}

void name_allocations(const Host *host) {
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(Label));
    g_array_set_clear_func(labels, label_clear);
    const AllocationView *view = NULL;
    for (uint32_t i = 0; (view = device_allocation(host->device, i)) && labels->len < LABEL_LIMIT; i++) {
        if (view->name || view->is_variable || label_at(labels, view->origin)) continue;
        Label label = {.site = (HostSite)view->origin};
        host_site_lines(host, label.site, label.lines, G_N_ELEMENTS(label.lines));
        g_array_append_val(labels, label);
    }
    for (guint i = 0; i < labels->len; i++) name_label(host, labels, &g_array_index(labels, Label, i));
    for (uint32_t i = 0; (view = device_allocation(host->device, i)); i++) {
        const Label *label = view->name || view->is_variable ? NULL : label_at(labels, view->origin);
        if (label && label->name) device_name(host->device, view->base, label->name, label->element_size);
    }
}

static const char *variable_at(const Host *host, uint64_t address) {
    return host->config.lines ? host_lines_variable(host->config.lines, address) : NULL;
}

char *lock_name(const Host *host, SyncKind kind, uint64_t object, HostSite site) {
    const char *const prefix = ".gomp_critical_user_", *noun = sync_noun(kind);
    if (kind == SYNC_CRITICAL) return g_strdup(noun);
    const char *variable = variable_at(host, object);
    if (variable && g_str_has_prefix(variable, prefix))
        return g_strdup_printf("the critical section `%s`", variable + strlen(prefix));
    const char *pattern = kind <= SYNC_ONCE ? LOCK_IN_LINE : WAIT_IN_LINE;
    g_autofree char *written = variable ? NULL : find_in_line(host, host_site_line(host, site), pattern);
    const char *name = variable ? variable : written;
    if (!name) return g_strdup(noun);
    return kind == SYNC_FUTEX ? g_strdup_printf("`%s`", name)
                              : g_strdup_printf("the%s `%s`", strchr(noun, ' '), name);
}

char *watched_name(const Host *host, uint64_t address) {
    if (is_device_address(address)) return device_describe_address(host->device, address);
    const char *variable = variable_at(host, address);
    return variable ? g_strdup(variable) : g_strdup("a host variable");
}

const char *node_name(Node node) {
    return node.thread ? node.thread->name : node.work->subject;
}

HostSite thread_site(const Thread *thread) {
    if (thread_is_asking(thread)) return thread->query_site;
    return thread_is_in_loop(thread) && thread->watched && thread->watch_site ? thread->watch_site
                                                                              : thread->site;
}

static char *blocked_doing(const Host *host, const Thread *thread) {
    const char *other = host_thread_name(host, thread->sync.other);
    switch (thread->sync.kind) {
    case SYNC_JOIN: return g_strdup_printf("waits for %s to end", other);
    case SYNC_TEAM_END: return g_strdup_printf("waits for %s at the end of the parallel region", other);
    case SYNC_TEAM_BARRIER: return g_strdup_printf("waits for %s at an OpenMP barrier", other);
    default: break;
    }
    g_autofree char *name = lock_name(host, thread->sync.kind, thread->sync.object, thread->site);
    return g_strdup_printf("waits %s %s", thread->sync.kind <= SYNC_ONCE ? "for" : "on", name);
}

char *thread_doing(const Host *host, const Thread *thread) {
    if (!thread_is_waiting(thread)) return g_strdup("has finished");
    if (thread->state == THREAD_WAITING)
        return g_str_equal(thread->call, "exit") ? g_strdup("waits, as the program ends,")
                                                 : g_strdup_printf("waits in %s", thread->call);
    if (thread_is_asking(thread)) return g_strdup_printf("keeps calling %s", thread->query_call);
    if (!thread_is_in_loop(thread)) return blocked_doing(host, thread);
    if (thread->loop_call && !thread->watched) return g_strdup_printf("keeps calling %s", thread->loop_call);
    if (thread->tried) return g_strdup("keeps trying a lock");
    if (!thread->watched)
        return g_strdup(thread->state == THREAD_READY ? "runs in a loop" : "sleeps in a loop");
    g_autofree char *name = watched_name(host, thread->watched);
    return g_strdup_printf("spins on %s", name);
}

/* "line 12", or "line 12 of lock.h" when that is not the file being shown. */
static char *line_phrase(SourceLine at, const char *shown) {
    if (!shown || g_str_equal(at.file, shown)) return g_strdup_printf("line %u", at.line);
    g_autofree char *name = g_path_get_basename(at.file);
    return g_strdup_printf("line %u of %s", at.line, name);
}

void locate_callers(Finding *finding, const SourceLine *lines, size_t count) {
    for (size_t i = 1; i < count; i++) {
        g_autofree char *callee = line_phrase(lines[i - 1], lines[i].file);
        finding_locate(finding, lines[i], "leads to %s", callee);
    }
}

void locate_site(Finding *finding, const Host *host, HostSite site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    SourceLine lines[1 + CALLERS];
    size_t count = host_site_lines(host, site, lines, G_N_ELEMENTS(lines));
    if (count) finding_locate(finding, lines[0], "%s", note);
    locate_callers(finding, lines, count);
}

static bool is_told(const GArray *told, const Thread *thread) {
    for (guint i = 0; told && i < told->len; i++) {
        const Arrow *arrow = &g_array_index(told, Arrow, i);
        if (arrow->from.thread == thread || arrow->to.thread == thread) return true;
    }
    return false;
}

static bool stand_together(const Host *host, const Thread *a, const Thread *b) {
    return a->state == b->state &&
           host_site_line(host, thread_site(a)).line == host_site_line(host, thread_site(b)).line;
}

static void note_group(Finding *finding, const Host *host, const Thread *first, guint more) {
    g_autofree char *doing = thread_doing(host, first);
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, "%s %s", first->name, doing);
    if (g_str_has_suffix(note->str, ",")) g_string_append(note, " for the device");
    SourceLine at = host_site_line(host, thread_site(first));
    const char *shown = finding->locations->len ? g_array_index(finding->locations, Location, 0).file : NULL;
    g_autofree char *place = at.file ? line_phrase(at, shown) : NULL;
    if (place) g_string_append_printf(note, " on %s", place);
    if (more)
        g_string_append_printf(note, more == 1 ? ", as does %u more thread" : ", as do %u more threads",
                               more);
    finding_note(finding, "%s", note->str);
}

void note_other_threads(Finding *finding, const Host *host, const GArray *told) {
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < host->live->len; i++)
        if (thread_is_waiting(host->live->pdata[i]) && !is_told(told, host->live->pdata[i]))
            g_ptr_array_add(others, host->live->pdata[i]);
    for (int group = 0; group < OTHER_GROUPS && others->len; group++) {
        const Thread *first = g_ptr_array_remove_index(others, 0);
        guint before = others->len;
        for (guint i = others->len; i-- > 0;)
            if (stand_together(host, first, others->pdata[i])) g_ptr_array_remove_index(others, i);
        note_group(finding, host, first, before - others->len);
    }
}
