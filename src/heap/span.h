/*
 * A span is a run of pages in use: a block of equal items, or one large allocation.
 *
 *   S1  A span is at least a unit long, so at most one starts in any unit; that unit's slot in
 *       the range's table is its descriptor.
 *   S2  A block is whole units within one range. The role of each is its place in the block.
 *   S3  A large span starts at any page. Only the unit of its first page has a role.
 *   S4  Spans overlap neither each other nor free pages.
 */
#ifndef HEAP_SPAN_H
#define HEAP_SPAN_H

#include "heap/zone.h"

enum role { ROLE_NONE, ROLE_FIRST_OF_BLOCK, /* and the next units count on */ ROLE_LARGE = 255 };

/* What a collector may do with a span's contents. malloc makes only the first. */
enum block_kind { KIND_MALLOC, KIND_SCANNED, KIND_LEAF, KIND_COUNT };
enum { OTHER_KINDS = KIND_COUNT - 1 };

struct manager;

/* A block's fields are described in block.h. */
struct span {
    _Alignas(CACHE_LINE) char *start; /* const */
    _Atomic(struct manager *) owner;
    struct span *next, *previous;
    uint64_t *free_bits;
    union {
        uint64_t only_word;
        bool large_was_fresh; /* most of it was zero when it was handed out */
    };
    _Atomic uint64_t holes;
    union {
        uint32_t words_with_free;
        uint32_t large_pages;
    };
    uint16_t used;
    uint8_t class_id; /* const; 0 for a large span */
    uint8_t kind;     /* const */
};

enum { WORDS_PER_LINE = CACHE_LINE / sizeof(uint64_t) };

struct span_table {
    struct span spans[UNITS_PER_RANGE];
    uint64_t lines[LINES_PER_RANGE][WORDS_PER_LINE]; /* see bitmap_lines.h */
};

static inline size_t unit_number(const void *address)
{
    return (uintptr_t)address / UNIT_BYTES % UNITS_PER_RANGE;
}

static inline size_t role_of(const struct range *range, size_t unit)
{
    /* Acquire, pairs with span_enter(). */
    return atomic_load_explicit(&range->roles[unit], memory_order_acquire);
}

/* The descriptor to fill in for a span that will start at `start`. */
static inline struct span *span_slot(const void *start)
{
    return &range_of(start)->table->spans[unit_number(start)];
}

/* Lets lookups find the span, and stops them. */
void span_enter(struct span *span);
void span_leave(struct span *span);

struct run span_run(const struct span *span);

/* The block of an item that the caller holds; NULL if, freed twice, it has outlived it. */
static inline struct span *block_of(const void *item)
{
    const struct range *range = range_of(item);
    size_t unit = unit_number(item);
    size_t place = role_of(range, unit) - ROLE_FIRST_OF_BLOCK;
    return likely(place <= unit) ? &range->table->spans[unit - place] : NULL;
}

/* The span that contains `address`, which may be any value; NULL if none does. */
struct span *span_find(const void *address);

#endif
