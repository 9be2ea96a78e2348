#include "report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cpu.h"
#include "os/files.h"

enum { MOST_LINKS = 40 };

/* Static, since the exiting thread's stack may be small. */
static char target[PATH_MAX], scratch[PATH_MAX];

int destination_write_to_fd(int fd, text_writer *write_text, const void *context)
{
    struct text text = {.fd = fd};
    write_text(&text, context);
    text_flush(&text);
    return text.error;
}

static int write_to_path(const char *path, int flags, text_writer *write_text, const void *context)
{
    long fd = OS_CALL(openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666);
    if (os_failed(fd))
        return (int)-fd;
    int error = destination_write_to_fd((int)fd, write_text, context);
    long closed = OS_CALL(close, fd);
    return error ? error : (int)-closed;
}

/* realpath() would not do: it allocates, and refuses a link whose target is yet to be made. */
static int find_target(const char *path)
{
    snprintf(target, sizeof target, "%s", path);
    for (size_t links = 0; links < MOST_LINKS; links++) {
        long length = OS_CALL(readlinkat, AT_FDCWD, target, scratch, sizeof scratch);
        if (os_failed(length))
            return 0;
        char *replaced = scratch[0] == '/' ? target : strrchr(target, '/') + 1;
        if (length >= target + sizeof target - replaced)
            return ENAMETOOLONG;
        memcpy(replaced, scratch, length);
        replaced[length] = '\0';
    }
    return ELOOP;
}

static int replace_target(text_writer *write_text, const void *context)
{
    const char *draft = scratch;
    if ((size_t)snprintf(scratch, sizeof scratch, "%s.%d~", target, getpid()) >= sizeof scratch)
        return ENAMETOOLONG;
    OS_CALL(unlinkat, AT_FDCWD, draft, 0);
    int error = write_to_path(draft, O_CREAT | O_EXCL, write_text, context);
    if (!error)
        error = (int)-OS_CALL(renameat, AT_FDCWD, draft, AT_FDCWD, target);
    if (error)
        OS_CALL(unlinkat, AT_FDCWD, draft, 0);
    return error;
}

int destination_write(const char *path, int error_fd, text_writer *write_text, const void *context)
{
    struct stat file = {0};
    if (OS_CALL(newfstatat, AT_FDCWD, path, &file, 0) == 0) {
        /* Through the program's own descriptor, so that its later output comes after ours. */
        if (os_fd_is_file(STDOUT_FILENO, &file))
            return destination_write_to_fd(STDOUT_FILENO, write_text, context);
        if (os_fd_is_file(error_fd, &file))
            return destination_write_to_fd(error_fd, write_text, context);
        /* A thread with descriptors of its own knows the program's output only by this path. */
        if (!S_ISREG(file.st_mode) || os_path_is_file("/proc/self/fd/1", &file))
            return write_to_path(path, O_APPEND, write_text, context);
    }
    int error = find_target(path);
    return error ? error : replace_target(write_text, context);
}
