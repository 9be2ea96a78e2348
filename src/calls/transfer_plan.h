/* How long a transfer that was cut short would have gone on, and how to wait for each step. */
#ifndef CALLS_TRANSFER_PLAN_H
#define CALLS_TRANSFER_PLAN_H

#include <sys/socket.h>
#include <sys/syscall.h>

#include "calls/timeouts.h"

enum awaiting {
    IN_STEP, /* the step itself blocks */
    BY_POLL,
    BY_PROBES, /* polling may miss bytes, so a step is also tried from time to time */
    BLINDLY,   /* the same, where polling would show bytes that have been peeked at */
};

struct plan {
    size_t enough; /* bytes in all; 0 if the call was not cut short */
    int fd, flags; /* of each step */
    short events;
    enum awaiting awaiting;
    bool is_socket, is_local, is_copy, writes_terminal;
    bool starts_over;  /* it is a peek, and the socket does not count how far that has got */
    bool may_be_ready; /* the last step was whole, so the next need not wait */
    bool has_ended;    /* the call waits no more, and only takes what is there */
    bool is_broken;    /* the socket holds an error for the next call */
    bool was_interrupted;
    uint64_t deadline, timeout_of_each_piece, interruption;
    const struct descriptors *used;
};

/* From one descriptor to another. The kernel has moved the offsets on. */
static inline bool call_copies(const struct system_call *call)
{
    return call->number == SYS_sendfile || call->number == SYS_copy_file_range ||
           call->number == SYS_splice;
}

/* A send that has moved some bytes has connected, has had its notice counted, and raises no
 * SIGPIPE. */
static inline int flags_of_later_send(uintptr_t flags)
{
    return ((int)flags & ~(MSG_FASTOPEN | MSG_ZEROCOPY)) | MSG_NOSIGNAL;
}

/* `events` is POLLIN or POLLOUT, and `flags` are those of a call on a socket. */
struct plan plan_for(const struct system_call *call, short events, int flags,
                     struct call_history history);

/* Returns whether to take another step, or else the call ends. */
bool plan_await(struct plan *plan);

#endif
