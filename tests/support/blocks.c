#include "tests/support/blocks.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/support/require.h"

const size_t tier_sizes[TIER_COUNT] = {MINI_SIZE, SMALL_SIZE, MEDIUM_SIZE, LARGE_SIZE, MAPPED_SIZE};

void *opaque(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

size_t opaque_size(size_t size)
{
    __asm__ volatile("" : "+r"(size));
    return size;
}

bool is_aligned(void *block, size_t alignment)
{
    return (uintptr_t)opaque(block) % alignment == 0;
}

bool holds_only(const void *block, unsigned char byte, size_t size)
{
    const unsigned char *bytes = opaque((void *)block);
    return size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void use_every_tier(void *(*allocate)(size_t), void (*release)(void *))
{
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        size_t size = tier_sizes[tier];
        char *block = allocate(size);
        REQUIRE_THAT(block, "%zu bytes were refused", size);
        block[0] = block[size - 1] = 1;
        release(opaque(block));
    }
}

struct block_set block_set_create(void *(*allocate)(size_t), void (*release)(void *), size_t size,
                                  size_t total_bytes)
{
    size_t count = total_bytes / size;
    void **blocks = mmap(NULL, count * sizeof *blocks, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    REQUIRE(blocks != MAP_FAILED);
    return (struct block_set){allocate, release, size, count, blocks};
}

static void allocate_missing(struct block_set *set, size_t bytes_to_fill)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->blocks[i])
            continue;
        set->blocks[i] = set->allocate(set->size);
        REQUIRE_THAT(set->blocks[i], "block %zu of %zu bytes was refused", i, set->size);
        memset(set->blocks[i], BLOCK_SET_BYTE, bytes_to_fill);
    }
}

void block_set_allocate(struct block_set *set)
{
    allocate_missing(set, 0);
}

void block_set_fill(struct block_set *set)
{
    allocate_missing(set, set->size);
}

void block_set_thin(struct block_set *set, size_t period)
{
    for (size_t i = 0; i < set->count; i++) {
        if ((i + 1) % period != 0) {
            set->release(set->blocks[i]);
            set->blocks[i] = NULL;
        }
    }
}

void block_set_free(struct block_set *set)
{
    block_set_thin(set, SIZE_MAX);
}

void block_set_destroy(struct block_set *set)
{
    block_set_free(set);
    munmap(set->blocks, set->count * sizeof *set->blocks);
}

bool block_set_is_intact(const struct block_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->blocks[i] && !holds_only(set->blocks[i], BLOCK_SET_BYTE, set->size))
            return false;
    }
    return true;
}
