#include "heap/page/address_space.h"

#include "heap/base/meta.h"
#include "heap/page/address_limits.h"
#include "heap/page/footprint.h"
#include "heap/page/free_pages.h"
#include "heap/page/huge_pages.h"
#include "heap/page/private_arena.h"
#include "heap/page/span.h"
#include "os/memory.h"
#include "os/process.h"

/* The heap maps a quarter more than it has, up to this, to save system calls. */
enum { MOST_SEGMENTS_AHEAD = 32 };

NOT_A_ROOT static struct {
    _Atomic size_t origin;
    _Atomic size_t next_leaf; /* where to try when an arena's leaves are full */
    _Atomic size_t private_leaves, growers;
    uintptr_t lowest, highest; /* under page_map.lock */
} space = {.lowest = UINTPTR_MAX};

/*
 * It lies below a mapping that the kernel placed: by 512 GiB of 47 bits, or 2 GiB of 39. It is not
 * near the end of its leaf, so that no small heap pays by chance for the tables of a second one.
 */
static uintptr_t origin(void)
{
    uintptr_t placed = space.origin ? 0 : (uintptr_t)meta_allocate(CACHE_LINE);
    uintptr_t wish = align_down(placed - placed / 256, SEGMENT_BYTES);
    if (placed)
        atomic_compare_exchange_strong(&space.origin, &(size_t){0},
                                       align_down(wish, LEAF_BYTES) +
                                           wish % (LEAF_BYTES - LEAF_BYTES / 4));
    return space.origin;
}

/* Ordinary leaves go up from the origin. Private ones, which may be thousands, go down. */
static bool open_next_leaf(struct arena *arena)
{
    if (arena_is_private(arena)) {
        size_t number = excess(origin() / LEAF_BYTES, ++space.private_leaves);
        return number > 0 && arena_cover(arena, (void *)(number * LEAF_BYTES), true);
    }
    uintptr_t start = relaxed_load(&space.next_leaf) ?: origin();
    if (!start || !arena_cover(arena, (void *)start, true))
        return false;
    relaxed_store(&space.next_leaf, align_down(start, LEAF_BYTES) + LEAF_BYTES);
    return true;
}

static void count_segments(const struct arena *arena, size_t count)
{
    if (arena_is_private(arena))
        private_arena_of(arena)->segments += count;
}

static bool fits_extent(struct run run)
{
    lock_acquire(&page_map.lock);
    uintptr_t lowest = min_size(space.lowest, (uintptr_t)run.start);
    uintptr_t highest = max_size(space.highest, (uintptr_t)run_end(run));
    bool fits = highest - lowest <= MAX_HEAP_EXTENT;
    space.lowest = fits ? lowest : space.lowest;
    space.highest = fits ? highest : space.highest;
    lock_release(&page_map.lock);
    return fits;
}

static bool make_tables(struct arena *arena, struct run run)
{
    size_t missing = 0;
    for (char *at = run.start; at < run_end(run); at += SEGMENT_BYTES) {
        const struct leaf *leaf = arena_cover(arena, at, false);
        if (!leaf || (leaf->arena != arena && arena_is_private(leaf->arena)))
            return false;
        /* This also waits for a thread that has just unmapped these addresses. */
        lock_acquire(&leaf_of(at)->arena->lock);
        missing += !segment_of(at)->table;
        lock_release(&leaf_of(at)->arena->lock);
    }
    struct span_table *tables = missing ? meta_allocate_pages(missing * sizeof *tables) : NULL;
    for (char *at = run.start; tables && at < run_end(run); at += SEGMENT_BYTES)
        if (!segment_of(at)->table)
            segment_of(at)->table = tables++;
    return tables || !missing;
}

static void set_mapped(struct segment *segment, bool is_mapped)
{
    /* Release, pairs with segment_is_mapped(). */
    atomic_store_explicit(&segment->is_mapped, is_mapped, memory_order_release);
    relaxed_add(&page_counts.mapped, is_mapped ? PAGES_PER_SEGMENT : -PAGES_PER_SEGMENT);
}

