/*
 * Makes the calls that its arguments name, each as CALL:DESCRIPTOR and in a thread of its own, the
 * last in the first thread. When that has ended, CANCELS in the environment cancels the others.
 * Each moves BYTES, in which byte i is i % 251, and prints how it went.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/cli/uncopyable.h"

enum { BYTES = 251 * 4096, LOW_WATER = 1000, MOST_CALLS = 32, MOST_MESSAGES = 256 };

static char pattern[BYTES];

static ssize_t send_file(int fd, const char *data)
{
    int file = memfd_create("pattern", 0);
    return write(file, data, BYTES) == BYTES ? sendfile(fd, file, &(off_t){0}, BYTES) : -1;
}

static ssize_t send_from_pipe(int fd, const char *data)
{
    int ends[2];
    return pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, BYTES) > 0 &&
                   write(ends[1], data, BYTES) == BYTES
               ? splice(ends[0], NULL, fd, NULL, BYTES + 1, 0)
               : -1;
}

/* The first call waits for more than comes at first. The second takes the rest, which is never
 * nothing. */
static ssize_t read_from_minimum(int fd, char *data, bool is_in_pieces)
{
    struct iovec pieces[] = {{data, 200}, {data + 200, 300}, {data + 500, BYTES / 2}};
    ssize_t done = is_in_pieces ? readv(fd, pieces, 3) : read(fd, data, BYTES / 2);
    return done < LOW_WATER ? done : done + recv(fd, data + done, BYTES - done, MSG_WAITALL);
}

static ssize_t peek_first(int fd, char *data)
{
    ssize_t seen = recv(fd, data, LOW_WATER, MSG_PEEK | MSG_WAITALL);
    return seen < LOW_WATER || memcmp(data, pattern, LOW_WATER) != 0
               ? 1
               : recv(fd, data, BYTES, MSG_WAITALL);
}

/* The sender's name is longer than the room for it. */
static ssize_t receive_with_name(int fd, struct msghdr *message, char *data)
{
    char name[100] = "", untouched[84] = "";
    long control[8];
    if (message)
        *message = (struct msghdr){
            name, 16, message->msg_iov, message->msg_iovlen, control, sizeof control, 0};
    ssize_t bytes =
        message ? recvmsg(fd, message, MSG_WAITALL)
                : recvfrom(fd, data, BYTES, MSG_WAITALL, (struct sockaddr *)name, &(socklen_t){16});
    return name[3] && memcmp(name + 16, untouched, sizeof untouched) == 0 ? bytes : -1;
}

static ssize_t receive_in_many_pieces(int fd, char *data)
{
    struct iovec pieces[MOST_MESSAGES];
    long control[8];
    for (size_t i = 0; i < MOST_MESSAGES; i++)
        pieces[i] = (struct iovec){data + i * (BYTES / MOST_MESSAGES), BYTES / MOST_MESSAGES};
    return recvmsg(fd, &(struct msghdr){NULL, 0, pieces, MOST_MESSAGES, control, sizeof control, 0},
                   MSG_WAITALL);
}

static bool has_descriptors;

static ssize_t receive_with_control(int fd, struct msghdr *message, bool is_raw)
{
    long control[8];
    message->msg_control = control;
    message->msg_controllen = sizeof control;
    ssize_t bytes =
        is_raw ? syscall(SYS_recvmsg, fd, message, MSG_WAITALL) : recvmsg(fd, message, MSG_WAITALL);
    has_descriptors = message->msg_controllen > 0;
    return message->msg_flags == 0 ? bytes : -1;
}

/* Each message has three pieces. A batch of two is for a stream. */
static ssize_t move_batch(int fd, char *data, int count, bool is_sending)
{
    struct iovec pieces[MOST_MESSAGES][3];
    struct mmsghdr messages[MOST_MESSAGES];
    ssize_t each = BYTES / count, sum = 0;
    for (int i = 0; i < count; i++, data += each) {
        pieces[i][0] = (struct iovec){data, 7};
        pieces[i][1] = (struct iovec){data + 7, each - 47};
        pieces[i][2] = (struct iovec){data + each - 40, 40};
        messages[i] = (struct mmsghdr){{.msg_iov = pieces[i], .msg_iovlen = 3}, 0};
    }
    count = is_sending ? sendmmsg(fd, messages, count, 0)
                       : recvmmsg(fd, messages, count, count == 2 ? MSG_WAITALL : 0, NULL);
    for (int i = 0; i < count; i++)
        sum += messages[i].msg_len;
    return count < 0 ? count : sum;
}

/* One event is there at once, and two come when the other end has read. */
static ssize_t await_events(int fd, const char *data)
{
    aio_context_t context = 0;
    struct io_event events[4] = {0};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    ssize_t done = write(fd, data, BYTES);
    fcntl(fd, F_SETFL, 0);
    struct iocb polls[3];
    syscall(SYS_io_setup, 4, &context);
    for (int i = 0; i < 3; i++) {
        polls[i] = (struct iocb){.aio_data = 1 << i,
                                 .aio_lio_opcode = IOCB_CMD_POLL,
                                 .aio_fildes = i > 0 ? fd : STDOUT_FILENO,
                                 .aio_buf = POLLOUT};
        syscall(SYS_io_submit, context, 1, &(struct iocb *){&polls[i]});
    }
    return syscall(SYS_io_getevents, context, 3, 4, events, NULL) == 3 &&
                   events[0].data + events[1].data + events[2].data == 7
               ? done + write(fd, data + done, BYTES - done)
               : done;
}

