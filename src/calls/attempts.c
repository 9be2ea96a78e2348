#include "calls/attempts.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>

#include "os/cpu.h"
#include "os/quick_clock.h"

#define BETWEEN_PROBES (50 * MILLISECOND)

uint64_t time_now(void)
{
    return quick_clock_read(CLOCK_MONOTONIC);
}

/* With no clock, a wait that is made again could go on for ever. */
uint64_t time_left(uint64_t deadline)
{
    return excess(deadline, time_now() ?: deadline);
}

struct attempt attempt_on(const struct descriptors *used, const struct system_call *step)
{
    return closings_include(used) ? (struct attempt){.result = -EBADF} : os_attempt(step);
}

long await_descriptor(const struct descriptors *used, int fd, short events, uint64_t deadline)
{
    struct pollfd source = {.fd = fd, .events = events};
    struct timespec left;
    struct system_call call = {
        .number = SYS_ppoll,
        .arguments = {(uintptr_t)&source, 1, deadline == NO_DEADLINE ? 0 : (uintptr_t)&left}};
    struct attempt attempt;
    do {
        left = timespec_of(time_left(deadline));
        attempt = attempt_on(used, &call);
    } while (was_stopped(attempt));
    return attempt.result > 0 ? source.revents : attempt.result;
}

uint64_t next_probe(uint64_t since, uint64_t deadline)
{
    uint64_t now = time_now();
    return min_size(deadline,
                    now + clamp_size(excess(now, since) / 8, MILLISECOND, BETWEEN_PROBES));
}

/* A full socket does not poll as ready when only its sending is shut down, so it is probed. */
long await_local_room(const struct descriptors *used, int fd, uint64_t deadline)
{
    struct system_call probe = {.number = SYS_sendto,
                                .arguments = {fd, 0, 0, MSG_DONTWAIT | MSG_NOSIGNAL}};
    for (;;) {
        long came = await_descriptor(used, fd, POLLOUT, next_probe(0, deadline));
        if (came != 0)
            return came > 0 && came & POLLHUP ? -EPIPE : came;
        if (attempt_on(used, &probe).result == -EPIPE)
            return -EPIPE;
        if (time_left(deadline) == 0)
            return 0;
    }
}

long await_terminal_room(const struct descriptors *used, int fd)
{
    long came;
    do
        came = await_descriptor(used, fd, POLLOUT, next_probe(0, NO_DEADLINE));
    while (came == 0);
    return came;
}

bool descriptor_blocks(int fd)
{
    long flags = OS_CALL(fcntl, fd, F_GETFL);
    return !os_failed(flags) && !(flags & O_NONBLOCK);
}

int socket_option(int fd, int option, int otherwise)
{
    int value = otherwise;
    OS_CALL(getsockopt, fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

bool socket_is_local(int fd)
{
    return socket_option(fd, SO_DOMAIN, 0) == AF_UNIX;
}

uint64_t socket_deadline(int fd, short events, uint64_t start)
{
    struct timeval time = {0};
    OS_CALL(getsockopt, fd, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &time,
            &(socklen_t){sizeof time});
    uint64_t timeout = nanoseconds_of((struct timespec){time.tv_sec, time.tv_usec * 1000});
    return timeout > 0 && time.tv_sec < INT32_MAX ? start + timeout : NO_DEADLINE;
}

/* A sandbox may forbid ioctl, and so only devices are asked. The kernel's struct is the start of
 * libc's. */
static bool read_terminal(int fd, struct termios *settings)
{
    struct stat file = {0};
    return OS_CALL(fstat, fd, &file) == 0 && S_ISCHR(file.st_mode) &&
           OS_CALL(ioctl, fd, TCGETS, settings) == 0;
}

bool is_terminal(int fd)
{
    return read_terminal(fd, &(struct termios){0});
}

/* The master of a pseudo-terminal shows the other end's settings, and has none of its own. */
struct terminal_input terminal_input_of(int fd)
{
    struct termios settings = {0};
    if (!read_terminal(fd, &settings) || settings.c_lflag & ICANON || !descriptor_blocks(fd) ||
        OS_CALL(ioctl, fd, TIOCGPTN, &(int){0}) == 0)
        return (struct terminal_input){0};
    return (struct terminal_input){settings.c_cc[VMIN], settings.c_cc[VTIME] * (SECOND / 10)};
}
