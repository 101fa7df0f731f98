#include "run/simulate.h"

#include "analysis/host.h"
#include "host/protocol.h"
#include "run/child.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* The host's own budget is counted, and so is the same on any machine. These two are only for a program that
 * escapes the counting, by blocking in the kernel or by running code that was not compiled for us. They are
 * in seconds of its own idleness and of its own processor time, so load does not bring them nearer. */
enum { IDLE_LIMIT = 30, SILENT_LIMIT = 20 };
/* A confined program may be stalling on purpose, a little at a time. A lesson's run takes milliseconds. */
enum { CONFINED_SECONDS = 120 };
#define INPUT_POLL_SECONDS 0.005
#define IDLE_POLL_SECONDS 0.5

/* The program's process, and the socket to it. */
typedef struct {
    const Simulation *simulation;
    Child *child;
    int socket, input;
    size_t input_sent;
    bool input_open;
    double idle_seconds, silent_seconds, cpu_seconds;
    gint64 deadline; /* or 0 */
    bool gave_up;
    size_t start, end;
    uint8_t buffer[32 << 10];
} Process;

static double cpu_seconds_of(const Process *process) {
    clockid_t clock = 0;
    struct timespec time = {0};
    if (clock_getcpuclockid(child_pid(process->child), &clock) == 0) clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Called when the program has said nothing for `waited` seconds. If it used no time either, it may want
 * input. */
static void look_in_on(Process *process, double waited, bool first) {
    double cpu = cpu_seconds_of(process), used = cpu - process->cpu_seconds;
    process->cpu_seconds = cpu;
    if (first) return;
    bool idle = used < waited / 1000;
    process->silent_seconds += used;
    if (idle && process->input_open)
        process->input_open =
            host_input_feed(process->simulation->input, process->input, &process->input_sent, true);
    else if (idle)
        process->idle_seconds += waited;
    process->gave_up = process->idle_seconds > IDLE_LIMIT || process->silent_seconds > SILENT_LIMIT;
}

static bool await_bytes(Process *process) {
    process->silent_seconds = 0;
    process->gave_up |= process->deadline && g_get_monotonic_time() > process->deadline;
    for (bool first = true; !process->gave_up; first = false) {
        if (process->input_open)
            process->input_open =
                host_input_feed(process->simulation->input, process->input, &process->input_sent, false);
        double seconds = process->input_open ? INPUT_POLL_SECONDS : IDLE_POLL_SECONDS;
        ChildEvent event =
            child_wait(process->child, process->socket, seconds, process->simulation->cancellable);
        if (event != CHILD_TIMED_OUT) return event == CHILD_READABLE;
        look_in_on(process, seconds, first);
    }
    return false;
}

static size_t receive_some(Process *process, void *bytes, size_t size) {
    for (;;) {
        ssize_t got = recv(process->socket, bytes, size, MSG_DONTWAIT);
        if (got >= 0) return (size_t)got;
        if ((errno != EAGAIN && errno != EINTR) || !await_bytes(process)) return 0;
    }
}

static bool link_receive(void *data, void *bytes, size_t size) {
    Process *process = data;
    for (uint8_t *at = bytes; size;) {
        if (process->start == process->end && size < sizeof process->buffer) {
            process->start = 0;
            process->end = receive_some(process, process->buffer, sizeof process->buffer);
            if (process->end == 0) return false;
        }
        size_t part = MIN(size, process->end - process->start);
        memcpy(at, process->buffer + process->start, part);
        process->start += part;
        if (part == 0) part = receive_some(process, at, size);
        if (part == 0) return false;
        at += part;
        size -= part;
    }
    return true;
}

/* The program may be printing what it is sent, so its output is collected meanwhile. */
static bool link_send(void *data, const void *bytes, size_t size) {
    enum { POLL_MS = 10 };
    Process *process = data;
    for (const uint8_t *at = bytes; size && !process->gave_up;) {
        ssize_t sent = send(process->socket, at, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN && errno != EINTR) return false;
        at += MAX(sent, 0);
        size -= MAX(sent, 0);
        if (sent >= 0 || poll(&(struct pollfd){process->socket, POLLOUT, 0}, 1, POLL_MS) != 0) continue;
        if (child_wait(process->child, -1, 0, process->simulation->cancellable) != CHILD_TIMED_OUT)
            return false;
        process->idle_seconds += POLL_MS / 1e3;
        process->gave_up = process->idle_seconds > IDLE_LIMIT;
    }
    return size == 0;
}

static bool open_pair(int *ours, int *theirs, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), "cannot make a socket: %s",
                    g_strerror(errno));
        return false;
    }
    *ours = ends[0];
    *theirs = ends[1];
    return true;
}

