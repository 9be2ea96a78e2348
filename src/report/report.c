#include "report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gc/collector.h"
#include "os/cpu.h"
#include "os/text.h"
#include "report/destination.h"
#include "report/gc_sections.h"
#include "report/heap_section.h"
#include "report/json.h"
#include "report/leak_section.h"
#include "report/modules.h"
#include "report/profile_section.h"

/* Static, since the exiting thread's stack may be small. */
static struct {
    char directory[PATH_MAX]; /* with a final slash; empty for an absolute pattern */
    char pattern[PATH_MAX];
    char path[PATH_MAX];
    unsigned written;
    const struct leak_verdict *leaks;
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

static void write_json(struct text *text, int process, const struct leak_verdict *leaks)
{
    text_format(text,
                "{\n  \"format\": 1,\n  \"version\": \"" PACKAGE_VERSION "\",\n  \"pid\": %d,\n"
                "  \"mode\": \"%s\",\n  \"program\": ",
                process, options_mode_name(options.mode));
    json_put_string(text, program_invocation_name);
    text_put(text, ",\n  \"heap\": ");
    heap_section_write(text);
    gc_sections_write(text);
    write_records(text, leaks);
    text_put(text, "\n}\n");
}

int report_write_to(int fd, int process, const struct leak_verdict *leaks_or_null)
{
    struct text text = {.fd = fd};
    write_json(&text, process, leaks_or_null);
    text_flush(&text);
    return text.error;
}

static void write_own(struct text *text)
{
    write_json(text, getpid(), report.leaks);
}

void report_write(int error_fd, const struct leak_verdict *leaks_or_null)
{
    if (!report.pattern[0])
        return;
    report.leaks = leaks_or_null;
    int error = expand_path() ? destination_write(report.path, error_fd, write_own) : ENAMETOOLONG;
    report.written++;
    /* The command removes its folder without waiting for processes that outlive the first. */
    if (error && !(error == ENOENT && options.roll_call_folder.length > 0))
        complain(error_fd, report.path, strlen(report.path), error);
}
