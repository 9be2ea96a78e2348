/*
 * jemalloc's *allocx family. Libraries that find these names use them on malloc's blocks, so they
 * go through libc's names, and reach whichever malloc is in charge, unless the flags need ours.
 */
#include <scalemm.h>
#include <string.h>

#include "heap/api/checker.h"
#include "heap/api/compaction.h"
#include "heap/api/detour.h"
#include "heap/api/fast_paths.h"
#include "heap/api/private_heap.h"
#include "heap/api/slow_paths.h"
#include "os/process.h"
#include "preload/jemalloc_arenas.h"

static size_t alignment_of(int flags)
{
    return max_size((size_t)1 << (flags & MALLOCX_ALIGNMENT_BITS), MIN_ALIGNMENT);
}

/* The heap that the flags name, or `otherwise` if they name no arena. */
static struct smm_heap *heap_of(int flags, struct smm_heap *otherwise)
{
    unsigned arena = (unsigned)flags >> MALLOCX_ARENA_SHIFT;
    return arena ? jemalloc_heap(arena - 1) : otherwise;
}

static bool is_in_charge(void)
{
    static _Atomic int answer; /* 1 or -1, once known */
    if (unlikely(answer == 0))
        answer = smm_is_active() ? 1 : -1;
    return answer > 0;
}

/* An arena's block is ours, whichever malloc is in charge. */
static bool is_ours_alone(const void *block)
{
    return unlikely(!is_in_charge()) && smm_owns(block);
}

static size_t usable_size(const void *block)
{
    return is_ours_alone(block) ? smm_usable_size(block) : malloc_usable_size((void *)block);
}

/* A program that compacts its heap passes this, to free into slabs and take from the fullest. */
static bool passes_cache(int flags)
{
    return unlikely((flags & MALLOCX_TCACHE_BITS) == MALLOCX_TCACHE_NONE) && is_in_charge();
}

static char *clear_from(char *block, size_t offset)
{
    if (block)
        memset(block + offset, 0, usable_size(block) - offset);
    return block;
}

size_t nallocx(size_t size, int flags)
{
    if (unlikely(!thread_cache))
        heap_start();
    size_t alignment = alignment_of(flags);
    size_t padding = heap_padding();
    if (size > PTRDIFF_MAX - SEGMENT_BYTES || alignment > PTRDIFF_MAX)
        return 0;
    if (heap_checker) /* a checked block has no more than was asked for */
        return max_size(size, 1);
    if (size + padding > MEDIUM_MAX || alignment > MEDIUM_MAX)
        return align_up(max_size(size + padding, SLICE_BYTES), os_page_size()) - padding;
    return class_size(aligned_class_of(size + padding, alignment)) - padding;
}

/* calloc leaves a large block's fresh pages untouched. Ours is zero to its end, and on a page. */
static void *allocate_ordinary(size_t size, size_t alignment, int flags, const void *caller)
{
    if (flags & MALLOCX_ZERO && size > MEDIUM_MAX && alignment <= PAGE_BYTES && !heap_checker) {
        void *block = calloc(1, size);
        if (!block || smm_owns(block))
            return block;
        free(block);
    }
    void *block = passes_cache(flags) ? allocate_past_bins(size, alignment, caller)
                                      : memalign(alignment, size);
    return flags & MALLOCX_ZERO ? clear_from(block, 0) : block;
}

/* A large block comes out longer if the pages at hand are, and nallocx cannot know that. */
static void *trimmed(void *block, size_t size)
{
    size_t usable = smm_owns(block) ? heap_usable_size(block) : 0;
    if (usable > size && plain_resize_in_place(block, size))
        detour_count_resize(0, size - usable);
    return block;
}

static NEVER_INLINE void *allocate(struct smm_heap *heap, size_t size, int flags,
                                   const void *caller)
{
    size_t alignment = alignment_of(flags);
    bool is_large = size + heap_padding() > MEDIUM_MAX || alignment > MEDIUM_MAX;
    size = is_large ? nallocx(size, flags) ?: SIZE_MAX : size;
    struct smm_heap *bound = heap ? NULL : bound_heap();
    if (bound)
        detour_bind(NULL);
    void *block = heap ? private_allocate(heap, size, alignment, flags & MALLOCX_ZERO, caller)
                       : allocate_ordinary(size, alignment, flags, caller);
    if (bound)
        detour_bind(bound);
    return is_large ? trimmed(block, size) : block;
}

