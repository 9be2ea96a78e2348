/* block.h, span.h, holes.h and bitmap_lines.h, on pages straight from the page heap. */
#include <string.h>

#include "heap/bitmap_lines.h"
#include "heap/holes.h"
#include "heap/threads.h"
#include "os/process.h"
#include "tests/support/cmocka.h"
#include "tests/support/random.h"

static void *items[UNIT_BYTES / MIN_ALIGNMENT];

static struct span *create_full(size_t class_id)
{
    struct page_request request = {size_classes[class_id].block_bytes / PAGE_BYTES, UNIT_BYTES,
                                   .is_for_block = true};
    struct span *block = block_create(pages_take(request).start, class_id, KIND_MALLOC, NULL);
    block_take(block, items, size_classes[class_id].capacity);
    return block;
}

static bool put(struct span *block, void **first, size_t count)
{
    return block_put(block, &size_classes[block->class_id], &first, first + count);
}

static void destroy(struct span *block)
{
    struct run run = block_destroy(block);
    pages_give(&run, 1);
}

UNIT_TEST(items_come_lowest_first_and_lead_back_to_their_block)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct span *block = create_full(class_id);
        size_t capacity = size_classes[class_id].capacity;
        for (size_t index = 0; index < capacity; index++) {
            char *item = items[capacity - 1 - index];
            assert_ptr_equal(item, block->start + index * class_size(class_id));
            assert_int_equal(block_item_index(block, item), index);
            assert_ptr_equal(block_of(item), block);
            assert_ptr_equal(span_find(item + class_size(class_id) - 1), block);
        }
        destroy(block);
        assert_null(span_find(items[0]));
        assert_int_equal(item_entry(items[0]), 0);
    }
}

UNIT_TEST(the_lowest_freed_item_is_reused_and_none_is_freed_twice)
{
    struct span *block = create_full(class_of(48));
    assert_true(put(block, (void *[]){items[5], items[300], items[7]}, 3));
    assert_false(put(block, &items[7], 1));
    assert_int_equal(block_free_count(block), 3);
    void *taken;
    block_take(block, &taken, 1);
    assert_ptr_equal(taken, items[300]);
    destroy(block);
}

UNIT_TEST(holes_spare_the_pages_of_a_survivor)
{
    size_t class_id = class_of(1000);
    size_t capacity = size_classes[class_id].capacity;
    struct span *block = create_full(class_id);
    memset(block->start, 1, size_classes[class_id].block_bytes);
    assert_true(put(block, items, capacity - 1));
    size_t pages = excess(UNIT_BYTES, os_page_size()) / PAGE_BYTES;
    assert_int_equal(holes_make(block), pages);
    assert_int_equal(holes_make(block), 0);
    assert_int_equal(block->start[999], 1);
    assert_int_equal(block->start[UNIT_BYTES - 1], pages == 0);
    assert_int_equal(item_entry(block->start) == 0, pages > 0);

    assert_int_equal(holes_fill(block), pages);
    assert_int_equal(item_entry(block->start), item_table_entry_for(block));
    assert_int_equal(*mark_place(items[0]), item_mark(items[0], size_classes[class_id].multiplier));
    destroy(block);
}

UNIT_TEST(bitmaps_of_a_full_range_never_share_a_word)
{
    static struct span_table table;
    static struct range range = {.table = &table};
    uint64_t *bitmaps[UNITS_PER_RANGE] = {0};
    size_t words[UNITS_PER_RANGE] = {0};
    struct random random = random_create(0);
    for (size_t round = 0; round < 5000; round++) {
        size_t unit = random_below(&random, UNITS_PER_RANGE);
        for (size_t word = 0; word < words[unit]; word++)
            assert_int_equal(bitmaps[unit][word], unit);
        if (bitmaps[unit])
            bitmap_lines_give(&range, bitmaps[unit], words[unit]);
        words[unit] = 2 + random_below(&random, bitmap_words(1) - 1);
        bitmaps[unit] = bitmap_lines_take(&range, words[unit]);
        assert_true(bitmap_lines_are_taken(&range, bitmaps[unit], words[unit]));
        for (size_t word = 0; word < words[unit]; word++)
            bitmaps[unit][word] = unit;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_come_lowest_first_and_lead_back_to_their_block),
        cmocka_unit_test(the_lowest_freed_item_is_reused_and_none_is_freed_twice),
        cmocka_unit_test(holes_spare_the_pages_of_a_survivor),
        cmocka_unit_test(bitmaps_of_a_full_range_never_share_a_word),
    };
    heap_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
