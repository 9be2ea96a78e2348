#ifndef BENCH_QUANTILE_H
#define BENCH_QUANTILE_H

#include <stddef.h>
#include <stdint.h>

/* The sample that `fraction` of the others lie below, for 0 <= fraction < 1. Does not allocate. */
uint64_t quantile(const uint64_t *samples, size_t count, double fraction);

#endif
