#include "course/lesson.h"

#include "base/paths.h"
#include "base/text.h"
#include "course/folder.h"
#include "course/lesson_parts.h"
#include "course/workspace.h"
#include "run/compile.h"

G_DEFINE_QUARK(course - error, course_error)

static void lesson_free(Lesson *lesson) {
    char *strings[] = {lesson->id,     lesson->title,      lesson->chapter,   lesson->story,
                       lesson->goal,   lesson->question,   lesson->debrief,   lesson->explanation,
                       lesson->folder, lesson->manifest,   lesson->starter,   lesson->harness,
                       lesson->sealed, lesson->gpu_record, lesson->solutions, lesson->reference,
                       lesson->fails,  lesson->arch,       lesson->reminder};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) g_free(strings[i]);
    for (int i = 0; i < LESSON_HINTS; i++) g_free(lesson->hints[i]);
    char **lists[] = {lesson->choices, lesson->teaches, lesson->raise, lesson->accept};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) g_strfreev(lists[i]);
    GArray *arrays[] = {lesson->sizes, lesson->more_sizes, lesson->gpu_sizes, lesson->comparisons,
                        lesson->rules};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        if (arrays[i]) g_array_unref(arrays[i]);
    g_free(lesson);
}

bool lesson_id_is_valid(const char *id) {
    return g_ascii_isalnum(*id) && id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

static bool exists(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) return true;
    g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK, "%s is missing; every lesson needs one", path);
    return false;
}

static bool find_files(Lesson *lesson, GError **error) {
    lesson->manifest = g_build_filename(lesson->folder, MANIFEST_NAME, NULL);
    lesson->starter = g_build_filename(lesson->folder, "starter.cu", NULL);
    lesson->harness = g_build_filename(lesson->folder, "harness.cpp", NULL);
    lesson->sealed = g_build_filename(lesson->folder, "reference" COMPILE_EXPORT_SUFFIX, NULL);
    if (!g_file_test(lesson->sealed, G_FILE_TEST_EXISTS)) {
        g_clear_pointer(&lesson->sealed, g_free);
        lesson->solutions = g_build_filename(lesson->course->root, "solutions", lesson->id, NULL);
        lesson->reference = g_build_filename(lesson->solutions, "reference.cu", NULL);
    }
    return exists(lesson->manifest, error) && exists(lesson->starter, error) &&
           exists(lesson->harness, error) && exists(lesson_reference_input(lesson), error);
}

static bool check_id(const Course *course, const char *folder, GError **error) {
    const Lesson *twin = course_find(course, path_name(folder), NULL);
    if (twin)
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK, "%s has the same id as %s; rename one of them",
                    folder, twin->folder);
    else if (!lesson_id_is_valid(path_name(folder)))
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK,
                    "%s: a lesson's folder is its id; name it with lower-case letters, digits and hyphens",
                    folder);
    else
        return true;
    return false;
}

static bool load_lesson(Course *course, const char *folder, const char *chapter, uint32_t number,
                        GError **error) {
    if (!check_id(course, folder, error)) return false;
    Lesson *lesson = g_new(Lesson, 1);
    *lesson = (Lesson){.course = course,
                       .id = g_strdup(path_name(folder)),
                       .folder = g_strdup(folder),
                       .chapter = g_strdup(chapter),
                       .chapter_number = number};
    g_ptr_array_add(course->lessons, lesson);
    return find_files(lesson, error) && manifest_read(lesson, error) && lesson_text_read(lesson, error) &&
           gpu_record_read(lesson, error);
}

/* The heading of chapter.md, or else the folder's name. */
static char *chapter_title(const char *folder) {
    g_autofree char *path = g_build_filename(folder, "chapter.md", NULL);
    g_autofree char *text = text_read(path, NULL);
    if (!text) return g_strdup(path_name(folder) + strspn(path_name(folder), "0123456789-"));
    const char *title = text + strspn(text, "# \t\n");
    return g_strchomp(g_strndup(title, strcspn(title, "\n")));
}

static bool load_chapter(Course *course, const char *folder, GError **error) {
    if (g_str_equal(path_name(folder), "include")) return true;
    uint32_t number = (uint32_t)g_ascii_strtoull(path_name(folder), NULL, 10);
    g_autofree char *misplaced = g_build_filename(folder, MANIFEST_NAME, NULL);
    if (!g_ascii_isdigit(*path_name(folder)) || g_file_test(misplaced, G_FILE_TEST_EXISTS)) {
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK,
                    "%s is not a chapter; put each lesson in lessons/NN-chapter/ID/", folder);
        return false;
    }
    g_autofree char *title = chapter_title(folder);
    g_auto(GStrv) lessons = folder_list(folder, G_FILE_TEST_IS_DIR);
    for (char **lesson = lessons; *lesson; lesson++)
        if (!load_lesson(course, *lesson, title, number, error)) return false;
    return true;
}

static int by_place(const void *a, const void *b) {
    const Lesson *x = *(Lesson *const *)a, *y = *(Lesson *const *)b;
    if (x->chapter_number != y->chapter_number) return x->chapter_number < y->chapter_number ? -1 : 1;
    return (x->order > y->order) - (x->order < y->order);
}

char *course_locate(const char *pack) {
    if (!pack) pack = g_getenv("TUTOR_PACK");
    if (pack && *pack) return g_canonicalize_filename(pack, NULL);
    g_autofree char *lessons = paths_data("lessons");
    return g_path_get_dirname(lessons);
}

