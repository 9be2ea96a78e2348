#include "gc/collector.h"

#include <errno.h>
#include <string.h>
#include <ucontext.h>

#include "gc/attachments.h"
#include "gc/cycle.h"
#include "gc/pacing.h"
#include "heap/threads.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/signals.h"
#include "os/text.h"

/* The program's stack may be small, and what we left on ours would keep blocks alive. */
#define STACK_BYTES (256 * KIB)

/* The ballast covers the markers, and a colour for each of the smallest items that may come. */
#define BALLAST_BASE (4 * MIB)
#define LARGEST_BALLAST (256 * MIB)

struct lock collector_lock;

NOT_A_ROOT static struct {
    _Atomic int process; /* 0 before the start */
    size_t reasons_against;
    bool has_complained;
    struct cycle *cycle;
    struct scratch stack;
    struct scratch ballast; /* untouched addresses, given up for a collection when none are left */
    struct scratch contexts;
    struct smm_gc_stats stats;
} collector;

static void renew_ballast(void)
{
    size_t bytes = BALLAST_BASE + min_size(pacing_limit() / MIN_ALIGNMENT, LARGEST_BALLAST);
    if (!scratch_fit(&collector.ballast, bytes))
        scratch_reserve(&collector.ballast, BALLAST_BASE);
}

void collector_start(void)
{
    if (atomic_load_explicit(&collector.process, memory_order_relaxed))
        return;
    lock_acquire(&collector_lock);
    renew_ballast();
    atomic_store_explicit(&collector.process, (int)OS_CALL(getpid, 0), memory_order_relaxed);
    lock_release(&collector_lock);
}

void collector_note_fork(void)
{
    if (atomic_load_explicit(&collector.process, memory_order_relaxed))
        atomic_store_explicit(&collector.process, (int)OS_CALL(getpid, 0), memory_order_relaxed);
}

/* Not in a fork handler, nor in the child of a vfork, which cannot stop its parent's threads. */
static bool is_possible_here(void)
{
    return lock_exclusive_depth == 0 &&
           atomic_load_explicit(&collector.process, memory_order_relaxed) == OS_CALL(getpid, 0);
}

static void run_on_own_stack(void)
{
    cycle_run(collector.cycle);
}

/* The program's registers are saved in this frame, which is scanned with the rest of its stack. */
static NEVER_INLINE void switch_stacks(struct cycle *cycle)
{
    __builtin_unwind_init();
    ucontext_t *ours = collector.contexts.start;
    getcontext(ours);
    ours->uc_stack = (stack_t){.ss_sp = collector.stack.start, .ss_size = STACK_BYTES};
    ours->uc_link = ours + 1;
    makecontext(ours, run_on_own_stack, 0);
    collector.cycle = cycle;
    swapcontext(ours + 1, ours);
    __asm__ volatile("" ::: "memory"); /* no tail call */
}

static void complain_once(const char *failure)
{
    if (collector.has_complained)
        return;
    collector.has_complained = true;
    struct text text;
    text_begin_message(&text);
    text_put(&text, "skipping a collection: ");
    text_put(&text, failure);
    text_end_message(&text);
}

static void count(const struct cycle *cycle, uint64_t pause)
{
    struct smm_gc_stats *stats = &collector.stats;
    stats->collections++;
    stats->stops_by_signal += cycle->used_signals;
    stats->marked_objects += cycle->tally.live_objects;
    stats->steals += cycle->counts.steals;
    stats->stalls += cycle->counts.stalls;
    stats->shortcuts += cycle->counts.shortcuts;
    stats->reclaimed_objects += cycle->tally.dead_objects;
    stats->reclaimed_bytes += cycle->tally.dead_bytes;
    stats->total_pause_ns += pause;
    stats->max_pause_ns = max_size(stats->max_pause_ns, pause);
    stats->last_pause_ns = pause;
    stats->markers = cycle->markers;
    stats->live_objects = cycle->tally.live_objects;
    stats->live_bytes = cycle->tally.live_bytes;
    stats->root_bytes = cycle->root_bytes;
}

static void run_frozen(struct cycle *cycle)
{
    int saved_errno = errno;
    uint64_t mask = os_set_signal_mask(blockable_signals());
    heap_freeze();
    if (scratch_reserve(&collector.stack, STACK_BYTES) &&
        scratch_reserve(&collector.contexts, 2 * sizeof(ucontext_t)))
        switch_stacks(cycle);
    else
        cycle->failure = CYCLE_LACKS_MEMORY;
    heap_thaw();
    os_set_signal_mask(mask);
    errno = saved_errno;
}

static NEVER_INLINE bool collect(enum occasion occasion)
{
    struct cycle cycle = {.caller_stack = &cycle};
    if (occasion == MEMORY_RAN_OUT)
        scratch_release(&collector.ballast);
    uint64_t start = os_nanoseconds();
    run_frozen(&cycle);
    if (cycle.failure) {
        collector.stats.skipped++;
        complain_once(cycle.failure);
        pacing_note_failure();
    } else {
        count(&cycle, os_nanoseconds() - start);
    }
    renew_ballast();
    return !cycle.failure;
}

/*
 * Dead stack is scanned, since a fiber's live frames may lie there. These wipe the part that the
 * next frames take, and that our own calls, or the program's last ones, filled with pointers.
 */
#define DEFINE_WIPE(name, bytes)                                                                   \
    static NEVER_INLINE void name(void)                                                            \
    {                                                                                              \
        char area[bytes] = "";                                                                     \
        __asm__ volatile("" : : "r"(area) : "memory");                                             \
    }

DEFINE_WIPE(wipe_a_little_stack, KIB)
DEFINE_WIPE(wipe_a_page_of_stack, 4 * KIB)

bool collector_collect(enum occasion occasion)
{
    if (!is_possible_here()) {
        pacing_postpone();
        return false;
    }
    threads_collect_parcels();
    lock_acquire(&collector_lock);
    bool is_wanted = occasion != HEAP_GREW || pacing_is_due();
    if (collector.reasons_against > 0)
        pacing_postpone();
    (occasion == PROGRAM_ASKED ? wipe_a_page_of_stack : wipe_a_little_stack)();
    bool is_done = is_wanted && collector.reasons_against == 0 && collect(occasion);
    lock_release(&collector_lock);
    return is_done;
}

static NEVER_INLINE bool measure(struct smm_gc_graph *graph)
{
    struct cycle cycle = {.caller_stack = &cycle, .only_measures = true};
    run_frozen(&cycle);
    if (cycle.failure)
        complain_once(cycle.failure);
    *graph = cycle.graph;
    return !cycle.failure;
}

bool collector_measure(struct smm_gc_graph *graph)
{
    if (!is_possible_here())
        return false;
    threads_collect_parcels();
    lock_acquire(&collector_lock);
    wipe_a_page_of_stack();
    bool is_done = measure(graph);
    lock_release(&collector_lock);
    return is_done;
}

void collector_hold_back(int change)
{
    lock_acquire(&collector_lock);
    if (change > 0 || collector.reasons_against > 0)
        collector.reasons_against += change;
    lock_release(&collector_lock);
}

struct smm_gc_stats collector_stats(void)
{
    lock_acquire(&collector_lock);
    struct smm_gc_stats stats = collector.stats;
    stats.finalized = attachments_finalized();
    lock_release(&collector_lock);
    return stats;
}
