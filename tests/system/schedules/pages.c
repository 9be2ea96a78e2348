/* Runs of pages that are taken while others are purged, arenas that grow, and mappings. */
#include <scalemm.h>

#include "heap/api/slow_paths.h"
#include "heap/api/trim.h"
#include "heap/base/options.h"
#include "heap/cache/threads.h"
#include "heap/page/address_space.h"
#include "heap/page/mappings.h"
#include "heap/page/purge.h"
#include "heap/page/retention.h"
#include "heap/slab/alterations.h"
#include "heap/slab/remote_free.h"
#include "heap/slab/transfer.h"
#include "os/cpu.h"
#include "tests/system/schedules/cases.h"

enum { FEW_PAGES = 16 };

static struct run held[MOST_ACTORS];

static void attach(size_t actor)
{
    (void)actor;
    current_cache();
}

/* The pages are marked as this thread's. */
static void hold(size_t actor, struct run run)
{
    REQUIRE(run.start);
    held[actor] = run;
    for (char *page = run.start; page < run_end(run); page += PAGE_BYTES)
        *page = (char)('A' + actor);
}

static struct run take_run(size_t pages, size_t alignment)
{
    cache_enter(thread_cache);
    struct run run = pages_take(&(struct page_request){.pages = pages, .alignment = alignment});
    cache_leave(thread_cache);
    return run;
}

