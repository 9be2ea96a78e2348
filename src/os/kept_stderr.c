#include "os/kept_stderr.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cpu.h"
#include "os/files.h"

/*
 * No number that a script would choose: bash takes a descriptor that is closed on exec for one of
 * its own, and undoes a redirection of it.
 */
enum { LOWEST_FD = 227, LOWEST_UNDER_A_LOW_LIMIT = 27 };

static struct {
    int fd;
    struct stat status;
} kept = {.fd = -1};

static long copy_of(int fd)
{
    long copy = OS_CALL(fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_FD);
    return os_failed(copy) ? OS_CALL(fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_UNDER_A_LOW_LIMIT) : copy;
}

void kept_stderr_open(void)
{
    if (OS_CALL(fstat, STDERR_FILENO, &kept.status) == 0)
        kept.fd = (int)copy_of(STDERR_FILENO);
}

/* The program may have closed the descriptor, and have one of its own files under that number. */
int kept_stderr(void)
{
    return os_fd_is_file(kept.fd, &kept.status)         ? kept.fd
           : os_fd_is_file(STDERR_FILENO, &kept.status) ? STDERR_FILENO
                                                        : -1;
}

/* The reader of a pipe waits for its last writer, and a daemon counts on having let go of it. */
void kept_stderr_after_fork_in_child(void)
{
    if (kept.fd >= 0 && (S_ISFIFO(kept.status.st_mode) || S_ISSOCK(kept.status.st_mode)) &&
        os_fd_is_file(kept.fd, &kept.status) && OS_CALL(fcntl, kept.fd, F_GETFD) == FD_CLOEXEC) {
        os_close(kept.fd);
        kept.fd = -1;
    }
}

int fd_move_out_of_the_way(int fd)
{
    long moved = copy_of(fd);
    if (os_failed(moved))
        return fd;
    OS_CALL(close, fd);
    return (int)moved;
}
