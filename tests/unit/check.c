/* check.h: a flipped bit in any record of the heap is found, and named by its invariant. */
#include <scalemm.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "heap/free_pages.h"
#include "heap/mappings.h"
#include "heap/threads.h"
#include "tests/support/cmocka.h"

static struct span *block, *large;
static struct range *range;
static struct manager *manager;
static struct bin *bin;

static void make_heap(void)
{
    char *item = smm_malloc(64);
    smm_free(smm_malloc(64));
    block = block_of(item);
    range = range_of(item);
    manager = &thread_cache->manager;
    bin = &thread_bins[block->class_id];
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

UNIT_TEST(blocks)
{
    expect_fault("B2:", &block->used, 0);
    expect_fault("B2:", block->free_bits, 0);
    expect_fault("B2:", &block->words_with_free, 20);
    expect_fault("B4:", &block->holes, 0);
    expect_fault("B4:", item_slot(block->start), 40);
    expect_fault("S2:", range->lines_taken, 0);
}

UNIT_TEST(spans)
{
    expect_fault("S1:", &large->kind, 7);
    expect_fault("S4:", &large->large_pages, 0);
    expect_fault("S2:", &range->roles[UNITS_PER_RANGE / 2], 1);
}

UNIT_TEST(free_pages)
{
    expect_fault("F1:", &range->dirty, page_number(block->start));
    expect_fault("F1:", &range->blank, PAGES_PER_RANGE / 2);
    expect_fault("S4:", &range->free, page_number(block->start));
    expect_fault("F3:", &range->free_count, 0);
    expect_fault("F3:", &page_counts.dirty, 0);
    expect_fault("F3:", &zones.first->free_index.nodes[2].longest, 0);
}

UNIT_TEST(managers)
{
    expect_fault("M1:", &block->previous, 6);
    expect_fault("M2:", &manager->used_bytes, 0);
    expect_fault("M2:", &manager->shelves[block->class_id].used, 0);
    expect_fault("M2:", &manager->large_spans, 0);
    expect_fault("T1:", &manager->stash.pages, 0);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks),   cmocka_unit_test(spans), cmocka_unit_test(free_pages),
        cmocka_unit_test(managers), cmocka_unit_test(bins),  cmocka_unit_test(mappings),
    };
    make_heap();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
