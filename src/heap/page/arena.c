#include "heap/page/arena.h"

#include "heap/base/meta.h"
#include "heap/page/footprint.h"
#include "os/place.h"

struct arena arenas[ARENA_COUNT];
_Atomic size_t arenas_in_use;

/* An arena's last huge page is half empty on average, which is 3% of this footprint. */
struct arena_grain arena_grain = {.cpus = 4, .footprint_bytes = 32 * MIB};

struct arena *arena_current(void)
{
    if (__libc_single_threaded || pages_footprint() < arena_grain.footprint_bytes)
        return arenas;
    struct place place = os_current_place();
    size_t groups = min_size(pages_footprint() / arena_grain.footprint_bytes, ARENAS_PER_NODE);
    return &arenas[(place.node * ARENAS_PER_NODE +
                    place.cpu / arena_grain.cpus % max_size(groups, 1)) %
                   ARENA_COUNT];
}

/* A thread that loses the race for a leaf has wasted little more than addresses. */
struct leaf *arena_cover(struct arena *arena, const void *address, bool is_vacant_from_there)
{
    struct leaf *leaf = leaf_find(address) ? NULL : meta_allocate_pages(sizeof *leaf);
    if (!leaf)
        return leaf_find(address);
    leaf->start = (char *)align_down((uintptr_t)address, LEAF_BYTES);
    leaf->arena = arena;
    /* These are used next, and a new page that is read before it is written faults twice. */
    leaf->segments[segment_number(address)].table = NULL;
    leaf->free_index.nodes[SET_SIZE + segment_number(address)] = 0;
    bits_fill(leaf->taken, 0, is_vacant_from_there ? segment_number(address) : SEGMENTS_PER_LEAF,
              true);
    lock_acquire(&arena->lock);
    struct leaf **end = &arena->first_leaf;
    while (*end)
        end = &(*end)->next_in_arena;
    *end = page_map_add(leaf) ? leaf : NULL;
    if (!arena_is_private(arena))
        atomic_fetch_or_explicit(&arenas_in_use, (size_t)1 << (arena - arenas),
                                 memory_order_relaxed);
    lock_release(&arena->lock);
    return leaf_find(address);
}
