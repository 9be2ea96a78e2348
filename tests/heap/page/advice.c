/* What a program itself tells the kernel about its memory holds, and ends with the block. */
#include <errno.h>
#include <malloc.h>
#include <scalemm.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tests/support/mapping_flags.h"
#include "tests/support/pages.h"
#include "tests/support/process.h"
#include "tests/support/tasks.h"

enum { COLLAPSE = 25 }; /* Linux 6.1 */

void *rallocx(void *block, size_t size, int flags);

CASE(new_memory_keeps_the_hosts_setting)
{
    for (size_t tier = 0; tier < TIER_COUNT; tier++)
        REQUIRE(!mapping_has_flag(opaque(calloc(1, tier_sizes[tier])), " nh "));
}

/* calloc's blocks are guessed sparse, so there the huge pages are the program's own doing. */
CASE(a_block_can_be_collapsed)
{
    skip_without_huge_pages();
    char *probe = memset(map_pages(4 * MIB, MAP_PRIVATE, -1), 1, 4 * MIB);
    if (madvise(probe, 4 * MIB, COLLAPSE) != 0)
        exit_skipped("the kernel does not collapse");
    char *blocks[] = {memalign(2 * MIB, 64 * MIB), calloc(1, 64 * MIB), calloc(1, 16 * MIB)};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        char *part = memset(blocks[i] + -(size_t)blocks[i] % (2 * MIB), 1, 8 * MIB);
        REQUIRE_THAT(madvise(part, 8 * MIB, COLLAPSE) == 0 || errno != EINVAL, "block %zu", i);
    }
}

static void *advised(void *block, size_t bytes, int advice)
{
    REQUIRE(block && madvise(block, bytes, advice) == 0);
    return block;
}

static char *resized(char *block, size_t bytes)
{
    block[KIB] = 'a';
    block = opaque(realloc(block, bytes));
    REQUIRE(block && block[KIB] == 'a');
    return block;
}

CASE(a_block_that_declines_huge_pages_is_resized_without_them)
{
    static const size_t sizes[] = {MIB, 8 * MIB, 128 * MIB, 4 * KIB, 64 * MIB};
    skip_without_huge_pages();
    for (size_t first = 0; first < 3; first++) {
        char *block = advised(calloc(1, sizes[first]), sizes[first], MADV_NOHUGEPAGE);
        for (const size_t *size = sizes + first + 1; size < sizes + COUNT_OF(sizes); size++) {
            block = resized(block, *size);
            REQUIRE_THAT(mapping_has_flag(block, " nh ") &&
                             mapping_has_flag(block + *size - 1, " nh "),
                         "from %zu to %zu KiB", sizes[first] / KIB, *size / KIB);
        }
        free(block);
    }
}

/* Advice for only a part of a mapping splits it, so that mremap fails. */
CASE(a_block_that_declines_them_in_part_is_copied_without_them)
{
    skip_without_huge_pages();
    char *block = resized(advised(calloc(1, 64 * MIB), 60 * MIB, MADV_NOHUGEPAGE), 128 * MIB);
    REQUIRE(!mapping_has_flag(block, " hg "));
    free(block);
}

CASE(one_block_does_not_decline_them_for_another)
{
    skip_without_huge_pages();
    advised(malloc(MIB), MIB, MADV_NOHUGEPAGE);
    char *block = advised(malloc(8 * MIB), 8 * MIB, MADV_DONTDUMP);
    REQUIRE(!mapping_has_flag(resized(block, 64 * MIB) + 32 * MIB, " nh "));
    advised(calloc(1, 64 * MIB), 64 * MIB, MADV_NOHUGEPAGE);
    REQUIRE(mapping_has_flag(resized(opaque(calloc(1, 64 * MIB)), 128 * MIB), " hg "));
}

/* glibc never copies a block that shrinks. */
CASE(a_block_with_a_guard_page_shrinks)
{
    static const size_t sizes[][2] = {{MIB, 16 * KIB}, {64 * MIB, 16 * KIB}, {64 * MIB, MIB}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *block = opaque(valloc(sizes[i][0]));
        REQUIRE(mprotect(block, page_size(), PROT_NONE) == 0);
        REQUIRE((block = opaque(realloc(block, page_size() + sizes[i][1]))));
        free(block);
    }
}