/* The variables that are removed would make the verdict depend on the user's shell. */
static Child *start_child(const Simulation *simulation, const ChildFd *fds, size_t fd_count, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, simulation->executable);
    if (simulation->arguments) g_strv_builder_addv(builder, (const char **)simulation->arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ChildSpec spec = {.argv = (const char *const *)argv,
                      .environment = (const char *[]){"CUDA_MODULE_LOADING", "LD_PRELOAD", NULL},
                      .fds = fds,
                      .fd_count = fd_count,
                      .results = true,
                      .fixed_addresses = true,
                      .confinement = simulation->confinement,
                      .role = CONFINE_PROGRAM};
    return child_start(&spec, error);
}

static bool process_start(Process *process, const Host *host, GError **error) {
    const Simulation *simulation = process->simulation;
    ChildFd fds[] = {
        {host_memory_fd(host), PROTOCOL_MEMORY_FD}, {-1, PROTOCOL_SOCKET_FD}, {-1, STDIN_FILENO}};
    process->input_open = simulation->input != NULL;
    if (simulation->confinement)
        process->deadline = g_get_monotonic_time() + CONFINED_SECONDS * G_TIME_SPAN_SECOND;
    if (open_pair(&process->socket, &fds[1].from, error) &&
        (!simulation->input || open_pair(&process->input, &fds[2].from, error)))
        process->child = start_child(simulation, fds, simulation->input ? 3 : 2, error);
    for (size_t i = 1; i < G_N_ELEMENTS(fds); i++)
        if (fds[i].from >= 0) close(fds[i].from);
    return process->child != NULL;
}

/* A program that has closed the socket is given time to end, so that its status is its own. */
static void process_finish(Process *process, const Host *host, ChildResult *result) {
    if (process->child && host_program_has_gone(host) && !process->gave_up)
        process->gave_up =
            child_wait(process->child, -1, IDLE_LIMIT, process->simulation->cancellable) == CHILD_TIMED_OUT;
    if (process->child) child_finish(process->child, result);
    if (process->socket >= 0) close(process->socket);
    if (process->input >= 0) close(process->input);
}

/* Starts the program and runs it until the host stops. The process is left for process_finish. */
static Host *run_program(Process *process, const Schedule *schedule, GError **error) {
    const Simulation *simulation = process->simulation;
    HostConfig config = {.module = simulation->module,
                         .device = {.profile = simulation->profile,
                                    .model = simulation->model,
                                    .hidden_sms = simulation->hidden_sms,
                                    .sure_blocks = simulation->sure_blocks,
                                    .schedule = schedule,
                                    .budget = simulation->budget,
                                    .impatient = simulation->impatient,
                                    .skips_no_time = simulation->skips_no_time,
                                    .tallies_solos = simulation->tallies_solos,
                                    .watches_stalls = simulation->watches_stalls,
                                    .pause_after_script = simulation->pause_after_script,
                                    .record = simulation->record,
                                    .only_stale = simulation->only_stale,
                                    .handed = simulation->handed,
                                    .hidden = simulation->hidden,
                                    .observer = simulation->observer},
                         .link = {link_receive, link_send, process},
                         .lines = simulation->lines,
                         .observer = simulation->host_observer,
                         .cancellable = simulation->cancellable};
    process->socket = process->input = -1;
    Host *host = host_new(&config, error);
    if (host && process_start(process, host, error)) {
        host_run(host);
        return host;
    }
    process_finish(process, host, NULL);
    host_free(host);
    return NULL;
}

Simulation simulation_unwatched(Simulation simulation) {
    simulation.record = NULL;
    simulation.observer = (DeviceObserver){0};
    simulation.host_observer = (HostObserver){0};
    return simulation;
}

