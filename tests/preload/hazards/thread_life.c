/* Threads with tiny stacks, and threads that meet the allocator only as they end. */
#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tests/support/process.h"
#include "tests/support/tasks.h"

static void *use_every_path(void *foreign_blocks)
{
    block_set_free(foreign_blocks);
    use_every_tier(malloc, free);
    void *block = NULL;
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        struct block_set set = block_set_create(malloc, free, tier_sizes[tier], 2 * MAPPED_SIZE);
        set.count = set.count < 2000 ? set.count : 2000;
        block_set_allocate(&set);
        block_set_free(&set);
        block = realloc(opaque(block), tier_sizes[tier]);
        REQUIRE(block);
    }
    malloc_trim(0);
    mallinfo2();
    return block;
}

CASE(thread_with_16_kib_stack)
{
    struct block_set foreign_blocks = block_set_create(malloc, free, MINI_SIZE, MIB);
    block_set_fill(&foreign_blocks);

    size_t least = sysconf(_SC_THREAD_STACK_MIN);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, least > 16 * KIB ? least : 16 * KIB) == 0);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, &attributes, use_every_path, &foreign_blocks) == 0);
    free(thread_join(thread));
}

enum { THREADS_PER_WAVE = 4, WARM_UP_WAVES = 50, WAVES = 500, TRIES = 3 };

/* Each thread is given a block, and either frees it or returns it. */
static void run_waves(void *(*body)(void *), int waves)
{
    for (int wave = 0; wave < waves; wave++) {
        pthread_t threads[THREADS_PER_WAVE];
        for (size_t i = 0; i < THREADS_PER_WAVE; i++)
            threads[i] = thread_start(body, opaque(calloc(1, SMALL_SIZE)));
        for (size_t i = 0; i < THREADS_PER_WAVE; i++)
            free(thread_join(threads[i]));
    }
}

/* A leak grows in every try. Memory also rises, but once, when more threads overlap than before. */
static size_t least_left_by(void *(*body)(void *))
{
    size_t left = SIZE_MAX;
    for (int try = 0; try < TRIES && left >= MIB; try++) {
        size_t resident = resident_bytes();
        run_waves(body, WAVES);
        left = growth(resident, resident_bytes());
    }
    return left;
}

static void require_nothing_left_by(void *(*body)(void *))
{
    run_waves(body, WARM_UP_WAVES);
    size_t mappings = mapping_count();
    struct smm_stats before = heap_stats();

    size_t left = least_left_by(body);
    REQUIRE_THAT(left < MIB, "%d threads left %zu KiB", WAVES * THREADS_PER_WAVE, left / KIB);
    REQUIRE(growth(mappings, mapping_count()) < 16);
    struct smm_stats after = heap_stats();
    REQUIRE_THAT(growth(before.threads, after.threads) < 64, "%zu threads count", after.threads);
    REQUIRE_THAT(growth(before.live_blocks, after.live_blocks) < 64, "%zu blocks are live",
                 after.live_blocks);
}

static pthread_key_t late_key;
static __thread int destructor_rounds;

static void use_heap_tiers(void)
{
    for (int repeat = 0; repeat < 20; repeat++) {
        for (size_t tier = 0; tier < HEAP_TIER_COUNT; tier++) {
            char *block = malloc(tier_sizes[tier]);
            REQUIRE(block);
            block[0] = 1;
            free(opaque(block));
        }
    }
}

/* After the last round nobody gets another destructor call, the allocator included. */
static void allocate_in_last_round(void *value)
{
    if (++destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(late_key, value);
    else
        use_heap_tiers();
}

static void *allocate_only_in_last_round(void *block)
{
    pthread_setspecific(late_key, &late_key);
    return block;
}

static void *allocate_now_and_in_last_round(void *block)
{
    use_heap_tiers();
    return allocate_only_in_last_round(block);
}

static void *only_free(void *block)
{
    free(block);
    return NULL;
}

static void create_late_key(void)
{
    late_key = key_after_the_heaps(allocate_in_last_round);
}

/* glibc allocates a thread's room for keys past the first 32, and frees it after the last round. */
static void use_up_inline_keys(void)
{
    for (int i = 0; i < 40; i++) {
        pthread_key_t key;
        REQUIRE(pthread_key_create(&key, NULL) == 0);
    }
}

static void create_late_key_and_many_more(void)
{
    create_late_key();
    use_up_inline_keys();
}

CASE(first_malloc_in_last_destructor_round)
{
    create_late_key();
    require_nothing_left_by(allocate_only_in_last_round);
}

CASE(malloc_again_in_last_destructor_round)
{
    create_late_key();
    require_nothing_left_by(allocate_now_and_in_last_round);
}

CASE(threads_that_only_free)
{
    require_nothing_left_by(only_free);
}

CASE_WITH_EARLY_PART(early_keys_then_first_malloc_in_last_round, create_late_key_and_many_more)
{
    require_nothing_left_by(allocate_only_in_last_round);
}

CASE_WITH_EARLY_PART(early_keys_then_malloc_again_in_last_round, use_up_inline_keys)
{
    create_late_key();
    require_nothing_left_by(allocate_now_and_in_last_round);
}

CASE_WITH_EARLY_PART(early_keys_then_threads_that_only_free, use_up_inline_keys)
{
    require_nothing_left_by(only_free);
}

static void *doze(void *unused)
{
    usleep(5000);
    return unused;
}

/* After its destructors, such a thread frees what older ones left. The next one gets its stack. */
CASE(detached_threads_that_never_allocate)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 8 * MIB);
    for (int wave = 0; wave < 10; wave++) {
        pthread_t thread;
        for (int i = 0; i < 16; i++)
            REQUIRE(pthread_create(&thread, &attributes, doze, NULL) == 0);
        while (thread_count() > 1)
            usleep(1000);
    }
}
