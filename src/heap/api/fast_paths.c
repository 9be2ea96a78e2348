#include "heap/api/fast_paths.h"

#include <errno.h>

#include "heap/api/checker.h"
#include "heap/api/decay.h"
#include "heap/api/private_heap.h"
#include "heap/api/slow_paths.h"
#include "heap/base/allocator.h"
#include "heap/cache/miss.h"
#include "heap/cache/threads.h"
#include "heap/slab/attributes.h"
#include "heap/slab/watcher.h"

static void *show_to_watcher(void *block, size_t size, bool has_run_out, const void *caller)
{
    const struct heap_watcher *watcher = heap_watcher;
    size_t distance = watcher && block && locks_held == 0
                          ? watcher->on_miss(block, size, has_run_out, caller)
                          : 0;
    if (distance > 0)
        fast_state.countdown = min_size(distance, LONGEST_COUNTDOWN);
    return block;
}

static void *offer_to_checker(size_t size, size_t alignment, const void *caller)
{
    return heap_checker && heap_checker->offer ? heap_checker->offer(size, alignment, caller)
                                               : NULL;
}

static NEVER_INLINE void *allocate(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    bool has_run_out = fast_state.countdown == 0;
    decay_if_counted_down();
    /* Starting may bring a mode. */
    if (unlikely(!thread_cache))
        heap_start();
    const struct heap_mode *mode = current_paths();
    void *block =
        unlikely(has_run_out || !thread_cache) ? offer_to_checker(size, alignment, caller) : NULL;
    if (likely(!block))
        block = mode ? mode->allocate(size, alignment, zeroed, caller)
                     : plain_allocate(size, alignment, zeroed);
    return unlikely(heap_watcher) ? show_to_watcher(block, size, has_run_out, caller) : block;
}

void *heap_malloc_miss(size_t size, const void *caller)
{
    const struct heap_mode *mode = current_paths();
    return likely(mode && fast_state.countdown > 0 && !heap_watcher)
               ? mode->malloc(size, caller)
               : allocate(size, MIN_ALIGNMENT, false, caller);
}

void *heap_calloc_miss(size_t count, size_t size, const void *caller)
{
    size_t total;
    allocator_note(caller, ALLOCATOR_CALLOC);
    return allocate(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total, MIN_ALIGNMENT,
                    true, caller);
}

void *heap_memalign(size_t alignment, size_t size, const void *caller)
{
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    alignment = power_of_two_above(max_size(alignment, MIN_ALIGNMENT));
    if (count_down(size) && size <= MEDIUM_MAX && alignment <= MEDIUM_MAX) {
        struct bin *bin =
            &fast_state.bins[alignment == MIN_ALIGNMENT ? class_of(size)
                                                        : aligned_class_of(size, alignment)];
        void **top = bin_top(bin);
        if (bin_has_block(bin, top))
            return bin_pop(bin, top);
    }
    allocator_note(caller, ALLOCATOR_ALIGNED);
    return allocate(size, alignment, false, caller);
}

void heap_free_miss(void *block, const void *caller)
{
    if (!block)
        return;
    heap_caller = caller;
    const struct heap_mode *mode = current_paths();
    if (mode)
        mode->free(block);
    else if (!private_free(block))
        plain_free(block);
}

void heap_free_to_full_bin(void *block, const struct bin *bin)
{
    cache_free(thread_cache, bin - thread_cache->bins, block);
}

void *heap_realloc_of_null_miss(size_t size, const void *caller)
{
    allocator_note(caller, ALLOCATOR_REALLOC);
    return heap_malloc_miss(size, caller);
}

static ALWAYS_INLINE void *resize(void *block, size_t size, const void *caller)
{
    const struct heap_mode *mode = current_paths();
    return mode ? mode->resize(block, size, caller) : plain_resize(block, size);
}

static NEVER_INLINE void *resize_with_attributes(void *block, size_t size, const void *caller)
{
    struct altered_block old = attributes_of(block);
    void *moved = resize(block, size, caller);
    if (moved && old.set)
        attributes_pass_on(&old, moved);
    return moved;
}

/* The fast path takes such a call unless the block is a sample, which must thus stay one. */
static bool may_have_passed_unseen(void *block, size_t size)
{
    if (current_paths())
        return false;
    struct allocation old = identify(block, CALL_REALLOC);
    return old.class_id && old.kind == KIND_MALLOC && block_suits(allocation_bytes(old), size);
}

void *heap_realloc_miss(void *block, size_t size, const void *caller)
{
    if (size == 0) {
        if (!try_free_to_bins(fast_state.bins, block))
            heap_free_miss(block, caller);
        return NULL;
    }
    allocator_note(caller, ALLOCATOR_REALLOC);
    heap_caller = caller;
    /* To a watcher, this frees one block and allocates another. */
    bool is_watched = unlikely(heap_watcher) && !may_have_passed_unseen(block, size);
    bool has_run_out = is_watched && !count_down(size);
    if (is_watched)
        watcher_note_free(block);
    else
        watcher_note_resize(block, size);
    void *moved = unlikely(atomic_load_explicit(&attributes_are_in_use, memory_order_relaxed))
                      ? resize_with_attributes(block, size, caller)
                      : resize(block, size, caller);
    return is_watched ? show_to_watcher(moved, size, has_run_out, caller) : moved;
}

void *heap_move_small(void *block, size_t size, size_t old_size, const void *caller)
{
    struct bin *bin =
        bin_at(size <= MEDIUM_MAX ? scaled_class_of(block_growth(old_size, size)) : 0);
    void **top = bin_top(bin);
    if (!bin_has_block(bin, top) ||
        unlikely(atomic_load_explicit(&heap_watcher, memory_order_relaxed)))
        return heap_realloc_miss(block, size, caller);
    void *moved = memcpy(bin_pop(bin, top), block, min_size(old_size, size));
    heap_free(block);
    return moved;
}

size_t heap_usable_size_miss(const void *block, const void *caller)
{
    if (!block)
        return 0;
    heap_caller = caller;
    return heap_mode ? heap_mode->usable_size(block) : plain_usable_size(block);
}
