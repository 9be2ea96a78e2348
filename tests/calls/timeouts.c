/* A wait that is stopped ends when it would have, and with the result of a timeout. */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/calls/disturbance.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

/* A wait that started over at the first stop would take 1000 ms. */
enum { TIMEOUT_MS = 600, FIRST_STOP_MS = 400, LATEST_MS = 950, TICK_MS = 10, TRIES = 4 };

#define SPAN (&(struct timespec){0, TIMEOUT_MS * 1000000L})
#define SPAN_IN_MICROSECONDS (&(struct timeval){0, TIMEOUT_MS * 1000L})

static struct timespec deadline(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long nanoseconds = time.tv_nsec + SPAN->tv_nsec;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static int idle_socket(int timeout_option)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    setsockopt(ends[0], SOL_SOCKET, timeout_option, SPAN_IN_MICROSECONDS, sizeof(struct timeval));
    return ends[0];
}

#define IDLE_INPUT (&(struct pollfd){idle_socket(SO_RCVTIMEO), POLLIN, 0})

static int full_socket(void)
{
    int fd = idle_socket(SO_SNDTIMEO);
    while (send(fd, (char[4096]){0}, 4096, MSG_DONTWAIT) > 0)
        ;
    return fd;
}

static int idle_listener(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(fd, (void *)&(struct sockaddr_un){.sun_family = AF_UNIX}, sizeof(sa_family_t)) ==
                0 &&
            listen(fd, 1) == 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, SPAN_IN_MICROSECONDS, sizeof(struct timeval));
    return fd;
}

/* It polls as ready, and yet the call waits. */
static long connect_to_full_backlog(void)
{
    struct sockaddr_un address;
    socklen_t bytes = sizeof address;
    REQUIRE(getsockname(idle_listener(), (void *)&address, &bytes) == 0);
    while (connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), (void *)&address, bytes) == 0)
        ;
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, SPAN_IN_MICROSECONDS, sizeof(struct timeval));
    long result = connect(fd, (void *)&address, bytes);
    struct timeval kept;
    REQUIRE(getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &kept, &(socklen_t){sizeof kept}) == 0 &&
            kept.tv_usec >= TIMEOUT_MS * 1000L);
    return result;
}

/* Each of these has one byte of the two that it waits for, and gives 0 if it returns that. */
static long receive_half(int *ends, int flags, int low_water)
{
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, SPAN_IN_MICROSECONDS, sizeof(struct timeval));
    setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &low_water, sizeof low_water);
    REQUIRE(write(ends[1], "", 1) == 1);
    return recv(ends[0], (char[2]){0}, 2, flags) - 1;
}

static int *local_pair(int *ends)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    return ends;
}

static int *tcp_pair(int *ends)
{
    open_connection(ends);
    return ends;
}

static long read_terminal(void)
{
    int ends[2];
    open_terminal(ends, 0, TIMEOUT_MS / 100);
    return read(ends[1], &(char){0}, 1);
}

static long splice_from_socket(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    return splice(idle_socket(SO_RCVTIMEO), NULL, ends[1], NULL, 1, 0);
}

static const sigset_t *no_signals(void)
{
    static const sigset_t none;
    return &none;
}

/* What the thread blocks must stay blocked in its wait. */
static long epoll_wait_with_mask(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    return epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, TIMEOUT_MS, &mask);
}

static long wait_on_semaphore(void)
{
    sem_t semaphore;
    struct timespec end = deadline();
    sem_init(&semaphore, 0, 0);
    return sem_timedwait(&semaphore, &end);
}

static long wait_on_condition(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    struct timespec end = deadline();
    pthread_mutex_lock(&mutex);
    errno = pthread_cond_timedwait(&condition, &mutex, &end);
    return -1;
}

static long sleep_in_place(void)
{
    struct timespec *span = SPAN;
    REQUIRE(nanosleep(span, span) == 0 && span->tv_nsec == SPAN->tv_nsec);
    return 0;
}

static long sleep_on_clock_in_place(void)
{
    struct timespec *span = SPAN;
    REQUIRE(clock_nanosleep(CLOCK_MONOTONIC, 0, span, span) == 0 && span->tv_nsec == SPAN->tv_nsec);
    return 0;
}

