#include "cli/live.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/growth.h"
#include "cli/heartbeat.h"
#include "cli/inquiry.h"
#include "cli/progress.h"
#include "cli/reader.h"
#include "cli/support.h"
#include "os/clock.h"
#include "os/process_copy.h"

#define DEFAULT_WINDOW (10 * SECOND)

/* By then the number may be that of another file, and opening one can have effects. */
static int open_report(const struct inquiry *inquiry)
{
    static const char name[] = "/memfd:" REPORT_FILE_NAME;
    char target[sizeof name] = "";
    int place = open(formatted("/proc/%d/task/%d/fd/%d", inquiry->pid, inquiry->thread,
                               (int)INQUIRY_GET(inquiry, fd)),
                     O_PATH | O_CLOEXEC);
    if (place < 0 && errno == EACCES)
        fail("not permitted to open the files of process %d: ask as its user, or as root",
             inquiry->pid);
    struct short_path path = path_with_number("/proc/self/fd/", place, "");
    bool is_report = readlink(path.text, target, sizeof target - 1) > 0 && !strcmp(target, name);
    int fd = is_report ? open(path.text, O_RDONLY | O_CLOEXEC) : -1;
    if (place >= 0)
        close(place);
    INQUIRY_SET(inquiry, taken, inquiry->ticket);
    return fd;
}

/* Returns whether the process agreed, and not that it lacks samples or has them already. */
static bool ask(struct inquiry *inquiry, enum request_kind kind)
{
    int error = inquiry_ask(inquiry, kind);
    if (error == EPERM)
        fail("process %d has a seccomp filter, which may kill it for making a report; --force asks "
             "anyway",
             inquiry->pid);
    if (error == ECOMM)
        fail("process %d cannot take the signal that asks it, because of a seccomp filter or "
             "RLIMIT_SIGPENDING; `scalemm heap` needs none",
             inquiry->pid);
    if (error == ENOSPC)
        fail("no thread of process %d has room on its stack to answer; `scalemm heap` needs none",
             inquiry->pid);
    if (error && error != ENOTSUP && error != EALREADY)
        fail("process %d could not make its report: %s; `scalemm heap` needs nothing of it",
             inquiry->pid, strerror(error));
    return !error;
}

/* A copy writes its report after the process has answered, and so cannot tell of a failure. */
static bool has_reached_size_limit(int report, pid_t pid)
{
    struct rlimit limit;
    return prlimit(pid, RLIMIT_FSIZE, NULL, &limit) == 0 &&
           (rlim_t)lseek(report, 0, SEEK_END) >= limit.rlim_cur;
}

static void take_report(struct inquiry *inquiry, enum request_kind kind, struct findings *findings)
{
    int report = -1;
    for (; report < 0; report = open_report(inquiry)) {
        inquiry_fail_if_late(inquiry);
        if (!ask(inquiry, kind))
            fail("process %d stopped sampling, since this command was held up: try again",
                 inquiry->pid);
    }
    for (; flock(report, LOCK_SH | LOCK_NB) != 0; nap(MILLISECOND)) {
        progress_show("process %d is making its report", inquiry->pid);
        inquiry_fail_if_late(inquiry);
    }
    progress_end();
    const char *fault = read_report(report, findings);
    if (kind == REQUEST_LEAKS)
        inquiry_tidy(inquiry);
    if (fault && has_reached_size_limit(report, inquiry->pid))
        fail("the RLIMIT_FSIZE of process %d is too low for its report; `scalemm heap` needs "
             "nothing of it",
             inquiry->pid);
    if (fault)
        fail("the answer of process %d: %s", inquiry->pid, fault);
    close(report);
}

static void let_time_pass(struct inquiry *inquiry, uint64_t nanoseconds)
{
    for (uint64_t now, end = os_nanoseconds() + nanoseconds; (now = os_nanoseconds()) < end;) {
        progress_show("sampling process %d for %zu s more", inquiry->pid,
                      divide_up(end - now, SECOND));
        INQUIRY_GET(inquiry, heard); /* it fails if the process has ended */
        nap(min_size(end - now, SECOND / 10));
    }
    progress_end();
    inquiry->deadline += nanoseconds;
}

/* A process that samples already can only tell what grew. */
static void take_profile(struct inquiry *inquiry, uint64_t window, struct findings *findings)
{
    struct findings before = findings_new();
    heartbeat_send(&inquiry->remote, UINT64_MAX);
    bool is_new = ask(inquiry, REQUEST_WINDOW);
    if (is_new && !window)
        tell("process %d was not sampling, so it will for 10 s; --for chooses the time",
             inquiry->pid);
    if (!is_new && window)
        take_report(inquiry, REQUEST_PROFILE, &before);
    let_time_pass(inquiry, window ?: is_new ? DEFAULT_WINDOW : 0);
    take_report(inquiry, REQUEST_PROFILE, findings);
    heartbeat_end();
    if (!is_new && window)
        keep_growth(findings, &before);
}

/* Returns why the search could not be made, or "". */
static const char *search(struct inquiry *inquiry, enum request_kind kind,
                          struct findings *findings)
{
    *findings = findings_new();
    take_report(inquiry, kind, findings);
    return findings->process_count ? string_at(findings->processes[0].leaks.json, "failure") : "";
}

static void take_leaks(struct inquiry *inquiry, struct findings *findings)
{
    bool has_room = inquiry_has_room_for_copy(inquiry);
    const char *failure = has_room ? search(inquiry, REQUEST_LEAKS, findings) : CANNOT_FORK;
    if (strcmp(failure, CANNOT_FORK) == 0) {
        tell("process %d %s, so the pause will be longer", inquiry->pid,
             has_room ? "cannot fork" : "has too little memory left for a copy of itself");
        failure = search(inquiry, REQUEST_LEAKS_IN_PLACE, findings);
    }
    if (*failure)
        tell("`scalemm heap` needs nothing of the process, and lists its lost blocks too");
    else if (strcmp(inquiry->remote.descriptor.mode, "plain") == 0)
        tell("in mode plain blocks are neither cleared nor padded, so a stale word can hide a "
             "leak. Take the figures as the least: a program that leaves parts of its blocks "
             "unwritten can hide most or all of its leaks. Mode leaks misses far fewer");
}

void ask_process(const struct arguments *arguments, struct findings *findings)
{
    struct inquiry inquiry;
    inquiry_open(&inquiry, arguments);
    if (arguments->job == JOB_LEAKS)
        take_leaks(&inquiry, findings);
    else
        take_profile(&inquiry, arguments->window, findings);
    remote_close(&inquiry.remote);
}
