#include "calls/wrappers.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "calls/attempts.h"
#include "calls/exec_wrappers.h"
#include "calls/receipts.h"
#include "os/cpu.h"
#include "os/lasting_objects.h"
#include "os/quick_clock.h"
#include "os/rebinding.h"

#ifndef SYS_poll /* aarch64 has only the newer forms */
#define SYS_poll SYS_ppoll
#define SYS_epoll_wait SYS_epoll_pwait
#define SYS_pause SYS_ppoll
#endif

#define ANY 0xffffffff
#define LONGEST_TICK (10 * MILLISECOND)

/*
 * Each function; the number and first two arguments of the call that glibc makes for it; and its
 * timeout, as in struct call_history.
 */
#define EACH_FUNCTION(X)                                                                           \
    X(accept, SYS_accept, a, b, 0)                                                                 \
    X(accept4, SYS_accept4, a, b, 0)                                                               \
    X(clock_nanosleep, SYS_clock_nanosleep, a, b, 0)                                               \
    X(connect, SYS_connect, a, b, 0)                                                               \
    X(copy_file_range, SYS_copy_file_range, a, b, 0)                                               \
    X(epoll_pwait, SYS_epoll_pwait, a, b, 0)                                                       \
    X(epoll_pwait2, SYS_epoll_pwait2, a, b, 0)                                                     \
    X(epoll_wait, SYS_epoll_wait, a, b, 0)                                                         \
    X(getrandom, SYS_getrandom, a, b, 0)                                                           \
    X(msgrcv, SYS_msgrcv, a, b, 0)                                                                 \
    X(msgsnd, SYS_msgsnd, a, b, 0)                                                                 \
    X(nanosleep, SYS_clock_nanosleep, CLOCK_REALTIME, 0, 0)                                        \
    X(pause, SYS_pause, SYS_pause == SYS_ppoll ? 0 : a, ANY, 0)                                    \
    X(poll, SYS_poll, a, b, of_milliseconds(c))                                                    \
    X(__poll_chk, SYS_poll, a, b, of_milliseconds(c))                                              \
    X(ppoll, SYS_ppoll, a, b, of_timespec(c))                                                      \
    X(__ppoll_chk, SYS_ppoll, a, b, of_timespec(c))                                                \
    X(pselect, SYS_pselect6, a, b, of_timespec(e))                                                 \
    X(preadv2, SYS_preadv2, a, b, 0)                                                               \
    X(pwritev2, SYS_pwritev2, a, b, 0)                                                             \
    X(read, SYS_read, a, b, 0)                                                                     \
    X(__read_chk, SYS_read, a, b, 0)                                                               \
    X(readv, SYS_readv, a, b, 0)                                                                   \
    X(recv, SYS_recvfrom, a, b, 0)                                                                 \
    X(__recv_chk, SYS_recvfrom, a, b, 0)                                                           \
    X(recvfrom, SYS_recvfrom, a, b, 0)                                                             \
    X(__recvfrom_chk, SYS_recvfrom, a, b, 0)                                                       \
    X(recvmmsg, SYS_recvmmsg, a, b, 0)                                                             \
    X(recvmsg, SYS_recvmsg, a, b, 0)                                                               \
    X(select, SYS_pselect6, a, b, of_timeval(e))                                                   \
    X(sem_clockwait, SYS_futex, a, ANY, 0)                                                         \
    X(sem_timedwait, SYS_futex, a, ANY, 0)                                                         \
    X(semop, SYS_semtimedop, a, b, 0)                                                              \
    X(semtimedop, SYS_semtimedop, a, b, 0)                                                         \
    X(send, SYS_sendto, a, b, 0)                                                                   \
    X(sendfile, SYS_sendfile, a, b, 0)                                                             \
    X(sendmmsg, SYS_sendmmsg, a, b, 0)                                                             \
    X(sendmsg, SYS_sendmsg, a, b, 0)                                                               \
    X(sendto, SYS_sendto, a, b, 0)                                                                 \
    X(sigsuspend, SYS_rt_sigsuspend, a, ANY, 0)                                                    \
    X(sigtimedwait, SYS_rt_sigtimedwait, a, b, 0)                                                  \
    X(sigwaitinfo, SYS_rt_sigtimedwait, a, b, 0)                                                   \
    X(sleep, SYS_clock_nanosleep, CLOCK_REALTIME, 0, 0)                                            \
    X(splice, SYS_splice, a, b, 0)                                                                 \
    X(thrd_sleep, SYS_clock_nanosleep, CLOCK_REALTIME, 0, 0)                                       \
    X(usleep, SYS_clock_nanosleep, CLOCK_REALTIME, 0, 0)                                           \
    X(write, SYS_write, a, b, 0)                                                                   \
    X(writev, SYS_writev, a, b, 0)

