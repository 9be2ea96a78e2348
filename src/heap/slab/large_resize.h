/* Resizes a large block in place, by mremap or by a copy. The locks are as in large.h. */
#ifndef HEAP_SLAB_LARGE_RESIZE_H
#define HEAP_SLAB_LARGE_RESIZE_H

#include "heap/slab/large.h"

/* For malloc's kind. The block stays a large one, and NULL leaves it as it was. */
void *large_resize(struct thread_heap *heap, struct large old, size_t size);

/* Whether it has to stay where it is as it shrinks, however far. */
bool large_is_pinned(struct large large);

/* To exactly the pages that `size` needs. False if it would have to move. */
bool large_resize_in_place(struct thread_heap *heap, struct large large, size_t size);

#endif
