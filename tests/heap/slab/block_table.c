/* block_table.h */
#include "heap/slab/block_table.h"

#include <scalemm.h>

#include "heap/base/size_class.h"
#include "tests/support/cmocka.h"
#include "tests/support/random.h"

static bool accepts(uint64_t entry, uintptr_t address, size_t class_id)
{
    return entry_accepts(entry, block_mark((void *)address, size_classes[class_id].multiplier));
}

UNIT_TEST(an_entry_accepts_exactly_its_slabs_blocks)
{
    struct random random = random_create(0);
    for (size_t class_id = 1; class_id < CLASS_COUNT; class_id++) {
        struct size_class layout = size_classes[class_id];
        uintptr_t start = align_down(random_below(&random, (size_t)1 << 47), SLICE_BYTES);
        uint64_t entry =
            block_table_entry_for(&(struct span){.start = (char *)start, .class_id = class_id});
        assert_int_equal(entry_scaled_class(entry), class_id * CLASS_SCALE);
        for (size_t offset = 0; offset < layout.slab_bytes; offset++) {
            bool is_block = offset % layout.size == 0 && offset / layout.size < layout.capacity;
            if (accepts(entry, start + offset, class_id) != is_block)
                fail_msg("size %u, offset %zu", layout.size, offset);
        }
        /* Addresses that share the slot. */
        for (size_t bit = highest_bit(BLOCK_TABLE_SLOTS * SLICE_BYTES); bit < 48; bit++)
            assert_false(accepts(entry, start ^ (uintptr_t)1 << bit, class_id));
        assert_false(accepts(entry, start ^ (uintptr_t)1 << 63, class_id));
        assert_false(accepts(entry, 0, class_id));
    }
}

/* As when a slab 8 GiB away takes the slot, and when that one then goes. */
UNIT_TEST(a_lost_entry_is_put_back_by_the_next_free)
{
    void *blocks[] = {smm_malloc(64), smm_malloc(64), smm_malloc(64)};
    struct span *slab = slab_of(blocks[0]);
    struct span rival = {.start = slab->start + BLOCK_TABLE_SLOTS * SLICE_BYTES, .class_id = 1};
    block_table_add(&rival);
    assert_int_not_equal(block_entry(blocks[0]), block_table_entry_for(slab));
    smm_free(blocks[0]);
    assert_int_equal(block_entry(blocks[1]), block_table_entry_for(slab));

    block_table_add(&rival);
    block_table_remove(&rival);
    assert_int_equal(block_entry(blocks[1]), 0);
    smm_free(blocks[1]);
    assert_int_equal(block_entry(blocks[2]), block_table_entry_for(slab));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_accepts_exactly_its_slabs_blocks),
        cmocka_unit_test(a_lost_entry_is_put_back_by_the_next_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
