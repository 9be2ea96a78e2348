#include "cli/inquiry.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/container.h"
#include "cli/remote_heap.h"
#include "cli/stale_calls.h"
#include "cli/support.h"
#include "cli/thread_signal.h"
#include "cli/tracing.h"
#include "os/cgroup.h"
#include "os/clock.h"

#define TICK (MILLISECOND / 5)
#define LONG_TICK (20 * MILLISECOND)

void inquiry_fail_for_end(const struct inquiry *inquiry)
{
    fail("process %d ended, or became another program, before it answered; `scalemm heap --core` "
         "reads a core file",
         inquiry->pid);
}

uint64_t inquiry_get(const struct inquiry *inquiry, const void *field)
{
    uint64_t value;
    if (!remote_read(&inquiry->remote, field, &value, sizeof value))
        inquiry_fail_for_end(inquiry);
    return value;
}

bool inquiry_set(const struct inquiry *inquiry, void *field, uint64_t value)
{
    return pwrite(inquiry->remote.memory, &value, sizeof value, (off_t)field) == sizeof value;
}

static bool has_started(const struct remote *remote)
{
    if (remote->has_descriptor && !remote_has_our_layout(remote))
        fail("process %d runs on scalemm %s: it needs that release's command", remote->pid,
             remote->descriptor.version);
    return remote_heap_is_active(remote) && remote->descriptor.mode[0];
}

/* A process that has only just started gets a second in which to load the library. */
static void connect_to_process(struct inquiry *inquiry)
{
    if (kill(inquiry->pid, 0) != 0 && errno == ESRCH)
        fail("there is no process %d: `pidof NAME` gives a program's id", inquiry->pid);
    for (uint64_t end = os_nanoseconds() + SECOND; os_nanoseconds() < end; nap(LONG_TICK)) {
        if (!remote_open(&inquiry->remote, inquiry->pid, O_RDWR))
            inquiry_fail_for_end(inquiry);
        if (has_started(&inquiry->remote))
            return;
        remote_close(&inquiry->remote);
    }
    fail("process %d does not run on scalemm%s: start it with `scalemm run -- PROGRAM`",
         inquiry->pid, inquiry->remote.has_descriptor ? ", since another malloc comes first" : "");
}

void inquiry_fail_if_late(const struct inquiry *inquiry)
{
    if (os_nanoseconds() >= inquiry->deadline)
        fail("process %d did not answer in %ld s%s", inquiry->pid, inquiry->timeout_seconds,
             process_state(inquiry->pid) == 't'
                 ? ": a debugger has stopped it"
                 : ": it may be frozen, or else --timeout allows more");
}

/* Waits a little, or until the field has our ticket. Fails if no answer will come. */
static bool await_ticket(const struct inquiry *inquiry, const void *field)
{
    for (uint64_t end = os_nanoseconds() + LONG_TICK; os_nanoseconds() < end; nap(TICK))
        if (field && inquiry_get(inquiry, field) == inquiry->ticket)
            return true;
    char state = process_state(inquiry->pid);
    if (state == 'X')
        inquiry_fail_for_end(inquiry);
    if (state == 'T')
        fail("process %d is stopped: continue it, and ask again", inquiry->pid);
    inquiry_fail_if_late(inquiry);
    return false;
}

bool inquiry_has_room_for_copy(const struct inquiry *inquiry)
{
    const char *task = inquiry->remote.task_folder;
    size_t room = min_size(
        cgroup_memory_room((struct cgroup_paths){formatted("%s/cgroup", task), OWN_CGROUPS.mount}),
        os_read_field("/proc/meminfo", "MemAvailable:", 10, SIZE_MAX / KIB) * KIB);
    return os_read_field(formatted("%s/status", task), "RssAnon:", 10, 0) * KIB <= room;
}

void inquiry_open(struct inquiry *inquiry, const struct arguments *arguments)
{
    *inquiry = (struct inquiry){.pid = arguments->pid,
                                .timeout_seconds = arguments->timeout_seconds,
                                .thread = arguments->pid};
    connect_to_process(inquiry);
    inquiry->deadline = os_nanoseconds() + inquiry->timeout_seconds * SECOND;
    while (flock(inquiry->remote.memory, LOCK_EX | LOCK_NB) != 0)
        await_ticket(inquiry, NULL);
    if (!arguments->is_forced)
        stale_calls_rule_out(inquiry->pid);
    inquiry->has_handler = INQUIRY_GET(inquiry, is_served);
    inquiry->most_confinement = arguments->is_forced   ? UINT64_MAX
                                : inquiry->has_handler ? INQUIRY_GET(inquiry, first_confinement)
                                                       : container_confinement(&inquiry->remote);
}

static bool post(struct inquiry *inquiry, enum request_kind kind)
{
    return getrandom(&inquiry->ticket, sizeof inquiry->ticket, 0) > 0 &&
           INQUIRY_SET(inquiry, kind, kind) && INQUIRY_SET(inquiry, asked, inquiry->ticket);
}

static pid_t signal_a_thread(struct inquiry *inquiry)
{
    pid_t thread = thread_signal_send(&inquiry->remote, inquiry->has_handler, inquiry->turn++,
                                      inquiry->most_confinement, inquiry->deadline);
    inquiry->thread = thread > 0 ? thread : inquiry->thread;
    return thread;
}

static int exchange(struct inquiry *inquiry, enum request_kind kind)
{
    enum { MOST_REFUSALS = 10 }; /* a thread that is ending cannot be traced either */
    enum { MOST_FULL_STACKS = 50 };
    const struct requests *requests = inquiry->remote.descriptor.requests;
    size_t refusals = 0, full_stacks = 0;
    if (!post(inquiry, kind))
        inquiry_fail_for_end(inquiry);
    do {
        pid_t thread = signal_a_thread(inquiry);
        if (thread == ALL_ARE_CONFINED)
            return EPERM;
        if (thread == WAS_REFUSED)
            return ECOMM;
        if (thread == LACKS_ROOM && ++full_stacks == MOST_FULL_STACKS)
            return ENOSPC;
        if (thread == IS_NOT_TRACEABLE && ++refusals == MOST_REFUSALS)
            fail("cannot trace process %d: " TRACING_ADVICE, inquiry->pid);
    } while (!await_ticket(inquiry, &requests->heard));
    while (!await_ticket(inquiry, &requests->answered))
        ;
    return (int)INQUIRY_GET(inquiry, error);
}

int inquiry_ask(struct inquiry *inquiry, enum request_kind kind)
{
    int error;
    for (; (error = exchange(inquiry, kind)) == EAGAIN; nap(TICK))
        inquiry_fail_if_late(inquiry);
    return error;
}

/* A thread that is inside the heap declines. */
void inquiry_tidy(const struct inquiry *finished)
{
    struct inquiry inquiry = *finished;
    const struct requests *requests = inquiry.remote.descriptor.requests;
    uint64_t answered = 0, error = EAGAIN;
    inquiry.deadline = os_nanoseconds() + SECOND;
    for (inquiry.turn = 0; error == EAGAIN && os_nanoseconds() < inquiry.deadline &&
                           post(&inquiry, REQUEST_TIDYING) && signal_a_thread(&inquiry) >= 0;) {
        for (uint64_t end = os_nanoseconds() + 5 * LONG_TICK;
             remote_read(&inquiry.remote, &requests->answered, &answered, sizeof answered) &&
             answered != inquiry.ticket && os_nanoseconds() < end;)
            nap(TICK);
        if (answered == inquiry.ticket)
            remote_read(&inquiry.remote, &requests->error, &error, sizeof error);
    }
}
