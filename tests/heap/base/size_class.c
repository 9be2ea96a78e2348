/* size_class.h */
#include "heap/base/size_class.h"

#include "tests/support/cmocka.h"

UNIT_TEST(each_size_gets_the_smallest_class_that_holds_it)
{
    for (size_t size = 1; size <= MEDIUM_MAX; size++)
        assert_in_range(size, class_size(class_of(size) - 1) + 1, class_size(class_of(size)));
    assert_int_equal(class_of(0), 1);
}

UNIT_TEST(classes_are_close_together_and_fill_their_slabs)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct size_class layout = size_classes[class_id];
        size_t step = layout.size - class_size(class_id - 1);
        assert_int_equal(layout.size % MIN_ALIGNMENT, 0);
        assert_in_range(step, MIN_ALIGNMENT,
                        layout.size <= MINI_MAX ? MIN_ALIGNMENT : layout.size / 8);
        assert_in_range(layout.slab_bytes, SLICE_BYTES, MAX_SLAB_SLICES * SLICE_BYTES);
        assert_in_range(layout.slab_bytes - layout.capacity * layout.size, 0,
                        layout.slab_bytes / 32);
    }
}

UNIT_TEST(aligned_classes_hold_the_size_at_that_alignment)
{
    for (size_t alignment = 32; alignment <= MEDIUM_MAX; alignment *= 2) {
        for (size_t size = 0; size <= MEDIUM_MAX; size += 8) {
            size_t block_size = class_size(aligned_class_of(size, alignment));
            assert_true(block_size >= max_size(size, 1) && block_size % alignment == 0);
        }
    }
}

UNIT_TEST(a_block_that_has_just_grown_is_not_moved_back)
{
    for (size_t class_id = 1; class_id < CLASS_COUNT - 1; class_id++) {
        size_t size = class_size(class_id) + 1;
        size_t grown = class_size(class_of(block_growth(class_size(class_id), size)));
        assert_true(block_suits(grown, size));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_gets_the_smallest_class_that_holds_it),
        cmocka_unit_test(classes_are_close_together_and_fill_their_slabs),
        cmocka_unit_test(aligned_classes_hold_the_size_at_that_alignment),
        cmocka_unit_test(a_block_that_has_just_grown_is_not_moved_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
