#include "cli/cut_calls.h"

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "calls/rings.h"
#include "cli/file_kinds.h"
#include "cli/support.h"
#include "cli/thread_places.h"
#include "os/files.h"
#include "os/rest.h"

bool call_is_on_tcp(pid_t thread, const struct system_call *call)
{
    return file_kind_of(thread, call) == STREAM && file_has_protocol(thread, call, "TCP");
}

uintptr_t *socket_flags(struct system_call *call)
{
    switch (call->number) {
    case SYS_sendmsg:
    case SYS_recvmsg:
        return &call->arguments[2];
    case SYS_sendto:
    case SYS_recvfrom:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
        return &call->arguments[3];
    default:
        return NULL;
    }
}

static void note_traffic_class(const char *line, void *classes)
{
    if (strstr(line, "net_cls") || strstr(line, "net_prio"))
        *(const char **)classes = formatted("%s%s", *(const char **)classes, line);
}

static const char *traffic_classes_in(const char *path)
{
    const char *classes = "";
    os_each_line(path, note_traffic_class, &classes);
    return classes;
}

/* A socket that we borrow gets the traffic class of our control group. */
static bool may_borrow_sockets(const struct remote *remote)
{
    return strcmp(traffic_classes_in("/proc/self/cgroup"),
                  traffic_classes_in(path_with_number("/proc/", remote->pid, "/cgroup").text)) == 0;
}

/* A copy of the call's descriptor, which shows what /proc does not. */
static int borrow(const struct remote *remote, const struct system_call *call)
{
    int owner = (int)syscall(SYS_pidfd_open, remote->pid, 0);
    int fd = (int)syscall(SYS_pidfd_getfd, owner, (int)call->arguments[0], 0);
    close(owner);
    return fd;
}

/* -1 if it cannot be had. */
static int borrow_option(const struct remote *remote, const struct system_call *call, int option)
{
    int fd = may_borrow_sockets(remote) ? borrow(remote, call) : -1, value = -1;
    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    close(fd);
    return value;
}

int socket_take_error(const struct remote *remote, const struct system_call *call)
{
    return borrow_option(remote, call, SO_ERROR);
}

size_t pipe_holds(const struct remote *remote, const struct system_call *call)
{
    int fd = borrow(remote, call), bytes = 0;
    ioctl(fd, FIONREAD, &bytes);
    close(fd);
    return bytes;
}

/* VMIN or VTIME. The master of a pseudo-terminal shows the other end's settings. */
static int terminal_setting(const struct remote *remote, const struct system_call *call, int which)
{
    struct termios settings;
    int fd = borrow(remote, call);
    bool counts = tcgetattr(fd, &settings) == 0 && !(settings.c_lflag & ICANON) &&
                  ioctl(fd, TIOCGPTN, &(int){0}) != 0;
    close(fd);
    return counts ? settings.c_cc[which] : 0;
}

static bool reads(const struct system_call *call)
{
    return call->number == SYS_read || call->number == SYS_readv || call->number == SYS_pread64 ||
           call->number == SYS_preadv || call->number == SYS_preadv2;
}

bool call_is_input(const struct system_call *call)
{
    return reads(call) || call->number == SYS_recvfrom || call->number == SYS_recvmsg;
}

/* A second receipt on a socket that is no stream would join two messages. */
static size_t input_waits_for(const struct remote *remote, pid_t thread, struct system_call call)
{
    uintptr_t flags = reads(&call) ? 0 : *socket_flags(&call);
    enum file_kind kind = file_kind_of(thread, &call);
    if (flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB))
        return 0;
    if (kind == ENDLESS_DEVICE || (kind == STREAM && flags & MSG_WAITALL))
        return SIZE_MAX;
    int fewest = kind == STREAM         ? borrow_option(remote, &call, SO_RCVLOWAT)
                 : kind == OTHER_DEVICE ? terminal_setting(remote, &call, VMIN)
                                        : 0;
    return fewest > 1 ? fewest : 0;
}

static bool moves_all(pid_t thread, struct system_call call)
{
    const uintptr_t *in = call.arguments;
    switch (call.number) {
    case SYS_write: {
        enum file_kind kind = file_kind_of(thread, &call);
        return kind > OTHER_FILE && (kind != PIPE || in[2] > PIPE_BUF);
    }
    case SYS_writev:
        return file_kind_of(thread, &call) > OTHER_FILE;
    case SYS_pwritev2:
        return (long)in[3] == -1 && file_kind_of(thread, &call) > OTHER_FILE;
    case SYS_sendfile: {
        enum file_kind kind = file_kind_of(thread, &call);
        return kind != NONBLOCKING && kind != PIPE;
    }
    case SYS_splice:
        return file_kind_of(thread, &(struct system_call){.arguments = {in[2]}}) == STREAM;
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return !(*socket_flags(&call) & MSG_DONTWAIT) && file_kind_of(thread, &call) != NONBLOCKING;
    case SYS_recvmmsg:
        return (unsigned)in[2] > 1 && !(in[3] & (MSG_DONTWAIT | MSG_WAITFORONE | MSG_ERRQUEUE)) &&
               file_kind_of(thread, &call) != NONBLOCKING;
    case SYS_copy_file_range:
    case SYS_getrandom:
        return true;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return (long)in[1] > 1;
    default: /* A ring counts what it submitted, however its wait ended. */
        return ring_waits_for(&call) > ((unsigned)in[1] == 0);
    }
}

