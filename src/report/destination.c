#include "report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cpu.h"

enum { MOST_LINKS = 40 };

typedef void writer(struct text *text);

/* Static, since the exiting thread's stack may be small. */
static char target[PATH_MAX], scratch[PATH_MAX];

/* The functions that return an int return 0 or an errno value. */
static int write_to_fd(int fd, writer *write_text)
{
    struct text text = {.fd = fd};
    write_text(&text);
    text_flush(&text);
    return text.error;
}

static int write_to_path(const char *path, int flags, writer *write_text)
{
    long fd = OS_CALL(openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666);
    if (os_failed(fd))
        return (int)-fd;
    int error = write_to_fd((int)fd, write_text);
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

static int replace_target(writer *write_text)
{
    const char *draft = scratch;
    if ((size_t)snprintf(scratch, sizeof scratch, "%s.%d~", target, getpid()) >= sizeof scratch)
        return ENAMETOOLONG;
    OS_CALL(unlinkat, AT_FDCWD, draft, 0);
    int error = write_to_path(draft, O_CREAT | O_EXCL, write_text);
    if (!error)
        error = (int)-OS_CALL(renameat, AT_FDCWD, draft, AT_FDCWD, target);
    if (error)
        OS_CALL(unlinkat, AT_FDCWD, draft, 0);
    return error;
}

static bool is_open_as(int fd, const struct stat *file)
{
    struct stat status = {0};
    return OS_CALL(fstat, fd, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

int destination_write(const char *path, int error_fd, writer *write_text)
{
    struct stat file = {0};
    if (OS_CALL(newfstatat, AT_FDCWD, path, &file, 0) == 0) {
        /* Through the program's own descriptor, so that its later output comes after ours. */
        if (is_open_as(STDOUT_FILENO, &file))
            return write_to_fd(STDOUT_FILENO, write_text);
        if (is_open_as(error_fd, &file))
            return write_to_fd(error_fd, write_text);
        if (!S_ISREG(file.st_mode))
            return write_to_path(path, 0, write_text);
    }
    int error = find_target(path);
    return error ? error : replace_target(write_text);
}
