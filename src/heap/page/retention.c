#include "heap/page/retention.h"

#include "heap/base/options.h"
#include "heap/page/address_limits.h"
#include "heap/page/purge.h"

/* Never worth a purge, and what the greatest spike leaves. */
#define FLOOR (PAGES_PER_MIB / 2)
#define RESERVE (8 * PAGES_PER_MIB)

/* glibc too keeps a freed buffer of up to this size, and programs are tuned to that. */
#define BASE (32 * PAGES_PER_MIB)

#define LEAP (8 * PAGES_PER_MIB)

enum {
    PERIODS_PER_TIME = DEFAULT_DECAY_TIME / DECAY_MILLISECONDS, /* they leave a thousandth */
    SHORTEST_PERIOD = 50, /* ms; each period has a look at every thread */
    MOST_PER_USED = 4,    /* an array expression holds a few temporaries for each live array */
    WORK_PER_PAGE = 8,    /* enough to keep up with the allowance as the last pages are freed */
};

_Thread_local struct page_work page_work;

/* In pages. Threads that race here lose an update, which moves a purge a little. */
static struct {
    _Atomic size_t given_back; /* lately, and not faulted in again yet */
    _Atomic size_t earned;     /* by faulting such pages in again */
    _Atomic size_t overflow;   /* purged for lack of allowance since the heap last grew */
    _Atomic size_t owed;       /* to be purged whatever the allowance */
    _Atomic size_t idle;       /* the fewest dirty pages in this period */
    _Atomic size_t peak;       /* of the pages in use; it fades within a minute */
    _Atomic size_t expected, keeps_all, next_decay;
    _Atomic int64_t decay_time; /* in milliseconds */
} state STARTUP_DATA = {.decay_time = DEFAULT_DECAY_TIME};

/* Returns how much it took. */
static size_t deduct(_Atomic size_t *amount, size_t most)
{
    size_t before = relaxed_load(amount);
    if (before > 0 && most > 0)
        relaxed_store(amount, excess(before, most));
    return min_size(before, most);
}

static int64_t decay_time(void)
{
    return atomic_load_explicit(&state.decay_time, memory_order_relaxed);
}

/* A spike that is far greater than what may be kept would gain little from any of it. */
static size_t allowance(void)
{
    size_t used = used_pages();
    size_t pages = BASE + used / 8 + min_size(relaxed_load(&state.earned), MOST_PER_USED * used);
    pages = max_size(excess(pages, relaxed_load(&state.overflow) / 4), RESERVE);
    pages = decay_time() == 0 ? 0 : pages;
    pages = retention_keeps_all() ? SIZE_MAX : max_size(pages, relaxed_load(&state.expected));
    return min_size(pages, max_size(limits_room_above(used * PAGE_BYTES) / PAGE_BYTES / 2, FLOOR));
}

void retention_note_freed(size_t pages)
{
    page_work.moved += pages;
}

void retention_note_reused(void)
{
    deduct(&state.idle, excess(relaxed_load(&state.idle), dirty_pages()));
}

/* Below the peak, growth means that the dirty runs did not fit: blocks that churn need gaps. */
void retention_note_growth(size_t pages, size_t ahead)
{
    size_t used = used_pages() + ahead;
    size_t peak = relaxed_load(&state.peak);
    size_t rise = min_size(excess(used, peak), pages);
    relaxed_store(&state.peak, peak = max_size(peak, used));
    relaxed_add(&state.earned, deduct(&state.given_back, pages - rise));
    relaxed_store(&state.overflow, 0);
    size_t gaps =
        rise > 0 ? FLOOR + peak / 64 : RESERVE + min_size(relaxed_load(&state.earned), peak / 8);
    size_t over = excess(used_pages() + dirty_pages(), peak + gaps);
    if (over > 0 && !retention_keeps_all())
        relaxed_add(&state.owed, min_size(over, pages));
    page_work.moved += pages;
    page_work.rise += rise;
}

void retention_note_unmapped(size_t pages)
{
    relaxed_add(&state.given_back, pages);
}

bool retention_would_keep(size_t pages, size_t other_pages)
{
    size_t earnings = relaxed_load(&state.earned) + relaxed_load(&state.given_back);
    size_t most = min_size(BASE + MOST_PER_USED * other_pages, spare_pages_allowed());
    return retention_keeps_all() || pages <= min_size(earnings, most);
}

