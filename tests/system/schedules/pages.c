/* Runs of pages that are taken while others are purged, and arenas that grow. */
#include <scalemm.h>

#include "heap/base/options.h"
#include "heap/cache/threads.h"
#include "heap/page/address_space.h"
#include "heap/page/mappings.h"
#include "heap/page/purge.h"
#include "heap/page/retention.h"
#include "tests/system/schedules/cases.h"

enum { FEW_PAGES = 16 };

static struct run held[MOST_ACTORS];

static void attach(size_t actor)
{
    (void)actor;
    current_cache();
}

/* The pages are marked as this thread's. */
static void take(size_t actor, size_t pages)
{
    cache_enter(thread_cache);
    struct page_request request = {.pages = pages, .alignment = PAGE_BYTES};
    struct run run = held[actor] = pages_take(request).run;
    cache_leave(thread_cache);
    REQUIRE(run.start);
    for (char *page = run.start; page < run_end(run); page += PAGE_BYTES)
        *page = (char)('A' + actor);
}

static void check_held(size_t actor)
{
    for (size_t page = 0; page < held[actor].pages; page++)
        REQUIRE_THAT(held[actor].start[page * PAGE_BYTES] == (char)('A' + actor),
                     "a page was wiped, or given to two threads");
}

static void give(size_t actor)
{
    check_held(actor);
    cache_enter(thread_cache);
    pages_give(&held[actor], 1);
    held[actor] = (struct run){0};
    cache_leave(thread_cache);
}

static void run_and_check(const struct actor *actors, size_t count)
{
    schedule_run(actors, count);
    for (size_t actor = 0; actor < count; actor++)
        check_held(actor);
    for (size_t actor = 0; actor < count; actor++)
        pages_give(&held[actor], held[actor].pages > 0);
    REQUIRE_THAT(used_pages() == 0, "the footprint is wrong");
    REQUIRE(smm_heap_check() == 0);
    retention_trim(true);
    REQUIRE_THAT(page_counts.mapped == 0, "pages were lost");
}

#define RUN(...) run_and_check(CAST(__VA_ARGS__))

/* Purging. */

static void take_few(size_t actor)
{
    take(actor, FEW_PAGES);
}

static void leave_dirty_pages(size_t actor)
{
    attach(actor);
    take_few(actor);
    give(actor);
}

static void hold_pages(size_t actor)
{
    attach(actor);
    take_few(actor);
}

static void purge_grade(enum grade grade)
{
    cache_enter(thread_cache);
    note_outcome(purge(grade, 1) > 0);
    cache_leave(thread_cache);
}

static void purge_dirty(size_t actor)
{
    (void)actor;
    purge_grade(GRADE_DIRTY);
}

static void unmap_empty(size_t actor)
{
    (void)actor;
    purge_grade(GRADE_EMPTY);
}

void purge_against_take(void)
{
    RUN(ACTOR(hold_pages, purge_dirty), ACTOR(leave_dirty_pages, take_few));
}

void unmapping_against_take(void)
{
    RUN(ACTOR(attach, unmap_empty), ACTOR(leave_dirty_pages, take_few));
}

/* Growth. */

static void take_segment(size_t actor)
{
    take(actor, PAGES_PER_SEGMENT);
}

static void hold_segment(size_t actor)
{
    attach(actor);
    take_segment(actor);
}

static void grow(size_t actor)
{
    (void)actor;
    cache_enter(thread_cache);
    REQUIRE(address_space_grow(arenas, 1));
    cache_leave(thread_cache);
}

void two_threads_grow(void)
{
    RUN(ACTOR(hold_segment, grow), ACTOR(attach, grow));
}

void two_threads_open_a_leaf(void)
{
    RUN(ACTOR(attach, grow), ACTOR(attach, grow));
}

/* Mappings. The first ones race to make the table's array. */

static void map_and_resize(size_t actor)
{
    cache_enter(thread_cache);
    char *start = mapping_create(MIB, PAGE_BYTES, KIND_MALLOC, false).start;
    REQUIRE(start);
    *start = (char)('A' + actor);
    start = mapping_resize(start, 4 * MIB, false, true).start;
    REQUIRE(start && *start == (char)('A' + actor));
    REQUIRE_THAT(mapping_destroy(start) == 4 * MIB, "a mapping was lost from the table");
    cache_leave(thread_cache);
}

void two_threads_map(void)
{
    RUN(ACTOR(attach, map_and_resize), ACTOR(attach, map_and_resize));
    REQUIRE(mapping_table.count == 0 && mapping_table.away == 0);
}

/* The registry is open while each makes its cache. */

static struct cache *caches[MOST_ACTORS];

static void start(size_t actor)
{
    caches[actor] = current_cache();
}

void two_threads_start(void)
{
    heap_start();
    RUN(ACTOR(NULL, start), ACTOR(NULL, start));
    REQUIRE_THAT(caches[0] && caches[1] && caches[0] != caches[1] && threads_cache_count() == 2,
                 "a cache was lost, or given to two threads");
}

/* All at once, with huge pages too: too much for a full search. */

static void churn(size_t actor)
{
    take(actor, FEW_PAGES + actor * PAGES_PER_SEGMENT / 2);
    give(actor);
    purge_grade(actor % 2 ? GRADE_DIRTY : actor ? GRADE_EMPTY : GRADE_FULL_OF_DIRTY);
    take_few(actor);
}

void page_crowd(void)
{
    heap_start();
    options.huge_pages = HUGE_PAGES_ALWAYS;
    RUN(ACTOR(attach, churn), ACTOR(attach, churn), ACTOR(attach, churn), ACTOR(attach, churn));
}
