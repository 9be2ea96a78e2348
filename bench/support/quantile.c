#include "quantile.h"

static size_t count_below(const uint64_t *samples, size_t count, uint64_t limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++)
        below += samples[i] < limit;
    return below;
}

/* Finds the answer bit by bit, since qsort would malloc a copy and so raise the peak RSS. */
uint64_t quantile(const uint64_t *samples, size_t count, double fraction)
{
    size_t rank = (size_t)(fraction * (double)count);
    uint64_t value = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit != 0; bit >>= 1)
        if (count_below(samples, count, value | bit) <= rank)
            value |= bit;
    return value;
}
