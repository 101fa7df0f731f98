/* One wait-for graph over host threads and the work in streams, and the words for its parts. Private to
 * analysis/host_*.c. A graph borrows its host; every returned string is the caller's. */
#pragma once

#include "analysis/host.h"
#include "host/state.h"

/* One of the two is set. */
typedef struct {
    const Thread *thread;
    const Work *work;
} Node;

typedef enum {
    ARROW_CALL,     /* a thread in a CUDA call, or asking in a loop, for work */
    ARROW_LOCK,     /* a thread for the holder of a lock */
    ARROW_THREAD,   /* a join, or an OpenMP barrier */
    ARROW_NEED,     /* queued work for earlier work */
    ARROW_FUNCTION, /* a host function for the thread that runs it, or for the one that runs before it */
    ARROW_ROOM,     /* a kernel with no block on the device, for one that fills it */
    ARROW_RESCUE,   /* a poll or a wait for a signal, for whoever would end it */
} ArrowKind;

typedef struct {
    ArrowKind kind;
    Node from, to;
    const Hold *hold;
    NeedKind need;
    const Rescue *rescue;
} Arrow;

typedef struct {
    const Host *host;
    const GArray *rescues; /* or NULL */
    bool loops_wait;       /* threads in loops are proved, or suspected, to be waiting */
    GArray *polls;         /* of GroupView, if the device is stuck */
} Graph;

/* host_graph.c */
Graph wait_graph_new(const Host *host, const GArray *rescues);
void wait_graph_clear(Graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, wait_graph_clear)
/* Arrays of Arrow. The first is the shortest cycle, or NULL; the second follows first arrows as far as they
 * go. */
GArray *graph_cycle(const Graph *graph);
GArray *graph_chain(const Graph *graph, Node from);
const GroupView *graph_poll(const Graph *graph, const Work *kernel); /* or NULL */
bool kernel_has_no_room(const Graph *graph, const Work *kernel);
bool thread_is_waiting(const Thread *thread); /* alive, and not idle */

/* host_names.c */
char *lock_name(const Host *host, SyncKind kind, uint64_t object, HostSite site);
char *watched_name(const Host *host, uint64_t address);
const char *node_name(Node node);
/* What a thread is doing: "waits in cudaFree", "spins on flag". */
char *thread_doing(const Host *host, const Thread *thread);
HostSite thread_site(const Thread *thread);
/* Adds the line, and the user's lines that called it. */
void locate_site(Finding *finding, const Host *host, HostSite site, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void locate_callers(Finding *finding, const SourceLine *lines, size_t count); /* all but the first */
/* Adds a note for each group of waiting threads that `told` (of Arrow; may be NULL) does not start from. */
void note_other_threads(Finding *finding, const Host *host, const GArray *told);

/* host_story.c */
void tell_arrows(Finding *finding, const Graph *graph, const GArray *arrows);
Finding *cycle_finding(const Graph *graph, const GArray *cycle);
Finding *crowding_finding(const Graph *graph, const Work *crowded); /* a kernel that has no room */

/* host_hang.c */
void explain_stuck(const Host *host, const GArray *rescues, GPtrArray *findings);
void explain_suspicion(const Host *host, const GArray *rescues, GPtrArray *findings);

/* host_races.c */
void explain_host_races(const Host *host, GPtrArray *findings);
