#include "cli/tracing.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/support.h"
#include "os/clock.h"

struct short_path thread_path(pid_t process, pid_t thread, const char *name)
{
    return path_with_number(path_with_number("/proc/", process, "/task/").text, thread, name);
}

struct id_search {
    const char *key;
    uint64_t id;
};

static void take_last_id(const char *line, void *context)
{
    struct id_search *search = context;
    for (const char *rest = after_prefix(line, search->key); rest && *rest == '\t';)
        search->id = parse_number(&rest, 10);
}

uint64_t own_id_in(const char *status, const char *key)
{
    struct id_search search = {key, 0};
    os_each_line(status, take_last_id, &search);
    return search.id;
}

pid_t run_sheltered(int (*job)(void *context), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        setsid();
        _exit(job(context));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (child < 0)
        fail("cannot start a process: %s", strerror(errno));
    return child;
}

bool tracee_await(pid_t thread, int awaited, uint64_t deadline)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (int status; os_nanoseconds() < deadline;) {
        pid_t found = waitpid(thread, &status, __WALL | WNOHANG);
        if (found == 0)
            sigtimedwait(&child, NULL, &(struct timespec){0, MILLISECOND});
        else if (found < 0 || !WIFSTOPPED(status) || status >> 16 != 0)
            return found > 0 && WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP;
        else if (WSTOPSIG(status) == awaited)
            return true;
        else if (awaited != 0 ||
                 ptrace(PTRACE_INTERRUPT, thread, 0, 0) == 0) /* any stop ends a request */
            ptrace(PTRACE_CONT, thread, 0, (long)WSTOPSIG(status));
    }
    return false;
}

bool tracee_read(pid_t thread, int set, void *registers, size_t bytes)
{
    return ptrace(PTRACE_GETREGSET, thread, (long)set, &(struct iovec){registers, bytes}) == 0;
}

static uint64_t signals_in(pid_t thread, const char *set)
{
    return os_read_field(thread_path(thread, thread, "/status").text, set, 16, 0);
}

struct sighting thread_sight(pid_t thread)
{
    struct sighting sighting = {.call.number = -1};
    if (tracee_shows_whole_call)
        return sighting;
    sighting.held_signals = signals_in(thread, "SigBlk:") & signals_in(thread, "SigCgt:");
    for (uint64_t deadline = os_nanoseconds() + 5 * MILLISECOND;
         sighting.call.number < 0 && os_nanoseconds() < deadline;)
        sighting.call = call_from_proc(thread_path(thread, thread, "/syscall").text);
    return sighting;
}

/* No handler has begun since the thread was seized, and one that has ended has unblocked its
 * signal. */
struct call_snapshot tracee_snapshot(pid_t thread, const struct user_regs_struct *registers,
                                     struct sighting before)
{
    struct system_call now = tracee_return(registers).call;
    if (tracee_shows_whole_call)
        return call_snapshot_of(&now);
    if (!call_complete_from_kernel(thread, thread_path(thread, thread, "/syscall").text, &now))
        return call_snapshot_of(&before.call);
    bool is_again = now.number == before.call.number &&
                    now.next_instruction == before.call.next_instruction &&
                    now.arguments[0] == before.call.arguments[0];
    bool is_sure = tracee_is_back_from_call(thread, registers) &&
                   !(before.held_signals & ~signals_in(thread, "SigBlk:"));
    return call_snapshot_of(is_again || is_sure ? &now : &before.call);
}
