/* A call whose descriptor is closed under it never goes on with the file that takes the number. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/gc/watch.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

/* The number is above all that are open, so that a range can begin with it. */
enum { NUMBER = 200, BYTES = 1 << 20 };

static char bytes[BYTES];

static void move_to_number(int fd)
{
    REQUIRE(fcntl(fd, F_DUPFD, NUMBER) == NUMBER && close(fd) == 0);
}

/* Returns the other end. */
static int open_socket(void)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    move_to_number(ends[0]);
    return ends[1];
}

static long read_once(void)
{
    return read(NUMBER, bytes, 1);
}

static long read_by_number(void)
{
    return syscall(SYS_read, NUMBER, bytes, 1);
}

static long receive_in_time(void)
{
    setsockopt(NUMBER, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1000, 0}, sizeof(struct timeval));
    return recv(NUMBER, bytes, 1, 0);
}

static long receive_all(void)
{
    return recv(NUMBER, bytes, BYTES, MSG_WAITALL);
}

static long write_all(void)
{
    return write(NUMBER, bytes, BYTES);
}

static long read_through_stdio(void)
{
    return fgetc(fdopen(NUMBER, "r"));
}

/* It goes on after a short count, as programs do. */
static long write_through_stdio(void)
{
    FILE *stream = fdopen(NUMBER, "w");
    setbuf(stream, NULL);
    return fwrite(bytes, BYTES, 1, stream) == 1 ? BYTES : -1;
}

struct caller {
    long (*call)(void);
    long result; /* or the negated errno */
    int id;
    pthread_t thread;
};

static void *make_call(void *context)
{
    struct caller *caller = context;
    long result = caller->call();
    caller->result = result < 0 ? -errno : result;
    return NULL;
}

/* The call has then slept through that many stops. */
static void start_call(struct caller *caller, long (*call)(void), int stops)
{
    caller->call = call;
    caller->thread = start_sleeping(make_call, caller, &caller->id);
    for (; stops > 0; stops--) {
        disturb();
        await_state(caller->id, 'S');
    }
}

static long result_of(const struct caller *caller)
{
    thread_join(caller->thread);
    return caller->result;
}

