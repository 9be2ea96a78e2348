#include "calls/timeouts.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/socket.h>

#include "calls/attempts.h"
#include "os/clock.h"

/* io_uring_enter(2)'s flags. */
enum { RING_HAS_EXTRA = 8, RING_HAS_ABSOLUTE_TIME = 32, RING_HAS_REGISTERED_EXTRA = 64 };

static struct timeout of_futex(uintptr_t operation)
{
    int command = (int)operation & FUTEX_CMD_MASK;
    return (struct timeout){command == FUTEX_WAIT          ? TIMESPEC
                            : command == FUTEX_WAIT_BITSET ? RESTARTABLE
                                                           : NO_WAIT,
                            3};
}

/* A clock of CPU time cannot be followed on the monotonic one. */
static struct timeout of_clock_sleep(int clock, uintptr_t flags)
{
    bool is_cpu_time = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID;
    return (struct timeout){flags & TIMER_ABSTIME || is_cpu_time ? UNAFFECTED : SLEEP, 2};
}

static struct timeout of_ring(uintptr_t flags)
{
    flags &= RING_HAS_EXTRA | RING_HAS_ABSOLUTE_TIME | RING_HAS_REGISTERED_EXTRA;
    return (struct timeout){flags == RING_HAS_EXTRA ? RING : UNAFFECTED, 4};
}

/* signal(7) lists most of these. */
struct timeout timeout_of(const struct system_call *call)
{
    switch (call->number) {
#ifdef SYS_poll /* aarch64 has only the newer forms */
    case SYS_poll:
        return (struct timeout){MILLISECONDS, 2};
    case SYS_epoll_wait:
        return (struct timeout){MILLISECONDS, 3};
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_rt_sigsuspend:
    case SYS_semop:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_fallocate: /* on tmpfs */
        return (struct timeout){UNAFFECTED, 0};
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_openat:
        return (struct timeout){RESTARTABLE, 0};
    case SYS_epoll_pwait:
        return (struct timeout){MILLISECONDS, 3};
    case SYS_ppoll:
        return (struct timeout){COUNTED_DOWN, 2};
    case SYS_pselect6:
        return (struct timeout){COUNTED_DOWN, 4};
    case SYS_rt_sigtimedwait:
        return (struct timeout){TIMESPEC, 2};
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return (struct timeout){TIMESPEC, 3};
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return (struct timeout){TIMESPEC, 4};
    case SYS_nanosleep:
        return (struct timeout){SLEEP, 0};
    case SYS_clock_nanosleep:
        return of_clock_sleep((int)call->arguments[0], call->arguments[1]);
    case SYS_futex:
        return of_futex(call->arguments[1]);
    case SYS_io_uring_enter:
        return of_ring(call->arguments[3]);
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        return (struct timeout){INPUT, 0};
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_connect:
        return (struct timeout){OUTPUT, 0};
    case SYS_splice:
        return socket_option((int)call->arguments[0], SO_TYPE, 0) ? (struct timeout){INPUT, 0}
                                                                  : (struct timeout){OUTPUT, 2};
    default:
        return (struct timeout){NO_WAIT, 0};
    }
}

bool wait_is_known(const struct system_call *call)
{
    return timeout_of(call).form != NO_WAIT;
}

/* 0 unless a read of a terminal ends when nothing has come for so long. */
static uint64_t terminal_timeout(const struct system_call *call)
{
    bool reads = call->number == SYS_read || call->number == SYS_readv;
    struct terminal_input input =
        reads ? terminal_input_of((int)call->arguments[0]) : (struct terminal_input){0};
    return input.fewest_bytes == 0 ? input.timeout : 0;
}

bool wait_restarts_late(const struct system_call *call)
{
    struct timeout timeout = timeout_of(call);
    if (call->number == SYS_recvmmsg)
        return call->arguments[4] && !(call->arguments[3] & (MSG_DONTWAIT | MSG_ERRQUEUE)) &&
               descriptor_blocks((int)call->arguments[0]);
    return timeout.form == COUNTED_DOWN ? call->arguments[timeout.argument]
                                        : terminal_timeout(call);
}

