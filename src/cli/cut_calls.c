#include "cli/cut_calls.h"

#include <linux/io_uring.h>
#include <linux/major.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

#include "cli/tracing.h"
#include "os/entry.h"

/* With any of these, a second call would not go on where the first has ended. */
enum { UNFIT_FLAGS = MSG_DONTWAIT | MSG_ERRQUEUE | MSG_FASTOPEN | MSG_OOB | MSG_PEEK | MSG_TRUNC };

/* What a call's first argument names, if that is a descriptor. */
struct target {
    struct stat file;
    bool is_stream; /* a second call on another kind of socket would join two messages */
};

static struct target target_of(pid_t process, pid_t thread, const struct system_call *call)
{
    struct short_path path = path_with_number(thread_path(process, thread, "/fd/").text,
                                              (unsigned)call->arguments[0], "");
    struct target target = {0};
    char protocol[32] = "";
    if (stat(path.text, &target.file) == 0 && S_ISSOCK(target.file.st_mode))
        getxattr(path.text, "system.sockprotoname", protocol, sizeof protocol - 1);
    target.is_stream = strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0;
    return target;
}

static uintptr_t socket_flags(const struct system_call *call)
{
    return call->arguments[call->number == SYS_sendmsg || call->number == SYS_recvmsg ? 2 : 3];
}

/* /dev/zero and /dev/urandom are "mem" devices. */
bool call_moves_all(pid_t process, pid_t thread, const struct system_call *call)
{
    const uintptr_t *in = call->arguments;
    struct target target = target_of(process, thread, call);
    mode_t mode = target.file.st_mode;
    bool takes_pieces = S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode);
    switch (call->number) {
    case SYS_write:
    case SYS_writev:
        return takes_pieces;
    case SYS_pwritev2:
        return takes_pieces && (long)in[3] == -1;
    case SYS_read:
    case SYS_readv:
        return S_ISCHR(mode) && major(target.file.st_rdev) == MEM_MAJOR;
    case SYS_sendfile:
        return S_ISSOCK(mode);
    case SYS_getrandom:
        return true;
    case SYS_io_uring_enter: /* it counts what it submitted, however its wait ended */
        return (unsigned)in[1] > 0 && (unsigned)in[2] > 0 && in[3] & IORING_ENTER_GETEVENTS;
    case SYS_sendto:
    case SYS_sendmsg:
        return !(socket_flags(call) & UNFIT_FLAGS);
    case SYS_recvfrom:
    case SYS_recvmsg:
        return (socket_flags(call) & (UNFIT_FLAGS | MSG_WAITALL)) == MSG_WAITALL &&
               target.is_stream;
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

/* A socket's low-water mark or a terminal's VMIN, which only a copy of the descriptor shows. */
static bool has_minimum(pid_t process, struct target target, int descriptor)
{
    if (target.is_stream ? !may_borrow_sockets() : !S_ISCHR(target.file.st_mode))
        return false;
    int owner = (int)syscall(SYS_pidfd_open, process, 0);
    int fd = (int)syscall(SYS_pidfd_getfd, owner, descriptor, 0), fewest = 1;
    struct termios settings;
    if (target.is_stream)
        getsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &fewest, &(socklen_t){sizeof fewest});
    else if (tcgetattr(fd, &settings) == 0 && !(settings.c_lflag & ICANON))
        fewest = settings.c_cc[VMIN];
    close(fd);
    close(owner);
    return fewest > 1;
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

bool call_must_not_be_cut(const struct remote *remote, pid_t thread, const struct system_call *call)
{
    const uintptr_t *in = call->arguments;
    if (call_moves_all(remote->pid, thread, call))
        return !os_has_rest || takes_control(remote, call);
    struct target target = target_of(remote->pid, thread, call);
    switch (call->number) {
    case SYS_sendmmsg:
        return true;
    case SYS_recvmmsg:
        return (unsigned)in[2] > 1 && !(in[3] & MSG_WAITFORONE);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return (long)in[1] > 1;
    case SYS_recvfrom:
    case SYS_recvmsg:
        return (socket_flags(call) & MSG_WAITALL && target.is_stream) ||
               has_minimum(remote->pid, target, (int)in[0]);
    case SYS_read:
    case SYS_readv:
        return has_minimum(remote->pid, target, (int)in[0]);
    default:
        return false;
    }
}
