#include "heap/purge.h"

#include "heap/address_space.h"
#include "heap/free_pages.h"
#include "heap/huge_pages.h"
#include "heap/limits.h"
#include "heap/span.h"
#include "os/memory.h"
#include "os/process.h"

#define SMALLEST_RESERVE (32 * MIB / PAGE_BYTES)
#define ALWAYS_KEPT (512 * KIB / PAGE_BYTES)

/* Buffers that come and go need gaps between them, and would fault traded ones in again. */
#define SLACK_OF_CHURN (16 * MIB / PAGE_BYTES)

/*
 * Dirty pages that a purge had to leave, such as locked ones, and that are not tried again at every
 * call. Their neighbours may be freed meanwhile, so they are once the use of memory has halved.
 */
struct leftover {
    size_t pages, used_then;
};

static _Atomic uint64_t next_decay;

static struct {
    struct leftover beyond_reserve, untraded, undecayed;
    size_t expected; /* pages that will soon be wanted again */
    size_t ceiling;  /* resident pages up to which growth purges nothing */
    size_t idle;     /* the fewest dirty pages that there were since the last decay */
} state;

static bool discard(struct run run, bool may_be_huge)
{
    if (may_be_huge && run.pages < PAGES_PER_RANGE)
        os_split_huge_page(run.start);
    return os_discard(run.start, run_bytes(run));
}

bool purge_held(struct run run)
{
    lock_acquire(&pages_lock);
    bool may_be_huge = huge_pages_withdraw(run.start);
    lock_release(&pages_lock);
    return discard(run, may_be_huge);
}

static void discard_table(struct span_table *table)
{
    uintptr_t start = align_up((uintptr_t)table, os_page_size());
    uintptr_t end = align_down((uintptr_t)(table + 1), os_page_size());
    if (start < end)
        os_discard((void *)start, end - start);
}

static size_t purge_run(struct run run)
{
    size_t dirty = free_pages_remove(run);
    bool may_be_huge = huge_pages_withdraw(run.start);
    lock_release(&pages_lock);
    bool is_clean = discard(run, may_be_huge);
    if (run.pages == PAGES_PER_RANGE)
        discard_table(range_of(run.start)->table);
    lock_acquire(&pages_lock);
    free_pages_add(run, !is_clean);
    return is_clean ? dirty : 0;
}

/* Each call takes in the clean pages around the dirty ones, so the kernel can free page tables. */
static size_t purge_range(struct zone *zone, size_t number)
{
    const struct range *range = &zone->ranges[number];
    size_t grain = os_page_size() / PAGE_BYTES;
    size_t purged = 0;
    for (size_t page = 0; (page = bitset_next(&range->dirty, page, true)) < PAGES_PER_RANGE;) {
        size_t first = align_up(bitset_previous(&range->free, page, false), grain);
        page = bitset_next(&range->free, page, false);
        size_t end = align_down(page, grain);
        if (first < end)
            purged += purge_run(
                (struct run){range_start(zone, number) + first * PAGE_BYTES, end - first});
    }
    address_space_shrink_around(zone, number);
    return purged;
}

typedef bool range_filter(const struct zone *zone, size_t number);

static bool is_any(const struct zone *zone, size_t number)
{
    (void)zone, (void)number;
    return true;
}

/* Breaking up a huge page costs time for as long as it is in use, so it has to gain enough. */
static bool is_worth_splitting(const struct zone *zone, size_t number)
{
    const struct range *range = &zone->ranges[number];
    return !range_may_be_huge(range) || range->dirty_count >= PAGES_PER_RANGE / 4;
}

static bool is_worth_trading(const struct zone *zone, size_t number)
{
    return is_worth_splitting(zone, number) && range_start(zone, number) != huge_pages_frontier();
}

/* From the top, since allocation takes from the bottom. Without a filter, only whole ranges. */
static size_t purge_ranges(size_t wanted, range_filter *filter)
{
    size_t purged = 0;
    for (struct zone *zone = zones.last; zone && purged < wanted; zone = zone->previous) {
        struct bitset chosen = zone->with_dirty;
        for (size_t i = 0; !filter && i < BITSET_WORDS; i++)
            chosen.words[i] &= zone->all_free.words[i];
        size_t end = RANGES_PER_ZONE;
        while (purged < wanted && (end = bitset_previous(&chosen, end, true)) > 0) {
            size_t number = --end;
            if (!filter || filter(zone, number))
                purged += purge_range(zone, number);
        }
    }
    return purged;
}

/* Whole ranges first: they take one call each, and break up no huge page. */
static size_t purge(size_t wanted, range_filter *filter, struct leftover *leftover)
{
    size_t purged = purge_ranges(wanted, NULL);
    if (purged < wanted)
        purged += purge_ranges(wanted - purged, filter);
    if (purged < wanted)
        *leftover = (struct leftover){page_counts.dirty, used_pages()};
    return purged;
}

static size_t pages_left(struct leftover *leftover)
{
    bool is_stale = 2 * used_pages() < leftover->used_then;
    leftover->pages = is_stale ? 0 : min_size(leftover->pages, page_counts.dirty);
    return leftover->pages;
}

void purge_beyond_reserve(void)
{
    size_t reserve = max_size(max_size(SMALLEST_RESERVE, used_pages() / 2), state.expected);
    size_t room = limits_room_above(footprint_pages() * PAGE_BYTES) / PAGE_BYTES;
    reserve = min_size(reserve, max_size(room / 2, ALWAYS_KEPT));
    size_t surplus = excess(page_counts.dirty, pages_left(&state.beyond_reserve) + reserve);
    if (surplus > 0)
        purge(surplus, is_any, &state.beyond_reserve);
}

void purge_expect(size_t pages)
{
    state.expected = pages;
}

static size_t resident_pages(void)
{
    return footprint_pages() + page_counts.dirty;
}

void purge_for_growth(size_t pages)
{
    size_t slack = (pages >= LEAP_PAGES ? ALWAYS_KEPT : SLACK_OF_CHURN) + used_pages() / 64;
    size_t over = min_size(excess(resident_pages(), state.ceiling), pages);
    size_t wanted = min_size(over, excess(page_counts.dirty, pages_left(&state.untraded) + slack));
    /* Each trade lifts the ceiling a little, so a heap that needs the room soon stops trading. */
    if (wanted > 0)
        state.ceiling += purge(wanted, is_worth_trading, &state.untraded) / 4;
    if (unlikely(limits.soft))
        purge_beyond_reserve();
    state.ceiling = max_size(state.ceiling, resident_pages());
}

void purge_note_outside(ptrdiff_t pages)
{
    page_counts.outside += pages;
    if (pages > 0)
        purge_for_growth(pages);
}

bool purge_decay_is_due(uint64_t now)
{
    uint64_t due = atomic_load_explicit(&next_decay, memory_order_relaxed);
    return now > due &&
           atomic_compare_exchange_strong_explicit(&next_decay, &due, now + DECAY_MILLISECONDS,
                                                   memory_order_relaxed, memory_order_relaxed);
}

void purge_note_reuse(void)
{
    state.idle = min_size(state.idle, page_counts.dirty);
}

void purge_decay(void)
{
    purge_note_reuse();
    size_t unused = excess(state.idle, pages_left(&state.undecayed) + ALWAYS_KEPT);
    purge(unused / 2, is_worth_splitting, &state.undecayed);
    state.idle = page_counts.dirty;
}

size_t purge_all(void)
{
    state.expected = 0;
    return purge(SIZE_MAX, is_any, &(struct leftover){0});
}