/* Its bytes are still there, and it has sent none. */
static void require_untouched(int other_end)
{
    REQUIRE(recv(NUMBER, bytes, BYTES, MSG_DONTWAIT) == 3);
    REQUIRE(recv(other_end, bytes, BYTES, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

static void close_plainly(void)
{
    REQUIRE(close(NUMBER) == 0);
}

static long result_after_reuse(long (*call)(void), size_t given, int stops, void (*closer)(void))
{
    struct caller caller;
    int old_end = open_socket();
    REQUIRE(write(old_end, bytes, given) == (long)given);
    start_call(&caller, call, stops);
    closer();
    int new_end = open_socket();
    REQUIRE(write(new_end, "new", 3) == 3);
    disturb();
    long result = result_of(&caller);
    require_untouched(new_end);
    REQUIRE(close(NUMBER) == 0 && close(old_end) == 0 && close(new_end) == 0);
    return result;
}

CASE(closing_ends_a_call_at_the_next_stop)
{
    disturb();
    for (int stops = 0; stops <= 1; stops++) {
        REQUIRE(result_after_reuse(read_once, 0, stops, close_plainly) == -EBADF);
        REQUIRE(result_after_reuse(read_by_number, 0, stops, close_plainly) == -EBADF);
        REQUIRE(result_after_reuse(receive_in_time, 0, stops, close_plainly) == -EBADF);
        REQUIRE(result_after_reuse(receive_all, 2, stops, close_plainly) == 2);
        REQUIRE(result_after_reuse(write_all, 0, stops, close_plainly) == -EBADF);
        REQUIRE(result_after_reuse(read_through_stdio, 0, stops, close_plainly) == -EBADF);
        REQUIRE(result_after_reuse(write_through_stdio, 0, stops, close_plainly) == -EBADF);
    }
}

static void close_by_number(void)
{
    REQUIRE(syscall(SYS_close, NUMBER) == 0);
}

static void close_stream(void)
{
    REQUIRE(fclose(fdopen(NUMBER, "w")) == 0);
}

static void close_from_there(void)
{
    closefrom(NUMBER);
}

static void close_as_range(void)
{
    if (close_range(NUMBER - 1, NUMBER, 0) != 0)
        exit_skipped("there is no close_range here");
}

CASE(closing_counts_in_each_form)
{
    disturb();
    REQUIRE(result_after_reuse(read_once, 0, 0, close_by_number) == -EBADF);
    REQUIRE(result_after_reuse(read_once, 0, 0, close_stream) == -EBADF);
    REQUIRE(result_after_reuse(read_once, 0, 0, close_from_there) == -EBADF);
    REQUIRE(result_after_reuse(read_once, 0, 0, close_as_range) == -EBADF);
}

/* The thread wakes for the old socket, and finds the new one ready too. */
CASE(closing_ends_a_transfer_that_is_being_finished)
{
    struct caller caller;
    disturb();
    int old_end = open_socket();
    start_call(&caller, write_all, 1);
    close_plainly();
    int new_end = open_socket();
    REQUIRE(write(new_end, "new", 3) == 3);
    REQUIRE(recv(old_end, bytes, BYTES, MSG_WAITALL) > 0 && result_of(&caller) == -EBADF);
    require_untouched(new_end);
}

static long receive_three_messages(void)
{
    struct iovec byte = {bytes, 1};
    struct mmsghdr one = {{.msg_iov = &byte, .msg_iovlen = 1}, 0};
    return recvmmsg(NUMBER, (struct mmsghdr[]){one, one, one}, 3, 0, NULL);
}

/* The thread is finishing its call when the second message comes. */
CASE(closing_leaves_another_socket_its_error)
{
    struct caller caller;
    disturb();
    int old_end = open_socket();
    REQUIRE(write(old_end, "a", 1) == 1);
    start_call(&caller, receive_three_messages, 1);
    close_plainly();
    int new_end = open_socket();
    REQUIRE(write(NUMBER, "unread", 6) == 6 && close(new_end) == 0 && write(old_end, "b", 1) == 1);
    disturb();
    REQUIRE(result_of(&caller) > 0 && read_once() < 0 && errno == ECONNRESET);
}

static ucontext_t fiber, outside;
static long fibers_result;

static void run_fiber(void)
{
    fibers_result = read_once();
}

static long read_on_small_stack(void)
{
    enum { STACK_BYTES = 8192 };
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    fiber.uc_link = &outside;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&outside, &fiber);
    return fibers_result;
}

CASE(closing_ends_a_call_that_has_no_room_to_be_finished)
{
    disturb();
    REQUIRE(result_after_reuse(read_once, 0, 0, close_plainly) == -EBADF); /* which binds it */
    REQUIRE(result_after_reuse(read_on_small_stack, 0, 0, close_plainly) == -EBADF);
}

static long wait_for_event(void)
{
    return epoll_wait(NUMBER, &(struct epoll_event){0}, 1, 1000000);
}

CASE(closing_leaves_another_epoll_its_events)
{
    int ends[2];
    disturb();
    REQUIRE(pipe(ends) == 0);
    for (int stops = 0; stops <= 1; stops++) {
        struct caller caller;
        struct epoll_event once = {.events = EPOLLOUT | EPOLLONESHOT};
        move_to_number(epoll_create1(0));
        start_call(&caller, wait_for_event, stops);
        close_plainly();
        move_to_number(epoll_create1(0));
        REQUIRE(epoll_ctl(NUMBER, EPOLL_CTL_ADD, ends[1], &once) == 0);
        disturb();
        REQUIRE(result_of(&caller) == -EBADF && epoll_wait(NUMBER, &once, 1, 0) == 1);
        close_plainly();
    }
}

static int destination[2];

static long send_from_number(void)
{
    return sendfile(destination[0], NUMBER, NULL, BYTES);
}

static void open_file(void)
{
    move_to_number(memfd_create("source", 0));
    REQUIRE(ftruncate(NUMBER, BYTES) == 0);
}

CASE(closing_a_source_sends_no_other_file)
{
    struct caller caller;
    disturb();
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, destination) == 0);
    setsockopt(destination[0], SOL_SOCKET, SO_SNDBUF, &(int){10000}, sizeof(int));
    open_file();
    start_call(&caller, send_from_number, 0);
    close_plainly();
    open_file();
    disturb();
    REQUIRE(result_of(&caller) == -EBADF && lseek(NUMBER, 0, SEEK_CUR) == 0);
}

