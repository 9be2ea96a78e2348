#include "calls/wrappers.h"

#include <gnu/libc-version.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "calls/exec_wrappers.h"
#include "calls/notes.h"
#include "calls/receipts.h"
#include "os/cpu.h"
#include "os/lasting_objects.h"
#include "os/quick_clock.h"
#include "os/rebinding.h"
#include "os/vacancies.h"

#ifndef SYS_poll /* aarch64 has only the newer forms */
#define SYS_poll SYS_ppoll
#define SYS_epoll_wait SYS_epoll_pwait
#define SYS_pause SYS_ppoll
#define SYS_dup2 (-1)
#endif

/*
 * Each function; the number and first two arguments of the call that glibc makes for it; and its
 * timeout, as in struct call_history.
 */
#define EACH_FUNCTION(X)                                                                           \
    X(_IO_file_read, SYS_read, ((FILE *)a)->_fileno, b, 0)                                         \
    X(_IO_file_write, SYS_write, ((FILE *)a)->_fileno, b, 0)                                       \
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
    X(pread, SYS_pread64, a, b, 0)                                                                 \
    X(preadv, SYS_preadv, a, b, 0)                                                                 \
    X(preadv2, SYS_preadv2, a, b, 0)                                                               \
    X(pwritev2, SYS_pwritev2, a, b, 0)                                                             \
    X(read, SYS_read, a, b, 0)                                                                     \
    X(__read_chk, SYS_read, a, b, 0)                                                               \
    X(readv, SYS_readv, a, b, 0)                                                                   \
    X(recv, SYS_recvfrom, a, b, 0)                                                                 \
    X(__recv_chk, SYS_recvfrom, a, b, 0)                                                           \
    X(recvfrom, SYS_recvfrom, a, b, 0)                                                             \
    X(__recvfrom_chk, SYS_recvfrom, a, b, 0)                                                       \
    X(recvmmsg, SYS_recvmmsg, a, b, of_unread_timespec(e))                                         \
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

/* Those of them that have a request, and a place for the time that is left of it. */
#define EACH_SLEEP(X) X(clock_nanosleep, c, d) X(nanosleep, a, b) X(thrd_sleep, a, b)

/* Each function that bears on closings.h, and the call that it amounts to. */
#define EACH_CLOSER(X)                                                                             \
    X(_IO_file_close, SYS_close, ((FILE *)a)->_fileno, 0, 0)                                       \
    X(close, SYS_close, a, 0, 0)                                                                   \
    X(close_range, SYS_close_range, a, b, c)                                                       \
    X(closefrom, SYS_close_range, a, ANY, 0)                                                       \
    X(unshare, SYS_unshare, a, 0, 0)

/* Each function that names the number of a new descriptor. */
#define EACH_DUP(X) X(dup2, 0) X(dup3, 0)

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

/* For one that glibc leaves to the kernel. */
static uint64_t of_unread_timespec(long address)
{
    return address && os_is_readable(address) && os_is_readable(address + sizeof(time_t))
               ? of_timespec(address)
               : 0;
}

static uint64_t of_timeval(long address)
{
    const struct timeval *time = (const struct timeval *)address;
    return time && time->tv_sec < INT32_MAX ? time->tv_sec * SECOND + (uint64_t)time->tv_usec * 1000
                                            : 0;
}

#define DEFINE_WRAPPER(name, number, first, second, timeout)                                       \
    static libc_function *libc_##name;                                                             \
    static long wrap_##name(long a, long b, long c, long d, long e, long f)                        \
    {                                                                                              \
        return note_call(libc_##name, (long[]){a, b, c, d, e, f, 0}, number,                       \
                         (long[]){first, second, c}, timeout);                                     \
    }

EACH_FUNCTION(DEFINE_WRAPPER)

/* A stop makes the kernel write what is left, which a sleep that succeeds must not do to its
 * request. */
#define DEFINE_SLEEP(name, request, left)                                                          \
    static long keep_request_of_##name(long a, long b, long c, long d)                             \
    {                                                                                              \
        struct timespec *shared = (request) == (left) ? (struct timespec *)(request) : NULL;       \
        struct timespec kept = shared ? *shared : (struct timespec){0};                            \
        long result = wrap_##name(a, b, c, d, 0, 0);                                               \
        if (shared && (int)result == 0 && memcmp(shared, &kept, sizeof kept) != 0)                 \
            *shared = kept;                                                                        \
        return result;                                                                             \
    }

EACH_SLEEP(DEFINE_SLEEP)

#define DEFINE_CLOSER(name, ...)                                                                   \
    static libc_function *libc_##name;                                                             \
    static long wrap_##name(long a, long b, long c)                                                \
    {                                                                                              \
        note_closing(__VA_ARGS__);                                                                 \
        return libc_##name(a, b, c, 0, 0, 0, 0);                                                   \
    }

EACH_CLOSER(DEFINE_CLOSER)

static long dup_in_turn(libc_function *libc, long a, long b, long c, long d)
{
    vacancies_enter(PROGRAMS_DUP);
    long result = libc(a, b, c, d, 0, 0, 0);
    vacancies_leave(PROGRAMS_DUP);
    return result;
}

#define DEFINE_DUP(name, ...)                                                                      \
    static libc_function *libc_##name;                                                             \
    static long wrap_##name(long a, long b, long c)                                                \
    {                                                                                              \
        return dup_in_turn(libc_##name, a, b, c, 0);                                               \
    }

EACH_DUP(DEFINE_DUP)

/* Apart, since the seventh argument is read from the caller's stack, which may end before it. */
static libc_function *libc_syscall;
static long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_dup2 || number == SYS_dup3)
        return dup_in_turn(libc_syscall, number, a, b, c);
    note_closing(number, a, b, c);
    return may_wait(number) ? note_call(libc_syscall, (long[]){number, a, b, c, d, e, f}, number,
                                        (long[]){a, b, c}, 0)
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

/* Code, not a table: nothing to relocate in the many processes that never come here. */
static void learn_function(const char *name, uintptr_t address)
{
#define LEARN(wanted, ...)                                                                         \
    if (name[0] == #wanted[0] && strcmp(name, #wanted) == 0)                                       \
        libc_##wanted = (libc_function *)address;
    EACH_FUNCTION(LEARN)
    EACH_CLOSER(LEARN)
    EACH_DUP(LEARN)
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
#define CHOOSE_SLEEP(wanted, ...)                                                                  \
    if (address && address == (uintptr_t)libc_##wanted)                                            \
        return (uintptr_t)keep_request_of_##wanted;
    EACH_SLEEP(CHOOSE_SLEEP)
    EACH_FUNCTION(CHOOSE)
    EACH_CLOSER(CHOOSE)
    EACH_DUP(CHOOSE)
    CHOOSE(syscall, 0)
    return exec_wrapper_for(address);
}

/* For the references that the loader has yet to bind, and for the tables that stdio calls through.
 */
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
#define REPLACE(name)                                                                              \
    object_replace_pointers(object, (uintptr_t)libc_##name, (uintptr_t)wrap_##name);
    REPLACE(_IO_file_close)
    REPLACE(_IO_file_read)
    REPLACE(_IO_file_write)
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
