#include "tests/calls/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/gc/watch.h"
#include "tests/support/require.h"
#include "tests/support/tasks.h"

/* An output to a stream is too long for the peer's moves to complete. */
enum { OUTPUT_BYTES = 999999, BYTES_OF_A_MOVE = 100000, PARTS = 3, PERIOD = 251 };
enum { PATIENCE_MS = 1000, KERNELS_ERESTARTSYS = 512 };

static unsigned char pattern[OUTPUT_BYTES + PERIOD];
static _Atomic int signals, broken_pipes;

struct play {
    const struct scene *scene;
    int own, peer, pipe[2];
    size_t moved_by_peer;
    pthread_t thread;
    _Atomic bool is_over, may_leave;
    struct outcome outcome;
};

/* The call's buffer, in each of the forms that a call may take it in. */
struct buffers {
    struct iovec whole, pieces[PARTS];
    struct msghdr message;
    struct mmsghdr batch[PARTS];
    long control[16];
};

__attribute__((format(printf, 2, 3))) static void tell(struct play *play, const char *format, ...)
{
    size_t used = strlen(play->outcome.text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(play->outcome.text + used, sizeof play->outcome.text - used, format, arguments);
    va_end(arguments);
}

static void set_option(int fd, int option, int value)
{
    setsockopt(fd, SOL_SOCKET, option, &value, sizeof value);
}

static void open_channel(struct play *play)
{
    static const int types[] = {
        [LOCAL_STREAM] = SOCK_STREAM, [PACKETS] = SOCK_SEQPACKET, [DATAGRAMS] = SOCK_DGRAM};
    const struct scene *scene = play->scene;
    int ends[2];
    if (scene->channel == TCP)
        open_connection(ends);
    else if (scene->channel == PIPE)
        REQUIRE(pipe(ends) == 0);
    else
        REQUIRE(socketpair(AF_UNIX, types[scene->channel], 0, ends) == 0);
    play->own = ends[!scene->is_input];
    play->peer = ends[scene->is_input];
    setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    set_option(ends[1], SO_SNDBUF, 30000);
    set_option(ends[0], SO_RCVBUF, 30000);
    set_option(play->own, SO_RCVLOWAT, scene->low_water);
    if (scene->option)
        set_option(play->own, scene->option, scene->option != SO_PEEK_OFF);
    if (scene->has_timeout)
        setsockopt(play->own, SOL_SOCKET, scene->is_input ? SO_RCVTIMEO : SO_SNDTIMEO,
                   &(struct timeval){1000, 0}, sizeof(struct timeval));
    REQUIRE(pipe(play->pipe) == 0 && fcntl(play->peer, F_SETFL, O_NONBLOCK) == 0);
}

static void prepare_output(struct play *play)
{
    if (play->scene->form == SPLICE)
        REQUIRE(fcntl(play->pipe[1], F_SETPIPE_SZ, OUTPUT_BYTES) > 0 &&
                write(play->pipe[1], pattern, OUTPUT_BYTES) == OUTPUT_BYTES);
    fcntl(play->own, F_SETFL, O_NONBLOCK);
    while (play->scene->starts_full && write(play->own, pattern, (size_t)16 * PERIOD) > 0)
        ;
    fcntl(play->own, F_SETFL, 0);
}

static void set_up_buffers(struct buffers *buffers, struct iovec whole, bool takes_control)
{
    size_t part = whole.iov_len / PARTS;
    *buffers = (struct buffers){.whole = whole,
                                .message = {.msg_iov = buffers->pieces, .msg_iovlen = PARTS}};
    for (size_t i = 0; i < PARTS; i++) {
        buffers->pieces[i] = (struct iovec){(char *)whole.iov_base + i * part, part};
        buffers->batch[i].msg_hdr =
            (struct msghdr){.msg_iov = &buffers->pieces[i], .msg_iovlen = 1};
    }
    if (takes_control) {
        buffers->message.msg_control = buffers->control;
        buffers->message.msg_controllen = sizeof buffers->control;
    }
}

static long make_call(const struct play *play, struct buffers *buffers)
{
    int fd = play->own, flags = play->scene->flags;
    bool is_input = play->scene->is_input;
    void *start = buffers->whole.iov_base;
    size_t bytes = buffers->whole.iov_len;
    switch (play->scene->form) {
    case PLAIN:
        return is_input ? read(fd, start, bytes) : write(fd, start, bytes);
    case PIECES:
        return is_input ? readv(fd, buffers->pieces, PARTS) : writev(fd, buffers->pieces, PARTS);
    case WITH_FLAGS:
        return is_input ? recv(fd, start, bytes, flags) : send(fd, start, bytes, flags);
    case BATCH:
        return is_input ? recvmmsg(fd, buffers->batch, PARTS, flags, NULL)
                        : sendmmsg(fd, buffers->batch, PARTS, flags);
    case SPLICE:
        return is_input ? splice(fd, NULL, play->pipe[1], NULL, bytes, 0)
                        : splice(play->pipe[0], NULL, fd, NULL, bytes, 0);
    default:
        return is_input ? recvmsg(fd, &buffers->message, flags)
                        : sendmsg(fd, &buffers->message, flags);
    }
}

/* The kernel is fickle about whether a call that ends early has left ancillary data out. */
static void tell_of_input(struct play *play, struct buffers *buffers, long result)
{
    int heeded = play->scene->option == SO_PASSCRED || result <= 0 ? ~MSG_CTRUNC : ~0;
    unsigned digest = 0;
    for (size_t i = 0; i < INPUT_BYTES; i++)
        digest = digest * 31 + ((unsigned char *)buffers->whole.iov_base)[i];
    tell(play, "%ld, data %x, flags %x", result, digest, buffers->message.msg_flags & heeded);
    for (size_t i = 0; i < PARTS && play->scene->form == BATCH; i++)
        tell(play, ", %u with flags %x", buffers->batch[i].msg_len,
             buffers->batch[i].msg_hdr.msg_flags & heeded);
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&buffers->message); part && result > 0;
         part = CMSG_NXTHDR(&buffers->message, part)) {
        tell(play, ", control %d", part->cmsg_type);
        if (part->cmsg_type == SCM_RIGHTS)
            close(*(int *)CMSG_DATA(part));
    }
}

