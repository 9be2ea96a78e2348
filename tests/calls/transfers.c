/* A call that is stopped when it has moved a part of its data goes on to move the rest. */
#include <errno.h>
#include <fcntl.h>
#include <linux/net_tstamp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

enum { BYTES = 1 << 20, STEPS = 4, STEP = BYTES / STEPS, MESSAGES = 256 };

static unsigned char sent[BYTES];

enum channel { PIPE, STREAM, PACKETS, TERMINAL, STAMPED };

#define PIECES(bytes) ((struct iovec[]){{bytes, 1000}, {bytes, 0}, {(bytes) + 1000, BYTES - 1000}})
#define MESSAGE(bytes) (&(struct msghdr){.msg_iov = PIECES(bytes), .msg_iovlen = 3})

static long write_through_stdio(int fd)
{
    FILE *file = fdopen(fd, "w");
    setbuf(file, NULL);
    return (long)fwrite(sent, 1, BYTES, file);
}

static long write_at_no_offset(int fd)
{
    bool is_missing = syscall(SYS_pwritev2, -1, NULL, 0, 0, 0, 0) < 0 && errno == ENOSYS;
    return is_missing ? writev(fd, PIECES(sent), 3) : pwritev2(fd, PIECES(sent), 3, -1, 0);
}

static long send_from_file(int fd)
{
    int file = memfd_create("sent", 0);
    REQUIRE(write(file, sent, BYTES) == BYTES);
    return sendfile(fd, file, &(off_t){0}, BYTES);
}

static long send_from_pipe(int fd)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, BYTES) >= BYTES);
    REQUIRE(write(ends[1], sent, BYTES) == BYTES);
    return splice(ends[0], NULL, fd, NULL, BYTES + 1, 0);
}

static long move_batch(int fd, unsigned char *bytes, bool is_sending)
{
    struct iovec pieces[MESSAGES];
    struct mmsghdr messages[MESSAGES];
    for (size_t i = 0; i < MESSAGES; i++) {
        pieces[i] = (struct iovec){bytes + i * (BYTES / MESSAGES), BYTES / MESSAGES};
        messages[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}, 0};
    }
    long count = is_sending ? sendmmsg(fd, messages, MESSAGES, 0)
                            : recvmmsg(fd, messages, MESSAGES, 0, NULL);
    return count * (BYTES / MESSAGES);
}

/* With room for ancillary data, as a program that passes descriptors has. */
static long receive_with_control(int fd, unsigned char *received)
{
    struct msghdr *message = MESSAGE(received);
    message->msg_control = (long[8]){0};
    message->msg_controllen = sizeof(long[8]);
    return recvmsg(fd, message, MSG_WAITALL);
}

#define EACH_TRANSFER(X)                                                                           \
    X(write_to_pipe, PIPE, true, write(fd, sent, BYTES))                                           \
    X(writev_to_pipe, PIPE, true, writev(fd, PIECES(sent), 3))                                     \
    X(pwritev2_to_pipe, PIPE, true, write_at_no_offset(fd))                                        \
    X(recv_beside_notices, STAMPED, false, recv(fd, received, BYTES, MSG_WAITALL))                 \
    X(fwrite_to_pipe, PIPE, true, write_through_stdio(fd))                                         \
    X(write_to_terminal, TERMINAL, true, write(fd, sent, BYTES))                                   \
    X(splice_to_terminal, TERMINAL, true, send_from_pipe(fd))                                      \
    X(write_to_socket, STREAM, true, write(fd, sent, BYTES))                                       \
    X(send, STREAM, true, send(fd, sent, BYTES, 0))                                                \
    X(sendmsg, STREAM, true, sendmsg(fd, MESSAGE(sent), 0))                                        \
    X(sendfile, STREAM, true, send_from_file(fd))                                                  \
    X(splice, STREAM, true, send_from_pipe(fd))                                                    \
    X(sendmmsg, PACKETS, true, move_batch(fd, sent, true))                                         \
    X(sendmmsg_to_stream, STREAM, true, move_batch(fd, sent, true))                                \
    X(recv, STREAM, false, recv(fd, received, BYTES, MSG_WAITALL))                                 \
    X(recvmsg, STREAM, false, recvmsg(fd, MESSAGE(received), MSG_WAITALL))                         \
    X(recvmsg_with_control, STREAM, false, receive_with_control(fd, received))                     \
    X(recvmmsg, PACKETS, false, move_batch(fd, received, false))

