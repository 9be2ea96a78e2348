/* Many threads, each with a live set: a server, a crowd on few cores, and threads that soon exit.
 */
#include "bench/support/live_set.h"
#include "bench/support/team.h"
#include "bench/support/workers.h"
#include "shim.h"
#include "workloads.h"

enum { OPERATIONS_PER_SHORT_THREAD = 2000 };

void run_server(const struct row *row)
{
    struct live_set *sets = live_sets_create(row);
    timer_start();
    workers_run_rotating(row, sets);
    timer_stop();
}

void run_crowd(const struct row *row)
{
    struct live_set *sets = live_sets_create(row);
    timer_start();
    workers_run_apart(row, sets);
    timer_stop();
}

/* Takes over the blocks of a thread that has exited, and leaves its own to the next. */
static void live_briefly(struct team *team, size_t member, void *context)
{
    (void)team;
    struct live_set *sets = context;
    live_set_churn(&sets[member], OPERATIONS_PER_SHORT_THREAD);
}

void run_short_threads(const struct row *row)
{
    struct live_set *sets = live_sets_create(row);
    for (size_t i = 0; i < row->threads; i++)
        live_set_fill(&sets[i]);
    timer_start();
    for (size_t done = 0; done < row->operations;
         done += row->threads * OPERATIONS_PER_SHORT_THREAD)
        team_run(row->threads, live_briefly, sets);
    timer_stop();
    for (size_t i = 0; i < row->threads; i++)
        live_set_drain(&sets[i]);
}
