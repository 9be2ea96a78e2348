/* pages.h and purge.h. Each test starts with no dirty page. */
#include <string.h>
#include <sys/prctl.h>

#include "heap/base/options.h"
#include "heap/page/free_pages.h"
#include "heap/page/retention.h"
#include "os/memory.h"
#include "os/process.h"
#include "tests/heap/page/leaf.h"
#include "tests/support/cmocka.h"

static struct run take(size_t pages)
{
    struct run run = pages_take(&(struct page_request){.pages = pages, .alignment = PAGE_BYTES});
    assert_non_null(run.start);
    return run;
}

static void give(struct run run)
{
    pages_give(&run, 1);
}

static void finish(void)
{
    retention_trim(true);
    assert_int_equal(page_counts.mapped, 0);
}

UNIT_TEST(free_neighbours_join_and_are_reused_first)
{
    struct run low = take(16), high = take(32), fence = take(16);
    give(high);
    give(low);
    struct run joined = take(48);
    assert_ptr_equal(joined.start, low.start);
    give(joined);
    give(fence);
    finish();
}

UNIT_TEST(a_run_grows_in_place_only_over_free_pages)
{
    struct run run = take(16), fence = take(16);
    assert_false(pages_extend(run, 16));
    give(fence);
    assert_true(pages_extend(run, 3 * PAGES_PER_SEGMENT));
    give((struct run){run.start, run.pages + 3 * PAGES_PER_SEGMENT});
    finish();
}

UNIT_TEST(only_pages_that_were_handed_out_are_cleared)
{
    struct run used = take(16);
    memset(used.start, 1, run_bytes(used));
    give(used);
    struct run run = pages_take(
        &(struct page_request){.pages = 64, .alignment = PAGE_BYTES, .filling = FILLING_ZEROED});
    assert_ptr_equal(run.start, used.start);
    unsigned char is_resident[48] = {0};
    assert_int_equal(mincore(run_end(used), 48 * PAGE_BYTES, is_resident), 0);
    assert_true(getenv("EMULATOR") || !memchr(is_resident, 1, sizeof is_resident));
    assert_null(memchr(run.start, 1, run_bytes(run)));
    give(run);
    finish();
}

UNIT_TEST(the_rest_of_a_huge_page_is_dirty_and_next_in_line)
{
    struct run ballast = take(16 * PAGES_PER_MIB), first = take(64);
    bool is_huge = page_counts.huge > 0;
    assert_int_equal(dirty_pages(), is_huge ? PAGES_PER_SEGMENT - 64 : 0);
    struct run second = take(64);
    assert_ptr_equal(second.start, run_end(first));
    pages_give((struct run[]){ballast, first, second}, 3);
    finish();
}

static bool is_populated(bool populates)
{
    struct run run = pages_take(&(struct page_request){PAGES_PER_SLICE, .populates = populates});
    unsigned char is_resident;
    assert_int_equal(mincore(run_end(run) - PAGE_BYTES, PAGE_BYTES, &is_resident), 0);
    give(run);
    return is_resident & 1;
}

UNIT_TEST(small_clean_pages_are_populated_only_on_request)
{
    __typeof__(options.huge_pages) huge_pages = options.huge_pages;
    /* It takes Linux 5.14. */
    if (getenv("EMULATOR") || os_page_size() != PAGE_BYTES ||
        madvise(NULL, 0, MADV_POPULATE_WRITE) != 0)
        skip();
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* a host may have huge pages as small as a slice */
    assert_false(is_populated(false));
    assert_false(is_populated(true)); /* they count as dirty now, though nothing touched them */
    finish();
    assert_true(is_populated(true));
    finish();
    options.huge_pages = HUGE_PAGES_ALWAYS;
    assert_false(is_populated(true));
    options.huge_pages = huge_pages;
    finish();
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
}

UNIT_TEST(an_aligned_hole_that_just_fits_is_reused)
{
    struct page_request request = {16, 16 * PAGE_BYTES, .only_if_dirty = true};
    struct run low = take(16), hole = take(16), high = take(16);
    assert_null(pages_take(&request).start);
    give(hole);
    assert_ptr_equal(pages_take(&request).start, hole.start);
    pages_give((struct run[]){low, hole, high}, 3);
    finish();
}

UNIT_TEST(a_trim_unmaps_only_a_long_stretch_unless_asked)
{
    give(take(4 * PAGES_PER_SEGMENT));
    assert_int_equal(retention_trim(false), 4 * PAGES_PER_SEGMENT);
    assert_int_equal(page_counts.mapped, 4 * PAGES_PER_SEGMENT);
    give(take(16 * PAGES_PER_SEGMENT));
    retention_trim(false);
    assert_int_equal(page_counts.mapped, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_neighbours_join_and_are_reused_first),
        cmocka_unit_test(a_run_grows_in_place_only_over_free_pages),
        cmocka_unit_test(only_pages_that_were_handed_out_are_cleared),
        cmocka_unit_test(the_rest_of_a_huge_page_is_dirty_and_next_in_line),
        cmocka_unit_test(small_clean_pages_are_populated_only_on_request),
        cmocka_unit_test(an_aligned_hole_that_just_fits_is_reused),
        cmocka_unit_test(a_trim_unmaps_only_a_long_stretch_unless_asked),
    };
    start_heap_in_a_whole_leaf();
    cache_enter(NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
