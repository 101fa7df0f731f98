/* The start and the end of the process, in all the ways that it can end, and the hooks for a harness. */
#include "cudart/runtime.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    FIRST_PACE = 100,
    /* Seconds of processor time in which a thread touches no memory that we can see. Such a loop spends no
     * fuel, so only a timer can stop it. */
    SILENT_SECONDS = 10,
};

static void on_fatal_signal(int signal, siginfo_t *details, void *context) {
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
    tutor_runtime.interrupted_at = (void *)registers->pc;
#else
    tutor_runtime.interrupted_at = (void *)registers->gregs[REG_RIP];
#endif
    bool has_address = signal == SIGSEGV || signal == SIGBUS;
    tutor_stop(NULL, signal == SIGVTALRM ? STOP_TIME : STOP_SIGNAL, signal,
               has_address ? details->si_addr : NULL);
}

static void on_timer(int signal, siginfo_t *details, void *context) {
    Runtime *runtime = &tutor_runtime;
    uint64_t progress = runtime->replied_at + runtime->fuel;
    runtime->silent_seconds = progress == runtime->last_progress ? runtime->silent_seconds + 1 : 0;
    runtime->last_progress = progress;
    if (runtime->silent_seconds >= SILENT_SECONDS) on_fatal_signal(signal, details, context);
}

static void catch_signals(void) {
    stack_t spare = {.ss_sp = tutor_runtime.signal_stack, .ss_size = sizeof tutor_runtime.signal_stack};
    sigaltstack(&spare, NULL);
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) sigaction(fatal[i], &action, NULL);
    action.sa_sigaction = on_timer;
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
}

/* One heap that grows in place can be hashed whole, and its addresses come in the same order every time. */
static void start(void) {
    tutor_runtime.heap = sbrk(0);
    tutor_heap_start();
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    tutor_runtime.fuel = tutor_runtime.granted = tutor_runtime.patience = PROTOCOL_FUEL;
    tutor_runtime.pace = FIRST_PACE;
    catch_signals();
    tutor_threads_start();
    /* What a program printed before it hung is part of the story. */
    setvbuf(stdout, NULL, _IOLBF, 0);
}

/* This runs before the constructors of any library. */
__attribute__((section(".preinit_array"), used)) static void (*const start_first)(void) = start;

/* This runs after the program's own exit handlers and destructors. */
__attribute__((destructor(101))) static void finish(void) {
    fflush(stdout);
    if (tutor_scheduled()) tutor_call("exit", &(Request){.call = CALL_EXIT}, NULL);
}

void exit(int status) {
    tutor_note("exit", (Request){.call = NOTE_EXITING}, "");
    REAL(exit)(status);
    __builtin_unreachable();
}

void _Exit(int status) {
    tutor_note("_Exit", (Request){.call = NOTE_EXITING}, "");
    _exit(status);
}

/* A second process would share our socket. These are declared apart from the C library's own, since none of
 * them looks at its arguments. */
#define NEW_PROCESS(function)                                                                                \
    __attribute__((weak)) void tutor_##function(void) __asm__(#function);                                    \
    void tutor_##function(void) {                                                                            \
        fflush(stdout);                                                                                      \
        tutor_stop(#function, STOP_PROCESS, 0, NULL);                                                        \
    }

NEW_PROCESS(fork)
NEW_PROCESS(vfork)
NEW_PROCESS(daemon)
NEW_PROCESS(system)
NEW_PROCESS(popen)
NEW_PROCESS(posix_spawn)
NEW_PROCESS(posix_spawnp)
NEW_PROCESS(execl)
NEW_PROCESS(execlp)
NEW_PROCESS(execv)
NEW_PROCESS(execve)
NEW_PROCESS(execvp)

/* C11's threads do not go through the functions that we replace. */
void tutor_thrd_create(void) __asm__("thrd_create");
void tutor_thrd_create(void) {
    tutor_unsupported("thrd_create");
}

void tutorNameBuffer(const void *address, const char *name, unsigned element_size) {
    tutor_note(NULL,
               (Request){.call = NOTE_NAME, .memory = {tutor_device_address(address), element_size, 0, 0}},
               name);
}

void tutorLearnerCode(int inside) {
    tutor_report_touches();
    tutor_note(NULL, (Request){.call = NOTE_LEARNER, .value = inside != 0}, NULL);
}