#define DEFINE_TRANSFER(name, channel, sends, call)                                                \
    static long by_##name(int fd, unsigned char *received)                                         \
    {                                                                                              \
        (void)received;                                                                            \
        return call;                                                                               \
    }
EACH_TRANSFER(DEFINE_TRANSFER) /* NOLINT(readability-non-const-parameter) */

#define DESCRIBE_TRANSFER(name, channel, sends, call) {{#name, channel, sends, by_##name}, .id = 0},
static struct transfer {
    struct {
        const char *name;
        enum channel channel;
        bool sends;
        long (*run)(int fd, unsigned char *received);
    };
    int ends[2], id;
    pthread_t thread;
    unsigned char *received;
} transfers[] = {EACH_TRANSFER(DESCRIBE_TRANSFER)};

/* The reading end has a time stamp in its queue of errors, and so always polls as in error. */
static void open_stamped(int *ends)
{
    open_connection(ends);
    setsockopt(ends[0], SOL_SOCKET, SO_TIMESTAMPING,
               &(int){SOF_TIMESTAMPING_TX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE}, sizeof(int));
    REQUIRE(write(ends[0], "", 1) == 1);
}

static void open_channel(enum channel channel, int *ends)
{
    if (channel == TERMINAL)
        open_terminal(ends, 1, 0);
    else if (channel == STAMPED)
        open_stamped(ends);
    else if (channel == PIPE)
        REQUIRE(pipe(ends) == 0);
    else
        REQUIRE(socketpair(AF_UNIX, channel == STREAM ? SOCK_STREAM : SOCK_SEQPACKET, 0, ends) ==
                0);
}

static void *move_all(void *context)
{
    const struct transfer *transfer = context;
    long moved = transfer->run(transfer->ends[transfer->sends], transfer->received);
    REQUIRE_THAT(moved == BYTES, "%s moved %ld bytes, with errno %d", transfer->name, moved, errno);
    return NULL;
}

static void be_the_peer(const struct transfer *transfer, size_t offset, size_t end)
{
    while (offset < end) {
        size_t bytes = transfer->channel == PACKETS ? BYTES / MESSAGES : end - offset;
        long moved = transfer->sends ? read(transfer->ends[0], transfer->received + offset, bytes)
                                     : write(transfer->ends[1], sent + offset, bytes);
        REQUIRE_THAT(moved > 0, "the peer of %s got errno %d", transfer->name, errno);
        offset += moved;
    }
}

CASE(transfers_move_every_byte_once)
{
    static unsigned char received[COUNT_OF(transfers)][BYTES];
    const struct transfer *end = transfers + COUNT_OF(transfers);
    disturb();
    for (size_t i = 0; i < BYTES; i++)
        sent[i] = (unsigned char)(i % 251);
    for (struct transfer *transfer = transfers; transfer < end; transfer++) {
        transfer->received = received[transfer - transfers];
        open_channel(transfer->channel, transfer->ends);
        transfer->thread = start_sleeping(move_all, transfer, &transfer->id);
    }
    for (size_t offset = 0; offset < BYTES; offset += STEP) {
        disturb();
        disturb();
        for (struct transfer *transfer = transfers; transfer < end; transfer++)
            be_the_peer(transfer, offset, offset + STEP);
    }
    for (struct transfer *transfer = transfers; transfer < end; transfer++) {
        thread_join(transfer->thread);
        REQUIRE_THAT(memcmp(transfer->received, sent, BYTES) == 0, "%s garbled its data",
                     transfer->name);
    }
}

