/* The few instructions between fork and exec, for child.c alone. */
#pragma once

#include "run/child.h"

/* Borrows all its parts. */
typedef struct {
    const char *program;
    const char *const *argv;
    char **environment;
    const char *folder; /* or NULL */
    const ChildFd *fds; /* a later one replaces an earlier one of the same number */
    size_t fd_count;
    const Sandbox *sandbox; /* or NULL */
    const int *lifeline;    /* both ends of a pipe: when either is closed, the child's group is killed */
    uint64_t size_limit;    /* or 0 */
    int farewell;           /* the signal that does that */
    bool fixed_addresses;
} Spawn;

/* The child, which leads a new session; or -1, with errno set. */
pid_t spawn(const Spawn *plan);
