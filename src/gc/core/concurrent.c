#include "gc/core/concurrent.h"

#include "gc/base/collector_lock.h"
#include "gc/base/policy.h"
#include "gc/core/collection.h"
#include "gc/core/late_sweep.h"
#include "gc/core/mending.h"
#include "gc/core/pacing.h"
#include "gc/core/revival.h"
#include "gc/core/snapshot.h"
#include "gc/core/verdict.h"
#include "heap/base/options.h"
#include "heap/page/footprint.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/signals.h"

/* Below this, a pause is some tens of milliseconds, and costs less than copying pages does. */
#define DEFAULT_SMALLEST_HEAP (256 * MIB)

#define LEAST_HEADROOM (32 * MIB)

/* A copy that was killed leaves no word of it. */
enum { ASKINGS_BETWEEN_LOOKS = 256 };

enum phase { IDLE, MARKING, SWEEPING, MENDING };

NOT_A_ROOT static struct {
    _Atomic(enum phase) phase;
    _Atomic size_t overdue_footprint;
    size_t reasons_against;
    bool is_release;
    bool must_stop[2]; /* by `is_release`: the next cycle finds what the last one could not */
    size_t garbage_bytes, askings, cursor;
    uint64_t next_step; /* steps take half of the time at most */
    struct cycle cycle;
} state;

static enum phase phase(void)
{
    return atomic_load_explicit(&state.phase, memory_order_relaxed);
}

static void enter(enum phase next)
{
    ASSERT(lock_is_held(&collector_lock));
    atomic_store_explicit(&state.phase, next, memory_order_relaxed);
    pacing_insist(next != IDLE);
}

bool concurrent_is_under_way(void)
{
    return phase() != IDLE;
}

bool concurrent_is_overdue(void)
{
    return concurrent_is_under_way() && pages_footprint() > relaxed_load(&state.overdue_footprint);
}

/* Garbage does not count, or a program that outruns the collector would earn ever more room. */
static size_t headroom(size_t resident_bytes)
{
    size_t live_bytes = excess(min_size(pages_footprint(), resident_bytes), state.garbage_bytes);
    return min_size(max_size(live_bytes, LEAST_HEADROOM), snapshot_spare_bytes(resident_bytes) / 2);
}

static size_t smallest_heap(void)
{
    return options.concurrent_from ?: DEFAULT_SMALLEST_HEAP;
}

/* The untouched parts of a heap take no time to mark. */
static int split(struct cycle *cycle)
{
    size_t resident_bytes = os_read_field("/proc/thread-self/status", "RssAnon:", 10, 0) * KIB;
    size_t room = resident_bytes >= smallest_heap() ? headroom(resident_bytes) : 0;
    int id = room > 0 ? snapshot_take(cycle) : -1;
    if (id <= 0)
        return id;
    if (!state.is_release)
        revivals_begin();
    mending_plan();
    state.cursor = 0;
    relaxed_store(&state.overdue_footprint, pages_footprint() + room);
    enter(MARKING);
    return id;
}

void concurrent_offer(struct cycle *cycle, size_t garbage_bytes)
{
    ASSERT(!concurrent_is_under_way());
    state.garbage_bytes = garbage_bytes;
    state.is_release = cycle_is_release(cycle);
    if (gc_policy.may_mark_in_copy && !options.graph && state.reasons_against == 0 &&
        !state.must_stop[state.is_release] && pages_footprint() >= smallest_heap())
        cycle->split = split;
    state.must_stop[state.is_release] = false;
}

/* A fork from a signal handler may have cleared the count meanwhile. */
void concurrent_forbid(int change)
{
    if (change > 0 || state.reasons_against > 0)
        state.reasons_against += change;
    concurrent_abandon();
}

bool concurrent_has_step(void)
{
    if (phase() == MARKING)
        return verdict_get()->is_whole || ++state.askings % ASKINGS_BETWEEN_LOOKS == 0;
    return phase() != IDLE && os_nanoseconds() >= state.next_step;
}

/* One revived block may lead to any of the others, and only a marking could tell. */
static void settle_doomed(const struct verdict *verdict)
{
    if (revivals_include(verdict->doomed, verdict->doomed_count))
        state.must_stop[false] = true;
    else
        for (size_t i = 0; i < verdict->doomed_count; i++)
            finalizers_note_death(verdict->doomed[i]);
    revivals_end();
}

static void take_verdict(void)
{
    const struct verdict *verdict = verdict_get();
    if (!verdict->is_whole) {
        state.must_stop[state.is_release] = true;
        concurrent_abandon();
        return;
    }
    state.cycle = verdict->cycle;
    if (state.is_release) {
        gc_policy.plan_release(&state.cycle);
    } else {
        settle_doomed(verdict);
        collection_plan(&state.cycle);
    }
    enter(SWEEPING);
}

static const struct cycle *end_sweep(void)
{
    verdict_discard();
    if (!state.is_release)
        pacing_note_sweep();
    enter(MENDING);
    return &state.cycle;
}

/* The headroom is for what the program allocates, so what is swept does not add to it. */
static bool sweep_a_little(void)
{
    size_t before = pages_footprint();
    bool goes_on = late_sweep_step(&state.cursor);
    size_t swept = excess(before, pages_footprint());
    relaxed_store(&state.overdue_footprint, excess(relaxed_load(&state.overdue_footprint), swept));
    return goes_on;
}

static const struct cycle *step(void)
{
    if (phase() == MARKING && snapshot_has_ended())
        take_verdict();
    else if (phase() == SWEEPING && !sweep_a_little())
        return end_sweep();
    else if (phase() == MENDING && (concurrent_is_overdue() || !mending_step()))
        enter(IDLE);
    return NULL;
}

/* A handler that forked in the middle of a step would leave its child without the verdict. */
const struct cycle *concurrent_step(void)
{
    uint64_t start = os_nanoseconds(), mask;
    bool has_blocked_signals = os_hold_back_signals(&mask);
    const struct cycle *finished = step();
    if (has_blocked_signals)
        os_restore_signal_mask(mask);
    state.next_step = 2 * os_nanoseconds() - start;
    return finished;
}

void concurrent_abandon(void)
{
    if (!concurrent_is_under_way())
        return;
    snapshot_abandon();
    verdict_discard();
    revivals_end();
    enter(IDLE);
}

/* Most children exec at once, and should not collect first. */
void concurrent_forget(void)
{
    if (concurrent_is_under_way())
        pacing_postpone();
    snapshot_forget();
    concurrent_abandon();
    state.reasons_against = 0;
}
