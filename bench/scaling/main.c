/* CPU time per operation, in pairs of rows of which the second is ten times the first. */
#include <stdint.h>
#include <stdlib.h>

#include "bench/support/blocks.h"
#include "bench/support/clock.h"
#include "bench/support/live_set.h"
#include "bench/support/workers.h"

enum { BURST_BLOCKS = 1000, SIZE_SAMPLES = 100000 };

static void report_each(const char *name, uint64_t nanoseconds, size_t operations)
{
    report_figure(name, (double)nanoseconds / (double)operations, "ns");
}

static size_t mean_size(struct size_range sizes)
{
    struct random random = random_seeded(0);
    size_t total = 0;
    for (size_t i = 0; i < SIZE_SAMPLES; i++)
        total += random_size(&random, sizes);
    return total / SIZE_SAMPLES;
}

/*
 * Replaces blocks from all over the heap. They are gathered outside the timed part, because the
 * cache misses in our own table grow with the heap and are not the allocator's.
 */
static uint64_t replace_burst(struct live_set *heap, struct live_set *burst)
{
    size_t spacing = heap->count / BURST_BLOCKS;
    void **places[BURST_BLOCKS];
    for (size_t i = 0; i < BURST_BLOCKS; i++) {
        places[i] = &heap->blocks[i * spacing + random_below(&heap->random, spacing)];
        burst->blocks[i] = *places[i];
    }
    uint64_t start = thread_cpu_ns();
    live_set_drain(burst);
    live_set_fill(burst);
    uint64_t elapsed = thread_cpu_ns() - start;
    for (size_t i = 0; i < BURST_BLOCKS; i++)
        *places[i] = burst->blocks[i];
    return elapsed;
}

static void time_replacing(struct live_set *heap, size_t operations)
{
    struct live_set burst = live_set_create(BURST_BLOCKS, heap->sizes, 1);
    uint64_t elapsed = 0;
    size_t done = 0;
    for (; done < operations; done += BURST_BLOCKS)
        elapsed += replace_burst(heap, &burst);
    report_each("replace", elapsed, done);
}

static void time_every_block(const char *name, void (*step)(struct live_set *),
                             struct live_set *heap)
{
    uint64_t start = thread_cpu_ns();
    step(heap);
    report_each(name, thread_cpu_ns() - start, heap->count);
}

static void run_heap(const struct row *row)
{
    size_t count = row->bytes / mean_size(row->sizes) + BURST_BLOCKS;
    struct live_set heap = live_set_create(count, row->sizes, 0);
    time_every_block("fill", live_set_fill, &heap);
    time_replacing(&heap, row->operations);
    time_every_block("drain", live_set_drain, &heap);
}

static void run_apart(const struct row *row)
{
    report_each("replace", workers_run_apart(row, live_sets_create(row)), row->operations);
}

static void run_server(const struct row *row)
{
    report_each("replace", workers_run_rotating(row, live_sets_create(row)), row->operations);
}

/* Each thread does the same work in both rows of a pair. */
static const struct row rows[] = {
    {"heap/1g", run_heap, {16, 4 * KIB}, 2 * MILLION, .bytes = GIB},
    {"heap/10g", run_heap, {16, 4 * KIB}, 2 * MILLION, .bytes = 10 * GIB},
    {"threads/16", run_apart, {8, KIB}, 5 * MILLION, .blocks = 1000, .threads = 16},
    {"threads/160", run_apart, {8, KIB}, 50 * MILLION, .blocks = 1000, .threads = 160},
    {"server/16", run_server, {8, KIB}, 2 * MILLION, .blocks = 2000, .threads = 16},
    {"server/160", run_server, {8, KIB}, 20 * MILLION, .blocks = 2000, .threads = 160},
    {0},
};

int main(int argc, char **argv)
{
    return row_main(argc, argv, rows);
}
