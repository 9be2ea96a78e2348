/*
 * Freed memory is reused or goes back to the system, by the kernel's own figures. A heap keeps more
 * once it has faulted in again what it gave back, so each test starts with a new one.
 */
#include <scalemm.h>
#include <stdlib.h>

#include "tests/support/blocks.h"
#include "tests/support/fresh.h"
#include "tests/support/process.h"
#include "tests/support/require.h"

/* Well above the reserve that free may keep. */
#define BIG_HEAP (128 * MIB)

static size_t baseline;

static struct block_set start_with(size_t size, size_t total_bytes)
{
    struct block_set set = block_set_create(smm_malloc, smm_free, size, total_bytes);
    smm_trim();
    baseline = resident_bytes();
    return set;
}

static size_t used_bytes(void)
{
    return growth(baseline, resident_bytes());
}

/* An emulator's own memory is counted too. */
#define assert_at_most(used, bytes)                                                                \
    assert_in_range(used, 0, (bytes) + (getenv("EMULATOR") ? 16 * MIB : 0))

static void skip_under_emulator(void)
{
    if (getenv("EMULATOR"))
        exit_skipped("the emulator's memory is counted too");
}

static void fill(void *set)
{
    block_set_fill(set);
}

static void empty(void *set)
{
    block_set_free(set);
}

FRESH_TEST(free_gives_most_back_and_trim_the_rest)
{
    skip_under_emulator();
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        struct block_set set = start_with(tier_sizes[tier], BIG_HEAP);
        block_set_fill(&set);
        block_set_free(&set);
        assert_at_most(used_bytes(), KEPT_AFTER_FREEING);
        smm_trim();
        assert_at_most(used_bytes(), MIB / 2);
        block_set_destroy(&set);
    }
}

FRESH_TEST(trim_returns_how_much_went_back)
{
    struct block_set set = start_with(SMALL_SIZE, 8 * MIB);
    block_set_fill(&set);
    block_set_free(&set);
    size_t before = resident_bytes();
    size_t claimed = smm_trim();
    assert_true(claimed >= 4 * MIB);
    assert_in_range(growth(resident_bytes(), before), claimed - 2 * MIB, claimed + 2 * MIB);
    assert_int_equal(smm_trim(), 0);
    block_set_destroy(&set);
}

FRESH_TEST(scattered_survivors_pin_only_their_own_pages)
{
    size_t spacing = 16 * page_size(), pinned = BIG_HEAP / 16;
    struct block_set set = start_with(SMALL_SIZE, BIG_HEAP);
    block_set_fill(&set);
    block_set_thin(&set, spacing / SMALL_SIZE);
    /* Parts of segments are purged only once they come to half of what is in use. */
    assert_at_most(used_bytes(), pinned + pinned / 2 + KEPT_AFTER_FREEING);
    smm_trim();
    assert_at_most(used_bytes(), pinned + MIB);
    assert_true(block_set_is_intact(&set));
    block_set_destroy(&set);
}

FRESH_TEST(memory_goes_back_while_its_owner_sleeps)
{
    struct block_set set = start_with(SMALL_SIZE, BIG_HEAP);
    struct sleeper owner;
    sleeper_start(&owner, fill, &set);
    block_set_free(&set);
    size_t used = used_bytes();
    sleeper_dismiss(&owner);
    assert_at_most(used, KEPT_AFTER_FREEING);
    block_set_destroy(&set);
}

FRESH_TEST(memory_goes_back_after_its_owner_exits)
{
    struct block_set set = start_with(SMALL_SIZE, BIG_HEAP);
    struct sleeper owner, other;
    sleeper_start(&owner, fill, &set);
    sleeper_dismiss(&owner);
    sleeper_start(&other, empty, &set);
    size_t used = used_bytes();
    sleeper_dismiss(&other);
    assert_at_most(used, KEPT_AFTER_FREEING);
    block_set_destroy(&set);
}

static void fill_and_leave_gaps(void *set)
{
    block_set_fill(set);
    block_set_thin(set, 4);
}

FRESH_TEST(gaps_that_an_exited_thread_left_are_filled)
{
    struct block_set set = start_with(MINI_SIZE, 32 * MIB);
    struct sleeper owner;
    sleeper_start(&owner, fill_and_leave_gaps, &set);
    sleeper_dismiss(&owner);
    block_set_fill(&set);
    assert_in_range(used_bytes(), 0, 40 * MIB);
    block_set_destroy(&set);
}

FRESH_TEST(one_size_reuses_what_another_freed)
{
    struct block_set first = start_with(MINI_SIZE, 16 * MIB);
    block_set_fill(&first);
    block_set_free(&first);
    for (size_t tier = 1; tier < HEAP_TIER_COUNT; tier++) {
        struct block_set set = block_set_create(smm_malloc, smm_free, tier_sizes[tier], 16 * MIB);
        block_set_fill(&set);
        assert_in_range(used_bytes(), 0, 28 * MIB);
        block_set_destroy(&set);
    }
    block_set_destroy(&first);
}

FRESH_TEST(growth_in_one_size_purges_between_the_survivors_of_another)
{
    skip_under_emulator();
    struct block_set first = start_with(4096, 64 * MIB);
    block_set_fill(&first);
    block_set_thin(&first, 2);
    struct block_set second = block_set_create(smm_malloc, smm_free, MINI_SIZE, 32 * MIB);
    block_set_fill(&second);
    /*
     * Slabs may keep 8 MiB and an eighth of the 64 in use, where they would keep 32 with no purge.
     * The newest huge page may be unused, and the second set's own pointers take nearly 3 MiB.
     */
    assert_in_range(used_bytes(), 0, (64 + 8 + 8 + 2 + 3) * MIB);
    block_set_destroy(&second);
    block_set_destroy(&first);
}

FRESH_TEST(shrinking_a_buffer_gives_its_tail_back)
{
    struct block_set set = start_with(BIG_HEAP, BIG_HEAP);
    block_set_fill(&set);
    set.size = BIG_HEAP / 8;
    set.blocks[0] = smm_realloc(set.blocks[0], set.size);
    assert_non_null(set.blocks[0]);
    assert_at_most(used_bytes(), set.size + MIB);
    assert_true(block_set_is_intact(&set));
    block_set_destroy(&set);
}

static void *zeroed(size_t size)
{
    return smm_calloc(1, size);
}

FRESH_TEST(calloc_leaves_fresh_pages_untouched)
{
    for (size_t size = MIB; size <= BIG_HEAP; size *= 8) {
        struct block_set set = start_with(size, BIG_HEAP);
        set.allocate = zeroed;
        block_set_allocate(&set);
        assert_at_most(used_bytes(), MIB);
        block_set_destroy(&set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_gives_most_back_and_trim_the_rest),
        cmocka_unit_test(trim_returns_how_much_went_back),
        cmocka_unit_test(scattered_survivors_pin_only_their_own_pages),
        cmocka_unit_test(memory_goes_back_while_its_owner_sleeps),
        cmocka_unit_test(memory_goes_back_after_its_owner_exits),
        cmocka_unit_test(gaps_that_an_exited_thread_left_are_filled),
        cmocka_unit_test(one_size_reuses_what_another_freed),
        cmocka_unit_test(growth_in_one_size_purges_between_the_survivors_of_another),
        cmocka_unit_test(shrinking_a_buffer_gives_its_tail_back),
        cmocka_unit_test(calloc_leaves_fresh_pages_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
