#include "gc/waits.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "os/clock.h"
#include "os/cpu.h"
#include "os/table.h"

#define NO_LIMIT UINT64_MAX

/* One in the call again, and one for the stop. */
enum { SLEEPS_BETWEEN_STOPS = 2 };

struct timeout {
    bool is_known; /* the call can be repeated */
    uint64_t nanoseconds;
    long result;
    struct pollfd source; /* what would end the call, if that is a descriptor */
};

struct wait {
    uintptr_t thread;
    struct system_call call;
    struct timeout timeout;
    uint64_t since;   /* the first stop that found it */
    uint64_t resumed; /* the end of the last such stop; 0 during it */
    size_t sleeps;    /* by that stop, and one for each since */
};

static struct table waits = {.entry_bytes = sizeof(struct wait)};

static const struct timeout unknown, unlimited = {.is_known = true, .nanoseconds = NO_LIMIT};

static struct timeout limited(uint64_t nanoseconds, long result)
{
    return (struct timeout){.is_known = true, .nanoseconds = nanoseconds, .result = result};
}

static struct timeout awaiting(uintptr_t fd, short events, struct timeout timeout)
{
    timeout.source = (struct pollfd){.fd = (int)fd, .events = events};
    return timeout;
}

static struct timeout in_milliseconds(uintptr_t argument)
{
    return (int)argument < 0 ? unlimited : limited((int)argument * MILLISECOND, 0);
}

/* The kernel has just read it, and its thread has not run since. */
static struct timeout in_timespec(uintptr_t argument, long result)
{
    const struct timespec *time = (const struct timespec *)argument;
    return time && time->tv_sec < INT32_MAX ? limited(nanoseconds_of(*time), result) : unlimited;
}

/* If the kernel has written what is left over the request, a repeat sleeps just that. */
static struct timeout of_sleep(uintptr_t request, uintptr_t remainder)
{
    return request == remainder ? unlimited : in_timespec(request, 0);
}

static struct timeout of_socket(uintptr_t fd, int option, long result)
{
    struct timeval time = {0};
    socklen_t bytes = sizeof time;
    if (OS_CALL(getsockopt, fd, SOL_SOCKET, option, &time, &bytes) != 0)
        return unknown;
    uint64_t nanoseconds = nanoseconds_of((struct timespec){time.tv_sec, time.tv_usec * 1000});
    short events = option == SO_RCVTIMEO ? POLLIN : POLLOUT;
    return nanoseconds > 0 ? awaiting(fd, events, limited(nanoseconds, result)) : unlimited;
}

/* It returns EINTR only if it submitted nothing. The constants are those of io_uring_enter(2). */
static struct timeout of_ring(uintptr_t fd, unsigned flags, uintptr_t extra)
{
    enum { HAS_EXTRA = 8, FIRST_OTHER_FLAG = 16, TIMEOUT_IN_EXTRA = 2 };
    if (!(flags & HAS_EXTRA))
        return unlimited;
    if (flags >= FIRST_OTHER_FLAG)
        return unknown;
    return awaiting(fd, POLLIN, in_timespec(((const uint64_t *)extra)[TIMEOUT_IN_EXTRA], -ETIME));
}

/* The calls that return EINTR whatever SA_RESTART says; signal(7) lists most. */
static struct timeout timeout_of(const struct system_call *call)
{
    const uintptr_t *arguments = call->arguments;
    switch (call->number) {
#ifdef SYS_poll /* aarch64 has only the newer forms */
    case SYS_poll:
        return in_milliseconds(arguments[2]);
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_ppoll: /* the kernel counts the timeouts of ppoll and the selects down in place */
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_semop:
    case SYS_msgrcv:
    case SYS_msgsnd:
        return unlimited;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return awaiting(arguments[0], POLLIN, in_milliseconds(arguments[3]));
    case SYS_epoll_pwait2:
        return awaiting(arguments[0], POLLIN, in_timespec(arguments[3], 0));
    case SYS_rt_sigtimedwait:
        return in_timespec(arguments[2], -EAGAIN);
    case SYS_semtimedop:
        return in_timespec(arguments[3], -EAGAIN);
    case SYS_io_getevents:
        return in_timespec(arguments[4], 0);
    case SYS_io_uring_enter:
        return of_ring(arguments[0], arguments[3], arguments[4]);
    case SYS_nanosleep:
        return of_sleep(arguments[0], arguments[1]);
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? unlimited : of_sleep(arguments[2], arguments[3]);
    case SYS_futex:
        return (arguments[1] & FUTEX_CMD_MASK & 0xff) == FUTEX_WAIT
                   ? in_timespec(arguments[3], -ETIMEDOUT)
                   : unlimited;
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        return of_socket(arguments[0], SO_RCVTIMEO, -EAGAIN);
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
        return of_socket(arguments[0], SO_SNDTIMEO, -EAGAIN);
    case SYS_connect:
        return of_socket(arguments[0], SO_SNDTIMEO, -EINPROGRESS);
    default:
        return unknown;
    }
}

size_t waits_count_sleeps(const struct thread *thread)
{
    return os_read_field(roster_path(thread, "/status").text, "voluntary_ctxt_switches:", 10, 0);
}

/* A call that was left alone for its whole timeout may have ended by itself. */
static bool may_go_on(const struct wait *wait, uint64_t now)
{
    return wait->resumed != 0 && now - wait->resumed < wait->timeout.nanoseconds;
}

static bool is_same_call(const struct wait *wait, const struct thread *thread, uint64_t now)
{
    return may_go_on(wait, now) && memcmp(&wait->call, &thread->call, sizeof wait->call) == 0 &&
           thread->sleeps <= wait->sleeps + SLEEPS_BETWEEN_STOPS;
}

long waits_judge(const struct thread *thread)
{
    struct timeout timeout = timeout_of(&thread->call);
    if (timeout.nanoseconds == NO_LIMIT)
        return CALL_AGAIN;
    struct wait *wait = timeout.is_known ? table_add(&waits, thread->id) : NULL;
    if (!wait)
        return -EINTR;
    uint64_t now = os_nanoseconds();
    uint64_t since = is_same_call(wait, thread, now) ? wait->since : now;
    if (now - since >= timeout.nanoseconds) {
        table_remove(&waits, wait);
        return timeout.result;
    }
    *wait = (struct wait){thread->id, thread->call, timeout, since, 0, thread->sleeps};
    return CALL_AGAIN;
}

static bool is_ready(struct pollfd source)
{
    return source.events && OS_CALL(ppoll, &source, 1, &(struct timespec){0}, NULL) != 0;
}

/*
 * A stop may have come before the thread was back in its call. One whose descriptor is ready
 * returns without sleeping, so the count of sleeps would not tell it from the next.
 */
static bool outlasts_stop(void *entry, void *time)
{
    struct wait *wait = entry;
    uint64_t now = *(uint64_t *)time;
    if (wait->resumed == 0)
        wait->resumed = now;
    else
        wait->sleeps++;
    return may_go_on(wait, now) && !is_ready(wait->timeout.source);
}

void waits_end_stop(void)
{
    uint64_t now = os_nanoseconds();
    table_filter(&waits, outlasts_stop, &now);
}
