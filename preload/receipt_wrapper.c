/* The only wrapper of a wait that `plain` has; see calls/receipts.h. */
#include "calls/receipts.h"
#include "calls/wrappers.h"
#include "preload/libc_names.h"
#include "preload/wrapped.h"

EXPORTED ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    void *next = wrappers_of_recvmsg(wrapped_successor(WRAPPED_RECVMSG));
    return receipt_receive((recvmsg_function *)next, fd, message, flags);
}
