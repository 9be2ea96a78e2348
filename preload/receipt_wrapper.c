/* The program's side of calls/receipts.h. A process in `plain` has no other wrapper of a wait. */
#include "calls/receipts.h"
#include "calls/wrappers.h"
#include "preload/libc_names.h"
#include "preload/wrapped.h"

typedef ssize_t recvmsg_function(int fd, struct msghdr *message, int flags);

static NEVER_INLINE ssize_t receive_all(recvmsg_function *next, int fd, struct msghdr *message,
                                        int flags)
{
    struct receipt copy = {*message, receipt_seal(&copy), message->msg_controllen, 0};
    ssize_t result = next(fd, &copy.message, flags);
    *(volatile uintptr_t *)&copy.seal = 0;
    if (result < 0)
        return result;
    if (copy.message.msg_flags == RECEIPT_UNUSED_FLAGS)
        copy.message = (struct msghdr){.msg_namelen = copy.message.msg_namelen};
    message->msg_namelen = copy.message.msg_namelen;
    message->msg_controllen = copy.message.msg_controllen ?: copy.earlier_control_bytes;
    message->msg_flags = copy.message.msg_flags;
    return result;
}

EXPORTED ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    recvmsg_function *next =
        (recvmsg_function *)wrappers_of_recvmsg(wrapped_successor(WRAPPED_RECVMSG));
    return flags & MSG_WAITALL && message && message->msg_control
               ? receive_all(next, fd, message, flags)
               : next(fd, message, flags);
}
