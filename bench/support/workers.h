/* Threads that churn a live set each. Both forms return the CPU nanoseconds that churning took. */
#ifndef BENCH_WORKERS_H
#define BENCH_WORKERS_H

#include <stdint.h>

#include "live_set.h"
#include "row.h"

/* Each thread keeps to its own set, and so frees only what it allocated. */
uint64_t workers_run_apart(const struct row *row, struct live_set *sets);

/*
 * A server after Larson and Krishnan: a set stands for the state of some connections, and passes to
 * the next thread after each turn. About two frees in five are of another thread's block.
 */
uint64_t workers_run_rotating(const struct row *row, struct live_set *sets);

#endif
