#include "gc/guest/guest_collection.h"

#include "calls/wrappers.h"
#include "gc/base/policy.h"
#include "gc/core/collected.h"
#include "gc/core/collector.h"
#include "gc/core/cycle.h"
#include "gc/core/finalizer_table.h"
#include "gc/core/pacing.h"
#include "gc/core/worker_pool.h"
#include "gc/guest/budget.h"
#include "gc/guest/finalization.h"
#include "gc/guest/guest_roots.h"
#include "gc/guest/links.h"
#include "gc/guest/tracer.h"
#include "heap/api/trim.h"
#include "heap/page/huge_pages.h"
#include "heap/page/retention.h"
#include "profile/samples.h"

/* Each kind has slabs of its own, so a small heap has many that are hardly touched. */
#define SMALLEST_HUGE_GUEST_HEAP (16 * MIB)

static const struct guest *guest;

/* A program that also calls <scalemm/gc.h> was promised more roots, such as malloc's blocks. */
static bool has_own_blocks;

static void mark_object(struct object object, void *unused)
{
    (void)unused;
    tracer_mark_word(object.start);
}

static void mark_what_stays(const struct mark_map *map)
{
    for (size_t i = 1; i < map->count; i++) {
        enum block_kind kind = region_kind(&map->index.regions[i]);
        if (kind_is_uncollectable(kind) || kind == KIND_MALLOC)
            region_each_white(&map->index.regions[i], mark_object, NULL);
    }
}

static const char *mark_live(struct cycle *cycle)
{
    struct marking *marking = cycle->marking;
    const struct extent_list *roots;
    const char *failure = guest_roots_find(
        (struct root_search){marking->reader, guest->skips_libraries(), has_own_blocks}, &roots);
    if (failure)
        return failure;
    for (size_t i = 0; i < roots->count; i++)
        cycle->root_bytes += extent_bytes(extent_list_array(roots)[i]);
    if (!cycle_paint(cycle))
        return MARKER_WAS_LOST;
    tracer_begin(marking, guest);
    if (!mark_from_roots(marking, extent_list_array(roots), roots->count))
        return MARKER_WAS_LOST;
    mark_what_stays(marking->map);
    return !finalization_mark_roots() ? LACK_OF_MEMORY : tracer_finish() ?: cycle_doubt();
}

/* Links are cleared before any finalizer can revive their targets. */
static const char *mark_dying(struct marking *marking)
{
    links_clear_dead(LINK_SHORT, marking->map);
    if (finalizers_note_deaths(marking->map) && !mark_from_grey(marking))
        return MARKER_WAS_LOST;
    const char *failure = has_own_blocks ? tracer_finish() : NULL;
    if (failure || (failure = finalization_note_deaths(marking->map) ?: cycle_doubt()))
        return failure;
    links_clear_dead(LINK_LONG, marking->map);
    for (enum link_span span = 0; span < LINK_SPANS; span++)
        links_end_dead(span, marking->map);
    return NULL;
}

static bool is_dead(uintptr_t block, const void *index)
{
    return is_white(map_find(index, block));
}

static void sweep(struct cycle *cycle)
{
    const struct marking *marking = cycle->marking;
    samples_remove_dead(is_dead, &marking->map->index);
    cycle->tally = sweep_count(marking->map, marking->workers, MALLOC_KEPT);
    cycle->counts = marking->counts;
    cycle->marked_objects = cycle->tally.live_objects;
    worker_pool_stop();
    retention_expect(budget_renew(cycle->tally.live_bytes, cycle->root_bytes));
    pacing_plan(cycle->tally, cycle->root_bytes);
    sweep_reclaim(marking->map);
    pacing_note_sweep();
}

static const char *work(struct cycle *cycle)
{
    static struct reader reader;
    /* The first block of that kind may have come since the cycle began. */
    if (has_own_blocks != collected_has_started())
        return "the program has just begun to call <scalemm/gc.h> too";
    reader = *cycle->marking->reader;
    reader.is_unaligned &= has_own_blocks;
    cycle->marking->reader = &reader;
    const char *failure = mark_live(cycle) ?: mark_dying(cycle->marking);
    if (!failure)
        sweep(cycle);
    return failure;
}

static void begin(struct cycle *cycle)
{
    guest->before_collection();
    has_own_blocks = collected_has_started();
    cycle->work = work;
    cycle->finds_own_roots = true;
    cycle->kinds = (struct kind_sets){.left_out = has_own_blocks ? 0 : 1 << KIND_MALLOC,
                                      .unscanned = 1 << KIND_TRACED};
}

const char *guest_start(const struct guest *new_guest)
{
    static const struct guest_collection collection = {budget_is_spent, begin};
    heap_start();
    /* Such programs keep pointers to malloc's blocks in leaves, where we would miss them. */
    if (gc_policy.judges_malloc_blocks)
        return "it needs SCALEMM_MODE=plain";
    collector_start();
    wrappers_install();
    huge_pages_put_off(SMALLEST_HUGE_GUEST_HEAP);
    lock_acquire(&collector_lock);
    guest = new_guest;
    guest_collection = &collection;
    lock_release(&collector_lock);
    return NULL;
}

static bool collect_if_due(void)
{
    if (likely(!budget_is_spent()) || collector_collect(HEAP_GREW))
        return true;
    budget_postpone();
    return false;
}

bool guest_collect(enum guest_collect why)
{
    guest_roots_note_thread();
    if (why == COLLECT_IF_DUE)
        return collect_if_due();
    bool is_done = collector_collect(why == COLLECT_FOR_MEMORY ? MEMORY_RAN_OUT : PROGRAM_ASKED);
    if (why == COLLECT_AND_TRIM)
        heap_trim();
    return is_done;
}