static void take(size_t actor, size_t pages)
{
    hold(actor, take_run(pages, PAGE_BYTES));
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

static void check_all(void)
{
    for (size_t actor = 0; actor < MOST_ACTORS; actor++)
        check_held(actor);
    for (size_t actor = 0; actor < MOST_ACTORS; actor++)
        pages_give(&held[actor], held[actor].pages > 0);
    REQUIRE(smm_heap_check() == 0);
    heap_unmap_free_pages();
    REQUIRE_THAT(used_pages() == 0, "the footprint is wrong");
    REQUIRE(mapping_table.count == 0 && mapping_table.away == 0);
    REQUIRE_THAT(page_counts.mapped == 0, "pages were lost");
}

#define RUN(...) (schedule_run(CAST(__VA_ARGS__)), check_all())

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

static void take_slice(size_t actor)
{
    struct run run = take_run(PAGES_PER_SLICE, 0);
    REQUIRE_THAT(!segment_awaits_request(segment_of(run.start)), "touched before the request");
    hold(actor, run);
}

void two_threads_begin_a_huge_page(void)
{
    heap_start();
    options.huge_pages = HUGE_PAGES_ALWAYS;
    schedule_run(CAST(ACTOR(attach, take_slice), ACTOR(attach, take_slice)));
    REQUIRE_THAT(page_counts.huge <= PAGES_PER_SEGMENT, "each began a huge page");
    check_all();
}

static void *borrowed[MOST_ACTORS];

static void borrow_block(size_t actor)
{
    cache_enter(thread_cache);
    REQUIRE(thread_heap_take(shared_heap(1), 1, &borrowed[actor], 1, true) == 1);
    cache_leave(thread_cache);
}

void two_threads_add_a_shared_slab(void)
{
    schedule_run(CAST(ACTOR(hold_pages, borrow_block), ACTOR(attach, borrow_block)));
    REQUIRE_THAT(shared_heap(1)->partial_lists[1].slabs == 1, "each added a slab");
    blocks_return(1, borrowed, 2);
    check_all();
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
}

/* Large blocks. Only their first pages are marked, which keeps a run short. */

static void hold_block(size_t actor, char *block)
{
    hold(actor, (struct run){block, 1});
}

static void free_block(size_t actor)
{
    check_held(actor);
    plain_free(held[actor].start);
    held[actor] = (struct run){0};
}

static void remap_segment(size_t actor)
{
    cache_enter(thread_cache);
    held[actor].start = mapping_create_from(held[actor], 2 * SEGMENT_BYTES).start;
    cache_leave(thread_cache);
    REQUIRE(held[actor].start);
}

static void grow_and_map(size_t actor)
{
    take_few(actor);
    map_and_resize(actor);
}

/* It is freed afterwards, since races.c does not know that the kernel orders munmap and mmap. */
void remapping_against_growth(void)
{
    schedule_run(CAST(ACTOR(hold_segment, remap_segment), ACTOR(attach, grow_and_map)));
    free_block(0);
    check_all();
}

/* As realloc does, less the copy. A mapping that is given back earns a span for the next. */
static void outgrow(size_t actor)
{
    hold_block(actor, large_place(enter_for_pages(), SMALLEST_GROWING_MAPPING, PAGE_BYTES,
                                  FILLING_LITTLE, KIND_MALLOC, MIB));
    cache_leave(thread_cache);
    note_outcome(span_find(held[actor].start) != NULL);
    free_block(actor);
}

void two_blocks_outgrow(void)
{
    RUN(ACTOR(attach, outgrow), ACTOR(attach, outgrow));
}

static void use_span(size_t actor)
{
    hold_block(actor, plain_allocate(FEW_PAGES * PAGE_BYTES, PAGE_BYTES, false));
    free_block(actor);
}

static void make_way(size_t actor)
{
    (void)actor;
    heap_unmap_free_pages();
}

void making_way_against_reuse(void)
{
    RUN(ACTOR(NULL, make_way), ACTOR(use_span, use_span));
}

/* Both want the cache that the exiting thread has just left. */

static _Atomic bool has_left;

static void use_span_while_exiting(size_t actor)
{
    has_left = true;
    use_span(actor);
    REQUIRE_THAT(thread_cache, "pages were moved under the shared outer lock");
    note_outcome(!threads_next_cache(thread_cache));
}

static void start_late(size_t actor)
{
    while (!has_left)
        os_relax();
    use_span(actor);
}

void last_pages_against_start(void)
{
    RUN({.prepare = use_span, .exits = true, .last_words = use_span_while_exiting},
        ACTOR(NULL, start_late));
}

/* Mappings that are kept. The alignment gets a block one at any size, and shortens the search. */

enum { KEPT_BYTES = 2 * SEGMENT_BYTES, KEPT_ALIGNMENT = LEAF_BYTES / 4 };

static void hold_kept(size_t actor)
{
    heap_start();
    retention_keep_all(true);
    hold_block(actor, plain_allocate(KEPT_BYTES, KEPT_ALIGNMENT, false));
}

static char *reserve;

static void make_reserve(size_t actor)
{
    hold_kept(actor);
    reserve = held[actor].start;
    free_block(actor);
}

static void use_kept(size_t actor)
{
    hold_kept(actor);
    note_outcome(held[actor].start == reserve);
    free_block(actor);
}

static char *ceded;

static void cede(size_t actor)
{
    (void)actor;
    cache_enter(thread_cache);
    ceded = address_space_cede(KEPT_BYTES, KEPT_ALIGNMENT);
    cache_leave(thread_cache);
}

/* The other thread may take from the second segment when the first has been claimed. */
void ceding_against_take(void)
{
    schedule_run(CAST(ACTOR(make_reserve, cede), ACTOR(attach, take_few)));
    note_outcome(ceded ? 0 : held[1].start == reserve ? 1 : 2);
    check_all();
}

void two_threads_keep(void)
{
    RUN(ACTOR(make_reserve, use_kept), ACTOR(attach, use_kept));
}

void adoption_against_unmapping(void)
{
    RUN(ACTOR(hold_kept, free_block), ACTOR(attach, unmap_empty));
}

static void alter_and_free(size_t actor)
{
    alterations_note(held[actor].start, ALTERATION_OTHER);
    free_block(actor);
}

/* The entry that is to be noted may move in the table meanwhile. */
void alteration_against_free(void)
{
    schedule_run(CAST(ACTOR(hold_kept, alter_and_free), ACTOR(hold_kept, free_block)));
    REQUIRE_THAT(dirty_pages() == pages_for(KEPT_BYTES), "both mappings were kept, or neither");
    check_all();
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
