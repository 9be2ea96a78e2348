/* A wait that is stopped still ends for what ends it otherwise, and for nothing else. */
#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/gc/watch.h"
#include "tests/support/case.h"
#include "tests/support/pages.h"
#include "tests/support/tasks.h"

enum { BRIEF_MS = 200, ENDLESS_MS = 1000000, STOPS = 5 };

static int sockets[2], set, waiter;

static pthread_t start_waiter(void *(*body)(void *))
{
    disturb();
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    set = epoll_create1(0);
    epoll_ctl(set, EPOLL_CTL_ADD, sockets[0], &(struct epoll_event){.events = EPOLLIN});
    return start_sleeping(body, NULL, &waiter);
}

static void disturb_often(void)
{
    for (int i = 0; i < STOPS; i++)
        disturb();
    await_state(waiter, 'S');
}

static int await_event(int milliseconds)
{
    return epoll_wait(set, &(struct epoll_event){0}, 1, milliseconds);
}

static bool data_comes_within(int milliseconds)
{
    double start = now_ms();
    int count = await_event(milliseconds);
    REQUIRE_THAT(count >= 0, "the wait failed with errno %d", errno);
    REQUIRE_THAT(count > 0 || now_ms() - start >= milliseconds, "it timed out early");
    return count > 0;
}

static void *wait_for_data(void *unused)
{
    REQUIRE(data_comes_within(ENDLESS_MS));
    return unused;
}

static void send_byte(void)
{
    REQUIRE(write(sockets[1], "", 1) == 1);
}

CASE(wait_still_gets_its_data)
{
    pthread_t thread = start_waiter(wait_for_data);
    disturb_often();
    send_byte();
    thread_join(thread);
}

static _Atomic bool has_ended;

static void clean_up(void *unused)
{
    (void)unused;
    has_ended = true;
}

static void *wait_until_cancelled(void *unused)
{
    pthread_cleanup_push(clean_up, NULL);
    wait_for_data(NULL);
    pthread_cleanup_pop(false);
    return unused;
}

CASE(wait_can_still_be_cancelled)
{
    pthread_t thread = start_waiter(wait_until_cancelled);
    disturb_often();
    pthread_cancel(thread);
    REQUIRE(thread_join(thread) == PTHREAD_CANCELED && has_ended);
}

/* glibc sends every thread the signal that we share with it, and waits for their handlers. */
CASE(wait_lets_the_process_change_its_group)
{
    pthread_t thread = start_waiter(wait_for_data);
    disturb_often();
    REQUIRE(setgid(getgid()) == 0);
    send_byte();
    thread_join(thread);
}

static void on_signal(int number)
{
    (void)number;
}

static void *expect_interruption(void *unused)
{
    REQUIRE(await_event(ENDLESS_MS) == -1 && errno == EINTR);
    return unused;
}

CASE(wait_is_still_ended_by_the_programs_signal)
{
    signal(SIGUSR1, on_signal);
    pthread_t thread = start_waiter(expect_interruption);
    disturb_often();
    pthread_kill(thread, SIGUSR1);
    disturb();
    thread_join(thread);
}

static void *wait_under_a_mask(void *unused)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    sigaddset(&mask, SIGUSR1);
    REQUIRE(epoll_pwait(set, &(struct epoll_event){0}, 1, ENDLESS_MS, &mask) == 1);
    return unused;
}

