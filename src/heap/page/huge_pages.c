#include "heap/page/huge_pages.h"

#include "heap/base/options.h"
#include "heap/page/footprint.h"
#include "os/memory.h"
#include "os/process.h"

/* In a smaller heap, the unused part of one huge page would be much of the whole. */
#define SMALLEST_HUGE_HEAP (4 * MIB)

/* Each edge splits the mapping. With twice this in each leaf, vm.max_map_count is 500 GiB away. */
enum { MOST_EDGES = 64 };

/* By a kernel without them, by a sandbox, or at vm.max_map_count. */
STARTUP_DATA static _Atomic bool was_refused;
STARTUP_DATA static _Atomic size_t later_start;
STARTUP_DATA _Atomic size_t huge_page_objections;

void huge_pages_put_off(size_t bytes)
{
    relaxed_store(&later_start, excess(bytes, SMALLEST_HUGE_HEAP));
}

bool huge_pages_are_forced(void)
{
    return options.huge_pages == HUGE_PAGES_ALWAYS;
}

/* With bigger pages, a huge page is far bigger than a segment. */
bool huge_pages_are_possible(size_t pages)
{
    size_t footprint = pages_footprint();
    return options.huge_pages != HUGE_PAGES_NEVER && os_page_size() == PAGE_BYTES &&
           !atomic_load_explicit(&was_refused, memory_order_relaxed) &&
           limits_room_above(footprint) >= 4 * SEGMENT_BYTES &&
           (footprint + pages * PAGE_BYTES >= SMALLEST_HUGE_HEAP + relaxed_load(&later_start) ||
            huge_pages_are_forced());
}

bool huge_pages_ask(struct run run, size_t objections)
{
    if (!os_use_huge_pages(run.start, run_bytes(run), true)) {
        atomic_store_explicit(&was_refused, true, memory_order_relaxed);
        return false;
    }
    /* Sequentially consistent, pairs with alterations_note(); the kernel orders the two calls. */
    return atomic_load(&huge_page_objections) == objections ||
           !os_use_huge_pages(run.start, run_bytes(run), false);
}

void huge_pages_keep_out_if_told(struct run run)
{
    if (options.huge_pages == HUGE_PAGES_NEVER)
        os_use_huge_pages(run.start, run_bytes(run), false);
}

void huge_pages_advise_again(struct run run)
{
    huge_pages_keep_out_if_told(run);
    for (char *at = run.start, *end; at < run_end(run); at = end) {
        end = at + min_size(SEGMENT_BYTES - (uintptr_t)at % SEGMENT_BYTES, run_end(run) - at);
        if (segment_is_huge(segment_of(at)))
            os_use_huge_pages(at, end - at, true);
    }
}

/* Takes the numbers just outside the leaf too. */
static bool is_huge(const struct leaf *leaf, size_t number)
{
    return number < SEGMENTS_PER_LEAF && segment_is_huge(&leaf->segments[number]);
}

bool huge_pages_fit(const struct leaf *leaf, size_t first, size_t end)
{
    return leaf->huge_edges < 2 * (size_t)MOST_EDGES || is_huge(leaf, first - 1) ||
           is_huge(leaf, end);
}

void huge_pages_note(struct leaf *leaf, size_t first, size_t end, bool are_huge)
{
    for (size_t number = first; number < end; number++) {
        atomic_store_explicit(&leaf->segments[number].awaits_request, false, memory_order_relaxed);
        if (is_huge(leaf, number) == are_huge)
            continue;
        atomic_store_explicit(&leaf->segments[number].is_huge, are_huge, memory_order_relaxed);
        relaxed_add(&page_counts.huge, are_huge ? PAGES_PER_SEGMENT : -PAGES_PER_SEGMENT);
        size_t alike =
            (is_huge(leaf, number - 1) == are_huge) + (is_huge(leaf, number + 1) == are_huge);
        leaf->huge_edges += 2 - 2 * alike;
    }
}

/* Where edges are many, the stretch goes from its start, which adds none. */
struct run huge_pages_forget(struct leaf *leaf, size_t first, size_t end)
{
    while (first < end && !is_huge(leaf, first))
        first++;
    while (first < end && !is_huge(leaf, end - 1))
        end--;
    while (first < end && leaf->huge_edges >= MOST_EDGES && is_huge(leaf, first - 1))
        first--;
    huge_pages_note(leaf, first, end, false);
    return segments_run(leaf, first, end);
}