void retention_expect(size_t bytes)
{
    relaxed_store(&state.expected, pages_for(bytes));
}

size_t retention_expected(void)
{
    return relaxed_load(&state.expected) * PAGE_BYTES;
}

void retention_keep_all(bool keeps_all)
{
    relaxed_store(&state.keeps_all, keeps_all);
}

bool retention_keeps_all(void)
{
    return relaxed_load(&state.keeps_all);
}

void retention_set_time(int64_t milliseconds)
{
    if (atomic_exchange(&state.decay_time, milliseconds) == milliseconds)
        return;
    retention_keep_all(milliseconds < 0);
    relaxed_store(&state.next_decay, 0);
    page_work.moved += dirty_pages();
}

bool retention_decay(uint64_t milliseconds)
{
    size_t period = decay_time() < 0 ? DECAY_MILLISECONDS
                                     : max_size(decay_time() / PERIODS_PER_TIME, SHORTEST_PERIOD);
    size_t due = relaxed_load(&state.next_decay);
    if (milliseconds <= due ||
        !atomic_compare_exchange_strong_explicit(&state.next_decay, &due, milliseconds + period,
                                                 memory_order_relaxed, memory_order_relaxed))
        return false;
    size_t periods = due ? min_size(1 + (milliseconds - due) / period, 32) : 0;
    size_t unused = retention_keeps_all()
                        ? 0
                        : excess(min_size(relaxed_load(&state.idle), dirty_pages()), FLOOR);
    size_t owed = unused - (unused >> periods);
    relaxed_store(&state.owed, owed);
    deduct(&state.earned, owed);
    relaxed_store(&state.given_back, relaxed_load(&state.given_back) >> periods);
    deduct(&state.peak, excess(relaxed_load(&state.peak), used_pages()) / 32);
    relaxed_store(&state.idle, dirty_pages());
    page_work.moved += owed > 0;
    return true;
}

bool retention_has_surplus(void)
{
    return dirty_pages() > RESERVE / 2 && !retention_keeps_all();
}

/*
 * Whole segments go first, since they take one call and break up no huge page. A heap that is being
 * torn down would soon have more of them, so parts wait until they are much, or are owed. Parts of
 * the reserve go only for a leap, whose page faults dwarf what they cost.
 */
void retention_settle(void)
{
    size_t work = WORK_PER_PAGE * page_work.moved + PAGES_PER_SEGMENT;
    size_t spared = page_work.moved >= LEAP || limits_are_near() ? 0 : RESERVE;
    page_work.moved = 0;
    if (unlikely(relaxed_load(&page_counts.empty) > spare_pages_allowed()) &&
        !retention_keeps_all())
        purge(GRADE_EMPTY, SIZE_MAX / 2);
    size_t owed = deduct(&state.owed, work);
    size_t surplus = min_size(excess(dirty_pages(), allowance()), work);
    size_t purged = owed + surplus > 0 ? purge(GRADE_EMPTY_DIRTY, max_size(owed, surplus)) : 0;
    size_t tolerated = limits_are_near() ? 0 : used_pages() / 2;
    size_t parts = max_size(
        min_size(excess(owed, purged), excess(dirty_pages(), spared)),
        min_size(excess(excess(dirty_pages(), allowance()), tolerated), excess(work, purged)));
    if (parts > 0)
        purged += purge(limits_are_near() ? GRADE_DIRTY : GRADE_WORTH_PURGING, parts);
    if (purged > 0) {
        relaxed_add(&state.given_back, purged);
        relaxed_add(&state.overflow, surplus > 0 ? purged : 0);
        retention_note_reused();
    }
    deduct(&state.owed, excess(purged, owed)); /* whole segments may be more than was asked for */
    if (purged < owed)
        relaxed_store(&state.owed, 0);
    if (dirty_pages() > BASE && !retention_keeps_all())
        purge(GRADE_FULL_OF_DIRTY, work);
    page_work.moved = purged >= work;
}

size_t retention_trim(bool also_unmap)
{
    retention_expect(0);
    size_t pages = purge(GRADE_DIRTY, dirty_pages() + 1);
    return also_unmap ? pages + purge(GRADE_EMPTY, SIZE_MAX / 2) : pages;
}
