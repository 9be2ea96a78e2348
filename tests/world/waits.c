/* A stop must neither cut a thread's system call short nor put its timeout off for ever. */
#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/hazards/case.h"
#include "tests/support/tasks.h"
#include "tests/world/pages.h"
#include "tests/world/setting.h"
#include "tests/world/watch.h"

#if defined(__x86_64__)

enum { BRIEF_MS = 200, ENDLESS_MS = 1000000, STOPS = 20 };

/* `run` returns whether it timed out, and fails the test on EINTR. */
struct wait {
    long call;
    bool (*run)(int milliseconds);
};

static int sockets[2], set, ring;
static _Atomic int waiter;
static _Atomic bool is_watched, has_ended;

static struct timespec span_of(int milliseconds)
{
    return (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L};
}

static bool timed_out(long result, int timeout_error)
{
    REQUIRE_THAT(result >= 0 || errno == timeout_error, "the call failed with errno %d", errno);
    return result <= 0;
}

/* With the number loaded just before the call, as not every release of glibc has it. */
static bool in_epoll(int milliseconds)
{
    struct epoll_event event;
    long result;
    __asm__ volatile("mov %k4, %%r10d\n mov %5, %%eax\n syscall"
                     : "=&a"(result)
                     : "D"(set), "S"(&event), "d"(1), "r"(milliseconds), "i"(SYS_epoll_wait)
                     : "rcx", "r10", "r11", "memory");
    errno = (int)-result;
    return timed_out(result, 0);
}

static bool in_poll(int milliseconds)
{
    return timed_out(poll(&(struct pollfd){sockets[0], POLLIN, 0}, 1, milliseconds), 0);
}

static bool in_recv(int milliseconds)
{
    struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000L};
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return timed_out(recv(sockets[0], &(char){0}, 1, MSG_PEEK), EAGAIN);
}

static bool in_sigtimedwait(int milliseconds)
{
    sigset_t none;
    struct timespec limit = span_of(milliseconds);
    sigemptyset(&none);
    return timed_out(sigtimedwait(&none, NULL, &limit), EAGAIN);
}

static bool in_nanosleep(int milliseconds)
{
    struct timespec limit = span_of(milliseconds);
    return timed_out(nanosleep(&limit, NULL), 0);
}

static bool in_io_uring(int milliseconds)
{
    struct timespec limit = span_of(milliseconds);
    struct io_uring_getevents_arg extra = {.ts = (uintptr_t)&limit};
    int flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
    return timed_out(syscall(SYS_io_uring_enter, ring, 0, 1, flags, &extra, sizeof extra), ETIME);
}

static const struct wait ring_call = {SYS_io_uring_enter, in_io_uring};
static const struct wait epoll_call = {SYS_epoll_wait, in_epoll}, poll_call = {SYS_poll, in_poll},
                         recv_call = {SYS_recvfrom, in_recv},
                         signal_call = {SYS_rt_sigtimedwait, in_sigtimedwait},
                         sleep_call = {SYS_clock_nanosleep, in_nanosleep};

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* A socket's timeout is counted in ticks, and so may fall short by one. */
static bool run_checked(const struct wait *wait, int milliseconds)
{
    double start = now_ms();
    bool is_timeout = wait->run(milliseconds);
    REQUIRE_THAT(!is_timeout || now_ms() - start >= milliseconds - 10, "it timed out early");
    return is_timeout;
}

static pthread_t start_waiter(void *(*body)(void *), const struct wait *wait)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    set = epoll_create1(0);
    epoll_ctl(set, EPOLL_CTL_ADD, sockets[0], &(struct epoll_event){.events = EPOLLIN});
    pthread_t thread = thread_start(body, (void *)wait);
    while (!waiter)
        sched_yield();
    await_state(waiter, 'S');
    return thread;
}

static void *time_out(void *wait)
{
    waiter = gettid();
    while (!is_watched)
        REQUIRE(run_checked(wait, BRIEF_MS));
    has_ended = true;
    for (;;)
        pause();
    return NULL;
}

/* Where it can, with no pause, so that many stops find the thread not yet back in its call. */
static void require_timeout(const struct wait *wait)
{
    start_waiter(time_out, wait);
    is_watched = true;
    while (!has_ended)
        if (!stops_by_signal() || wait == &epoll_call || is_in_call(waiter, wait->call))
            collect();
}

