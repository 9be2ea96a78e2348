#include "gc/core/cycle.h"

#include <sys/prctl.h>

#include "gc/base/policy.h"
#include "gc/core/finalizer_table.h"
#include "gc/core/worker_pool.h"
#include "gc/roots/dead_stack.h"
#include "gc/roots/kernel_roots.h"
#include "gc/roots/reading.h"
#include "gc/roots/roots.h"
#include "gc/roots/uncopied.h"
#include "gc/stop/world.h"
#include "heap/base/options.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/lock.h"
#include "os/registers.h"
#include "os/vacancies.h"

NOT_A_ROOT static struct mark_map map;
static struct marking marking;
static bool is_copy;
static size_t earlier_root_bytes;

static void note_caller(struct cycle *cycle)
{
    roots_add_word((uintptr_t)cycle->caller_stack);
    if (extent_bytes(cycle->registers) > 0)
        roots_add_words((const void *)cycle->registers.start, extent_bytes(cycle->registers));
    if (cycle->context)
        cycle->lowest_live = context_each_register(cycle->context, roots_add_words);
    dead_stacks_note((int)OS_CALL(gettid, 0), cycle->lowest_live,
                     (uintptr_t)__builtin_thread_pointer());
}

static const char *prepare(struct cycle *cycle)
{
    if (!heap_map_build(&map, cycle->kinds) || !sweep_prepare(&map))
        return LACK_OF_MEMORY;
    size_t markers = worker_pool_size_for(heap_map_scanned_bytes(&map) + earlier_root_bytes);
    /* The program needs CPUs too. */
    markers = cycle->is_in_snapshot && !options.markers ? divide_up(markers, 2) : markers;
    if (!marking_prepare(&marking, markers) && !marking_prepare(&marking, markers = 1))
        return LACK_OF_MEMORY;
    marking.map = &map;
    if (!(marking.reader = reading_begin()))
        return LACK_OF_SIGNALS;
    marking.workers = worker_pool_start(markers);
    marking.counts = (struct mark_counts){0};
    cycle->marking = &marking;
    cycle->markers = marking.workers->count;

    finalizers_add_roots();
    if (cycle->finds_own_roots)
        return NULL;
    const char *failure = roots_find(cycle->skips_dead_stack ? marking.reader : NULL);
    cycle->root_bytes = roots_bytes();
    return failure;
}

bool cycle_is_release(const struct cycle *cycle)
{
    return cycle->work == gc_policy.release;
}

const char *cycle_doubt(void)
{
    if (!is_copy && !world_is_still())
        return WORLD_WAS_LET_GO;
    return reading_is_in_doubt() ? "some memory could not be read" : NULL;
}

bool cycle_paint(struct cycle *cycle)
{
    if (!heap_map_paint(&map, cycle->marking->workers))
        return false;
    if (gc_policy.after_painting)
        gc_policy.after_painting(&map);
    return true;
}

bool cycle_paint_and_mark(struct cycle *cycle)
{
    return cycle_paint(cycle) && mark_from_roots(cycle->marking, roots_array(), roots_count()) &&
           (!heap_map_keep_private_blocks(&map) || mark_from_grey(cycle->marking));
}

static void part_from_program(void)
{
    OS_CALL(prctl, PR_SET_NAME, "scalemm-copy");
    uncopied_let_go();
}

static const char *stop(struct cycle *cycle)
{
    roots_clear();
    dead_stacks_clear();
    const char *failure = world_stop(&cycle->used_signals);
    if (failure)
        return failure;
    note_caller(cycle);
    if (!cycle->finds_own_roots && !kernel_roots_add())
        return "the descriptors or timers in /proc cannot be read";
    if (cycle->split) {
        cycle->copy = cycle->split(cycle);
        is_copy = cycle->is_in_snapshot = cycle->copy == 0;
        return NULL;
    }
    bool wants_copy = cycle->wants_copy && uncopied_add_roots();
    failure = wants_copy ? world_copy(cycle->kept_fd, part_from_program, &cycle->copy) : NULL;
    is_copy = wants_copy && cycle->copy == 0;
    return failure;
}

void cycle_run(struct cycle *cycle)
{
    ASSERT(all_locks_are_held());
    ASSERT(!cycle->work != !cycle->await_reader && (cycle->skips_dead_stack || !cycle->wants_copy));
    cycle->start_time = os_nanoseconds();
    vacancies_enter(OUR_FILE);
    cycle->failure = stop(cycle);
    if (!cycle->failure && cycle->work && cycle->copy <= 0)
        cycle->failure = prepare(cycle) ?: cycle->work(cycle);
    else if (!cycle->failure && cycle->await_reader && cycle->wants_copy == is_copy)
        cycle->await_reader();
    earlier_root_bytes = cycle->root_bytes ?: earlier_root_bytes;
    worker_pool_stop();
    while (cycle->is_in_snapshot)
        OS_CALL(exit_group, 0);
    reading_end();
    if (!is_copy)
        world_resume();
    vacancies_leave(OUR_FILE);
}
