/*
 * A bin is a thread's stack of free blocks of one class: [bottom, top), with room up to `limit`.
 *
 * Only its thread pushes and pops, and it is whole after every instruction, so that a fork or a
 * collector may find the thread anywhere. Another thread may raise the bottom (eviction.h), even
 * past the top for a moment. A bin of zeros is closed: it has no block and no room.
 * Programs built with <scalemm/inline.h> have this layout compiled in.
 */
#ifndef HEAP_CACHE_BIN_H
#define HEAP_CACHE_BIN_H

#include "heap/base/size_class.h"
#include "heap/slab/block_table.h"
#include "os/cpu.h"

enum { MOST_BLOCKS_IN_BIN = 4096 };

struct bin {
    _Atomic(void **) top;
    void **bottom, **limit; /* change under the cache's lock */
    uint64_t multiplier;    /* the class's, at hand; see block_table.h */
};

_Static_assert(sizeof(struct bin) == CLASS_SCALE, "a scaled class is a bin's offset");

extern INTERNAL _Thread_local struct fast_state {
    struct bin *bins; /* by class; closed_bins if the thread has none, or a mode has taken over */
    size_t countdown; /* bytes to allocate before the next look at the clock */
    size_t countdown_start;
} fast_state;

/* Each is both empty and full, so nothing writes to them. */
extern INTERNAL const struct bin constant_bins[CLASS_COUNT];
#define closed_bins ((struct bin *)constant_bins)

#define SHORTEST_COUNTDOWN KIB
#define LONGEST_COUNTDOWN LARGEST_LOOKED_UP

/*
 * If it returns true, the size can be looked up: so the clock costs no more than a test of the
 * size. Otherwise the countdown is at 0, for the miss to see.
 */
static ALWAYS_INLINE bool count_down(size_t size)
{
    if (likely(!subtract_borrows(&fast_state.countdown, size)))
        return true;
    fast_state.countdown = 0;
    return false;
}

/* Aims this thread's fast paths at these bins, and its inlined ones at closed bins. */
void bins_aim(struct bin *bins);

static inline struct bin *bin_in(struct bin *bins, size_t scaled_class)
{
    return (struct bin *)((char *)bins + scaled_class);
}

static inline struct bin *bin_at(size_t scaled_class)
{
    return bin_in(fast_state.bins, scaled_class);
}

static inline void **bin_top(const struct bin *bin)
{
    return atomic_load_explicit(&bin->top, memory_order_relaxed);
}

/* Release, pairs with bin_visit(); it also keeps a push's or pop's steps in their order. */
static inline void bin_set_top(struct bin *bin, void **top)
{
    atomic_store_explicit(&bin->top, top, memory_order_release);
}

static inline size_t bin_count(const struct bin *bin)
{
    return bin_top(bin) - bin->bottom;
}

/* The count for any thread, with no lock. A bin that is moving to another array counts as empty. */
RACY __attribute__((unused)) static size_t bin_glimpse(const struct bin *bin)
{
    size_t count = ((uintptr_t)bin_top(bin) - (uintptr_t)bin->bottom) / sizeof(void *);
    return count <= MOST_BLOCKS_IN_BIN ? count : 0;
}

/* For an eviction. The fast paths read it with no lock. */
RACY __attribute__((unused)) static void bin_move_bottom(struct bin *bin, ptrdiff_t slots)
{
    *(void **volatile *)&bin->bottom = bin->bottom + slots;
}

static inline size_t bin_capacity(const struct bin *bin)
{
    return bin->limit - bin->bottom;
}

static ALWAYS_INLINE bool bin_has_block(const struct bin *bin, void **top)
{
    return likely(top > bin->bottom);
}

/* `top` is the bin's, and is above its bottom. */
static ALWAYS_INLINE void *bin_pop(struct bin *bin, void **top)
{
    void *block = top[-1];
    bin_set_top(bin, top - 1);
    __asm__("" : "+r"(block)); /* gcc then loads it straight into the register that it returns */
    *mark_place(block) = 0;
    return block;
}

/* `top` is the bin's, and is below its limit. */
static ALWAYS_INLINE void bin_push(struct bin *bin, void **top, void *block)
{
    *top = block;
    bin_set_top(bin, top + 1);
    /* A collector does not look above the top, so until here a register must hold the block. */
    __asm__ volatile("" : : "r"(block) : "memory");
}

/*
 * For any thread, under the lock of the bin's cache. The owner may go on pushing and popping:
 * each block seen was in the bin at some time during the call. Stops when `visit` returns true.
 */
bool bin_visit(const struct bin *bin, bool (*visit)(void *block, void *context), void *context);

#endif
