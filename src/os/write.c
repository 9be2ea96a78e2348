#include "os/write.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>

#include "os/cpu.h"
#include "os/signals.h"

static int write_all(int fd, const char *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        long written = OS_CALL(write, fd, bytes + done, count - done);
        if (written > 0)
            done += (size_t)written;
        else if (written != -EINTR)
            return written < 0 ? (int)-written : EIO;
    }
    return 0;
}

int os_write_all(int fd, const char *bytes, size_t count)
{
    uint64_t held = signal_bit(SIGPIPE) | signal_bit(SIGXFSZ);
    uint64_t old_mask = 0;
    bool is_held = OS_CALL(rt_sigprocmask, SIG_BLOCK, &held, &old_mask, sizeof held) == 0;
    int error = write_all(fd, bytes, count);
    if (!is_held)
        return error;
    if (error == EPIPE || error == EFBIG) {
        uint64_t raised = signal_bit(error == EPIPE ? SIGPIPE : SIGXFSZ);
        OS_CALL(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    os_restore_signal_mask(old_mask);
    return error;
}