void *mallocx(size_t size, int flags)
{
    if (likely(flags == 0 && size < MEDIUM_MAX))
        return malloc(size);
    struct smm_heap *heap = heap_of(flags, bound_heap());
    bool is_simple =
        heap && size < MEDIUM_MAX && !(flags & (MALLOCX_ALIGNMENT_BITS | MALLOCX_ZERO));
    return is_simple ? private_malloc(heap, size, HEAP_CALLER)
                     : allocate(heap, size, flags, HEAP_CALLER);
}

/* Shrinking never fails. */
static void *move(char *block, size_t old_size, size_t size, struct smm_heap *heap, int flags,
                  bool must_move, const void *caller)
{
    size_t alignment = alignment_of(flags);
    bool fits = !must_move && is_aligned(block, alignment) && size <= old_size;
    if (fits && (max_size(size, alignment) >= old_size / 2 ||
                 plain_renew_if_altered(block, size, old_size)))
        return block;
    void *moved = allocate(heap, size, flags & ~MALLOCX_ZERO, caller);
    if (!moved)
        return fits ? block : NULL;
    memcpy(moved, block, min_size(old_size, size));
    dallocx(block, flags);
    return moved;
}

void *rallocx(void *block, size_t size, int flags)
{
    size = max_size(size, 1);
    __typeof__(realloc) *resize = is_ours_alone(block) ? smm_realloc : realloc;
    if (likely(flags == 0))
        return resize(block, size);
    size_t old_size = usable_size(block);
    uintptr_t old_place = (uintptr_t)block;
    struct smm_heap *old_heap = smm_owns(block) ? smm_heap_of(block) : NULL;
    struct smm_heap *heap = heap_of(flags, old_heap);
    bool stays_on_a_page =
        !heap_checker && smm_owns(block) && min_size(old_size, size) > MEDIUM_MAX;
    void *moved =
        alignment_of(flags) <= (stays_on_a_page ? PAGE_BYTES : MIN_ALIGNMENT) && heap == old_heap
            ? resize(block, size)
            : move(block, old_size, size, heap, flags, heap != old_heap, HEAP_CALLER);
    bool has_new_bytes = (uintptr_t)moved != old_place || size > old_size;
    return flags & MALLOCX_ZERO && has_new_bytes ? clear_from(moved, min_size(old_size, size))
                                                 : moved;
}

/* Under a mode it declines, as it always may. A large block stays large. */
size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    size_t old_size = usable_size(block);
    size_t most = size + min_size(extra, excess(PTRDIFF_MAX - SEGMENT_BYTES, size));
    size_t longest = nallocx(max_size(most, MEDIUM_MAX + 1), 0),
           shortest = nallocx(max_size(size, MEDIUM_MAX + 1), 0);
    if (heap_mode || old_size <= MEDIUM_MAX || longest == 0 || !smm_owns(block))
        return old_size;
    if (longest != old_size && !plain_resize_in_place(block, longest) && shortest > old_size &&
        shortest < longest)
        plain_resize_in_place(block, shortest);
    size_t usable = usable_size(block);
    if (flags & MALLOCX_ZERO && usable > old_size)
        clear_from(block, old_size);
    if (usable != old_size)
        detour_count_resize(old_size, usable);
    return usable;
}

size_t sallocx(const void *block, int flags)
{
    (void)flags;
    return usable_size(block);
}

void dallocx(void *block, int flags)
{
    if (block && passes_cache(flags)) {
        heap_caller = HEAP_CALLER;
        free_past_bins(block);
    } else {
        (is_ours_alone(block) ? smm_free : free)(block);
    }
}

void sdallocx(void *block, size_t size, int flags)
{
    (void)size;
    dallocx(block, flags);
}
