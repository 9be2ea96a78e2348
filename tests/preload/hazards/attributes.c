/* A lock and the right to run code go with a large block as it grows. All of this holds on glibc.
 */
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/support/case.h"
#include "tests/support/mapping_flags.h"
#include "tests/support/process.h"

enum { ALL_RIGHTS = PROT_READ | PROT_WRITE | PROT_EXEC };

/* Fixed, so that glibc gives each of these blocks a mapping. */
static char *new_block(size_t size)
{
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);
    return opaque(malloc(size));
}

static void protect(char *block, size_t size, int protection)
{
    size_t offset = (size_t)block % page_size();
    REQUIRE(mprotect(block - offset, offset + size, protection) == 0);
}

static void lock(char *block, size_t size, unsigned flags)
{
    if (mlock2(block, size, flags) != 0)
        exit_skipped("may not lock so much");
}

static char *grown(char *block, size_t size, const char *flag, bool has_flag)
{
    REQUIRE((block = opaque(realloc(block, size))));
    REQUIRE_THAT(mapping_has_flag(block + size / 2, flag) == has_flag &&
                     mapping_has_flag(block + size - 1, flag) == has_flag,
                 "at %zu KiB", size / KIB);
    return block;
}

/* The blocks in between make it move. */
static void grow_in_steps(char *block, size_t size, size_t most, const char *flag)
{
    for (; size < most; size += size / 2) {
        block = grown(block, size + size / 4, flag, true);
        REQUIRE(!mapping_has_flag(new_block(size), flag));
        block = grown(block, size + size / 2, flag, true);
    }
    free(block);
}

CASE(code_can_still_run)
{
    for (size_t size = 256 * KIB; size < 100 * MIB; size *= 13) {
        char *block = new_block(size);
        protect(block, size, ALL_RIGHTS);
        grow_in_steps(block, size, 100 * MIB, " ex ");
    }
}

static void require_in_every_page(const char *block, size_t size, const char *flag)
{
    for (size_t at = 0; at < size; at += 4 * KIB)
        REQUIRE_THAT(mapping_has_flag(block + at, flag), "at %zu KiB", at / KIB);
}

/* The program's call ends short of the room that the first growth has left. */
CASE(code_can_run_in_every_page)
{
    char *block = new_block(200 * KIB);
    new_block(200 * KIB);
    block = grown(block, 204 * KIB, " ex ", false);
    protect(block, 204 * KIB, ALL_RIGHTS);
    require_in_every_page(grown(block, 600 * KIB, " ex ", true), 600 * KIB, " ex ");
}

/* Some modes keep the tail of a block that shrinks, and give it new pages. */
CASE(code_can_run_after_shrinking_and_growing)
{
    char *block = new_block(MIB);
    protect(block, MIB, ALL_RIGHTS);
    block = grown(grown(block, 2 * MIB, " ex ", true), 300 * KIB, " ex ", true);
    require_in_every_page(grown(block, 1500 * KIB, " ex ", true), 1500 * KIB, " ex ");
}

CASE(a_lock_holds)
{
    char *block = new_block(256 * KIB);
    lock(block, 256 * KIB, 0);
    grow_in_steps(block, 256 * KIB, 2 * MIB, " lo ");
}

CASE(a_lock_on_fault_brings_no_pages)
{
    char *block = new_block(256 * KIB);
    lock(block, 256 * KIB, MLOCK_ONFAULT);
    grown(grown(block, MIB, " lo ", true), 2 * MIB, " lf ", true);
}

CASE(what_was_taken_back_is_not_given_again)
{
    char *block = new_block(MIB);
    protect(block, MIB, ALL_RIGHTS);
    protect(block, MIB, PROT_READ | PROT_WRITE);
    block = grown(block, 2 * MIB, " ex ", false);
    lock(block, 2 * MIB, 0);
    munlockall();
    grown(block, 4 * MIB, " lo ", false);
}

static void require_no_lock_at_end(char *block, size_t size)
{
    REQUIRE((block = opaque(realloc(block, size))));
    REQUIRE(!mapping_has_flag(block + size - 1, " lo "));
}

CASE(what_a_part_was_given_does_not_spread)
{
    char *block = new_block(MIB);
    protect(block, 64 * KIB, ALL_RIGHTS);
    block = grown(block, 2 * MIB, " ex ", false);
    lock(block + MIB / 2, MIB + MIB / 2, 0);
    require_no_lock_at_end(block, 4 * MIB);
    lock(block = new_block(MIB), 520 * KIB, 0);
    require_no_lock_at_end(block, 2 * MIB);
}

CASE(a_small_blocks_lock_does_not_spread)
{
    char *block = new_block(40 * KIB);
    lock(block, 40 * KIB, 0);
    require_no_lock_at_end(block, 2 * MIB);
}

CASE(a_freed_block_leaves_none_behind)
{
    char *block = new_block(MIB);
    protect(block, MIB, ALL_RIGHTS);
    free(grown(block, 2 * MIB, " ex ", true));
    grown(new_block(2 * MIB), 4 * MIB, " ex ", false);
}
