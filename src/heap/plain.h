/*
 * The heap's four operations in full, for every size and state. heap.h has their fast paths.
 * A failure returns NULL and sets errno to ENOMEM; nothing else changes errno.
 */
#ifndef HEAP_PLAIN_H
#define HEAP_PLAIN_H

#include <stdbool.h>
#include <stddef.h>

/* `alignment` is a power of two. */
void *plain_allocate(size_t size, size_t alignment, bool zeroed);

/* In these `block` is not NULL, and `size` is not 0. */
void plain_free(void *block);
void *plain_resize(void *block, size_t size);
size_t plain_usable_size(const void *block);

#endif
