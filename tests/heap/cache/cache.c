/* cache.h, thread_heap.h, remote_free.h and decay.h. One thread plays the threads of several
 * caches. */
#include <scalemm.h>

#include "heap/api/decay.h"
#include "heap/base/meta.h"
#include "heap/cache/miss.h"
#include "heap/cache/threads.h"
#include "heap/slab/slab_purge.h"
#include "os/process.h"
#include "tests/support/cmocka.h"

enum { MANY = 20000, CLASS = 4, BLOCK_BYTES = 64 };

static void *blocks[MANY];

static struct cache *create(bool never_borrows)
{
    struct cache *cache = cache_create();
    cache->never_borrows = never_borrows;
    cache_occupy(cache, 0);
    return cache;
}

static void allocate(struct cache *cache, size_t count)
{
    for (size_t i = 0; i < count; i++)
        blocks[i] = cache_allocate(cache, CLASS);
}

static void release(struct cache *cache, size_t first, size_t end, size_t step)
{
    for (size_t i = first; i < end; i += step)
        cache_free(cache, CLASS, blocks[i]);
}

static size_t slabs_of(const struct cache *cache)
{
    return cache->heap.partial_lists[CLASS].slabs;
}

/* These caches are on no list, so the check would find any slab that they still own. */
static void finish(struct cache *cache)
{
    cache_vacate(cache);
    assert_int_equal(slabs_of(cache), 0);
    assert_int_equal(smm_heap_check(), 0);
    smm_trim();
}

UNIT_TEST(a_thread_borrows_until_a_class_is_hot)
{
    struct cache *cache = create(false);
    allocate(cache, 10);
    assert_ptr_equal(slab_owner(slab_of(blocks[9])), shared_heap(CLASS));
    release(cache, 0, 10, 1);
    allocate(cache, 2000);
    assert_ptr_equal(slab_owner(slab_of(blocks[1999])), &cache->heap);
    release(cache, 0, 2000, 1);
    finish(cache);
}

/* For two arrays, and to return the first. Another cache has mapped what the blocks need. */
UNIT_TEST(a_new_bin_takes_the_lock_of_the_metadata_three_times)
{
    struct cache *other = create(true), *cache = create(true);
    void *block = cache_allocate(other, CLASS);
    uint64_t before = meta_lock.acquisitions;
    allocate(cache, 500);
    assert_int_equal(bin_capacity(&cache->bins[CLASS]), 128);
    assert_in_range(meta_lock.acquisitions - before, 1, 3);
    release(cache, 0, 500, 1);
    cache_free(other, CLASS, block);
    cache_vacate(other);
    finish(cache);
}

UNIT_TEST(a_bin_grows_to_hold_a_batch_and_shrinks_when_frees_pour_through)
{
    struct cache *cache = create(true);
    for (size_t round = 0; round < 10; round++) {
        allocate(cache, 1000);
        release(cache, 0, 1000, 1);
    }
    assert_true(bin_count(&cache->bins[CLASS]) >= 1000);
    allocate(cache, MANY);
    release(cache, 0, MANY, 1);
    assert_true(bin_capacity(&cache->bins[CLASS]) < 1000);
    finish(cache);
}

UNIT_TEST(foreign_blocks_travel_by_batch_to_an_owner_that_is_active)
{
    struct cache *owner = create(true), *other = create(false);
    allocate(owner, 1000);
    release(other, 0, 1000, 1);
    assert_false(atomic_stack_seems_empty(&owner->heap.remote_queue));
    size_t used = owner->heap.used_bytes;
    cache_occupy(owner, 0);
    assert_true(owner->heap.used_bytes + 800 * BLOCK_BYTES <= used);
    assert_false(atomic_stack_seems_empty(&other->batch_pool.returned));
    cache_vacate(other);
    finish(owner);
}

