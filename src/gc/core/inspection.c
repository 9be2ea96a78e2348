#include "gc/core/inspection.h"

#include "gc/core/collector.h"
#include "gc/core/collector_stack.h"
#include "gc/core/finalizer_table.h"
#include "gc/core/graph_log.h"
#include "gc/core/leak_search.h"
#include "gc/core/worker_pool.h"

static NEVER_INLINE void run(struct cycle *cycle)
{
    if (!collector_is_possible_here()) {
        cycle->failure = "the process is in a fork handler, or was made without one";
        return;
    }
    cycle->caller_stack = cycle->caller_stack ?: cycle;
    collector_stack_enter();
    wipe_a_page_of_stack();
    collector_stack_run(cycle);
    if (cycle->failure && cycle->work == graph_work)
        collector_complain_once(cycle->failure);
    collector_stack_leave();
}

bool inspect_graph(struct smm_gc_graph *graph)
{
    struct cycle cycle = {.work = graph_work};
    run(&cycle);
    *graph = cycle.graph;
    return !cycle.failure;
}

bool inspect_with(struct cycle *cycle)
{
    run(cycle);
    return !cycle->failure;
}

static const char *leak_work(struct cycle *cycle)
{
    struct marking *marking = cycle->marking;
    if (!cycle_paint_and_mark(cycle) ||
        (finalizers_keep_finalizable(marking->map) && !mark_from_grey(marking)) ||
        (leak_search_keep_ignored(marking->map) && !mark_from_grey(marking)))
        return MARKER_WAS_LOST;
    worker_pool_stop();
    return cycle_doubt()
               ?: leak_search(marking->map, marking->reader, &cycle->leaks) ? NULL
                                                                            : LACK_OF_MEMORY;
}

static struct leak_verdict seek_leaks(struct cycle *cycle)
{
    cycle->work = leak_work;
    cycle->skips_dead_stack = true;
    run(cycle);
    return cycle->failure ? (struct leak_verdict){.failure = cycle->failure}
                          : (struct leak_verdict){.totals = cycle->leaks};
}

struct leak_verdict inspect_leaks(uintptr_t lowest_live, struct extent registers)
{
    return seek_leaks(&(struct cycle){.lowest_live = lowest_live, .registers = registers});
}

static struct cycle cycle_of(struct caller caller, bool wants_copy, int kept_fd)
{
    return (struct cycle){.wants_copy = wants_copy,
                          .skips_dead_stack = true,
                          .caller_stack = (const void *)caller.lowest_live,
                          .lowest_live = caller.lowest_live,
                          .context = caller.context,
                          .kept_fd = kept_fd,
                          .copy = -1};
}

struct leak_verdict inspect_leaks_of(struct caller caller)
{
    struct cycle cycle = cycle_of(caller, false, -1);
    return seek_leaks(&cycle);
}

int inspect_leaks_in_copy(struct caller caller, int kept_fd, struct leak_verdict *verdict)
{
    struct cycle cycle = cycle_of(caller, true, kept_fd);
    *verdict = seek_leaks(&cycle);
    return cycle.copy;
}

int inspect_from_outside(struct caller caller, bool wants_copy, void (*await_reader)(void))
{
    struct cycle cycle = cycle_of(caller, wants_copy, -1);
    cycle.await_reader = await_reader;
    run(&cycle);
    return cycle.copy;
}
