/* What stays resident after it is freed. */
#include <malloc.h>
#include <string.h>

#include "tests/heap/page/usage/usage.h"
#include "tests/support/insider.h"
#include "tests/support/pages.h"
#include "tests/support/tasks.h"

struct link {
    struct link *next;
};

static struct link *chain_of(size_t size, size_t total)
{
    struct link *chain = NULL;
    for (size_t i = 0; i < total / size; i++) {
        struct link *link = filled(size);
        link->next = chain;
        chain = link;
    }
    return chain;
}

static void free_chain(struct link *chain)
{
    for (struct link *next; chain; chain = next) {
        next = chain->next;
        free(chain);
    }
}

/* Nothing is called after the last free, as in a program that then sleeps. */
static void spike_once_and_again(size_t size)
{
    size_t before = resident_bytes();
    free_chain(chain_of(size, GIB));
    REQUIRE_AT_MOST(growth(before, resident_bytes()), 16 * MIB);
    for (size_t round = 0; round < 3; round++) {
        free_chain(chain_of(size, GIB));
        REQUIRE_AT_MOST(growth(before, resident_bytes()), 32 * MIB);
    }
    for (size_t total = GIB / 4; total >= 64 * MIB; total /= 2) {
        for (size_t round = 0; round < 3; round++) {
            free_chain(chain_of(size, total));
            REQUIRE_AT_MOST(growth(before, resident_bytes()), KEPT_AFTER_FREEING);
        }
    }
}

CASE(spikes_of_small_blocks_leave_little)
{
    spike_once_and_again(SMALL_SIZE);
}

CASE(spikes_of_large_blocks_leave_little)
{
    spike_once_and_again(LARGE_SIZE);
}

CASE(spikes_of_mappings_leave_little)
{
    spike_once_and_again(64 * MIB);
}

/* As an array expression does. Each round takes 10 ms. */
static void make_temporaries(size_t size, size_t rounds)
{
    for (size_t round = 0; round < rounds; round++) {
        void *first = filled(size), *second = filled(size);
        free(first);
        free(second);
        insider_advance_clock(10);
    }
}

CASE(temporaries_beside_live_data_stop_faulting)
{
    static const size_t sizes[] = {8 * MIB, 24 * MIB, 80 * MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        void *live = filled(sizes[i]);
        make_temporaries(sizes[i], 5);
        size_t before = faults();
        make_temporaries(sizes[i], 120);
        REQUIRE_AT_MOST(faults() - before, 100);
        free(live);
    }
}

CASE(earned_pages_are_the_kernels_to_take)
{
    void *live = filled(80 * MIB);
    make_temporaries(80 * MIB, 5);
    REQUIRE(resident_bytes() >= 3 * (80 * MIB));
    REQUIRE_AT_MOST(resident_bytes() - lazily_freed_bytes(), 80 * MIB + KEPT_AFTER_FREEING);
    free(live);
}

/* After the first, no request misses a bin. */
static void serve_small_requests(size_t milliseconds)
{
    for (size_t request = 0; request < milliseconds; request++) {
        void *parts[20];
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            parts[i] = filled(40 + 16 * i);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            free(parts[i]);
        insider_advance_clock(1);
    }
}

CASE(a_spike_decays_under_a_steady_load)
{
    struct link *kept = chain_of(KIB, 400 * MIB);
    serve_small_requests(1);
    free_chain(chain_of(KIB, 190 * MIB));
    REQUIRE(resident_bytes() > 440 * MIB);
    serve_small_requests(3000);
    REQUIRE_AT_MOST(resident_bytes(), 416 * MIB);
    opaque(kept);
}

CASE(no_trim_threshold_keeps_everything)
{
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    for (size_t tier = 1; tier < TIER_COUNT; tier++) {
        free_chain(chain_of(tier_sizes[tier], 4 * MAPPED_SIZE));
        serve_small_requests(3000);
        REQUIRE(resident_bytes() >= 4 * MAPPED_SIZE && lazily_freed_bytes() == 0);
        size_t before = faults();
        free_chain(chain_of(tier_sizes[tier], 3 * MAPPED_SIZE));
        REQUIRE_AT_MOST(faults() - before, 20);
    }
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), 4 * MIB);
}

/* As a real-time program makes its reserve, and then uses it for blocks of any size. */
CASE(no_trim_threshold_keeps_the_largest_blocks_too)
{
    enum { RESERVE = 1100 * MIB, TABLES = 300 };
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    free(filled(RESERVE));
    REQUIRE(resident_bytes() >= RESERVE);
    size_t before = faults();
    free_chain(chain_of(MIB, 200 * MIB));
    free(memset(opaque(memalign(16 * MIB, 64 * MIB)), 1, 64 * MIB));
    char *table = opaque(calloc(1, RESERVE));
    for (size_t at = 0; at < RESERVE; at += 4 * KIB)
        REQUIRE(table[at]++ == 0);
    free(opaque(realloc(table, MIB)));
    REQUIRE_AT_MOST(faults() - before, TABLES);
    REQUIRE(resident_bytes() >= RESERVE);
    REQUIRE_AT_MOST(peak_resident_bytes(), RESERVE + 16 * MIB);
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), 4 * MIB);
}

CASE(no_trim_threshold_reuses_what_growing_blocks_leave)
{
    static const size_t steps[][3] = {{16, 40 * MIB, 100 * MIB}, {4 * MIB, 4 * MIB, 64 * MIB}};
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    size_t before = 0;
    for (size_t round = 0; round < 8; round++) {
        before = round == 3 ? faults() : before;
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            char *block = opaque(memalign(steps[i][0], steps[i][1])), *obstacle = filled(40 * MIB);
            free(opaque(memset(realloc(block, steps[i][2]), 1, steps[i][2])));
            free(obstacle);
        }
    }
    REQUIRE_AT_MOST(faults() - before, 20);
    REQUIRE_AT_MOST(resident_bytes(), 256 * MIB);
}

static void *unmap_pages(void *is_done)
{
    while (!*(_Atomic bool *)is_done)
        munmap(map_pages(page_size(), MAP_PRIVATE, -1), page_size());
    return NULL;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

CASE(no_trim_threshold_keeps_a_block_whatever_is_done_to_others)
{
    _Atomic bool is_done = false;
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    char *block = memset(opaque(memalign(4 * MIB, 64 * MIB)), 1, 64 * MIB);
    char *other = opaque(valloc(MIB));
    madvise(other, MIB, MADV_NOHUGEPAGE);
    free(opaque(realloc(other, 8 * MIB)));
    pthread_t thread = thread_start(unmap_pages, (void *)&is_done);
    for (size_t i = 0; i < 50; i++)
        child_run(do_nothing, NULL);
    is_done = true;
    thread_join(thread);
    free(opaque(block));
    REQUIRE(resident_bytes() >= 64 * MIB);
}

CASE(no_trim_threshold_does_not_keep_a_protection)
{
    REQUIRE(mallopt(M_TRIM_THRESHOLD, -1) == 1);
    char *block = opaque(memalign(4 * MIB, 4 * MIB));
    REQUIRE(mprotect(block, 4 * MIB, PROT_NONE) == 0);
    free(block);
    free_chain(chain_of(MIB, 16 * MIB));
}