/* Each function that bears on closings.h, and the call that it amounts to. */
#define EACH_CLOSER(X)                                                                             \
    X(close, SYS_close, a, 0, 0)                                                                   \
    X(close_range, SYS_close_range, a, b, c)                                                       \
    X(closefrom, SYS_close_range, a, ANY, 0)                                                       \
    X(fclose, SYS_close, descriptor_of(a), 0, 0)                                                   \
    X(unshare, SYS_unshare, a, 0, 0)

/* All of them take integers and pointers, and return one. Only syscall takes the last. */
typedef long function(long a, long b, long c, long d, long e, long f, long g);

/* Its wrapper can end in a jump, and so stays out of the stack of what fclose frees. */
typedef long closer(long a, long b, long c);

static function *libc_syscall;

/* Later frames overwrite a stale one from its end, and so spoil what is checked first. */
struct note {
    struct descriptors descriptors;
    long number;
    uintptr_t first_argument;
    uint32_t second_argument;
    uint64_t start, timeout;
};

/* In the innermost wrapper's frame. A longjmp leaves it stale, so it is checked against the call.
 */
static _Thread_local const struct note *volatile current_note;

/* The frames of a wrapper and of libc's function take less than this. */
#define MOST_FRAME_BYTES KIB

/* Any other might switch stacks or thread-local storage under the wrapper. */
static bool may_wait(long number)
{
    return number == SYS_splice || wait_is_known(&(struct system_call){.number = number}) ||
           number == SYS_getrandom || number == SYS_copy_file_range;
}

static uint64_t of_milliseconds(long count)
{
    return (int)count > 0 ? (int)count * MILLISECOND : 0;
}

/* glibc reads these too. */
static uint64_t of_timespec(long address)
{
    const struct timespec *time = (const struct timespec *)address;
    return time && time->tv_sec < INT32_MAX ? nanoseconds_of(*time) : 0;
}

static uint64_t of_timeval(long address)
{
    const struct timeval *time = (const struct timeval *)address;
    return time && time->tv_sec < INT32_MAX ? time->tv_sec * SECOND + (uint64_t)time->tv_usec * 1000
                                            : 0;
}

/*
 * Strict seccomp allows these two, and makes the fine clock fault. Their timeouts count in ticks
 * anyway, and the start that this gives is not too early.
 */
static uint64_t start_of(long number)
{
    return number == SYS_read || number == SYS_write
               ? quick_clock_read(CLOCK_MONOTONIC_COARSE) + LONGEST_TICK
               : time_now();
}

/* A signal handler's call comes on top of the one that it interrupted. */
static NEVER_INLINE long call_noted(function *libc, const long *in, long number, uintptr_t first,
                                    uint32_t second, uint64_t timeout)
{
    const struct note *outer = current_note;
    const long *arguments = libc == libc_syscall ? in + 1 : in;
    struct note note = {
        closings_enter(number, arguments), number, first, second, start_of(number), timeout};
    atomic_signal_fence(memory_order_release);
    current_note = &note;
    long result = libc(in[0], in[1], in[2], in[3], in[4], in[5], in[6]);
    current_note = outer;
    closings_leave(&note.descriptors);
    return result;
}

#define DEFINE_WRAPPER(name, number, first, second, timeout)                                       \
    static function *libc_##name;                                                                  \
    static long wrap_##name(long a, long b, long c, long d, long e, long f)                        \
    {                                                                                              \
        return call_noted(libc_##name, (long[]){a, b, c, d, e, f, 0}, number, first, second,       \
                          timeout);                                                                \
    }

EACH_FUNCTION(DEFINE_WRAPPER)

static long descriptor_of(long stream)
{
    int saved_errno = errno, fd = fileno((FILE *)stream);
    errno = saved_errno;
    return fd;
}

/* A call that a handler has interrupted starts over, with whichever file has the number by then. */
static void foresee_closing(long number, long a, long b, long c)
{
    if (closings_foresee(number, a, b, c))
        current_note = NULL;
}

