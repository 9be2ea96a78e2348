/* A fixed number of live blocks of random sizes, used by one thread at a time. */
#ifndef BENCH_LIVE_SET_H
#define BENCH_LIVE_SET_H

#include <stddef.h>
#include <stdint.h>

#include "random.h"
#include "row.h"

struct live_set {
    void **blocks;
    size_t count;
    struct size_range sizes;
    struct random random;
};

/* A set with room for `count` blocks, holding none. */
struct live_set live_set_create(size_t count, struct size_range sizes, uint64_t seed);

/* One empty set for each of the row's threads, all seeded differently. */
struct live_set *live_sets_create(const struct row *row);

/* Allocates every block of an empty set. */
void live_set_fill(struct live_set *set);

/* Frees a random block of a full set and allocates another in its place, `operations` times. */
void live_set_churn(struct live_set *set, size_t operations);

/* Frees every block, in the order of their places. */
void live_set_drain(struct live_set *set);

#endif