/* Finding them spoils a run, so it is done to a second one, which hangs in the same way. */
static GArray *find_rescues(const Simulation *simulation, const Schedule *schedule) {
    Simulation quiet = simulation_unwatched(*simulation);
    g_autofree Process *process = g_new0(Process, 1);
    process->simulation = &quiet;
    Host *host = run_program(process, schedule, NULL);
    if (!host) return NULL;
    GArray *rescues = host_find_rescues(host);
    process_finish(process, host, NULL);
    host_free(host);
    return rescues;
}

static RunEnd run_end(HostEnd end) {
    switch (end) {
    case HOST_EXITED: return RUN_FINISHED;
    case HOST_STUCK: return RUN_HUNG;
    case HOST_DEVICE_EXHAUSTED:
    case HOST_EXHAUSTED: return RUN_EXHAUSTED;
    case HOST_PAUSED: return RUN_PAUSED;
    case HOST_UNSUPPORTED: return RUN_UNSUPPORTED;
    default: return RUN_FAULTED;
    }
}

/* The ends that the host could not know of. Returns whether this was one. */
static bool explain_process(SimRun *run, const Process *process, const ChildResult *result) {
    Finding *finding = NULL;
    if (result->breach)
        finding =
            finding_new(KIND_CRASH, SEVERITY_ERROR, "the program was stopped because it %s", result->breach);
    else if (process->gave_up)
        finding = explain_silence(run->host);
    else if (result->signal && host_program_has_gone(run->host))
        finding = explain_death(run->host, result->signal);
    if (!finding) return false;
    run->end = finding->kind == KIND_CRASH ? RUN_FAULTED : RUN_EXHAUSTED;
    findings_add(run->findings, finding);
    return true;
}

Finding *sim_run_hang(const SimRun *run) {
    for (guint i = 0; run && i < run->findings->len; i++)
        if (((const Finding *)run->findings->pdata[i])->hangs) return run->findings->pdata[i];
    return NULL;
}

static void explain(SimRun *run, const Simulation *simulation) {
    HostEnd end = host_run(run->host);

    g_autoptr(GArray) rescues =
        hang_needs_rescues(run->host) ? find_rescues(simulation, &run->schedule) : NULL;
    run->end = run_end(end);
    if (!explain_run(run->host, rescues, run->findings)) run->end = RUN_UNSUPPORTED;
    if (run->end == RUN_FINISHED && run->exit_status) explain_leftovers(run->host, run->findings);
    if (sim_run_hang(run)) run->end = RUN_HUNG;
}

static GBytes *whole_output(const ChildResult *result, const Host *host) {
    GString *text = g_string_new_len(child_output(result), (gssize)g_bytes_get_size(result->output));
    if (!result->output_cut) g_string_append(text, host_unprinted(host));
    return g_string_free_to_bytes(text);
}

SimRun *simulate(const Simulation *simulation, const Schedule *schedule, GError **error) {
    g_autofree Process *process = g_new0(Process, 1);
    g_auto(ChildResult) result = {0};
    SimRun *run = g_new(SimRun, 1);
    *run = (SimRun){.findings = findings_new(), .schedule = schedule_copy(schedule)};
    process->simulation = simulation;
    run->host = run_program(process, &run->schedule, error);
    if (run->host) process_finish(process, run->host, &result);
    if (!run->host || g_cancellable_set_error_if_cancelled(simulation->cancellable, error)) {
        sim_run_free(run);
        return NULL;
    }
    run->device = host_device(run->host);
    run->exit_status = host_program_has_gone(run->host) ? result.status : 0;
    run->output = whole_output(&result, run->host);
    run->results = g_bytes_ref(result.results);
    if (!explain_process(run, process, &result)) explain(run, simulation);
    if (simulation->observer.event || simulation->observer.warp) name_allocations(run->host);
    return run;
}

Finding *sim_run_exit_finding(const SimRun *run) {
    return explain_exit(run->host, run->exit_status);
}

void sim_run_free(SimRun *run) {
    if (!run) return;
    host_free(run->host);
    g_ptr_array_unref(run->findings);
    g_clear_pointer(&run->output, g_bytes_unref);
    g_clear_pointer(&run->results, g_bytes_unref);
    schedule_clear(&run->schedule);
    g_free(run);
}
