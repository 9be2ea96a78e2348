#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cpu.h"
#include "os/text.h"
#include "report/heap_section.h"

/* Static, since the exiting thread's stack may be small. */
static struct {
    char directory[PATH_MAX]; /* with a final slash; empty for an absolute pattern */
    char pattern[PATH_MAX];
    char path[PATH_MAX];
    char draft[PATH_MAX];
    unsigned written;
} report;

static void complain(int fd, const char *path, size_t length, int error)
{
    struct text text;
    text_begin_message(&text);
    text.fd = fd;
    text_put(&text, "cannot write the report ");
    text_put_quoted(&text, path, length);
    text_put(&text, ": ");
    text_put(&text, strerrordesc_np(error));
    text_end_message(&text);
}

void report_prepare(struct phrase pattern)
{
    long result = pattern.length < sizeof report.pattern ? 0 : -ENAMETOOLONG;
    if (result == 0 && pattern.start[0] != '/')
        result = OS_CALL(getcwd, report.directory, sizeof report.directory - 1);
    if (os_failed(result)) {
        complain(STDERR_FILENO, pattern.start, pattern.length, (int)-result);
        return;
    }
    if (result > 0)
        report.directory[result - 1] = '/';
    memcpy(report.pattern, pattern.start, pattern.length);
}

/* Replaces %p, %n and %%. False if the result is too long. */
static bool expand_path(void)
{
    size_t length = snprintf(report.path, sizeof report.path, "%s", report.directory);
    for (const char *next = report.pattern; *next && length < sizeof report.path; next++) {
        char *end = report.path + length;
        size_t room = sizeof report.path - length;
        bool is_escape = next[0] == '%' && next[1] && strchr("pn%", next[1]);
        next += is_escape;
        if (is_escape && *next != '%')
            length += snprintf(end, room, "%u", *next == 'p' ? (unsigned)getpid() : report.written);
        else
            length += snprintf(end, room, "%c", *next);
    }
    return length < sizeof report.path;
}

/* These return 0 or an errno value. */
static int write_to(const char *path, int flags)
{
    long fd = OS_CALL(openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666);
    if (os_failed(fd))
        return (int)-fd;
    struct text text = {.fd = (int)fd};
    text_format(&text,
                "{\n  \"format\": 1,\n  \"version\": \"" PACKAGE_VERSION "\",\n  \"pid\": %d,\n"
                "  \"heap\": ",
                getpid());
    heap_section_write(&text);
    text_put(&text, "\n}\n");
    text_flush(&text);
    long closed = OS_CALL(close, fd);
    return text.error ? text.error : (int)-closed;
}

static int write_and_rename(void)
{
    size_t length = snprintf(report.draft, sizeof report.draft, "%s.%d~", report.path, getpid());
    if (length >= sizeof report.draft)
        return ENAMETOOLONG;
    OS_CALL(unlinkat, AT_FDCWD, report.draft, 0);
    int error = write_to(report.draft, O_CREAT | O_EXCL);
    if (!error)
        error = (int)-OS_CALL(renameat, AT_FDCWD, report.draft, AT_FDCWD, report.path);
    if (error)
        OS_CALL(unlinkat, AT_FDCWD, report.draft, 0);
    return error;
}

static int write_report(void)
{
    if (!expand_path())
        return ENAMETOOLONG;
    /* Renaming onto /dev/stderr, a pipe or a link would replace it, so those are written to. */
    struct stat status;
    if (lstat(report.path, &status) == 0 && !S_ISREG(status.st_mode)) {
        bool is_stream = strncmp(report.path, "/dev/", 5) == 0;
        return write_to(report.path, O_CREAT | (is_stream ? O_APPEND : O_TRUNC));
    }
    return write_and_rename();
}

void report_write(int error_fd)
{
    if (!report.pattern[0])
        return;
    int error = write_report();
    report.written++;
    if (error)
        complain(error_fd, report.path, strlen(report.path), error);
}
