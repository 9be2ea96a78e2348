/* check.h: a flipped bit in any record of the heap is found, and named by its invariant. */
#include <scalemm.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "heap/api/sums.h"
#include "heap/cache/threads.h"
#include "heap/page/footprint.h"
#include "heap/page/mappings.h"
#include "tests/support/cmocka.h"

static struct span *slab, *large;
static struct segment *segment;
static struct thread_heap *heap;
static struct bin *bin;

static void make_heap(void)
{
    char *block = smm_malloc(64);
    smm_free(smm_malloc(64));
    slab = slab_of(block);
    segment = segment_of(block);
    heap = &thread_cache->heap;
    bin = &fast_state.bins[slab->class_id];
    large = span_find(smm_malloc(MIB / 4));
    mapping_create(MIB, PAGE_BYTES, KIND_MALLOC, false);
    mapping_create(MIB, PAGE_BYTES, KIND_MALLOC, false);
}

static void flip(void *field, size_t bit)
{
    ((unsigned char *)field)[bit / 8] ^= 1 << bit % 8;
}

static void expect_fault(const char *invariant, void *field, size_t bit)
{
    int log = memfd_create("log", 0);
    int saved_stderr = dup(STDERR_FILENO);
    dup2(log, STDERR_FILENO);
    flip(field, bit);
    size_t faults = smm_heap_check();
    flip(field, bit);
    dup2(saved_stderr, STDERR_FILENO);
    close(saved_stderr);

    char said[4096] = "";
    assert_true(pread(log, said, sizeof said - 1, 0) >= 0);
    close(log);
    if (faults == 0 || !strstr(said, invariant))
        fail_msg("wanted %s, got \"%s\"", invariant, said);
    assert_int_equal(smm_heap_check(), 0);
}

UNIT_TEST(slabs)
{
    expect_fault("B2:", &slab->class_id - 2, 0); /* the bit field `used` */
    expect_fault("B2:", slab->free_bits, 0);
    expect_fault("B2:", &slab->words_with_free, 20);
    expect_fault("B4:", &slab->purged, 0);
    expect_fault("B4:", block_slot(slab->start), 40);
    expect_fault("S2:", segment->lines_taken, 0);
}

UNIT_TEST(spans)
{
    expect_fault("S1:", &large->class_id, 8 + 6);
    expect_fault("S4:", &large->large_pages, 0);
    expect_fault("S2:", &segment->roles[SLICES_PER_SEGMENT / 2], 1);
}

UNIT_TEST(free_pages)
{
    expect_fault("F1:", &segment->dirty, page_number(slab->start));
    expect_fault("S4:", &segment->free, page_number(slab->start));
    expect_fault("F3:", &segment->free_count, 0);
    expect_fault("F3:", &page_counts.dirty, 0);
    expect_fault("F3:", &page_map.newest->free_index.nodes[2], 0);
}

UNIT_TEST(heaps)
{
    expect_fault("M1:", &slab->previous, 6);
    expect_fault("M2:", &heap->used_bytes, 0);
    expect_fault("M2:", &heap->partial_lists[slab->class_id].used, 0);
    expect_fault("M2:", &heap->large_spans, 0);
    expect_fault("T1:", &heap->span_cache.pages, 0);
}

UNIT_TEST(bins)
{
    expect_fault("B1:", bin->bottom, 4);
    expect_fault("B1:", &bin->multiplier, 0);
}

UNIT_TEST(mappings)
{
    expect_fault("D1:", &mapping_table.array->bytes, 40);
}

/* Counts are read while threads run, so they can show spans that are gone. */
static void totals_stay_in_order(void **unused)
{
    static struct heap_stats stats = {.tiers[TIER_LARGE] = {2, 8 * MIB, 8 * MIB}};
    (void)unused;
    sums_finish(&stats, &(struct page_counts){.mapped = PAGES_PER_SEGMENT});
    assert_in_range(stats.totals.resident_bytes, stats.totals.live_bytes,
                    stats.totals.mapped_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slabs),
        cmocka_unit_test(spans),
        cmocka_unit_test(free_pages),
        cmocka_unit_test(heaps),
        cmocka_unit_test(bins),
        cmocka_unit_test(mappings),
        cmocka_unit_test(totals_stay_in_order),
    };
    make_heap();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
