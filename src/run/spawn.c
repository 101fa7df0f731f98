#include "run/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child shares our memory until it executes, so all that it does here is a plain system call. */

enum { MARK_CLOSE_ON_EXEC = 4, FALLBACK_FD_LIMIT = 4096, ASK_PERSONALITY = -1 };

/* The kernel signals the owner of a pipe's end when the other end closes. With SIGKILL as that signal and the
 * group as the owner, grandchildren die with the tutor too, which a parent-death signal cannot arrange. */
static void tie_to_lifeline(const int *ends, int farewell) {
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETOWN, -getpid());
        fcntl(ends[i], F_SETSIG, farewell);
        fcntl(ends[i], F_SETFL, O_ASYNC);
    }
}

/* close_range came with Linux 5.11, and clusters run older kernels. */
static void keep_nothing_open(void) {
    if (syscall(SYS_close_range, 3, ~0U, MARK_CLOSE_ON_EXEC) == 0) return;
    for (int fd = 3; fd < FALLBACK_FD_LIMIT; fd++) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

/* Each goes out of the way first, since one's new number may be another's old one. */
static bool place_fds(const Spawn *plan) {
    int moved[CHILD_MAX_FD];
    for (size_t i = 0; i < plan->fd_count; i++)
        if ((moved[i] = fcntl(plan->fds[i].from, F_DUPFD_CLOEXEC, CHILD_MAX_FD + 1)) < 0) return false;
    for (size_t i = 0; i < plan->fd_count; i++)
        if (dup2(moved[i], plan->fds[i].to) < 0) return false;
    return true;
}

static void restore_signals(void) {
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    const uint64_t none = 0;
    /* The raw calls keep a sanitizer from taking the child's handlers for ours. */
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, &by_default, NULL, sizeof none);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
}

static void set_limits(uint64_t size) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (!size) return;
    setrlimit(RLIMIT_AS, &(struct rlimit){size, size});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size});
}

static void become_program(const Spawn *plan, pid_t parent) {
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, plan->farewell) < 0 || getppid() != parent) return;
    tie_to_lifeline(plan->lifeline, plan->farewell);
    set_limits(plan->size_limit);
    if (plan->fixed_addresses) personality(personality(ASK_PERSONALITY) | ADDR_NO_RANDOMIZE);
    keep_nothing_open();
    if ((plan->folder && chdir(plan->folder) < 0) || !place_fds(plan)) return;
    restore_signals();
    if (plan->sandbox && !sandbox_enter(plan->sandbox)) return;
    execve(plan->program, (char *const *)plan->argv, plan->environment);
}

/* fork would copy the page tables of a simulator that may hold gigabytes, and posix_spawn cannot confine. */
static pid_t start(const Spawn *plan, volatile int *failure) {
    pid_t parent = getpid();
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        become_program(plan, parent);
        *failure = errno ? errno : ESRCH;
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid < 0) *failure = errno;
    return pid;
}

pid_t spawn(const Spawn *plan) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    volatile int failure = 0;
    pid_t pid = start(plan, &failure);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure) return pid;
    if (pid > 0) waitpid(pid, NULL, 0);
    errno = failure;
    return -1;
}
