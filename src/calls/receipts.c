#include "calls/receipts.h"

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

ssize_t receipt_receive(recvmsg_function *next, int fd, struct msghdr *message, int flags)
{
    return flags & MSG_WAITALL && message && message->msg_control
               ? receive_all(next, fd, message, flags)
               : next(fd, message, flags);
}
