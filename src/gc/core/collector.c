#include "gc/core/collector.h"

#include "calls/exec_wrappers.h"
#include "gc/base/policy.h"
#include "gc/core/collection.h"
#include "gc/core/collector_stack.h"
#include "gc/core/concurrent.h"
#include "gc/core/finalizer_table.h"
#include "gc/core/history.h"
#include "gc/core/pacing.h"
#include "gc/core/snapshot.h"
#include "gc/stop/world.h"
#include "heap/cache/threads.h"
#include "heap/page/retention.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/tasks.h"
#include "os/text.h"

/* The ballast covers the markers, and a colour for each of the smallest blocks that may come. */
#define BALLAST_BASE (4 * MIB)
#define LARGEST_BALLAST (256 * MIB)

/* Between the steps of a thread that waits for a cycle, so that others get at the locks. */
#define NAP (MILLISECOND / 10)

static struct {
    _Atomic int process; /* 0 before the start */
    size_t reasons_against;
    size_t reasons_to_wait; /* against those cycles only that pacing would begin */
    bool has_complained;
    struct scratch ballast; /* untouched addresses, given up for a collection when none are left */

    /* Cycles that marked in a copy are numbered from 1. */
    size_t snapshots;
    size_t last_swept[2], last_dead_bytes[2]; /* by cycle_is_release() */
    struct history_entry snapshot_pause;
} collector;

static void renew_ballast(void)
{
    ASSERT(lock_is_held(&collector_lock));
    size_t bytes =
        BALLAST_BASE +
        min_size((pacing_limit() ?: 2 * pages_footprint()) / MIN_ALIGNMENT, LARGEST_BALLAST);
    /* The tables may have taken part of the last one, and may need the rest to grow. */
    if (!scratch_fit(&collector.ballast, bytes))
        for (bytes = BALLAST_BASE; bytes >= MIB && !scratch_reserve(&collector.ballast, bytes);)
            bytes /= 2;
}

/* Negative if the kernel refuses twice. */
static int own_process(void)
{
    long id = OS_CALL(getpid, 0);
    return (int)(id > 0 ? id : OS_CALL(getpid, 0));
}

/* A fork from a signal handler may have cleared the count meanwhile. */
static void change_reasons_to_wait(int change)
{
    lock_acquire(&collector_lock);
    if (change > 0 || collector.reasons_to_wait > 0)
        collector.reasons_to_wait += change;
    lock_release(&collector_lock);
}

/* The wait for a copy to end is not long. */
static void change_reasons_against_children(int change)
{
    lock_acquire(&collector_lock);
    concurrent_forbid(change);
    world_forbid_tracer(change);
    lock_release(&collector_lock);
}

/* A signal handler may have interrupted the heap. */
static bool may_take_lock(void)
{
    return locks_held == 0 && collector_is_possible_here();
}

/* The cycle that is given up is due again at once, and its tasks would pass to the new program. */
static bool before_exec(void)
{
    if (!may_take_lock())
        return false;
    change_reasons_to_wait(1);
    change_reasons_against_children(1);
    return true;
}

static void after_failed_exec(void)
{
    change_reasons_against_children(-1);
    change_reasons_to_wait(-1);
}

COLD void collector_end(void)
{
    if (!gc_policy.may_mark_in_copy || !may_take_lock())
        return;
    lock_acquire(&collector_lock);
    concurrent_forbid(1);
    lock_release(&collector_lock);
}

void collector_allow_inspection(void)
{
    static const struct exec_watcher watcher = {before_exec, after_failed_exec};
    if (atomic_load_explicit(&collector.process, memory_order_relaxed))
        return;
    lock_acquire(&collector_lock);
    history_start();
    exec_wrappers_tell(&watcher);
    atomic_store_explicit(&collector.process, own_process(), memory_order_relaxed);
    lock_release(&collector_lock);
}

void collector_start(void)
{
    static _Atomic bool has_started;
    if (atomic_load_explicit(&has_started, memory_order_relaxed))
        return;
    collector_allow_inspection();
    lock_acquire(&collector_lock);
    renew_ballast();
    if (gc_policy.may_mark_in_copy)
        snapshot_note_start();
    has_started = true;
    lock_release(&collector_lock);
}

void collector_note_fork(void)
{
    if (atomic_load_explicit(&collector.process, memory_order_relaxed))
        atomic_store_explicit(&collector.process, own_process(), memory_order_relaxed);
    collector.reasons_to_wait = 0;
    concurrent_forget();
    world_forget();
}

bool collector_is_possible_here(void)
{
    int process = atomic_load_explicit(&collector.process, memory_order_relaxed);
    return lock_exclusive_depth == 0 && process > 0 && process == own_process();
}

void collector_complain_once(const char *failure)
{
    ASSERT(lock_is_held(&collector_lock));
    if (collector.has_complained)
        return;
    collector.has_complained = true;
    text_tell("skipping a collection: ", failure);
}

static void count(const struct cycle *cycle, struct history_entry pause)
{
    history_count_cycle(cycle, pause);
    collector.last_dead_bytes[cycle_is_release(cycle)] = cycle->tally.dead_bytes;
}

/* A cycle that has split counts as done. */
static NEVER_INLINE bool run(const char *(*work)(struct cycle *cycle), bool may_split)
{
    struct cycle cycle = {.work = work, .caller_stack = &cycle};
    uint64_t start = os_nanoseconds();
    if (guest_collection)
        guest_collection->begin(&cycle);
    else if (may_split)
        concurrent_offer(&cycle, collector.last_dead_bytes[0] + collector.last_dead_bytes[1]);
    collector_stack_run(&cycle);
    if (concurrent_is_under_way()) {
        collector.snapshots++;
        collector.snapshot_pause = history_count_pause(start);
        return true;
    }
    if (!cycle.failure) {
        count(&cycle, history_count_pause(start));
        return true;
    }
    history_count_skip();
    collector_complain_once(cycle.failure);
    pacing_note_failure();
    if (gc_policy.on_failure)
        gc_policy.on_failure();
    return false;
}

