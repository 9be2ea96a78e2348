#include "report/answers.h"

#include <errno.h>
#include <sys/mman.h>

#include "calls/wrappers.h"
#include "gc/core/collector.h"
#include "gc/roots/dead_stack.h"
#include "gc/roots/roots.h"
#include "gc/stop/stop_by_signal.h"
#include "gc/stop/world.h"
#include "modes/window.h"
#include "os/cpu.h"
#include "os/kept_stderr.h"
#include "os/tasks.h"
#include "os/vacancies.h"
#include "profile/sampling.h"
#include "report/report.h"
#include "report/report_job.h"

/* The command may have been killed, and one of the program's threads is waiting. */
#define TIME_TO_TAKE (100 * MILLISECOND)

struct requests requests;

/* These belong to the report job. */
static uint64_t served; /* a ticket */
static struct task copy;

static void answer(uint64_t ticket, int error, int fd)
{
    requests.error = error;
    requests.fd = fd;
    requests.answered = ticket;
}

static void offer(int fd)
{
    answer(served, 0, fd);
    uint64_t deadline = os_nanoseconds() + TIME_TO_TAKE;
    for (size_t turn = 0; requests.taken != served && os_nanoseconds() < deadline; turn++)
        os_back_off(turn);
    requests.fd = -1;
}

static void report_and_offer(const struct caller *searcher, bool may_copy)
{
    vacancies_enter(OUR_FILE);
    long fd = OS_CALL(memfd_create, REPORT_FILE_NAME, MFD_CLOEXEC);
    fd = os_failed(fd) ? fd : fd_move_out_of_the_way((int)fd);
    vacancies_leave(OUR_FILE);
    int error =
        os_failed(fd) ? (int)-fd : report_write_to((int)fd, searcher, may_copy ? &copy : NULL);
    if (error)
        answer(served, error, -1);
    else
        offer((int)fd);
    if (!os_failed(fd))
        OS_CALL(close, fd);
}

static struct heartbeat commands_heartbeat(void)
{
    return heartbeat_start(&requests.heartbeat, MILLISECONDS_WITHOUT_HEARTBEAT);
}

static void show_threads(void)
{
    requests.threads = dead_stacks_threads();
    requests.registers = roots_words();
    requests.is_ready = true;
}

static _Noreturn void be_read_as_copy(void)
{
    struct heartbeat heartbeat = commands_heartbeat();
    show_threads();
    while (heartbeat_goes_on(&heartbeat))
        os_sleep(50 * MILLISECOND);
    for (;;)
        OS_CALL(exit_group, 0);
}

/* A later command's heartbeat must not keep the threads stopped, since it waits for one of them. */
static void be_read_in_place(void)
{
    struct heartbeat heartbeat = commands_heartbeat();
    show_threads();
    answer(served, 0, -1);
    while (heartbeat_goes_on(&heartbeat) && requests.asked == served && world_is_still())
        os_sleep(MILLISECOND);
    requests.is_ready = false;
}

static void make_copy(struct caller caller)
{
    uint64_t start = os_nanoseconds();
    int id = inspect_from_outside(caller, true, be_read_as_copy);
    copy = (struct task){.id = id > 0 ? id : 0};
    requests.copy = copy.id;
    requests.pause = os_nanoseconds() - start;
    answer(served, id > 0 ? 0 : ECHILD, -1);
}

static void hold_still(struct caller caller)
{
    inspect_from_outside(caller, false, be_read_in_place);
    if (requests.answered != served)
        answer(served, EBUSY, -1);
}

static int open_window(void)
{
    if (options.sample_bytes > 0)
        return EALREADY;
    window_open(commands_heartbeat());
    return 0;
}

static void serve(struct caller caller)
{
    served = requests.heard;
    uint64_t kind = requests.kind;
    bool searches = kind == REQUEST_LEAKS || kind == REQUEST_LEAKS_IN_PLACE;
    if (!task_has_ended(&copy)) /* the program may have reaped it, and its id be another's */
        task_kill(&copy);
    task_join(&copy);
    /* On aarch64, only a wrapper knows a call that a thread makes just as it is stopped. */
    if (!tracee_shows_whole_call)
        wrappers_install();
    if (searches || kind == REQUEST_COPY || kind == REQUEST_HOLD)
        collector_allow_inspection();
    if (searches || (kind == REQUEST_PROFILE && sampling_bytes > 0))
        report_and_offer(searches ? &caller : NULL, kind == REQUEST_LEAKS);
    else if (kind == REQUEST_COPY)
        make_copy(caller);
    else if (kind == REQUEST_HOLD)
        hold_still(caller);
    else if (kind == REQUEST_WINDOW)
        answer(served, open_window(), -1);
    else
        answer(served, kind == REQUEST_TIDYING ? 0 : ENOTSUP, -1);
}

void answers_start(void)
{
    requests.first_confinement = confinement_in("/proc/thread-self/status");
    requests.is_served = signal_keep();
}

void answers_give(const ucontext_t *context)
{
    uint64_t ticket = requests.asked;
    if (atomic_exchange(&requests.heard, ticket) == ticket)
        return;
    int error = report_job_prepare();
    if (error || !report_job_run(serve, context))
        answer(ticket, error ?: EAGAIN, -1);
}

void answers_after_fork_in_child(void)
{
    copy.id = 0;
    requests.heartbeat = 0;
}