Course *course_load(const char *pack, GError **error) {
    g_autoptr(Course) course = g_new0(Course, 1);
    course->root = course_locate(pack);
    course->include = paths_data("lessons/include");
    course->lessons = g_ptr_array_new_with_free_func((GDestroyNotify)lesson_free);
    g_autofree char *folder = g_build_filename(course->root, "lessons", NULL);
    g_auto(GStrv) chapters = folder_list(folder, G_FILE_TEST_IS_DIR);
    for (char **chapter = chapters; *chapter; chapter++)
        if (!load_chapter(course, *chapter, error)) return NULL;
    if (course->lessons->len == 0) {
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_USAGE,
                    "%s is not a pack of lessons: it has no lessons/NN-chapter/ID/", course->root);
        return NULL;
    }
    g_ptr_array_sort(course->lessons, by_place);
    for (guint i = 0; i < course->lessons->len; i++) ((Lesson *)course->lessons->pdata[i])->index = i;
    g_autofree char *own = g_build_filename(folder, "guide.md", NULL),
                    *stock = paths_data("lessons/guide.md");
    course->guide = text_read(g_file_test(own, G_FILE_TEST_EXISTS) ? own : stock, NULL);
    return g_steal_pointer(&course);
}

void course_free(Course *course) {
    if (!course) return;
    g_free(course->root);
    g_free(course->include);
    g_free(course->guide);
    g_ptr_array_unref(course->lessons);
    g_free(course);
}

const Lesson *course_find(const Course *course, const char *id, GError **error) {
    g_autofree const char **ids = g_new0(const char *, course->lessons->len + 1);
    for (guint i = 0; i < course->lessons->len; i++) {
        const Lesson *lesson = course->lessons->pdata[i];
        if (g_str_equal(lesson->id, id)) return lesson;
        ids[i] = lesson->id;
    }
    const char *nearest = error ? text_nearest(id, ids) : NULL;
    if (nearest)
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_USAGE, "there is no lesson '%s'; did you mean '%s'?",
                    id, nearest);
    else
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_USAGE,
                    "there is no lesson '%s'; `%s list` shows them all", id, paths_command());
    return NULL;
}

static Listing listing(char *const *entries, FindingKind of, const char *text) {
    const char *kind = finding_kind_name(of);
    Listing best = UNLISTED;
    for (; *entries; entries++) {
        if (!g_str_has_prefix(*entries, kind)) continue;
        const char *words = *entries + strlen(kind);
        words += strspn(words, " :");
        if (strstr(text, words)) best = MAX(best, *words ? LISTED_BY_WORDS : LISTED_BY_KIND);
    }
    return best;
}

Listing finding_listing(char *const *entries, const Finding *finding) {
    return listing(entries, finding->kind, finding->message);
}

static const Lesson *first_teaching(const Course *course, FindingKind kind, const char *text,
                                    Listing wanted) {
    for (guint i = 0; i < course->lessons->len; i++) {
        const Lesson *lesson = course->lessons->pdata[i];
        if (listing(lesson->teaches, kind, text) == wanted) return lesson;
    }
    return NULL;
}

/* What is said at a line may give the cause, as of a wait that gave up, where the message gives the effect.
 */
const Lesson *course_teaching(const Course *course, const Finding *finding) {
    const Lesson *lesson = NULL;
    for (guint i = 0; !lesson && i < finding->locations->len; i++)
        lesson = first_teaching(course, finding->kind, g_array_index(finding->locations, Location, i).note,
                                LISTED_BY_WORDS);
    if (!lesson) lesson = first_teaching(course, finding->kind, finding->message, LISTED_BY_WORDS);
    for (guint i = 0; !lesson && i < finding->notes->len; i++)
        lesson = first_teaching(course, finding->kind, finding->notes->pdata[i], LISTED_BY_WORDS);
    return lesson ? lesson : first_teaching(course, finding->kind, finding->message, LISTED_BY_KIND);
}

const char *lesson_reference_input(const Lesson *lesson) {
    return lesson->sealed ? lesson->sealed : lesson->reference;
}

uint32_t lesson_largest_size(const Lesson *lesson) {
    uint32_t largest = 0;
    for (guint i = 0; i < lesson->sizes->len; i++)
        largest = MAX(largest, g_array_index(lesson->sizes, uint32_t, i));
    return largest;
}

Comparison lesson_comparison(const Lesson *lesson, const char *buffer) {
    for (guint i = 0; i < lesson->comparisons->len; i++) {
        Comparison comparison = g_array_index(lesson->comparisons, Comparison, i);
        if (g_str_equal(comparison.buffer, buffer)) return comparison;
    }
    return (Comparison){.kind = COMPARE_EXACT};
}

static void add_file(GChecksum *sum, const char *path) {
    g_autofree char *hash = file_hash(path);
    g_autofree char *line = g_strdup_printf("%s %s\n", path_name(path), hash ? hash : "-");
    g_checksum_update(sum, (const guchar *)line, -1);
}

static void add_headers(GChecksum *sum, const char *folder) {
    g_auto(GStrv) paths = folder_list(folder, G_FILE_TEST_IS_REGULAR);
    for (char **path = paths; *path; path++)
        if (is_header(*path)) add_file(sum, *path);
}

char *lesson_fingerprint(const Lesson *lesson) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_file(sum, lesson->manifest);
    add_file(sum, lesson->harness);
    add_file(sum, lesson_reference_input(lesson));
    add_headers(sum, lesson->course->include);
    add_headers(sum, lesson->folder);
    if (lesson->solutions) add_headers(sum, lesson->solutions);
    return g_strdup(g_checksum_get_string(sum));
}
