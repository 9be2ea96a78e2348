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
#include "os/kept_stderr.h"
#include "os/vacancies.h"
#include "report/spool.h"

enum { MOST_LINKS = 40 };

enum way { CLOSED, BY_DRAFT, DIRECT, SPOOLED };

/* Static, since the exiting thread's stack may be small. */
static char target[PATH_MAX], scratch[PATH_MAX];

static struct {
    enum way way;
    int fd;
    bool is_programs, awaits_reader;
    struct stat file;
    int error;
    struct spool spool;
} destination;

int destination_write_to_fd(int fd, text_writer *write_text, const void *context)
{
    struct text text = {.fd = fd};
    write_text(&text, context);
    text_flush(&text);
    return text.error;
}

static int use(long fd, enum way way, bool is_programs)
{
    if (os_failed(fd))
        return (int)-fd;
    destination.fd = (int)fd;
    destination.way = way;
    destination.is_programs = is_programs;
    destination.error = 0;
    OS_CALL(fstat, destination.fd, &destination.file);
    return 0;
}

static long open_for_writing(const char *path, int flags)
{
    vacancies_enter(OUR_FILE);
    long fd = OS_CALL(openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666);
    fd = os_failed(fd) ? fd : fd_move_out_of_the_way((int)fd);
    vacancies_leave(OUR_FILE);
    return fd;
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

/* The draft's path stays in `scratch`. */
static int open_draft(void)
{
    if ((size_t)snprintf(scratch, sizeof scratch, "%s.%d~", target, getpid()) >= sizeof scratch)
        return ENAMETOOLONG;
    OS_CALL(unlinkat, AT_FDCWD, scratch, 0);
    return use(open_for_writing(scratch, O_CREAT | O_EXCL), BY_DRAFT, false);
}

/* Opened anew if that is possible, since the program's own descriptor cannot be kept from blocking.
 */
static int open_stream(const char *path, int programs_fd, bool awaits_reader)
{
    long fd =
        open_for_writing(path, O_APPEND | (awaits_reader && programs_fd < 0 ? 0 : O_NONBLOCK));
    return os_failed(fd) && programs_fd >= 0 ? use(programs_fd, SPOOLED, true)
                                             : use(fd, SPOOLED, false);
}

int destination_open(const char *path, int error_fd, bool awaits_reader)
{
    struct stat file = {0};
    destination.awaits_reader = awaits_reader;
    if (OS_CALL(newfstatat, AT_FDCWD, path, &file, 0) == 0) {
        int programs_fd = os_fd_is_file(STDOUT_FILENO, &file) ? STDOUT_FILENO
                          : os_fd_is_file(error_fd, &file)    ? error_fd
                                                              : -1;
        if (!S_ISREG(file.st_mode))
            return open_stream(path, programs_fd, awaits_reader);
        /* Through the program's own descriptor, so that its later output comes after ours. */
        if (programs_fd >= 0)
            return use(programs_fd, DIRECT, true);
    }
    return find_target(path) ?: open_draft();
}

int destination_fd(void)
{
    return destination.way == CLOSED ? -1 : destination.fd;
}

void destination_fill(text_writer *write_text, const void *context)
{
    struct text text =
        destination.way == SPOOLED
            ? spool_text(&destination.spool, destination.awaits_reader ? destination.fd : -1)
            : (struct text){.fd = destination.fd};
    write_text(&text, context);
    text_flush(&text);
    destination.error = destination.spool.is_short ? ENOMEM : text.error;
}

/* The program may have closed the descriptor since, and have a file of its own under that number.
 */
static bool is_still_open(void)
{
    return destination.way != CLOSED && os_fd_is_file(destination.fd, &destination.file);
}

static int close_descriptor(void)
{
    bool is_ours = !destination.is_programs && is_still_open();
    destination.way = CLOSED;
    return is_ours ? (int)-OS_CALL(close, destination.fd) : 0;
}

int destination_deliver(bool is_patient)
{
    enum way way = destination.way;
    int error = destination.error;
    if (way == SPOOLED && !error) {
        error =
            is_still_open() ? spool_send(&destination.spool, destination.fd, is_patient) : EBADF;
        if (error == EAGAIN)
            return error;
    }
    spool_release(&destination.spool);
    int closing_error = close_descriptor();
    error = error ?: closing_error;
    if (way == BY_DRAFT && !error)
        error = (int)-OS_CALL(renameat, AT_FDCWD, scratch, AT_FDCWD, target);
    if (way == BY_DRAFT && error)
        OS_CALL(unlinkat, AT_FDCWD, scratch, 0);
    return error == EAGAIN ? EIO : error;
}

void destination_abandon(void)
{
    destination.error = ECANCELED;
    destination_deliver(false);
}

/* The spool's memory is left alone: a fork may have caught it as it moved. */
void destination_hand_over(void)
{
    close_descriptor();
    destination.spool = (struct spool){0};
}
