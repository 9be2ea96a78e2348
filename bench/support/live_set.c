#include "live_set.h"

#include <stdlib.h>

#include "blocks.h"
#include "scratch.h"

/* The loops work on a copy of the set: it stays in registers, and off lines that threads share. */

struct live_set live_set_create(size_t count, struct size_range sizes, uint64_t seed)
{
    return (struct live_set){
        .blocks = scratch_array(count, sizeof(void *)),
        .count = count,
        .sizes = sizes,
        .random = random_seeded(seed),
    };
}

struct live_set *live_sets_create(const struct row *row)
{
    struct live_set *sets = scratch_array(row->threads, sizeof *sets);
    for (size_t i = 0; i < row->threads; i++)
        sets[i] = live_set_create(row->blocks, row->sizes, i);
    return sets;
}

void live_set_fill(struct live_set *set)
{
    struct live_set copy = *set;
    for (size_t i = 0; i < copy.count; i++)
        copy.blocks[i] = malloc_touched(random_size(&copy.random, copy.sizes));
    set->random = copy.random;
}

void live_set_churn(struct live_set *set, size_t operations)
{
    struct live_set copy = *set;
    for (size_t i = 0; i < operations; i++) {
        void **place = &copy.blocks[random_below(&copy.random, copy.count)];
        free(*place);
        *place = malloc_touched(random_size(&copy.random, copy.sizes));
    }
    set->random = copy.random;
}

void live_set_drain(struct live_set *set)
{
    struct live_set copy = *set;
    for (size_t i = 0; i < copy.count; i++)
        free(copy.blocks[i]);
}