static void *read_four(void *fd)
{
    REQUIRE(read(*(int *)fd, (char[8]){0}, 8) == 4);
    return NULL;
}

CASE(transfer_from_a_terminal_reaches_its_minimum)
{
    int ends[2];
    disturb();
    for (int tenths = 0; tenths <= 200; tenths += 200) {
        open_terminal(ends, 4, tenths);
        REQUIRE(write(ends[0], "ab", 2) == 2);
        pthread_t reader = start_sleeping(read_four, &ends[1], NULL);
        disturb();
        REQUIRE(write(ends[0], "cd", 2) == 2);
        thread_join(reader);
    }
}

static _Atomic bool is_copying;

static void *copy_files(void *unused)
{
    int from = memfd_create("from", 0), to = memfd_create("to", 0);
    REQUIRE(write(from, sent, BYTES) == BYTES && fcntl(from, F_SETFL, O_NONBLOCK) == 0);
    while (is_copying) {
        REQUIRE(syscall(SYS_copy_file_range, from, &(off_t){0}, to, &(off_t){0}, BYTES, 0) ==
                BYTES);
        REQUIRE(lseek(to, 0, SEEK_SET) == 0 && sendfile(to, from, &(off_t){0}, BYTES) == BYTES);
        REQUIRE(copy_file_range(from, &(off_t){0}, to, &(off_t){0}, BYTES, 0) == BYTES);
    }
    return unused;
}

/* These never sleep, but look for signals between pieces. */
static void require_whole_copies(void *(*copy)(void *))
{
    disturb();
    is_copying = true;
    pthread_t copier = thread_start(copy, NULL);
    for (int i = 0; i < 20; i++)
        disturb();
    is_copying = false;
    thread_join(copier);
}

CASE(transfer_between_files_is_whole)
{
    require_whole_copies(copy_files);
}

static void *read_random_bytes(void *unused)
{
    int fd = open("/dev/urandom", O_RDONLY);
    while (is_copying)
        REQUIRE(pread(fd, sent, BYTES, 0) == BYTES && preadv(fd, PIECES(sent), 3, 0) == BYTES);
    return unused;
}

CASE(transfer_from_an_endless_device_is_whole_at_any_offset)
{
    require_whole_copies(read_random_bytes);
}

static void *expect_short_write(void *ends)
{
    long moved = write(((int *)ends)[1], sent, BYTES);
    REQUIRE_THAT(moved > 0 && moved < BYTES, "it wrote %ld bytes", moved);
    return NULL;
}

static void on_signal(int number)
{
    (void)number;
}

static void require_short_write(enum channel channel, void (*end_it)(pthread_t writer, int reader))
{
    int ends[2];
    open_channel(channel, ends);
    pthread_t writer = start_and_stop(expect_short_write, ends);
    end_it(writer, ends[0]);
    thread_join(writer);
}

static void *expect_short_splice(void *fd)
{
    long moved = send_from_pipe(*(int *)fd);
    REQUIRE_THAT(moved > 0 && moved < BYTES, "it moved %ld bytes", moved);
    return NULL;
}

CASE(transfer_by_splice_still_times_out)
{
    int ends[2];
    disturb();
    open_channel(STREAM, ends);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 300000},
               sizeof(struct timeval));
    pthread_t writer = thread_start(expect_short_splice, &ends[1]);
    while (pthread_tryjoin_np(writer, NULL) != 0)
        disturb();
}

static void *splice_all(void *fd)
{
    REQUIRE(send_from_pipe(*(int *)fd) == BYTES);
    return NULL;
}

