#include "gc/modes.h"

#include <errno.h>

#include "gc/audit.h"
#include "gc/collector.h"
#include "gc/fresh.h"
#include "gc/pacing.h"
#include "heap/mode.h"
#include "heap/options.h"
#include "heap/plain.h"

static void *allocate(size_t size, size_t alignment, bool zeroed)
{
    struct cache *cache = thread_cache;
    (void)zeroed;
    void *item = likely(cache && size < MEDIUM_MAX && alignment <= MIN_ALIGNMENT)
                     ? fresh_item(cache->bins, size)
                     : NULL;
    return likely(item) ? item : fresh_block(size, alignment, KIND_MALLOC);
}

/* The class of an item that the item table vouches for, times CLASS_SCALE; else 0. */
static ALWAYS_INLINE size_t vouched_class(const void *block, uint64_t *mark)
{
    uint64_t entry = item_entry(block);
    *mark = item_mark(block, size_classes[entry_scaled_class(entry) / CLASS_SCALE].multiplier);
    return likely(entry_accepts(entry, *mark)) ? entry_scaled_class(entry) : 0;
}

static void release(void *block)
{
    uint64_t mark;
    size_t scaled_class = vouched_class(block, &mark);
    struct cache *cache = thread_cache;
    if (unlikely(!scaled_class || !cache || may_have_mark(block, mark))) {
        plain_free(block);
        return;
    }
    struct bin *bin = (struct bin *)((char *)cache->bins + scaled_class);
    void **top = bin_top(bin);
    *mark_place(block) = mark;
    if (likely(top != bin->limit))
        bin_push(bin, top, block);
    else
        cache_free(cache, scaled_class / CLASS_SCALE, block);
}

static size_t usable_size(const void *block)
{
    uint64_t mark;
    size_t scaled_class = vouched_class(block, &mark);
    return (likely(scaled_class) ? class_size(scaled_class / CLASS_SCALE)
                                 : allocation_bytes(identify(block, CALL_USABLE_SIZE))) -
           PADDING;
}

static void *resize_item(void *item, size_t item_size, size_t size)
{
    if (item_suits(item_size, padded(size)))
        return item;
    int saved_errno = errno;
    void *moved = allocate(item_growth(item_size, padded(size)) - PADDING, MIN_ALIGNMENT, false);
    if (moved) {
        memcpy(moved, item, min_size(item_size - PADDING, size));
        release(item);
    } else if (size < item_size) {
        errno = saved_errno; /* shrinking never fails */
        return item;
    }
    return moved;
}

static void *resize_large(void *block, size_t size)
{
    int saved_errno = errno;
    fresh_pace();
    void *moved = plain_resize(block, padded(size));
    if (moved || size >= PTRDIFF_MAX || !collector_collect(MEMORY_RAN_OUT))
        return moved;
    errno = saved_errno;
    return plain_resize(block, padded(size));
}

static void *resize(void *block, size_t size)
{
    uint64_t mark;
    size_t scaled_class = vouched_class(block, &mark);
    if (likely(scaled_class && !may_have_mark(block, mark)))
        return resize_item(block, class_size(scaled_class / CLASS_SCALE), size);
    struct allocation old = identify(block, CALL_REALLOC);
    if (old.kind != KIND_MALLOC)
        return plain_resize(block, size);
    return old.class_id ? resize_item(block, allocation_bytes(old), size)
                        : resize_large(block, size);
}

/* The same, for the options that have to see every call. */

static void count_allocation(size_t size)
{
    pacing_count(min_size(size, SPAN_MAX) + MIN_ALIGNMENT);
    fresh_pace();
}

static void *watch_allocate(size_t size, size_t alignment, bool zeroed)
{
    count_allocation(size);
    return allocate(size, alignment, zeroed);
}

static void watch_release(void *block)
{
    audit_note_use(block, AUDIT_FREED);
    release(block);
}

static void *watch_resize(void *block, size_t size)
{
    audit_note_use(block, AUDIT_RESIZED);
    count_allocation(min_size(size, MEDIUM_MAX));
    return resize(block, size);
}

void modes_start(void)
{
    static const struct heap_mode quick = {allocate, release, resize, usable_size};
    static const struct heap_mode watchful = {watch_allocate, watch_release, watch_resize,
                                              usable_size};
    if (options.mode == MODE_PLAIN && !options.graph)
        return;
    collector_start();
    heap_take_over(options.mode == MODE_AUDIT || options.collect_every ? &watchful : &quick);
}