CASE(a_block_with_a_guard_page_shrinks_in_a_private_heap_and_by_rallocx)
{
    enum { ALIGNED_TO_64_KIB = 16 };
    char *block = smm_heap_malloc(smm_heap_create(0), MIB);
    REQUIRE(mprotect(block + -(size_t)block % page_size(), page_size(), PROT_NONE) == 0);
    REQUIRE(opaque(realloc(block, 3 * page_size())));
    block = opaque(memalign(64 * KIB, MIB));
    REQUIRE(mprotect(block, page_size(), PROT_NONE) == 0);
    REQUIRE(rallocx(block, 128 * KIB, ALIGNED_TO_64_KIB));
}

CASE(a_secret_block_with_a_guard_page_stays_out_of_dumps_as_it_shrinks_and_grows)
{
    char *block = smm_heap_malloc(smm_heap_create(SMM_HEAP_NO_DUMP), 40 * MIB);
    REQUIRE(mprotect(block + 8 * MIB, page_size(), PROT_NONE) == 0);
    REQUIRE(mapping_has_flag(resized(resized(block, MIB), 30 * MIB) + 20 * MIB, " dd "));
}

/* Some modes fill a block as it is freed. */
CASE(freeing_a_block_leaves_a_file_that_was_mapped_over_it)
{
    for (size_t size = 256 * KIB; size <= 64 * MIB; size *= 16) {
        int file = memfd_create("", 0);
        char *block = opaque(valloc(size)), byte = 0;
        REQUIRE(ftruncate(file, (off_t)size) == 0 && pwrite(file, "a", 1, 0) == 1);
        REQUIRE(mmap(block, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) ==
                block);
        free(block);
        REQUIRE(pread(file, &byte, 1, 0) == 1 && byte == 'a');
    }
}

CASE(mappings_that_shrink_do_not_grow_too_many)
{
    for (size_t i = 0; i < 6000; i++)
        resized(opaque(memalign(4 * MIB, 4 * MIB)), 2 * KIB);
    REQUIRE_THAT(mapping_count() < 4500, "%zu mappings", mapping_count());
}

CASE(an_advised_block_that_shrinks_gives_its_tail_back)
{
    for (size_t i = 0; i < 20; i++) {
        char *block = memset(advised(valloc(16 * MIB), 16 * MIB, MADV_DONTDUMP), 1, 16 * MIB);
        block = resized(block, 64 * KIB);
        REQUIRE(block[64 * KIB - 1] == 1 && mapping_has_flag(block, " dd "));
        REQUIRE(!mapping_has_flag(block + MIB, " dd "));
    }
    REQUIRE_THAT(resident_bytes() < 64 * MIB, "%zu MiB", resident_bytes() / MIB);
}

/* Whether the block that follows one with this advice has the flag. */
static bool successor_has_flag(int advice, const char *flag)
{
    char *block = advised(malloc(8 * MIB), 8 * MIB, advice);
    uintptr_t place = (uintptr_t)block;
    free(memset(block, 1, 8 * MIB));
    block = opaque(malloc(8 * MIB));
    REQUIRE((uintptr_t)block == place);
    return mapping_has_flag(block + 4 * MIB, flag);
}

CASE(nohugepage_is_not_passed_on)
{
    skip_without_huge_pages();
    REQUIRE(!successor_has_flag(MADV_NOHUGEPAGE, " nh "));
}

CASE(our_own_advice_outlasts_the_programs)
{
    skip_without_huge_pages();
    REQUIRE(successor_has_flag(MADV_DONTDUMP, " hg "));
}