#define DEFINE_CLOSER(name, ...)                                                                   \
    static function *libc_##name;                                                                  \
    static long wrap_##name(long a, long b, long c)                                                \
    {                                                                                              \
        foresee_closing(__VA_ARGS__);                                                              \
        return ((closer *)(void *)libc_##name)(a, b, c);                                           \
    }

EACH_CLOSER(DEFINE_CLOSER)

/* Apart, since the seventh argument is read from the caller's stack, which may end before it. */
static long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    foresee_closing(number, a, b, c);
    return may_wait(number)
               ? call_noted(libc_syscall, (long[]){number, a, b, c, d, e, f}, number, a, b, 0)
               : libc_syscall(number, a, b, c, d, e, f);
}

static ssize_t note_recvmsg(int fd, struct msghdr *message, int flags)
{
    return wrap_recvmsg(fd, (long)message, flags, 0, 0, 0);
}

/* For calls that have not come through the exported wrapper. */
static ssize_t note_recvmsg_with_receipt(int fd, struct msghdr *message, int flags)
{
    return receipt_receive(note_recvmsg, fd, message, flags);
}

void *wrappers_of_recvmsg(void *kept)
{
    return kept == (void *)libc_recvmsg ? (void *)note_recvmsg : kept;
}

bool wrappers_recognize(uintptr_t thread_pointer, struct system_call *call,
                        struct call_history *history)
{
    uintptr_t place =
        (uintptr_t)&current_note - (uintptr_t)__builtin_thread_pointer() + thread_pointer;
    /* A thread from a raw clone may have no thread-local storage. */
    uintptr_t note = os_is_readable(place) ? *(const volatile uintptr_t *)place : 0;
    if (!note || note - call->stack >= MOST_FRAME_BYTES)
        return false;
    struct note own = *(const struct note *)note;
    if ((own.second_argument != ANY && own.second_argument != (uint32_t)call->arguments[1]) ||
        !call_complete(call, own.number, own.first_argument))
        return false;
    history->start = min_size(own.start ?: history->start, history->start);
    history->timeout = own.timeout;
    history->descriptors = &((const struct note *)note)->descriptors;
    return true;
}

/* Code, not a table: nothing to relocate in the many processes that never come here. */
static void learn_function(const char *name, uintptr_t address)
{
#define LEARN(wanted, ...)                                                                         \
    if (name[0] == #wanted[0] && strcmp(name, #wanted) == 0)                                       \
        libc_##wanted = (function *)address;
    EACH_FUNCTION(LEARN)
    EACH_CLOSER(LEARN)
    LEARN(syscall, 0)
    exec_wrappers_learn(name, address);
}

/* By address, so that every name and version of a function gets the same wrapper. */
static uintptr_t wrapper_for(const char *name, uintptr_t address, void *unused)
{
    (void)name, (void)unused;
#define CHOOSE(wanted, ...)                                                                        \
    if (address && address == (uintptr_t)libc_##wanted)                                            \
        return (uintptr_t)wrap_##wanted;
    if (address && address == (uintptr_t)libc_recvmsg)
        return (uintptr_t)note_recvmsg_with_receipt;
    EACH_FUNCTION(CHOOSE)
    EACH_CLOSER(CHOOSE)
    CHOOSE(syscall, 0)
    return exec_wrapper_for(address);
}

/* For the references that the loader has yet to bind. */
static bool redirect_if_libc(const struct object *object, void *unused)
{
    if (!object_holds(object, gnu_get_libc_version()))
        return false;
    closings_start();
    for (size_t i = 0; i < object->symbol_count; i++)
        if (is_function_definition(&object->symbols[i]))
            learn_function(object->names + object->symbols[i].st_name,
                           object->base + object->symbols[i].st_value);
    object_redirect(object, wrapper_for, unused);
    return true;
}

static bool rebind(const struct object *object, void *unused)
{
    object_rebind(object, wrapper_for, unused);
    return false;
}

void wrappers_install(void)
{
    static _Atomic bool has_begun;
    if (atomic_exchange_explicit(&has_begun, true, memory_order_relaxed))
        return;
    quick_clock_start();
    if (objects_each_lasting(redirect_if_libc, NULL))
        objects_each_lasting(rebind, NULL);
}
