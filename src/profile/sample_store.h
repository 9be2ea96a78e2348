/*
 * Samples by their blocks' addresses. Needs profile_lock.
 *
 * A hash table has the few. Where every block is one, that would miss the cache at each call, so
 * small blocks have a word in an array for their part of the heap, which is as warm as they are.
 */
#ifndef PROFILE_SAMPLE_STORE_H
#define PROFILE_SAMPLE_STORE_H

#include "os/compiler.h"

enum { GENERATION_BITS = 18 };

struct sample {
    uintptr_t block;        /* 0 for none */
    size_t size : 48;       /* as requested */
    size_t first_size : 16; /* with which it was chosen, if it has been resized since; else 0 */
    uint32_t stack;         /* its number in stacks.h; 0 for a block that is only ignored */
    uint32_t generation : GENERATION_BITS; /* of the ledger in which it counts */
    uint32_t is_ignored : 1;               /* the program has said that it is no leak */
};

struct sample samples_find(uintptr_t block);

/* For a block that has none. False when out of memory. */
bool sample_store_put(const struct sample *sample, bool is_one_of_all);

struct sample sample_store_take(uintptr_t block);

/* Asks about each, and removes those for which `keep` returns false. */
void sample_store_filter(bool (*keep)(struct sample sample, void *context), void *context);

#endif
