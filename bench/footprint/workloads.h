/* The footprint workloads, by file. */
#ifndef BENCH_FOOTPRINT_WORKLOADS_H
#define BENCH_FOOTPRINT_WORKLOADS_H

#include "bench/support/row.h"

/* idle_threads.c */
void run_idle_threads(const struct row *row);

/* asleep.c: with one thread the owner frees; with two, another does while the owner sleeps. */
void run_asleep(const struct row *row);
void run_asleep_with_survivors(const struct row *row);

/* huge_buffer.c */
void run_huge_realloc(const struct row *row);
void run_untouched_calloc(const struct row *row);

#endif
