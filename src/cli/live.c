#include "cli/live.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/reader.h"
#include "cli/support.h"

enum { TICK_MS = 50, TICKS_PER_SECOND = 1000 / TICK_MS };

struct server {
    pid_t pid;
    enum request_kind kind;
    const char *task; /* its folder in /proc */
    long timeout_seconds, ticks;
};

static _Noreturn void fail_for_mode(const struct server *server)
{
    if (server->kind == REQUEST_LEAKS)
        fail("process %d was not started for leak searches: start it with "
             "`scalemm run --mode leaks -- PROGRAM`",
             server->pid);
    fail("process %d was not started for profiling: start it with "
         "`scalemm run --sample-bytes 512k -- PROGRAM`",
         server->pid);
}

static _Noreturn void fail_for_end(const struct server *server)
{
    fail("process %d ended, or became another program, before it answered", server->pid);
}

static _Noreturn void fail_for_errno(const struct server *server)
{
    if (errno == EACCES || errno == EPERM)
        fail("not permitted to ask process %d: only its own user and root may, and only root if it "
             "has changed its user",
             server->pid);
    if (errno == ENOENT || errno == ESRCH || errno == EPIPE || errno == ENXIO)
        fail_for_end(server);
    fail("cannot ask process %d: %s", server->pid, strerror(errno));
}

/* Reads the start of a file under /proc. */
static bool read_start(const char *folder, const char *name, char *text, size_t size)
{
    char *path = formatted("%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The letter that ps shows, and X for a task that is gone. */
static char state_of(const char *task)
{
    char line[128];
    const char *name_end = read_start(task, "stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    return name_end && name_end[1] ? name_end[2] : 'X';
}

static const char *find_task(pid_t pid)
{
    glob_t tasks;
    char name[32];
    if (glob(formatted("/proc/%d/task/*", pid), 0, NULL, &tasks) != 0)
        return NULL;
    const char *found = NULL;
    for (size_t i = 0; !found && i < tasks.gl_pathc; i++)
        if (read_start(tasks.gl_pathv[i], "comm", name, sizeof name) &&
            strcmp(name, SERVER_THREAD_NAME "\n") == 0)
            found = formatted("%s", tasks.gl_pathv[i]);
    globfree(&tasks);
    return found;
}

/* A process that has only just started gets a second in which to start its thread. */
static const char *await_task(const struct server *server)
{
    for (int tick = 0; tick < TICKS_PER_SECOND; tick++) {
        const char *task = find_task(server->pid);
        if (task)
            return task;
        if (kill(server->pid, 0) != 0 && errno == ESRCH)
            fail("there is no process %d", server->pid);
        if (kill(server->pid, 0) != 0)
            fail_for_errno(server);
        if (strchr("ZX", state_of(formatted("/proc/%d", server->pid))))
            fail_for_end(server);
        poll(NULL, 0, TICK_MS);
    }
    fail_for_mode(server);
}

/* The type is checked first, since any program can give a thread that name. */
static int open_descriptor(const struct server *server, int number, mode_t type, int access)
{
    char *path = formatted("%s/fd/%d", server->task, number);
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & S_IFMT) != type)
        fail_for_mode(server);
    int fd = open(path, access | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        fail_for_errno(server);
    free(path);
    return fd;
}

/* Waits a tick, or until `fd` can be read. Fails if no answer will come. */
static void wait_for(struct server *server, int fd)
{
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, TICK_MS) > 0)
        return;
    char state = state_of(server->task);
    if (state == 'Z' || state == 'X')
        fail_for_end(server);
    if (state == 'T')
        fail("process %d is stopped: continue it, and ask again", server->pid);
    if (++server->ticks >= server->timeout_seconds * TICKS_PER_SECOND)
        fail("process %d did not answer in %ld s%s", server->pid, server->timeout_seconds,
             state == 't' ? ": a debugger has stopped it" : "; --timeout allows more");
}

static struct request exchange(struct server *server, int ask, int done)
{
    struct request request = {.kind = server->kind}, answer;
    if (getrandom(&request.ticket, sizeof request.ticket, 0) < 0 ||
        write(ask, &request, sizeof request) < 0)
        fail_for_errno(server);
    for (;;) {
        wait_for(server, done);
        ssize_t length = read(done, &answer, sizeof answer);
        if (length == 0)
            fail_for_end(server);
        if (length == sizeof answer && answer.ticket == request.ticket)
            return answer;
    }
}

void ask_process(pid_t pid, enum request_kind kind, long timeout_seconds, struct findings *findings)
{
    struct server server = {.pid = pid, .kind = kind, .timeout_seconds = timeout_seconds};
    server.task = await_task(&server);
    int ask = open_descriptor(&server, ASK_FD, S_IFIFO, O_WRONLY);
    int done = open_descriptor(&server, DONE_FD, S_IFIFO, O_RDONLY);
    while (flock(ask, LOCK_EX | LOCK_NB) != 0)
        wait_for(&server, -1);

    sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);
    int error = (int)exchange(&server, ask, done).error;
    signal(SIGPIPE, on_broken_pipe);
    if (error == ENOTSUP)
        fail_for_mode(&server);
    if (error)
        fail("process %d could not make its report: %s", pid, strerror(error));

    int report = open_descriptor(&server, REPORT_FD, S_IFREG, O_RDONLY);
    const char *fault = read_report(report, findings);
    if (fault)
        fail("the answer of process %d: %s", pid, fault);
    close(report);
    close(done);
    close(ask);
}
