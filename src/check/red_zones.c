#include "check/red_zones.h"

#include <errno.h>

#include "check/damage.h"
#include "check/errors.h"
#include "check/filling.h"
#include "check/zone_layout.h"
#include "heap/api/fast_paths.h"
#include "heap/api/slow_paths.h"
#include "heap/base/meta.h"
#include "heap/base/options.h"
#include "heap/slab/alterations.h"
#include "mark/map.h"
#include "os/memory.h"
#include "os/process.h"
#include "profile/samples.h"
#include "profile/stacks.h"
#include "unwind/readable.h"

#define MOST_HELD_BYTES (32 * MIB)

/* A larger block gives its pages back while it is held, and so weighs no more than this. */
#define SMALLEST_WIPED MIB

enum { MOST_HELD = 1 << 19, PREFETCH_DISTANCE = 8, MOST_PREFETCHED = 1024, USUAL_FRAMES = 16 };

_Static_assert((int)MOST_FRAMES_OPTION == MOST_FRAMES, "the option fits a trace");

struct held_block {
    char *start;
    struct record *record;
};

/* A queue, under profile_lock. The counts only grow. */
static struct {
    struct held_block *blocks;
    size_t added, removed, bytes;
} held;

/* Holding freed blocks. */

/* The program may have protected the pages of a large block, which only new ones undo. */
static bool wipe(struct layout layout)
{
    const struct span *span = span_find(layout.start);
    struct extent pages = whole_pages_of(layout);
    if (!span || (!span->class_id && span_is_altered(span)))
        return extent_bytes(pages) > 0 && os_replace((void *)pages.start, extent_bytes(pages));
    return extent_bytes(pages) >= SMALLEST_WIPED &&
           os_discard((void *)pages.start, extent_bytes(pages));
}

static void fill_freed(char *block, size_t size, struct record *record)
{
    struct layout layout = layout_of(block, size);
    if (likely(size < PAGE_BYTES || !wipe(layout))) {
        memset(block, FREED_BYTE, size);
        return;
    }
    record->is_wiped = true;
    struct extent pages = whole_pages_of(layout);
    memset(block, FREED_BYTE, pages.start - (uintptr_t)block);
    memset((char *)pages.end, FREED_BYTE, (uintptr_t)layout.end - pages.end);
}

static size_t weight_of(size_t size)
{
    return min_size(size, SMALLEST_WIPED) + 2 * zone_bytes(size) + MIN_ALIGNMENT;
}

static struct held_block *held_at(size_t count)
{
    return &held.blocks[count % MOST_HELD];
}

static void hold(char *block, struct record *record)
{
    size_t size = record->size;
    fill_freed(block, size, record);
    atomic_store_explicit(&record->state, RECORD_HELD, memory_order_relaxed);
    *held_at(held.added++) = (struct held_block){block, record};
    held.bytes += weight_of(size);
}

/* Blocks and their records have left the CPU's caches by the time their turn comes. */
static void prefetch_held(void)
{
    if (held.added - held.removed <= 2 * (size_t)PREFETCH_DISTANCE)
        return;
    __builtin_prefetch(held_at(held.removed + 2 * (size_t)PREFETCH_DISTANCE)->record);
    const struct held_block *block = held_at(held.removed + PREFETCH_DISTANCE);
    struct layout layout = layout_of(block->start, min_size(block->record->size, MOST_PREFETCHED));
    for (const char *at = layout.before; at < layout.after; at += CACHE_LINE)
        __builtin_prefetch(at);
    __builtin_prefetch(layout.after - 1);
}

static bool holds_more_than(size_t bytes)
{
    return held.bytes > bytes || held.added - held.removed == MOST_HELD;
}

/* Gives the oldest blocks back to the heap, and releases profile_lock. */
static void release_down_to(size_t bytes, const void *caller)
{
    for (bool is_due = holds_more_than(bytes); is_due;) {
        struct held_block oldest = *held_at(held.removed++);
        char *heap_block = heap_block_of(oldest.start, oldest.record);
        held.bytes -= weight_of(oldest.record->size);
        prefetch_held();
        bool has_erred = damage_note(oldest.start, oldest.record);
        atomic_store_explicit(&oldest.record->state, RECORD_GONE, memory_order_relaxed);
        is_due = holds_more_than(bytes);
        lock_release(&profile_lock);
        if (unlikely(has_erred))
            error_stop(FOUND_BY_REUSE, caller);
        free_to_bins(thread_cache ? thread_cache->bins : closed_bins, heap_block, plain_free);
        if (!is_due)
            return;
        lock_acquire(&profile_lock);
        is_due = holds_more_than(bytes);
    }
    lock_release(&profile_lock);
}

void red_zones_hide_held(const struct mark_map *map)
{
    for (size_t i = held.removed; i < held.added; i++)
        colour_set(map_find(&map->index, (uintptr_t)held_at(i)->start).colour, BLACK);
}

