/*
 * The system calls with which a thread finishes one that a stop cut short. Later stops cut these
 * too, and mark them, so that they are told from what the program's own signals cut.
 */
#ifndef CALLS_ATTEMPTS_H
#define CALLS_ATTEMPTS_H

#include <errno.h>

#include "calls/closings.h"
#include "os/interruption.h"

#define NO_DEADLINE UINT64_MAX

/* In nanoseconds, on the monotonic clock. */
uint64_t time_now(void);
uint64_t time_left(uint64_t deadline);

static inline bool was_stopped(struct attempt attempt)
{
    return attempt.result == -EINTR && attempt.is_marked;
}

/* A step of the call that uses these descriptors. It fails with EBADF once one has been closed. */
struct attempt attempt_on(const struct descriptors *used, const struct system_call *step);

/* Returns the events that came, 0 at the deadline, -EINTR for a signal of the program's, or -EBADF.
 */
long await_descriptor(const struct descriptors *used, int fd, short events, uint64_t deadline);

/* When to look next for what polling cannot show. Looks get rarer as the wait goes on. */
uint64_t next_probe(uint64_t since, uint64_t deadline);

/* As await_descriptor(), for output to a local stream socket. It returns -EPIPE once that is shut
 * down. */
long await_local_room(const struct descriptors *used, int fd, uint64_t deadline);

/*
 * The same for a terminal, which can gain room without waking anybody. It is looked at from time to
 * time, since a poll that a signal woke would find that room, and not tell of the signal.
 */
long await_terminal_room(const struct descriptors *used, int fd);

bool descriptor_blocks(int fd);

/* A socket's option at its own level, or `otherwise`. */
int socket_option(int fd, int option, int otherwise);

bool socket_is_local(int fd);

/* When a call for these events would time out, if it started then. */
uint64_t socket_deadline(int fd, short events, uint64_t start);

/* For a terminal that blocks and does not gather lines: VMIN, and VTIME in nanoseconds. */
struct terminal_input {
    size_t fewest_bytes;
    uint64_t timeout;
};

/* Zero for any other file. */
struct terminal_input terminal_input_of(int fd);
bool is_terminal(int fd);

#endif
