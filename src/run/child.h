/* Child processes. Each leads a process group of its own, which the kernel kills when the tutor ends in any
 * way, SIGKILL included. Starting one costs about a millisecond, from any thread, however large the tutor has
 * grown. The thread that starts a child must outlive it. */
#pragma once

#include "run/confine.h"

#include <gio/gio.h>

enum {
    CHILD_RESULTS_FD = 3,
    CHILD_MAX_FD = 255,             /* the highest number that a descriptor can be given in the child */
    CHILD_OUTPUT_LIMIT = 1 << 20,   /* more than anyone reads; a print in an endless loop fills it at once */
    CHILD_RESULTS_LIMIT = 64 << 20, /* a hundred times the outputs of the largest lesson */
};

/* The child gets our descriptor `from` under the number `to`. Ours stays open, and stays the caller's. */
typedef struct {
    int from, to;
} ChildFd;

/* Borrows all its parts. Zero is the default of each. */
typedef struct {
    const char *const *argv;        /* a name without a slash is looked up in PATH */
    const char *const *environment; /* "NAME=value" sets and "NAME" removes; ends with NULL, or is NULL */
    bool fresh_environment;         /* start from an empty environment, not from ours */
    const char *folder;             /* to run in */
    const ChildFd *fds; /* stdin is /dev/null, and stdout and stderr are captured, unless named here */
    size_t fd_count;
    bool results;         /* also capture CHILD_RESULTS_FD, and put its number in $TUTOR_RESULTS_FD */
    bool separate_errors; /* capture stderr apart from stdout */
    size_t output_limit;  /* in place of CHILD_OUTPUT_LIMIT; the rest is read and dropped */
    uint64_t size_limit;  /* in bytes, on the address space of each process and on each file that it writes */
    int farewell; /* the signal that it gets when the tutor ends, for one that must tidy up; else SIGKILL */
    bool fixed_addresses; /* the same in every run, as are the thread ids that are made from them */
    GBytes *input;        /* for stdin */
    const Confinement *confinement;
    /* With a confinement, these go to sandbox_new. argv[0] is always readable. */
    ConfineRole role;
    const char *const *readable;
    const char *scratch;
} ChildSpec;

/* Owns its parts. */
typedef struct {
    int status;     /* the exit status, or 128 + signal */
    int signal;     /* that ended it, or 0 */
    bool timed_out; /* set by child_run */
    bool output_cut, results_cut;
    GBytes *output, *errors, *results; /* each is followed by a NUL that its size leaves out */
    char *breach;                      /* the limit of its confinement that it was killed for, or NULL */
    double seconds, cpu_seconds;
} ChildResult;

typedef enum { CHILD_EXITED, CHILD_READABLE, CHILD_TIMED_OUT, CHILD_CANCELLED } ChildEvent;

typedef struct Child Child;

/* NULL if the program could not be started. */
Child *child_start(const ChildSpec *spec, GError **error);
GPid child_pid(const Child *child);

/* Collects the child's output until `fd` (or -1 for none) is readable or closed, the child exits, `seconds`
 * pass (negative for never; 0 only collects) or `cancellable` (or NULL) fires. Kills nothing. */
ChildEvent child_wait(Child *child, int fd, double seconds, GCancellable *cancellable);

/* Kills whatever is left of the group, waits for the child and frees it. `result` may be NULL. */
void child_finish(Child *child, ChildResult *result);

/* All three steps. False, with nothing in `result`, if it could not start or was cancelled. */
bool child_run(const ChildSpec *spec, double seconds, GCancellable *cancellable, ChildResult *result,
               GError **error);

/* The output as a string, which the result owns. */
const char *child_output(const ChildResult *result);
void child_result_clear(ChildResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChildResult, child_result_clear)
