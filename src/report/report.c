#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "modes/modes.h"
#include "os/cpu.h"
#include "os/json.h"
#include "os/kept_stderr.h"
#include "os/text.h"
#include "profile/ledger_text.h"
#include "profile/modules.h"
#include "profile/sampling.h"
#include "report/child_registry.h"
#include "report/destination.h"
#include "report/error_section.h"
#include "report/gc_sections.h"
#include "report/heap_section.h"
#include "report/leak_section.h"
#include "report/program_name.h"

/* Static, since the exiting thread's stack may be small. See report_job.h for who may touch it. */
static struct {
    char directory[PATH_MAX]; /* with a final slash; empty for an absolute pattern */
    char pattern[PATH_MAX];
    char path[PATH_MAX];
    unsigned written;
    bool is_failing;
    struct task copy; /* that is making an interim report */
} report;

/* A copy of the process may be writing it, so the id is not the writer's. */
struct edition {
    int process;
    const struct leak_verdict *leaks;
    const char *ending; /* NULL unless it is the last */
};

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

/* Replaces %p, %n, %% and, for the command, %e. False if the result is too long. */
static bool expand_path(void)
{
    size_t length = snprintf(report.path, sizeof report.path, "%s", report.directory);
    for (const char *next = report.pattern; *next && length < sizeof report.path; next++) {
        char *end = report.path + length;
        size_t room = sizeof report.path - length;
        bool is_escape = next[0] == '%' && next[1] &&
                         strchr(child_registry_entry()[0] ? "pne%" : "pn%", next[1]);
        next += is_escape;
        if (is_escape && *next == 'e')
            length += snprintf(end, room, "%s", child_registry_entry());
        else if (is_escape && *next != '%')
            length += snprintf(end, room, "%u", *next == 'p' ? (unsigned)getpid() : report.written);
        else
            length += snprintf(end, room, "%c", *next);
    }
    return length < sizeof report.path;
}

static void write_records(struct text *text, const struct leak_verdict *leaks)
{
    if (leaks)
        leak_section_write(text, leaks);
    lock_acquire(&profile_lock);
    if (sampling_bytes > 0 && own_ledger()) {
        own_ledger_note_time();
        ledger_write(text, own_ledger(), leaks && sampling_bytes == 1);
    }
    if (error_sections_write(text) || sampling_bytes > 0)
        modules_write(text);
    lock_release(&profile_lock);
}

static void write_json(struct text *text, const void *context)
{
    const struct edition *edition = context;
    text_format(text,
                "{\n  \"format\": 1,\n  \"version\": \"" PACKAGE_VERSION "\",\n  \"pid\": %d,\n"
                "  \"mode\": \"%s\",\n  \"program\": ",
                edition->process, options_mode_name());
    json_put_string(text, program_name());
    if (edition->ending)
        text_format(text, ",\n  \"ending\": \"%s\"", edition->ending);
    text_put(text, ",\n  \"heap\": ");
    heap_section_write(text);
    gc_sections_write(text);
    write_records(text, edition->leaks);
    text_put(text, "\n}\n");
}

/* Whoever adopts an orphan may take any other status for a crash. */
static void end_copy(int process, int error)
{
    OS_CALL(exit_group, OS_CALL(getppid, 0) == process ? error : 0);
}

/* Closing would not do to unlock: a child that the program forks meanwhile shares the lock. */
int report_write_to(int fd, const struct caller *searcher, struct task *copy)
{
    long locking = OS_CALL(flock, fd, LOCK_EX);
    if (locking != 0)
        return (int)-locking;
    struct leak_verdict verdict;
    struct edition edition = {getpid(), searcher ? &verdict : NULL, NULL};
    int id = searcher && copy ? inspect_leaks_in_copy(*searcher, fd, &verdict) : -1;
    if (searcher && !copy)
        verdict = inspect_leaks_of(*searcher);
    if (id > 0) {
        *copy = (struct task){.id = id};
        return 0;
    }
    int error = destination_write_to_fd(fd, write_json, &edition);
    OS_CALL(flock, fd, LOCK_UN);
    if (id == 0)
        end_copy(edition.process, error);
    return error;
}

/* The command removes its folder without waiting for processes that outlive the first. */
static void note_outcome(int error, int error_fd)
{
    if (error && !report.is_failing &&
        !(error == ENOENT && options.child_registry_folder.length > 0))
        complain(error_fd, report.path, strlen(report.path), error);
    report.is_failing = error && error_fd >= 0;
}

static int open_next(int error_fd, bool awaits_reader)
{
    int error =
        expand_path() ? destination_open(report.path, error_fd, awaits_reader) : ENAMETOOLONG;
    report.written++;
    return error;
}

/* A copy gives up with its process, whose successor may be writing to the same path by now. */
static int deliver_from_copy(int process)
{
    int error = EAGAIN;
    while (error == EAGAIN && OS_CALL(getppid, 0) == process)
        error = destination_deliver(true);
    if (error == EAGAIN)
        destination_abandon();
    return error;
}

static void fill_after_search(struct caller caller)
{
    struct leak_verdict verdict;
    struct edition edition = {getpid(), &verdict, NULL};
    int id = inspect_leaks_in_copy(caller, destination_fd(), &verdict);
    if (id > 0) {
        report.copy = (struct task){.id = id};
        destination_hand_over();
        return;
    }
    destination_fill(write_json, &edition);
    if (id == 0)
        end_copy(edition.process, deliver_from_copy(edition.process));
}

/* The copy ends with its errno value. One that the program has reaped is taken to have done well.
 */
static int outcome_of_copy(bool is_patient)
{
    if (is_patient)
        task_join(&report.copy);
    if (!task_has_ended(&report.copy))
        return EAGAIN;
    return WIFEXITED(report.copy.status) ? WEXITSTATUS(report.copy.status) : ECANCELED;
}

static bool carry_on(bool is_patient)
{
    if (!report.copy.id && destination_fd() < 0)
        return false;
    int error = report.copy.id ? outcome_of_copy(is_patient) : destination_deliver(is_patient);
    if (error != EAGAIN)
        note_outcome(error, kept_stderr());
    return report.copy.id || destination_fd() >= 0;
}

bool report_carry_on(void)
{
    return carry_on(false);
}

bool report_begin_interim(struct caller caller)
{
    int error = report.pattern[0] ? open_next(kept_stderr(), false) : ENXIO;
    if (error) {
        note_outcome(error == ENXIO ? 0 : error, kept_stderr());
        return false;
    }
    if (current_mode->searches_leaks)
        fill_after_search(caller);
    else
        destination_fill(write_json, &(struct edition){getpid(), NULL, NULL});
    return carry_on(false);
}

static void carry_through(void)
{
    while (carry_on(true))
        ;
}

void report_write_last(const struct leak_verdict *leaks_or_null, const char *ending)
{
    if (!report.pattern[0])
        return;
    carry_through();
    int error = open_next(kept_stderr(), true);
    if (error) {
        note_outcome(error, kept_stderr());
        return;
    }
    destination_fill(write_json, &(struct edition){getpid(), leaks_or_null, ending});
    carry_through();
}

void report_withdraw(void)
{
    OS_CALL(unlinkat, AT_FDCWD, report.path, 0);
}

void report_after_fork_in_child(void)
{
    report.written = 0;
    report.copy.id = 0;
    destination_hand_over();
}
