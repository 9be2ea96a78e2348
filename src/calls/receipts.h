/*
 * recvmsg overwrites the size of its buffer for ancillary data, even when a stop cuts it short. So
 * our wrapper makes a call that waits for all its bytes on a copy of the header, with that size
 * beside it. Whoever finishes the call finds the size there.
 */
#ifndef CALLS_RECEIPTS_H
#define CALLS_RECEIPTS_H

#include <sys/socket.h>

#include "os/compiler.h"

#ifndef SO_PASSPIDFD
#define SO_PASSPIDFD 76
#endif
#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

struct receipt {
    struct msghdr message;
    uintptr_t seal; /* tells it from the program's own header, until the call has returned */
    size_t control_room;

    /* A tracer sets the message up for the rest, with these flags and with what has come so far. */
    size_t earlier_control_bytes;
};

enum { RECEIPT_UNUSED_FLAGS = -1 };

/* That the rest of a receipt is given. Its list of them lies on a stack that may be small. */
enum { MOST_PIECES_AT_ONCE = 8 };

typedef ssize_t recvmsg_function(int fd, struct msghdr *message, int flags);

/* Passes the call on, with a receipt if it needs one. */
ssize_t receipt_receive(recvmsg_function *next, int fd, struct msghdr *message, int flags);

static inline uintptr_t receipt_seal(const void *place)
{
    return (uintptr_t)place ^ 0x9e3779b97f4a7c15;
}

static inline bool has_descriptors(const struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
         part = CMSG_NXTHDR((struct msghdr *)message, part))
        if (part->cmsg_level == SOL_SOCKET &&
            (part->cmsg_type == SCM_RIGHTS || part->cmsg_type == SCM_PIDFD))
            return true;
    return false;
}

#endif
