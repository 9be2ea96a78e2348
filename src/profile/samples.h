/* Remembers the sampled blocks until they are freed. */
#ifndef PROFILE_SAMPLES_H
#define PROFILE_SAMPLES_H

#include "heap/base/geometry.h"
#include "profile/own_ledger.h"
#include "profile/sample_store.h"

/* The mean distance between the samples that there are; 0 for none. */
extern INTERNAL _Atomic size_t sampling_bytes;

/* How many blocks a sample stands for. */
double sample_weight(const struct sample *sample);

/* Counts the samples that start in each page, so that most frees need no lock. */
struct sample_filter {
    _Atomic uint32_t *slots;
    size_t mask;
};

extern INTERNAL struct sample_filter sample_filter;

void samples_start(void);

static inline _Atomic uint32_t *sample_filter_slot(const void *block)
{
    return &sample_filter.slots[(uintptr_t)block / PAGE_BYTES & sample_filter.mask];
}

/* Relaxed: a thread that holds a block was given it after it was counted. */
static ALWAYS_INLINE bool may_be_sample(const void *block)
{
    return atomic_load_explicit(sample_filter_slot(block), memory_order_relaxed) != 0;
}

/* With no lock held, for a new block. */
void samples_add(const void *block, size_t size, uint32_t stack, bool is_ignored);

/* With no lock held, before the block is freed. The result's block is 0 if it was no sample. */
struct sample samples_remove(const void *block);

/* With no lock held, for what samples_remove() returned, if the block stays after all. */
void samples_put_back(struct sample sample);

/* With no lock held, for a block of a size class that is resized in place. It keeps its weight. */
void samples_resize(const void *block, size_t size);

/* With no lock held, for any block. */
void samples_ignore(const void *block);

/* The rest need profile_lock. */

/* Visits those that the program has ignored. */
void samples_each_ignored(void (*visit)(uintptr_t block, void *context), void *context);

void samples_remove_dead(bool (*is_dead)(uintptr_t block, const void *context),
                         const void *context);

#endif