static int end_of_number;

static void require_call_to_outlast(void (*deed)(const struct caller *))
{
    struct caller caller;
    disturb();
    end_of_number = open_socket();
    start_call(&caller, read_once, 0);
    deed(&caller);
    disturb();
    REQUIRE(write(end_of_number, "a", 1) == 1 && result_of(&caller) == 1);
    close_plainly();
}

static void close_in_child_of_vfork(const struct caller *unused)
{
    (void)unused;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0)
        _exit(dup2(end_of_number, NUMBER) != NUMBER || close(NUMBER) != 0);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    child_await_success(child);
}

CASE(closing_in_a_child_of_vfork_ends_no_call)
{
    require_call_to_outlast(close_in_child_of_vfork);
}

static void *close_own_copy(void *by_range)
{
    if ((by_range ? close_range(NUMBER + 1, ~0U, CLOSE_RANGE_UNSHARE) : unshare(CLONE_FILES)) != 0)
        exit_skipped("a thread cannot have descriptors of its own here");
    REQUIRE(dup2(end_of_number, NUMBER) == NUMBER);
    close_plainly();
    return NULL;
}

static void close_after_unshare(const struct caller *unused)
{
    (void)unused;
    thread_run(close_own_copy, NULL);
}

static void close_after_range(const struct caller *unused)
{
    (void)unused;
    thread_run(close_own_copy, bytes);
}

CASE(closing_after_unshare_ends_no_call)
{
    require_call_to_outlast(close_after_unshare);
}

CASE(closing_after_a_range_that_unshares_ends_no_call)
{
    require_call_to_outlast(close_after_range);
}

CASE(closing_at_exec_ends_no_call)
{
    struct caller caller;
    disturb();
    move_to_number(epoll_create1(0));
    start_call(&caller, wait_for_event, 0);
    close_range(NUMBER, NUMBER, CLOSE_RANGE_CLOEXEC);
    disturb();
    REQUIRE(epoll_ctl(NUMBER, EPOLL_CTL_ADD, eventfd(1, 0),
                      &(struct epoll_event){.events = EPOLLIN}) == 0);
    REQUIRE(result_of(&caller) == 1);
}

static void close_and_restore(const struct caller *unused)
{
    (void)unused;
    int kept = dup(NUMBER);
    close_plainly();
    open_socket();
    close_plainly();
    move_to_number(kept);
}

CASE(closing_and_putting_the_file_back_ends_no_call)
{
    require_call_to_outlast(close_and_restore);
}

static sem_t reopened;

static void reopen(int number)
{
    (void)number;
    close_plainly();
    end_of_number = open_socket();
    sem_post(&reopened);
}

static void reopen_in_handler(const struct caller *caller)
{
    sem_init(&reopened, 0, 0);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = reopen, .sa_flags = SA_RESTART}, NULL);
    pthread_kill(caller->thread, SIGHUP);
    sem_wait(&reopened);
    await_state(caller->id, 'S');
}

/* The kernel has then restarted the call on the new file, as it does on glibc. */
CASE(closing_in_the_callers_own_handler_ends_no_call)
{
    require_call_to_outlast(reopen_in_handler);
}
