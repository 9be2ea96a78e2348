#include "gc/roots/uncopied.h"

#include "gc/roots/areas.h"
#include "gc/roots/roots.h"
#include "gc/roots/user_roots.h"
#include "heap/page/page_map.h"
#include "os/files.h"
#include "os/memory.h"
#include "os/process.h"

/* Random number generators keep a few such pages, which should not cost a long pause. */
#define MOST_BYTES (1 * MIB)

static size_t bytes_added;
static bool is_whole;
static struct extent_list shared_files, needed;

static bool add_words(struct extent memory)
{
    char page[PAGE_BYTES];
    for (uintptr_t at = memory.start; at < memory.end; at += sizeof page) {
        if (segment_find((void *)at) || !os_read_own_memory(at, sizeof page, page))
            return false;
        roots_add_words(page, sizeof page);
    }
    return true;
}

static void add_area(const struct area *area)
{
    is_whole &= !area->is_unsafe_to_copy;
    if (area->is_shared && area->kind == AREA_OTHER && !area->is_lost_in_fork &&
        !segment_find((void *)area->extent.start))
        extent_list_add(area->extent, &shared_files);
    if (!is_whole || !area->is_lost_in_fork || area->kind == AREA_OTHER)
        return;
    bytes_added += extent_bytes(area->extent);
    is_whole = bytes_added <= MOST_BYTES && add_words(area->extent);
}

bool uncopied_add_roots(void)
{
    extent_list_clear(&shared_files);
    bytes_added = 0;
    is_whole = true;
    return areas_each(true, add_area) && is_whole;
}

/* A library that wraps libc may still read it. */
static void put_zeros(struct extent part, void *unused)
{
    (void)unused;
    uintptr_t start = align_up(part.start, os_page_size()),
              end = align_down(part.end, os_page_size());
    if (start < end)
        os_replace_with_zeros((void *)start, end - start);
}

/* The profile's ledger may be such a file. */
void uncopied_let_go(void)
{
    extent_list_clear(&needed);
    user_roots_each(ROOTS_ADDED, extent_list_add, &needed);
    extent_list_add_scratch(&needed);
    extent_list_merge(&needed);
    for (size_t i = 0; i < shared_files.count && !needed.is_short; i++)
        extent_each_outside(extent_list_array(&shared_files)[i], &needed, put_zeros, NULL);
}