static long write_through_stdio(void)
{
    FILE *stream = fdopen(full_socket(), "w");
    setbuf(stream, NULL);
    return fputc('a', stream);
}

/* These two sleep where the system lacks them. */
static long wait_on_ring(void)
{
    struct io_uring_params parameters = {0};
    long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    if (ring < 0 || !(parameters.features & IORING_FEAT_EXT_ARG))
        return sleep_in_place();
    struct io_uring_getevents_arg extra = {.ts = (uintptr_t)SPAN};
    int flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
    return syscall(SYS_io_uring_enter, ring, 0, 1, flags, &extra, sizeof extra) == -1 &&
                   errno == ETIME
               ? 0
               : -1;
}

static long wait_for_io_events(void)
{
    aio_context_t context = 0;
    return syscall(SYS_io_setup, 1, &context) != 0
               ? sleep_in_place()
               : syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, SPAN);
}

/* Each has its errno value at a timeout, or 0 if it then returns 0. */
#define EACH_WAIT(X)                                                                               \
    X(poll, 0, poll(IDLE_INPUT, 1, TIMEOUT_MS))                                                    \
    X(ppoll, 0, ppoll(IDLE_INPUT, 1, SPAN, NULL))                                                  \
    X(select, 0, select(0, NULL, NULL, NULL, SPAN_IN_MICROSECONDS))                                \
    X(pselect, 0, pselect(0, NULL, NULL, NULL, SPAN, NULL))                                        \
    X(epoll_wait, 0, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, TIMEOUT_MS))        \
    X(epoll_pwait, 0, epoll_wait_with_mask())                                                      \
    X(nanosleep, 0, nanosleep(SPAN, NULL))                                                         \
    X(nanosleep_in_place, 0, sleep_in_place())                                                     \
    X(clock_nanosleep_in_place, 0, sleep_on_clock_in_place())                                      \
    X(usleep, 0, usleep(TIMEOUT_MS * 1000))                                                        \
    X(sigtimedwait, EAGAIN, sigtimedwait(no_signals(), NULL, SPAN))                                \
    X(sem_timedwait, ETIMEDOUT, wait_on_semaphore())                                               \
    X(pthread_cond_timedwait, ETIMEDOUT, wait_on_condition())                                      \
    X(futex, ETIMEDOUT, syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, SPAN))                \
    X(read, EAGAIN, read(idle_socket(SO_RCVTIMEO), &(char){0}, 1))                                 \
    X(recv, EAGAIN, recv(idle_socket(SO_RCVTIMEO), &(char){0}, 1, 0))                              \
    X(peek, 0, receive_half(tcp_pair((int[2]){0}), MSG_PEEK | MSG_WAITALL, 1))                     \
    X(low_water, 0, receive_half(tcp_pair((int[2]){0}), 0, 2))                                     \
    X(local_low_water, 0, receive_half(local_pair((int[2]){0}), 0, 2))                             \
    X(send, EAGAIN, send(full_socket(), (char[4096]){0}, 4096, 0))                                 \
    X(fgetc, EAGAIN, fgetc(fdopen(idle_socket(SO_RCVTIMEO), "r")))                                 \
    X(fputc, EAGAIN, write_through_stdio())                                                        \
    X(accept, EAGAIN, accept(idle_listener(), NULL, NULL))                                         \
    X(connect, EAGAIN, connect_to_full_backlog())                                                  \
    X(splice, EAGAIN, splice_from_socket())                                                        \
    X(read_of_terminal, 0, read_terminal())                                                        \
    X(io_uring_enter, 0, wait_on_ring())                                                           \
    X(io_getevents, 0, wait_for_io_events())

#define DEFINE_WAIT(name, error, call)                                                             \
    static long in_##name(void)                                                                    \
    {                                                                                              \
        return call;                                                                               \
    }
EACH_WAIT(DEFINE_WAIT)

#define DESCRIBE_WAIT(name, error, call) {#name, error, in_##name, false},
static struct wait {
    const char *name;
    int error;
    long (*run)(void);
    bool was_on_time;
} waits[] = {EACH_WAIT(DESCRIBE_WAIT)};

