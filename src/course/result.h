/* What the judge found out about one file. A result owns all its parts, and points into no lesson or run. Its
 * strings are raw: whoever shows them makes them safe. */
#pragma once

#include "analysis/finding.h"

#include <jansson.h>

/* Each value is the exit status that it gives. */
typedef enum { VERDICT_PASS = 0, VERDICT_FAIL = 1, VERDICT_ERROR = 3, VERDICT_INCONCLUSIVE = 4 } Verdict;

typedef enum { ON_GPU_SKIPPED, ON_GPU_OK, ON_GPU_WRONG, ON_GPU_HANG, ON_GPU_ERROR } OnGpu;

/* For partial credit. Each needs `compiles`, and none is given to a file that breaks a lesson's rule, since
 * an empty kernel terminates and has no race. `race_free` and `correct` also need `terminates`. */
typedef struct {
    bool compiles, terminates, race_free, correct;
} Credit;

typedef struct {
    Verdict verdict;
    char *error;           /* what failed, if the verdict is VERDICT_ERROR */
    bool lesson_is_faulty; /* that was the lesson, and not the machine; not in the JSON */
    char *lesson;          /* its id, or NULL for a program */
    char *file;            /* as it was given; a program's first */
    char *hash;            /* SHA-256 of that file as it was judged, in hex; NULL if it could not be read */
    char *replay; /* the words after `replay` that show this again, quoted for a shell; may be NULL */
    GPtrArray *findings;
    GHashTable *excerpts;  /* see result_excerpt */
    char *output;          /* what the program printed, as safe text; may be NULL */
    char *compiler_output; /* likewise */
    Credit credit;

    bool simulated;
    uint32_t schedules;   /* tried */
    GArray *seeds;        /* of uint64_t: a lesson's input seeds, or a program's one seed */
    char *model, *device; /* the model is the last one tried, so the one that failed if any did */

    struct {
        OnGpu outcome;
        char *device, *reason;      /* each may be NULL; the reason is a line for people */
        char *post_mortem;          /* lines for people, or NULL */
        json_t *post_mortem_detail; /* the same for programs, or NULL */
        bool can_insist; /* it was skipped to spare a display, and the learner may ask for one run */
    } gpu;

    struct {
        double compile, simulate, gpu;
    } seconds;
    bool cached;
    bool altered; /* options replaced the lesson's own settings, so this is no grade */
    char *tutor_version, *toolkit_version; /* the latter is NULL if there is no toolkit */
} Result;

Result *result_new(void);
Result *result_copy(const Result *result);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* Gives it VERDICT_ERROR. */
void result_set_error(Result *result, const char *message);

const char *verdict_name(Verdict verdict);
const char *on_gpu_name(OnGpu outcome);

/* The source line of a finding's location as it was when judged, or NULL. */
const char *result_excerpt(const Result *result, const Location *location);
void result_set_excerpt(Result *result, const Location *location, const char *text);
/* Reads those lines, for every finding. */
void result_take_excerpts(Result *result);

/* The document that docs/cli.md describes; the caller owns it. It reads back to an equal result. */
json_t *result_to_json(const Result *result);
/* NULL if `json` is not such a document. */
Result *result_from_json(const json_t *json);
/* A JSON string from any bytes, or null from NULL. */
json_t *json_text(const char *text);
