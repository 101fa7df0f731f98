/* A pack of lessons, loaded from its folder; docs/author.md defines the format. A course owns its lessons and
 * all their parts, and never changes once loaded, so threads may share it. Paths are absolute. */
#pragma once

#include "analysis/finding.h"
#include "sim/device.h"

/* Wrong usage, or a faulty pack, as opposed to a failure of the machine. */
#define COURSE_ERROR (course_error_quark())
GQuark course_error_quark(void);
typedef enum { COURSE_ERROR_USAGE, COURSE_ERROR_PACK } CourseError;

enum { LESSON_FORMAT = 1, LESSON_HINTS = 3 };

typedef struct Course Course;

typedef enum { COMPARE_EXACT, COMPARE_TOLERANCE, COMPARE_ANY_ORDER, COMPARE_INVARIANT } CompareKind;

typedef struct {
    char *buffer;
    CompareKind kind;
    double tolerance;
    uint32_t record; /* elements that move together, in any order */
} Comparison;

typedef struct {
    char *name, *when, *require, *message; /* `when` may be NULL */
    bool is_for_long_size;
} Rule;

typedef enum { MANY_NOTHING, MANY_THREADS, MANY_BLOCKS, MANY_LANES } Many;

typedef struct {
    const Course *course;
    uint32_t index; /* in course->lessons */
    char *id, *title;
    char *chapter; /* its title */
    uint32_t chapter_number, order;

    /* Markdown. The debrief is NULL in a student edition. */
    char *story, *goal, *question, *explanation, *hints[LESSON_HINTS], *debrief;
    char **choices;
    uint32_t answer;  /* the right choice, counted from 1 */
    char *reminder;   /* for a fix that finishes and is wrong, or NULL */
    char *gpu_record; /* a sentence on what the starter did on a real GPU, or NULL if never measured */

    char *folder, *manifest, *starter, *harness;
    char *solutions, *reference; /* NULL in a student edition, which has `sealed` in their place */
    char *sealed;                /* the compiled reference, or NULL */

    char **teaches;                         /* kinds, each perhaps with words of a message */
    GArray *sizes, *more_sizes, *gpu_sizes; /* of uint32_t */
    uint32_t small, long_size, huge_size;   /* the last two may be 0 */
    char *fails;
    uint32_t fails_line; /* or 0 */

    DeviceModel models[2];
    uint32_t model_count;
    const DeviceProfile *profile, *other_profile; /* the latter may be NULL */
    uint32_t resident, schedules, budget;
    char *arch;
    char **raise, **accept; /* each "KIND" or "KIND: words of the message" */
    GArray *comparisons;    /* of Comparison */
    GArray *rules;          /* of Rule */
    Many many;
    bool host_work;
} Lesson;

struct Course {
    char *root;
    char *include;      /* the folder of harness.h */
    GPtrArray *lessons; /* of Lesson *, in course order; never empty */
    char *guide;        /* the field guide in Markdown, or NULL */
};

/* The root of a pack: `pack`, or if that is NULL $TUTOR_PACK, or else the stock course. The caller frees it.
 */
char *course_locate(const char *pack);
Course *course_load(const char *pack, GError **error);
void course_free(Course *course);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Course, course_free)

/* The error suggests the nearest id. */
const Lesson *course_find(const Course *course, const char *id, GError **error);
/* How a list of a manifest, such as `raise`, names a finding. */
typedef enum { UNLISTED, LISTED_BY_KIND, LISTED_BY_WORDS } Listing;
Listing finding_listing(char *const *entries, const Finding *finding);
/* The first lesson that teaches it by words of its message, or else by its kind; or NULL. */
const Lesson *course_teaching(const Course *course, const Finding *finding);

bool lesson_id_is_valid(const char *id);
/* The path of the reference as the compiler takes it: its source, or else sealed. */
const char *lesson_reference_input(const Lesson *lesson);
uint32_t lesson_largest_size(const Lesson *lesson);
/* How `buffer` is compared. */
Comparison lesson_comparison(const Lesson *lesson, const char *buffer);

/* A hash, in hex, of all in the lesson that can change a verdict, but not its text. The caller frees it. */
char *lesson_fingerprint(const Lesson *lesson);