size_t call_waits_for(const struct remote *remote, pid_t thread, struct system_call call)
{
    if (call_is_input(&call))
        return input_waits_for(remote, thread, call);
    return moves_all(thread, call) ? SIZE_MAX : 0;
}

bool receipt_read(const struct remote *remote, const struct system_call *call,
                  struct receipt *receipt)
{
    const void *place = (const void *)call->arguments[1];
    *receipt = (struct receipt){0};
    if (call->number != SYS_recvmsg)
        return false;
    if (!remote_read(remote, place, receipt, sizeof *receipt) ||
        receipt->seal != receipt_seal(place)) {
        receipt->seal = 0;
        remote_read(remote, place, &receipt->message, sizeof receipt->message);
    }
    return receipt->message.msg_control;
}

static bool is_step(const struct remote *remote, const struct system_call *call)
{
    return call->next_instruction - (uintptr_t)remote->descriptor.rest <
           (size_t)(os_rest_end - os_rest);
}

bool call_is_plain_step(const struct remote *remote, const struct system_call *call)
{
    return is_step(remote, call) && call->number != SYS_sendmmsg && call->number != SYS_recvmsg;
}

/* The rest of any other step needs a frame on top of that step's. */
static bool rest_can_serve(const struct remote *remote, pid_t thread,
                           const struct system_call *call)
{
    if (is_step(remote, call))
        return call_is_plain_step(remote, call) || thread_has_room(remote, thread, call->stack);
    return rest_returns_anywhere || thread_is_in_libc(thread, call->next_instruction);
}

/* The rest would credit the earlier bytes to the next sender, or to root if the stream ends. */
static bool may_name_senders(const struct remote *remote, pid_t thread,
                             const struct system_call *call)
{
    return file_has_protocol(thread, call, "UNIX") &&
           (borrow_option(remote, call, SO_PASSCRED) != 0 ||
            borrow_option(remote, call, SO_PASSPIDFD) > 0);
}

/* Nothing would wake the rest until the whole of the mark was queued once more. */
static bool wakes_at_low_water(const struct remote *remote, pid_t thread,
                               const struct system_call *call)
{
    return file_kind_of(thread, call) == STREAM && !file_has_protocol(thread, call, "UNIX") &&
           borrow_option(remote, call, SO_RCVLOWAT) > 1;
}

/*
 * A receipt of ancillary data or up to a minimum takes one step, whose pieces go into the frame. A
 * terminal's timer runs only after a read's first byte.
 */
static bool input_can_go_on(const struct remote *remote, pid_t thread, struct system_call call)
{
    struct receipt receipt;
    bool takes_control = receipt_read(remote, &call, &receipt);
    size_t pieces = call.number == SYS_readv || call.number == SYS_preadv2
                        ? call.arguments[2]
                        : receipt.message.msg_iovlen;
    if ((takes_control && (!receipt.seal || may_name_senders(remote, thread, &call))) ||
        wakes_at_low_water(remote, thread, &call) ||
        (pieces > MOST_PIECES_AT_ONCE &&
         (takes_control || input_waits_for(remote, thread, call) < SIZE_MAX)))
        return false;
    return reads(&call) ? file_kind_of(thread, &call) != OTHER_DEVICE ||
                              terminal_setting(remote, &call, VTIME) == 0
                        : !(*socket_flags(&call) & MSG_PEEK);
}

bool call_can_go_on(const struct remote *remote, pid_t thread, struct system_call call)
{
    return (!call_is_input(&call) || input_can_go_on(remote, thread, call)) &&
           (call.number != SYS_recvmmsg || borrow_option(remote, &call, SO_TYPE) >= 0) &&
           rest_can_serve(remote, thread, &call);
}

/* The rest of a recvmmsg cannot fill up its last message. */
bool call_must_not_be_cut(const struct remote *remote, pid_t thread, struct system_call call)
{
    if (call.number == SYS_recvmmsg && input_waits_for(remote, thread, call) > 0)
        return true;
    return call_waits_for(remote, thread, call) > 0 &&
           (ring_waits_for(&call) > 1 || !call_can_go_on(remote, thread, call));
}
