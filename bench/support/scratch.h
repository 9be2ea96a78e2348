/* Memory for a benchmark's own bookkeeping, which must not shape the heap under test. */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include <stddef.h>

/* Zeroed, and already resident so that no timed loop faults it in. Lasts until exit. */
void *scratch_array(size_t count, size_t item_size);

#endif