CASE(timeout_of_epoll_wait)
{
    require_timeout(&epoll_call);
}

CASE(timeout_of_poll)
{
    require_timeout(&poll_call);
}

CASE(timeout_of_a_socket)
{
    require_timeout(&recv_call);
}

CASE(timeout_of_sigtimedwait)
{
    require_timeout(&signal_call);
}

CASE(timeout_of_nanosleep)
{
    require_timeout(&sleep_call);
}

CASE(timeout_of_io_uring)
{
    struct io_uring_params parameters = {0};
    ring = (int)syscall(SYS_io_uring_setup, 1, &parameters);
    if (ring < 0 || !(parameters.features & IORING_FEAT_EXT_ARG))
        exit_skipped("no io_uring with timeouts");
    require_timeout(&ring_call);
}

static void *wait_for_data(void *wait)
{
    waiter = gettid();
    REQUIRE(!run_checked(wait, ENDLESS_MS));
    return NULL;
}

static void send_byte(void)
{
    REQUIRE(write(sockets[1], "", 1) == 1);
}

CASE(wait_still_gets_its_data)
{
    pthread_t thread = start_waiter(wait_for_data, &epoll_call);
    for (int i = 0; i < STOPS; i++)
        collect();
    send_byte();
    thread_join(thread);
}

static void on_signal(int number)
{
    (void)number;
}

static void *expect_interruption(void *unused)
{
    waiter = gettid();
    REQUIRE(epoll_wait(set, &(struct epoll_event){0}, 1, -1) == -1 && errno == EINTR);
    return unused;
}

CASE(wait_is_still_ended_by_the_programs_signal)
{
    signal(SIGUSR1, on_signal);
    pthread_t thread = start_waiter(expect_interruption, &epoll_call);
    collect();
    await_call(waiter, SYS_epoll_wait);
    pthread_kill(thread, SIGUSR1);
    collect();
    thread_join(thread);
}

/* A child does `act` over and over, since no thread of ours can while they are stopped. */
static void collect_under(void (*act)(pid_t, int), int milliseconds)
{
    pid_t parent = getpid();
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        for (; getppid() == parent; usleep(200))
            act(parent, waiter);
        _exit(0);
    }
    for (double end = now_ms() + milliseconds; now_ms() < end;) {
        await_call(waiter, SYS_epoll_wait);
        collect();
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void send_ignored_signal(pid_t process, int thread)
{
    tgkill(process, thread, SIGWINCH);
}

/* The kernel drops such a signal, unless the thread is traced or blocks it. */
CASE(wait_is_not_ended_by_an_ignored_signal)
{
    pthread_t thread = start_waiter(wait_for_data, &epoll_call);
    collect_under(send_ignored_signal, BRIEF_MS);
    send_byte();
    thread_join(thread);
}

static void *consume(void *wait)
{
    for (waiter = gettid();;)
        if (!run_checked(wait, 2 * BRIEF_MS))
            REQUIRE(recv(sockets[0], (char[4096]){0}, 4096, MSG_DONTWAIT) > 0);
    return NULL;
}

static void send_as_a_stop_begins(pid_t process, int thread)
{
    static bool was_stopped = true;
    bool is_stopped = seems_stopped(thread);
    (void)process;
    if (is_stopped && !was_stopped)
        send_byte();
    was_stopped = is_stopped;
}

/* Data that comes in a stop lets a call return, and the next one start, with no sleep between. */
CASE(wait_is_not_taken_for_the_one_before)
{
    memset(opaque(map_pages(64 * MIB, MAP_PRIVATE, -1)), 0, 64 * MIB); /* for long stops */
    start_waiter(consume, &epoll_call);
    collect_under(send_as_a_stop_begins, 5 * BRIEF_MS);
}

static void *poll_for_ever(void *wait)
{
    for (waiter = gettid();;)
        run_checked(wait, 1);
    return NULL;
}

/* /proc does not show the call if the thread is just entering it, or the process lacks privilege.
 */
CASE(wait_that_proc_does_not_show_is_not_ended)
{
    start_waiter(poll_for_ever, &epoll_call);
    for (int i = 0; i < 25 * STOPS; i++)
        collect();
}

#else

CASE(timeout_of_any_call)
{
    exit_skipped("stops are hidden only on x86-64");
}

CASE(wait_of_any_kind)
{
    exit_skipped("stops are hidden only on x86-64");
}

#endif
