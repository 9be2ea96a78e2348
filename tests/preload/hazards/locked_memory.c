/* Programs that lock their memory: reserves become real, and pages cannot be discarded. */
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tests/support/process.h"
#include "tests/support/seccomp.h"

/* Makes this process an ordinary user's, with the usual limit. */
static void limit_locking_to_8_mib(void)
{
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 * MIB, 8 * MIB}) != 0)
        exit_skipped("may not lock 8 MiB");
    drop_capabilities();
}

static void hold_in_each_heap_tier(size_t bytes)
{
    for (size_t tier = 0; tier < HEAP_TIER_COUNT; tier++) {
        struct block_set set = block_set_create(malloc, free, tier_sizes[tier], bytes);
        block_set_fill(&set);
    }
}

CASE(mlockall_pins_little)
{
    size_t probe_size = 64 * MIB;
    void *probe =
        mmap(NULL, probe_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (probe == MAP_FAILED)
        exit_skipped("may not lock 64 MiB");
    munmap(probe, probe_size);

    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    hold_in_each_heap_tier(MIB);
    REQUIRE_THAT(resident_bytes() < 24 * MIB, "%zu MiB are pinned", resident_bytes() / MIB);
}

/* The kernel refuses if the address space, PROT_NONE included, is larger than the limit. */
CASE(mlockall_current_under_8_mib_limit)
{
    limit_locking_to_8_mib();
    REQUIRE_THAT(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "refused, with %zu KiB mapped",
                 address_space_bytes() / KIB);
    hold_in_each_heap_tier(512 * KIB);
}

CASE(mlockall_does_not_count_what_was_freed)
{
    limit_locking_to_8_mib();
    free(opaque(malloc(6 * MIB)));
    REQUIRE_THAT(mlockall(MCL_CURRENT) == 0, "refused, with %zu KiB mapped",
                 address_space_bytes() / KIB);
}

static void lock_future_under_8_mib_limit(void)
{
    limit_locking_to_8_mib();
    REQUIRE(mlockall(MCL_FUTURE) == 0);
}

/* There is no room to lock both the block's pages and those that replace them. */
CASE(mlockall_future_outlasts_advised_blocks)
{
    lock_future_under_8_mib_limit();
    for (size_t turn = 0; turn < 4; turn++) {
        void *block = valloc(5 * MIB);
        REQUIRE_THAT(block && madvise(block, 5 * MIB, MADV_DONTDUMP) == 0, "in turn %zu", turn);
        free(block);
    }
}

/* libc maps stacks and libraries as this does, without calling the mmap that we wrap. */
CASE(mlockall_future_leaves_a_freed_buffer_to_libc)
{
    lock_future_under_8_mib_limit();
    free(opaque(malloc(5 * MIB)));
    REQUIRE(syscall(SYS_mmap, NULL, 5 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != -1);
}

CASE_WITH_EARLY_PART(early_mlockall_future_under_8_mib_limit, lock_future_under_8_mib_limit)
{
    hold_in_each_heap_tier(MIB);
}

static void *zeroed(size_t size)
{
    void *block = calloc(1, size);
    REQUIRE_THAT(block && holds_only(block, 0, size), "calloc(1, %zu) is not zero", size);
    return block;
}

/* `period` is 1 to lock every block, and more to make one discard meet both kinds of page. */
static void reuse_locked_blocks(size_t size, size_t period)
{
    struct block_set set = block_set_create(zeroed, free, size, 2 * MIB);
    block_set_fill(&set);
    for (size_t i = period - 1; i < set.count; i += period) {
        if (mlock(set.blocks[i], size) != 0)
            exit_skipped("may not lock 2 MiB");
    }
    block_set_free(&set);
    malloc_trim(0);

    struct block_set large = block_set_create(zeroed, free, 128 * KIB, 4 * MIB);
    block_set_fill(&large);
    block_set_destroy(&large);
    malloc_trim(0);
    block_set_fill(&set);
    block_set_destroy(&set);
    munlockall();
}

CASE(calloc_is_zero_after_purge_of_locked_pages)
{
    for (size_t tier = 1; tier < HEAP_TIER_COUNT; tier++) {
        reuse_locked_blocks(tier_sizes[tier], 1);
        reuse_locked_blocks(tier_sizes[tier], 5);
    }
}
