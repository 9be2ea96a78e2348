/* retention.h. The policy learns, so each test has a process of its own, with an untouched heap. */
#include "heap/page/retention.h"

#include "heap/page/pages.h"
#include "tests/heap/page/leaf.h"
#include "tests/support/fresh.h"

static struct run take(size_t mib)
{
    struct run run =
        pages_take(&(struct page_request){.pages = mib * PAGES_PER_MIB, .alignment = PAGE_BYTES});
    assert_non_null(run.start);
    return run;
}

static void give(struct run run)
{
    pages_give(&run, 1);
    retention_settle();
}

static size_t dirty_mib(void)
{
    return dirty_pages() / PAGES_PER_MIB;
}

static void let_periods_pass(size_t periods)
{
    static uint64_t now;
    assert_true(retention_decay(now += periods * DECAY_MILLISECONDS + 1));
    while (page_work.moved > 0)
        retention_settle();
}

FRESH_TEST(dirty_pages_are_kept_up_to_32_mib_and_an_eighth_of_those_in_use)
{
    struct run first = take(48), second = take(8);
    take(128);
    give(first);
    assert_int_equal(dirty_mib(), 48);
    give(second);
    assert_in_range(dirty_mib(), 46, 48);
}

FRESH_TEST(a_great_spike_leaves_only_the_reserve)
{
    struct run runs[16];
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        runs[i] = take(16);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        give(runs[i]);
    assert_in_range(dirty_mib(), 6, 8);
}

FRESH_TEST(more_is_earned_by_taking_again_what_went_back)
{
    struct run live = take(32);
    give(take(96));
    assert_in_range(dirty_mib(), 0, 36);
    give(take(96));
    give(take(96));
    assert_int_equal(dirty_mib(), 96);
    give(live);
    assert_in_range(dirty_mib(), 0, 32);
}

FRESH_TEST(idle_pages_decay_and_busy_ones_do_not)
{
    for (size_t period = 0; period < 4; period++) {
        give(take(16));
        let_periods_pass(1);
    }
    assert_int_equal(dirty_mib(), 16);
    let_periods_pass(1);
    assert_in_range(dirty_mib(), 6, 10);
    let_periods_pass(10);
    assert_in_range(dirty_mib(), 0, 1);
}

FRESH_TEST(one_caller_decays_in_each_period)
{
    assert_true(retention_decay(1000));
    assert_false(retention_decay(1000 + DECAY_MILLISECONDS));
    assert_true(retention_decay(1001 + DECAY_MILLISECONDS));
}

FRESH_TEST(a_leap_past_the_peak_is_paid_for_with_dirty_pages)
{
    struct run run = take(16);
    take(2);
    give(run);
    take(32);
    assert_in_range(dirty_mib(), 0, 2);
}

FRESH_TEST(a_call_purges_in_proportion_to_what_it_moved)
{
    retention_keep_all(true);
    give(take(256));
    assert_int_equal(dirty_mib(), 256);
    retention_keep_all(false);
    give(take(1));
    assert_in_range(dirty_mib(), 240, 255);
    assert_int_not_equal(page_work.moved, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dirty_pages_are_kept_up_to_32_mib_and_an_eighth_of_those_in_use),
        cmocka_unit_test(a_great_spike_leaves_only_the_reserve),
        cmocka_unit_test(more_is_earned_by_taking_again_what_went_back),
        cmocka_unit_test(idle_pages_decay_and_busy_ones_do_not),
        cmocka_unit_test(one_caller_decays_in_each_period),
        cmocka_unit_test(a_leap_past_the_peak_is_paid_for_with_dirty_pages),
        cmocka_unit_test(a_call_purges_in_proportion_to_what_it_moved),
    };
    start_heap_in_a_whole_leaf();
    cache_enter(NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