/* How many bytes a short one has moved is up to the kernel's buffers. */
static void tell_of_output(struct play *play, const struct buffers *buffers, long result)
{
    size_t bytes = play->scene->form == BATCH ? 0 : result;
    for (size_t i = 0; i < PARTS; i++)
        bytes += buffers->batch[i].msg_len;
    tell(play, "%s",
         result < 0                        ? strerror((int)-result)
         : bytes == buffers->whole.iov_len ? "whole"
                                           : "short");
}

/* The thread stays, so that its state can be read. */
static void *run_call(void *context)
{
    struct play *play = context;
    const struct scene *scene = play->scene;
    struct buffers buffers;
    struct iovec input = {(char[INPUT_BYTES]){0}, INPUT_BYTES},
                 output = {pattern, is_stream(scene->channel) ? OUTPUT_BYTES : INPUT_BYTES};
    set_up_buffers(&buffers, scene->is_input ? input : output,
                   scene->is_input && scene->form == WITH_CONTROL);
    long result = make_call(play, &buffers);
    result = result < 0 ? -errno : result;
    if (scene->is_input)
        tell_of_input(play, &buffers, result);
    else
        tell_of_output(play, &buffers, result);
    for (play->is_over = true; !play->may_leave;)
        usleep(100);
    return NULL;
}

static void send_as_peer(struct play *play, struct event event)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec piece = {pattern + play->moved_by_peer % PERIOD, event.bytes};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    if (event.happening == PEER_SENDS_DESCRIPTOR) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        *(struct cmsghdr *)control =
            (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA((struct cmsghdr *)control), play->pipe, sizeof(int));
    }
    int flags = MSG_NOSIGNAL | (event.happening == PEER_MOVES_URGENTLY ? MSG_OOB : 0);
    long sent = play->scene->channel == PIPE ? writev(play->peer, &piece, 1)
                                             : sendmsg(play->peer, &message, flags);
    play->moved_by_peer += sent > 0 ? sent : 0;
}

/* It takes enough to wake the sender. */
static void take_as_peer(struct play *play)
{
    static unsigned char taken[BYTES_OF_A_MOVE];
    long bytes;
    while ((bytes = read(play->peer, taken, sizeof taken)) > 0 && !is_stream(play->scene->channel))
        ;
    if (bytes <= 0)
        return;
    REQUIRE_THAT(memcmp(taken, pattern + play->moved_by_peer % PERIOD, bytes) == 0,
                 "the output is garbled");
    play->moved_by_peer += bytes;
}

