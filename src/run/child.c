#include "run/child.h"

#include "run/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 65536,  /* all that a pipe holds by default */
    FINAL_READS = 32,   /* more than the largest pipe holds, should a stray process go on writing */
    EXIT_POLL_MS = 2,   /* how often to look for an exit on kernels before 5.3, which have no pidfd */
    BUSY_RETRIES = 200, /* see start_program */
};

typedef enum { STREAM_OUTPUT, STREAM_ERRORS, STREAM_RESULTS, STREAM_COUNT } StreamName;

typedef struct {
    int fd;
    GString *text;
    size_t limit;
    bool cut;
} Stream;

struct Child {
    pid_t pid;
    int pidfd, lifeline[2];
    Stream streams[STREAM_COUNT];
    Sandbox *sandbox;
    gint64 started;
};

static void close_fd(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

static bool stream_read(Stream *stream) {
    char buffer[READ_SIZE];
    ssize_t size = stream->fd < 0 ? -1 : read(stream->fd, buffer, sizeof buffer);
    if (size == 0) close_fd(&stream->fd);
    if (size <= 0) return false;
    size_t kept = MIN((size_t)size, stream->limit - stream->text->len);
    g_string_append_len(stream->text, buffer, (gssize)kept);
    stream->cut |= kept < (size_t)size;
    return true;
}

/* Returns the end that the child writes to. */
static int stream_open(Stream *stream) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    stream->fd = ends[0];
    return ends[1];
}

/* A file in memory, so that a child that never reads cannot block us. */
static int open_input(GBytes *input) {
    if (!input) return open("/dev/null", O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    const void *data = g_bytes_get_data(input, &size);
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, data, size, 0) != (ssize_t)size) close_fd(&fd);
    return fd;
}

static char **environment_of(const ChildSpec *spec, const Sandbox *sandbox) {
    char **environment = spec->fresh_environment ? g_new0(char *, 1) : g_get_environ();
    if (sandbox) environment = sandbox_environment(sandbox, environment);
    for (const char *const *change = spec->environment; change && *change; change++) {
        g_auto(GStrv) pair = g_strsplit(*change, "=", 2);
        environment = pair[1] ? g_environ_setenv(environment, pair[0], pair[1], TRUE)
                              : g_environ_unsetenv(environment, pair[0]);
    }
    return spec->results ? g_environ_setenv(environment, "TUTOR_RESULTS_FD", "3", TRUE) : environment;
}

static Child *child_new(const ChildSpec *spec) {
    Child *child = g_new(Child, 1);
    *child = (Child){.pidfd = -1, .lifeline = {-1, -1}, .started = g_get_monotonic_time()};
    size_t limit = spec->output_limit ? spec->output_limit : CHILD_OUTPUT_LIMIT;
    for (int i = 0; i < STREAM_COUNT; i++)
        child->streams[i] =
            (Stream){-1, g_string_new(""), i == STREAM_RESULTS ? CHILD_RESULTS_LIMIT : limit, false};
    return child;
}

static void child_free(Child *child) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_fd(&child->streams[i].fd);
        if (child->streams[i].text) g_string_free(child->streams[i].text, TRUE);
    }
    close_fd(&child->pidfd);
    close_fd(&child->lifeline[0]);
    close_fd(&child->lifeline[1]);
    if (child->sandbox) sandbox_free(child->sandbox);
    g_free(child);
}

static bool confine(Child *child, const ChildSpec *spec, const char *program, GError **error) {
    if (!spec->confinement) return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    if (spec->readable) g_strv_builder_addv(builder, (const char **)spec->readable);
    g_auto(GStrv) readable = g_strv_builder_end(builder);
    child->sandbox =
        sandbox_new(spec->confinement, spec->role, (const char *const *)readable, spec->scratch, error);
    return child->sandbox != NULL;
}

/* A program that one thread has just written is "busy" for as long as another thread's new child, which has
 * not yet executed, holds a copy of the descriptor. */
static pid_t start_program(const Spawn *plan) {
    pid_t pid = spawn(plan);
    for (int i = 0; pid < 0 && errno == ETXTBSY && i < BUSY_RETRIES; i++) {
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
        pid = spawn(plan);
    }
    return pid;
}

/* Returns 0, or the reason for a failure. */
static int launch(Child *child, const ChildSpec *spec, const char *program) {
    int input = open_input(spec->input), output = stream_open(&child->streams[STREAM_OUTPUT]);
    int errors = spec->separate_errors ? stream_open(&child->streams[STREAM_ERRORS]) : output;
    int results = spec->results ? stream_open(&child->streams[STREAM_RESULTS]) : -1;
    const ChildFd standard[] = {{input, 0}, {output, 1}, {errors, 2}, {results, CHILD_RESULTS_FD}};
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(ChildFd));
    g_array_append_vals(fds, standard, spec->results ? 4 : 3);
    g_array_append_vals(fds, spec->fds, spec->fd_count);
    g_auto(GStrv) environment = environment_of(spec, child->sandbox);
    const char *folder = !spec->folder && child->sandbox ? sandbox_scratch(child->sandbox) : spec->folder;
    Spawn plan = {
        .program = program,
        .argv = spec->argv,
        .environment = environment,
        .folder = folder,
        .fds = (ChildFd *)fds->data,
        .fd_count = fds->len,
        .sandbox = child->sandbox,
        .lifeline = child->lifeline,
        .size_limit = spec->size_limit,
        .farewell = spec->farewell ? spec->farewell : SIGKILL,
        .fixed_addresses = spec->fixed_addresses,
    };
    child->pid = pipe2(child->lifeline, O_CLOEXEC) < 0 ? -1 : start_program(&plan);
    int failure = child->pid < 0 ? errno : 0;
    if (spec->separate_errors) close_fd(&errors);
    close_fd(&input);
    close_fd(&output);
    close_fd(&results);
    return failure;
}

