#include "report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gc/collector.h"
#include "os/cpu.h"
#include "os/tasks.h"
#include "os/text.h"
#include "report/destination.h"
#include "report/gc_sections.h"
#include "report/heap_section.h"
#include "report/json.h"
#include "report/leak_section.h"
#include "report/modules.h"
#include "report/profile_section.h"

/* Static, since the exiting thread's stack may be small. The lock comes before all others. */
static struct {
    char directory[PATH_MAX]; /* with a final slash; empty for an absolute pattern */
    char pattern[PATH_MAX];
    struct lock lock;
    char path[PATH_MAX];
    unsigned written;
    bool is_failing, is_over;
} report;

/* A copy of the process may be writing it, so the id is not the writer's. */
struct edition {
    int process;
    int fd; /* to write to, or the program's stderr if it goes to the path */
    const struct leak_verdict *leaks;
};

typedef int publisher(const struct edition *edition);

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

static void write_records(struct text *text, const struct leak_verdict *leaks)
{
    lock_acquire(&collector_lock);
    if (leaks)
        leak_section_write(text, leaks);
    if (options.sample_bytes > 0) {
        profile_section_write(text, leaks && options.sample_bytes == 1);
        modules_write(text);
    }
    lock_release(&collector_lock);
}

static void write_json(struct text *text, const void *context)
{
    const struct edition *edition = context;
    text_format(text,
                "{\n  \"format\": 1,\n  \"version\": \"" PACKAGE_VERSION "\",\n  \"pid\": %d,\n"
                "  \"mode\": \"%s\",\n  \"program\": ",
                edition->process, options_mode_name(options.mode));
    json_put_string(text, program_invocation_name);
    text_put(text, ",\n  \"heap\": ");
    heap_section_write(text);
    gc_sections_write(text);
    write_records(text, edition->leaks);
    text_put(text, "\n}\n");
}

static int publish_to_fd(const struct edition *edition)
{
    return destination_write_to_fd(edition->fd, write_json, edition);
}

static int publish_to_path(const struct edition *edition)
{
    return destination_write(report.path, edition->fd, write_json, edition);
}

/* The search runs in a copy of the process, which ends with the report's errno value. */
static int search_and_publish(publisher *publish, int fd)
{
    struct leak_verdict verdict;
    struct edition edition = {getpid(), fd, &verdict};
    int copy = inspect_leaks_in_copy(&verdict);
    if (copy <= 0) {
        int error = publish(&edition);
        if (copy == 0)
            OS_CALL(exit_group, error);
        return error;
    }
    int status = os_await_copy(copy);
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
}

int report_write_to(int fd, bool searches_leaks)
{
    return searches_leaks ? search_and_publish(publish_to_fd, fd)
                          : publish_to_fd(&(struct edition){getpid(), fd, NULL});
}

static void write_next_file(struct edition edition, bool searches_leaks)
{
    int error = !expand_path()   ? ENAMETOOLONG
                : searches_leaks ? search_and_publish(publish_to_path, edition.fd)
                                 : publish_to_path(&edition);
    report.written++;
    /* The command removes its folder without waiting for processes that outlive the first. */
    if (error && !report.is_failing && !(error == ENOENT && options.roll_call_folder.length > 0))
        complain(edition.fd, report.path, strlen(report.path), error);
    report.is_failing = error && edition.fd >= 0;
}

void report_write_interim(int error_fd)
{
    lock_acquire(&report.lock);
    if (report.pattern[0] && !report.is_over)
        write_next_file((struct edition){getpid(), error_fd, NULL}, options.mode == MODE_LEAKS);
    lock_release(&report.lock);
}

void report_write_last(int error_fd, const struct leak_verdict *leaks_or_null)
{
    if (!report.pattern[0])
        return;
    lock_acquire(&report.lock);
    report.is_over = true;
    write_next_file((struct edition){getpid(), error_fd, leaks_or_null}, false);
    lock_release(&report.lock);
}

void report_after_fork_in_child(void)
{
    report.lock = (struct lock){0};
    report.written = 0;
}
