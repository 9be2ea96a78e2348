/* window.h: a heap that is running is sampled for a while, and is then as it was. */
#include "modes/window.h"

#include <scalemm.h>
#include <unistd.h>

#include "heap/slab/block_table.h"
#include "heap/slab/watcher.h"
#include "profile/sampling.h"
#include "tests/support/cmocka.h"

enum { BLOCKS = 100000, SIZE = 640 };

static void *blocks[BLOCKS];
static _Atomic uint64_t word;

static void fill(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        blocks[i] = smm_malloc(size);
}

static void free_all(size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        smm_free(blocks[i]);
}

static bool add_weight(struct sample sample, void *sum)
{
    *(double *)sum += sample_weight(&sample);
    return true;
}

static double estimated_blocks(void)
{
    double sum = 0;
    lock_acquire(&profile_lock);
    sample_store_filter(add_weight, &sum);
    lock_release(&profile_lock);
    return sum;
}

static void open_with(uint64_t patience)
{
    word = 1;
    window_open(heartbeat_start(&word, patience));
}

UNIT_TEST(what_is_allocated_and_stays_is_estimated)
{
    void *earlier = smm_malloc(50 * MIB);
    open_with(UINT32_MAX);
    fill(BLOCKS, SIZE);
    assert_in_range(estimated_blocks(), 0.8 * BLOCKS, 1.2 * BLOCKS);
    for (size_t i = 0; i < BLOCKS / 2; i++)
        blocks[i] = smm_realloc(blocks[i], 2 * SIZE);
    assert_in_range(estimated_blocks(), 0.8 * BLOCKS, 1.2 * BLOCKS);
    free_all(0, BLOCKS);
    fill(100, 2 * MIB);
    assert_in_range(estimated_blocks(), 100, 101);
    free_all(0, 100);
    smm_free(earlier);
    assert_int_equal(estimated_blocks(), 0);
    assert_int_equal(smm_heap_check(), 0);
}

/* A free that misses the block table puts the slab's entry back, so that the next is fast. */
static void require_full_speed(void)
{
    free_all(0, BLOCKS / 2);
    assert_null(heap_watcher);
    assert_int_equal(sampling_bytes, 0);
    for (size_t i = BLOCKS / 2; i < BLOCKS; i += 2)
        smm_free(blocks[i]);
    for (size_t i = BLOCKS / 2 + 1; i < BLOCKS; i += 2) {
        assert_int_not_equal(block_entry(blocks[i]), 0);
        assert_false(may_be_sample(blocks[i]));
    }
}

UNIT_TEST(it_ends_when_told)
{
    open_with(UINT32_MAX);
    fill(BLOCKS, SIZE);
    word = 0;
    require_full_speed();
}

UNIT_TEST(it_ends_when_the_heartbeat_stops)
{
    open_with(500);
    fill(BLOCKS, SIZE);
    usleep(600000);
    require_full_speed();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_allocated_and_stays_is_estimated),
        cmocka_unit_test(it_ends_when_told),
        cmocka_unit_test(it_ends_when_the_heartbeat_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
