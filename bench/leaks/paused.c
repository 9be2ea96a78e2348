/*
 * How long `scalemm leaks --pid` and `scalemm heap --pid` pause a program, beside a bare fork of
 * it, and what the command takes. COMMAND names it.
 */
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/blocks.h"
#include "bench/support/clock.h"
#include "bench/support/quantile.h"
#include "bench/support/random.h"

enum { MOST_TRIES = 9, NAP_MICROSECONDS = 100 };

static const char *command;
static void *volatile newest;
static uint64_t command_ns, command_bytes; /* its time in all, and its peak */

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

/* A hash table's chains, whose entries also point to an earlier one at random. */
static void fill_with_graph(const struct row *row)
{
    struct random random = random_seeded(0);
    size_t buckets = row->operations / 4;
    void **table = newest = checked(calloc(buckets, sizeof *table));
    for (size_t i = 0; i < row->operations; i++) {
        void **entry = checked(calloc(1, random_size(&random, row->sizes)));
        void **bucket = &table[random_below(&random, buckets)];
        entry[0] = *bucket;
        entry[1] = table[random_below(&random, buckets)];
        *bucket = entry;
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

/* wait4 would give our own peak, with which a child starts. */
static void note_peak(pid_t child)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/status", child);
    FILE *status = fopen(text, "re");
    while (status && fgets(text, sizeof text, status))
        if (strncmp(text, "VmHWM:", 6) == 0)
            command_bytes = strtoul(text + 6, NULL, 10) * KIB;
    if (status)
        fclose(status);
}

/* The longest gap between naps, for as long as the command runs. */
static uint64_t time_search(const char *job)
{
    char id[16];
    snprintf(id, sizeof id, "%d", getpid());
    const char *arguments[] = {command, job, "--pid", id, "-o", "/dev/null", NULL};
    char *no_variables[] = {NULL};
    pid_t child;
    errno = posix_spawn(&child, command, NULL, NULL, (char **)arguments, no_variables);
    if (errno)
        fail(command);
    int status = -1;
    uint64_t longest = 0, start = wall_ns();
    for (uint64_t last = start, naps = 0; waitpid(child, &status, WNOHANG) == 0;) {
        if (++naps % 100 == 0)
            note_peak(child);
        usleep(NAP_MICROSECONDS);
        uint64_t now = wall_ns();
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    command_ns += wall_ns() - start;
    if (status != 0)
        fail("the search");
    return longest;
}

/*
 * A guest tells its host of freed memory after two seconds, and the whole machine then stalls. The
 * next try would take that for a pause.
 */
static void let_freed_memory_settle(void)
{
    if (command_bytes > 32 * MIB)
        sleep(4);
}

static void measure(const char *job, size_t tries)
{
    uint64_t forks[MOST_TRIES];
    uint64_t pauses[MOST_TRIES];
    for (size_t i = 0; i < tries; i++) {
        let_freed_memory_settle();
        forks[i] = time_fork();
        pauses[i] = time_search(job);
    }
    report_figure("fork", (double)quantile(forks, tries, 0.5) / (double)MILLION, "ms");
    report_figure("pause", (double)quantile(pauses, tries, 0.5) / (double)MILLION, "ms");
    report_figure("longest", (double)quantile(pauses, tries, 0.999) / (double)MILLION, "ms");
}

static void search_for_leaks(const struct row *row)
{
    fill_heap(row);
    measure("leaks", MOST_TRIES);
}

static void explain(const struct row *row)
{
    enum { TRIES = 3 };
    fill_with_graph(row);
    measure("heap", TRIES);
    report_figure("answer", (double)command_ns / TRIES / 1e9, "s");
    report_mib("command", (double)command_bytes);
}

static const struct row rows[] = {
    {"live-search/1g", search_for_leaks, .sizes = {16, 512}, .bytes = GIB},
    {"explain/1m", explain, .sizes = {32, 256}, .operations = MILLION},
    {"explain/10m", explain, .sizes = {32, 256}, .operations = 10 * MILLION},
    {0},
};

int main(int argc, char **argv)
{
    command = getenv("COMMAND") ?: "scalemm";
    return row_main(argc, argv, rows);
}
