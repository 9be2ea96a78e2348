/*
 * How a mode takes over the heap without costing the plain one an instruction.
 *
 * Under a mode every thread's fast path sees closed bins, so each call misses, and the first thing
 * that a miss does is to ask the mode. The mode may keep caches of its own, and reaches the heap
 * through plain.h, which still uses the thread's real bins.
 */
#ifndef HEAP_MODE_H
#define HEAP_MODE_H

#include "os/compiler.h"

/* As their namesakes in plain.h. */
struct heap_mode {
    void *(*allocate)(size_t size, size_t alignment, bool zeroed);
    void (*free)(void *block);
    void *(*resize)(void *block, size_t size);
    size_t (*usable_size)(const void *block);
};

/* NULL for the plain heap. */
extern INTERNAL const struct heap_mode *heap_mode;

/* For good, and before a second thread uses the heap. Blocks from before stay valid. */
void heap_take_over(const struct heap_mode *mode);

#endif
