/* Finishing a transfer keeps to what sockets promise beside its bytes. */
#include <errno.h>
#include <linux/net_tstamp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/errqueue.h> /* it needs struct timespec */

#include "tests/calls/disturbance.h"
#include "tests/gc/watch.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

#ifndef SO_PASSPIDFD
#define SO_PASSPIDFD 76
#endif

enum { BYTES = 1 << 20 };

static char sent[BYTES];

static void open_local_stream(int *ends)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
}

static void *write_with_trailer(void *fd)
{
    REQUIRE(writev(*(int *)fd, (struct iovec[]){{sent, 300000}, {sent, 2}}, 2) == 300002);
    return NULL;
}

/* The reader makes room for all, but too little for the socket to poll as ready once more. */
CASE(transfer_waits_for_no_more_room_than_it_needs)
{
    static char received[200000];
    int ends[2];
    disturb();
    open_local_stream(ends);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){106496}, sizeof(int));
    pthread_t writer = start_and_stop(write_with_trailer, &ends[1]);
    REQUIRE(recv(ends[0], received, sizeof received, MSG_WAITALL) == sizeof received);
    thread_join(writer);
}

static void *send_without_copying(void *fd)
{
    REQUIRE(send(*(int *)fd, sent, BYTES, MSG_ZEROCOPY) == BYTES);
    return NULL;
}

/* The kernel numbers such sends, and tells by those numbers whose buffers are free again. */
CASE(transfer_without_copying_counts_once)
{
    static char received[BYTES];
    int ends[2];
    long control[16];
    struct msghdr notice = {.msg_control = control, .msg_controllen = sizeof control};
    disturb();
    open_connection(ends);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){50000}, sizeof(int));
    if (setsockopt(ends[1], SOL_SOCKET, SO_ZEROCOPY, &(int){1}, sizeof(int)) != 0)
        exit_skipped("sockets always copy here");
    pthread_t sender = start_sleeping(send_without_copying, &ends[1], NULL);
    disturb();
    REQUIRE(recv(ends[0], received, BYTES, MSG_WAITALL) == BYTES);
    thread_join(sender);
    REQUIRE(poll(&(struct pollfd){ends[1], 0, 0}, 1, -1) == 1);
    while (recvmsg(ends[1], &notice, MSG_ERRQUEUE) >= 0)
        REQUIRE(((struct sock_extended_err *)CMSG_DATA((struct cmsghdr *)control))->ee_data == 0);
}

struct signed_receipt {
    int fd;
    long bytes;
    struct ucred sender;
};

static void *receive_four(void *context)
{
    struct signed_receipt *receipt = context;
    long control[8] = {0};
    struct msghdr message = {NULL,           0, &(struct iovec){(char[4]){0}, 4}, 1, control,
                             sizeof control, 0};
    receipt->bytes = recvmsg(receipt->fd, &message, MSG_WAITALL);
    if (CMSG_FIRSTHDR(&message))
        memcpy(&receipt->sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof receipt->sender);
    return NULL;
}

/* The kernel joins no bytes of two senders, and names nobody for the end of the stream. */
CASE(transfer_names_no_wrong_sender)
{
    enum { SAME_SENDER, OTHER_SENDER, END };
    disturb();
    for (int next = SAME_SENDER; next <= END; next++) {
        int ends[2];
        open_local_stream(ends);
        setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
        REQUIRE(write(ends[1], "ab", 2) == 2);
        struct signed_receipt receipt = {.fd = ends[0], .sender.pid = -1};
        pthread_t reader = start_sleeping(receive_four, &receipt, NULL);
        disturb();
        if (next == SAME_SENDER)
            REQUIRE(write(ends[1], "cd", 2) == 2);
        if (next == OTHER_SENDER && fork() == 0)
            _exit(write(ends[1], "cd", 2) != 2);
        close(ends[1]);
        thread_join(reader);
        REQUIRE_THAT(next == SAME_SENDER ? receipt.bytes == 4 && receipt.sender.pid == getpid()
                                         : receipt.bytes == 2 && (receipt.sender.pid == getpid() ||
                                                                  receipt.sender.pid == -1),
                     "%ld bytes came from %d in round %d", receipt.bytes, receipt.sender.pid, next);
    }
}

