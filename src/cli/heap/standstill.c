#include "cli/heap/standstill.h"

#include <elf.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls/first_thread.h"
#include "cli/cut_calls.h"
#include "cli/resume.h"
#include "cli/support.h"
#include "cli/thread_signal.h"
#include "cli/tracing.h"
#include "os/clock.h"

/* What the holder sends for each thread, and with an id of 0 at the end. */
struct held_thread {
    int id;
    size_t bytes;
    _Alignas(16) char registers[REGISTER_BYTES];
};

struct seized_thread {
    pid_t id;
    struct sighting before;
    struct user_regs_struct registers; /* with which its call would end */
    bool has_stopped, is_resumed;
};

struct holder {
    const struct remote *remote;
    pid_t command;
    uint64_t deadline;
    int line, other_end;
    struct seized_thread *threads;
    size_t count, awaited;
};

static struct short_path tasks_of(const struct remote *remote)
{
    return path_with_number("/proc/", remote->pid, "/task");
}

struct survey {
    const struct remote *remote;
    pid_t obstacle;
};

static void look_at(int id, void *context)
{
    struct survey *survey = context;
    struct system_call call = call_from_proc(thread_path(survey->remote->pid, id, "/syscall").text);
    if (call_must_not_be_cut(survey->remote, id, call))
        survey->obstacle = id;
}

/* /proc shows a call only while it sleeps, so it takes some looks to see that none is under way. */
static void await_fit_moment(const struct remote *remote, uint64_t deadline)
{
    enum { CLEAR_LOOKS = 3 };
    deadline = min_size(deadline, os_nanoseconds() + 2 * SECOND);
    for (int clear = 0; clear < CLEAR_LOOKS && process_state(remote->pid) != 'T';) {
        struct survey survey = {remote, 0};
        nap(MILLISECOND / 5);
        os_each_number(tasks_of(remote).text, look_at, &survey);
        clear = survey.obstacle ? 0 : clear + 1;
        if (survey.obstacle && os_nanoseconds() > deadline)
            fail("thread %d stays in a system call that a stop would cut short: try again, or if "
                 "that does no harm, run gcore and then `scalemm heap --core`",
                 survey.obstacle);
    }
}

static void seize(struct holder *holder, int id)
{
    if (ptrace(PTRACE_SEIZE, id, 0, 0) != 0)
        return;
    struct seized_thread thread = {.id = id, .before = thread_sight(id)};
    if (ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0)
        *APPEND(holder->threads, holder->count) = thread;
}

static void seize_unless_first(int id, void *context)
{
    struct holder *holder = context;
    if (id != holder->remote->pid)
        seize(holder, id);
}

/* False if there was no new one. */
static bool seize_all(struct holder *holder)
{
    os_each_number(tasks_of(holder->remote).text, seize_unless_first, holder);
    seize(holder, holder->remote->pid);
    return holder->awaited < holder->count;
}

static void resume_call(const struct holder *holder, struct seized_thread *thread)
{
    struct user_regs_struct *registers = &thread->registers;
    thread->has_stopped = tracee_read(thread->id, NT_PRSTATUS, registers, sizeof *registers);
    thread->is_resumed = thread->has_stopped &&
                         thread_resume_call(holder->remote, thread->id, registers,
                                            tracee_snapshot(thread->id, registers, thread->before));
}

/* A thread that was still running may have started another. */
static void stop_threads(struct holder *holder)
{
    static struct held_thread thread;
    uint64_t patience = os_nanoseconds() + SECOND; /* for one that is deep in the kernel */
    while (seize_all(holder)) {
        for (; holder->awaited < holder->count; holder->awaited++) {
            thread.id = holder->threads[holder->awaited].id;
            tracee_await(thread.id, 0, max_size(patience, os_nanoseconds() + 10 * MILLISECOND));
            thread.bytes = registers_read(thread.id, thread.registers);
            if (thread.bytes == 0)
                continue;
            send(holder->line, &thread, sizeof thread, MSG_NOSIGNAL);
            resume_call(holder, &holder->threads[holder->awaited]);
        }
    }
    send(holder->line, &(int){0}, sizeof(int), MSG_NOSIGNAL);
}

/* False if the command is stopped or late. */
static bool await_command(const struct holder *holder)
{
    enum { MILLISECONDS_BETWEEN_LOOKS = 100 };
    while (poll(&(struct pollfd){holder->line, POLLIN, 0}, 1, MILLISECONDS_BETWEEN_LOOKS) <= 0)
        if (process_state(holder->command) == 'T' || os_nanoseconds() > holder->deadline)
            return false;
    return true;
}

/* The kernel lets the other threads go when this process ends. Some may have stopped late. */
static int hold(void *context)
{
    struct holder *holder = context;
    close(holder->other_end);
    stop_threads(holder);
    bool has_lasted = await_command(holder);
    uint64_t claimed_signals = 0;
    for (size_t i = 0; i < holder->count; i++) {
        struct seized_thread *thread = &holder->threads[i];
        if (!thread->has_stopped)
            resume_call(holder, thread);
        if (thread->is_resumed)
            thread_heed_signals(thread->id, &thread->registers, &claimed_signals);
    }
    if (ptrace(PTRACE_DETACH, holder->remote->pid, 0, 0) == 0)
        first_thread_await(holder->remote->pid, 20 * MILLISECOND);
    return has_lasted ? EXIT_SUCCESS : EXIT_FAILURE;
}

struct standstill standstill_begin(struct image *image, uint64_t deadline)
{
    static struct held_thread thread;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot make a socket: %s", strerror(errno));
    await_fit_moment(&image->remote, deadline);
    struct holder holder = {.remote = &image->remote,
                            .command = getpid(),
                            .deadline = deadline,
                            .line = ends[0],
                            .other_end = ends[1]};
    struct standstill standstill = {run_sheltered(hold, &holder), ends[1]};
    close(ends[0]);
    while (TEMP_FAILURE_RETRY(recv(standstill.line, &thread, sizeof thread, 0)) == sizeof thread) {
        image_add_thread(image, thread.id, thread.registers);
        image_add_registers(image, thread.registers, thread.bytes);
    }
    if (image->thread_count == 0)
        fail("cannot stop process %d: it has ended, " TRACING_ADVICE, image->remote.pid);
    return standstill;
}

bool standstill_end(struct standstill standstill)
{
    int status = -1;
    close(standstill.line);
    TEMP_FAILURE_RETRY(waitpid(standstill.holder, &status, 0));
    return status == 0;
}