static void move_as_peer(struct play *play, struct event event)
{
    if (play->scene->is_input) {
        send_as_peer(play, event);
        return;
    }
    double end = now_ms() + PATIENCE_MS;
    do
        take_as_peer(play);
    while (event.happening == PEER_MOVES_URGENTLY && play->peer >= 0 && !play->is_over &&
           now_ms() < end);
}

static void count_signal(int number)
{
    ++*(number == SIGPIPE ? &broken_pipes : &signals);
}

static void send_signal(pthread_t thread, int flags)
{
    int before = signals;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal, .sa_flags = flags}, NULL);
    pthread_kill(thread, SIGUSR1);
    while (signals == before)
        usleep(50);
}

/* A local socket resets its connection only if it has unread bytes. */
static void close_peer(struct play *play, bool resets)
{
    if (resets && play->scene->is_input)
        send(play->own, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    setsockopt(play->peer, SOL_SOCKET, SO_LINGER, &(struct linger){resets, 0},
               sizeof(struct linger));
    close(play->peer);
    play->peer = -1;
}

static void make_happen(struct play *play, struct event event)
{
    bool is_input = play->scene->is_input;
    if (event.happening == PEER_SHUTS_DOWN)
        shutdown(play->peer, is_input ? SHUT_WR : SHUT_RD);
    else if (event.happening == OWN_END_SHUTS_DOWN)
        shutdown(play->own, is_input ? SHUT_RD : SHUT_WR);
    else if (event.happening == PEER_CLOSES || event.happening == PEER_RESETS)
        close_peer(play, event.happening == PEER_RESETS);
    else if (event.happening == SIGNAL || event.happening == RESTARTING_SIGNAL)
        send_signal(play->thread, event.happening == SIGNAL ? 0 : SA_RESTART);
    else
        move_as_peer(play, event);
}

/* Returns whether the call still waits. */
static bool settle(const struct play *play, int id, bool is_end_due)
{
    for (double end = now_ms() + PATIENCE_MS; is_end_due && !play->is_over && now_ms() < end;)
        usleep(100);
    while (!play->is_over && state_of(id) != 'S')
        usleep(100);
    return !play->is_over;
}

/*
 * Whether a splice or the next call raises SIGPIPE depends on where its pieces end. Some kernels
 * leave the interruption of a recvmmsg in the socket, which nobody would miss.
 */
static void tell_of_next_calls(struct play *play)
{
    static char bytes[OUTPUT_BYTES];
    fcntl(play->own, F_SETFL, O_NONBLOCK);
    tell(play, "; %d SIGPIPE; then", play->scene->form == SPLICE ? 0 : broken_pipes);
    for (int told = 0; told < 3;) {
        long result = play->scene->is_input ? read(play->own, bytes, sizeof bytes)
                                            : write(play->own, bytes, 0);
        result = result < 0 ? -errno : result;
        if (result == -EINTR || result == -KERNELS_ERESTARTSYS)
            continue;
        tell(play, " %ld", result);
        told++;
    }
}

static void play_events(struct play *play, int id, const struct outcome *expected)
{
    for (size_t *done = &play->outcome.events;
         settle(play, id, expected && *done == expected->events); ++*done) {
        REQUIRE_THAT(*done < MOST_EVENTS, "the call never ends");
        struct event event = play->scene->events[*done];
        if (expected && event.follows_stop)
            disturb();
        if (!settle(play, id, false))
            return;
        make_happen(play, event);
    }
}

struct outcome scene_play(const struct scene *scene, const struct outcome *expected)
{
    struct play play = {.scene = scene};
    int id;
    for (size_t i = pattern[1] ? sizeof pattern : 0; i < sizeof pattern; i++)
        pattern[i] = (unsigned char)(i % PERIOD);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = count_signal}, NULL);
    broken_pipes = 0;
    open_channel(&play);
    if (!scene->is_input)
        prepare_output(&play);
    play.thread = start_sleeping(run_call, &play, &id);
    play_events(&play, id, expected);
    play.may_leave = true;
    thread_join(play.thread);
    tell_of_next_calls(&play);
    for (size_t i = 0; i < 4; i++)
        close((int[]){play.own, play.peer, play.pipe[0], play.pipe[1]}[i]);
    return play.outcome;
}