CASE(a_process_that_declines_huge_pages_gets_none)
{
    skip_without_huge_pages();
    size_t before = huge_page_bytes();
    REQUIRE(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    struct block_set set = block_set_create(malloc, free, 500, 100 * MIB);
    block_set_fill(&set);
    REQUIRE(huge_page_bytes() <= before);
    REQUIRE_THAT(resident_bytes() < 110 * MIB, "%zu MiB", resident_bytes() / MIB);
}

CASE(memory_goes_back_under_mlockall)
{
    struct block_set set = block_set_create(malloc, free, MIB, 300 * MIB);
    void *probe = mmap(NULL, 400 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (probe == MAP_FAILED)
        exit_skipped("may not lock 400 MiB");
    munmap(probe, 400 * MIB);
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    size_t before = resident_bytes();
    block_set_fill(&set);
    block_set_free(&set);
    size_t kept = growth(before, resident_bytes());
    REQUIRE_THAT(kept <= KEPT_AFTER_FREEING, "%zu MiB are kept", kept / MIB);
    malloc_trim(0);
    kept = growth(before, resident_bytes());
    REQUIRE_THAT(kept <= 8 * MIB, "%zu MiB are kept after a trim", kept / MIB);
}

static void require_intact(void *set)
{
    REQUIRE(block_set_is_intact(set));
}

/* Small blocks take the freed one's place, and must be writable, and whole in a child. */
static void alter_and_reuse(int (*alter)(void *, size_t, int), int how)
{
    static const struct {
        size_t first, end;
    } parts[] = {{0, MIB}, {0, 64 * KIB}, {MIB / 2, MIB / 2 + 64 * KIB}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct block_set set = block_set_create(malloc, free, 200, 4 * MIB);
        char *block = memset(memalign(64 * KIB, MIB), 1, MIB);
        size_t place = (size_t)block + parts[i].first;
        REQUIRE(alter(block + parts[i].first, parts[i].end - parts[i].first, how) == 0);
        free(block);
        block_set_fill(&set);
        size_t reused = 0;
        for (size_t k = 0; k < set.count; k++)
            reused += (size_t)set.blocks[k] - place < 64 * KIB;
        REQUIRE(reused > 0);
        child_run(require_intact, &set);
        block_set_destroy(&set);
        malloc_trim(0);
    }
}

CASE(dontfork_is_not_passed_on)
{
    alter_and_reuse(madvise, MADV_DONTFORK);
}

CASE(wipeonfork_is_not_passed_on)
{
    alter_and_reuse(madvise, MADV_WIPEONFORK);
}

CASE(protection_is_not_passed_on)
{
    alter_and_reuse(mprotect, PROT_READ);
    alter_and_reuse(mprotect, PROT_NONE);
}

static int map_over(void *start, size_t bytes, int protection)
{
    return mmap(start, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != start;
}

static int move_over(void *start, size_t bytes, int protection)
{
    void *other = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mremap(other, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start;
}

static int unmap(void *start, size_t bytes, int unused)
{
    (void)unused;
    return munmap(start, bytes);
}

static int attach_over(void *start, size_t bytes, int flags)
{
    int segment = shmget(IPC_PRIVATE, bytes, 0600);
    void *place = shmat(segment, start, SHM_REMAP | flags);
    shmctl(segment, IPC_RMID, NULL);
    return place != start;
}

CASE(another_mapping_or_a_hole_is_not_passed_on)
{
    alter_and_reuse(map_over, PROT_READ);
    alter_and_reuse(move_over, PROT_READ);
    alter_and_reuse(attach_over, SHM_RDONLY);
    alter_and_reuse(unmap, 0);
}

CASE(a_mapping_over_a_block_stays_as_the_block_shrinks)
{
    char *block = opaque(valloc(64 * MIB));
    REQUIRE(mmap(block, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED,
                 -1, 0) == block);
    REQUIRE(mapping_has_flag(resized(block, 16 * KIB), " sh "));
}

CASE(a_lock_ends_with_its_block)
{
    char *block = opaque(valloc(MIB));
    const void *place = opaque(block);
    if (mlock(block, MIB) != 0)
        exit_skipped("may not lock 1 MiB");
    REQUIRE(mapping_has_flag(place, " lo "));
    free(block);
    REQUIRE(!mapping_has_flag(place, " lo "));
}
