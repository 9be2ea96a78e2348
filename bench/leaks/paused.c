/*
 * How long `scalemm leaks --pid` pauses a program, beside a bare fork of it. COMMAND names the
 * command, and the program must have been started with SCALEMM_MODE=leaks.
 */
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/blocks.h"
#include "bench/support/clock.h"
#include "bench/support/quantile.h"
#include "bench/support/random.h"

enum { TRIES = 9, NAP_MICROSECONDS = 100 };

static const char *command;
static void *volatile newest;

static void fill_heap(const struct row *row)
{
    struct random random = random_seeded(0);
    for (size_t filled = 0, size; filled < row->bytes; filled += size) {
        size = random_size(&random, row->sizes);
        void **block = checked(malloc(size));
        *block = newest;
        newest = block;
    }
}

static uint64_t time_fork(void)
{
    uint64_t start = wall_ns();
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    uint64_t pause = wall_ns() - start;
    if (child < 0 || waitpid(child, NULL, 0) != child)
        fail("fork");
    return pause;
}

/* The longest gap between naps, for as long as the command runs. */
static uint64_t time_search(void)
{
    char id[16];
    snprintf(id, sizeof id, "%d", getpid());
    const char *arguments[] = {command, "leaks", "--pid", id, "-o", "/dev/null", NULL};
    char *no_variables[] = {NULL};
    pid_t child;
    errno = posix_spawn(&child, command, NULL, NULL, (char **)arguments, no_variables);
    if (errno)
        fail(command);
    int status = -1;
    uint64_t longest = 0;
    for (uint64_t last = wall_ns(); waitpid(child, &status, WNOHANG) == 0;) {
        usleep(NAP_MICROSECONDS);
        uint64_t now = wall_ns();
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    if (status != 0)
        fail("the search");
    return longest;
}

static void run(const struct row *row)
{
    uint64_t forks[TRIES];
    uint64_t pauses[TRIES];
    fill_heap(row);
    for (size_t i = 0; i < TRIES; i++) {
        forks[i] = time_fork();
        pauses[i] = time_search();
    }
    report_figure("fork", (double)quantile(forks, TRIES, 0.5) / (double)MILLION, "ms");
    report_figure("pause", (double)quantile(pauses, TRIES, 0.5) / (double)MILLION, "ms");
    report_figure("longest", (double)quantile(pauses, TRIES, 0.999) / (double)MILLION, "ms");
}

static const struct row rows[] = {
    {"live-search/1g", run, .sizes = {16, 512}, .bytes = GIB},
    {0},
};

int main(int argc, char **argv)
{
    command = getenv("COMMAND") ?: "scalemm";
    return row_main(argc, argv, rows);
}