/* The calls. */

/* Stacks take much of the time, so they are short unless the user asks for more. */
static ALWAYS_INLINE uint32_t read_stack(const void *caller)
{
    return stacks_add_present(caller, options.frames ?: USUAL_FRAMES);
}

static void *take_from_heap(size_t bytes, size_t alignment, bool zeroed)
{
    struct cache *cache = thread_cache;
    if (unlikely(!cache || bytes > MEDIUM_MAX || alignment > MIN_ALIGNMENT || zeroed))
        return plain_allocate(bytes, alignment, zeroed);
    struct bin *bin = bin_in(cache->bins, scaled_class_of(bytes));
    void **top = bin_top(bin);
    return bin_has_block(bin, top) ? bin_pop(bin, top) : plain_allocate(bytes, alignment, false);
}

static bool add_record(char *block, size_t size, size_t lead, uint32_t stack)
{
    lock_acquire(&profile_lock);
    held.blocks = held.blocks ?: meta_allocate_pages(MOST_HELD * sizeof *held.blocks);
    struct record *record = held.blocks ? record_make(block, size) : NULL;
    if (record)
        *record = (struct record){.allocated = stack,
                                  .size = size,
                                  .lead_bits = lowest_bit(lead),
                                  .position = (uintptr_t)block % RECORD_GRAIN / MIN_ALIGNMENT,
                                  .family = family_of_malloc,
                                  .state = RECORD_LIVE};
    lock_release(&profile_lock);
    return record;
}

/* Most zones take three stores, which are far quicker than a memset of unknown length. */
static ALWAYS_INLINE void fill_zone(char *start, char *end)
{
    size_t bytes = end - start;
    ASSERT(bytes >= MIN_ALIGNMENT);
    if (bytes > 3 * MIN_ALIGNMENT) {
        memset(start, ZONE_BYTE, bytes);
        return;
    }
    memset(start, ZONE_BYTE, MIN_ALIGNMENT);
    memset(start + (bytes - MIN_ALIGNMENT) / 2, ZONE_BYTE, MIN_ALIGNMENT);
    memset(end - MIN_ALIGNMENT, ZONE_BYTE, MIN_ALIGNMENT);
}

static void *try_allocate(size_t size, size_t alignment, bool zeroed, uint32_t stack)
{
    size_t lead = max_size(zone_bytes(size), alignment);
    char *heap_block = take_from_heap(lead + bytes_to_zones_end(size), alignment, zeroed);
    if (!heap_block)
        return NULL;
    struct layout layout = layout_of(heap_block + lead, size);
    fill_zone(layout.before, layout.start);
    fill_zone(layout.end, layout.after);
    if (likely(add_record(layout.start, size, lead, stack)))
        return layout.start;
    plain_free(heap_block);
    return NULL;
}

void *red_zones_allocate(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    int saved_errno = errno;
    void *block = NULL;
    if (size <= LARGEST_RECORDED && alignment <= LARGEST_RECORDED) {
        uint32_t stack = read_stack(caller);
        if (unlikely(!(block = try_allocate(size, alignment, zeroed, stack)))) {
            lock_acquire(&profile_lock);
            release_down_to(0, caller);
            block = try_allocate(size, alignment, zeroed, stack);
        }
    }
    errno = block ? saved_errno : ENOMEM;
    return block;
}

static struct record *live_record(const void *block)
{
    struct record *record = record_find(block);
    return record && record->state == RECORD_LIVE ? record : NULL;
}

bool red_zones_free(void *block, const struct release *release)
{
    struct record *record = live_record(block);
    if (!record)
        return false;
    __builtin_prefetch((char *)block - 1); /* the zones arrive while the stack is read */
    __builtin_prefetch((char *)block + record->size + MIN_ALIGNMENT);
    if (was_aligned_to_page(record))
        unprotect(block, record->size);
    if (unlikely(record->size > PAGE_BYTES))
        plain_renew_if_altered(block, 0, record->size);
    uint32_t stack = read_stack(release->caller);
    lock_acquire(&profile_lock);
    if (unlikely(record->state != RECORD_LIVE)) { /* another thread has just freed it */
        lock_release(&profile_lock);
        return false;
    }
    bool matches = release_matches(*release, record->family, record->size);
    if (unlikely(!matches))
        damage_describe(block, error_note_mismatch(block, record->family, *release));
    if (unlikely(!matches || damage_note(block, record))) {
        lock_release(&profile_lock);
        error_stop(FOUND_BY_CALL, release->caller);
    }
    record->freed = stack;
    hold(block, record);
    release_down_to(MOST_HELD_BYTES, release->caller);
    return true;
}

bool red_zones_measure(const void *block, size_t *size)
{
    const struct record *record = live_record(block);
    if (record)
        *size = record->size;
    return record;
}

bool red_zones_set_family(const void *block, enum family family)
{
    struct record *record = live_record(block);
    if (record)
        record->family = family;
    return record;
}