static _Atomic size_t waiting;

/* A socket's timeout is counted in ticks, and so may fall short by one. */
static void *time_out(void *context)
{
    struct wait *wait = context;
    double start = now_ms();
    long result = wait->run();
    REQUIRE_THAT(wait->error ? result == -1 && errno == wait->error : result == 0,
                 "%s returned %ld with errno %d", wait->name, result, errno);
    double time = now_ms() - start;
    REQUIRE_THAT(time >= TIMEOUT_MS - TICK_MS, "%s ended after %.0f ms", wait->name, time);
    wait->was_on_time |= time < LATEST_MS;
    waiting--;
    return NULL;
}

static const struct wait *find_late_wait(void (*meanwhile)(void))
{
    pthread_t threads[COUNT_OF(waits)];
    waiting = COUNT_OF(waits);
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        threads[i] = thread_start(time_out, &waits[i]);
    meanwhile();
    const struct wait *late = NULL;
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        thread_join(threads[i]);
        late = waits[i].was_on_time ? late : &waits[i];
    }
    return late;
}

/* A busy machine can make any wait late, but not every time. */
static void require_all_on_time(void (*meanwhile)(void))
{
    const struct wait *late;
    for (int try = 1; (late = find_late_wait(meanwhile)); try++)
        REQUIRE_THAT(try < TRIES, "%s was late", late->name);
}

static void stop_once(void)
{
    usleep(FIRST_STOP_MS * 1000);
    disturb();
}

/* With no pause, so that many stops find a thread not yet back in its call. */
static void stop_all_the_time(void)
{
    while (waiting > 0)
        disturb();
}

/* In mode `plain`, the first use of the collector is what prepares for stops. */
CASE(timeouts_hold_through_one_stop)
{
    disturb();
    require_all_on_time(stop_once);
}

CASE(timeouts_hold_through_constant_stops)
{
    disturb();
    require_all_on_time(stop_all_the_time);
}

static int connection[2];

static long receive_one_of_two(void)
{
    return recv(connection[0], (char[2]){0}, 2, MSG_WAITALL) - 1;
}

static long write_a_part(void)
{
    static char bytes[4 << 20];
    long written = write(connection[0], bytes, sizeof bytes);
    return written > 0 && written < (long)sizeof bytes ? 0 : -1;
}

static void send_one(void)
{
    REQUIRE(write(connection[1], "", 1) == 1);
}

static void make_room(void)
{
    static char bytes[1 << 20];
    REQUIRE(recv(connection[1], bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes);
}

static void require_on_time_despite(void (*progress)(void), struct wait wait)
{
    for (int try = 0; !wait.was_on_time; try++) {
        REQUIRE_THAT(try < TRIES, "%s was late", wait.name);
        open_connection(connection);
        setsockopt(connection[0], SOL_SOCKET, SO_SNDBUF, &(int){50000}, sizeof(int));
        setsockopt(connection[1], SOL_SOCKET, SO_RCVBUF, &(int){50000}, sizeof(int));
        setsockopt(connection[0], SOL_SOCKET, SO_RCVTIMEO, SPAN_IN_MICROSECONDS,
                   sizeof(struct timeval));
        setsockopt(connection[0], SOL_SOCKET, SO_SNDTIMEO, SPAN_IN_MICROSECONDS,
                   sizeof(struct timeval));
        while (poll(&(struct pollfd){connection[0], POLLOUT, 0}, 1, 60) == 1)
            while (send(connection[0], (char[4096]){0}, 4096, MSG_DONTWAIT) > 0)
                ;
        pthread_t thread = thread_start(time_out, &wait);
        stop_once();
        usleep(50000);
        progress();
        thread_join(thread);
    }
}

CASE(first_bytes_after_a_stop_leave_the_deadline_as_it_was)
{
    disturb();
    require_on_time_despite(send_one, (struct wait){"recv", 0, receive_one_of_two, false});
    require_on_time_despite(make_room, (struct wait){"write", 0, write_a_part, false});
}
