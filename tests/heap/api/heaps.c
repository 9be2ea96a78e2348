/* Private heaps, as one thread sees them. A case's name begins with the mode that it needs. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/support/case.h"
#include "tests/support/mapping_flags.h"
#include "tests/support/process.h"
#include "tests/support/random.h"
#include "tests/support/stamp.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct smm_heap_stats stats_of(smm_heap *heap)
{
    struct smm_heap_stats stats;
    smm_heap_stats_get(heap, &stats, sizeof stats);
    return stats;
}

CASE(any_heap_serves_every_tier_in_every_form)
{
    smm_heap *heap = smm_heap_create(0);
    for (size_t i = 0; i < TIER_COUNT; i++) {
        size_t size = tier_sizes[i];
        char *plain = smm_heap_malloc(heap, size);
        REQUIRE(smm_heap_of(plain) == heap && smm_usable_size(plain) >= size);
        free(memset(plain, 0xee, size));
        char *zeroed = smm_heap_calloc(heap, 1, size);
        REQUIRE(smm_heap_of(zeroed) == heap && holds_only(zeroed, 0, size));
        for (size_t alignment = 1; alignment <= 4 * MIB; alignment *= 8) {
            char *aligned = smm_heap_aligned_alloc(heap, alignment, size);
            REQUIRE(smm_heap_of(aligned) == heap && is_aligned(aligned, alignment));
        }
    }
    REQUIRE(smm_heap_check() == 0 && smm_heap_destroy(heap) && smm_heap_check() == 0);
}

CASE(any_heap_refuses_the_impossible)
{
    smm_heap *heap = smm_heap_create(0);
    char *block = smm_heap_malloc(heap, 100);
    stamp_write(block, 100, 1);
    REQUIRE(!smm_heap_create(2) && errno == EINVAL);
    REQUIRE(!smm_heap_malloc(heap, opaque_size(SIZE_MAX)) && errno == ENOMEM);
    REQUIRE(!smm_heap_aligned_alloc(heap, SIZE_MAX, 1) && errno == EINVAL);
    REQUIRE(!smm_heap_calloc(heap, opaque_size(SIZE_MAX / 2 + 2), 2) && errno == ENOMEM);
    REQUIRE(!smm_heap_realloc(heap, block, PTRDIFF_MAX / 2) && stamp_matches(block, 100, 1));
    REQUIRE(stats_of(heap).live_blocks == 1 && smm_heap_destroy(NULL) && !smm_heap_of(NULL));
}

CASE(any_misuse_of_a_heaps_block_stops_the_program)
{
    smm_heap *heap = smm_heap_create(0);
    for (size_t step = 0; step < 8; step++) {
        for (size_t i = 0; i < (step < 4 ? 1 : 200); i++) /* enough to get bins */
            free(smm_heap_malloc(heap, MINI_SIZE));
        char *block = smm_heap_malloc(heap, step % 4 == 3 ? LARGE_SIZE : MINI_SIZE);
        int status;
        if (fork() == 0) {
            close(STDERR_FILENO);
            if (step % 4 == 0)
                free(opaque(block));
            if (step % 4 >= 2)
                smm_heap_reset(heap);
            free(opaque(block + (step % 4 == 1 ? 16 : 0)));
            _exit(0);
        }
        REQUIRE_THAT(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "%zu",
                     step);
    }
}

