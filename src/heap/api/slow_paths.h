/*
 * The heap's four operations in full, for every size and state. fast_paths.h has their fast paths.
 * A failure returns NULL and sets errno to ENOMEM; nothing else changes errno.
 */
#ifndef HEAP_API_SLOW_PATHS_H
#define HEAP_API_SLOW_PATHS_H

#include "heap/api/identify.h"
#include "heap/cache/takeover.h"
#include "heap/cache/threads.h"

/* Where this thread's misses go, which detour.h can change; NULL for the plain heap. */
static inline const struct heap_mode *current_paths(void)
{
    const struct cache *cache = thread_cache;
    return unlikely(cache && cache->detour) ? cache->detour : heap_mode;
}

/* `alignment` is a power of two. */
void *plain_allocate(size_t size, size_t alignment, bool zeroed);

/* For a kind other than malloc's. `size` includes the padding, and all of the block is zero. */
void *plain_allocate_kind(size_t size, enum block_kind kind);

/* Frees a block of any kind that has been identified. */
void plain_release(void *block, const struct allocation *allocation);

/* In these `block` is not NULL, and `size` is not 0. */
void plain_free(void *block);
void *plain_resize(void *block, size_t size);
size_t plain_usable_size(const void *block);

/* Only a large block can be. No mode is told, so under one this is for trimming a new block. */
bool plain_resize_in_place(void *block, size_t size);

/*
 * Before copying a block that may be shrinking, or filling one that is freed. If it lies in a large
 * one that the program has altered, all but its first `kept` bytes get new pages, and it must stay.
 */
bool plain_renew_if_altered(void *block, size_t kept, size_t bytes);

/* Takes the outer lock, which cache_leave(thread_cache) releases. Returns the thread's heap. */
struct thread_heap *enter_for_pages(void);

/* They pass the blocks of other kinds to these, which the library's wiring defines. */
void heap_on_free_of_kind(void *block, struct allocation allocation);
void *heap_on_resize_of_kind(void *block, struct allocation allocation, size_t size);

/* private_heap.c defines this one. */
void *private_resize(void *block, struct allocation allocation, size_t size);

#endif
