#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/support.h"

enum { GRACE_SECONDS = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static sigset_t held, original_mask;
static struct sigaction original_child_action;

void signals_hold(void)
{
    /* The terminal stops us together with the program, so that the shell sees the job stop. */
    sigfillset(&held);
    sigdelset(&held, SIGTSTP);
    sigdelset(&held, SIGTTIN);
    sigdelset(&held, SIGTTOU);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    /* If SIGCHLD were ignored, the kernel would discard the program's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

void signals_release(void)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

static _Noreturn void cannot_run(const char *program, int error)
{
    bool was_searched_for = error == ENOENT && !strchr(program, '/');
    tell("cannot run %s: %s%s", program, strerror(error),
         was_searched_for ? "; it is not in PATH, so give its folder too, such as ./" : "");
    exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void become(char **command)
{
    execvp(command[0], command);
    cannot_run(command[0], errno);
}

static _Noreturn void start_in_child(char **command, int error_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
    signals_release();
    execvp(command[0], command);
    int error = errno;
    _exit(write(error_fd, &error, sizeof error) > 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
}

static pid_t start(char **command)
{
    int ends[2], error;
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        cannot_run(command[0], errno);
    if (pid == 0)
        start_in_child(command, ends[1]);
    close(ends[1]);
    if (read(ends[0], &error, sizeof error) == sizeof error)
        cannot_run(command[0], error);
    close(ends[0]);
    return pid;
}

/* Returns whether any descendant is left. */
static bool reap(struct child *child, bool *has_ended)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == child->pid && !*has_ended) {
            child->status = status;
            *has_ended = true;
        }
    return pid == 0;
}

/* A terminal signals the whole group, except that only a session's leader hears of a hang-up. */
static bool is_only_ours(const siginfo_t *info, pid_t child)
{
    if (info->si_code > 0)
        return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_pid != child;
}

static bool asks_to_end(int signal)
{
    return signal == SIGALRM || signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
           signal == SIGQUIT;
}

struct child child_run(char **command)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct child child = {.pid = start(command)};
    bool has_ended = false;
    siginfo_t info;
    while (reap(&child, &has_ended) && !has_ended)
        if (sigwaitinfo(&held, &info) > 0 && info.si_signo != SIGCHLD &&
            is_only_ours(&info, child.pid))
            kill(child.pid, info.si_signo);

    alarm(GRACE_SECONDS);
    while (reap(&child, &has_ended) && !asks_to_end(sigwaitinfo(&held, &info)))
        continue;
    alarm(0);
    /* What is still pending was meant for the program, and must not cost us its report. */
    while (sigtimedwait(&held, &info, &(struct timespec){0}) > 0)
        continue;
    return child;
}

void end_like(struct child child)
{
    if (!WIFSIGNALED(child.status))
        exit(WEXITSTATUS(child.status));
    int number = WTERMSIG(child.status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    exit(128 + number);
}
