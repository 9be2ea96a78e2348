#include "cli/file_kinds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "calls/devices.h"
#include "cli/tracing.h"

static struct short_path descriptor_path(pid_t thread, const char *folder,
                                         const struct system_call *call)
{
    return path_with_number(thread_path(thread, thread, folder).text, (unsigned)call->arguments[0],
                            "");
}

bool file_has_protocol(pid_t thread, const struct system_call *call, const char *wanted)
{
    char name[32] = "";
    getxattr(descriptor_path(thread, "/fd/", call).text, "system.sockprotoname", name,
             sizeof name - 1);
    return strstr(name, wanted);
}

/* It asks no file server, which may be a thread that we hold. */
enum file_kind file_kind_of(pid_t thread, const struct system_call *call)
{
    struct short_path path = descriptor_path(thread, "/fd/", call);
    struct statx file = {0};
    if (statx(AT_FDCWD, path.text, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &file) != 0 &&
        errno == ENOENT)
        return NO_FILE;
    if (S_ISREG(file.stx_mode) && file.stx_size > 0)
        return STORED_FILE;
    if (S_ISCHR(file.stx_mode) &&
        device_moves_all(makedev(file.stx_rdev_major, file.stx_rdev_minor)))
        return ENDLESS_DEVICE;
    if (!S_ISCHR(file.stx_mode) && !S_ISFIFO(file.stx_mode) && !S_ISSOCK(file.stx_mode))
        return OTHER_FILE;
    if (os_read_field(descriptor_path(thread, "/fdinfo/", call).text, "flags:", 8, 0) & O_NONBLOCK)
        return NONBLOCKING;
    if (!S_ISSOCK(file.stx_mode))
        return S_ISFIFO(file.stx_mode) ? PIPE : OTHER_DEVICE;
    return file_has_protocol(thread, call, "TCP") || file_has_protocol(thread, call, "UNIX-STREAM")
               ? STREAM
               : OTHER_SOCKET;
}
