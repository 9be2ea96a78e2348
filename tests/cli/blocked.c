/*
 * Makes the calls that its arguments name, each as CALL:DESCRIPTOR and in a thread of its own, the
 * last in the first thread. Each moves BYTES, in which byte i is i % 251, and prints how it went.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/cli/uncopyable.h"

enum { BYTES = 251 * 4096, LOW_WATER = 1000, MOST_CALLS = 16 };

static char pattern[BYTES];

static ssize_t send_file(int fd, const char *data)
{
    int file = memfd_create("pattern", 0);
    return write(file, data, BYTES) == BYTES ? sendfile(fd, file, &(off_t){0}, BYTES) : -1;
}

/* It waits for more than comes at first, and then takes the rest, which is never nothing. */
static ssize_t read_from_low_water(int fd, char *data)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &(int){LOW_WATER}, sizeof(int));
    ssize_t first = read(fd, data, BYTES / 2);
    return first < LOW_WATER ? first : first + recv(fd, data + first, BYTES - first, MSG_WAITALL);
}

static bool has_descriptors;

/* Bytes that bring descriptors may be left for a second call. */
static ssize_t receive_with_control(int fd, struct msghdr *message, char *data)
{
    long control[8];
    message->msg_control = control;
    message->msg_controllen = sizeof control;
    ssize_t first = recvmsg(fd, message, MSG_WAITALL);
    if (first < 0 || first == BYTES)
        return first;
    struct msghdr rest = {.msg_iov = &(struct iovec){data + first, BYTES - first},
                          .msg_iovlen = 1,
                          .msg_control = control,
                          .msg_controllen = sizeof control};
    ssize_t second = recvmsg(fd, &rest, MSG_WAITALL);
    has_descriptors = rest.msg_controllen > 0;
    return has_descriptors ? first + second : first;
}

static ssize_t call(const char *name, int fd, char *data)
{
    struct iovec pieces[] = {{data, 7},
                             {data + 7, 0},
                             {data + 7, BYTES - 107},
                             {data + BYTES - 100, 60},
                             {data + BYTES - 40, 40}};
    int count = sizeof pieces / sizeof *pieces;
    struct mmsghdr batch = {.msg_hdr = {.msg_iov = pieces, .msg_iovlen = count}};
    struct msghdr *message = &batch.msg_hdr;
    if (strcmp(name, "recvmsg-control") == 0)
        return receive_with_control(fd, message, data);
    if (strcmp(name, "sendmmsg") == 0)
        return sendmmsg(fd, &batch, 1, 0) == 1 ? (ssize_t)batch.msg_len : -1;
    return strcmp(name, "write") == 0          ? write(fd, data, BYTES)
           : strcmp(name, "writev") == 0       ? writev(fd, pieces, count)
           : strcmp(name, "pwritev2") == 0     ? pwritev2(fd, pieces, count, -1, 0)
           : strcmp(name, "send") == 0         ? send(fd, data, BYTES, 0)
           : strcmp(name, "sendmsg") == 0      ? sendmsg(fd, message, 0)
           : strcmp(name, "sendfile") == 0     ? send_file(fd, data)
           : strcmp(name, "read-minimum") == 0 ? read_from_low_water(fd, data)
           : strcmp(name, "recv") == 0         ? recv(fd, data, BYTES, MSG_WAITALL)
                                               : recvmsg(fd, message, MSG_WAITALL);
}

static void *transfer(void *argument)
{
    char *number = argument, *name = strsep(&number, ":");
    int fd = (int)strtol(number, NULL, 10);
    char *data = name[0] == 'r' ? calloc(1, BYTES) : pattern;
    ssize_t moved = call(name, fd, data);
    dprintf(STDOUT_FILENO, "%s %s%s\n", name,
            moved == BYTES && memcmp(data, pattern, BYTES) == 0 ? "whole"
            : moved > 0 && moved < BYTES                        ? "short"
                                                                : "wrong",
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
    for (int i = 1; i < argc - 1; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
