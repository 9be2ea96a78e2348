/* Buffers that grow in turn, so that each may find another in its way, and start over when full. */
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/random.h"
#include "bench/support/scratch.h"
#include "shim.h"
#include "workloads.h"

enum { LONGEST_APPEND = 64 };

enum growth { BY_APPENDING, BY_HALF };

struct buffer {
    void *bytes;
    size_t size;
};

static inline void grow_buffers(const struct row *row, enum growth growth)
{
    struct buffer *buffers = scratch_array(row->blocks, sizeof *buffers);
    struct random random = random_seeded(0);
    timer_start();
    for (size_t left = row->operations; left > 0; left--) {
        struct buffer *buffer = &buffers[random_below(&random, row->blocks)];
        size_t step =
            growth == BY_HALF ? buffer->size / 2 : 1 + random_below(&random, LONGEST_APPEND);
        size_t size = buffer->size + step;
        if (buffer->size == 0 || size > row->sizes.max) {
            free(buffer->bytes);
            *buffer = (struct buffer){0};
            size = row->sizes.min;
        }
        *buffer = (struct buffer){realloc_touched(buffer->bytes, buffer->size, size), size};
    }
    timer_stop();
    for (size_t i = 0; i < row->blocks; i++)
        free(buffers[i].bytes);
    report_idle_rss();
}

void run_appending(const struct row *row)
{
    grow_buffers(row, BY_APPENDING);
}

void run_growing_by_half(const struct row *row)
{
    grow_buffers(row, BY_HALF);
}