static ssize_t await_signal(void)
{
    return epoll_wait(epoll_create(1), &(struct epoll_event){0}, 1, -1) < 0 && errno == EINTR;
}

static ssize_t call(const char *name, int fd, char *data)
{
    struct iovec pieces[] = {{data, 7},
                             {data + 7, 0},
                             {data + 7, BYTES - 107},
                             {data + BYTES - 100, 60},
                             {data + BYTES - 40, 40}};
    int count = sizeof pieces / sizeof *pieces;
    struct msghdr *message = &(struct msghdr){.msg_iov = pieces, .msg_iovlen = count};
    if (strstr(name, "-minimum"))
        setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &(int){LOW_WATER}, sizeof(int));
    if (strstr(name, "-offset"))
        setsockopt(fd, SOL_SOCKET, SO_PEEK_OFF, &(int){0}, sizeof(int));
#define IS(wanted) strcmp(name, wanted) == 0
    return IS("write")              ? write(fd, data, BYTES)
           : IS("writev")           ? writev(fd, pieces, count)
           : IS("writev-sparse")    ? writev(fd, (struct iovec[200]){{data, BYTES}}, 200)
           : IS("epoll_wait")       ? await_signal()
           : IS("recvmsg-sender")   ? receive_with_control(fd, message, false)
           : IS("pwritev2")         ? pwritev2(fd, pieces, count, -1, 0)
           : IS("send")             ? send(fd, data, BYTES, 0)
           : IS("sendmsg")          ? sendmsg(fd, message, 0)
           : IS("sendmmsg")         ? move_batch(fd, data, 2, true)
           : IS("sendmmsg-packets") ? move_batch(fd, data, MOST_MESSAGES, true)
           : IS("sendfile")         ? send_file(fd, data)
           : IS("splice")           ? send_from_pipe(fd, data)
           : IS("io_getevents")     ? await_events(fd, data)
           : IS("read-minimum")     ? read_from_minimum(fd, data, false)
           : IS("readv-minimum")    ? read_from_minimum(fd, data, true)
           : IS("recv")             ? recv(fd, data, BYTES, MSG_WAITALL)
           : IS("recv-peek")        ? peek_first(fd, data)
           : IS("recvmsg-control")  ? receive_with_control(fd, message, false)
           : IS("recvmsg-raw")      ? receive_with_control(fd, message, true)
           : IS("recvfrom-name")    ? receive_with_name(fd, NULL, data)
           : IS("recvmsg-name")     ? receive_with_name(fd, message, data)
           : IS("recvmsg-many")     ? receive_in_many_pieces(fd, data)
           : IS("recv-peek-offset") ? peek_first(fd, data)
           : IS("recvmmsg-whole")   ? move_batch(fd, data, 2, false)
           : IS("recvmmsg")         ? move_batch(fd, data, MOST_MESSAGES, false)
                                    : recvmsg(fd, message, MSG_WAITALL);
}

/* The next call on a TCP connection would fail with it. */
static bool holds_reset(int fd)
{
    int domain = 0, error = 0;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return domain == AF_INET && error == ECONNRESET;
}

static void tell_cancelled(void *name)
{
    dprintf(STDOUT_FILENO, "%s cancelled\n", (char *)name);
}

static void *transfer(void *argument)
{
    char *number = argument, *name = strsep(&number, ":");
    int fd = (int)strtol(number, NULL, 10);
    char *data = name[0] == 'r' ? calloc(1, BYTES) : pattern;
    ssize_t moved;
    pthread_cleanup_push(tell_cancelled, name);
    moved = call(name, fd, data);
    pthread_cleanup_pop(false);
    dprintf(STDOUT_FILENO, "%s %s%s\n", name,
            moved == BYTES && memcmp(data, pattern, BYTES) == 0 ? "whole"
            : moved < 0 && errno == ECONNRESET                  ? "reset"
            : moved <= 0 || moved >= BYTES                      ? "wrong"
            : holds_reset(fd)                                   ? "short, then reset"
                                                                : "short",
            has_descriptors ? ", with descriptors" : "");
    close(fd);
    return data;
}

static void ignore(int number)
{
    (void)number;
}

/* Such a stack, in a program with such a handler, may have no room for ours. */
static int transfer_like_go(char *argument)
{
    static char stack[1 << 16];
    static ucontext_t fiber, back;
    (void)signal(SIGURG, ignore);
    free(malloc(1));
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &back;
    makecontext(&fiber, (void (*)(void))transfer, 1, argument);
    return swapcontext(&back, &fiber);
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_CALLS];
    for (size_t i = 0; i < BYTES; i++)
        pattern[i] = (char)(i % 251);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    if (getenv("LIKE_GO"))
        return transfer_like_go(argv[1]);
    set_up_obstacles_from_environment();
    for (int i = 1; i < argc - 1; i++)
        pthread_create(&threads[i], NULL, transfer, argv[i]);
    transfer(argv[argc - 1]);
    for (int i = 1; i < argc - 1 && getenv("CANCELS"); i++)
        pthread_cancel(threads[i]);
    for (int i = 1; i < argc - 1; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
