#include "cli/cut_calls.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

#include "calls/devices.h"
#include "cli/tracing.h"
#include "os/entry.h"

/* With any of these, a second call would not go on where the first has ended, or would be counted.
 */
enum {
    UNFIT_FLAGS =
        MSG_DONTWAIT | MSG_ERRQUEUE | MSG_FASTOPEN | MSG_OOB | MSG_PEEK | MSG_TRUNC | MSG_ZEROCOPY
};

enum file_kind { OTHER_FILE, PIPE, STREAM, OTHER_SOCKET, ENDLESS_DEVICE, OTHER_DEVICE };

/* Of the call's first argument. It asks no file server, which may be a thread that we hold. */
static enum file_kind kind_of(pid_t process, pid_t thread, const struct system_call *call)
{
    struct short_path path = path_with_number(thread_path(process, thread, "/fd/").text,
                                              (unsigned)call->arguments[0], "");
    struct statx file = {0};
    char protocol[32] = "";
    statx(AT_FDCWD, path.text, AT_STATX_DONT_SYNC, STATX_TYPE, &file);
    if (S_ISCHR(file.stx_mode))
        return device_moves_all(makedev(file.stx_rdev_major, file.stx_rdev_minor)) ? ENDLESS_DEVICE
                                                                                   : OTHER_DEVICE;
    if (!S_ISSOCK(file.stx_mode))
        return S_ISFIFO(file.stx_mode) ? PIPE : OTHER_FILE;
    getxattr(path.text, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0 ? STREAM : OTHER_SOCKET;
}

uintptr_t *socket_flags(struct system_call *call)
{
    return &call->arguments[call->number == SYS_sendmsg || call->number == SYS_recvmsg ? 2 : 3];
}

/* A second receipt on a socket that is no stream would join two messages. */
bool call_moves_all(pid_t process, pid_t thread, struct system_call call)
{
    const uintptr_t *in = call.arguments;
    switch (call.number) {
    case SYS_write: {
        enum file_kind kind = kind_of(process, thread, &call);
        return kind != OTHER_FILE && (kind != PIPE || in[2] > PIPE_BUF);
    }
    case SYS_writev:
        return kind_of(process, thread, &call) != OTHER_FILE;
    case SYS_pwritev2:
        return (long)in[3] == -1 && kind_of(process, thread, &call) != OTHER_FILE;
    case SYS_read:
    case SYS_readv:
        return kind_of(process, thread, &call) == ENDLESS_DEVICE;
    case SYS_sendfile:
        return kind_of(process, thread, &call) != PIPE;
    case SYS_copy_file_range:
    case SYS_getrandom:
        return true;
    case SYS_io_uring_enter: /* it counts what it submitted, however its wait ended */
        return (unsigned)in[1] > 0 && (unsigned)in[2] == 1 && in[3] & IORING_ENTER_GETEVENTS;
    case SYS_sendto:
    case SYS_sendmsg:
        return !(*socket_flags(&call) & UNFIT_FLAGS);
    case SYS_recvfrom:
    case SYS_recvmsg:
        return (*socket_flags(&call) & (UNFIT_FLAGS | MSG_WAITALL)) == MSG_WAITALL &&
               kind_of(process, thread, &call) == STREAM;
    default:
        return false;
    }
}

static void note_traffic_class(const char *line, void *has_classes)
{
    *(bool *)has_classes |= strstr(line, "net_cls") || strstr(line, "net_prio");
}

/* Where cgroups give sockets a traffic class, one that we borrowed would get ours. */
static bool may_borrow_sockets(void)
{
    bool has_classes = false;
    os_each_line("/proc/self/cgroup", note_traffic_class, &has_classes);
    return !has_classes;
}

/* The master of a pseudo-terminal shows the other end's settings. */
static int minimum_of(int fd, enum file_kind kind)
{
    struct termios settings;
    int bytes = 1;
    if (kind == STREAM)
        getsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, &(socklen_t){sizeof bytes});
    else if (tcgetattr(fd, &settings) == 0 && !(settings.c_lflag & ICANON) &&
             ioctl(fd, TIOCGPTN, &(int){0}) != 0)
        bytes = settings.c_cc[VMIN];
    return bytes;
}

/* A socket's low-water mark or a terminal's VMIN, which only a copy of the descriptor shows. */
static bool waits_for_minimum(pid_t process, pid_t thread, const struct system_call *call)
{
    enum file_kind kind = kind_of(process, thread, call);
    if (kind == STREAM ? !may_borrow_sockets() : kind != OTHER_DEVICE)
        return false;
    int owner = (int)syscall(SYS_pidfd_open, process, 0);
    int fd = (int)syscall(SYS_pidfd_getfd, owner, (int)call->arguments[0], 0);
    int bytes = minimum_of(fd, kind);
    close(fd);
    close(owner);
    return bytes > 1;
}

/* Ancillary data may come with any byte, and the first call has changed the length of its buffer.
 */
static bool takes_control(const struct remote *remote, const struct system_call *call)
{
    struct msghdr message;
    return call->number == SYS_recvmsg &&
           remote_read(remote, (const void *)call->arguments[1], &message, sizeof message) &&
           message.msg_control;
}

bool call_must_not_be_cut(const struct remote *remote, pid_t thread, struct system_call call)
{
    const uintptr_t *in = call.arguments;
    if (call_moves_all(remote->pid, thread, call))
        return !os_has_rest || takes_control(remote, &call);
    switch (call.number) {
    case SYS_sendmmsg:
        return true;
    case SYS_sendto:
    case SYS_sendmsg:
        return !(*socket_flags(&call) & MSG_DONTWAIT);
    case SYS_recvmmsg:
        return (unsigned)in[2] > 1 && !(in[3] & MSG_WAITFORONE);
    case SYS_io_uring_enter: /* a second wait would miss a timer that had ended the first */
        return (unsigned)in[2] > 1 && in[3] & IORING_ENTER_GETEVENTS;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return (long)in[1] > 1;
    case SYS_recvfrom:
    case SYS_recvmsg:
        return *socket_flags(&call) & MSG_WAITALL ? kind_of(remote->pid, thread, &call) == STREAM
                                                  : waits_for_minimum(remote->pid, thread, &call);
    case SYS_read:
    case SYS_readv:
        return waits_for_minimum(remote->pid, thread, &call);
    default:
        return false;
    }
}
