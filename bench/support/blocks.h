/* Allocating as a program does: the result is checked, written to, and cannot be optimized away. */
#ifndef BENCH_BLOCKS_H
#define BENCH_BLOCKS_H

#include <stddef.h>
#include <stdlib.h>

#include "row.h"

/* The compiler must assume that `block` is read and written here. Emits no instruction. */
static inline void escape(const void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
}

static inline void *checked(void *block)
{
    if (__builtin_expect(block == NULL, 0))
        fail("allocation");
    return block;
}

/*
 * Writes to both ends and to every page between. That pays for the allocator's choice of address in
 * page faults and cache misses, where a memset would mostly time the memory bus.
 */
static inline void touch(void *block, size_t size)
{
    char *bytes = block;
    bytes[0] = 1;
    for (size_t offset = 4 * KIB; offset < size; offset += 4 * KIB)
        bytes[offset] = 1;
    bytes[size - 1] = 1;
    escape(block);
}

static inline void *malloc_touched(size_t size)
{
    void *block = checked(malloc(size));
    touch(block, size);
    return block;
}

static inline void *calloc_touched(size_t size)
{
    void *block = checked(calloc(1, size));
    touch(block, size);
    return block;
}

/* Grows `block` and writes to the new part. */
static inline void *realloc_touched(void *block, size_t old_size, size_t new_size)
{
    char *grown = checked(realloc(block, new_size));
    touch(grown + old_size, new_size - old_size);
    return grown;
}

#endif
