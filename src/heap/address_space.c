#include "heap/address_space.h"

#include "heap/free_pages.h"
#include "heap/huge_pages.h"
#include "heap/meta.h"
#include "heap/span.h"
#include "os/memory.h"

enum { MOST_RANGES_AHEAD = 32 };

/* Shorter stretches stay mapped, which bounds the number of mappings. */
enum { FEWEST_RANGES_UNMAPPED = 16 };

NOT_A_ROOT static struct {
    uintptr_t next_zone; /* where to try when the zones that we have are full */
    uintptr_t lowest, highest;
} space = {.lowest = UINTPTR_MAX};

/* Below a mapping that the kernel placed, by 512 GiB out of 47 bits and by 2 GiB out of 39. */
static uintptr_t choose_origin(void)
{
    uintptr_t placed = (uintptr_t)meta_allocate(CACHE_LINE);
    return align_down(placed - placed / 256, RANGE_BYTES);
}

static bool open_next_zone(void)
{
    uintptr_t start = space.next_zone ? space.next_zone : choose_origin();
    if (!start)
        return false;
    space.next_zone = start;
    if (!zone_find((void *)start)) {
        struct zone *zone = zone_create((void *)start);
        if (!zone)
            return false;
        bitset_remove(&zone->taken, range_number((void *)start), RANGES_PER_ZONE);
    }
    space.next_zone = align_down(start, ZONE_BYTES) + ZONE_BYTES;
    return true;
}

/* The lowest place where we may ask for this many ranges. */
static char *find_vacancy(size_t ranges)
{
    do {
        for (struct zone *zone = zones.first; zone; zone = zone->next) {
            size_t first = bitset_find_run(&zone->taken, ranges, false);
            if (first < RANGES_PER_ZONE)
                return range_start(zone, first);
        }
    } while (open_next_zone());
    return NULL;
}

static bool make_tables(char *start, size_t ranges)
{
    size_t missing = 0;
    for (char *at = start; at < start + ranges * RANGE_BYTES; at += RANGE_BYTES) {
        if (!zone_find(at) && !zone_create(at))
            return false;
        missing += !range_of(at)->table;
    }
    if (missing == 0)
        return true;
    struct span_table *tables = meta_allocate_pages(missing * sizeof *tables);
    if (!tables)
        return false;
    for (char *at = start; at < start + ranges * RANGE_BYTES; at += RANGE_BYTES)
        if (!range_of(at)->table)
            range_of(at)->table = tables++;
    return true;
}

static bool add_ranges(char *start, size_t ranges)
{
    char *end = start + ranges * RANGE_BYTES;
    uintptr_t lowest = min_size(space.lowest, (uintptr_t)start);
    uintptr_t highest = max_size(space.highest, (uintptr_t)end);
    if (highest - lowest > MAX_HEAP_EXTENT || !make_tables(start, ranges)) {
        os_unmap(start, ranges * RANGE_BYTES);
        return false;
    }
    space.lowest = lowest;
    space.highest = highest;
    for (char *at = start; at < end; at += RANGE_BYTES) {
        bitset_put(&zone_of(at)->taken, range_number(at), true);
        /* Release, pairs with range_is_mapped(). */
        atomic_store_explicit(&range_of(at)->is_mapped, true, memory_order_release);
        page_counts.mapped += PAGES_PER_RANGE;
        free_pages_add((struct run){at, PAGES_PER_RANGE}, false);
    }
    return true;
}

static bool map_ranges(char *wish, size_t ranges)
{
    size_t bytes = ranges * RANGE_BYTES;
    char *start = os_map(wish, bytes);
    if (start && start != wish) {
        bitset_add(&zone_of(wish)->taken, range_number(wish), range_number(wish) + ranges);
        os_unmap(start, bytes);
        start = os_map_aligned(bytes, RANGE_BYTES);
    }
    return start && add_ranges(start, ranges);
}

bool address_space_grow_at(char *wish, size_t pages)
{
    size_t first = range_number(wish);
    size_t vacant = bitset_next(&zone_of(wish)->taken, first, true) - first;
    size_t needed = divide_up(pages, PAGES_PER_RANGE);
    size_t step = min_size(page_counts.mapped / PAGES_PER_RANGE / 4, MOST_RANGES_AHEAD);
    step = min_size(step, vacant);
    if (needed > vacant)
        return false;
    if (step > needed && map_ranges(wish, step))
        return true;
    return map_ranges(wish, needed);
}

bool address_space_grow(size_t pages)
{
    char *wish = find_vacancy(divide_up(pages, PAGES_PER_RANGE));
    return wish && address_space_grow_at(wish, pages);
}

static void unmap_ranges(struct zone *zone, size_t first, size_t end)
{
    struct run run = {range_start(zone, first), (end - first) * PAGES_PER_RANGE};
    if (!os_unmap(run.start, run_bytes(run)))
        return;
    free_pages_remove(run);
    page_counts.mapped -= run.pages;
    bitset_remove(&zone->taken, first, end);
    for (size_t i = first; i < end; i++)
        atomic_store_explicit(&zone->ranges[i].is_mapped, false, memory_order_relaxed);
}

static bool is_clean(const struct zone *zone, size_t number)
{
    return bitset_has(&zone->all_free, number) && !bitset_has(&zone->with_dirty, number);
}

void address_space_shrink_around(struct zone *zone, size_t number)
{
    if (!is_clean(zone, number))
        return;
    size_t first = number;
    size_t end = number + 1;
    while (first > 0 && is_clean(zone, first - 1))
        first--;
    while (end < RANGES_PER_ZONE && is_clean(zone, end))
        end++;
    if (end - first >= FEWEST_RANGES_UNMAPPED)
        unmap_ranges(zone, first, end);
}

void address_space_shrink_fully(void)
{
    for (struct zone *zone = zones.first; zone; zone = zone->next) {
        size_t end = 0;
        for (size_t first; (first = bitset_next(&zone->all_free, end, true)) < RANGES_PER_ZONE;) {
            end = bitset_next(&zone->all_free, first, false);
            for (size_t number = first; number < end; number++)
                huge_pages_withdraw(range_start(zone, number));
            unmap_ranges(zone, first, end);
        }
    }
}