CASE(wait_is_not_ended_by_a_signal_that_only_its_own_mask_blocks)
{
    signal(SIGUSR1, on_signal);
    pthread_t thread = start_waiter(wait_under_a_mask);
    pthread_kill(thread, SIGUSR1);
    disturb_often();
    send_byte();
    thread_join(thread);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

static void *wait_again_after_jump(void *unused)
{
    if (sigsetjmp(way_out, true) == 0)
        wait_for_data(NULL);
    REQUIRE(!data_comes_within(BRIEF_MS));
    has_ended = true;
    return unused;
}

CASE(wait_can_still_be_left_by_a_jump)
{
    signal(SIGUSR1, jump_out);
    pthread_t thread = start_waiter(wait_again_after_jump);
    disturb_often();
    pthread_kill(thread, SIGUSR1);
    while (!has_ended)
        disturb();
    thread_join(thread);
}

/* A child does `act` over and over, since no thread of ours can while they are stopped. */
static void disturb_under(void (*act)(pid_t, int), int milliseconds, const _Atomic bool *or_until)
{
    int line[2];
    REQUIRE(pipe(line) == 0);
    pid_t parent = getpid();
    pid_t child = fork();
    REQUIRE(child >= 0 && close(line[1]) == 0);
    if (child == 0) {
        REQUIRE(read(line[0], &(char){0}, 1) == 0); /* fork may block signals for a moment */
        for (; getppid() == parent; usleep(200))
            act(parent, waiter);
        _exit(0);
    }
    for (double end = now_ms() + milliseconds; now_ms() < end && !(or_until && *or_until);) {
        await_state(waiter, 'S');
        disturb();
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
    pthread_t thread = start_waiter(wait_for_data);
    disturb_under(send_ignored_signal, BRIEF_MS, NULL);
    send_byte();
    thread_join(thread);
}

static void send_ignored_signal_to_process(pid_t process, int thread)
{
    (void)thread;
    kill(process, SIGWINCH);
    kill(process, SIGRTMIN);
}

/* If the thread that it is meant for blocks it, the kernel keeps it, and wakes another. */
CASE(race_of_a_collection_and_an_ignored_signal_to_the_process_ends_no_wait)
{
    if (getenv("EMULATOR"))
        exit_skipped("the emulator blocks signals for its own ends");
    signal(SIGRTMIN, SIG_IGN);
    pthread_t thread = start_waiter(wait_for_data);
    disturb_under(send_ignored_signal_to_process, 2 * BRIEF_MS, NULL);
    send_byte();
    thread_join(thread);
}

static bool has_just_stopped(int thread)
{
    static bool was_stopped = true;
    bool is_stopped = seems_stopped(thread);
    bool is_news = is_stopped && !was_stopped;
    was_stopped = is_stopped;
    return is_news;
}

static void lengthen_stops(void)
{
    memset(opaque(map_pages(64 * MIB, MAP_PRIVATE, -1)), 0, 64 * MIB);
}

static void signal_once_in_a_stop(pid_t process, int thread)
{
    if (has_just_stopped(thread)) {
        tgkill(process, thread, SIGUSR1);
        pause();
    }
}

static void *expect_interruption_and_stay(void *unused)
{
    expect_interruption(NULL);
    for (has_ended = true;;)
        pause();
    return unused;
}

CASE(race_of_a_stop_and_the_programs_signal_ends_the_wait)
{
    lengthen_stops();
    signal(SIGUSR1, on_signal);
    start_waiter(expect_interruption_and_stay);
    disturb_under(signal_once_in_a_stop, ENDLESS_MS, &has_ended);
}

static void *consume(void *unused)
{
    for (;;)
        if (data_comes_within(2 * BRIEF_MS))
            REQUIRE(recv(sockets[0], (char[4096]){0}, 4096, MSG_DONTWAIT) > 0);
    return unused;
}

static void send_as_a_stop_begins(pid_t process, int thread)
{
    (void)process;
    if (has_just_stopped(thread))
        send_byte();
}

/* Data that comes in a stop lets a call return, and the next one start, with no sleep between. */
CASE(race_of_a_stop_and_data_leaves_the_next_wait_whole)
{
    lengthen_stops();
    start_waiter(consume);
    disturb_under(send_as_a_stop_begins, 5 * BRIEF_MS, NULL);
}

static void *poll_for_ever(void *unused)
{
    for (;;)
        data_comes_within(1);
    return unused;
}

/* /proc does not show the call if the thread is just entering it, or the process lacks privilege.
 */
CASE(race_of_a_stop_and_the_start_of_a_wait_does_not_end_it)
{
    start_waiter(poll_for_ever);
    for (int i = 0; i < 500; i++)
        disturb();
}

static void *disturb_for_ever(void *unused)
{
    for (;; usleep(1000))
        disturb();
    return unused;
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static _Thread_local bool is_first_thread;
static _Atomic int handled, handled_by_others;

static void count_signal(int number)
{
    (void)number;
    handled_by_others += !is_first_thread;
    handled++;
}

/* On a busy machine, the first thread may not get its head start. Without one, half go astray. */
CASE(race_of_a_stop_and_a_signal_to_the_process_is_won_by_the_first_thread)
{
    enum { SIGNALS = 60 };
    lengthen_stops();
    is_first_thread = true;
    signal(SIGALRM, count_signal);
    for (int i = 0; i < 6; i++)
        thread_start(sleep_for_ever, NULL);
    thread_start(disturb_for_ever, NULL);
    for (int i = 0; i < SIGNALS; i++) {
        ualarm(3000 + 100 * i, 0);
        while (handled == i)
            usleep(20000);
    }
    REQUIRE_THAT(handled_by_others < SIGNALS / 4, "other threads got %d", handled_by_others);
}

enum { SMALL_STACK = 7 * KIB, BLOCKS = 8, FILLING = 0x5a };

static void time_out_briefly(void)
{
    REQUIRE(!data_comes_within(BRIEF_MS / 2));
}

static void wait_on_fiber(char *stack)
{
    static ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SMALL_STACK};
    fiber.uc_link = &home;
    makecontext(&fiber, time_out_briefly, 0);
    swapcontext(&home, &fiber);
}

/* There is room for one signal's frame, and not for the second that finishing a call may need. */
CASE(wait_on_a_small_stack_stays_within_it)
{
    char *blocks[BLOCKS], *guarded = map_pages(2 * 64 * KIB, MAP_PRIVATE, -1);
    disturb();
    set = epoll_create1(0);
    time_out_briefly();
    thread_start(disturb_for_ever, NULL);
    REQUIRE(mprotect(guarded, 64 * KIB, PROT_NONE) == 0);
    wait_on_fiber(guarded + 64 * KIB);
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = memset(opaque(malloc(SMALL_STACK)), FILLING, SMALL_STACK);
    wait_on_fiber(blocks[2]);
    for (size_t i = 0; i < BLOCKS; i++)
        REQUIRE(i == 2 || holds_only(blocks[i], FILLING, SMALL_STACK));
}

static int sleep_as_tail_call(void *unused)
{
    (void)unused;
    return usleep(1);
}

CASE(wrapped_call_reads_nothing_above_a_raw_clones_stack)
{
    char *stack = map_pages(2 * 64 * KIB, MAP_PRIVATE, -1);
    disturb();
    REQUIRE(mprotect(stack + 64 * KIB, 64 * KIB, PROT_NONE) == 0);
    child_await_success(clone(sleep_as_tail_call, stack + 64 * KIB, SIGCHLD, NULL));
}

static void write_in_strict_mode(void *unused)
{
    (void)unused;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0)
        syscall(SYS_exit, write(STDOUT_FILENO, "", 0));
}

CASE(wrapped_call_works_under_strict_seccomp)
{
    disturb();
    child_run(write_in_strict_mode, NULL);
}

#if defined(__x86_64__)

static void *time_out_without_libc(void *unused)
{
    struct epoll_event event;
    long result;
    __asm__ volatile("mov %k4, %%r10d\n mov %5, %%eax\n syscall"
                     : "=&a"(result)
                     : "D"(set), "S"(&event), "d"(1), "r"(BRIEF_MS), "i"(SYS_epoll_wait)
                     : "rcx", "r10", "r11", "memory");
    REQUIRE_THAT(result == 0, "it returned %ld", result);
    has_ended = true;
    return unused;
}

/* Nothing tells when such a call began, so its time counts from the first stop. */
CASE(wait_that_bypasses_libc_times_out_too)
{
    pthread_t thread = start_waiter(time_out_without_libc);
    while (!has_ended)
        disturb();
    thread_join(thread);
}

#endif