static struct arena *add_segments(struct arena *arena, struct run run, bool are_dirty,
                                  bool are_huge)
{
    if (!fits_extent(run) || !make_tables(arena, run) || !arena_prepare(arena, run)) {
        os_unmap(run.start, run_bytes(run));
        return NULL;
    }
    huge_pages_keep_out_if_told(run);
    count_segments(arena, run.pages / PAGES_PER_SEGMENT);
    for (char *at = run.start; at < run_end(run); at += SEGMENT_BYTES) {
        struct leaf *leaf = leaf_of(at);
        lock_acquire(&leaf->arena->lock);
        bits_put(leaf->taken, segment_number(at), true);
        set_mapped(segment_of(at), true);
        huge_pages_note(leaf, segment_number(at), segment_number(at) + 1, are_huge);
        free_pages_add((struct run){at, PAGES_PER_SEGMENT}, are_dirty);
        lock_release(&leaf->arena->lock);
    }
    return leaf_of(run.start + run_bytes(run) / 2)->arena;
}

/* The kernel may have given some of them to another thread of ours meanwhile. */
static void note_vacant(struct leaf *leaf, size_t first, size_t end)
{
    lock_acquire(&leaf->arena->lock);
    for (size_t number = first; number < end; number++)
        bits_put(leaf->taken, number, segment_is_mapped(&leaf->segments[number]));
    lock_release(&leaf->arena->lock);
}

/*
 * A host may give huge pages to all memory, but not to a segment that had a page before it was
 * whole. That keeps a small program small, as it is on glibc. The page is the first slab's.
 */
static char *map_first_segment(char *wish)
{
    size_t tail = max_size(SLICE_BYTES, os_page_size());
    char *end = os_map(wish + SEGMENT_BYTES - tail, tail);
    if (end == wish + SEGMENT_BYTES - tail) {
        *(volatile char *)end = 0;
        char *start = os_map(wish, SEGMENT_BYTES - tail);
        if (start == wish)
            return start;
        if (start)
            os_unmap(start, SEGMENT_BYTES - tail);
    }
    if (end)
        os_unmap(end, tail);
    return os_map(wish, SEGMENT_BYTES);
}

/* The caller has marked them as taken, which they stay if something else is there. */
static struct arena *map_segments(struct leaf *leaf, size_t first, size_t end)
{
    struct run run = segments_run(leaf, first, end);
    char *wish = run.start;
    bool is_first = end - first == 1 && relaxed_load(&page_counts.mapped) == 0;
    run.start = is_first ? map_first_segment(wish) : os_map(wish, run_bytes(run));
    bool is_occupied = run.start && run.start != wish;
    if (is_occupied) {
        os_unmap(run.start, run_bytes(run));
        run.start =
            arena_is_private(leaf->arena) ? NULL : os_map_aligned(run_bytes(run), SEGMENT_BYTES);
    }
    struct arena *arena = run.start ? add_segments(leaf->arena, run, false, false) : NULL;
    if (!arena && !is_occupied)
        note_vacant(leaf, first, end);
    return arena;
}

/* Releases the arena's lock. */
static struct arena *grow_from(struct leaf *leaf, size_t first, size_t needed, bool looks_ahead)
{
    size_t vacant = bits_find(leaf->taken, first, SEGMENTS_PER_LEAF, true) - first;
    size_t spare = min_size(relaxed_load(&page_counts.mapped) / 4, spare_pages_allowed() / 2);
    size_t ahead = min_size(spare / PAGES_PER_SEGMENT, MOST_SEGMENTS_AHEAD);
    size_t count = needed > vacant ? 0 : clamp_size(looks_ahead ? ahead : 0, needed, vacant);
    bits_fill(leaf->taken, first, first + count, true);
    lock_release(&leaf->arena->lock);
    return count > 0 ? map_segments(leaf, first, first + count) : NULL;
}

/* While one thread waits in mmap, every other may run out too. Only the first maps ahead. */
static bool join_growers(void)
{
    return atomic_fetch_add_explicit(&space.growers, 1, memory_order_relaxed) == 0;
}

static struct arena *leave_growers(struct arena *grown)
{
    atomic_fetch_sub_explicit(&space.growers, 1, memory_order_relaxed);
    return grown;
}

struct arena *address_space_grow_at(char *wish, size_t pages)
{
    bool is_first = join_growers();
    lock_acquire(&leaf_of(wish)->arena->lock);
    return leave_growers(grow_from(leaf_of(wish), segment_number(wish),
                                   divide_up(pages, PAGES_PER_SEGMENT), is_first));
}

