/* The holes that aligned blocks leave are used again. */
#include <malloc.h>

#include "tests/heap/page/usage/usage.h"
#include "tests/support/random.h"

/* 128 MiB of blocks are replaced in random batches, ten times over. */
static void churn_aligned(size_t size, size_t alignment)
{
    static void *blocks[4096];
    struct random random = random_create(0);
    size_t count = 128 * MIB / size, faults_before = 0, pages_rewritten = 0;
    for (size_t round = 0; round <= 80; round++) {
        for (size_t i = 0; i < count; i++) {
            pages_rewritten += round > 0 && !blocks[i] ? size / (4 * KIB) : 0;
            blocks[i] = blocks[i] ?: touched(memalign(alignment, size), size);
        }
        faults_before = faults_before ?: faults();
        for (size_t i = 0; i < count; i++) {
            if (random_below(&random, 8) == 0) {
                free(blocks[i]);
                blocks[i] = NULL;
            }
        }
    }
    REQUIRE_AT_MOST(faults() - faults_before, pages_rewritten / 10);
    REQUIRE_AT_MOST(peak_resident_bytes(), 160 * MIB);
}

CASE(aligned_holes_are_reused)
{
    churn_aligned(64 * KIB, 64 * KIB);
}

CASE(holes_aligned_beyond_their_size_are_reused)
{
    skip_if_all_pages_are_huge();
    churn_aligned(40 * KIB, 256 * KIB);
}