static void step(void)
{
    const struct cycle *swept = concurrent_step();
    if (!swept)
        return;
    count(swept, collector.snapshot_pause);
    collector.last_swept[cycle_is_release(swept)] = collector.snapshots;
}

/* In passing: if another thread has the lock, it is probably doing the same. */
static void step_if_due(void)
{
    if (!locks_are_needed())
        lock_acquire(&collector_lock);
    else if (!lock_try(&collector_lock))
        return;
    if (collector.reasons_against == 0 && concurrent_has_step() && collector_is_possible_here()) {
        uint64_t start = os_nanoseconds();
        step();
        history_count_pause(start);
    }
    lock_release(&collector_lock);
}

/* False if collections were held back first. */
static bool step_while(bool (*goes_on)(void))
{
    for (; goes_on(); os_sleep(NAP)) {
        lock_acquire(&collector_lock);
        bool is_allowed = collector.reasons_against == 0;
        if (is_allowed)
            step();
        lock_release(&collector_lock);
        cache_settle(thread_cache);
        if (!is_allowed)
            return false;
    }
    return true;
}

static void attend(void)
{
    if (!concurrent_is_overdue() || !collector_is_possible_here()) {
        step_if_due();
        cache_settle(thread_cache);
        return;
    }
    uint64_t start = os_nanoseconds();
    step_while(concurrent_is_overdue);
    lock_acquire(&collector_lock);
    history_count_pause(start);
    lock_release(&collector_lock);
}

/* The cycles that a call has yet to see through: a collection, and then a release. */
struct errand {
    enum occasion occasion;
    bool is_wanted[2];
    size_t awaited; /* the number of the first one's snapshot, or 0 */
};

static bool is_paced(enum occasion occasion)
{
    return occasion != PROGRAM_ASKED && occasion != MEMORY_RAN_OUT;
}

static bool is_due(const struct errand *errand, bool is_release)
{
    if (errand->awaited > 0 && collector.last_swept[is_release] >= errand->awaited)
        return false;
    if (!is_paced(errand->occasion))
        return true;
    if (guest_collection && guest_collection->is_due())
        return true;
    bool release_is_due = gc_policy.release && gc_policy.release_is_due();
    /* A cycle that splits ends the errand, so the two take turns. */
    bool was_last = collector.snapshots > 0 && collector.last_swept[0] == collector.snapshots;
    return is_release
               ? release_is_due
               : errand->occasion == HEAP_GREW && pacing_is_due() && !(release_is_due && was_last);
}

/* A copy is of no use if the only thread is going to wait for it. */
static bool may_split(enum occasion occasion)
{
    return occasion == PROGRAM_ASKED ? !__libc_single_threaded : occasion != MEMORY_RAN_OUT;
}

/* Goes on until a cycle is under way. False if one has failed. */
static bool run_due_cycles(struct errand *errand)
{
    for (int is_release = 0; is_release <= 1 && !concurrent_is_under_way(); is_release++) {
        if (!errand->is_wanted[is_release])
            continue;
        if (is_due(errand, is_release) &&
            !run(is_release ? gc_policy.release : collection_work, may_split(errand->occasion)))
            return false;
        errand->is_wanted[is_release] = concurrent_is_under_way();
        errand->awaited = concurrent_is_under_way() ? collector.snapshots : 0;
    }
    return true;
}

static bool collect(struct errand *errand)
{
    if (errand->occasion == MEMORY_RAN_OUT) {
        concurrent_abandon();
        scratch_release(&collector.ballast);
    }
    bool is_sound = run_due_cycles(errand);
    renew_ballast();
    return is_sound;
}

static bool advance(struct errand *errand)
{
    collector_stack_enter();
    bool is_held_back = collector.reasons_against > 0 ||
                        (collector.reasons_to_wait > 0 && is_paced(errand->occasion));
    if (is_held_back)
        pacing_postpone();
    (errand->occasion == PROGRAM_ASKED ? wipe_a_page_of_stack : wipe_a_little_stack)();
    bool is_sound = !is_held_back && collect(errand);
    collector_stack_leave();
    cache_settle(thread_cache);
    return is_sound;
}

static bool is_open(const struct errand *errand)
{
    return errand->is_wanted[0] || errand->is_wanted[1];
}

/* Under load each cycle is due as the last one ends, and the errand would never get its turn. */
static bool see_through(struct errand *errand)
{
    bool is_sound = true;
    change_reasons_to_wait(1);
    while (is_sound && is_open(errand))
        is_sound = step_while(concurrent_is_under_way) && advance(errand);
    change_reasons_to_wait(-1);
    return is_sound;
}

bool collector_collect(enum occasion occasion)
{
    if (is_paced(occasion) && concurrent_is_under_way()) {
        attend();
        return false;
    }
    if (!collector_is_possible_here()) {
        pacing_postpone();
        return false;
    }
    struct errand errand = {occasion, {true, gc_policy.release}, 0};
    bool is_sound = advance(&errand);
    return is_sound && occasion == PROGRAM_ASKED && is_open(&errand) ? see_through(&errand)
                                                                     : is_sound;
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
    struct smm_gc_stats stats = history_totals();
    stats.finalized = finalizers_finalized();
    lock_release(&collector_lock);
    return stats;
}
