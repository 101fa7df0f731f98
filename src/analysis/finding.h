/* A finding is one bug, told in the user's own source lines. It owns all its parts, and points into no
 * simulation, so it outlives the run that made it. Its strings are raw: whoever shows them makes them safe.
 */
#pragma once

#include "sim/view.h"

typedef enum {
    KIND_BARRIER_DIVERGENCE,
    KIND_BARRIER_COUNT,
    KIND_WARP_MASK,
    KIND_WARP_SPIN,
    KIND_LOCK_CYCLE,
    KIND_LOCK_LEAK,
    KIND_STALE_READ,
    KIND_MISSED_SIGNAL,
    KIND_NOT_RESIDENT,
    KIND_LIVELOCK,
    KIND_ENDLESS_LOOP,
    KIND_STREAM_WAIT,
    KIND_HOST_DEADLOCK,
    KIND_DATA_RACE,
    KIND_UNINITIALIZED_READ,
    KIND_BAD_ACCESS,
    KIND_API_MISUSE,
    KIND_COMPILE_ERROR,
    KIND_CRASH,
    KIND_WRONG_RESULT,
    KIND_LESSON_RULE,
    KIND_UNSUPPORTED, /* with any other reason why we cannot tell; its severity is a warning */
    KIND_COUNT,
} FindingKind;

typedef enum { SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
    char *file;
    uint32_t line, column;
    char *note; /* may be empty */
} Location;

/* One arrow of the wait-for graph, such as "block 0 thread 0", "waits for", "locks[7]". */
typedef struct {
    char *from, *label, *to;
} WaitEdge;

typedef struct {
    FindingKind kind;
    Severity severity;
    bool hangs;          /* the run was proved never to finish */
    bool lacks_fence;    /* of a race: the threads did wait for each other */
    bool gave_up;        /* it came after a wait had run into its limit */
    bool may_be_handled; /* a refused call that a program can fairly try, and then do without */
    bool is_too_wide;    /* a launch was refused for the size of its blocks, or for its grid's y or z */
    bool is_stale;       /* it took a stale value to do the harm */
    bool fails_lessons;  /* a warning that is an error in every lesson which does not accept it */
    uint32_t launch;     /* 1 + that of a library's kernel, in which no line is the user's; or 0 */
    char *message;
    char *schedule;    /* the first that showed it, or NULL */
    GArray *locations; /* of Location; the first is the headline's, and a race's first two are its accesses */
    GPtrArray *notes;  /* of char *: the "=" lines */
    GArray *edges;     /* of WaitEdge, in order along the chain or cycle */
    char *lesson;      /* the id of one that teaches it, or NULL */
    char *ptx;         /* what the compiler made of the loop, or NULL */
} Finding;

const char *finding_kind_name(FindingKind kind);
bool finding_kind_parse(const char *name, FindingKind *kind);

Finding *finding_new(FindingKind kind, Severity severity, const char *format, ...) G_GNUC_PRINTF(3, 4);
Finding *finding_copy(const Finding *finding);
void finding_free(Finding *finding);
/* An unknown line is left out, and a second note for one line joins the first. */
void finding_locate(Finding *finding, SourceLine at, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool finding_has_line(const Finding *finding, SourceLine at);
void finding_note(Finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_edge(Finding *finding, const char *from, const char *label, const char *to);

/* Are two findings the same bug? */
bool findings_alike(const Finding *a, const Finding *b);

/* A list of Finding * that owns them. */
GPtrArray *findings_new(void);
/* Takes `finding`. One of the same kind at the same lines is the same bug: the more severe, or else the
 * earlier, is kept. */
void findings_add(GPtrArray *findings, Finding *finding);
bool findings_have_error(const GPtrArray *findings);
void findings_drop_errors(GPtrArray *findings);
/* Hangs first, then other errors with causes before effects, then warnings; otherwise in the order found. */
void findings_sort(GPtrArray *findings);
