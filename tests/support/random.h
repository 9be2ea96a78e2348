/* Repeatable random numbers. TEST_SEED in the environment chooses another sequence. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdint.h>
#include <stdlib.h>

struct random {
    uint64_t state;
};

/* Different streams give unrelated numbers. */
static inline struct random random_create(uint64_t stream)
{
    const char *seed = getenv("TEST_SEED");
    return (struct random){(seed ? strtoull(seed, NULL, 0) : 0) ^ (stream << 32)};
}

/* SplitMix64. */
static inline size_t random_below(struct random *random, size_t bound)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return (bits ^ (bits >> 31)) % bound;
}

/* A size of any tier. Larger ones are rarer, and some lie just beside a power of two. */
static inline size_t random_size(struct random *random)
{
    static const struct {
        size_t percentile; /* in hundredths */
        size_t limit;
    } shares[] = {
        {5500, 256}, {8000, 2 << 10}, {9400, 32 << 10}, {9950, 1 << 20}, {10000, 64 << 20}};

    size_t draw = random_below(random, 10000);
    size_t share = 0;
    while (draw >= shares[share].percentile)
        share++;
    size_t size = 1 + random_below(random, shares[share].limit);
    if (size < 4 || random_below(random, 8) != 0)
        return size;
    size_t power_above = (size_t)2 << (63 - __builtin_clzll(size - 1));
    return power_above - 1 + random_below(random, 3);
}

#endif
