/* A shell waits to hear that its job has stopped, which takes every thread, held or not. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gc/setting.h"
#include "tests/support/case.h"
#include "tests/support/pages.h"
#include "tests/support/tasks.h"

static _Atomic size_t *collections;

static void *sleep_for_ever(void *unused)
{
    for (;;)
        REQUIRE(sleep(1000) == 0);
    return unused;
}

static void collect_for_ever(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGTSTP, SIG_DFL);
    REQUIRE(setpgid(0, 0) == 0);
    for (int i = 0; i < 8; i++)
        thread_start(sleep_for_ever, NULL);
    for (;; ++*collections)
        collect();
}

CASE(traced_threads_stop_with_their_job)
{
    collections = (void *)map_pages(4 * KIB, MAP_SHARED, -1);
    pid_t job = child_start(collect_for_ever, NULL);
    for (int round = 0, status; round < 12; round++) {
        for (size_t seen = *collections; *collections == seen;)
            usleep(1000 + 100 * round);
        kill(round % 2 ? job : -job, round % 4 < 2 ? SIGSTOP : SIGTSTP);
        REQUIRE(waitpid(job, &status, WUNTRACED) == job && WIFSTOPPED(status));
        kill(-job, SIGCONT);
    }
    kill(job, SIGKILL);
}
