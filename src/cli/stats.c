#include "cli/stats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/family.h"
#include "cli/stats_view.h"
#include "cli/support.h"

enum { EXIT_INACTIVE = 1 };

struct round {
    struct process_stats *all;
    size_t count;
};

/* The process is opened anew each time, since it may have become another program. */
static bool look_at(pid_t pid, struct process_stats *stats)
{
    struct remote *remote = &stats->remote;
    struct timespec now;
    if (!remote_open(remote, pid, O_RDONLY))
        return false;
    stats->is_active = remote_heap_is_active(remote);
    if (stats->is_active && !remote_heap_read(remote, &stats->heap))
        fail("process %d runs on scalemm %s, in mode %s: its heap needs that release's command",
             pid, remote->descriptor.version, remote->descriptor.mode);
    stats->has_residence = residence_read(remote, stats->is_active, &stats->residence);
    clock_gettime(CLOCK_REALTIME, &now);
    stats->time = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    remote_close(remote);
    return true;
}

static const struct process_stats *find(struct round round, pid_t pid)
{
    for (size_t i = 0; i < round.count; i++)
        if (round.all[i].remote.pid == pid)
            return &round.all[i];
    return NULL;
}

static struct round look_at_all(const struct arguments *arguments, bool is_first)
{
    struct family family = family_of(arguments->pids, arguments->pid_count, arguments->is_tree);
    struct round round = {checked(aligned_alloc(CACHE_LINE, family.count * sizeof *round.all)), 0};
    for (size_t i = 0; i < family.count; i++)
        round.count += look_at(family.members[i], &round.all[round.count]);
    for (size_t i = 0; is_first && i < arguments->pid_count; i++)
        if (!find(round, arguments->pids[i]))
            fail("there is no running process %d: `pidof NAME` gives a program's id",
                 arguments->pids[i]);
    free(family.members);
    return round;
}

static void put_round(FILE *out, const struct arguments *arguments, struct round round,
                      struct round earlier)
{
    char text[40];
    if (arguments->watch_period && !arguments->as_json &&
        strftime(text, sizeof text, "%F %T", localtime(&(time_t){time(NULL)})))
        fprintf(out, "== %s\n", text);
    for (size_t i = 0; i < round.count; i++) {
        if (arguments->as_json)
            stats_put_json(out, &round.all[i], arguments->shows_classes);
        else
            stats_put_text(out, &round.all[i], find(earlier, round.all[i].remote.pid),
                           arguments->shows_classes);
        if (!arguments->as_json && (round.count > 1 || arguments->watch_period))
            fputc('\n', out);
    }
    if (round.count > 1)
        stats_put_sum(out, round.all, round.count, arguments->as_json);
    if (fflush(out) != 0)
        fail("cannot write the output: %s", strerror(errno));
}

int show_stats(const struct arguments *arguments, FILE *out)
{
    struct round earlier = {0}, round;
    bool was_active = false;
    while ((round = look_at_all(arguments, !earlier.all)).count > 0) {
        put_round(out, arguments, round, earlier);
        for (size_t i = 0; i < round.count; i++)
            was_active |= round.all[i].is_active;
        if (!arguments->watch_period)
            break;
        free(earlier.all);
        earlier = round;
        nap(arguments->watch_period);
    }
    free(earlier.all);
    free(round.all);
    return was_active ? EXIT_SUCCESS : EXIT_INACTIVE;
}
