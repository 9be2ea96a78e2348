/* What threads hold while they sleep. */
#include "tests/heap/page/usage/usage.h"
#include "tests/support/random.h"
#include "tests/support/tasks.h"

static void do_job_of_32_mib(void *random)
{
    static void *blocks[1 << 16];
    for (size_t round = 0; round < 3; round++) {
        size_t count = 0;
        for (size_t total = 0, size; total < 32 * MIB; total += size)
            blocks[count++] = filled(size = 32 + random_below(random, 2 * KIB));
        while (count > 0) {
            size_t i = random_below(random, count);
            free(blocks[i]);
            blocks[i] = blocks[--count];
        }
    }
}

static void take_turns(size_t threads)
{
    static struct sleeper pool[96];
    struct random random = random_create(0);
    for (size_t i = 0; i < threads; i++)
        sleeper_start(&pool[i], do_job_of_32_mib, &random);
    REQUIRE_AT_MOST(peak_resident_bytes(), 3 * (32 * MIB));
}

CASE(pool_of_24_threads_shares_one_jobs_memory)
{
    take_turns(24);
}

CASE(pool_of_96_threads_shares_one_jobs_memory)
{
    take_turns(96);
}

static void hold_a_few_blocks(void *unused)
{
    static const size_t sizes[] = {16,  32,  48,  64,  96,  128,  160,  192,
                                   256, 320, 384, 512, 768, 1024, 1536, 2048};
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        filled(sizes[i]);
}

/* Their blocks are 7.4 MiB, and their stacks about 8. */
CASE(a_thousand_idle_threads_stay_small)
{
    static struct sleeper threads[1000];
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        sleeper_start(&threads[i], hold_a_few_blocks, NULL);
    REQUIRE_AT_MOST(peak_resident_bytes(), 20 * MIB);
}
