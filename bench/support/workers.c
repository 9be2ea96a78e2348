#include "workers.h"

#include <stdatomic.h>

#include "clock.h"
#include "team.h"

struct shift {
    struct live_set *sets;
    size_t threads;
    size_t turns;
    size_t operations_per_turn;
    _Atomic uint64_t cpu_ns;
};

static void work_shift(struct team *team, size_t member, void *context)
{
    struct shift *shift = context;
    struct live_set *set = &shift->sets[member];
    uint64_t cpu_ns = 0;
    live_set_fill(set);
    for (size_t turn = 0; turn < shift->turns; turn++) {
        team_meet(team);
        set = &shift->sets[(member + turn) % shift->threads];
        uint64_t start = thread_cpu_ns();
        live_set_churn(set, shift->operations_per_turn);
        cpu_ns += thread_cpu_ns() - start;
    }
    team_meet(team); /* so that all the threads are alive during every timed operation */
    live_set_drain(set);
    atomic_fetch_add_explicit(&shift->cpu_ns, cpu_ns, memory_order_relaxed);
}

static uint64_t run_turns(const struct row *row, struct live_set *sets, size_t turns)
{
    struct shift shift = {
        .sets = sets,
        .threads = row->threads,
        .turns = turns,
        .operations_per_turn = row->operations / (row->threads * turns),
    };
    team_run(row->threads, work_shift, &shift);
    return atomic_load_explicit(&shift.cpu_ns, memory_order_relaxed);
}

uint64_t workers_run_apart(const struct row *row, struct live_set *sets)
{
    return run_turns(row, sets, 1);
}

uint64_t workers_run_rotating(const struct row *row, struct live_set *sets)
{
    size_t turns = row->operations / (row->threads * 2 * row->blocks);
    return run_turns(row, sets, turns > 2 ? turns : 2);
}