/* It is given no descriptor of its own, since it has no room for one. */
static void *receive_four_with_little_room(void *fd)
{
    struct msghdr message = {
        NULL, 0, &(struct iovec){(char[4]){0}, 4}, 1, &(struct cmsghdr){0}, sizeof(struct cmsghdr),
        0};
    REQUIRE(recvmsg(*(int *)fd, &message, MSG_WAITALL) >= 2);
    return NULL;
}

static int lowest_free_descriptor(int open_one)
{
    int fd = dup(open_one);
    REQUIRE(close(fd) == 0);
    return fd;
}

CASE(transfer_that_names_its_sender_by_a_pidfd_leaks_none)
{
    int ends[2];
    disturb();
    open_local_stream(ends);
    if (setsockopt(ends[0], SOL_SOCKET, SO_PASSPIDFD, &(int){1}, sizeof(int)) != 0)
        exit_skipped("sockets pass no pidfd here");
    int lowest = lowest_free_descriptor(ends[0]);
    REQUIRE(write(ends[1], "ab", 2) == 2);
    pthread_t reader = start_sleeping(receive_four_with_little_room, ends, NULL);
    disturb();
    REQUIRE(write(ends[1], "cd", 2) == 2);
    thread_join(reader);
    REQUIRE(lowest_free_descriptor(ends[0]) == lowest);
}

static void *peek_at_name(void *fd)
{
    for (char name[32] = "";;) {
        REQUIRE(recvfrom(*(int *)fd, (char[4]){0}, 4, MSG_PEEK | MSG_WAITALL, (void *)name,
                         &(socklen_t){8}) == 2);
        REQUIRE(name[8] == 0);
    }
    return NULL;
}

/* A second try would take the length of the sender's name for the size of the buffer. */
CASE(transfer_that_peeks_at_a_local_socket_is_not_repeated)
{
    static int ends[2];
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    disturb();
    open_local_stream(ends);
    (void)snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "sender %d", getpid());
    REQUIRE(bind(ends[1], (void *)&name, 24) == 0 && write(ends[1], "ab", 2) == 2);
    thread_start(peek_at_name, ends);
    for (double end = now_ms() + 100; now_ms() < end;)
        disturb();
}

static void set_timeout(int fd, int option, int milliseconds)
{
    struct timeval time = {milliseconds / 1000, milliseconds % 1000 * 1000L};
    REQUIRE(setsockopt(fd, SOL_SOCKET, option, &time, sizeof time) == 0);
}

static void *expect_end_of_input(void *fd)
{
    REQUIRE(recv(*(int *)fd, &(char){0}, 1, 0) == 0);
    return NULL;
}

/* Only a receipt that may block sees that. */
CASE(datagrams_end_at_a_shutdown)
{
    int ends[2];
    disturb();
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    set_timeout(ends[0], SO_RCVTIMEO, 3000);
    pthread_t reader = start_and_stop(expect_end_of_input, ends);
    REQUIRE(shutdown(ends[0], SHUT_RD) == 0);
    thread_join(reader);
}

static void *send_one(void *fd)
{
    REQUIRE(send(*(int *)fd, "", 1, 0) == 1);
    return NULL;
}

static void *write_one_piece(void *fd)
{
    REQUIRE(writev(*(int *)fd, &(struct iovec){sent, 1}, 1) == 1);
    return NULL;
}

/* The room is too little to wake the sender, which looks once more at its deadline. */
static void make_a_little_room(int type, void *(*sender)(void *fd))
{
    int ends[2];
    disturb();
    REQUIRE(socketpair(AF_UNIX, type, 0, ends) == 0);
    set_timeout(ends[1], SO_SNDTIMEO, 700);
    while (send(ends[1], sent, 4096, MSG_DONTWAIT) > 0)
        ;
    pthread_t writer = start_and_stop(sender, &ends[1]);
    for (int i = 0; i < 2; i++)
        REQUIRE(recv(ends[0], sent, 4096, MSG_WAITALL) == 4096);
    thread_join(writer);
}

CASE(last_look_finds_room_for_a_send)
{
    make_a_little_room(SOCK_STREAM, send_one);
}

