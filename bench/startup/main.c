/*
 * What it costs to start a small program with this process's LD_PRELOAD: time against preloading an
 * empty library, and RSS against preloading none. The differences are a few percent of a fraction
 * of a millisecond, so the two sides alternate over hundreds of spawns and medians are compared.
 */
#include <errno.h>
#include <libgen.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/clock.h"
#include "bench/support/quantile.h"
#include "bench/support/row.h"
#include "bench/support/scratch.h"

static char small_program[] = "./small-program";
static char bare_program[] = "/bin/true";
static char empty_preload[] = "LD_PRELOAD=./empty.so";
static char no_preload[] = "LD_PRELOAD=";

typedef uint64_t measurement(char *program, char *preload);

struct medians {
    double ours;
    double baseline;
};

/* The small program and the empty library are built beside this program. */
static void enter_own_folder(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (path == NULL || chdir(dirname(path)) != 0)
        fail("/proc/self/exe");
    free(path);
}

static char *own_preload(void)
{
    const char *libraries = getenv("LD_PRELOAD");
    char *setting;
    if (asprintf(&setting, "LD_PRELOAD=%s", libraries ? libraries : "") < 0)
        fail("asprintf");
    return setting;
}

static void run_program(char *program, char *preload, char *argument,
                        const posix_spawn_file_actions_t *actions)
{
    char *arguments[] = {program, argument, NULL};
    char *environment[] = {preload, NULL};
    pid_t child;
    int status;
    errno = posix_spawn(&child, program, actions, NULL, arguments, environment);
    if (errno != 0 || waitpid(child, &status, 0) != child)
        fail(program);
    if (status != 0) {
        errno = ECANCELED;
        fail(program);
    }
}

static uint64_t lifetime_ns(char *program, char *preload)
{
    uint64_t start = wall_ns();
    run_program(program, preload, NULL, NULL);
    return wall_ns() - start;
}

static uint64_t reported_resident_bytes(char *program, char *preload)
{
    static char argument[] = "rss";
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe(ends) != 0 || posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0)
        fail("pipe");
    run_program(program, preload, argument, &actions);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    double resident;
    if (read(ends[0], &resident, sizeof resident) != sizeof resident)
        fail("read");
    close(ends[0]);
    return (uint64_t)resident;
}

static struct medians alternate(measurement *measure, char *program, char *preload,
                                char *baseline_preload, size_t count)
{
    uint64_t *ours = scratch_array(count, sizeof *ours);
    uint64_t *baseline = scratch_array(count, sizeof *baseline);
    for (size_t i = 0; i < count; i++) {
        /* Each side goes first half the time, since spawns tend to alternate between CPUs. */
        if (i % 2 == 0)
            ours[i] = measure(program, preload);
        baseline[i] = measure(program, baseline_preload);
        if (i % 2 == 1)
            ours[i] = measure(program, preload);
    }
    return (struct medians){(double)quantile(ours, count, 0.5),
                            (double)quantile(baseline, count, 0.5)};
}

static void run_startup(const struct row *row)
{
    char *preload = own_preload();
    enter_own_folder();
    struct medians time =
        alternate(lifetime_ns, small_program, preload, empty_preload, row->operations);
    struct medians bare =
        alternate(lifetime_ns, bare_program, preload, empty_preload, row->operations);
    struct medians resident = alternate(reported_resident_bytes, small_program, preload, no_preload,
                                        row->operations / 10 + 1);
    report_figure("time", time.ours / (double)THOUSAND, "us");
    report_figure("time-against-empty", time.ours / time.baseline, "times");
    report_figure("true-against-empty", bare.ours / bare.baseline, "times");
    report_mib("rss-over-glibc", resident.ours - resident.baseline);
    free(preload);
}

static const struct row rows[] = {
    {"startup", run_startup, .operations = 300},
    {0},
};

int main(int argc, char **argv)
{
    return row_main(argc, argv, rows);
}