static struct arena *grow(struct arena *arena, size_t needed, bool looks_ahead)
{
    do {
        lock_acquire(&arena->lock);
        for (struct leaf *leaf = arena->first_leaf; leaf; leaf = leaf->next_in_arena) {
            size_t first = bits_find_run(leaf->taken, 0, SEGMENTS_PER_LEAF, needed, false);
            if (first + needed <= SEGMENTS_PER_LEAF)
                return grow_from(leaf, first, needed, looks_ahead);
        }
        lock_release(&arena->lock);
    } while (open_next_leaf(arena));
    return NULL;
}

struct arena *address_space_grow(struct arena *arena, size_t pages)
{
    size_t needed = divide_up(pages, PAGES_PER_SEGMENT);
    struct arena *grown = join_growers() ? grow(arena, needed, true) : NULL;
    return leave_growers(grown ?: grow(arena, needed, false));
}

/*
 * Unmaps them, or makes them a mapping of `new_bytes`. Lookups stop finding them first, since the
 * addresses may be another mapping's at once.
 */
static char *remove_segments(struct leaf *leaf, size_t first, size_t end, size_t new_bytes)
{
    struct run run = segments_run(leaf, first, end);
    for (size_t number = first; number < end; number++)
        set_mapped(&leaf->segments[number], false);
    char *start = new_bytes > 0 ? os_remap(run.start, run_bytes(run), new_bytes)
                  : os_unmap(run.start, run_bytes(run)) ? run.start
                                                        : NULL;
    for (size_t number = first; !start && number < end; number++)
        set_mapped(&leaf->segments[number], true);
    note_vacant(leaf, first, end);
    count_segments(leaf->arena, start ? first - end : 0);
    return start;
}

bool address_space_shrink(struct leaf *leaf, size_t first, size_t end)
{
    return remove_segments(leaf, first, end, 0);
}

/* mremap needs them all to have the same advice. */
char *address_space_remap(struct run run, size_t bytes)
{
    struct leaf *leaf = leaf_of(run.start);
    size_t first = segment_number(run.start), end = first + run.pages / PAGES_PER_SEGMENT;
    lock_acquire(&leaf->arena->lock);
    huge_pages_note(leaf, first, end, false);
    lock_release(&leaf->arena->lock);
    os_use_huge_pages(run.start, run_bytes(run), false);
    return remove_segments(leaf, first, end, bytes);
}

void address_space_adopt(struct run run, bool is_huge)
{
    add_segments(arena_current(), run, true, is_huge);
}

/* Takes the segment out of the free set, if it is all dirty. Any address will do. */
static bool claim_dirty(char *at)
{
    struct leaf *leaf = leaf_find(at);
    if (!leaf || arena_is_private(leaf->arena))
        return false;
    lock_acquire(&leaf->arena->lock);
    bool is_dirty = segment_of(at)->dirty_count == PAGES_PER_SEGMENT;
    if (is_dirty)
        free_pages_remove((struct run){at, PAGES_PER_SEGMENT});
    lock_release(&leaf->arena->lock);
    return is_dirty;
}

/* Returns where the dirty segments end, if that is too soon. Those that leave stay `taken`. */
static char *cede_from(char *start, size_t bytes)
{
    char *end = start;
    while (end < start + bytes && claim_dirty(end))
        end += SEGMENT_BYTES;
    for (char *at = start; at < end; at += SEGMENT_BYTES) {
        struct leaf *leaf = leaf_of(at);
        lock_acquire(&leaf->arena->lock);
        if (end < start + bytes) {
            free_pages_add((struct run){at, PAGES_PER_SEGMENT}, true);
        } else {
            huge_pages_note(leaf, segment_number(at), segment_number(at) + 1, false);
            set_mapped(segment_of(at), false);
        }
        lock_release(&leaf->arena->lock);
    }
    return end;
}

char *address_space_cede(size_t bytes, size_t alignment)
{
    lock_acquire(&page_map.lock);
    const struct leaf *leaf = dirty_pages() >= pages_for(bytes) ? page_map.newest : NULL;
    lock_release(&page_map.lock);
    for (; leaf; leaf = leaf->older) {
        uintptr_t first = (uintptr_t)leaf->start;
        for (uintptr_t at = align_up(first, alignment), end; at - first < LEAF_BYTES;
             at = align_up(end + 1, alignment))
            if ((end = (uintptr_t)cede_from((char *)at, bytes)) == at + bytes)
                return (char *)at;
    }
    return NULL;
}
