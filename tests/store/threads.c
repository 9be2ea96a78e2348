/* Threads on one handle, under ThreadSanitizer where there is one. */
#include <stdatomic.h>
#include <stdio.h>

#include "tests/store/generator.h"

enum { THREADS = 10, SLOTS = 2000, STEPS = 8000, ENTRIES = 200 };

static smm_store *store;
static smm_code_cache *cache;
static size_t *_Atomic *slots;

static void run_threads(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = thread_start(body, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        thread_join(threads[i]);
}

/* A block has its number of words in its first and its last. */
static void *trade_blocks(void *number)
{
    struct random random = random_create((size_t)number);
    char name[20];
    for (size_t step = 0; step < STEPS; step++) {
        size_t words = 1 + random_below(&random, step % 100 ? 40 : 5000);
        size_t *block = smm_store_alloc_leaf(store, 8 * (1 + words / 2));
        MUST(block = smm_store_realloc(store, block, 8 * words));
        REQUIRE(block[0] == 0 && block[words - 1] == 0);
        block[0] = block[words - 1] = words;
        block = atomic_exchange(&slots[random_below(&random, SLOTS)], block);
        REQUIRE(!block || (block[block[0] - 1] == block[0] &&
                           smm_store_usable_size(store, block) >= 8 * block[0]));
        MUST(smm_store_free(store, block));
        snprintf(name, sizeof name, "%zu", (size_t)number);
        if (step % 50 == 0)
            MUST(smm_store_set_root(store, name, step % 100 ? NULL : slots) &&
                 smm_store_root(store, "slots"));
    }
    return NULL;
}

UNIT_TEST(threads_allocate_resize_and_free_each_others_blocks)
{
    struct smm_store_findings found;
    store = open_store(SMM_STORE_CREATE);
    MUST(smm_store_set_root(store, "slots", slots = smm_store_alloc(store, SLOTS * sizeof *slots)));
    for (size_t round = 0; round < 2; round++) {
        run_threads(trade_blocks);
        MUST(smm_store_commit(store) && smm_store_abort(store));
    }
    MUST(smm_store_alloc(store, 16 * MIB) && smm_store_check(store, &found, sizeof found));
    assert_true(found.unreachable_blocks == 1 && found.dangling_pointers == 0);
    smm_store_close(store);
}

static void *use_entries(void *number)
{
    for (long i = 0; i < ENTRIES; i++) {
        REQUIRE(call(get(cache, (i + 7 * (long)number) % ENTRIES, 0), -i) == i);
        if (i % 100 == 0)
            MUST(smm_code_save(cache) && stats_of(cache).published > 0);
    }
    return NULL;
}

UNIT_TEST(threads_find_publish_and_save)
{
    cache = open_cache(0);
    run_threads(use_entries);
    MUST(smm_code_close(cache) && (cache = open_cache(0)));
    for (long number = 0; number < ENTRIES; number++)
        assert_int_equal(*smm_code_counters(find(cache, number)), THREADS);
    MUST(smm_code_close(cache));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(threads_allocate_resize_and_free_each_others_blocks),
        STORE_TEST(threads_find_publish_and_save),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
