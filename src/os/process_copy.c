#include "os/process_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>

#include "os/cpu.h"
#include "os/files.h"
#include "os/tasks.h"
#include "os/write.h"

enum { KEPT_DESCRIPTORS = 3 };

static void close_unless_kept(int fd, void *context)
{
    const int *kept = context;
    for (size_t i = 0; i < KEPT_DESCRIPTORS; i++)
        if (fd == kept[i])
            return;
    os_close(fd);
}

/* The listing takes the lowest vacant number. */
static void close_all_but(int kept_fd, const int *pipe_ends)
{
    os_close(pipe_ends[0]);
    int lowest = os_open("/proc/self/fd");
    os_close(lowest);
    int kept[KEPT_DESCRIPTORS] = {kept_fd, lowest, pipe_ends[1]};
    if (!os_each_number("/proc/self/fd", close_unless_kept, kept))
        OS_CALL(exit_group, EMFILE);
    os_write(pipe_ends[1], "", 1);
    os_close(pipe_ends[1]);
}

/* A file that the copy still held would keep its locks, its peer waiting and its epoll events. */
int os_copy_process(int kept_fd, void (*first)(void))
{
    int pipe_ends[2];
    if (!children_share_our_namespace() || OS_CALL(pipe2, pipe_ends, O_CLOEXEC) != 0)
        return -1;
    long id = OS_CALL(clone, CLONE_UNTRACED);
    if (id == 0) {
        first();
        close_all_but(kept_fd, pipe_ends);
        return 0;
    }
    os_close(pipe_ends[1]);
    OS_CALL(read, pipe_ends[0], &(char){0}, 1);
    os_close(pipe_ends[0]);
    return os_failed(id) ? -1 : (int)id;
}
