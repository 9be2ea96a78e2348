/* slab.h, span.h, purged_pages.h and bitmap_lines.h, on pages straight from the page heap. */
#include <string.h>

#include "heap/cache/threads.h"
#include "heap/page/footprint.h"
#include "heap/slab/bitmap_lines.h"
#include "heap/slab/purged_pages.h"
#include "os/process.h"
#include "tests/support/cmocka.h"
#include "tests/support/random.h"

static void *blocks[SLICE_BYTES / MIN_ALIGNMENT];

static struct span *create_full(size_t class_id)
{
    struct page_request request = {.pages = size_classes[class_id].slab_bytes / PAGE_BYTES};
    struct span *slab = slab_create(pages_take(&request).start, class_id, KIND_MALLOC, NULL, false);
    slab_take(slab, blocks, size_classes[class_id].capacity);
    return slab;
}

static bool put(struct span *slab, void **first, size_t count)
{
    return slab_put(slab, &size_classes[slab->class_id], &first, first + count);
}

static void destroy(struct span *slab)
{
    struct run run = slab_destroy(slab);
    pages_give(&run, 1);
}

UNIT_TEST(blocks_come_lowest_first_and_lead_back_to_their_slab)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct span *slab = create_full(class_id);
        size_t capacity = size_classes[class_id].capacity;
        for (size_t index = 0; index < capacity; index++) {
            char *block = blocks[capacity - 1 - index];
            assert_ptr_equal(block, slab->start + index * class_size(class_id));
            assert_int_equal(slab_block_index(slab, block), index);
            assert_ptr_equal(slab_of(block), slab);
            assert_ptr_equal(span_find(block + class_size(class_id) - 1), slab);
        }
        destroy(slab);
        assert_null(span_find(blocks[0]));
        assert_int_equal(block_entry(blocks[0]), 0);
    }
}

UNIT_TEST(the_lowest_freed_block_is_reused_and_none_is_freed_twice)
{
    struct span *slab = create_full(class_of(48));
    assert_true(put(slab, (void *[]){blocks[5], blocks[300], blocks[7]}, 3));
    assert_false(put(slab, &blocks[7], 1));
    assert_int_equal(slab_free_count(slab), 3);
    void *taken;
    slab_take(slab, &taken, 1);
    assert_ptr_equal(taken, blocks[300]);
    destroy(slab);
}

static size_t purge_free_pages(struct span *slab)
{
    uint64_t pages = slab_purgeable_pages(slab) & ~slab_purged_pages(slab);
    if (pages) {
        slab_begin_purge(slab, pages);
        slab_finish_purge(slab, pages);
    }
    return count_bits(pages);
}

UNIT_TEST(purging_spares_the_pages_of_a_survivor)
{
    size_t class_id = class_of(1000);
    size_t capacity = size_classes[class_id].capacity;
    struct span *slab = create_full(class_id);
    memset(slab->start, 1, size_classes[class_id].slab_bytes);
    assert_true(put(slab, blocks, capacity - 1));
    size_t pages = excess(SLICE_BYTES, os_page_size()) / PAGE_BYTES;
    assert_int_equal(purge_free_pages(slab), pages);
    assert_int_equal(purge_free_pages(slab), 0);
    assert_int_equal(slab->start[999], 1);
    assert_int_equal(slab->start[SLICE_BYTES - 1], pages == 0);
    assert_int_equal(block_entry(slab->start) == 0, pages > 0);

    size_t footprint = used_pages();
    assert_true(slab_unpurge(slab));
    assert_int_equal(used_pages() - footprint, pages);
    assert_int_equal(block_entry(slab->start), block_table_entry_for(slab));
    assert_int_equal(*mark_place(blocks[0]),
                     block_mark(blocks[0], size_classes[class_id].multiplier));
    destroy(slab);
}

UNIT_TEST(bitmaps_of_a_full_segment_never_share_a_word)
{
    static struct span_table table;
    static struct segment segment = {.table = &table};
    uint64_t *bitmaps[SLICES_PER_SEGMENT] = {0};
    size_t words[SLICES_PER_SEGMENT] = {0};
    struct random random = random_create(0);
    for (size_t round = 0; round < 5000; round++) {
        size_t slice = random_below(&random, SLICES_PER_SEGMENT);
        for (size_t word = 0; word < words[slice]; word++)
            assert_int_equal(bitmaps[slice][word], slice);
        if (bitmaps[slice])
            bitmap_lines_give(&segment, bitmaps[slice], words[slice]);
        words[slice] = 2 + random_below(&random, bitmap_words(1) - 1);
        bitmaps[slice] = bitmap_lines_take(&segment, words[slice]);
        assert_true(bitmap_lines_are_taken(&segment, bitmaps[slice], words[slice]));
        for (size_t word = 0; word < words[slice]; word++)
            bitmaps[slice][word] = slice;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_come_lowest_first_and_lead_back_to_their_slab),
        cmocka_unit_test(the_lowest_freed_block_is_reused_and_none_is_freed_twice),
        cmocka_unit_test(purging_spares_the_pages_of_a_survivor),
        cmocka_unit_test(bitmaps_of_a_full_segment_never_share_a_word),
    };
    heap_start();
    cache_enter(NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