UNIT_TEST(a_sender_collects_for_an_owner_that_sleeps)
{
    struct cache *owner = create(true), *other = create(false);
    allocate(owner, MANY);
    release(other, 0, MANY, 1);
    assert_int_equal(thread_heap_owner_state(&owner->heap), OWNER_ASLEEP);
    assert_in_range(slabs_of(owner), 0, 2);
    cache_occupy(owner, 0);
    assert_int_equal(thread_heap_owner_state(&owner->heap), OWNER_ACTIVE);
    cache_vacate(other);
    finish(owner);
}

UNIT_TEST(a_dead_threads_partial_slab_is_adopted)
{
    struct cache *dead = create(true), *heir = create(true);
    void *survivor = cache_allocate(dead, CLASS);
    cache_vacate(dead);
    allocate(heir, 1);
    assert_ptr_equal(slab_of(blocks[0]), slab_of(survivor));
    assert_ptr_equal(slab_owner(slab_of(survivor)), &heir->heap);
    cache_free(heir, CLASS, survivor);
    release(heir, 0, 1, 1);
    finish(heir);
}

UNIT_TEST(a_rise_frees_the_slabs_that_cached_blocks_pin)
{
    enum { SPACING = 500 };
    struct cache *cache = create(true);
    allocate(cache, MANY);
    for (size_t first = 0; first < SPACING; first++)
        release(cache, first, MANY, SPACING);
    assert_true(slabs_of(cache) >= 10);
    decay_if_risen(cache);
    assert_int_equal(slabs_of(cache), 0);
    finish(cache);
}

static void decay_slabs(struct cache *cache)
{
    lock_acquire(&cache->heap.lock);
    slab_purge_note_decay(&cache->heap);
    lock_release(&cache->heap.lock);
    cache_settle(cache);
}

UNIT_TEST(slabs_are_purged_after_scattered_frees_only_if_they_stay_sparse)
{
    enum { COUNT = 8000, SPACING = 8 };
    size_t class_id = class_of(4 * KIB);
    struct cache *cache = create(true);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = cache_allocate(cache, class_id);
    for (size_t first = 0; first < SPACING; first++) {
        if (first == SPACING - 1) {
            decay_slabs(cache);
            assert_int_equal(cache->heap.purged_bytes, 0);
            decay_slabs(cache);
            assert_true(cache->heap.purged_bytes > 0 || os_page_size() >= SLICE_BYTES);
        }
        for (size_t i = first; i < COUNT; i += SPACING)
            cache_free(cache, class_id, blocks[i]);
    }
    finish(cache);
}

UNIT_TEST(a_thread_gets_no_cache_while_it_has_the_heap_frozen)
{
    heap_freeze();
    smm_free(smm_malloc(BLOCK_BYTES));
    heap_thaw();
    assert_null(threads_first_cache());
}

UNIT_TEST(statistics_count_past_4_gib_of_one_class)
{
    struct partial_list *list = &shared_heap(CLASS)->partial_lists[CLASS];
    struct smm_stats stats;
    list->slabs += 5 * LEAF_BYTES / SLICE_BYTES;
    smm_stats_get(&stats, sizeof stats);
    list->slabs -= 5 * LEAF_BYTES / SLICE_BYTES;
    assert_true(stats.resident_bytes >= 5 * LEAF_BYTES);
}

/* The first needs a thread that has not trimmed yet, which would give it a cache. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_gets_no_cache_while_it_has_the_heap_frozen),
        cmocka_unit_test(a_thread_borrows_until_a_class_is_hot),
        cmocka_unit_test(a_new_bin_takes_the_lock_of_the_metadata_three_times),
        cmocka_unit_test(a_bin_grows_to_hold_a_batch_and_shrinks_when_frees_pour_through),
        cmocka_unit_test(foreign_blocks_travel_by_batch_to_an_owner_that_is_active),
        cmocka_unit_test(a_sender_collects_for_an_owner_that_sleeps),
        cmocka_unit_test(a_dead_threads_partial_slab_is_adopted),
        cmocka_unit_test(a_rise_frees_the_slabs_that_cached_blocks_pin),
        cmocka_unit_test(slabs_are_purged_after_scattered_frees_only_if_they_stay_sparse),
        cmocka_unit_test(statistics_count_past_4_gib_of_one_class),
    };
    heap_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