/* It takes longer than its timeout, which holds for each piece. */
CASE(transfer_by_splice_outlasts_its_timeout_while_it_gets_on)
{
    static char received[BYTES / 16];
    int ends[2];
    disturb();
    open_connection(ends);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){50000}, sizeof(int));
    setsockopt(ends[0], SOL_SOCKET, SO_RCVBUF, &(int){50000}, sizeof(int));
    setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 900000},
               sizeof(struct timeval));
    pthread_t writer = start_sleeping(splice_all, &ends[1], NULL);
    for (int i = 0; i < 16; i++) {
        usleep(100000);
        disturb();
        REQUIRE(recv(ends[0], received, sizeof received, MSG_WAITALL) == sizeof received);
    }
    thread_join(writer);
}

static void *expect_broken_pipe(void *fd)
{
    while (send(*(int *)fd, sent, 4096, MSG_DONTWAIT) > 0)
        ;
    setsockopt(*(int *)fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1000, 0},
               sizeof(struct timeval));
    REQUIRE(send(*(int *)fd, sent, 4096, 0) == -1 && errno == EPIPE);
    return NULL;
}

static void *expect_short_send(void *fd)
{
    return expect_short_write((int[]){-1, *(int *)fd});
}

/* A full local socket does not poll as ready for that. None of these may raise SIGPIPE. */
CASE(transfer_is_still_cut_short_by_shutdown)
{
    void *(*const bodies[])(void *) = {expect_short_send, expect_short_splice, expect_broken_pipe};
    disturb();
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        for (int how = SHUT_RD; how <= SHUT_RDWR; how++) {
            int ends[2];
            open_channel(STREAM, ends);
            pthread_t writer = start_and_stop(bodies[i], &ends[1]);
            REQUIRE(shutdown(ends[how != SHUT_RD], how) == 0);
            thread_join(writer);
        }
    }
}

static void signal_writer(pthread_t writer, int reader)
{
    (void)reader;
    pthread_kill(writer, SIGUSR1);
}

static void close_reader(pthread_t writer, int reader)
{
    (void)writer;
    close(reader);
}

CASE(transfer_is_still_cut_short_by_the_program)
{
    disturb();
    signal(SIGUSR1, on_signal);
    signal(SIGPIPE, SIG_IGN);
    for (enum channel channel = PIPE; channel <= STREAM; channel++) {
        require_short_write(channel, signal_writer);
        require_short_write(channel, close_reader);
    }
}

/* The terminal then polls as ready, but has woken nobody. */
static void make_room_and_signal(pthread_t writer, int reader)
{
    for (int i = 0; i < 2; i++) {
        usleep(20000);
        disturb();
    }
    usleep(20000);
    REQUIRE(read(reader, (char[2000]){0}, 2000) > 0);
    usleep(300000);
    pthread_kill(writer, SIGUSR1);
}

CASE(transfer_to_a_terminal_with_room_is_still_cut_short_by_a_signal)
{
    disturb();
    signal(SIGUSR1, on_signal);
    require_short_write(TERMINAL, make_room_and_signal);
}

static void *read_what_there_is(void *ends)
{
    for (char bytes[100];;)
        REQUIRE(read(*(int *)ends, bytes, sizeof bytes) == 1 && write(*(int *)ends, "", 1) == 1);
    return NULL;
}

static void *echo(void *ends)
{
    for (char byte = 0;;)
        REQUIRE(write(((int *)ends)[1], &byte, 1) == 1 && read(((int *)ends)[1], &byte, 1) == 1);
    return NULL;
}

/* Many stops land just after a read that is short by right. Finishing one would hang the pair. */
CASE(transfer_that_is_short_by_right_stays_so)
{
    static int ends[2];
    open_channel(STREAM, ends);
    thread_start(read_what_there_is, ends);
    pthread_t echoer = thread_start(echo, ends);
    for (double end = now_ms() + 300; now_ms() < end;)
        disturb();
    clockid_t clock;
    struct timespec before, after;
    REQUIRE(pthread_getcpuclockid(echoer, &clock) == 0 && clock_gettime(clock, &before) == 0);
    do
        clock_gettime(clock, &after);
    while ((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec < 2000000);
}