CASE(last_look_finds_room_for_a_packet)
{
    make_a_little_room(SOCK_SEQPACKET, write_one_piece);
}

static void *send_a_byte_too_many(void *ends)
{
    int fd = ((int *)ends)[1];
    ssize_t fits = send(fd, sent, sizeof sent, MSG_DONTWAIT);
    REQUIRE(recv(((int *)ends)[0], sent, fits, MSG_WAITALL) == fits);
    REQUIRE(send(fd, sent, fits + 1, 0) == fits + 1);
    return NULL;
}

CASE(last_look_finds_room_for_the_rest)
{
    int ends[2];
    disturb();
    open_local_stream(ends);
    set_timeout(ends[1], SO_SNDTIMEO, 700);
    pthread_t writer = start_and_stop(send_a_byte_too_many, ends);
    REQUIRE(recv(ends[0], sent, 64 * KIB, MSG_WAITALL) == 64 * KIB);
    thread_join(writer);
}

static void *read_up_to_the_mark(void *fd)
{
    struct iovec pieces[] = {{sent, 100}, {sent, 900}};
    REQUIRE(readv(*(int *)fd, pieces, 2) >= 50);
    return NULL;
}

/* It has ten bytes, and has been stopped. */
static pthread_t start_reading_up_to(int low_water, int *ends)
{
    disturb();
    setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &low_water, sizeof low_water);
    REQUIRE(write(ends[1], sent, 10) == 10);
    return start_and_stop(read_up_to_the_mark, ends);
}

CASE(low_water_beside_a_notice_is_enough)
{
    int ends[2];
    open_connection(ends);
    setsockopt(ends[0], SOL_SOCKET, SO_TIMESTAMPING,
               &(int){SOF_TIMESTAMPING_TX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE}, sizeof(int));
    REQUIRE(write(ends[0], "", 1) == 1);
    pthread_t reader = start_reading_up_to(50, ends);
    REQUIRE(write(ends[1], sent, 60) == 60);
    thread_join(reader);
}

CASE(low_water_leaves_a_reset_to_the_next_call)
{
    int ends[2];
    open_connection(ends);
    pthread_t reader = start_reading_up_to(800, ends);
    usleep(100000);
    setsockopt(ends[1], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    REQUIRE(write(ends[1], sent, 90) == 90 && close(ends[1]) == 0);
    thread_join(reader);
    REQUIRE(read(ends[0], sent, 1) == -1 && errno == ECONNRESET);
}

static int socket_to_shut_down;

static void shut_down(int number)
{
    (void)number;
    shutdown(socket_to_shut_down, SHUT_RDWR);
}

static void *expect_interruption(void *fd)
{
    REQUIRE(recv(*(int *)fd, &(char){0}, 1, 0) == -1 && errno == EINTR);
    return NULL;
}

CASE(receipt_that_a_handler_ends_does_not_see_its_work)
{
    int ends[2];
    disturb();
    open_local_stream(ends);
    set_timeout(socket_to_shut_down = ends[0], SO_RCVTIMEO, 100000);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = shut_down}, NULL);
    pthread_t reader = start_and_stop(expect_interruption, ends);
    pthread_kill(reader, SIGUSR1);
    thread_join(reader);
}

static void *receive_four_by_a_raw_call(void *fd)
{
    long control[8];
    struct msghdr message = {NULL,           0, &(struct iovec){(char[4]){0}, 4}, 1, control,
                             sizeof control, 0};
    REQUIRE(syscall(SYS_recvmsg, *(int *)fd, &message, MSG_WAITALL) == 4);
    return NULL;
}

CASE(receipt_of_ancillary_data_that_had_not_begun_is_whole)
{
    int ends[2], id;
    disturb();
    open_local_stream(ends);
    set_timeout(ends[0], SO_RCVTIMEO, 100000);
    setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    pthread_t reader = start_sleeping(receive_four_by_a_raw_call, ends, &id);
    disturb();
    for (int i = 0; i < 2; i++) {
        await_state(id, 'S');
        REQUIRE(write(ends[1], "ab", 2) == 2);
    }
    thread_join(reader);
}