CASE(any_heap_that_is_destroyed_twice_stops_the_program)
{
    int status;
    smm_heap *heap = smm_heap_create(0);
    REQUIRE(smm_heap_destroy(heap));
    if (fork() == 0)
        _exit(close(STDERR_FILENO) || smm_heap_destroy(heap));
    REQUIRE(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

CASE(any_resized_block_stays_in_its_heap_unless_another_is_named)
{
    smm_heap *heaps[] = {smm_heap_create(0), smm_heap_create(0)};
    char *block = malloc(1);
    REQUIRE(!smm_heap_of(block));
    size_t stamped = 0;
    for (size_t step = 0; step < 4 * (size_t)TIER_COUNT; step++) {
        size_t tier = step / 2,
               size = tier_sizes[tier < TIER_COUNT ? tier : 2 * TIER_COUNT - 1 - tier] << step % 2;
        smm_heap *heap = heaps[tier % 2];
        block = step % 2 ? realloc(block, size) : smm_heap_realloc(heap, block, size);
        REQUIRE(smm_heap_of(block) == heap &&
                stamp_matches(block, stamped < size ? stamped : size, 7));
        stamp_write(block, stamped = size, 7);
    }
    free(block);
}

enum { SLOTS = 3000 };

struct census {
    void *blocks[SLOTS];
    size_t seen, bytes;
};

/* Each block holds its slot's number. */
static bool count_block(void *block, size_t size, void *context)
{
    struct census *census = context;
    size_t slot = *(size_t *)block;
    REQUIRE(slot < SLOTS && census->blocks[slot] == block && size == smm_usable_size(block));
    census->seen++;
    census->bytes += size;
    return true;
}

CASE(counted_visit_and_the_statistics_find_exactly_the_live_blocks)
{
    static struct census census;
    smm_heap *heap = smm_heap_create(0), *other = smm_heap_create(0);
    struct random random = random_create(0);
    size_t live = 0;
    for (size_t step = 1; step <= 30000; step++) {
        size_t slot = random_below(&random, SLOTS);
        size_t size =
            step % 5000 == 0 ? MAPPED_SIZE : 8 + random_below(&random, step % 50 ? 300 : 100 * KIB);
        live += !census.blocks[slot];
        free(census.blocks[slot]);
        *(size_t *)(census.blocks[slot] = smm_heap_malloc(heap, size)) = slot;
        REQUIRE(smm_heap_malloc(other, 40));
        if (step % 6000 == 0) {
            struct smm_heap_stats stats = stats_of(heap);
            census.seen = census.bytes = 0;
            REQUIRE(smm_heap_visit(heap, count_block, &census) && census.seen == live);
            REQUIRE(stats.live_blocks == live && stats.live_bytes == census.bytes);
            REQUIRE(stats.resident_bytes >= stats.live_bytes && smm_heap_check() == 0);
        }
    }
}

static bool free_until_none_is_left(void *block, size_t size, void *left)
{
    (void)size;
    free(block);
    return --*(size_t *)left > 0;
}

CASE(any_visitor_may_free_its_block_and_stop)
{
    smm_heap *heap = smm_heap_create(0);
    for (size_t i = 0; i < 2000; i++)
        REQUIRE(smm_heap_malloc(heap, tier_sizes[i < TIER_COUNT ? i : i % 3]));
    size_t left = 500;
    REQUIRE(smm_heap_visit(heap, free_until_none_is_left, &left) && left == 0);
    left = 2000;
    REQUIRE(smm_heap_visit(heap, free_until_none_is_left, &left) && left == 500);
    REQUIRE(smm_heap_visit(heap, free_until_none_is_left, &left) && left == 500 &&
            smm_heap_check() == 0);
}

CASE(counted_reset_frees_one_heap_and_spares_the_rest)
{
    smm_heap *heap = smm_heap_create(0), *other = smm_heap_create(0);
    char *kept[] = {smm_heap_malloc(other, SMALL_SIZE), malloc(SMALL_SIZE)};
    stamp_write(kept[0], SMALL_SIZE, 1);
    stamp_write(kept[1], SMALL_SIZE, 2);
    size_t before = resident_bytes();
    for (size_t round = 0; round < 20; round++) {
        for (size_t i = 0; i < 10000; i++)
            memset(smm_heap_malloc(heap, i % 1000 ? SMALL_SIZE : LARGE_SIZE), 1, SMALL_SIZE);
        REQUIRE(smm_heap_malloc(heap, MAPPED_SIZE) && smm_heap_reset(heap));
        REQUIRE(stats_of(heap).live_blocks == 0 && stats_of(heap).live_bytes == 0);
    }
    REQUIRE_THAT(growth(before, resident_bytes()) < 64 * MIB, "%zu", resident_bytes());
    REQUIRE(stamp_matches(kept[0], SMALL_SIZE, 1) && stamp_matches(kept[1], SMALL_SIZE, 2));
    REQUIRE(smm_heap_check() == 0);
    free(kept[1]);
}

CASE(plain_heaps_that_come_and_go_leave_nothing)
{
    size_t before = resident_bytes(), live = heap_stats().live_bytes;
    for (size_t i = 0; i < 20000; i++) {
        smm_heap *heap = smm_heap_create(i % 100 ? 0 : SMM_HEAP_NO_DUMP);
        for (size_t k = 0; k < (i % 10 ? 3 : 300); k++)
            *(char *)smm_heap_malloc(heap, tier_sizes[k % HEAP_TIER_COUNT]) = 1;
        REQUIRE(smm_heap_destroy(heap));
    }
    REQUIRE(heap_stats().live_bytes == live && smm_heap_check() == 0);
    smm_trim();
    REQUIRE_THAT(growth(before, resident_bytes()) < 4 * MIB, "%zu", resident_bytes());
}

CASE(plain_ten_thousand_heaps_take_under_100_mib)
{
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < 10000; i++)
        memset(smm_heap_malloc(smm_heap_create(0), MINI_SIZE), 1, MINI_SIZE);
    REQUIRE_THAT(peak_resident_bytes() < 100 * MIB, "%zu", peak_resident_bytes());
}

CASE(any_heap_can_stay_out_of_core_dumps)
{
    for (size_t round = 0; round < 3; round++) {
        smm_heap *secret = smm_heap_create(SMM_HEAP_NO_DUMP), *open = smm_heap_create(0);
        for (size_t i = 0; i < TIER_COUNT; i++) {
            size_t size = tier_sizes[i];
            char *block = smm_heap_malloc(secret, size);
            REQUIRE(!is_dumped(block) && !is_dumped(block + size - 1));
            block = realloc(block, 2 * size);
            REQUIRE(!is_dumped(block) && !is_dumped(block + 2 * size - 1));
            free(block);
            REQUIRE(is_dumped(block = malloc(size)) && is_dumped(smm_heap_malloc(open, size)));
            free(block);
        }
        REQUIRE(smm_heap_destroy(round % 2 ? secret : open) &&
                smm_heap_destroy(round % 2 ? open : secret));
    }
}

CASE(plain_thousands_of_secret_heaps_leave_malloc_its_addresses)
{
    static smm_heap *heaps[2000];
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        REQUIRE(smm_heap_malloc(heaps[i] = smm_heap_create(SMM_HEAP_NO_DUMP), 1));
    for (size_t i = 0; i < 3000; i++)
        REQUIRE(opaque(smm_heap_malloc(smm_heap_create(0), MIB)));
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        REQUIRE(smm_heap_destroy(heaps[i]));
    size_t before = address_space_bytes();
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        REQUIRE(smm_heap_malloc(heaps[0] = smm_heap_create(SMM_HEAP_NO_DUMP), 1) &&
                smm_heap_destroy(heaps[0]));
    REQUIRE(address_space_bytes() <= before);
}

/* Such a block gets new pages when it is freed. */
CASE(plain_advised_block_leaves_its_pages_out_of_core_dumps)
{
    smm_heap *secret = smm_heap_create(SMM_HEAP_NO_DUMP);
    char *block = smm_heap_aligned_alloc(secret, page_size(), MIB);
    REQUIRE(madvise(block, MIB, MADV_DODUMP) == 0 && is_dumped(block));
    free(opaque(block));
    REQUIRE(smm_heap_aligned_alloc(secret, page_size(), MIB) == block && !is_dumped(block));
}
