/* A process ends, or becomes another program, while our tasks are at work in it. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gc/setting.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

enum { ROUNDS = 40 };

static void *collect_for_ever(void *unused)
{
    for (;;)
        smm_gc_collect();
    return unused;
}

/* Every other round has enough to scan for several markers. */
static void start_collecting(int round)
{
    static void *volatile kept;
    for (int i = 0; i < 3000 * (round % 2); i++) {
        void **block = malloc(2000);
        *block = kept;
        kept = block;
    }
    thread_start(collect_for_ever, NULL);
    usleep(2000 + 100 * round);
}

/* PostgreSQL, as process 1, takes any child that was killed for a crashed server. */
CASE(ending_leaves_no_orphan_that_seems_to_have_crashed)
{
    size_t orphans = 0;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        exit_skipped("orphans cannot be adopted here");
    for (int round = 0; orphans < ROUNDS / 4; round = (round + 1) % ROUNDS) {
        pid_t child = fork();
        if (child == 0) {
            start_collecting(round);
            _exit(0);
        }
        int status;
        for (pid_t ended; (ended = wait(&status)) > 0; orphans += ended != child)
            REQUIRE_THAT(ended == child || status == 0, "an orphan has the status %d", status);
    }
}

/* The kernel gives a program that shares its descriptors new ones, and the locks go with the old.
 */
CASE(ending_by_exec_keeps_the_locks_on_files)
{
    int fd = memfd_create("locked", 0);
    for (int round = 0; round < ROUNDS; round++) {
        int input[2], output[2];
        REQUIRE(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0);
        pid_t child = fork();
        if (child == 0) {
            REQUIRE(lockf(fd, F_TLOCK, 0) == 0 && dup2(input[0], 0) == 0 &&
                    dup2(output[1], 1) == 1);
            start_collecting(0);
            execlp("cat", "cat", NULL);
        }
        REQUIRE(write(input[1], "", 1) == 1 && read(output[0], &(char){0}, 1) == 1);
        usleep(2000);
        REQUIRE(lockf(fd, F_TEST, 0) != 0);
        close(input[0]), close(input[1]), close(output[0]), close(output[1]);
        child_await_success(child);
    }
}
