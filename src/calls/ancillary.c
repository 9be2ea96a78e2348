#include "calls/ancillary.h"

#include <string.h>

#include "calls/attempts.h"
#include "os/cpu.h"

/* In place of a recvfrom. The ancillary data of a later call replaces that of an earlier one. */
static struct attempt receive_with_control(const struct system_call *step, struct pieces *pieces,
                                           struct msghdr *receipt, size_t control_bytes)
{
    struct msghdr message = {.msg_iov = pieces->each,
                             .msg_iovlen = pieces->count,
                             .msg_control = receipt->msg_control,
                             .msg_controllen = control_bytes};
    struct attempt attempt = os_attempt(&(struct system_call){
        .number = SYS_recvmsg,
        .arguments = {step->arguments[0], (uintptr_t)&message, step->arguments[3]}});
    if (attempt.result > 0)
        receipt->msg_controllen = message.msg_controllen ?: receipt->msg_controllen;
    receipt->msg_flags |= message.msg_flags;
    return attempt;
}

size_t ancillary_room_of(const struct msghdr *message)
{
    const struct receipt *receipt = (const struct receipt *)message;
    return os_is_readable((uintptr_t)&receipt->seal) && receipt->seal == receipt_seal(receipt)
               ? receipt->control_room
               : 0;
}

/* A local socket that names senders cuts those off too, when there is no room for them. */
bool ancillary_ends_receipt(int fd, const struct msghdr *receipt)
{
    return has_descriptors(receipt) || (receipt->msg_flags & MSG_CTRUNC && socket_is_local(fd) &&
                                        !socket_option(fd, SO_PASSCRED, 0));
}

/* The kernel puts them first. */
static const void *credentials_in(const struct msghdr *message)
{
    struct cmsghdr *part = CMSG_FIRSTHDR(message);
    return part && part->cmsg_type == SCM_CREDENTIALS &&
                   part->cmsg_len == CMSG_LEN(sizeof(struct ucred))
               ? CMSG_DATA(part)
               : NULL;
}

/*
 * Gives 1 if the next bytes may join the earlier ones. A local socket that names senders never
 * joins two, and names root for the end of the stream. It forgets the sender when a signal cuts the
 * call, and we then take that to be the process that connected.
 */
static struct attempt await_same_sender(const struct system_call *step,
                                        const struct msghdr *receipt)
{
    int fd = (int)step->arguments[0];
    if (!socket_is_local(fd))
        return (struct attempt){.result = 1};
    /* With no credentials to fill its buffer, the peek would be given descriptors. */
    if (!socket_option(fd, SO_PASSCRED, 0))
        return (struct attempt){.result = !socket_option(fd, SO_PASSPIDFD, 0)};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))] = {0};
    struct msghdr next = {.msg_iov = &(struct iovec){0},
                          .msg_iovlen = 1,
                          .msg_control = control,
                          .msg_controllen = sizeof control};
    struct attempt peek = os_attempt(&(struct system_call){
        .number = SYS_recvmsg, .arguments = {fd, (uintptr_t)&next, step->arguments[3] | MSG_PEEK}});
    if (peek.result < 0)
        return peek;
    struct ucred peer = {0};
    OS_CALL(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    const void *earlier = credentials_in(receipt) ?: &peer, *later = credentials_in(&next);
    return (struct attempt){.result = later && memcmp(earlier, later, sizeof peer) == 0};
}

/* A peek that blocked would drain nothing. */
struct attempt ancillary_receive(const struct system_call *step, struct pieces *pieces,
                                 struct msghdr *receipt)
{
    if (!receipt->msg_control)
        return receive_with_control(step, pieces, receipt, 0);
    size_t room = ancillary_room_of(receipt);
    if (room > 0) {
        struct attempt same = await_same_sender(step, receipt);
        return same.result > 0 ? receive_with_control(step, pieces, receipt, room) : same;
    }
    if (!(step->arguments[3] & MSG_DONTWAIT))
        return (struct attempt){0};
    struct msghdr trial = {.msg_control = receipt->msg_control};
    struct system_call peek = *step;
    peek.arguments[3] |= MSG_PEEK;
    pieces->count = 1;
    struct attempt seen = receive_with_control(&peek, pieces, &trial, 0);
    if (seen.result <= 0 || trial.msg_flags & MSG_CTRUNC)
        return seen.result <= 0 ? seen : (struct attempt){0};
    pieces->each[0].iov_len = seen.result;
    return receive_with_control(step, pieces, receipt, 0);
}