bool wait_heeds_restart(const struct system_call *call)
{
    enum timeout_form form = timeout_of(call).form;
    return form == RESTARTABLE || form == INPUT || form == OUTPUT || call->number == SYS_futex;
}

static const uint64_t *mask_of(const struct system_call *call)
{
    const uintptr_t *in = call->arguments;
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return (const uint64_t *)in[0];
    case SYS_ppoll:
        return (const uint64_t *)in[3];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return (const uint64_t *)in[4];
    case SYS_io_uring_enter:
        return timeout_of(call).form == RING ? *(const uint64_t **)in[4] : (const uint64_t *)in[4];
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return in[5] && os_is_readable(in[5]) ? *(const uint64_t **)in[5] : NULL;
    default:
        return NULL;
    }
}

bool wait_is_for_signal(const struct system_call *call)
{
#ifdef SYS_pause
    if (call->number == SYS_pause)
        return true;
#endif
    bool is_pause = call->number == SYS_ppoll && !(call->arguments[1] || call->arguments[2]);
    return is_pause || mask_of(call);
}

/* Of a ring, this may be a number or an extra argument instead. */
uint64_t wait_blocks(const struct system_call *call)
{
    const uint64_t *mask = call->number == SYS_io_uring_enter ? NULL : mask_of(call);
    return mask && os_is_readable((uintptr_t)mask) ? *mask : 0;
}

/* The kernel has just read the timespec, so it can be read. */
static uint64_t deadline_after(uint64_t start, uintptr_t timespec)
{
    const struct timespec *time = (const struct timespec *)timespec;
    return time && time->tv_sec < INT32_MAX ? start + nanoseconds_of(*time) : NO_DEADLINE;
}

uint64_t wait_deadline(const struct system_call *call, struct call_history history)
{
    struct timeout timeout = timeout_of(call);
    const uintptr_t *in = &call->arguments[timeout.argument];
    switch (timeout.form) {
    case MILLISECONDS:
        return (int)*in < 0 ? NO_DEADLINE : history.start + (int)*in * MILLISECOND;
    case TIMESPEC:
        return deadline_after(history.start, *in);
    case COUNTED_DOWN:
        return history.timeout ? history.start + history.timeout
                               : deadline_after(history.interruption, *in);
    case SLEEP: /* What is left may have been written over the request. */
        return in[1] ? deadline_after(history.interruption, in[1])
                     : deadline_after(history.start, in[0]);
    case RING:
        return deadline_after(history.start, ((const uint64_t *)*in)[RING_TIMEOUT_WORD]);
    case INPUT:
    case OUTPUT: {
        uint64_t of_terminal = terminal_timeout(call);
        return of_terminal ? history.start + of_terminal
                           : socket_deadline((int)*in, events_of(timeout), history.start);
    }
    default:
        return NO_DEADLINE;
    }
}

bool wait_connects(const struct system_call *call)
{
    const uintptr_t *in = call->arguments;
    return call->number == SYS_connect || (call->number == SYS_sendto && in[3] & MSG_FASTOPEN) ||
           (call->number == SYS_sendmsg && in[2] & MSG_FASTOPEN);
}

long wait_timed_out(const struct system_call *call)
{
    enum timeout_form form = timeout_of(call).form;
    if (wait_connects(call))
        return socket_is_local((int)call->arguments[0]) ? -EAGAIN : -EINPROGRESS;
    switch (call->number) {
    case SYS_futex:
        return -ETIMEDOUT;
    case SYS_io_uring_enter:
        return -ETIME;
    case SYS_rt_sigtimedwait:
    case SYS_semtimedop:
        return -EAGAIN;
    default:
        return (form == INPUT || form == OUTPUT) && !terminal_timeout(call) ? -EAGAIN : 0;
    }
}
