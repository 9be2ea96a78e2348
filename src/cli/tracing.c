#include "cli/tracing.h"

#include <elf.h>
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

bool tracee_write(pid_t thread, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS,
                  &(struct iovec){registers, sizeof *registers}) == 0;
}

struct system_call thread_await_call(pid_t process, pid_t thread)
{
    struct short_path path = thread_path(process, thread, "/syscall");
    uint64_t deadline = tracee_shows_whole_call ? 0 : os_nanoseconds() + 5 * MILLISECOND;
    struct system_call call;
    do
        call = call_from_proc(path.text);
    while (call.number < 0 && os_nanoseconds() < deadline);
    return call;
}

static void set_call_number(pid_t thread, int number)
{
    ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number});
}

/* Of its last call, which may be sigreturn. aarch64 shows it only while that has a number. */
static uintptr_t last_first_argument(pid_t thread, int number)
{
    set_call_number(thread, number);
    struct system_call call = call_from_proc(thread_path(thread, thread, "/syscall").text);
    set_call_number(thread, -1);
    return call.number == number ? call.arguments[0] : UINTPTR_MAX;
}

/* An event loop may have come round meanwhile, to the same call with another timeout. */
struct call_snapshot tracee_snapshot(pid_t thread, const struct user_regs_struct *registers,
                                     struct system_call before)
{
    struct system_call now = tracee_return(registers).call;
    if (tracee_shows_whole_call)
        return call_snapshot_of(now.number >= 0 ? &now : &before);
    bool is_again = now.number == before.number &&
                    now.next_instruction == before.next_instruction &&
                    last_first_argument(thread, (int)now.number) == before.arguments[0];
    now.arguments[0] = before.arguments[0];
    return call_snapshot_of(is_again ? &now : &before);
}

static bool has_handler_coming(pid_t thread, uint64_t *claimed)
{
    struct short_path path = thread_path(thread, thread, "/status");
    uint64_t heeded =
        os_read_field(path.text, "SigCgt:", 16, 0) & ~os_read_field(path.text, "SigBlk:", 16, 0);
    uint64_t shared = os_read_field(path.text, "ShdPnd:", 16, 0) & heeded & ~*claimed;
    *claimed |= shared;
    return shared || os_read_field(path.text, "SigPnd:", 16, 0) & heeded;
}

/* A handler of the program's still ends the wait. Where the kernel shows the call, it sees to that.
 */
void tracee_repeat_wait(pid_t thread, struct user_regs_struct *registers,
                        struct call_snapshot before, uint64_t *claimed)
{
    struct interruption seen = tracee_return(registers);
    if (seen.result == -EINTR &&
        (tracee_shows_whole_call
             ? seen.call.number >= 0
             : call_snapshot_completes(before, &seen.call) && !has_handler_coming(thread, claimed)))
        tracee_set_result(thread, registers, &seen.call, CALL_AGAIN);
}
