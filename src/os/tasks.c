#include "os/tasks.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "os/cpu.h"

/* glibc's other name for clone, which programs do not wrap. */
int __clone(int (*body)(void *), void *stack, int flags, void *argument, ...);

enum { TURNS_SPINNING = 200, TURNS_YIELDING = 2000, NAP_NANOSECONDS = 50000 };

static _Atomic int parent_of_tasks;

bool task_listen_to_parent(signal_handler *handler)
{
    struct signal_action action = signal_action_for(handler, SA_RESTART);
    uint64_t wanted = signal_bit(SIGCONT);
    return os_signal_action(SIGCONT, &action, NULL) &&
           OS_CALL(prctl, PR_SET_PDEATHSIG, SIGCONT) == 0 &&
           OS_CALL(rt_sigprocmask, SIG_UNBLOCK, &wanted, NULL, sizeof wanted) == 0;
}

static bool is_orphan(void)
{
    long now = OS_CALL(getppid, 0);
    return now != parent_of_tasks && !os_failed(now);
}

/* A shell sends the signal too. After another thread's exec, the parent still has its id. */
static void end_if_forsaken(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (is_orphan() || (info->si_code == SI_USER && info->si_pid == parent_of_tasks))
        OS_CALL(exit, 0);
}

static int run_task(void *argument)
{
    struct task *task = argument;
    if (!task_listen_to_parent(end_if_forsaken))
        OS_CALL(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (!is_orphan())
        task->body(task);
    return 0;
}

bool children_share_our_namespace(void)
{
    char ours[32] = "";
    char theirs[32] = "";
    OS_CALL(readlinkat, 0, "/proc/thread-self/ns/pid", ours, sizeof ours);
    OS_CALL(readlinkat, 0, "/proc/thread-self/ns/pid_for_children", theirs, sizeof theirs);
    return __builtin_memcmp(ours, theirs, sizeof ours) == 0;
}

bool task_start(struct task *task, struct extent stack)
{
    task->id = 0;
    long parent = OS_CALL(getpid, 0);
    if (parent < 0 || !children_share_our_namespace())
        return false;
    parent_of_tasks = (int)parent;
    int saved_errno = errno;
    /* With no exit signal, only a wait with __WALL or __WCLONE sees it. */
    int id = __clone(run_task, (void *)stack.end,
                     CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | CLONE_PARENT_SETTID |
                         CLONE_CHILD_CLEARTID,
                     task, &task->id_while_running, NULL, &task->id_while_running);
    errno = saved_errno;
    task->id = id > 0 ? id : 0;
    return id > 0;
}

/* ECHILD means that a thread of the program, waiting with __WALL, came first. */
static bool reap(struct task *task, int flags)
{
    long result =
        task->id ? OS_CALL(wait4, task->id, &task->status, __WALL | flags, NULL) : -ECHILD;
    bool was_refused = os_failed(result) && result != -ECHILD && result != -EINTR;
    if (was_refused ? task->id_while_running == 0 : result != 0 && result != -EINTR)
        task->id = 0;
    return task->id == 0;
}

bool task_has_ended(struct task *task)
{
    return reap(task, WNOHANG);
}

void task_kill(struct task *task)
{
    if (task->id)
        OS_CALL(kill, task->id, SIGKILL);
}

void task_join(struct task *task)
{
    for (size_t turn = 0; !reap(task, 0); turn++)
        os_back_off(turn);
}

void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t nanoseconds)
{
    struct timespec limit = timespec_of(nanoseconds);
    OS_CALL(futex, word, FUTEX_WAIT_PRIVATE, seen, &limit);
}

void os_wake_all(_Atomic uint32_t *word)
{
    if (OS_CALL(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX) < 0)
        OS_CALL(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* On a futex, which a filter that allows threads has to allow. */
void os_sleep(uint64_t nanoseconds)
{
    _Atomic uint32_t never_woken = 0;
    os_wait(&never_woken, 0, nanoseconds);
}

void os_back_off(size_t turn)
{
    if (turn < TURNS_SPINNING)
        os_relax();
    else if (turn < TURNS_YIELDING)
        OS_CALL(sched_yield, 0);
    else
        os_sleep(NAP_NANOSECONDS);
}
