#include "report/server.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "heap/options.h"
#include "os/cpu.h"
#include "report/recorder.h"
#include "report/report.h"
#include "report/requests.h"

/*
 * In a child, glibc gives a new thread the stack of a vanished one, which may still hold data that
 * the child uses. With an odd size, that is the stack of the parent's server.
 */
#define STACK_BYTES (11 * (64 * KIB))

/* The pipes' other ends. */
enum { ASKED_FD = ASK_FD - 1, TELL_FD = DONE_FD + 1 };

static struct {
    pthread_t thread;
    pthread_key_t key;
    bool has_key;
} server;

/* In an empty table, descriptors come in order. The first three take what is meant for stderr. */
static bool open_own_descriptors(void)
{
    int asked[2];
    int done[2];
    return OS_CALL(close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0 &&
           OS_CALL(memfd_create, "messages", 0) == 0 && OS_CALL(dup, 0) > 0 &&
           OS_CALL(dup, 0) > 0 && OS_CALL(pipe2, asked, 0) == 0 &&
           OS_CALL(pipe2, done, O_NONBLOCK) == 0 && OS_CALL(memfd_create, "report", 0) == REPORT_FD;
}

/* The search runs in a copy of the process, which ends with the report's errno value. */
static int report_leaks(void)
{
    int process = getpid();
    struct leak_verdict verdict;
    int copy = inspect_leaks_in_copy(&verdict);
    if (copy <= 0) {
        int error = report_write_to(REPORT_FD, process, &verdict);
        if (copy == 0)
            OS_CALL(exit_group, error);
        return error;
    }
    int status = 0;
    long result;
    while ((result = OS_CALL(wait4, copy, &status, __WALL, NULL)) == -EINTR)
        ;
    return result == copy && WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
}

static int answer(enum request_kind kind)
{
    OS_CALL(ftruncate, REPORT_FD, 0);
    OS_CALL(lseek, REPORT_FD, 0, SEEK_SET);
    if (kind == REQUEST_PROFILE)
        return report_write_to(REPORT_FD, getpid(), NULL);
    return kind == REQUEST_LEAKS && options.mode == MODE_LEAKS ? report_leaks() : ENOTSUP;
}

static void *serve(void *unused)
{
    recorder_try_loader();
    if (!open_own_descriptors())
        return unused;
    OS_CALL(prctl, PR_SET_NAME, SERVER_THREAD_NAME);
    for (;;) {
        struct request request;
        ssize_t bytes = read(ASKED_FD, &request, sizeof request);
        if (bytes < 0 && errno != EINTR)
            return unused;
        if (bytes != sizeof request)
            continue;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
        request.error = answer(request.kind);
        OS_CALL(write, TELL_FD, &request, sizeof request);
        pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    }
}

/* The first thread has called pthread_exit. The process must still end with the program's last. */
static void stop(void *unused)
{
    (void)unused;
    pthread_cancel(server.thread);
    pthread_join(server.thread, NULL);
}

/* The odd size fails if the program has more thread-local storage than that. */
static bool create_thread(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool has_started = pthread_create(&server.thread, &attributes, serve, NULL) == 0 ||
                       pthread_create(&server.thread, NULL, serve, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

void server_start(void)
{
    if (!server.has_key && pthread_key_create(&server.key, stop) != 0)
        return;
    server.has_key = true;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    recorder_pause(true);
    bool has_started = create_thread();
    recorder_pause(false);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setspecific(server.key, has_started ? &server : NULL);
    if (!has_started)
        recorder_try_loader();
}
