/* span_cache.h and cache_budget.h */
#include "heap/slab/span_cache.h"

#include "heap/cache/threads.h"
#include "heap/page/retention.h"
#include "tests/support/cmocka.h"

UNIT_TEST(a_span_cache_earns_room_by_missing_what_it_gave_away)
{
    struct span_cache span_cache = {0};
    for (size_t round = 0; round < 3; round++) {
        struct page_request request = {.pages = 16, .alignment = PAGE_BYTES};
        struct run run = span_cache_take(&span_cache, &request, false);
        assert_int_equal(run.pages, round < 2 ? 0 : 16);
        span_cache_give(&span_cache, run.start ? run : pages_take(&request));
        assert_int_equal(span_cache.pages, round == 0 ? 0 : 16);
    }
    assert_int_equal(span_cache.budget.bytes, 16 * PAGE_BYTES);
    span_cache_close(&span_cache);
    assert_int_equal(span_cache.budget.bytes, 0);
    retention_trim(true);
    assert_int_equal(page_counts.mapped, 0);
}

UNIT_TEST(a_crowd_shares_one_pool_of_budget_that_grows_with_the_heap)
{
    struct cache_budget crowd[100] = {0};
    size_t granted = 0;
    for (size_t i = 0; i < COUNT_OF(crowd); i++) {
        assert_true(cache_budget_take(&crowd[i], MIB));
        granted += cache_budget_take(&crowd[i], 8 * MIB);
    }
    assert_int_equal(granted, 2);
    cache_budget_return(&crowd[0], 8 * MIB);
    assert_true(cache_budget_take(&crowd[99], 8 * MIB));
    assert_false(cache_budget_take(&crowd[98], 8 * MIB));
    assert_true(footprint_charge(32 * PAGES_PER_MIB));
    assert_true(cache_budget_take(&crowd[98], 8 * MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_span_cache_earns_room_by_missing_what_it_gave_away),
        cmocka_unit_test(a_crowd_shares_one_pool_of_budget_that_grows_with_the_heap),
    };
    heap_start();
    cache_enter(NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