static bool start(Child *child, const ChildSpec *spec, GError **error) {
    const char *name = spec->argv[0];
    g_autofree char *found = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *program =
        !found || *found == '/' ? g_strdup(found) : g_build_filename(here, found, NULL);
    if (program && !confine(child, spec, program, error)) return false;
    int failure = program ? launch(child, spec, program) : ENOENT;
    if (failure)
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(failure), "cannot run %s: %s", name,
                    g_strerror(failure));
    return !failure;
}

Child *child_start(const ChildSpec *spec, GError **error) {
    Child *child = child_new(spec);
    if (!start(child, spec, error)) {
        child_free(child);
        return NULL;
    }
    child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    if (child->sandbox) sandbox_watch(child->sandbox, child->pid);
    return child;
}

GPid child_pid(const Child *child) {
    return child->pid;
}

/* The child stays a zombie, which keeps its number, and so its group's, from being given to another. */
static bool has_exited(const Child *child, int options) {
    siginfo_t info = {0};
    int outcome = TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT | options));
    return outcome < 0 || info.si_pid != 0;
}

static int milliseconds_to_wait(const Child *child, gint64 deadline) {
    gint64 left = CLAMP((deadline - g_get_monotonic_time()) / 1000 + 1, 0, G_MAXINT);
    return (int)(child->pidfd < 0 ? MIN(left, EXIT_POLL_MS) : left);
}

static ChildEvent wait_until(Child *child, int fd, gint64 deadline, GCancellable *cancellable,
                             int cancel_fd) {
    enum { WATCHED = STREAM_COUNT, EXIT, CANCEL, COUNT };
    for (;;) {
        struct pollfd fds[COUNT] = {[WATCHED] = {fd, POLLIN, 0},
                                    [EXIT] = {child->pidfd, POLLIN, 0},
                                    [CANCEL] = {cancel_fd, POLLIN, 0}};
        for (int i = 0; i < STREAM_COUNT; i++) fds[i] = (struct pollfd){child->streams[i].fd, POLLIN, 0};
        bool last = g_get_monotonic_time() >= deadline;
        poll(fds, COUNT, last ? 0 : milliseconds_to_wait(child, deadline));
        for (int i = 0; i < STREAM_COUNT; i++)
            if (fds[i].revents) stream_read(&child->streams[i]);
        if (fds[CANCEL].revents && g_cancellable_is_cancelled(cancellable)) return CHILD_CANCELLED;
        if (fds[WATCHED].revents) return CHILD_READABLE;
        if ((fds[EXIT].revents || child->pidfd < 0) && has_exited(child, WNOHANG)) return CHILD_EXITED;
        if (last) return CHILD_TIMED_OUT;
    }
}

ChildEvent child_wait(Child *child, int fd, double seconds, GCancellable *cancellable) {
    gint64 deadline =
        g_get_monotonic_time() + (gint64)((seconds < 0 ? G_MAXINT : MIN(seconds, G_MAXINT)) * 1e6);
    int cancel_fd = g_cancellable_get_fd(cancellable);
    ChildEvent event = wait_until(child, fd, deadline, cancellable, cancel_fd);
    if (cancel_fd >= 0) g_cancellable_release_fd(cancellable);
    return event;
}

static GBytes *stream_finish(Stream *stream) {
    for (int i = 0; i < FINAL_READS && stream_read(stream); i++) continue;
    return g_string_free_to_bytes(g_steal_pointer(&stream->text));
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void describe(Child *child, int status, const struct rusage *usage, ChildResult *result) {
    *result = (ChildResult){
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .seconds = (double)(g_get_monotonic_time() - child->started) / 1e6,
        .cpu_seconds = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime),
    };
    result->output = stream_finish(&child->streams[STREAM_OUTPUT]);
    result->errors = stream_finish(&child->streams[STREAM_ERRORS]);
    result->results = stream_finish(&child->streams[STREAM_RESULTS]);
    result->output_cut = child->streams[STREAM_OUTPUT].cut || child->streams[STREAM_ERRORS].cut;
    result->results_cut = child->streams[STREAM_RESULTS].cut;
}

void child_finish(Child *child, ChildResult *result) {
    kill(-child->pid, SIGKILL);
    has_exited(child, 0);
    const char *breach = child->sandbox ? sandbox_breach(child->sandbox) : NULL;
    int status = 0;
    struct rusage usage = {0};
    wait4(child->pid, &status, 0, &usage);
    if (result) {
        describe(child, status, &usage, result);
        result->breach = g_strdup(breach);
    }
    child_free(child);
}

bool child_run(const ChildSpec *spec, double seconds, GCancellable *cancellable, ChildResult *result,
               GError **error) {
    *result = (ChildResult){0};
    if (g_cancellable_set_error_if_cancelled(cancellable, error)) return false;
    Child *child = child_start(spec, error);
    if (!child) return false;
    ChildEvent event = child_wait(child, -1, seconds, cancellable);
    child_finish(child, event == CHILD_CANCELLED ? NULL : result);
    result->timed_out = event == CHILD_TIMED_OUT;
    return event != CHILD_CANCELLED || !g_cancellable_set_error_if_cancelled(cancellable, error);
}

const char *child_output(const ChildResult *result) {
    return g_bytes_get_size(result->output) ? g_bytes_get_data(result->output, NULL) : "";
}

void child_result_clear(ChildResult *result) {
    g_clear_pointer(&result->output, g_bytes_unref);
    g_clear_pointer(&result->errors, g_bytes_unref);
    g_clear_pointer(&result->results, g_bytes_unref);
    g_clear_pointer(&result->breach, g_free);
}
