/*
 * A span is a run of pages in use: a slab of equal blocks, or one large allocation.
 *
 *   S1  A span is at least a slice long, so at most one starts in any slice; that slice's slot in
 *       the segment's table is its descriptor.
 *   S2  A slab is whole slices within one segment. The role of each is its place in the slab.
 *   S3  A large span starts at any page. Only the slice of its first page has a role.
 *   S4  Spans overlap neither each other nor free pages.
 */
#ifndef HEAP_PAGE_SPAN_H
#define HEAP_PAGE_SPAN_H

#include "heap/page/page_map.h"

enum role { ROLE_NONE, ROLE_FIRST_OF_SLAB, /* and the next slices count on */ ROLE_LARGE = 255 };

/* What a collector may do with a span's contents. malloc makes only the first. */
enum block_kind {
    KIND_MALLOC,
    KIND_SCANNED,
    KIND_LEAF,
    /* The rest are for the stand-in for libgc. */
    KIND_TRACED, /* its last word tells where its pointers are */
    KIND_UNCOLLECTABLE,
    KIND_UNCOLLECTABLE_LEAF,
    KIND_COUNT
};
enum { OTHER_KINDS = KIND_COUNT - 1 };

static inline bool kind_is_leaf(enum block_kind kind)
{
    return kind == KIND_LEAF || kind == KIND_UNCOLLECTABLE_LEAF;
}

static inline bool kind_is_uncollectable(enum block_kind kind)
{
    return kind == KIND_UNCOLLECTABLE || kind == KIND_UNCOLLECTABLE_LEAF;
}

struct thread_heap;

/* A slab's fields are described in slab.h. */
struct span {
    _Alignas(CACHE_LINE) char *start; /* const */
    _Atomic(struct thread_heap *) owner;
    struct span *next, *previous;
    uint64_t *free_bits;
    uint64_t only_word;
    _Atomic uint64_t purged;
    union {
        uint32_t words_with_free;
        uint32_t large_pages;
    };
    uint16_t used : 14, list : 2;
    uint8_t class_id;                 /* const; 0 for a large span */
    uint8_t kind : 7, is_private : 1; /* const. A private heap is the owner of large spans too */
};

enum { WORDS_PER_LINE = CACHE_LINE / sizeof(uint64_t) };

struct span_table {
    struct span spans[SLICES_PER_SEGMENT];
    uint64_t lines[LINES_PER_SEGMENT][WORDS_PER_LINE]; /* see bitmap_lines.h */
};

static inline size_t slice_number(const void *address)
{
    return (uintptr_t)address / SLICE_BYTES % SLICES_PER_SEGMENT;
}

static inline size_t role_of(const struct segment *segment, size_t slice)
{
    /* Acquire, pairs with span_enter(). */
    return atomic_load_explicit(&segment->roles[slice], memory_order_acquire);
}

/* The descriptor to fill in for a span that will start at `start`. */
static inline struct span *span_slot(const void *start)
{
    return &segment_of(start)->table->spans[slice_number(start)];
}

/* Lets lookups find the span, and stops them. */
void span_enter(struct span *span);
void span_leave(struct span *span);

struct run span_run(const struct span *span);

/* The slab of a block that the caller holds; NULL if, freed twice, it has outlived it. */
static inline struct span *slab_of(const void *block)
{
    const struct segment *segment = segment_of(block);
    size_t slice = slice_number(block);
    size_t place = role_of(segment, slice) - ROLE_FIRST_OF_SLAB;
    return likely(place <= slice) ? &segment->table->spans[slice - place] : NULL;
}

/* The span that contains `address`, which may be any value; NULL if none does. */
struct span *span_find(const void *address);

#endif
